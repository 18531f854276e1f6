//! All that is particular to a processor.

pub mod x64;

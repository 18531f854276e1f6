//! All that is particular to a processor.

pub mod x64;

pub use x64::{Stubs, masm};

//! x86-64, with the System V calling convention.

pub mod access;
pub mod bulk;
pub mod float_mode;
pub mod probe;
pub mod transfer;
pub mod tuning;

//! x86-64, with the System V calling convention.

pub mod call;
pub mod kernels;
pub mod platform;
pub mod signal;
pub mod storage;
pub mod upcall;
pub mod variadic;

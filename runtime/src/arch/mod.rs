//! All code of this crate that is particular to a processor.
//!
//! The portable interfaces lie elsewhere, and a port supplies their instructions:
//!
//! | module | serves |
//! |---|---|
//! | `transfer` | [`stack::transfer`](crate::stack::transfer): the jumps between the interpreter and compiled code |
//! | `float_mode` | [`stack::float_mode`](crate::stack::float_mode): the floating-point control register |
//! | `access`, `bulk` | [`shared`](crate::shared): accesses that may race or fault, and long copies and fills |
//! | `probe` | [`stack::sample`](crate::stack::sample): a load from an address that may not be mapped |
//! | `tuning` | the collector: prefetching and counting bits |
//!
//! Code outside this module names the memory order that it needs, even where x86-64 would give it unasked.

#![expect(unsafe_code)]

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("Bromo runs on x86-64 Linux only");

mod x64;

pub use x64::{access, bulk, float_mode, probe, transfer, tuning};

//! Holds the order of the modules inside the crates, which Cargo checks only between crates.
//!
//! Each crate has a file here that names its floors. [`order`] has the rules, and [`imports`] finds what they apply to.

mod arch;
mod backend;
mod cli;
mod examples;
mod imports;
mod jdk;
mod jit;
mod order;
mod passes;

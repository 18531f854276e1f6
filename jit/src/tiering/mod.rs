//! When methods are compiled, and when their code is installed, discarded and freed.

mod compile;
mod first_tier;
pub mod installed;
pub mod policy;
pub mod rescue;
pub mod stress;
mod sweep;
mod unloading;
pub mod worker;

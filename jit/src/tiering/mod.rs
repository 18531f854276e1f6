//! When and where methods are compiled.

pub mod commands;
mod compile;
mod first_tier;
pub mod policy;
pub mod profile;
pub mod report;
pub mod rescue;
pub mod stress;
pub mod unit;
pub mod worker;

//! What is kept of compiled methods: the cache, side tables and profiles, and the way back to interpreted frames.

pub mod blob;
pub mod cache;
pub mod decisions;
pub mod deopt;
pub mod footprint;
pub mod hierarchy;
pub mod leaf_calls;
pub mod memory;
pub mod perf_map;
pub mod places;
pub mod profile;
pub mod report;
pub mod sites;
pub mod unit;

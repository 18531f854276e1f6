//! Compiled code once it is made: the cache, its side tables, and taking it out of use.

pub mod blob;
pub mod cache;
pub mod deopt;
pub mod hierarchy;
pub mod installed;
pub mod memory;
pub mod sites;
pub mod sweep;
pub mod unloading;

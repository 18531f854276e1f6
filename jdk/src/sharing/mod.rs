//! Work that is kept from one run to the next: Bromo's start-up cache, and the JDK's hooks for class data sharing.

pub mod ahead;
mod archive;

pub(crate) use archive::NATIVES;

//! The VM's half of `bromo profile`: it adds up samples, and asks the compilers about the methods and calls in them.
//!
//! It asks while it has the sample, and keeps the answers as text. So it keeps no class loaded, and still explains code
//! that is gone by the end.

mod calls;
mod collector;
mod launch;
mod model;
mod names;
mod run;
pub(crate) mod sessions;
mod state;
mod tally;
mod tree;
mod words;

use bromo_runtime::Thread;
pub(crate) use launch::begin;
pub use launch::take_profile;
pub use model::{Call, Frame, FrameId, Kind, Measure, Node, NodeId, Note, Profile, TIERS, Way};

/// The shutdown hooks have run, and the other threads still do.
pub(crate) fn before_exit(t: &Thread) {
    launch::end(t);
    sessions::await_clients(t);
}

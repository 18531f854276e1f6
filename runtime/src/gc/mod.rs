//! The program's side of the collector: asking for a collection, and what a thread may keep it from doing.

#![expect(unsafe_code)]

pub mod overdraft;
pub mod pins;

use crate::heap::Goal;
use crate::thread::stop_the_world;
use crate::{Obj, Thread};

pub fn collect(t: &Thread, goal: Goal) {
    stop_the_world(t, |world| world.collect(goal));
}

/// Some of the references whose referents have died, which the collector then forgets.
pub fn take_pending_references(t: &Thread) -> Vec<Obj<'_>> {
    let pending = t.runtime().heap().take_pending_references();
    // SAFETY: the list was a root until now, and making a handle starts no collection.
    pending.into_iter().filter_map(|reference| unsafe { t.handle_unchecked(reference) }).collect()
}

//! The program's side of the collector: asking for a collection, what a thread may keep it from doing, and what tools
//! learn of the heap.

#![expect(unsafe_code)]

pub mod overdraft;
pub mod pins;
pub(crate) mod sampling;
mod tags;
mod traversal;

pub(crate) use tags::TagTables;
pub use tags::Tags;
pub use traversal::{Traversal, try_for_all_objects};

use crate::heap::{Cause, Goal, Growth, NoRoom};
use crate::thread::{World, stop_the_world};
use crate::{Obj, Thread};

pub fn collect(t: &Thread, goal: Goal) {
    stop_the_world(t, |world| world.collect(goal));
}

pub fn collect_fully(t: &Thread, cause: Cause) {
    stop_the_world(t, |world| world.collect_for(cause, Goal::Full));
}

/// For `-XX:GCStress`.
pub fn collect_under_stress(t: &Thread, goal: Goal) {
    stop_the_world(t, |world| world.collect_for(Cause::Stress, goal));
}

/// Makes the live instances of some shapes larger, and updates every reference to them. `commit` is called once nothing
/// can fail. It must give the shapes their new sizes, and touch no object. If any size changes, this begins with a full
/// collection, which may unload classes.
///
/// # Safety
/// The references that `commit` adds to a shape must lie where its instances are zero. No code may go on with an old size.
pub unsafe fn grow_instances(world: &World, growths: &[Growth], commit: impl FnOnce()) -> Result<(), NoRoom> {
    if !growths.iter().any(Growth::is_pending) {
        commit();
        return Ok(());
    }
    let (runtime, mut commit) = (world.current.runtime(), Some(commit));
    for goal in [Goal::Full, Goal::LastResort] {
        world.collect_for(Cause::Redefinition, goal);
        let commit = || commit.take().expect("only a success commits")();
        // SAFETY: the caller's promise, and the collection has just ended.
        if unsafe { runtime.heap().grow_instances(&mut &*world, growths, commit) }.is_ok() {
            if runtime.verification.after || runtime.is_stressed() {
                world.verify("after instances have grown");
            }
            return Ok(());
        }
    }
    Err(NoRoom)
}

/// Some of the references whose referents have died, which the collector then forgets.
pub fn take_pending_references(t: &Thread) -> Vec<Obj<'_>> {
    let pending = t.runtime().heap().take_pending_references();
    // SAFETY: the list was a root until now, and making a handle starts no collection.
    pending.into_iter().filter_map(|reference| unsafe { t.handle_unchecked(reference) }).collect()
}

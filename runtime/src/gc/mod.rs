//! The program's side of the collector: asking for a collection, what a thread may keep it from doing, and what tools
//! learn of the heap.

#![expect(unsafe_code)]

pub mod ceiling;
pub(crate) mod collector;
mod idle;
pub mod overdraft;
pub mod pins;
pub(crate) mod report;
pub(crate) mod sampling;
mod tags;
mod traversal;

pub use collector::{run_cycle, start_collector};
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

/// Frees all that is dead by now. Unless `is_concurrent` decides, the other threads stop for no longer than a pause may
/// take. Says whether it has run a cycle.
pub fn collect_all(t: &Thread, cause: Cause, is_concurrent: Option<bool>) -> bool {
    let is_small = || t.runtime().heap().is_small() && t.runtime().classes.owners.metaspace.is_small();
    let is_concurrent = is_concurrent.unwrap_or_else(|| !is_small());
    if is_concurrent {
        run_cycle(t, cause);
    } else {
        collect_fully(t, cause);
    }
    is_concurrent
}

/// For `-XX:GCStress`.
pub fn collect_under_stress(t: &Thread, goal: Goal) {
    collector::work_under_stress(t);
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

/// The first of the references whose referents have died, which the collector then forgets. The others follow it through
/// their field `discovered`.
pub fn take_pending_references(t: &Thread) -> Option<Obj<'_>> {
    // SAFETY: it was a root until now, and making a handle starts no collection.
    unsafe { t.handle_unchecked(t.runtime().heap().take_pending_references()) }
}

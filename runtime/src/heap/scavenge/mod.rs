//! The young collection: copies what lives in eden and the survivor space.
//!
//! The roots are the VM's and the slots on dirty cards. An object is copied when the first slot that refers to it is
//! popped, and leaves a forwarding pointer for the others. It goes to the other survivor space, or to the old space if
//! it is old enough or does not fit. Copying is depth first and in the order of fields, which is how programs tend to
//! read a structure. One thread begins, and the workers join it if there is much to copy.
//!
//! It is right if:
//!
//! - each reference from a tenured object to a young one lies on a dirty card. The barrier sees to that for the program's
//!   stores, and the collection dirties the card again where such a reference remains.
//! - the old space has room for the whole nursery, since a promotion cannot be undone. Eden's limit sees to that.
//! - each object is copied once. Workers claim it by a compare-and-swap on its header.

mod evacuate;
mod forwarding;
mod task;
mod trace;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::cards::{Cards, ObjectStarts};
use super::mark_sweep::SweptSpaces;
use super::pins::{self, Pins};
use super::plab::{self, Plab, PlabSource};
use super::weak::{self, SoftPolicy};
use super::workers::{WorkPool, Workers};
use super::{Roots, Spaces};
use crate::memory::Address;
use crate::object::RawRef;
use forwarding::{forwarding_to, header};
use task::{CARDS_PER_TASK, Task};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    ByAge(SoftPolicy),
    /// Promotes everything and treats referents as strong, which leaves references to the marking that follows. If a
    /// finaliser became due here, the marking would take all that its object holds for strongly reachable.
    All,
}

/// What is fixed for one collection. Each worker has a copy.
#[derive(Clone, Copy)]
struct Plan<'a> {
    /// The first reference that is collected, and how many follow.
    from: (u32, u32),
    /// The start and the top of the old space, before any promotion.
    old: (Address, Address),
    old_limit: Address,
    pins: &'a Pins,
    tenure: Tenure,
    /// Objects of this age are promoted.
    tenure_age: u32,
    cards: Cards,
    dirty: &'a [Address],
    starts: &'a ObjectStarts,
    swept: &'a SweptSpaces,
}

/// One thread's state. With `SHARED`, others copy at the same time.
struct Scavenger<'a, const SHARED: bool> {
    plan: Plan<'a>,
    survivors: Plab,
    old: Plab,
    /// The bytes that were left free before pinned arrays.
    gaps: usize,
    /// Where a worker refills its survivor PLAB and its old one. A lone thread has all the free memory from the start.
    sources: Option<&'a [PlabSource; 2]>,
    tasks: Vec<Task>,
    discovered: Vec<RawRef>,
}

/// What is collected, and whether the to-space can take copies. It cannot if a pinned array was left in it, and is then
/// collected too. Eden lies between the survivor spaces, so that one range will do.
fn from_space(spaces: &Spaces) -> (Range<Address>, bool) {
    let Spaces { eden, survivors, to_space, old, .. } = spaces;
    let (from, to) = if to_space.start < eden.start {
        (eden.start..old.start, to_space.start..eden.start)
    } else {
        (survivors.start..eden.end, eden.end..old.start)
    };
    if pins::within(&spaces.pins.young, to.clone()).is_empty() {
        (from, true)
    } else {
        (from.start.min(to.start)..old.start, false)
    }
}

/// # Safety
/// As for [`super::Heap::collect`].
pub unsafe fn run(spaces: &mut Spaces, eden_used: usize, roots: &mut dyn Roots, tenure: Tenure) {
    spaces.commit_for_copies(eden_used);
    let (from, has_to_space) = from_space(spaces);
    let islands = pins::within(spaces.pins.arrays(), from.clone()).to_vec();
    let mut dirty = Vec::new();
    // SAFETY: the world is stopped; the old space is a row of objects, and the roots are objects or null.
    unsafe {
        spaces.cards.take_dirty(spaces.old.start..spaces.old.top, &mut dirty);
        for space in spaces.swept.both() {
            spaces.cards.take_dirty(space.range(), &mut dirty);
        }
        // A pinned array is forwarded to itself until the end. It holds no references, so it needs no scan.
        let mut pinned_headers = Vec::new();
        for island in &islands {
            let array = RawRef::at(island.start);
            pinned_headers.push((array, header(array).swap(forwarding_to(array), Relaxed)));
        }
        let plan = Plan {
            from: (RawRef::at(from.start).0, RawRef::at(from.end).0 - RawRef::at(from.start).0),
            old: (spaces.old.start, spaces.old.top),
            old_limit: spaces.old_limit(),
            pins: &spaces.pins,
            tenure,
            tenure_age: if tenure == Tenure::All || !has_to_space { 0 } else { spaces.policy.tenure_age() },
            cards: spaces.cards,
            dirty: &dirty,
            starts: &spaces.starts,
            swept: &spaces.swept,
        };
        let mut gc = Scavenger::<false>::new(plan, None);
        gc.survivors =
            Plab { top: spaces.to_space.start, end: spaces.to_space.start + spaces.policy.survivor_room() };
        gc.old = spaces.pins.plab_from(spaces.old.top, plan.old_limit);
        // The old space has room for the nursery, but perhaps not before an island or for the gaps that workers leave.
        let nursery = eden_used + spaces.survivors.used() + spaces.pins.young_bytes();
        let workers_fit = plab::most_taken(nursery, spaces.workers.threads) <= gc.old.end - gc.old.top;
        let serial_steps = if workers_fit { spaces.workers.serial_steps } else { usize::MAX };

        let mut visit = |root: &mut RawRef| {
            if gc.is_collected(*root) {
                let (copy, shape) = gc.evacuate(*root);
                if shape.is_some() {
                    gc.tasks.push(Task::object(copy, 0));
                }
                *root = copy;
            }
        };
        for reference in &mut spaces.pending {
            visit(reference);
        }
        roots.strong(&mut visit);
        roots.of_classes(&mut visit);
        gc.tasks.extend((0..dirty.len()).step_by(CARDS_PER_TASK).rev().map(Task::cards));
        if !gc.drain(serial_steps) {
            gc.drain_in_parallel(spaces.workers);
        }
        spaces.pending.extend(weak::process(&mut gc, roots));

        spaces.old.top = gc.old.top;
        spaces.to_space.top = gc.survivors.top;
        spaces.pins.gaps += gc.gaps;
        for (array, own) in pinned_headers {
            header(array).store(own, Relaxed);
        }
    }
    spaces.pins.young = islands;
    spaces.pins.old.retain(|island| island.start >= spaces.old.top);
    spaces.old_peak = spaces.old_peak.max(spaces.old.top);
    spaces.survivors.top = spaces.survivors.start;
    std::mem::swap(&mut spaces.survivors, &mut spaces.to_space);
}

impl Scavenger<'_, false> {
    /// Hands the tasks and the free memory to the workers, and takes back what they leave of that memory.
    ///
    /// # Safety
    /// The old PLAB must have room for [all that the workers may take](plab::most_taken).
    unsafe fn drain_in_parallel(&mut self, workers: Workers) {
        let plan = self.plan;
        let pool = WorkPool::new(std::mem::take(&mut self.tasks));
        let sources = [self.survivors, self.old].map(PlabSource::of);
        let steps = workers.steps_between_shares();
        // SAFETY: the caller's promise, and the pool has this scavenger's tasks.
        let discovered =
            workers.run(|| unsafe { Scavenger::<true>::new(plan, Some(&sources)).serve(&pool, steps) });
        self.discovered.extend(discovered.concat());
        [self.survivors, self.old] = sources.each_ref().map(PlabSource::rest);
    }
}

impl<'a, const SHARED: bool> Scavenger<'a, SHARED> {
    fn new(plan: Plan<'a>, sources: Option<&'a [PlabSource; 2]>) -> Self {
        Scavenger {
            plan,
            survivors: Plab::default(),
            old: Plab::default(),
            gaps: 0,
            sources,
            tasks: Vec::with_capacity(1024),
            discovered: Vec::new(),
        }
    }

    /// Works until the pool is empty, and gives the references that it has discovered.
    unsafe fn serve(mut self, pool: &WorkPool<Task>, steps: usize) -> Vec<RawRef> {
        // SAFETY: the pool has only what workers have listed, and the PLAB is ours.
        unsafe {
            pool.serve(|bundle| {
                self.tasks.extend(bundle);
                while !self.drain(steps) {
                    pool.share(&mut self.tasks);
                }
            });
            self.old.retire(self.plan.starts);
        }
        self.discovered
    }

    #[inline(always)]
    fn is_collected(&self, object: RawRef) -> bool {
        object.0.wrapping_sub(self.plan.from.0) < self.plan.from.1
    }
}

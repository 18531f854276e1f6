//! The young collection: copies what lives in eden and the survivor space, and in the regions that are evacuated with them.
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
//!
//! During a cycle it also reports its [`Findings`]: where the roots, the copies and the cards lead.

mod evacuate;
mod forwarding;
mod roots;
mod task;
mod trace;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::cycle::{Batch, Findings};
use super::old::{self, Promoter, Promotion};
use super::pins;
use super::plab::{Plab, PlabSource};
use super::starts::ObjectStarts;
use super::tables::{Tables, card, mode, region};
use super::weak::{self, SoftPolicy};
use super::workers::{Crew, WorkPool};
use super::{Roots, Spaces};
use crate::memory::Address;
use crate::object::RawRef;
use forwarding::{forwarding_to, header};
use task::{CARDS_PER_TASK, Task};

/// A dirty card takes about as long as so many objects.
const STEPS_PER_CARD: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    ByAge(SoftPolicy),
    /// Promotes everything and treats referents as strong, which leaves references to the marking that follows. If a
    /// finaliser became due here, the marking would take all that its object holds for strongly reachable.
    All,
}

pub struct Outcome {
    /// The bytes that have left the nursery, or an evacuated region.
    pub promoted: usize,
    pub cards: usize,
    /// The time for the roots, which a smaller eden would not shorten.
    pub root_time: Duration,
    /// The cycle has now been shown every root.
    pub has_seen_all_roots: bool,
}

/// What is fixed for one collection. Each worker has a copy.
#[derive(Clone, Copy)]
struct Plan<'a> {
    /// The first reference of the nursery that is collected, and how many follow.
    from: (u32, u32),
    /// The start and the top of the old space, before any promotion.
    old: (Address, Address),
    tenure: Tenure,
    /// Objects of this age are promoted.
    tenure_age: u32,
    tables: Tables,
    /// It passes over the objects that are known to be dead, whose classes may be gone.
    starts: ObjectStarts,
    /// The first address of each card, and its bits.
    dirty: &'a [(Address, u8)],
    is_marking: bool,
    /// It is marking, or there are candidates for evacuation.
    is_watching: bool,
    is_evacuating: bool,
}

/// One thread's state. With `SHARED`, others copy at the same time.
struct Scavenger<'a, 'b, const SHARED: bool> {
    plan: Plan<'a>,
    survivors: Plab,
    old: Promoter<'a, 'b>,
    /// Where a worker refills its survivor PLAB. A lone thread has all the free memory from the start.
    source: Option<&'a PlabSource>,
    tasks: Vec<Task>,
    discovered: Vec<RawRef>,
    findings: Findings,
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
    if pins::within(&spaces.pins.islands, to.clone()).is_empty() {
        (from, true)
    } else {
        (from.start.min(to.start)..old.start, false)
    }
}

impl Plan<'_> {
    fn of(spaces: &Spaces, tenure: Tenure) -> Plan<'static> {
        let ((from, has_to_space), tables, phase) = (from_space(spaces), spaces.tables, spaces.cycle.phase);
        Plan {
            from: (RawRef::at(from.start).0, RawRef::at(from.end).0 - RawRef::at(from.start).0),
            old: (spaces.old.start, spaces.old.top()),
            tenure,
            tenure_age: if tenure == Tenure::All || !has_to_space { 0 } else { spaces.policy.tenure_age() },
            tables,
            starts: if phase.has_dead() { spaces.starts.only_marked(tables.marks) } else { spaces.starts },
            dirty: &[],
            is_marking: phase.is_marking(),
            is_watching: tables.mode() & mode::WATCHING != 0,
            is_evacuating: false,
        }
    }
}

/// Cleans the cards. Gives those that are to be scanned now, and those that are left to the marker.
unsafe fn take_cards(spaces: &Spaces, plan: &Plan) -> (Vec<(Address, u8)>, Vec<Address>) {
    let (mut now, mut later) = (Vec::new(), Vec::new());
    let own_bits =
        if plan.is_watching && !plan.is_marking { card::YOUNG | card::RESCAN } else { card::YOUNG };
    let [large, non_moving] = spaces.swept.both().map(|space| space.ever_used());
    for range in [spaces.old.ever_used(), large, non_moving].into_iter().filter(|range| !range.is_empty()) {
        let sort = |card, bits: u8| {
            if bits & own_bits != 0 {
                now.push((card, bits & own_bits));
            }
            if plan.is_marking && bits & card::RESCAN != 0 {
                later.push(card);
            }
        };
        // SAFETY: the caller has stopped the world.
        unsafe { spaces.tables.take_dirty(range, sort) };
    }
    (now, later)
}

/// # Safety
/// As for [`super::Heap::collect`]. The old space must have room for the `batch` too.
pub unsafe fn run(
    spaces: &mut Spaces,
    eden_used: usize,
    roots: &mut dyn Roots,
    tenure: Tenure,
    batch: &Batch,
) -> Outcome {
    let most = eden_used + spaces.survivors.used() + spaces.pins.island_bytes() + batch.bytes;
    spaces.commit_for_copies(most);
    let islands = pins::within(spaces.pins.arrays(), from_space(spaces).0).to_vec();
    let (plan, limit, watch) = (Plan::of(spaces, tenure), spaces.old_limit(), spaces.cycle.watch());
    // SAFETY: the world is stopped.
    let (dirty, for_marker) = unsafe { take_cards(spaces, &plan) };
    let plan = Plan { dirty: &dirty, is_evacuating: !batch.regions.is_empty(), ..plan };
    // The old space has room for the nursery, but perhaps not for what PLABs leave over.
    let is_exact = old::most_taken(most, spaces.crew.workers.threads) > limit - spaces.old.top();
    let survivors =
        Plab { top: spaces.to_space.start, end: spaces.to_space.start + spaces.policy.survivor_room() };
    let (old_before, Spaces { old, crew, handles, pending, cycle, starts, .. }) =
        (spaces.old.used(), &mut *spaces);
    let is_black = cycle.phase.allocates_black();
    let promotion =
        Promotion { space: old.into(), limit, is_exact, is_black, tables: plan.tables, starts: *starts };
    let mut gc = Scavenger::<false>::new(plan, &promotion, None);
    (gc.survivors, gc.findings.cards) = (survivors, for_marker);

    // SAFETY: the world is stopped, and the roots are objects or null.
    let (root_time, has_seen_all_roots) = unsafe {
        // A pinned array is forwarded to itself until the end. It holds no references, so it needs no scan.
        let mut pinned_headers = Vec::new();
        for island in &islands {
            let array = RawRef::at(island.start);
            pinned_headers.push((array, header(array).swap(forwarding_to(array), Relaxed)));
        }
        let start = Instant::now();
        let has_seen_all_roots = roots.changed(watch, &mut |root| gc.visit_root(root));
        let root_time = start.elapsed();
        gc.visit_root(pending);
        gc.visit_handles(handles);
        gc.visit_recorded(&batch.slots, handles);
        gc.tasks.extend((0..dirty.len()).step_by(CARDS_PER_TASK).rev().map(Task::cards));

        let serial_steps = if is_exact { usize::MAX } else { crew.workers.serial_steps };
        if !gc.drain(serial_steps.saturating_sub(dirty.len() * STEPS_PER_CARD)) {
            gc.drain_in_parallel(crew, &promotion);
        }
        weak::process(&mut gc, roots, pending);
        gc.update_weak_roots(roots, handles);
        for (array, own) in pinned_headers {
            header(array).store(own, Relaxed);
        }
        gc.old.finish();
        (root_time, has_seen_all_roots)
    };
    let (findings, survivors_top) = (gc.findings, gc.survivors.top);
    spaces.cycle.add(findings, &plan.tables);
    spaces.pins.islands = islands;
    spaces.to_space.top = survivors_top;
    spaces.survivors.top = spaces.survivors.start;
    std::mem::swap(&mut spaces.survivors, &mut spaces.to_space);
    Outcome { promoted: spaces.old.used() - old_before, cards: dirty.len(), root_time, has_seen_all_roots }
}

impl<'b> Scavenger<'_, 'b, false> {
    /// Hands the tasks and the survivor space to the workers, and takes back what they leave of that space.
    ///
    /// # Safety
    /// The old space must have room for [all that the workers may take](old::most_taken).
    unsafe fn drain_in_parallel(&mut self, crew: &mut Crew, promotion: &Promotion<'b>) {
        let (plan, steps) = (self.plan, crew.workers.steps_between_shares());
        let pool = WorkPool::new(std::mem::take(&mut self.tasks));
        let source = PlabSource::of(self.survivors);
        // SAFETY: the caller's promise, and the pool has this scavenger's tasks.
        let serve = || unsafe { Scavenger::<true>::new(plan, promotion, Some(&source)).serve(&pool, steps) };
        for (discovered, findings) in crew.run(serve) {
            self.discovered.extend(discovered);
            self.findings.append(findings);
        }
        self.survivors = source.rest();
    }
}

impl<'a, 'b, const SHARED: bool> Scavenger<'a, 'b, SHARED> {
    fn new(plan: Plan<'a>, promotion: &'a Promotion<'b>, source: Option<&'a PlabSource>) -> Self {
        Scavenger {
            plan,
            survivors: Plab::default(),
            old: Promoter::new(promotion),
            source,
            tasks: Vec::with_capacity(1024),
            discovered: Vec::new(),
            findings: Findings::default(),
        }
    }

    /// Works until the pool is empty, and gives the references that it has discovered.
    unsafe fn serve(mut self, pool: &WorkPool<Task>, steps: usize) -> (Vec<RawRef>, Findings) {
        // SAFETY: the pool has only what workers have listed, and is left only when no worker has any.
        unsafe {
            pool.serve(|bundle| {
                self.tasks.extend(bundle);
                pool.share(&mut self.tasks);
                while !self.drain(steps) {
                    pool.share(&mut self.tasks);
                }
            });
            self.old.finish();
        }
        (self.discovered, self.findings)
    }

    #[inline(always)]
    fn is_in_nursery(&self, object: RawRef) -> bool {
        object.0.wrapping_sub(self.plan.from.0) < self.plan.from.1
    }

    #[inline(always)]
    unsafe fn is_evacuated(&self, object: RawRef) -> bool {
        // SAFETY: the caller passes null or an address in the heap.
        self.plan.is_evacuating
            && unsafe { self.plan.tables.region(object.address()) }.load(Relaxed) == region::EVACUATED
    }

    #[inline(always)]
    unsafe fn is_collected(&self, object: RawRef) -> bool {
        // SAFETY: the caller's promise, as for `is_evacuated`.
        self.is_in_nursery(object) || unsafe { self.is_evacuated(object) }
    }
}

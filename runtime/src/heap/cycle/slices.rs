//! The work of a cycle that is done beside the program, a slice at a time, and the giving back of memory after it.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::marking::Share;
use super::{Cause, Effort, Phase, Ticket};
use crate::heap::backing::Side;
use crate::heap::{Heap, Spaces};
use crate::memory::{Address, KB, MB};
use crate::object::RawRef;

/// What a step of any phase counts for the [pacer](super::Pacer): about the size of an object.
const BYTES_PER_STEP: usize = 64;
/// Sweeping a region with no holes takes about as long as marking so many objects. So many holes take one step more.
const STEPS_PER_REGION: usize = 64;
const HOLES_PER_STEP: usize = 2;
/// A cell is found in a map, and its hole put in another.
const STEPS_PER_CELL: usize = 16;
/// Giving back so many bytes takes about a step.
const RELEASED_PER_STEP: usize = 2 * KB;
/// A slice zeroes the bitmaps of so much of the heap, whose marks are one huge page.
const UNMARKED_PER_SLICE: usize = 128 * MB;

/// What a slice has come to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Progress {
    Worked,
    /// Other threads have all the work that there is.
    Waiting,
    /// It takes a young collection to go on. The program should run until this time first.
    NeedsPause(Instant),
    /// There is no cycle, and no memory to give back.
    Done,
}

/// As [`Roots::held_by_live_classes`](crate::heap::Roots::held_by_live_classes).
pub type HeldByLiveClasses<'a> = &'a mut dyn FnMut(&dyn Fn(RawRef) -> bool) -> Vec<RawRef>;

impl Share {
    /// Gives the steps that it took, which are none if the classes held nothing more.
    pub(super) unsafe fn add_classes(&mut self, classes: HeldByLiveClasses) -> usize {
        let tables = self.marker.tables;
        // SAFETY: classes hold objects or null.
        unsafe {
            let held = classes(&|object| !tables.is_white(object));
            held.iter().for_each(|&object| self.marker.reach(object));
            held.len()
        }
    }
}

impl Heap {
    /// Does one slice. Several threads may do so at once.
    ///
    /// # Safety
    /// No collection may run meanwhile, and nothing that needs a stopped world.
    pub unsafe fn work(&self, classes: HeldByLiveClasses) -> Progress {
        let mut spaces = self.spaces.lock();
        let (phase, steps) = (spaces.cycle.phase, spaces.policy.slice_steps());
        if spaces.cycle.needs_pause || spaces.cycle.due_request().is_some() {
            return Progress::NeedsPause(spaces.history.rest_until(Duration::ZERO));
        }
        // SAFETY: the caller's promise.
        unsafe {
            if phase == Phase::Marking {
                drop(spaces);
                return self.mark_slice(steps, classes);
            }
            if phase.is_between_cycles() {
                return if spaces.release(steps * RELEASED_PER_STEP) {
                    Progress::Worked
                } else if phase == Phase::Evacuating {
                    Progress::NeedsPause(spaces.history.rest_until(spaces.policy.goal()))
                } else {
                    Progress::Done
                };
            }
            self.reclaim_slice(&mut spaces);
        }
        self.pacer.add_work(steps * BYTES_PER_STEP);
        Progress::Worked
    }

    unsafe fn mark_slice(&self, mut steps: usize, classes: HeldByLiveClasses) -> Progress {
        while steps > 0 {
            let mut spaces = self.spaces.lock();
            let is_dry = !spaces.has_marking();
            if is_dry && spaces.cycle.marking.busy > 0 {
                return Progress::Waiting;
            }
            let mut share = spaces.take_share(steps);
            drop(spaces);
            // SAFETY: the caller keeps pauses away.
            unsafe {
                let is_over = is_dry && share.add_classes(classes) == 0;
                let left = share.mark(steps);
                self.pacer.add_work(share.marker.bytes.max((steps - left) * BYTES_PER_STEP));
                let spaces = &mut *self.spaces.lock();
                spaces.hand_back(share);
                spaces.cycle.needs_pause |= is_over;
                // A share costs something even if it holds nothing to mark.
                steps = if is_dry { 0 } else { left.saturating_sub(STEPS_PER_REGION) };
            }
        }
        Progress::Worked
    }

    /// One slice of a phase from `Finalizing` to `Unmarking`.
    pub(super) unsafe fn reclaim_slice(&self, spaces: &mut Spaces) {
        let steps = spaces.policy.slice_steps();
        // SAFETY: the caller is running, or has stopped the world.
        unsafe {
            match spaces.cycle.phase {
                Phase::Finalizing | Phase::Clearing => spaces.cycle.needs_pause = !spaces.clear_some(steps),
                Phase::Sweeping => {
                    if !spaces.sweep_some(steps) {
                        self.end_sweep(spaces);
                    }
                }
                Phase::Unmarking => {
                    if !spaces.unmark_some(UNMARKED_PER_SLICE) {
                        self.end_unmarking(spaces);
                    }
                }
                phase => unreachable!("{phase:?} reclaims nothing"),
            }
        }
    }

    /// Memory that the next young collection will probably promote into. Its pages should be [faulted in](crate::memory::populate)
    /// now, since that can take longer than the copying.
    pub fn next_to_populate(&self) -> Option<Range<Address>> {
        let spaces = &mut *self.spaces.lock();
        let room = spaces.policy.max().saturating_sub(spaces.occupied() + self.eden.capacity());
        let part = spaces.old.prepare(spaces.policy.expected_growth().min(room), spaces.old_limit())?;
        spaces.commit(part.start, part.end - part.start);
        Some(part)
    }

    pub fn phase(&self) -> Phase {
        self.spaces.lock().cycle.phase
    }

    /// Asks for a cycle that begins after this call. Somebody must then [work](Heap::work).
    pub fn request_cycle(&self, cause: Cause, effort: Effort) -> Ticket {
        let cycle = &mut self.spaces.lock().cycle;
        if cycle.requested.is_none_or(|(_, other)| other < effort) {
            cycle.requested = Some((cause, effort));
        }
        Ticket(cycle.begun.0 + 1)
    }

    /// The cycle that is under way, or else the last.
    pub fn current_cycle(&self) -> Ticket {
        self.spaces.lock().cycle.begun
    }

    /// Whether that cycle has freed what it has found dead.
    pub fn has_swept(&self, ticket: Ticket) -> bool {
        self.spaces.lock().cycle.swept >= ticket
    }

    /// Whether a thread that allocates should [work](Heap::work) too.
    #[inline]
    pub fn lags(&self) -> bool {
        self.pacer.lags(self.eden.used())
    }
}

impl Spaces {
    /// Says whether work may be left.
    unsafe fn sweep_some(&mut self, steps: usize) -> bool {
        let (cells, mut done) = (self.swept.used(), 0);
        while done < steps {
            // SAFETY: all that led to the dead has been cleared.
            let step = unsafe {
                let released = self.swept.sweep_step(&self.tables, &self.starts);
                let step = released.map(|bytes| STEPS_PER_CELL + bytes / RELEASED_PER_STEP);
                step.or_else(|| {
                    Some(
                        STEPS_PER_REGION
                            + self.old.sweep_region(&self.tables, &self.starts)? / HOLES_PER_STEP,
                    )
                })
            };
            let Some(step) = step else { break };
            done += step;
        }
        self.cycle.freed_cells += cells - self.swept.used();
        done >= steps
    }

    /// Zeroes the bitmaps for up to so many bytes of the heap, and says whether there were any.
    unsafe fn unmark_some(&mut self, bytes: usize) -> bool {
        let Some(part) = self.backing.next_committed(self.cycle.unmarked, bytes) else {
            self.cycle.unmarked = Address::NULL;
            return false;
        };
        self.cycle.unmarked = part.end;
        for side in [Side::Marks, Side::Discovered] {
            // SAFETY: nobody marks now, and no barrier reads a mark.
            unsafe { self.backing.release(side, part.clone()) };
        }
        true
    }

    /// # Safety
    /// The world must be stopped, and nobody may need the marks.
    pub(in crate::heap) unsafe fn unmark_all(&mut self) {
        // SAFETY: the caller's promise.
        while unsafe { self.unmark_some(usize::MAX) } {}
    }

    /// Gives back up to about so many bytes that the old space will not need soon, and says whether there were any.
    pub(in crate::heap) fn release(&mut self, most: usize) -> bool {
        let keep = self.policy.spare_to_keep(self.occupied());
        if self.old.spare() + self.old.withheld_resident() > keep && self.old.release_withheld() {
            return true;
        }
        let excess = self.old.spare().saturating_sub(keep);
        let Some(free) = (excess > 0).then(|| self.old.release(most.min(excess))).flatten() else {
            return false;
        };
        // SAFETY: the old space has its tables, and the memory is free.
        unsafe { self.backing.release_tables_of(free) };
        true
    }
}

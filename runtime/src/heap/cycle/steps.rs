//! The steps from one phase of a cycle to the next.

use std::sync::atomic::Ordering::Relaxed;

use super::clearing::References;
use super::marking::Marking;
use super::{Beginning, Cause, Effort, Phase};
use crate::heap::mark::Grey;
use crate::heap::tables::{filter, mode};
use crate::heap::weak::SoftPolicy;
use crate::heap::{Heap, Roots, Spaces};
use crate::memory::MB;
use crate::object::RawRef;

/// The phases after the marking take at most about one part in this many of its time.
const RECLAIMING_SHARE: usize = 8;

impl Spaces {
    /// Only in a pause. No card may be quiet, unless the barrier comes to watch less than before.
    fn set_mode(&mut self) {
        let marking = if self.cycle.phase.is_marking() { mode::MARKING } else { 0 };
        let candidates = if self.cycle.candidates.is_empty() { 0 } else { mode::CANDIDATES };
        self.tables.control().mode.store(marking | candidates, Relaxed);
    }

    /// As for [`Spaces::set_mode`].
    fn enter(&mut self, phase: Phase) {
        (self.cycle.phase, self.cycle.needs_pause) = (phase, false);
        self.history.enter(phase);
        self.set_mode();
        let filter = match phase {
            Phase::Finalizing => filter::DISCOVERED,
            Phase::Clearing => filter::ALL,
            _ => filter::NONE,
        };
        self.tables.control().filter.store(filter, Relaxed);
    }

    /// Marks for up to so many steps, and says whether nothing is left. The classes' turn comes only then.
    unsafe fn finish_marking(&mut self, mut steps: usize, roots: &mut dyn Roots) -> bool {
        loop {
            let is_dry = !self.has_marking();
            if !is_dry && steps == 0 {
                return false;
            }
            let mut share = self.take_share(steps);
            // SAFETY: the caller has stopped the world.
            unsafe {
                let classes =
                    &mut |is_reached: &dyn Fn(RawRef) -> bool| roots.held_by_live_classes(is_reached);
                let held = is_dry.then(|| share.add_classes(classes));
                let left = share.mark(steps).saturating_sub(held.unwrap_or(1));
                self.hand_back(share);
                if held == Some(0) || steps == 0 {
                    return held == Some(0);
                }
                steps = left;
            }
        }
    }

    /// The pause that ends the marking, or its first round.
    unsafe fn end_marking(&mut self, roots: &mut dyn Roots) {
        if self.cycle.references.has_finals() {
            return self.enter(Phase::Finalizing);
        }
        if !roots.may_unload_classes() {
            return;
        }
        self.enter(Phase::Clearing);
        let tables = self.tables;
        // SAFETY: the roots are objects or null.
        roots.weak(&mut |root| *root = if unsafe { tables.is_white(*root) } { RawRef::NULL } else { *root });
        roots.unload_classes();
    }

    /// Follows a phase that has run out of work. No thread is within a weak load now, so the filter can go.
    fn end_clearing(&mut self) {
        if self.cycle.phase == Phase::Finalizing {
            self.cycle.references.keeps_finals = true;
            return self.enter(Phase::Marking);
        }
        self.cycle.references = References::default();
        self.old.begin_sweep();
        self.swept.begin_sweep();
        self.enter(Phase::Sweeping);
    }
}

impl Heap {
    /// Follows a young collection, in its pause. `request` is the size of a large object that is about to be made.
    ///
    /// # Safety
    /// As for [`Heap::collect`], and no cycle may be under way.
    pub(in crate::heap) unsafe fn begin_cycle(
        &self,
        spaces: &mut Spaces,
        roots: &mut dyn Roots,
        soft: SoftPolicy,
        request: usize,
    ) {
        let (cause, effort) = spaces.cycle.requested.take().unwrap_or((Cause::Growth, Effort::Usual));
        spaces.end_evacuation();
        spaces.choose_candidates(effort);
        spaces.history.begin_cycle(cause);
        let tenured = spaces.tenured();
        let cycle = &mut spaces.cycle;
        cycle.begun.0 += 1;
        cycle.beginning = Some(Beginning { effort, request });
        (cycle.promoted, cycle.freed_cells) = (0, 0);
        cycle.marking = Marking::new(soft, tenured);
        cycle.references = References::new(spaces.handles.strong.len());
        spaces.enter(Phase::Marking);

        // The young objects are seen by the next pause.
        let (tables, mut grey) = (spaces.tables, Vec::new());
        // SAFETY: the roots are objects or null.
        let mut visit = |root: &mut RawRef| unsafe {
            grey.extend(tables.is_white(*root).then_some(Grey::of(*root)));
            tables.is_young(*root) || tables.is_candidate(*root)
        };
        visit(&mut spaces.pending);
        roots.changed(spaces.cycle.watch(), &mut visit);
        spaces.cycle.marking.add(&grey);
    }

    /// Follows a young collection, in its pause: ends a phase that has been waiting for that, and goes on for a moment.
    ///
    /// # Safety
    /// As for [`Heap::collect`].
    pub(in crate::heap) unsafe fn advance_cycle(
        &self,
        spaces: &mut Spaces,
        roots: &mut dyn Roots,
        promoted: usize,
        has_seen_all_roots: bool,
    ) {
        spaces.cycle.promoted += promoted;
        spaces.set_mode();
        let (slices, steps) = (spaces.policy.slices_per_pause(), spaces.policy.slice_steps());
        // SAFETY: the caller's promise.
        unsafe {
            match spaces.cycle.phase {
                Phase::Marking if std::mem::take(&mut spaces.cycle.needs_pause) => {
                    // What this collection has found is marked now, or there would always be more by the next.
                    let found = spaces.cycle.marking.waiting_steps();
                    if !(has_seen_all_roots && spaces.finish_marking(found + slices * steps, roots)) {
                        return;
                    }
                    spaces.end_marking(roots);
                }
                Phase::Finalizing | Phase::Clearing if spaces.cycle.needs_pause => {}
                Phase::Evacuating if spaces.cycle.candidates.is_empty() => {
                    spaces.end_evacuation();
                    return spaces.enter(Phase::Idle);
                }
                _ => return,
            }
            for _ in 0..slices {
                if !self.reclaim_in_pause(spaces) {
                    break;
                }
            }
        }
    }

    /// Says whether the phase was one that reclaims.
    unsafe fn reclaim_in_pause(&self, spaces: &mut Spaces) -> bool {
        if !(Phase::Finalizing..=Phase::Unmarking).contains(&spaces.cycle.phase) {
            return false;
        }
        if spaces.cycle.needs_pause {
            spaces.end_clearing();
        } else {
            // SAFETY: the caller has stopped the world.
            unsafe { self.reclaim_slice(spaces) };
        }
        true
    }

    pub(super) fn end_sweep(&self, spaces: &mut Spaces) {
        let Some(Beginning { effort, request }) = spaces.cycle.beginning.take() else {
            unreachable!("a cycle is under way");
        };
        let (tenured, promoted) = (spaces.tenured(), spaces.cycle.promoted);
        spaces.policy.after_large_garbage(spaces.cycle.freed_cells, request);
        // The object that it began for is known to be needed. The rest may have died already.
        let promoted = promoted.saturating_sub(request);
        // Where nearly all was alive, the program is building something, and so is what it has promoted.
        let Marking { bytes, most_bytes, .. } = spaces.cycle.marking;
        let survival = (bytes as f64 / most_bytes.max(1) as f64).min(1.0);
        let floating = (promoted as f64 * (1.0 - survival.powi(3))) as usize;
        spaces.policy.after_marking(tenured.saturating_sub(floating), 0, promoted);
        if effort == Effort::Shrinking {
            spaces.policy.keep_nothing_spare();
            spaces.old.shrink_lists();
        }
        (spaces.cycle.phase, spaces.cycle.swept) = (Phase::Unmarking, spaces.cycle.begun);
        let after = self.pools_in(spaces);
        spaces.history.end_cycle(after);
    }

    pub(super) fn end_unmarking(&self, spaces: &mut Spaces) {
        spaces.cycle.phase = if spaces.cycle.candidates.is_empty() { Phase::Idle } else { Phase::Evacuating };
        self.pacer.stop();
    }

    /// Ends a pause.
    pub(in crate::heap) fn pace_cycle(&self, spaces: &Spaces) {
        let (Marking { bytes, most_bytes, .. }, phase) = (&spaces.cycle.marking, spaces.cycle.phase);
        if phase.is_between_cycles() {
            return self.pacer.stop();
        }
        let expected = spaces.policy.expected_live().min(*most_bytes);
        let marking = if *bytes < expected { expected } else { *most_bytes }.saturating_sub(*bytes);
        let work = if phase.is_marking() { marking } else { 0 } + most_bytes / RECLAIMING_SHARE + 4 * MB;
        let runway = spaces.policy.runway(spaces.tenured(), spaces.occupied());
        self.pacer.schedule(work, runway, spaces.policy.promoted_share());
    }

    /// Finishes what a cycle has begun to show the program, so that no reference leads to a dead object.
    ///
    /// # Safety
    /// The world must be stopped.
    pub(in crate::heap) unsafe fn forget_the_dead(&self, spaces: &mut Spaces) {
        // SAFETY: the caller's promise.
        unsafe {
            spaces.adopt_fresh();
            while self.reclaim_in_pause(spaces) {}
        }
    }

    /// Before a full collection, which takes the place of the cycle and of any that was asked for.
    ///
    /// # Safety
    /// The world must be stopped.
    pub(in crate::heap) unsafe fn abandon_cycle(&self, spaces: &mut Spaces, roots: &mut dyn Roots) {
        // SAFETY: the caller's promise.
        unsafe {
            self.forget_the_dead(spaces);
            if spaces.cycle.phase == Phase::Marking {
                roots.forget_marking();
                spaces.unmark_all();
            }
        }
        let after = self.pools_in(spaces);
        spaces.history.abandon_cycle(after);
        spaces.end_evacuation();
        spaces.enter(Phase::Idle);
        let cycle = &mut spaces.cycle;
        (cycle.marking, cycle.references, cycle.beginning, cycle.requested) = Default::default();
        cycle.begun.0 += 1;
        cycle.swept = cycle.begun;
    }
}

//! The roots of a stopped world, as the collector sees them.
//!
//! A thread is *settled* while it has not run since a collection found nothing among its roots that later ones
//! must see. Young collections pass over those, so they take no longer for threads that sleep.

#![expect(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;

use super::{Thread, World};
use crate::Runtime;
use crate::heap::{Roots, Watch};
use crate::memory::Address;
use crate::object::RawRef;

/// A new cycle must see the settled threads again. A pause shows it threads with so many frames in all.
const SETTLED_FRAMES_PER_PAUSE: usize = 8192;
/// What [`Thread::settled_in`] holds while the thread is not settled.
pub(super) const UNSETTLED: u64 = u64::MAX;

impl Thread {
    /// It has no TLAB and no pin then.
    #[inline]
    pub(super) fn is_settled(&self) -> bool {
        self.settled_in.load(Relaxed) != UNSETTLED
    }

    fn visit_own_roots(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        for root in [&self.object, &self.current, &self.exception, &self.awaited, &self.imposed] {
            root.visit(visit);
        }
        self.observation.result.visit(visit);
        self.observation.reported.visit(visit);
    }

    /// Gives the number of frames.
    ///
    /// # Safety
    /// The world must be stopped.
    unsafe fn visit_stack(&self, visit: &mut dyn FnMut(&mut RawRef)) -> usize {
        self.pins.visit(visit);
        // SAFETY: the thread is not running, so that nothing else touches these cells.
        unsafe {
            self.handles.visit(visit);
            self.locks.visit(visit);
            self.all_frames().map(|frame| frame.visit_references(visit)).count()
        }
    }

    /// Keeps the classes of its frames, and shows what their code names.
    fn mark_running_classes(&self, runtime: &Runtime, visit: &mut dyn FnMut(RawRef)) {
        let mut last = None;
        for frame in self.all_frames() {
            frame.method().class().shape().mark_in_use();
            let pc = frame.return_address().filter(|_| frame.is_optimized() && !frame.is_inlined());
            // A recursion has the same code in many frames.
            if let Some((pc, code_map)) =
                pc.filter(|&pc| last.replace(pc) != Some(pc)).zip(runtime.code_map())
            {
                code_map.constants(pc, visit);
            }
        }
    }
}

impl World<'_, '_> {
    fn visit_shared_roots(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        let runtime = self.current.runtime;
        if let Some(samples) = runtime.samples() {
            // SAFETY: the world is stopped.
            unsafe { samples.visit_threads(visit) };
        }
        runtime.wait_queues.visit(visit);
    }

    /// For the verifier: whether young collections are right to pass over the settled threads.
    pub(super) fn are_settled_threads_tenured(&self) -> bool {
        let (tables, mut are_tenured) = (self.current.runtime.heap().tables(), true);
        for thread in self.all().filter(|thread| thread.is_settled()) {
            are_tenured &= thread.pins.is_empty() && thread.tlab.top.get() == Address::NULL;
            let mut check = |root: &mut RawRef| are_tenured &= !tables.is_young(*root);
            thread.visit_own_roots(&mut check);
            // SAFETY: the world is stopped.
            unsafe { thread.visit_stack(&mut check) };
        }
        are_tenured
    }

    fn mark_sampled_classes(&self) {
        if let Some(samples) = self.current.runtime.samples() {
            // SAFETY: the world is stopped.
            unsafe { samples.mark_classes() };
        }
    }
}

impl Roots for &World<'_, '_> {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        for thread in self.all() {
            thread.visit_own_roots(visit);
            // SAFETY: the world is stopped.
            unsafe { thread.visit_stack(visit) };
        }
        self.visit_shared_roots(visit);
    }

    fn changed(&mut self, watch: Watch, visit: &mut dyn FnMut(&mut RawRef) -> bool) -> bool {
        let (mut frames, mut is_complete) = (0, true);
        for thread in self.all() {
            let settled_in = thread.settled_in.load(Relaxed);
            if settled_in != UNSETTLED && (settled_in == watch.cycle || !watch.is_marking) {
                continue;
            }
            if settled_in != UNSETTLED && frames >= SETTLED_FRAMES_PER_PAUSE {
                is_complete = false;
                continue;
            }
            let mut is_watched = std::ptr::eq(thread, self.current) || !thread.pins.is_empty();
            thread.visit_own_roots(&mut |root| is_watched |= visit(root));
            // SAFETY: the world is stopped.
            let count = unsafe { thread.visit_stack(&mut |root| is_watched |= visit(root)) };
            frames += if settled_in == UNSETTLED { 0 } else { count + 1 };
            if watch.is_marking {
                thread.mark_running_classes(self.current.runtime, &mut |mut object| _ = visit(&mut object));
            }
            thread.settled_in.store(if is_watched { UNSETTLED } else { watch.cycle }, Relaxed);
        }
        self.visit_shared_roots(&mut |root| _ = visit(root));
        if watch.is_marking {
            self.mark_sampled_classes();
        }
        is_complete
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        self.current.runtime.tags.visit_all(visit);
    }

    fn weak_young(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        self.current.runtime.tags.visit_young(visit);
    }

    fn pinned(&mut self) -> Vec<RawRef> {
        let mut arrays = Vec::new();
        for thread in self.all().filter(|thread| !thread.is_settled()) {
            thread.pins.visit(&mut |array| arrays.push(*array));
        }
        arrays
    }

    fn soft_clock(&mut self) -> i64 {
        self.current.runtime.classes.soft_clock.read(self.current)
    }

    fn mark_running_classes(&mut self, visit: &mut dyn FnMut(RawRef)) {
        self.has_collected_fully.set(true);
        self.all().for_each(|thread| thread.mark_running_classes(self.current.runtime, visit));
        self.mark_sampled_classes();
    }

    fn held_by_live_classes(&mut self, _: &dyn Fn(RawRef) -> bool) -> Vec<RawRef> {
        self.current.runtime.classes.owners.trace()
    }

    fn may_unload_classes(&mut self) -> bool {
        !self.current.runtime.retire_dying_code(true)
    }

    fn unload_classes(&mut self) {
        self.current.runtime.classes.owners.end_marking();
    }

    fn forget_marking(&mut self) {
        self.current.runtime.classes.owners.forget_marking();
    }
}

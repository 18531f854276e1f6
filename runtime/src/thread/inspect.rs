//! What monitoring and thread dumps read from a stopped world.

#![expect(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::Ordering;

use super::{Delays, Stopped, Thread, World};
use crate::memory::Address;
use crate::object::RawRef;
use crate::stack::{Frames, continuation};
use crate::{ClassRef, Obj};

/// One entry into a monitor.
#[derive(Clone, Copy)]
pub struct HeldMonitor<'t> {
    pub object: Obj<'t>,
    /// How many frames are newer than the one that entered. `None` if native code or the VM did.
    pub depth: Option<usize>,
}

impl Thread {
    /// The size of all the objects that this thread has made.
    pub fn allocated_bytes(&self) -> u64 {
        self.tlab.allocated()
    }

    /// The addresses of its Java stack with its handles, and of its native stack.
    pub(crate) fn stacks(&self) -> [Range<Address>; 2] {
        [self.memory.addresses(), self.native_stack.clone()]
    }
}

impl<'t> World<'t, '_> {
    /// The size of all the objects that were ever made.
    pub fn allocated_bytes(&self) -> u64 {
        let former = self.current.runtime.threads.allocated_by_former.load(Ordering::Relaxed);
        former + self.threads().map(|thread| thread.allocated_bytes()).sum::<u64>()
    }

    /// Shows every reachable object until that fails. `visit` must not allocate objects.
    pub fn try_for_each_object<E>(&self, mut visit: impl FnMut(Obj) -> Result<(), E>) -> Result<(), E> {
        let mut outcome = Ok(());
        // SAFETY: the world is stopped, so every reference that the walk shows is current.
        unsafe {
            self.current.runtime.heap().walk(&mut &*self, |object| {
                if outcome.is_ok() {
                    outcome = self.current.scope(|t| t.handle_unchecked(object).map_or(Ok(()), &mut visit));
                }
            });
        }
        outcome
    }

    /// The objects that the VM and native code hold.
    pub fn for_each_global_root(&self, mut visit: impl FnMut(Obj)) {
        let (runtime, mut roots) = (self.current.runtime, Vec::new());
        // SAFETY: the world is stopped, so the references are current.
        unsafe {
            let handles = runtime.heap().handles();
            for table in [&handles.strong, &handles.owned] {
                table.visit(&mut |root| roots.push(self.current.barrier().load_handle(Address::of(root))));
            }
            for stopped in self.threads() {
                stopped.thread.handles.visit(&mut |root| roots.push(*root));
            }
            for root in roots {
                self.current.scope(|t| t.handle_unchecked(root).into_iter().for_each(&mut visit))
            }
        }
    }

    /// The reachable instances of `class` and its subclasses. This takes as long as a full collection.
    pub fn instances_of(&self, class: ClassRef) -> Vec<Obj<'t>> {
        let (t, mut instances) = (self.current, Vec::new());
        // SAFETY: the world is stopped, so every reference that the walk shows is current.
        unsafe {
            t.runtime.heap().walk(&mut &*self, |object| {
                if object.shape().is_subtype_of(class.shape()) {
                    instances.extend(t.handle_unchecked(object));
                }
            });
        }
        instances
    }
}

impl<'t> Stopped<'t, '_> {
    pub fn allocated_bytes(&self) -> u64 {
        self.thread.allocated_bytes()
    }

    /// Its entries into monitors that other threads held.
    pub fn blocks(&self) -> Delays {
        self.thread.blocks.get()
    }

    /// Its waits, parks and sleeps.
    pub fn waits(&self) -> Delays {
        self.thread.waits.get()
    }

    pub fn reset_delay_times(&self) {
        self.thread.blocks.update(Delays::without_time);
        self.thread.waits.update(Delays::without_time);
    }

    /// The object whose monitor the thread is blocked on, or on which it has called `wait`.
    pub fn awaited_monitor(&self) -> Option<Obj<'t>> {
        self.thread.awaited.get(self.current)
    }

    /// The monitors that it has entered, newest first, with the one that it has given up in order to wait.
    pub fn monitors(&self) -> Vec<HeldMonitor<'t>> {
        let own = self.thread.locks.objects().take(continuation::carrier_entries(self.thread));
        // SAFETY: the world is stopped, and the entries are roots.
        unsafe { HeldMonitor::among(self.current, own.collect(), self.frames()) }
    }

    /// How often it has entered a monitor that it holds, in either role.
    pub fn entry_count(&self, monitor: Obj) -> usize {
        self.thread.locks.objects().filter(|&object| object == monitor.raw_unchecked()).count()
    }

    /// This thread or the virtual one that it carries, whichever holds the monitor.
    pub fn owner_of(&self, monitor: Obj) -> Option<Obj<'t>> {
        if !self.holds_monitor(monitor) {
            return None;
        }
        let oldest = self.thread.locks.objects().position(|object| object == monitor.raw_unchecked())?;
        if oldest < continuation::carrier_entries(self.thread) {
            self.object()
        } else {
            Some(self.carried()?.0)
        }
    }

    /// The monitors of the virtual thread that it carries.
    pub fn carried_monitors(&self) -> Vec<HeldMonitor<'t>> {
        let carried = self.thread.locks.objects().skip(continuation::carrier_entries(self.thread));
        // SAFETY: as above.
        unsafe { HeldMonitor::among(self.current, carried.collect(), self.thread.frames()) }
    }
}

impl<'t> HeldMonitor<'t> {
    /// Finds the frame of each entry, given oldest first, and returns them newest first.
    ///
    /// # Safety
    /// The objects and the frames' references must be current, and the world stopped.
    pub(crate) unsafe fn among(t: &'t Thread, objects: Vec<RawRef>, frames: Frames) -> Vec<Self> {
        let mut depths = vec![None; objects.len()];
        // The list does not say who made an entry. But the frames made theirs in order, and keep the objects.
        let frames: Vec<_> = if objects.is_empty() { Vec::new() } else { frames.collect() };
        let mut next = 0;
        for (depth, frame) in frames.iter().enumerate().rev() {
            for _ in 0..frame.monitors().unwrap_or(0) {
                let mut kept = Vec::new();
                // SAFETY: the caller's promise.
                unsafe { frame.host().visit_references(&mut |reference| kept.push(*reference)) };
                if let Some(index) = (next..objects.len()).find(|&index| kept.contains(&objects[index])) {
                    (depths[index], next) = (Some(depth), index + 1);
                }
            }
        }
        // SAFETY: the caller's promise.
        let objects = objects.into_iter().map(|object| unsafe { t.handle_unchecked(object) });
        objects
            .zip(depths)
            .rev()
            .filter_map(|(object, depth)| Some(HeldMonitor { object: object?, depth }))
            .collect()
    }
}

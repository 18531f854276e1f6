//! Continuations: the frames behind one entry frame, which can leave the stack and come back on any thread.
//!
//! To pause is to throw with no exception. That ends the executor's run and pops nothing, so that whoever began the
//! run finds the frames as they were.

use std::time::Duration;

use super::frozen::{self, Frozen};
use super::{Anchor, Frame};
use crate::code::Writes;
use crate::memory::Address;
use crate::stack::upcall;
use crate::{JResult, MethodRef, Obj, Thread, Thrown, Value, monitor, observe};

/// What a continuation runs.
#[derive(Clone, Copy, Default)]
pub struct Task {
    /// Stack traces end with its frames.
    pub is_thread: bool,
    /// It can pause while it holds monitors. A thread also pauses in order to wait for one.
    pub takes_monitors: bool,
}

/// Why a continuation has paused. It goes on behind the instruction, whose result is zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Yield,
    /// It is to be given [a monitor](Continuation::monitor).
    Enter,
    /// It is to wait on one.
    Wait(Option<Duration>),
}

/// Why a continuation cannot pause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pinned {
    CriticalSection,
    /// Rust or C lies between its frames.
    Native,
    Monitor,
}

/// The innermost continuation on a thread's stack.
#[derive(Clone, Copy, Default)]
pub struct Mount {
    /// Its entry frame, or null if there is no continuation.
    entry: Address,
    /// The entry frame of the virtual thread, or null.
    pub(crate) boundary: Address,
    /// How many of the thread's monitor entries are older, and how many are older than the virtual thread.
    locks: usize,
    carrier_locks: usize,
    pins: u32,
    task: Task,
}

/// A place on the current thread's stack at which a continuation can run.
pub struct Continuation<'t> {
    t: &'t Thread,
    task: Task,
    outer: (Anchor, Address, Mount),
}

impl Drop for Continuation<'_> {
    fn drop(&mut self) {
        self.leave();
    }
}

impl<'t> Continuation<'t> {
    /// # Safety
    /// Only the native method that asks may use it. While it has paused or thawed frames, that must not read its arguments.
    pub unsafe fn on(t: &'t Thread, task: Task) -> Continuation<'t> {
        Continuation { t, task, outer: (t.anchor(), t.entry.get(), t.mount.get()) }
    }

    fn entry(&self) -> Address {
        self.outer.0.floor - size_of::<Anchor>()
    }

    fn mount(&self, locks: usize) {
        let (entry, task) = (self.entry(), self.task);
        let outer = self.outer.2;
        let (boundary, carrier_locks) =
            if task.is_thread { (entry, locks) } else { (outer.boundary, outer.carrier_locks) };
        self.t.mount.set(Mount { entry, boundary, locks, carrier_locks, pins: 0, task });
        self.t.entry.set(entry);
    }

    fn leave(&self) {
        // SAFETY: it is the frame of the native method that has asked.
        unsafe { self.t.set_anchor(self.outer.0) };
        self.t.entry.set(self.outer.1);
        self.t.mount.set(self.outer.2);
    }

    /// Runs a static method until it pauses or ends.
    pub fn start(&self, method: MethodRef, args: &[Value]) -> JResult<Option<Pause>> {
        let frame = upcall::push_entry(self.t, method, args)?;
        self.mount(self.t.locks.len());
        // SAFETY: the frame has just been made.
        self.after(unsafe { self.t.runtime().executor().run(self.t, method, frame) })
    }

    /// Goes on with the frames that have paused or have been thawed. They throw the pending exception, if there is one.
    pub fn resume(&self) -> JResult<Option<Pause>> {
        assert_eq!(self.t.mount.get().entry, self.entry(), "the continuation has frames");
        // SAFETY: the anchor is their newest, which is interpreted and behind the instruction that has paused.
        self.after(unsafe {
            if self.t.runtime().is_debuggable() {
                observe::adopt_thawed(self.t);
            }
            self.t.runtime().executor().resume(self.t)
        })
    }

    fn after(&self, outcome: JResult<u64>) -> JResult<Option<Pause>> {
        let t = self.t;
        let Some(pause) = t.pause.take() else {
            self.leave();
            return outcome.map(|_| None);
        };
        // SAFETY: the anchor was set for the instruction that has paused, and nothing has run since.
        unsafe {
            let Frame { mut anchor, code, index, .. } = Frame::at(t.runtime(), t.anchor());
            if let Some(deoptimizer) =
                t.runtime().deoptimizer().filter(|_| Frame::at(t.runtime(), anchor).is_optimized())
            {
                anchor.frame = deoptimizer.deoptimize(t, 0);
            }
            if code.origin(index).writes != Writes::Nothing {
                anchor.frame.set(code.insn(index).a(), 0);
            }
            anchor.frame.interpret(code, code.insn(index.next()));
            t.set_anchor(Anchor::interpreted(anchor.frame, anchor.frame.address(code.floor())));
        }
        Ok(Some(pause))
    }

    /// The object of a pause for a monitor. Ask once.
    pub fn monitor(&self) -> Obj<'t> {
        monitor::take_awaited(self.t).expect("the pause is for a monitor")
    }

    /// Moves the paused frames and their monitors to the heap, into `spare` if that is large enough.
    /// On failure they stay.
    pub fn freeze(&self, spare: Option<Frozen<'t>>) -> JResult<Frozen<'t>> {
        assert_eq!(self.t.mount.get().entry, self.entry(), "the continuation has frames");
        // SAFETY: the frames lie behind that entry, and the newest is interpreted.
        let frozen = unsafe { frozen::freeze(self.t, self.entry(), self.t.mount.get().locks, spare) }?;
        self.leave();
        Ok(frozen)
    }

    /// Puts frames back, which leaves `frozen` spare.
    pub fn thaw(&self, frozen: Frozen) -> JResult<()> {
        let locks = self.t.locks.len();
        // SAFETY: the stack is free below the anchor's floor.
        unsafe { frozen.thaw(self.t, self.entry(), || self.mount(locks)) }
    }
}

/// Why the innermost continuation cannot pause now. With no continuation, nothing can.
pub fn pinned(t: &Thread) -> Option<Pinned> {
    let mount = t.mount.get();
    if mount.pins > 0 {
        return Some(Pinned::CriticalSection);
    }
    if mount.entry != t.entry.get() || mount.entry == Address::NULL {
        return Some(Pinned::Native);
    }
    if t.native_locks.get() > 0 {
        return Some(Pinned::Monitor);
    }
    let is_held_back = if mount.task.takes_monitors {
        t.locks.shares_monitors_across(mount.locks)
    } else {
        t.locks.len() > mount.locks
    };
    is_held_back.then_some(Pinned::Monitor)
}

/// How many of its monitor entries are not those of a virtual thread.
pub(crate) fn carrier_entries(t: &Thread) -> usize {
    let mount = t.mount.get();
    if mount.boundary == Address::NULL { t.locks.len() } else { mount.carrier_locks }
}

pub fn is_mounted(t: &Thread) -> bool {
    t.mount.get().entry != Address::NULL
}

/// Whether waiting for a monitor can be left to the innermost continuation's scheduler.
#[inline]
pub fn can_pause_for_monitor(t: &Thread) -> bool {
    matches!(t.mount.get().task, Task { is_thread: true, takes_monitors: true }) && pinned(t).is_none()
}

/// Only a native method or a monitor's instruction may ask, and only if the continuation is not pinned.
pub fn pause(t: &Thread, pause: Pause, monitor: Option<Obj>) -> Thrown {
    debug_assert!(pinned(t).is_none());
    monitor::set_awaited(t, monitor);
    t.pause.set(Some(pause));
    Thrown::without_exception()
}

/// Enters or leaves a critical section of the innermost continuation, if there is one. Says whether the count of
/// those has stayed in range.
#[inline]
pub fn change_pins(t: &Thread, by: i32) -> bool {
    let mount = t.mount.get();
    mount.entry == Address::NULL
        || mount.pins.checked_add_signed(by).map(|pins| t.mount.set(Mount { pins, ..mount })).is_some()
}

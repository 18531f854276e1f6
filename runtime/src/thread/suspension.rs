//! Suspending a thread.
//!
//! Requests change only while the world is stopped. A thread holds itself where it owns none of the VM's locks: at a
//! poll, on its way from C into the VM, and at the end of a wait that may last. Anywhere else it runs on to the next of
//! those, and whoever has asked waits for that: see [`Stopped::has_yet_to_hold`].

use std::cell::Cell;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;

use super::{Stopped, Thread};
use crate::memory::Address;

/// One of the two Java threads that an OS thread may be running.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// While it carries a virtual thread, it goes on until that has unmounted.
    Platform = 1,
    Virtual = 2,
}

/// Why a thread is out of a debugger's sight. It is neither held nor made to throw meanwhile.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Transition {
    /// A virtual thread mounts or unmounts.
    Mount = 1,
    /// A virtual thread does some work in its carrier's name.
    Detour = 2,
    /// The thread's end has been announced.
    Exit = 4,
    /// The thread is making its own object, and its start has yet to be announced.
    Attach = 8,
}

/// The bits of the [`Transition`]s lie below a count of critical sections.
const CRITICAL_SECTION: u32 = 16;

/// What a thread does while it is not running.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) enum Activity {
    #[default]
    Native,
    /// It is at a poll, and looks for a request before it goes on.
    Polling,
    /// So it does after a wait, which may last.
    Waiting,
    /// It is in the middle of the VM's own work.
    Busy,
}

#[derive(Default)]
pub(super) struct Suspension {
    /// The bit of each [`Role`] that is suspended.
    requests: AtomicU8,
    hidden: Cell<u32>,
    activity: Cell<Activity>,
}

impl Suspension {
    fn has(&self, role: Role) -> bool {
        self.requests.load(SeqCst) & role as u8 != 0
    }

    fn set(&self, role: Role, suspended: bool) {
        if suspended {
            self.requests.fetch_or(role as u8, SeqCst);
        } else {
            self.requests.fetch_and(!(role as u8), SeqCst);
        }
    }
}

impl Thread {
    #[inline(always)]
    pub(super) fn doing<R>(&self, activity: Activity, work: impl FnOnce() -> R) -> R {
        self.suspension.activity.set(activity);
        let result = work();
        self.suspension.activity.set(Activity::Native);
        result
    }

    /// Whether it runs C code. Only itself may ask, or the thread that has stopped it.
    pub(crate) fn is_in_c(&self) -> bool {
        !self.is_running() && self.suspension.activity.get() == Activity::Native
    }

    /// Whose frames are the newest.
    pub fn role(&self) -> Role {
        if self.mount.get().boundary == Address::NULL { Role::Platform } else { Role::Virtual }
    }

    /// The Java thread that [`Thread::frames`] belong to.
    pub fn owner_of_frames(&self) -> Option<crate::Obj<'_>> {
        if self.role() == Role::Virtual { self.current() } else { self.object() }
    }

    /// Whether it is suspended in either role.
    #[inline(always)]
    pub fn has_suspension(&self) -> bool {
        self.suspension.requests.load(SeqCst) != 0
    }

    pub fn is_suspended(&self, role: Role) -> bool {
        self.suspension.has(role)
    }

    /// For a thread whose role has passed to another Java thread.
    pub fn set_suspended(&self, role: Role, suspended: bool) {
        self.suspension.set(role, suspended);
    }

    /// Whether [`Thread::hold_if_suspended`] would wait. A thread that is not running may ask too.
    #[inline(always)]
    pub fn must_hold(&self) -> bool {
        self.has_suspension() && !self.is_hidden() && self.is_suspended(self.role())
    }

    /// The caller must own none of the VM's locks, and be prepared for a collection.
    #[inline(always)]
    pub fn hold_if_suspended(&self) {
        if self.must_hold() {
            self.hold(self.role());
        }
    }

    /// Waits for as long as `role` is suspended, even in a transition.
    #[cold]
    pub fn hold(&self, role: Role) {
        self.block_until(&Default::default(), None, || !self.is_suspended(role), || false);
    }

    /// As [`Thread::blocking`], for a wait that may last, and that ends with none of the VM's locks owned.
    pub fn suspendable<R>(&self, wait: impl FnOnce() -> R) -> R {
        let result = self.while_safe(Activity::Waiting, wait);
        self.hold_if_suspended();
        result
    }

    /// Whether it is in a transition or a critical section.
    #[inline(always)]
    pub fn is_hidden(&self) -> bool {
        self.suspension.hidden.get() != 0
    }

    pub fn is_in(&self, transition: Transition) -> bool {
        self.suspension.hidden.get() & transition as u32 != 0
    }

    #[inline(always)]
    pub fn set_transition(&self, transition: Transition, is_in: bool) {
        let bit = transition as u32;
        self.suspension.hidden.update(|hidden| if is_in { hidden | bit } else { hidden & !bit });
    }

    /// Enters or leaves code that holds a lock which mounting needs. Such sections nest.
    #[inline(always)]
    pub fn set_critical(&self, is_entering: bool) {
        self.suspension.hidden.update(|hidden| {
            if is_entering {
                hidden.wrapping_add(CRITICAL_SECTION)
            } else {
                hidden.checked_sub(CRITICAL_SECTION).unwrap_or(hidden)
            }
        });
    }
}

impl Stopped<'_, '_> {
    pub fn role(&self) -> Role {
        self.thread.role()
    }

    pub fn is_suspended(&self, role: Role) -> bool {
        self.thread.is_suspended(role)
    }

    pub fn set_suspended(&self, role: Role, suspended: bool) {
        if self.is_suspended(role) != suspended {
            self.thread.set_suspended(role, suspended);
            self.alert();
        }
    }

    pub fn is_in(&self, transition: Transition) -> bool {
        self.thread.is_in(transition)
    }

    /// Whether this is the thread that has stopped the others.
    pub fn is_current(&self) -> bool {
        std::ptr::eq(self.thread, self.current)
    }

    /// Whether it is another thread, and runs C code.
    pub fn is_in_native(&self) -> bool {
        !self.is_current() && self.thread.suspension.activity.get() == Activity::Native
    }

    /// Whether it is another thread, which is suspended but may still run bytecode. A hidden one that waits does
    /// not count, since it may wait for one that is suspended.
    pub fn has_yet_to_hold(&self) -> bool {
        let runs_on = match self.thread.suspension.activity.get() {
            Activity::Waiting => false,
            Activity::Native | Activity::Polling => self.thread.is_hidden(),
            Activity::Busy => true,
        };
        runs_on && !self.is_current() && self.is_suspended(self.role())
    }
}

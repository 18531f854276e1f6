//! Java threads. Each is an OS thread with a Java stack of its own.

mod control;
mod halt;
mod handles;
mod inspect;
mod interference;
mod observation;
mod references;
mod root;
mod roots;
mod safepoint;
mod sharing;
mod signal;
mod stacks;
mod stops;
mod suspension;

use std::cell::Cell;
use std::io;
use std::mem::offset_of;
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

pub use control::{Control, Delays, Wakeup};
pub use halt::halt_the_world;
pub use handles::HandleMark;
pub use inspect::HeldMonitor;
pub(crate) use root::Root;
pub(crate) use safepoint::Threads;
pub use safepoint::{Stopped, World, stop_the_world};
pub use stacks::JavaStack;
pub use stops::Safepoints;
pub use suspension::{Role, Transition};

use crate::gc::overdraft::Overdraft;
use crate::gc::pins::PinList;
use crate::gc::sampling::Sampler;
use crate::heap::{Barrier, Tlab};
use crate::memory::Address;
use crate::monitor::LockList;
use crate::object::raw::HASH_SHIFT;
use crate::object::{Obj, RawRef};
use crate::stack::sample::Top;
use crate::stack::{Anchor, Mount, Pause};
use crate::{Library, Runtime, monitor};
use handles::HandleStack;
use observation::Observation;
use stacks::{ERROR_ROOM, HANDLER_ROOM, NativeStack};
use suspension::Suspension;

/// The running thread's own state. Other threads reach it only while the world is stopped.
#[repr(C)]
pub struct Thread {
    /// The stack limit, or the highest address when the thread is asked to stop: one check serves both.
    poll: AtomicUsize,
    /// False while the thread is blocked or in native code, where it does not touch the heap.
    running: AtomicBool,
    /// The cycle in which it was [settled](roots), if it still is. A pause reads only these three of such a thread.
    settled_in: AtomicU64,
    tlab: Tlab,
    /// Where the native stack stood when compiled code was entered.
    native_sp: Cell<Address>,
    pub(crate) anchor: Cell<Anchor>,
    pub(crate) locks: LockList,
    pub(crate) object: Root,
    /// That, or the virtual thread which it carries.
    current: Root,
    /// The newest entry frame.
    pub(crate) entry: Cell<Address>,
    pub(crate) mount: Cell<Mount>,
    /// How many locks of native code it owns. They belong to the OS thread, so they pin its continuations.
    pub(crate) native_locks: Cell<u32>,
    pub(crate) pause: Cell<Option<Pause>>,
    pub(crate) exception: Root,
    barrier: Barrier,
    runtime: &'static Runtime,
    pub(crate) top: Top,
    handles: HandleStack,
    pub(crate) pins: PinList,
    /// It waits for a stopped world to go on.
    is_held: AtomicBool,
    stack_limit: Cell<Address>,
    native_limit: Cell<Address>,
    native_error_room: usize,
    native_stack: Range<Address>,
    /// Set while an error is being made for which there may be no room.
    pub(crate) overflowing: Cell<bool>,
    pub(crate) out_of_memory: Cell<bool>,
    /// Set while it defines a class.
    pub(crate) is_defining: Cell<bool>,
    hash_state: Cell<u32>,
    /// The monitor that the thread is blocked on or waits on. It does not own it, whatever `locks` says.
    pub(crate) awaited: Root,
    /// What another thread wants this one to throw.
    imposed: Root,
    suspension: Suspension,
    faulted: AtomicBool,
    pub(crate) overdraft: Overdraft,
    pub(crate) observation: Observation,
    pub(crate) sampler: Sampler,
    /// The nanoseconds of processor time for which a signal could take no sample, since the world was stopped.
    pub(crate) owed_sample: AtomicU64,
    pub(crate) blocks: Cell<Delays>,
    waits: Cell<Delays>,
    control: Arc<Control>,
    memory: JavaStack,
}

/// Where machine code finds the parts of a [`Thread`].
pub mod offsets {
    use super::*;

    pub const POLL: usize = offset_of!(Thread, poll);
    pub const TLAB_TOP: usize = offset_of!(Thread, tlab.top);
    pub const TLAB_END: usize = offset_of!(Thread, tlab.end);
    pub const NATIVE_SP: usize = offset_of!(Thread, native_sp);
    /// A stub stores there where the newest return address lies, before it switches to the native stack.
    pub const TOP: usize = offset_of!(Thread, top);
    pub const ANCHOR: usize = offset_of!(Thread, anchor);
    pub const LOCKS_TOP: usize = offset_of!(Thread, locks.top);
    pub const LOCKS_END: usize = offset_of!(Thread, locks.end);
    pub const CARDS_LEFT: usize = offset_of!(Thread, barrier) + Barrier::CARDS_LEFT;
    pub const OBJECT: usize = offset_of!(Thread, current);
}

/// The current OS thread's membership of the VM. Dropping it releases the monitors that it still holds.
pub struct Attached(Box<Thread>);

impl Deref for Attached {
    type Target = Thread;

    fn deref(&self) -> &Thread {
        &self.0
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        monitor::exit_all(self);
        self.runtime.heap().report_dirtied(self.barrier.take_dirtied());
        self.runtime.threads.remove(self);
    }
}

impl Thread {
    /// How much native stack an OS thread needs beyond what its upcalls use.
    pub const NATIVE_STACK_MARGIN: usize = ERROR_ROOM + HANDLER_ROOM;

    /// Makes the current OS thread a running Java thread with `stack_size` bytes for its frames.
    /// From now on it must wrap whatever may block in [`Thread::blocking`].
    pub fn attach(
        runtime: &'static Runtime,
        stack_size: usize,
        control: Arc<Control>,
    ) -> io::Result<Attached> {
        Thread::attach_on(runtime, JavaStack::reserve(stack_size)?, control)
    }

    /// As [`Thread::attach`], on a stack that the starting thread has reserved.
    pub fn attach_on(
        runtime: &'static Runtime,
        mut memory: JavaStack,
        control: Arc<Control>,
    ) -> io::Result<Attached> {
        let (origin, limit, native) = (memory.origin(), memory.limit(), NativeStack::current()?);
        memory.take_signals();
        control.bind_to_current_thread();
        let thread = Box::new(Thread {
            poll: AtomicUsize::new(limit.0),
            tlab: Tlab::default(),
            native_sp: Cell::default(),
            anchor: Cell::new(Anchor::empty(origin)),
            locks: LockList::new(),
            object: Root::default(),
            current: Root::default(),
            entry: Cell::default(),
            mount: Cell::default(),
            native_locks: Cell::new(0),
            pause: Cell::default(),
            exception: Root::default(),
            barrier: runtime.heap().barrier(),
            runtime,
            top: Top::default(),
            handles: HandleStack::over(memory.first_handles()),
            pins: PinList::default(),
            running: AtomicBool::new(false),
            settled_in: AtomicU64::new(roots::UNSETTLED),
            is_held: AtomicBool::new(false),
            stack_limit: Cell::new(limit),
            native_limit: Cell::new(native.limit),
            native_error_room: native.error_room,
            native_stack: native.bounds,
            overflowing: Cell::new(false),
            out_of_memory: Cell::new(false),
            is_defining: Cell::new(false),
            hash_state: Cell::new(0),
            awaited: Root::default(),
            imposed: Root::default(),
            suspension: Suspension::default(),
            faulted: AtomicBool::new(false),
            overdraft: Overdraft::default(),
            observation: Observation::default(),
            sampler: Sampler::default(),
            owed_sample: AtomicU64::new(0),
            blocks: Cell::default(),
            waits: Cell::default(),
            control,
            memory,
        });
        // SAFETY: both lie in the box.
        #[expect(unsafe_code)]
        unsafe {
            thread.barrier.report_through(&thread.poll);
        }
        runtime.threads.add(&thread);
        Ok(Attached(thread))
    }

    #[inline(always)]
    pub fn runtime(&self) -> &'static Runtime {
        self.runtime
    }

    #[inline]
    pub fn library(&self) -> &'static Library {
        self.runtime.library()
    }

    #[inline(always)]
    pub fn barrier(&self) -> &Barrier {
        &self.barrier
    }

    #[inline(always)]
    pub(crate) fn tlab(&self) -> &Tlab {
        &self.tlab
    }

    pub fn control(&self) -> &Arc<Control> {
        &self.control
    }

    /// This thread's `java.lang.Thread`.
    pub fn object(&self) -> Option<Obj<'_>> {
        self.object.get(self)
    }

    pub fn set_object(&self, object: Option<Obj>) {
        self.object.set(object);
        self.current.set(object);
    }

    /// What `Thread.currentThread()` gives: [`Thread::object`], or the virtual thread that it carries.
    pub fn current(&self) -> Option<Obj<'_>> {
        self.current.get(self)
    }

    pub(crate) fn current_unchecked(&self) -> RawRef {
        self.current.raw_unchecked()
    }

    #[inline]
    pub fn set_current(&self, thread: Obj) {
        self.current.set(Some(thread));
    }

    /// Counts a lock of native code that it has taken or released. It need not be running.
    pub fn count_native_lock(&self, is_taken: bool) {
        self.native_locks.update(|count| if is_taken { count + 1 } else { count.saturating_sub(1) });
    }

    /// Whether a frame that reaches down to `floor` overflows the stack, or the thread should stop.
    #[inline(always)]
    pub fn needs_attention(&self, floor: Address) -> bool {
        floor.0 < self.poll.load(Ordering::Relaxed)
    }

    /// Makes the next check of the stack's limit take the slow path.
    pub(crate) fn request_poll(&self) {
        self.poll.store(usize::MAX, Ordering::Relaxed);
    }

    /// Where its frames can lie.
    pub(crate) fn java_stack(&self) -> Range<Address> {
        self.memory.frames()
    }

    pub(crate) fn native_stack(&self) -> &Range<Address> {
        &self.native_stack
    }

    pub(crate) fn overflows(&self, floor: Address) -> bool {
        floor < self.stack_limit.get()
    }

    #[inline]
    pub(crate) fn native_stack_overflows(&self) -> bool {
        let here = 0u8;
        Address::of(&here) < self.native_limit.get()
    }

    /// Runs `work` with the room that is kept below the limits of both stacks.
    pub(crate) fn with_spare_stack<R>(&self, work: impl FnOnce() -> R) -> R {
        let shift = |sign: isize| {
            self.stack_limit.update(|limit| limit.offset(sign * ERROR_ROOM as isize));
            self.native_limit.update(|limit| limit.offset(sign * self.native_error_room as isize));
            // The next check takes the slow path, which reads the new limit and loses no request to stop.
            self.request_poll();
        };
        shift(-1);
        let result = work();
        shift(1);
        result
    }

    /// A pseudo-random identity hash that is not zero.
    pub(crate) fn next_hash(&self) -> u32 {
        // A program's hashes should not depend on when the VM's own threads start, so those take no seed.
        let mut state = match self.hash_state.get() {
            0 => self.runtime.threads.next_seed(),
            state => state,
        };
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.hash_state.set(state);
        (state >> HASH_SHIFT).max(1)
    }
}

//! The bounds of a thread's two stacks, and the memory of its frames and handles.

#![expect(unsafe_code)]

use std::io;
use std::ops::Range;
use std::ptr::{null, null_mut};

use crate::memory::{Address, KB, Limits, MB, PAGE, Reservation, out_of_native_memory};

/// Kept below the limit of either stack, for making a `StackOverflowError`.
pub const ERROR_ROOM: usize = 64 * KB;
/// Kept below that, for signal handlers and for native code.
pub const HANDLER_ROOM: usize = 64 * KB;
/// The alternate signal stack, which lies below all that.
const SIGNAL_ROOM: usize = 64 * KB;
const HANDLE_AREA: usize = 64 * MB;
const FIRST_HANDLES: usize = 16 * KB;

/// The stack grows down and the handles grow up from the same page.
pub struct JavaStack {
    memory: Reservation,
    origin: Address,
    takes_signals: bool,
}

impl JavaStack {
    pub fn reserve(size: usize) -> io::Result<JavaStack> {
        let handles = Limits::current().share(HANDLE_AREA, 4096);
        let memory = Reservation::anywhere(SIGNAL_ROOM + HANDLER_ROOM + ERROR_ROOM + size + handles)?;
        let stack = JavaStack { origin: memory.end() - handles + PAGE / 4 * 3, memory, takes_signals: false };
        stack.memory.commit(stack.memory.start()..stack.first_handles().end)?;
        Ok(stack)
    }

    /// Gives the current OS thread a stack for signals, unless it has one, so that an overflow in C can be reported.
    /// That thread must be the one to drop this.
    pub(super) fn take_signals(&mut self) {
        let ours = libc::stack_t { ss_sp: self.memory.start().as_ptr(), ss_flags: 0, ss_size: SIGNAL_ROOM };
        let mut earlier = NO_SIGNAL_STACK;
        // SAFETY: nothing else uses that room, and it is taken back before it is unmapped.
        self.takes_signals = unsafe {
            libc::sigaltstack(null(), &mut earlier) == 0
                && earlier.ss_flags == libc::SS_DISABLE
                && libc::sigaltstack(&ours, null_mut()) == 0
        };
    }

    pub(super) fn origin(&self) -> Address {
        self.origin
    }

    pub(super) fn limit(&self) -> Address {
        self.memory.start() + SIGNAL_ROOM + HANDLER_ROOM + ERROR_ROOM
    }

    pub(super) fn first_handles(&self) -> Range<Address> {
        self.origin..self.origin + FIRST_HANDLES
    }

    /// Commits room for as many handles again as end at `end`, and gives the new end.
    #[cold]
    pub(super) fn more_handles(&self, end: Address) -> Address {
        assert!(end < self.memory.end(), "too many local references");
        let new_end = (end + (end - self.origin)).min(self.memory.end());
        self.memory
            .commit(end..new_end)
            .unwrap_or_else(|error| out_of_native_memory("a table of references", &error));
        new_end
    }
}

const NO_SIGNAL_STACK: libc::stack_t =
    libc::stack_t { ss_sp: null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };

impl Drop for JavaStack {
    fn drop(&mut self) {
        if self.takes_signals {
            // SAFETY: handlers then run on the thread's own stack.
            unsafe { libc::sigaltstack(&NO_SIGNAL_STACK, null_mut()) };
        }
    }
}

/// That of the current OS thread.
pub struct NativeStack {
    pub limit: Address,
    pub error_room: usize,
}

impl NativeStack {
    pub fn current() -> io::Result<NativeStack> {
        let (mut end, mut size) = (null_mut(), 0);
        // SAFETY: the attributes are initialised by the first call, and destroyed after their use.
        unsafe {
            let mut attributes = std::mem::zeroed();
            match libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) {
                0 => libc::pthread_attr_getstack(&attributes, &mut end, &mut size),
                // For the first thread of a process, glibc reads this file.
                libc::ENOENT => {
                    return Err(io::Error::other(
                        "the first thread's stack cannot be found without /proc/self/maps",
                    ));
                }
                error => return Err(io::Error::from_raw_os_error(error)),
            };
            libc::pthread_attr_destroy(&mut attributes);
        }
        // C libraries attach threads with stacks that are no larger than the usual margins.
        let margin = |room: usize| room.min(size / 4);
        Ok(NativeStack {
            limit: Address::of(end) + margin(ERROR_ROOM) + margin(HANDLER_ROOM),
            error_room: margin(ERROR_ROOM),
        })
    }
}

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
    /// The stack for signals that ours has replaced, if it has.
    displaced: Option<SignalStack>,
}

impl JavaStack {
    pub fn reserve(size: usize) -> io::Result<JavaStack> {
        let handles = Limits::current().share(HANDLE_AREA, 4096);
        let memory = Reservation::anywhere(SIGNAL_ROOM + HANDLER_ROOM + ERROR_ROOM + size + handles)?;
        let stack = JavaStack { origin: memory.end() - handles + PAGE / 4 * 3, memory, displaced: None };
        stack.memory.commit(stack.memory.start()..stack.first_handles().end)?;
        Ok(stack)
    }

    /// Gives the current OS thread a stack for signals, so that an overflow in C can be reported. One that it has is kept
    /// only if it is as large: that of a Rust host is too small for our handlers. That thread must be the one to drop this.
    pub(super) fn take_signals(&mut self) {
        let earlier = SignalStack::current();
        let ours = SignalStack { start: self.memory.start(), size: SIGNAL_ROOM };
        // SAFETY: nothing else uses that room, and it is taken back before it is unmapped.
        if earlier.size < SIGNAL_ROOM && unsafe { ours.install() } {
            self.displaced = Some(earlier);
        }
    }

    pub(super) fn addresses(&self) -> Range<Address> {
        self.memory.start()..self.memory.end()
    }

    pub(super) fn origin(&self) -> Address {
        self.origin
    }

    pub(super) fn frames(&self) -> Range<Address> {
        self.memory.start() + SIGNAL_ROOM..self.origin
    }

    pub(super) fn limit(&self) -> Address {
        self.memory.start() + SIGNAL_ROOM + HANDLER_ROOM + ERROR_ROOM
    }

    pub(super) fn first_handles(&self) -> Range<Address> {
        self.origin..self.origin + FIRST_HANDLES
    }

    pub(super) fn handles_limit(&self) -> Address {
        self.memory.end()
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

impl Drop for JavaStack {
    fn drop(&mut self) {
        // A host that has taken ours away may have freed its own too.
        if let Some(displaced) = self.displaced
            && SignalStack::current().start == self.memory.start()
        {
            // SAFETY: its owner would have switched it off before freeing it.
            unsafe { displaced.install() };
        }
    }
}

/// An alternate stack for signal handlers. With a size of zero, they run on the thread's own.
#[derive(Clone, Copy, PartialEq, Debug)]
struct SignalStack {
    start: Address,
    size: usize,
}

impl SignalStack {
    fn current() -> SignalStack {
        let mut stack = libc::stack_t { ss_sp: null_mut(), ss_flags: 0, ss_size: 0 };
        // SAFETY: this only reads the setting. The kernel gives null and zero for a stack that is switched off.
        unsafe { libc::sigaltstack(null(), &mut stack) };
        SignalStack { start: Address::of(stack.ss_sp), size: stack.ss_size }
    }

    /// Says whether it could.
    ///
    /// # Safety
    /// The memory must be free for handlers until another stack is installed.
    unsafe fn install(self) -> bool {
        let ss_flags = if self.size == 0 { libc::SS_DISABLE } else { 0 };
        let stack = libc::stack_t { ss_sp: self.start.as_ptr(), ss_flags, ss_size: self.size };
        // SAFETY: the caller's promise.
        unsafe { libc::sigaltstack(&stack, null_mut()) == 0 }
    }
}

/// That of the current OS thread.
pub struct NativeStack {
    pub bounds: Range<Address>,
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
            bounds: Address::of(end)..Address::of(end) + size,
            limit: Address::of(end) + margin(ERROR_ROOM) + margin(HANDLER_ROOM),
            error_room: margin(ERROR_ROOM),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_signal_stack_is_replaced_for_a_while_and_a_large_one_is_kept() {
        let (original, memory) = (SignalStack::current(), vec![0u8; SIGNAL_ROOM]);
        for size in [0, SIGNAL_ROOM / 4, SIGNAL_ROOM] {
            // SAFETY: the memory outlives its use.
            assert!(unsafe { SignalStack { start: Address::of(memory.as_ptr()), size }.install() });
            let hosts = SignalStack::current();
            assert_eq!(hosts.size, size);
            let mut stack = JavaStack::reserve(PAGE).unwrap();
            stack.take_signals();
            assert_eq!(SignalStack::current().size, SIGNAL_ROOM);
            assert_eq!(SignalStack::current() == hosts, size == SIGNAL_ROOM);
            drop(stack);
            assert_eq!(SignalStack::current(), hosts);
        }
        // SAFETY: the test harness still has it.
        unsafe { original.install() };
    }
}

//! The OS threads that Java threads run on.

use bromo_runtime::Thread;
use bromo_runtime::memory::MB;

pub const DEFAULT_STACK: usize = MB;
pub const LARGEST_STACK: usize = 1024 * MB;

/// An OS thread for a Java thread with this `-Xss`.
pub fn os_thread(stack_size: usize) -> std::thread::Builder {
    // Loading and compiling a class take room that the program did not reckon with.
    std::thread::Builder::new()
        .stack_size(stack_size.clamp(DEFAULT_STACK, LARGEST_STACK) + Thread::NATIVE_STACK_MARGIN)
}

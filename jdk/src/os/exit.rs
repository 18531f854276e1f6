//! The end of the process. Java threads stop first, so that none calls a library whose destructors have run.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bromo_runtime::thread::halt_the_world;
use bromo_runtime::{MethodRef, Thread};

use super::crash;

/// How long a call into a program's library is given to return.
const GRACE: Duration = Duration::from_millis(300);

/// It concerns the process: C destructors ask for it while the VM is gone.
static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Set on the thread that calls `exit`.
static RUNS_DESTRUCTORS: Cell<bool> = const { Cell::new(false) };
}

/// Whether a thread that enters the VM may have to wait for ever.
pub fn has_begun() -> bool {
    HAS_BEGUN.load(Ordering::SeqCst)
}

/// Whether the current thread is the one that must not wait, since it ends the process.
pub fn runs_destructors() -> bool {
    RUNS_DESTRUCTORS.get()
}

pub fn will_run_destructors() {
    RUNS_DESTRUCTORS.set(true);
}

/// The JDK's own libraries have no destructors, and their calls may block for ever. A downcall's class is hidden.
fn calls_a_library(method: MethodRef) -> bool {
    let class = method.class();
    method.flags().is_native() && (!class.loader().is_boot() || class.linked().is_hidden())
}

/// Stops every Java thread for good. The current one may only leave the VM.
pub fn stop_threads(t: &Thread) {
    HAS_BEGUN.store(true, Ordering::SeqCst);
    halt_the_world(t, calls_a_library, GRACE);
    crash::await_report();
    super::counters_file::remove();
}

/// Removes the files by which tools find the process. Every way of ending it comes here.
pub extern "C" fn remove_files() {
    super::attach_socket::remove_socket();
    super::counters_file::remove();
}

/// Covers the ends that the VM does not choose, and that of `runtime`.
pub(super) fn remove_files_at_the_end() {
    bromo_runtime::memory::set_clean_up(remove_files);
    // SAFETY: the function can run at any time.
    unsafe { libc::atexit(remove_files) };
}

/// Aborts the process with no report.
pub fn abort() -> ! {
    remove_files();
    std::process::abort()
}

/// Ends the process at once. Threads are still running, so no destructor is.
pub fn at_once(status: i32) -> ! {
    remove_files();
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(status) }
}

//! The limits of `setrlimit` on the memory of this process, and the errors for reaching them.

use std::io::{self, Write};
use std::sync::{LazyLock, OnceLock};

use super::{MB, PAGE};

/// In bytes, and `usize::MAX` where there is none.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// `ulimit -v`: all that is reserved.
    pub addresses: usize,
    /// `ulimit -d`: all that is committed.
    pub data: usize,
}

impl Limits {
    pub const NONE: Limits = Limits { addresses: usize::MAX, data: usize::MAX };

    /// As they were at the first call.
    pub fn current() -> Limits {
        fn soft(resource: libc::__rlimit_resource_t) -> usize {
            let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
            // SAFETY: the call only fills in `limit`.
            unsafe { libc::getrlimit(resource, &mut limit) };
            limit.rlim_cur as usize
        }
        static CURRENT: LazyLock<Limits> =
            LazyLock::new(|| Limits { addresses: soft(libc::RLIMIT_AS), data: soft(libc::RLIMIT_DATA) });
        *CURRENT
    }

    /// How many addresses to reserve for something that seldom needs all it `wants`: at most one of so many `parts`.
    pub fn share(self, wants: usize, parts: usize) -> usize {
        wants.min((self.addresses / parts / PAGE * PAGE).max(MB))
    }

    pub(super) fn explain_reserving(self, bytes: usize, error: io::Error) -> io::Error {
        explain(error, bytes, "addresses", "-v", self.addresses)
    }

    pub(super) fn explain_committing(self, bytes: usize, error: io::Error) -> io::Error {
        explain(error, bytes, "memory", "-d", self.data)
    }
}

fn explain(error: io::Error, bytes: usize, what: &str, option: &str, limit: usize) -> io::Error {
    if error.kind() != io::ErrorKind::OutOfMemory {
        return error;
    }
    let remedy = match limit {
        usize::MAX => "lower -Xmx, or see vm.overcommit_memory and vm.max_map_count".into(),
        _ => format!("lower -Xmx, or raise `ulimit {option}` from its {} MB", limit / MB),
    };
    io::Error::new(error.kind(), format!("the system refused {} MB of {what}: {remedy}", bytes.div_ceil(MB)))
}

/// It concerns the process, and is needed where no runtime is at hand.
static CLEAN_UP: OnceLock<extern "C" fn()> = OnceLock::new();

/// What [`out_of_native_memory`] is to call. It must wait for no other thread.
pub fn set_clean_up(function: extern "C" fn()) {
    CLEAN_UP.get_or_init(|| function);
}

/// Ends the process, when memory that was counted on cannot be had. The world may be stopped, so nothing else runs first.
#[cold]
pub fn out_of_native_memory(purpose: &str, error: &io::Error) -> ! {
    let _nowhere_to_say = writeln!(io::stderr(), "bromo: {purpose} cannot grow, since {error}");
    if let Some(clean_up) = CLEAN_UP.get() {
        clean_up();
    }
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(1) }
}

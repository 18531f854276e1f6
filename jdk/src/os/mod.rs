//! What the VM does for its process: limits, signals, crashes and the exit.

mod cgroup;
pub mod crash;
pub mod exit;
pub mod fault;
pub mod handlers;
pub mod machine;
mod settings;
pub mod signal;
pub mod thread_locals;

use std::os::fd::AsRawFd;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
pub use settings::{CrashReport, OnCrash, ProcessSettings};

use crate::native::{Natives, natives};

pub(crate) static NATIVES: Natives = natives! {
    include exit::NATIVES;
    include handlers::NATIVES;
    include signal::NATIVES;
};

/// The first thing that a VM does to its process.
pub(crate) fn prepare(settings: &ProcessSettings) {
    handlers::install(settings);
    if !settings.keep_file_limit {
        let most = getrlimit(Resource::Nofile).maximum;
        // The program can still run within the limit that it has.
        let _may_fail = setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most });
    }
}

/// For a `main` that Rust's runtime has not started: a broken pipe is an error, and no file takes a closed stream's number.
pub fn guard_streams() {
    signal::survive(libc::SIGPIPE);
    while let Ok(null) = rustix::fs::open("/dev/null", OFlags::RDWR, Mode::empty())
        && null.as_raw_fd() <= libc::STDERR_FILENO
    {
        std::mem::forget(null);
    }
}

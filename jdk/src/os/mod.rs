//! What the VM does for its process: limits, signals, shared libraries, crashes and the exit.

pub mod attach_socket;
mod c_support;
pub mod calendar;
mod cgroup;
pub mod counters_file;
pub mod crash;
pub mod exit;
pub mod fault;
pub mod handlers;
mod library;
pub mod machine;
pub mod sample_timers;
pub mod signal;
pub mod thread;
pub mod thread_key;
pub mod thread_locals;

use std::os::fd::AsRawFd;

pub(crate) use library::Library;
use rustix::fs::{Mode, OFlags};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::bind::{Natives, natives};
use crate::config::ProcessSettings;

pub(crate) static NATIVES: Natives = natives! {
    include c_support::NATIVES;
    include handlers::NATIVES;
    include signal::NATIVES;
};

/// Whether a dump may go through a link, a pipe or a device whose name `maker` owns. Whoever has planted it would get the dump.
pub(crate) fn check_maker(maker: libc::uid_t) -> std::io::Result<()> {
    if maker != 0 && maker != rustix::process::geteuid().as_raw() {
        return Err(std::io::Error::other("it belongs to another user"));
    }
    Ok(())
}

/// The first thing that a VM does to its process.
pub(crate) fn prepare(settings: &ProcessSettings) {
    handlers::install(settings);
    exit::remove_files_at_the_end();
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

/// Puts the id of this process for `%p`, and `%` for `%%`.
pub fn with_process_id(pattern: &str) -> String {
    let parts: Vec<_> =
        pattern.split("%%").map(|part| part.replace("%p", &std::process::id().to_string())).collect();
    parts.join("%")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_doubled_percent_sign_is_no_pattern() {
        let id = std::process::id();
        assert_eq!(super::with_process_id("a%p-%%p-%%%p-%t"), format!("a{id}-%p-%{id}-%t"));
    }
}

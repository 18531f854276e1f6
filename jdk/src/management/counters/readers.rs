//! Noticing that a tool reads the file, so that the counters need no timer while none does.
//!
//! Tools map the file, which tells its owner nothing. But each lists the folder first, and the kernel can signal that.
//! It also grants a lease on a file only while no other process has it open or mapped. Unlike `inotify`, neither draws
//! on a quota that programs need, or slows the end of the process.

#![expect(unsafe_code)]

use std::ffi::c_int;
use std::os::fd::{AsFd, AsRawFd};
use std::{io, mem, ptr};

use crate::os::counters_file::CountersFile;

/// It is sent to one thread, which blocks it and waits for it. So it has no handler, and a program may use it too.
const SIGNAL: c_int = libc::SIGURG;

// These are the same on all of Linux's usual architectures, but `libc` lacks them.
const F_SETSIG: c_int = 10;
const F_SETOWN_EX: c_int = 15;
const F_OWNER_TID: c_int = 0;
const DN_ACCESS: usize = 1;

#[repr(C)]
struct Owner {
    kind: c_int,
    id: libc::pid_t,
}

/// # Safety
/// The argument must be what the command takes.
unsafe fn control(file: impl AsFd, command: c_int, argument: usize) -> io::Result<()> {
    // SAFETY: the caller's promise.
    match unsafe { libc::fcntl(file.as_fd().as_raw_fd(), command, argument) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Otherwise the file's events would send the process a `SIGIO`, which ends it.
fn signal_this_thread(file: impl AsFd) -> io::Result<()> {
    let owner = Owner { kind: F_OWNER_TID, id: rustix::thread::gettid().as_raw_pid() };
    // SAFETY: the first command takes a number, and the second reads such a record.
    unsafe {
        control(&file, F_SETSIG, SIGNAL as usize)?;
        control(&file, F_SETOWN_EX, ptr::from_ref(&owner).expose_provenance())
    }
}

/// It serves the thread that has made it, which takes no other signal from then on.
pub struct Watch {
    own: &'static CountersFile,
    signal: libc::sigset_t,
}

impl Watch {
    /// Fails on a system that cannot tell of folders.
    pub fn begin(own: &'static CountersFile) -> io::Result<Watch> {
        // SAFETY: zero is a valid set, and the calls only fill in or read the sets.
        let signal = unsafe {
            let [mut all, mut signal] = [mem::zeroed(); 2];
            libc::sigfillset(&mut all);
            // A fault while its signal is blocked would end the process with no report.
            for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
                libc::sigdelset(&mut all, fault);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &all, ptr::null_mut());
            libc::sigaddset(&mut signal, SIGNAL);
            signal
        };
        signal_this_thread(&own.folder)?;
        let watch = Watch { own, signal };
        watch.ask_for_signal()?;
        Ok(watch)
    }

    /// One signal comes for each request.
    fn ask_for_signal(&self) -> io::Result<()> {
        // SAFETY: the command takes bits.
        unsafe { control(&self.own.folder, libc::F_NOTIFY, DN_ACCESS) }
    }

    /// Returns once the folder has been listed, or a file in it read, since the last call.
    pub fn wait_for_visit(&self) -> io::Result<()> {
        // SAFETY: the call reads the set, and is given nothing to fill in.
        while unsafe { libc::sigwaitinfo(&self.signal, ptr::null_mut()) } != SIGNAL {}
        self.ask_for_signal()
    }

    /// Where the file system has no leases, there seems to be none. The tools' repeated visits must then do.
    pub fn has_reader(&self) -> bool {
        // SAFETY: the command takes a number.
        let lease = |kind: c_int| unsafe { control(&self.own.file, libc::F_SETLEASE, kind as usize) };
        // Giving up a lease makes the kernel forget where to signal.
        match signal_this_thread(&self.own.file).and_then(|()| lease(libc::F_WRLCK)) {
            Ok(()) => {
                // While it is held, whoever opens the file waits.
                let _only_fails_if_gone = lease(libc::F_UNLCK);
                false
            }
            Err(error) => error.kind() == io::ErrorKind::WouldBlock,
        }
    }
}

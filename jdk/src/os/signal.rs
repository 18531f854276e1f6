//! `jdk.internal.misc.Signal`: the handlers that queue signals for the dispatcher thread.

#![expect(unsafe_code)]

use std::cell::UnsafeCell;
use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicU32, Ordering};

use super::handlers::{self, SHUTDOWN};
use crate::bind::{Natives, natives};
use crate::config::config;

pub(super) static NATIVES: Natives = natives! {
    raw JVM_FindSignal => find;
    raw JVM_RegisterSignal => handle;
    raw JVM_RaiseSignal => raise;
};

macro_rules! signals {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name)),*] };
}

const SIGNALS: &[(&str, c_int)] = signals! {
    SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGIOT SIGKILL SIGPIPE SIGPOLL SIGPROF
    SIGPWR SIGQUIT SIGSEGV SIGSTKFLT SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1 SIGUSR2
    SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ
};

/// How `Signal` names the handler that leads to Java code. Other numbers are those of `sigaction`.
const JAVA_HANDLER: i64 = 2;
const REFUSED: i64 = -1;

/// The signals that the dispatcher has yet to pass on. Unlike a pipe, a forked child does not share it.
struct Pending {
    counts: [AtomicU32; 65],
    /// Their sum.
    semaphore: UnsafeCell<libc::sem_t>,
}

// SAFETY: the semaphore is touched only by its own functions.
unsafe impl Sync for Pending {}

/// Signal handlers write it.
// SAFETY: zero is valid for both fields, and the semaphore is initialised before its use.
static PENDING: Pending = unsafe { std::mem::zeroed() };

extern "C" fn forward(signal: c_int) {
    PENDING.counts[signal as usize].fetch_add(1, Ordering::SeqCst);
    // SAFETY: `sem_post` may be called in a signal handler.
    unsafe { libc::sem_post(PENDING.semaphore.get()) };
}

/// Prepares the queue, and puts `SIGQUIT` on it unless signals are left alone. A process does this once.
pub fn open_queue() {
    // SAFETY: no handler uses the semaphore yet.
    unsafe { libc::sem_init(PENDING.semaphore.get(), 0, 0) };
    // HotSpot uses this one, and so survives a stray one.
    survive(libc::SIGUSR2);
    if !config().settings.reduce_signal_usage {
        swap_handler(libc::SIGQUIT, Some(forward as *const () as usize));
    }
}

/// For the thread that reads the queue. Whoever started the process may have blocked these signals.
pub fn unblock_for_dispatcher() {
    if !config().settings.reduce_signal_usage {
        handlers::unblock(SHUTDOWN.into_iter().chain([libc::SIGQUIT]));
    }
}

/// Waits for a signal in the queue.
pub fn next_signal() -> c_int {
    loop {
        // SAFETY: the semaphore is initialised.
        if unsafe { libc::sem_wait(PENDING.semaphore.get()) } != 0 {
            continue;
        }
        if let Some(signal) = PENDING.counts.iter().position(|count| count.load(Ordering::SeqCst) > 0) {
            PENDING.counts[signal].fetch_sub(1, Ordering::SeqCst);
            return signal as c_int;
        }
    }
}

/// Lets a signal that would end the process pass. Unlike ignoring it, this is not inherited by children.
pub(super) fn survive(signal: c_int) {
    extern "C" fn disregard(_: c_int) {}
    if swap_handler(signal, None) == Some(libc::SIG_DFL) {
        swap_handler(signal, Some(disregard as *const () as usize));
    }
}

/// Installs `handler` unless it is `None`, and returns the one that was there.
pub(super) fn swap_handler(signal: c_int, handler: Option<libc::sighandler_t>) -> Option<libc::sighandler_t> {
    // SAFETY: zero is a valid `sigaction`. A handler is one of ours, or one that was installed before.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = (handler.unwrap_or_default(), libc::SA_RESTART);
        let new = if handler.is_some() { &raw const new } else { std::ptr::null() };
        (libc::sigaction(signal, new, &mut old) == 0).then_some(old.sa_sigaction)
    }
}

pub(super) fn name_of(number: c_int) -> &'static str {
    SIGNALS.iter().find(|signal| signal.1 == number).map_or("a signal", |signal| signal.0)
}

unsafe extern "C" fn find(name: *const c_char) -> i32 {
    // SAFETY: libjava passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    SIGNALS.iter().find(|signal| signal.0["SIG".len()..] == name).map_or(-1, |signal| signal.1)
}

extern "C" fn handle(signal: i32, handler: i64) -> i64 {
    let ours = forward as *const () as usize;
    match signal {
        _ if signal == libc::SIGQUIT || handlers::FAULTS.contains(&signal) => REFUSED,
        _ if SHUTDOWN.contains(&signal) && config().settings.reduce_signal_usage => REFUSED,
        // As under `nohup`: whoever started the process does not want it to end by this signal.
        _ if SHUTDOWN.contains(&signal) && swap_handler(signal, None) == Some(libc::SIG_IGN) => {
            libc::SIG_IGN as i64
        }
        _ => {
            match swap_handler(signal, Some(if handler == JAVA_HANDLER { ours } else { handler as usize })) {
                Some(old) if old == ours => JAVA_HANDLER,
                old => old.map_or(REFUSED, |old| old as i64),
            }
        }
    }
}

extern "C" fn raise(signal: i32) -> bool {
    // SAFETY: `raise` has no precondition.
    unsafe { libc::raise(signal) == 0 }
}

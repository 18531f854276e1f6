//! The handler for faults and failed writes. What is not the VM's own goes on to the handler that it has replaced.
//!
//! A handler that native code installs later replaces the VM's, unless the JDK's `libjsig` is preloaded. That keeps
//! the newer handler in a table, which is asked at each signal.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{mem, ptr};

use super::{crash, fault, sample_timers};
use crate::arch::signal::Context;
use crate::bind::{Natives, natives};
use crate::config::{ProcessSettings, config};

pub(super) static NATIVES: Natives = natives! {
    raw JVM_handle_linux_signal => handle_for_host;
};

pub(super) const FAULTS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];
/// Those that run the shutdown hooks.
pub(super) const SHUTDOWN: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];
/// These are to be exceptions. Unlike ignoring the signals, a handler is not inherited by children.
const FAILED_WRITES: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];

type SavedAction = unsafe extern "C" fn(c_int) -> *mut libc::sigaction;

struct Chain {
    earlier: Vec<(c_int, libc::sigaction)>,
    libjsig: Option<SavedAction>,
    /// By signal: whether a handler with `SA_RESETHAND` has had its one call.
    is_spent: [AtomicBool; 32],
}

/// The signal handler reads it. It is empty under `-XX:-UseSignalChaining`.
static CHAIN: OnceLock<Chain> = OnceLock::new();

/// # Safety
/// `F` must be the type of a pointer to that function.
unsafe fn find<F>(name: &CStr) -> Option<F> {
    // SAFETY: the name is a C string, and the rest is the caller's promise.
    unsafe {
        ptr::NonNull::new(libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()))
            .map(|found| mem::transmute_copy(&found))
    }
}

pub(super) fn action_of(signal: c_int) -> libc::sigaction {
    // SAFETY: zero is a valid `sigaction`, which the call only fills in.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action
    }
}

pub(super) fn install(settings: &ProcessSettings) {
    let signals = || FAULTS.into_iter().chain(FAILED_WRITES);
    // SAFETY: these are the types of `libjsig`'s functions. Zero is a valid `sigaction`, and the handler has the
    // signature that its flags promise.
    unsafe {
        if !settings.disable_signal_chaining {
            let earlier = signals().map(|signal| (signal, action_of(signal))).collect();
            CHAIN.get_or_init(|| Chain {
                earlier,
                libjsig: find(c"JVM_get_signal_action"),
                is_spent: Default::default(),
            });
        }
        let call = |name| {
            if let Some(function) = find::<unsafe extern "C" fn()>(name) {
                function();
            }
        };
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        // The native stack may be full.
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        // A sample waits until the thread is back in its own code.
        libc::sigaddset(&mut action.sa_mask, sample_timers::signal());
        call(c"JVM_begin_signal_setting");
        for signal in signals() {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
        call(c"JVM_end_signal_setting");
    }
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both records.
    unsafe { handle_for_host(signal, info, context, 1) };
}

/// A program that has put its own handler in the place of the VM's passes each signal here first.
unsafe extern "C" fn handle_for_host(
    signal: c_int,
    info: *mut libc::siginfo_t,
    context: *mut c_void,
    must_handle: c_int,
) -> c_int {
    // SAFETY: the records are the kernel's. For a failed write they are not read, since native code that has saved
    // and restored the handler with `signal` has lost the flag that asks for them.
    unsafe {
        let errno = *libc::__errno_location();
        let is_handled = FAULTS.contains(&signal)
            && fault::recover(signal, &*info, &mut Context::of(context))
            || pass_on(signal, info, context)
            || FAILED_WRITES.contains(&signal);
        if !is_handled && must_handle != 0 {
            crash::report_signal(signal, &*info, &Context::of(context));
        }
        *libc::__errno_location() = errno;
        is_handled.into()
    }
}

fn next_in_chain(chain: &Chain, signal: c_int) -> Option<libc::sigaction> {
    // SAFETY: `libjsig` gives null or a row of its table.
    let saved = chain.libjsig.and_then(|saved| unsafe { saved(signal).as_ref() });
    let action = saved.or_else(|| Some(&chain.earlier.iter().find(|earlier| earlier.0 == signal)?.1))?;
    (!matches!(action.sa_sigaction, libc::SIG_DFL | libc::SIG_IGN)).then_some(*action)
}

/// Calls the next handler as the kernel would have. Says whether there is one, and it has dealt with the signal.
unsafe fn pass_on(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) -> bool {
    type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    let Some(chain) = CHAIN.get() else { return false };
    let Some(action) = next_in_chain(chain, signal) else { return false };
    if action.sa_flags & libc::SA_RESETHAND != 0
        && chain.is_spent[signal as usize].swap(true, Ordering::Relaxed)
    {
        return false;
    }
    // SAFETY: it is a handler, and one that takes only the first argument ignores the others.
    unsafe {
        let mut mask = mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, &action.sa_mask, &mut mask);
        if action.sa_flags & libc::SA_NODEFER != 0 {
            unblock([signal]);
        }
        mem::transmute::<usize, Handler>(action.sa_sigaction)(signal, info, context);
        libc::pthread_sigmask(libc::SIG_SETMASK, &mask, ptr::null_mut());
    }
    // A handler that does not know the fault restores the default action and returns, as Rust's own does.
    action_of(signal).sa_sigaction != libc::SIG_DFL
}

/// The signals that a thread had blocked.
pub struct Mask(libc::sigset_t);

impl Mask {
    pub fn restore(self) {
        // SAFETY: the set came from the same call.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}

pub(super) fn unblock(signals: impl IntoIterator<Item = c_int>) -> Mask {
    // SAFETY: zero is the empty set, and the calls only use the two sets.
    unsafe {
        let (mut set, mut before) = mem::zeroed();
        for signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, &mut before);
        Mask(before)
    }
}

/// A fault whose signal is blocked ends the process. And a child process inherits what its thread has blocked.
pub fn unblock_for_java() -> Mask {
    let shutdown = if config().settings.reduce_signal_usage { &[][..] } else { &SHUTDOWN };
    unblock(FAULTS.iter().chain(shutdown).copied().chain([sample_timers::signal()]))
}

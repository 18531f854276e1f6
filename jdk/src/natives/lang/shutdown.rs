//! The end of the VM: `Shutdown.halt`, and the return of the last thread that is not a daemon.

#![expect(unsafe_code)]

use std::process;
use std::sync::OnceLock;

use bromo_runtime::Thread;

use super::activity::{self, Activity};
use super::lifecycle;
use crate::bind::env::Env;
use crate::bind::known::shutdown;
use crate::bind::{Natives, natives};
use crate::config::config;
use crate::natives::linkage;
use crate::natives::state::STATE;
use crate::os::exit;
use crate::sharing::ahead;

pub(super) static NATIVES: Natives = natives! {
    raw JVM_BeforeHalt => before_halt;
    raw JVM_Halt => halt;
};

/// What tells the profiler and agents of the end.
pub(crate) struct BeforeExit(OnceLock<fn(&Thread)>);

impl BeforeExit {
    pub const fn new() -> BeforeExit {
        BeforeExit(OnceLock::new())
    }
}

/// `function` runs after the shutdown hooks, while the other threads still run.
pub fn set_before_exit(function: fn(&Thread)) {
    STATE.before_exit.0.get_or_init(|| function);
}

fn before_exit(t: &Thread) {
    if let Some(function) = STATE.before_exit.0.get() {
        function(t);
    }
}

/// `DestroyJavaVM`: waits for the other threads that are not daemons, and runs the shutdown hooks.
pub fn run_hooks(t: &Thread) {
    // Hooks are started and joined by a thread, so the current one needs an object.
    if t.object().is_none() && lifecycle::adopt(t, None, Some("DestroyJavaVM"), false).is_err() {
        t.take_exception();
    }
    lifecycle::await_non_daemons(t);
    activity::post(t, Activity::Shutdown("No remaining non-daemon Java threads"));
    if shutdown::SHUTDOWN.call(t, &[]).is_err() {
        t.take_exception();
    }
    before_exit(t);
}

/// Saves the start-up cache, and stops every Java thread for good.
pub(super) fn stop_threads(t: &Thread) {
    ahead::save();
    exit::stop_threads(t);
}

/// This comes before the shutdown hooks.
extern "C" fn before_halt() {
    // SAFETY: `libjava` calls this from a native method.
    unsafe {
        Env::current().in_vm(|t| activity::post(t, Activity::Shutdown("Shutdown requested from Java")))
    };
}

extern "C" fn halt(status: i32) {
    linkage::on_halt();
    // SAFETY: `libjava` calls this from a native method.
    unsafe {
        Env::current().in_vm(|t| {
            before_exit(t);
            stop_threads(t);
        })
    };
    let exit = move || {
        exit::will_run_destructors();
        if let Some(hook) = config().settings.exit_hook {
            hook(status);
        }
        process::exit(status)
    };
    // Destructors that use the JNI expect a thread that is not attached, and has no locals of their library.
    if let Ok(thread) = std::thread::Builder::new().name("Exit".into()).spawn(exit) {
        let _never_returns: Result<(), _> = thread.join();
    }
    exit()
}

//! The current Java thread, as thread-specific values of POSIX.
//!
//! A signal that may come anywhere, even within `malloc`, must read those: the thread-locals of a shared library may allocate.

#![expect(unsafe_code)]

use std::ptr;
use std::sync::{Arc, OnceLock};

use bromo_runtime::Thread;

struct Keys {
    thread: libc::pthread_key_t,
    /// Its value is the thread's `eetop`. async-profiler looks for such a key, and shows no Java frames without it.
    control: libc::pthread_key_t,
}

/// A key belongs to the process.
static KEYS: OnceLock<Option<Keys>> = OnceLock::new();

pub(super) fn set(t: Option<&Thread>) {
    let create = || {
        let mut key = 0;
        // SAFETY: there is room for the key.
        (unsafe { libc::pthread_key_create(&mut key, None) } == 0).then_some(key)
    };
    let Some(keys) = KEYS.get_or_init(|| Some(Keys { thread: create()?, control: create()? })) else {
        return;
    };
    // SAFETY: the keys have been made.
    unsafe {
        libc::pthread_setspecific(keys.thread, t.map_or(ptr::null(), ptr::from_ref).cast());
        libc::pthread_setspecific(keys.control, t.map_or(ptr::null(), |t| Arc::as_ptr(t.control())).cast());
    }
}

/// `None` if the current OS thread is no Java thread.
pub fn with_current<R>(work: impl FnOnce(&Thread) -> R) -> Option<R> {
    let key = KEYS.get()?.as_ref()?.thread;
    // SAFETY: the thread is this OS thread's, and is forgotten before it is dropped.
    unsafe { libc::pthread_getspecific(key).cast::<Thread>().as_ref() }.map(work)
}

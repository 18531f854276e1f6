//! Each Java thread's `eetop`, as a thread-specific value of POSIX.
//!
//! async-profiler looks for the key that has this value, and takes a thread without one for a stranger to Java.

#![expect(unsafe_code)]

use std::ptr;
use std::sync::{Arc, LazyLock};

use bromo_runtime::Thread;

pub(super) fn set(t: Option<&Thread>) {
    /// A key belongs to the process.
    static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: there is room for the key.
        (unsafe { libc::pthread_key_create(&mut key, None) } == 0).then_some(key)
    });
    if let Some(key) = *KEY {
        // SAFETY: nothing here reads the value.
        unsafe { libc::pthread_setspecific(key, t.map_or(ptr::null(), |t| Arc::as_ptr(t.control()).cast())) };
    }
}

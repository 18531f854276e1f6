//! Destructors of Rust's thread-locals, without the dynamic loader's lock.
//!
//! glibc takes that lock to register one, which every new Rust thread does, and `dlopen` holds it while a library's
//! constructors run. A slow constructor would stall the collector's threads, and one that calls Java would deadlock them.

#![expect(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::sync::LazyLock;

type Destructor = unsafe extern "C" fn(*mut c_void);

/// Gives Rust's standard library [`register`] in place of glibc's function. The symbol is hidden, so other libraries keep
/// glibc's. It is for a binary of Bromo's own, whose first thread may end without running its destructors.
#[macro_export]
macro_rules! register_thread_locals_without_the_loader {
    () => {
        #[allow(unsafe_code)]
        mod thread_locals {
            $crate::define_hidden_alias!("__cxa_thread_atexit_impl", $crate::register_thread_local);
        }
    };
}

thread_local! {
    /// Those of the current thread, oldest first.
    static DESTRUCTORS: ManuallyDrop<RefCell<Vec<(Destructor, *mut c_void)>>> =
        const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// # Safety
/// It must be right to call `destructor` with `object` when the current thread ends.
pub unsafe extern "C" fn register(
    destructor: Destructor,
    object: *mut c_void,
    _library: *mut c_void,
) -> c_int {
    /// Threads register destructors before there is a VM.
    static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: there is room for the key.
        (unsafe { libc::pthread_key_create(&mut key, Some(run)) } == 0).then_some(key)
    });
    let Some(key) = *KEY else { return -1 };
    DESTRUCTORS.with(|list| list.borrow_mut().push((destructor, object)));
    // SAFETY: the key's value is only there to be other than null.
    unsafe { libc::pthread_setspecific(key, std::ptr::dangling()) }
}

extern "C" fn run(_: *mut c_void) {
    while let Some((destructor, object)) = DESTRUCTORS.with(|list| list.borrow_mut().pop()) {
        // SAFETY: the promise that `register` was given.
        unsafe { destructor(object) };
    }
    DESTRUCTORS.with(|list| list.take());
}

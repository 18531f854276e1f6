//! Shared libraries, through the dynamic loader.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::ptr::NonNull;

#[link(name = "m")]
unsafe extern "C" {
    fn fegetenv(environment: *mut [u64; 8]) -> c_int;
    fn fesetenv(environment: *const [u64; 8]) -> c_int;
}

pub(crate) struct Library(NonNull<c_void>);

// SAFETY: the dynamic loader is thread-safe.
unsafe impl Send for Library {}

// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    pub fn open(path: &CStr, flags: c_int) -> Result<Library, String> {
        // SAFETY: the path is a C string, and so is the error after a failure. The buffer can hold a `fenv_t`.
        unsafe {
            // A library that was built with `-ffast-math` turns subnormal numbers off as it is loaded.
            let mut environment = [0; 8];
            fegetenv(&mut environment);
            let handle = NonNull::new(libc::dlopen(path.as_ptr(), flags));
            fesetenv(&environment);
            handle.map(Library).ok_or_else(|| CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned())
        }
    }

    /// What `dlopen` has returned.
    pub fn handle(&self) -> *mut c_void {
        self.0.as_ptr()
    }

    pub fn find(&self, symbol: &CStr) -> Option<*const ()> {
        // SAFETY: the library is open.
        let address = unsafe { libc::dlsym(self.0.as_ptr(), symbol.as_ptr()) };
        (!address.is_null()).then_some(address.cast_const().cast())
    }
}

//! Native libraries: `libjava`, and those that Java code loads.

#![expect(unsafe_code)]

use bromo_runtime::throw;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::ptr::{self, NonNull};
use std::sync::OnceLock;

use super::{Natives, libjvm, natives};
use crate::jni::env::Env;

pub(super) static NATIVES: Natives = natives! {
    raw JVM_LoadLibrary => load_library;
    raw JVM_LoadZipLibrary => load_zip_library;
    raw JVM_UnloadLibrary => unload_library;
    raw JVM_FindLibraryEntry => libc::dlsym;
};

pub(super) const UNSATISFIED_LINK: &str = "java/lang/UnsatisfiedLinkError";

pub(super) static LIBJAVA: OnceLock<Library> = OnceLock::new();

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

    pub fn find(&self, symbol: &CStr) -> Option<*const ()> {
        // SAFETY: the library is open.
        let address = unsafe { libc::dlsym(self.0.as_ptr(), symbol.as_ptr()) };
        (!address.is_null()).then_some(address.cast_const().cast())
    }
}

/// Installs the stand-in for `libjvm.so` and loads the JDK's `libjava.so`. Call it before any Java code runs.
pub(crate) fn load_libjava(java_home: &Path) -> io::Result<()> {
    libjvm::install()?;
    let path = CString::new(java_home.join("lib/libjava.so").into_os_string().into_vec())?;
    let library = Library::open(&path, libc::RTLD_LAZY).map_err(io::Error::other)?;
    crate::leaf::find_strict_functions(&library);
    LIBJAVA.set(library).map_err(|_| io::Error::other("a process can hold only one VM"))
}

/// A library may need one of the JDK's, such as `libjawt.so`, which `java` finds through its own run path.
fn open_with_jdk_libraries(path: &CStr) -> Result<Library, String> {
    let mut supplied = Vec::new();
    loop {
        let reason = match Library::open(path, libc::RTLD_LAZY) {
            Ok(library) => return Ok(library),
            Err(reason) => reason,
        };
        let missing = reason.split(':').next().unwrap_or_default().to_owned();
        if missing.contains('/') || supplied.contains(&missing) || open_of_jdk(&missing).is_none() {
            return Err(reason);
        }
        supplied.push(missing);
    }
}

fn open_of_jdk(name: &str) -> Option<Library> {
    let path = CString::new(crate::library::jdk().home.lib().join(name).into_os_string().into_vec()).ok()?;
    Library::open(&path, libc::RTLD_LAZY).ok()
}

unsafe extern "C" fn load_library(path: *const c_char, throws: u8) -> *mut c_void {
    // SAFETY: `libjava` passes a C string.
    let path = unsafe { CStr::from_ptr(path) };
    match open_with_jdk_libraries(path) {
        Ok(library) => library.0.as_ptr(),
        Err(reason) => {
            if throws != 0 {
                let message = format!("{}: {reason}", path.to_string_lossy());
                // SAFETY: `libjava` calls this from a native method.
                let _pending = unsafe {
                    Env::current().in_vm(|t| throw::named(t, UNSATISFIED_LINK, Some(&message), None))
                };
            }
            ptr::null_mut()
        }
    }
}

/// For `libjimage`, which reads a compressed image with it.
extern "C" fn load_zip_library() -> *mut c_void {
    open_of_jdk("libzip.so").map_or(ptr::null_mut(), |library| library.0.as_ptr())
}

unsafe extern "C" fn unload_library(handle: *mut c_void) {
    // SAFETY: the handle came from `load_library`.
    unsafe { libc::dlclose(handle) };
}

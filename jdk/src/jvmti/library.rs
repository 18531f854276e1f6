//! Entering an agent's native library.

#![expect(unsafe_code)]

use std::ffi::{CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;

use bromo_runtime::Thread;

use crate::bind::env::Env;
use crate::config::config;
use crate::jni::{self, Vm};
use crate::os::Library;

/// The library that runs agents written in Java.
pub const INSTRUMENT: &[u8] = b"instrument";

#[derive(Clone, Copy)]
pub enum Entry {
    OnLoad,
    OnAttach,
}

/// The JDK's library of this name, or else one for the dynamic loader to look for.
pub fn path_of(name: &[u8]) -> PathBuf {
    let file = [b"lib", name, b".so"].concat();
    let own = config().home.lib().join(OsStr::from_bytes(&file));
    if own.exists() { own } else { OsStr::from_bytes(&file).into() }
}

/// Gives what the entry point returns, or the reason that it could not be called.
pub fn enter(t: &Thread, path: &Path, entry: Entry, options: &[u8]) -> Result<i32, String> {
    type Function = unsafe extern "C" fn(&Vm, *mut c_char, *mut c_void) -> i32;
    let symbol = match entry {
        Entry::OnLoad => c"Agent_OnLoad",
        Entry::OnAttach => c"Agent_OnAttach",
    };
    let c_string = |text: &[u8]| CString::new(text).map_err(|error| error.to_string());
    let (name, options) = (c_string(path.as_os_str().as_bytes())?, c_string(options)?);
    let vm = jni::publish(t.runtime());
    let call = |_: &Env| {
        let function = Library::open(&name, libc::RTLD_LAZY)?.find(symbol);
        let function = function.ok_or_else(|| format!("{} has no {symbol:?}", path.display()))?;
        let mut options = options.into_bytes_with_nul();
        // SAFETY: JVMTI gives both entry points this signature.
        Ok(unsafe {
            std::mem::transmute::<*const (), Function>(function)(
                vm,
                options.as_mut_ptr().cast(),
                ptr::null_mut(),
            )
        })
    };
    t.scope(|t| {
        let status = Env::in_native(t, call);
        t.take_exception();
        status
    })
}

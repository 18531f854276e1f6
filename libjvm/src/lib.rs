//! `libjvm.so`: the three functions of the JNI's invocation API that a program finds by name, and the one that profilers do.
//!
//! What the JDK's own libraries import is supplied when the VM starts, as it is under the `bromo` command.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, mem, slice};

use bromo_jdk::invocation::{self, ALREADY_EXISTS, CallTrace, ERROR, INVALID, OK, WRONG_VERSION};
use bromo_vm::internal::{self, decode};

internal::register_thread_locals_without_the_loader!();

/// `JavaVMInitArgs`.
#[repr(C)]
pub struct Arguments {
    version: i32,
    count: i32,
    options: *const VmOption,
    ignore_unrecognized: u8,
}

/// `JavaVMOption`.
#[repr(C)]
struct VmOption {
    text: *const c_char,
    /// Only that of `exit` is called.
    hook: Option<extern "C" fn(i32)>,
}

impl Arguments {
    fn is_supported(&self) -> bool {
        invocation::check_arguments(Some(&self.version)) == OK
    }
}

/// There are no defaults to fill in, so this only tells whether the version is supported.
#[unsafe(no_mangle)]
pub extern "C" fn JNI_GetDefaultJavaVMInitArgs(arguments: Option<&Arguments>) -> i32 {
    if arguments.is_some_and(Arguments::is_supported) { OK } else { ERROR }
}

/// # Safety
/// `buffer` must have room for `room` pointers, and `count` be null or have room for a number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn JNI_GetCreatedJavaVMs(
    buffer: *mut *const c_void,
    room: i32,
    count: *mut i32,
) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { invocation::created_vms(buffer.cast(), room, count) }
}

/// Profilers look for it in this very library.
///
/// # Safety
/// As for [`invocation::get_call_trace`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn AsyncGetCallTrace(trace: Option<&mut CallTrace>, depth: i32, context: *mut c_void) {
    // SAFETY: the caller's promise.
    unsafe { invocation::get_call_trace(trace, depth, context) }
}

/// Starts the VM, with the current thread as `main`.
///
/// # Safety
/// The first two must have room for a pointer, and `arguments` must be filled in as the JNI says.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn JNI_CreateJavaVM(
    vm: *mut *const c_void,
    env: *mut *const c_void,
    arguments: Option<&Arguments>,
) -> i32 {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let Ok(_turn) = ONE_AT_A_TIME.try_lock() else { return ALREADY_EXISTS };
    if invocation::current().is_some() {
        return ALREADY_EXISTS;
    }
    let Some(arguments) = arguments.filter(|arguments| arguments.is_supported()) else {
        return WRONG_VERSION;
    };
    let given = match arguments.count {
        ..=0 => &[],
        // SAFETY: the caller's promise.
        count => unsafe { slice::from_raw_parts(arguments.options, count as usize) },
    };
    let mut flags = Vec::new();
    let mut exit_hook = None;
    let mut java_home = None;
    for option in given {
        // SAFETY: the caller's promise.
        match unsafe { CStr::from_ptr(option.text) }.to_bytes() {
            b"exit" => exit_hook = option.hook,
            b"abort" | b"vfprintf" => {}
            flag => match flag.strip_prefix(b"-Djava.home=") {
                Some(home) => java_home = Some(OsStr::from_bytes(home).into()),
                None => flags.push(decode(OsStr::from_bytes(flag))),
            },
        }
    }
    let report = |status| move |error| (bromo_runtime::complain!("bromo: {error}"), status).1;
    let created =
        internal::read_flags(java_home.or_else(surrounding_home), flags, arguments.ignore_unrecognized != 0)
            .map_err(report(INVALID))
            .and_then(|options| internal::create(options, exit_hook).map_err(report(ERROR)));
    match created {
        Ok(created) => {
            // SAFETY: the caller's promise.
            unsafe { (*vm, *env) = (created.vm, created.env) };
            OK
        }
        Err(status) => status,
    }
}

/// The home in whose `lib/server` this library lies, or else the one in whose `bin` the program does.
fn surrounding_home() -> Option<PathBuf> {
    let home = |file: &Path, depth| {
        let home = file.canonicalize().ok()?.ancestors().nth(depth)?.to_owned();
        home.join("lib/modules").exists().then_some(home)
    };
    own_path().and_then(|library| home(library, 3)).or_else(|| home(&env::current_exe().ok()?, 2))
}

fn own_path() -> Option<&'static Path> {
    // SAFETY: zero is a valid `Dl_info`. The name that is put there lasts while this library is loaded.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        let found = libc::dladdr(own_path as *const c_void, &mut info) != 0;
        found.then(|| Path::new(OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes())))
    }
}

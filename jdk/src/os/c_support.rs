//! Services that C code calls in the native state, without a `JNIEnv`.

#![expect(unsafe_code)]

use std::ffi::{c_char, c_int};

use parking_lot::ReentrantMutex;

use crate::arch::variadic::{VaList, variadic};
use crate::bind::{Natives, natives};

pub(super) static NATIVES: Natives = natives! {
    raw JVM_RawMonitorCreate => create_monitor;
    raw JVM_RawMonitorDestroy => destroy_monitor;
    raw JVM_RawMonitorEnter => enter_monitor;
    raw JVM_RawMonitorExit => exit_monitor;
    raw JVM_NativePath => native_path;
    raw jio_fprintf => libc::fprintf;
    raw jio_vfprintf => vfprintf;
    raw jio_snprintf => format;
    raw jio_vsnprintf => format_list;
};

unsafe extern "C" {
    fn vfprintf(file: *mut libc::FILE, format: *const c_char, arguments: *mut VaList) -> c_int;
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int;
}

type RawMonitor = ReentrantMutex<()>;

extern "C" fn create_monitor() -> Box<RawMonitor> {
    Box::default()
}

extern "C" fn destroy_monitor(_monitor: Option<Box<RawMonitor>>) {}

extern "C" fn enter_monitor(monitor: &RawMonitor) -> c_int {
    std::mem::forget(monitor.lock());
    0
}

unsafe extern "C" fn exit_monitor(monitor: &RawMonitor) {
    // SAFETY: the caller has entered it.
    unsafe { monitor.force_unlock() }
}

/// On Linux a path is in its native form already.
extern "C" fn native_path(path: *mut c_char) -> *mut c_char {
    path
}

/// `vsnprintf`, but a result that does not fit is -1.
unsafe extern "C" fn format_list(
    buffer: *mut c_char,
    size: isize,
    format: *const c_char,
    arguments: *mut VaList,
) -> c_int {
    if size <= 0 {
        return -1;
    }
    // SAFETY: the caller's promises are those of `vsnprintf`.
    let length = unsafe { vsnprintf(buffer, size as usize, format, arguments) };
    if length as isize >= size { -1 } else { length }
}

variadic!(format, fixed = 3, function = format_list);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_reports_a_result_that_does_not_fit() {
        let mut buffer = [0xffu8; 8];
        // SAFETY: this is the stub's real signature, and the arguments follow the formats.
        unsafe {
            let format: unsafe extern "C" fn(*mut u8, usize, *const c_char, ...) -> c_int =
                std::mem::transmute(format as *const ());
            assert_eq!(format(buffer.as_mut_ptr(), 8, c"%d %s%.1f".as_ptr(), 42, c"x".as_ptr(), 0.5), 7);
            assert_eq!(&buffer, b"42 x0.5\0");
            assert_eq!(format(buffer.as_mut_ptr(), 8, c"%d".as_ptr(), 12_345_678), -1);
            assert_eq!(&buffer, b"1234567\0");
        }
    }
}

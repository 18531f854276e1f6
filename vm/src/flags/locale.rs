//! From the bytes of a flag to its text.

#![expect(unsafe_code)]

use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

unsafe extern "C" {
    fn mbstowcs(wide: *mut u32, bytes: *const c_char, room: usize) -> usize;
}

/// Decodes as the locale says, since the class library encodes a path in that way when it opens it.
/// Where the locale has no answer, as `C` has none beyond ASCII, the bytes are taken as UTF-8.
pub fn decode(bytes: &OsStr) -> String {
    let decoded = if bytes.is_ascii() { None } else { by_locale(bytes) };
    decoded.unwrap_or_else(|| bytes.to_string_lossy().into())
}

fn by_locale(bytes: &OsStr) -> Option<String> {
    let (mut wide, bytes) = (vec![0; bytes.len()], CString::new(bytes.as_bytes()).ok()?);
    // SAFETY: there is room for as many characters as bytes, and the locale is freed once it is out of use.
    let length = unsafe {
        let locale = libc::newlocale(libc::LC_CTYPE_MASK, c"".as_ptr(), ptr::null_mut());
        if locale.is_null() {
            return None;
        }
        let outer = libc::uselocale(locale);
        let is_ascii = CStr::from_ptr(libc::nl_langinfo(libc::CODESET)) == c"ANSI_X3.4-1968";
        let length = (!is_ascii).then(|| mbstowcs(wide.as_mut_ptr(), bytes.as_ptr(), wide.len()));
        libc::uselocale(outer);
        libc::freelocale(locale);
        length?
    };
    wide.get(..length)?.iter().map(|&code| char::from_u32(code)).collect()
}

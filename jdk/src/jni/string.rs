//! Strings. C gets a copy, but for a critical section on a string that is held as UTF-16.

use std::ffi::c_char;
use std::ops::Range;
use std::{ptr, slice};

use bromo_runtime::gc::pins;
use bromo_runtime::{Exception, JResult, Obj, Thread, pieces, throw};

use super::{Utf, allocate, release, report_copy};
use crate::bind::text;

pub fn new(t: &Thread, units: *const u16, length: i32) -> JResult<Obj<'_>> {
    match usize::try_from(length) {
        Ok(0) => text::new_string(t, ""),
        // SAFETY: C passes that many.
        Ok(length) => text::from_utf16(t, unsafe { slice::from_raw_parts(units, length) }),
        Err(_) => Err(throw::new(t, Exception::NegativeArraySize, length.to_string())),
    }
}

pub fn new_utf<'t>(t: &'t Thread, bytes: Utf) -> JResult<Option<Obj<'t>>> {
    bytes.0.map(|bytes| text::from_mutf8(t, bytes)).transpose()
}

pub fn length(t: &Thread, string: Obj) -> i32 {
    text::length(t, string) as i32
}

pub fn utf_length(t: &Thread, string: Obj) -> i32 {
    long_utf_length(t, string).try_into().unwrap_or(i32::MAX)
}

pub fn long_utf_length(t: &Thread, string: Obj) -> i64 {
    text::read(t, string, whole(t, string), |contents| contents.to_mutf8().as_bytes().len()) as i64
}

fn whole(t: &Thread, string: Obj) -> Range<usize> {
    0..text::length(t, string)
}

fn copy<T: Default>(t: &Thread, elements: Vec<T>, is_copy: *mut u8) -> JResult<*mut T> {
    let copy = allocate(t, elements.len())?;
    // SAFETY: the block is new and large enough.
    pieces::outside_heap(t, size_of_val(&*elements), move || unsafe {
        ptr::copy_nonoverlapping(elements.as_ptr(), copy, elements.len())
    });
    report_copy(is_copy, true);
    Ok(copy)
}

pub fn chars(t: &Thread, string: Obj, is_copy: *mut u8) -> JResult<*mut u16> {
    copy(t, text::read(t, string, whole(t, string), |contents| contents.to_utf16()), is_copy)
}

pub fn utf_chars(t: &Thread, string: Obj, is_copy: *mut u8) -> JResult<*mut u8> {
    copy(t, text::read(t, string, whole(t, string), |contents| contents.to_mutf8().into_bytes()), is_copy)
}

pub fn get_critical(t: &Thread, string: Obj, is_copy: *mut u8) -> JResult<*mut u16> {
    let Some(array) = text::utf16_array(t, string) else { return chars(t, string, is_copy) };
    report_copy(is_copy, false);
    Ok(pins::pin_array(t, array).as_ptr())
}

pub fn release_critical(t: &Thread, string: Obj, units: *mut u16) {
    match text::utf16_array(t, string) {
        Some(array) => pins::unpin_array(t, array),
        // SAFETY: C passes the copy that `get_critical` gave it.
        None => unsafe { release(t, units.cast()) },
    }
}

fn checked(t: &Thread, string: Obj, start: i32, count: i32) -> JResult<Range<usize>> {
    if start < 0 || count < 0 || start > length(t, string) - count {
        return Err(throw::named(t, "java/lang/StringIndexOutOfBoundsException", None, None));
    }
    Ok(start as usize..(start + count) as usize)
}

pub fn region(t: &Thread, string: Obj, start: i32, count: i32, buffer: *mut u16) -> JResult<()> {
    text::read(t, string, checked(t, string, start, count)?, |contents| {
        let units = contents.to_utf16();
        // SAFETY: C passes room for that many.
        unsafe { ptr::copy_nonoverlapping(units.as_ptr().cast::<u8>(), buffer.cast(), size_of_val(&*units)) };
    });
    Ok(())
}

/// The specification does not promise the terminating zero, but the JDK's own libraries count on it.
pub fn utf_region(t: &Thread, string: Obj, start: i32, count: i32, buffer: *mut c_char) -> JResult<()> {
    text::read(t, string, checked(t, string, start, count)?, |contents| {
        let mut bytes = contents.to_mutf8().into_bytes();
        bytes.push(0);
        if !buffer.is_null() {
            // SAFETY: C passes room for them.
            unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), buffer.cast(), bytes.len()) };
        }
    });
    Ok(())
}

//! `Unsafe`'s blocks of memory. Its caller vouches for every address, and has checked that no size is negative.

#![expect(unsafe_code)]

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{Ordering, fence};

use bromo_runtime::{Exception, JResult, Obj, Thread};

use super::access::address;
use super::fault;
use crate::native::{Ignored, Natives, natives};

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/misc/Unsafe" {
        "allocateMemory0" "(J)J" => allocate;
        "reallocateMemory0" "(JJ)J" => reallocate;
        "freeMemory0" "(J)V" => free;
        "setMemory0" "(Ljava/lang/Object;JJB)V" => fill;
        "copyMemory0" "(Ljava/lang/Object;JLjava/lang/Object;JJ)V" => copy;
        "copySwapMemory0" "(Ljava/lang/Object;JLjava/lang/Object;JJJ)V" => copy_swapped;
        "writeback0" "(J)V" => write_back;
        "writebackPreSync0" "()V" => synchronize;
        "writebackPostSync0" "()V" => synchronize;
        "getUncompressedObject" "(J)Ljava/lang/Object;" => uncompressed_object;
    }
};

fn allocate(_: &Thread, _: Ignored, size: i64) -> *mut c_void {
    // SAFETY: any size may be asked for.
    unsafe { libc::malloc(size as usize) }
}

fn reallocate(_: &Thread, _: Ignored, block: *mut c_void, size: i64) -> *mut c_void {
    // SAFETY: Java code vouches for the block.
    unsafe { libc::realloc(block, size as usize) }
}

fn free(_: &Thread, _: Ignored, block: *mut c_void) {
    // SAFETY: Java code vouches for the block.
    unsafe { libc::free(block) }
}

/// Long work outside the heap does not keep a collection waiting.
fn bulk(t: &Thread, in_heap: bool, size: i64, work: impl FnOnce(usize)) {
    const LONG: i64 = 1 << 20;
    if in_heap || size < LONG {
        work(size as usize)
    } else {
        t.blocking(|| fault::in_bulk_access(|| work(size as usize)))
    }
}

fn fill(t: &Thread, _: Ignored, base: Option<Obj>, offset: i64, size: i64, value: i8) {
    let start = address::<u8>(base, offset);
    // SAFETY: Java code vouches for the range.
    bulk(t, base.is_some(), size, |size| unsafe { start.write_bytes(value as u8, size) });
}

fn copy(
    t: &Thread,
    _: Ignored,
    from: Option<Obj>,
    from_offset: i64,
    to: Option<Obj>,
    to_offset: i64,
    size: i64,
) {
    let (source, target) = (address::<u8>(from, from_offset), address(to, to_offset));
    // SAFETY: Java code vouches for both ranges.
    bulk(t, from.or(to).is_some(), size, |size| unsafe { ptr::copy(source, target, size) });
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn copy_swapped(
    t: &Thread,
    _: Ignored,
    from: Option<Obj>,
    from_offset: i64,
    to: Option<Obj>,
    to_offset: i64,
    size: i64,
    element_size: i64,
) {
    fn swap<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
    }
    let (source, target) = (address::<u8>(from, from_offset), address(to, to_offset));
    bulk(t, from.or(to).is_some(), size, |size| {
        // SAFETY: Java code vouches for both ranges.
        let bytes = unsafe {
            ptr::copy(source, target, size);
            std::slice::from_raw_parts_mut(target, size)
        };
        match element_size {
            2 => swap::<2>(bytes),
            4 => swap::<4>(bytes),
            _ => swap::<8>(bytes),
        }
    });
}

fn write_back(_: &Thread, _: Ignored, line: *const u8) {
    // SAFETY: Java code vouches for the address.
    unsafe { std::arch::x86_64::_mm_clflush(line) }
}

fn synchronize(_: &Thread, _: Ignored) {
    fence(Ordering::SeqCst);
}

fn uncompressed_object(t: &Thread, _: Ignored, _address: i64) -> JResult<()> {
    Err(t
        .throw_new(Exception::Internal, "Unsafe.getUncompressedObject: Bromo has no uncompressed references"))
}

//! `Unsafe`'s blocks of memory. Its caller vouches for every address, and has checked that no size is negative.

#![expect(unsafe_code)]

use std::ffi::c_void;
use std::sync::atomic::{Ordering, fence};

use bromo_runtime::memory::{Address, KB, MB};
use bromo_runtime::{Exception, JResult, Obj, Thread, shared, throw};

use super::access::address;
use super::blocks;
use crate::arch::platform::write_back_cache_line;
use crate::bind::{Ignored, Natives, natives};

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
    // SAFETY: any size may be asked for, and the result is null or a block.
    unsafe {
        let block = libc::malloc(size as usize);
        blocks::add(block);
        block
    }
}

fn reallocate(_: &Thread, _: Ignored, block: *mut c_void, size: i64) -> *mut c_void {
    // SAFETY: Java code vouches for the block, which stays if there is no room. The library never asks for zero bytes.
    unsafe {
        blocks::remove(block);
        let moved = libc::realloc(block, size as usize);
        blocks::add(if moved.is_null() { block } else { moved });
        moved
    }
}

fn free(_: &Thread, _: Ignored, block: *mut c_void) {
    // SAFETY: Java code vouches for the block.
    unsafe {
        blocks::remove(block);
        libc::free(block);
    }
}

/// Calls `work` with the offset and the size of each piece of a range, and gives up after one that has faulted.
/// Long work outside the heap does not keep a collection waiting.
fn bulk(
    t: &Thread,
    in_heap: bool,
    pieces: impl Iterator<Item = (usize, usize)>,
    size: usize,
    mut work: impl FnMut(usize, usize),
) {
    let run = || {
        let had_fault = t.has_memory_fault();
        for (at, size) in pieces.take_while(|_| t.has_memory_fault() == had_fault) {
            work(at, size);
        }
    };
    if in_heap || size < MB { run() } else { t.blocking(run) }
}

/// Cuts a copy into pieces, in an order in which none overwrites the source of a later one.
fn pieces(from: Address, to: Address, size: usize, step: usize) -> impl Iterator<Item = (usize, usize)> {
    let count = size.div_ceil(step);
    let is_forward = to.0.wrapping_sub(from.0) >= size || to == from;
    (0..count).map(move |index| {
        let at = step * if is_forward { index } else { count - 1 - index };
        (at, step.min(size - at))
    })
}

/// Bounds how often one operation can fault.
const PIECE: usize = 256 * KB;

fn fill(t: &Thread, _: Ignored, base: Option<Obj>, offset: i64, size: i64, value: i8) {
    let start = address(base, offset);
    let size = size as usize;
    let word = u64::from_ne_bytes([value as u8; 8]);
    // SAFETY: Java code vouches for the range.
    bulk(t, base.is_some(), pieces(start, start, size, PIECE), size, |at, size| unsafe {
        shared::fill(start + at, size, word)
    });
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
    let (source, target) = (address(from, from_offset), address(to, to_offset));
    let size = size as usize;
    // SAFETY: Java code vouches for both ranges.
    bulk(t, from.or(to).is_some(), pieces(source, target, size, PIECE), size, |at, size| unsafe {
        shared::copy(source + at, target + at, size)
    });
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
        for element in bytes.as_chunks_mut::<SIZE>().0 {
            element.reverse();
        }
    }
    let (source, target) = (address(from, from_offset), address(to, to_offset));
    let size = size as usize;
    // Swapping in the target would show other threads values that were never written.
    let mut buffer = [0u8; KB];
    bulk(t, from.or(to).is_some(), pieces(source, target, size, KB), size, |at, size| {
        let bytes = &mut buffer[..size];
        // SAFETY: Java code vouches for the range.
        unsafe { shared::copy(source + at, Address::of(bytes.as_mut_ptr()), size) };
        match element_size {
            2 => swap::<2>(bytes),
            4 => swap::<4>(bytes),
            _ => swap::<8>(bytes),
        }
        // SAFETY: Java code vouches for the range.
        unsafe { shared::copy(Address::of(bytes.as_ptr()), target + at, size) };
    });
}

fn write_back(_: &Thread, _: Ignored, line: *const u8) {
    // SAFETY: Java code vouches for the address.
    unsafe { write_back_cache_line(line) }
}

fn synchronize(_: &Thread, _: Ignored) {
    fence(Ordering::SeqCst);
}

fn uncompressed_object(t: &Thread, _: Ignored, _address: i64) -> JResult<()> {
    Err(throw::new(
        t,
        Exception::Internal,
        "Unsafe.getUncompressedObject: Bromo has no uncompressed references",
    ))
}

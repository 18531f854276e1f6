//! `Unsafe`'s blocks of memory. Its caller vouches for every address, and has checked that no size is negative.

#![expect(unsafe_code)]

use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::{Ordering, fence};

use bromo_runtime::gc::ceiling;
use bromo_runtime::memory::{Address, KB};
use bromo_runtime::pieces::{self, Direction};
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

fn allocate(t: &Thread, _: Ignored, size: i64) -> *mut c_void {
    if !ceiling::admits(t, size as usize) {
        return std::ptr::null_mut();
    }
    // SAFETY: any size may be asked for, and the result is null or a block.
    unsafe {
        let block = libc::malloc(size as usize);
        blocks::add(block);
        block
    }
}

fn reallocate(t: &Thread, _: Ignored, block: *mut c_void, size: i64) -> *mut c_void {
    // SAFETY: Java code vouches for the block.
    if !ceiling::admits(t, (size as usize).saturating_sub(unsafe { libc::malloc_usable_size(block) })) {
        return std::ptr::null_mut();
    }
    // SAFETY: Java code vouches for the block, which stays if there is no room. The library never asks for zero bytes.
    unsafe {
        let old_size = blocks::remove(block);
        let moved = pieces::outside_heap(t, old_size, || libc::realloc(block, size as usize));
        blocks::add(if moved.is_null() { block } else { moved });
        moved
    }
}

fn free(t: &Thread, _: Ignored, block: *mut c_void) {
    // SAFETY: Java code vouches for the block.
    unsafe {
        let size = blocks::remove(block);
        pieces::outside_heap(t, size, || libc::free(block));
    }
}

/// A base and an offset, as `Unsafe` takes them.
type Place<'t> = (Option<Obj<'t>>, i64);

/// Calls `work` with the source, the target and the size of each piece, in an order in which none overwrites the source of a
/// later one. It gives up after a piece that has faulted, which bounds how often one operation can fault.
///
/// Collections go on meanwhile. A scope of foreign memory is not freed by then, since its closing waits for the caller's frame.
fn bulk(t: &Thread, from: Place, to: Place, size: i64, mut work: impl FnMut(Address, Address, usize)) {
    let (size, had_fault) = (size as usize, t.has_memory_fault());
    let at = |(base, offset): Place| address(base, offset);
    let direction = Direction::of_copy(at(from), at(to), size);
    let mut run = |ranges: &mut dyn Iterator<Item = Range<usize>>| {
        for piece in ranges.take_while(|_| t.has_memory_fault() == had_fault) {
            work(at(from) + piece.start, at(to) + piece.start, piece.len());
        }
    };
    if from.0.or(to.0).is_some() {
        run(&mut pieces::polling(t, size, pieces::BYTES, direction));
    } else {
        pieces::outside_heap(t, size, || run(&mut pieces::cut(size, pieces::BYTES, direction)));
    }
}

fn fill(t: &Thread, _: Ignored, base: Option<Obj>, offset: i64, size: i64, value: i8) {
    let word = u64::from_ne_bytes([value as u8; 8]);
    // SAFETY: Java code vouches for the range.
    bulk(t, (base, offset), (base, offset), size, |_, start, size| unsafe {
        shared::fill(start, size, word)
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
    // SAFETY: Java code vouches for both ranges.
    bulk(t, (from, from_offset), (to, to_offset), size, |from, to, size| unsafe {
        shared::copy(from, to, size)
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
    // Swapping in the target would show other threads values that were never written.
    let mut buffer = [0u8; KB];
    bulk(t, (from, from_offset), (to, to_offset), size, |from, to, size| {
        let had_fault = t.has_memory_fault();
        let parts = pieces::cut(size, KB, Direction::of_copy(from, to, size));
        for part in parts.take_while(|_| t.has_memory_fault() == had_fault) {
            let bytes = &mut buffer[..part.len()];
            // SAFETY: Java code vouches for the range.
            unsafe { shared::copy(from + part.start, Address::of(bytes.as_mut_ptr()), bytes.len()) };
            match element_size {
                2 => swap::<2>(bytes),
                4 => swap::<4>(bytes),
                _ => swap::<8>(bytes),
            }
            // SAFETY: Java code vouches for the range.
            unsafe { shared::copy(Address::of(bytes.as_ptr()), to + part.start, bytes.len()) };
        }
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

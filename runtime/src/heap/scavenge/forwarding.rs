//! Forwarding pointers, which overwrite the headers of the objects that have been copied.
//!
//! All accesses are relaxed. A worker that finds another's forwarding pointer only stores it in a slot, and never reads
//! the copy, which may be unfinished. Tasks change hands under a lock, and the end of the workers' threads orders the rest.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::object::RawRef;

/// Stands in the shape word of an object that was copied. Its mark word then holds the copy.
const FORWARDED: u32 = 1;
/// The header of an object for whose copy some worker is finding room: forwarded, to null.
pub const CLAIMED: u64 = FORWARDED as u64;

/// The header of an object that is collected: its shape or [`FORWARDED`], and above that its mark or its copy.
#[inline(always)]
pub unsafe fn header<'a>(object: RawRef) -> &'a AtomicU64 {
    // SAFETY: the caller passes an object, or what is left of one that was copied.
    unsafe { AtomicU64::from_ptr(object.address().as_ptr()) }
}

#[inline(always)]
pub fn forwarding_to(copy: RawRef) -> u64 {
    u64::from(copy.0) << 32 | u64::from(FORWARDED)
}

#[inline(always)]
pub fn copy_in(header: u64) -> Option<RawRef> {
    (header as u32 == FORWARDED).then_some(RawRef((header >> 32) as u32))
}

#[inline(always)]
pub unsafe fn forwarded(object: RawRef) -> Option<RawRef> {
    // SAFETY: the caller's promise, as for `header`.
    copy_in(unsafe { header(object) }.load(Relaxed)).filter(|copy| !copy.is_null())
}

/// The copy of an object that another worker has claimed.
#[cold]
pub unsafe fn await_copy(object: RawRef) -> RawRef {
    loop {
        // SAFETY: the caller's promise, as for `header`.
        if let Some(copy) = unsafe { forwarded(object) } {
            return copy;
        }
        std::thread::yield_now();
    }
}

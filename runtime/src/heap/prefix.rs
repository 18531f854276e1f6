//! The 16 bytes before each object of a mark-sweep space: a mirror's own words, and the collector's mark.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::memory::Address;
use crate::object::RawRef;

/// The words before each object of a mark-sweep space. They are zero for all but mirrors.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MirrorPrefix {
    /// The shape of the class that the mirror stands for.
    pub subject: u32,
    /// The offset of the first static reference field. The others follow it.
    pub first_static: u32,
    pub static_references: u32,
}

pub const PREFIX_SIZE: usize = 16;
/// The mark lies so many bytes before the object.
const MARK_BEFORE: usize = 4;

impl MirrorPrefix {
    /// Where it lies, counted from the object.
    pub const OFFSET: i32 = -(PREFIX_SIZE as i32);

    pub(super) fn address(object: RawRef) -> Address {
        object.address() - PREFIX_SIZE
    }

    /// # Safety
    /// `object` must be in a mark-sweep space, as every mirror is.
    #[inline]
    pub unsafe fn of(object: RawRef) -> MirrorPrefix {
        // SAFETY: the caller's promise.
        unsafe { MirrorPrefix::address(object).read() }
    }
}

unsafe fn mark<'a>(object: RawRef) -> &'a AtomicBool {
    // SAFETY: the caller passes an object of a mark-sweep space, so it has a prefix.
    unsafe { AtomicBool::from_ptr((object.address() - MARK_BEFORE).as_ptr()) }
}

pub unsafe fn is_marked(object: RawRef) -> bool {
    // SAFETY: the caller passes an object of a mark-sweep space.
    unsafe { mark(object) }.load(Relaxed)
}

/// Says whether it was marked before.
pub unsafe fn set_marked(object: RawRef, marked: bool) -> bool {
    // SAFETY: the caller passes an object of a mark-sweep space.
    unsafe { mark(object) }.swap(marked, Relaxed)
}

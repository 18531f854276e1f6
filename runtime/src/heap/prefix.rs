//! The 16 bytes before each object of a mark-sweep space, which are a mirror's own words.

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

//! Fields of any width, as the contents of a slot.

use crate::Width;
use crate::heap::Barrier;
use crate::memory::Address;
use crate::object::RawRef;
use crate::object::raw::{load, store};

/// # Safety
/// `at` must be a field or an element of this width.
#[inline(always)]
pub unsafe fn read(at: Address, width: Width) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match width {
            Width::Byte => load::<i8>(at) as u64,
            Width::Char => load::<u16>(at).into(),
            Width::Short => load::<i16>(at) as u64,
            Width::Word | Width::Reference => load::<u32>(at).into(),
            Width::Wide => load(at),
        }
    }
}

/// # Safety
/// `at` must be a field or an element of this width, and a reference must be current or null.
#[inline(always)]
pub unsafe fn write(barrier: &Barrier, at: Address, width: Width, bits: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        match width {
            Width::Byte => store(at, bits as u8),
            Width::Char | Width::Short => store(at, bits as u16),
            Width::Word => store(at, bits as u32),
            Width::Wide => store(at, bits),
            Width::Reference => barrier.store(at, RawRef(bits as u32)),
        }
    }
}

//! Finding the references in an object.

use std::ops::Range;

use super::MirrorPrefix;
use crate::memory::Address;
use crate::object::raw::{ELEMENTS_OFFSET, REF_SIZE};
use crate::object::{Layout, RawRef};

const EVERYWHERE: Range<Address> = Address::NULL..Address(usize::MAX);

/// Visits the address of every reference field or element but a referent, which is returned.
///
/// # Safety
/// `object` must be an object with its header intact.
#[inline(always)]
pub unsafe fn strong_slots(object: RawRef, visit: impl FnMut(Address)) -> Option<Address> {
    // SAFETY: the caller's promise.
    unsafe { slots(object, EVERYWHERE, visit) }
}

/// Visits every reference, a referent too.
///
/// # Safety
/// As for [`strong_slots`].
#[inline(always)]
pub unsafe fn all_slots(object: RawRef, visit: impl FnMut(Address)) {
    // SAFETY: the caller's promise.
    unsafe { slots_near(object, EVERYWHERE, visit) }
}

/// As [`all_slots`], but of an array only the elements in `window`.
///
/// # Safety
/// As for [`strong_slots`].
#[inline(always)]
pub unsafe fn slots_near(object: RawRef, window: Range<Address>, mut visit: impl FnMut(Address)) {
    // SAFETY: the caller's promise.
    if let Some(referent) = unsafe { slots(object, window, &mut visit) } {
        visit(referent);
    }
}

#[inline(always)]
unsafe fn slots(object: RawRef, window: Range<Address>, mut visit: impl FnMut(Address)) -> Option<Address> {
    let base = object.address();
    // SAFETY: the shape says what kind of object this is.
    unsafe {
        let shape = object.shape();
        for &offset in shape.references {
            visit(base + offset as usize);
        }
        let (mut at, end) = match shape.layout {
            Layout::Instance | Layout::Primitives => return None,
            Layout::Weak => return shape.weak.map(|weak| base + weak.referent as usize),
            Layout::Mirror => {
                let prefix = MirrorPrefix::of(object);
                let first = base + prefix.first_static as usize;
                (first, first + prefix.static_references as usize * REF_SIZE)
            }
            Layout::References => {
                let first = base + ELEMENTS_OFFSET;
                (first.max(window.start), (first + object.length() * REF_SIZE).min(window.end))
            }
        };
        while at < end {
            visit(at);
            at = at + REF_SIZE;
        }
    }
    None
}

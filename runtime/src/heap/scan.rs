//! Finding the references in an object. They are visited last first, so that a stack gives them back in order.

use std::ops::Range;

use super::{MirrorPrefix, Spaces};
use crate::memory::Address;
use crate::object::raw::{ELEMENTS_OFFSET, REF_SIZE};
use crate::object::{Layout, RawRef};

const EVERYWHERE: Range<Address> = Address::NULL..Address(usize::MAX);

/// Long arrays are scanned in chunks of this many bytes, so that the collectors' stacks stay short.
pub const CHUNK: usize = 128;

/// Visits the address of every reference but a referent, which is returned. Of an array it visits only the
/// chunk that begins `offset` bytes into the object.
///
/// # Safety
/// `object` must be an object with its header intact.
#[inline(always)]
pub unsafe fn strong_slots(object: RawRef, offset: usize, visit: impl FnMut(Address)) -> Option<Address> {
    let start = object.address() + offset;
    // SAFETY: the caller's promise.
    unsafe { slots(object, start..start + CHUNK, visit) }
}

/// Whether [`strong_slots`] leaves elements for a next chunk.
///
/// # Safety
/// As for [`strong_slots`].
#[inline(always)]
pub unsafe fn has_more(object: RawRef, offset: usize) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        object.shape().layout == Layout::References
            && offset + CHUNK < ELEMENTS_OFFSET + object.length() * REF_SIZE
    }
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

/// Visits every reference in the tenured spaces.
///
/// # Safety
/// The world must be stopped, and all objects there must live.
pub unsafe fn tenured_slots(spaces: &Spaces, mut visit: impl FnMut(Address)) {
    // SAFETY: the caller's promise.
    unsafe { tenured_objects(spaces, |object| all_slots(object, &mut visit)) }
}

/// Visits every object in the tenured spaces.
///
/// # Safety
/// The world must be stopped.
pub unsafe fn tenured_objects(spaces: &Spaces, mut visit: impl FnMut(RawRef)) {
    spaces.swept.objects().for_each(&mut visit);
    // SAFETY: the old space is committed, and has its tables from its first object on.
    unsafe { spaces.starts.within(spaces.old.start..spaces.old.top()) }.for_each(visit);
}

/// As [`all_slots`], but of an array only the elements in `window`.
///
/// # Safety
/// As for [`strong_slots`].
#[inline(always)]
#[expect(clippy::redundant_closure, reason = "a call through a reference is not inlined")]
pub unsafe fn slots_near(object: RawRef, window: Range<Address>, mut visit: impl FnMut(Address)) {
    // SAFETY: the caller's promise.
    let referent = unsafe {
        slots(
            object,
            window,
            #[inline(always)]
            |slot| visit(slot),
        )
    };
    if let Some(referent) = referent {
        visit(referent);
    }
}

/// As [`slots_near`], but a referent is returned.
///
/// # Safety
/// As for [`strong_slots`].
#[inline(always)]
pub unsafe fn slots(
    object: RawRef,
    window: Range<Address>,
    mut visit: impl FnMut(Address),
) -> Option<Address> {
    let base = object.address();
    // SAFETY: the shape says what kind of object this is.
    unsafe {
        let shape = object.shape();
        for &offset in shape.references.iter().rev() {
            visit(base + offset as usize);
        }
        let (first, mut at) = match shape.layout {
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
        while at > first {
            at = at - REF_SIZE;
            visit(at);
        }
    }
    None
}

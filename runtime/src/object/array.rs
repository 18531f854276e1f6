//! Arrays, through handles.

use std::ops::Range;

use super::raw::{self, ELEMENTS_OFFSET, Primitive};
use super::{Layout, Obj, RawRef};
use crate::heap::Barrier;
use crate::memory::Address;
use crate::{Exception, JResult, Thread, shared, throw};

pub const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

/// The accessors panic on the wrong kind of array and outside the bounds: check first what Java code passed.
impl Obj<'_> {
    #[inline]
    pub fn is_array(self) -> bool {
        matches!(self.shape().layout, Layout::Primitives | Layout::References)
    }

    #[inline]
    pub fn length(self) -> usize {
        assert!(self.is_array());
        // SAFETY: this is an array.
        unsafe { self.raw_unchecked().length() }
    }

    #[inline]
    fn elements_at<T>(self, layout: Layout, range: Range<usize>) -> Address {
        let shape = self.shape();
        assert!(shape.layout == layout && 1 << shape.element_shift == size_of::<T>());
        assert!(range.start <= range.end && range.end <= self.length());
        self.raw_unchecked().address() + ELEMENTS_OFFSET + range.start * size_of::<T>()
    }

    #[inline]
    pub fn element<T: Primitive>(self, index: usize) -> T {
        // SAFETY: the kind and the bounds are checked.
        unsafe { raw::load(self.elements_at::<T>(Layout::Primitives, index..index + 1)) }
    }

    #[inline]
    pub fn set_element<T: Primitive>(self, index: usize, value: T) {
        // SAFETY: the kind and the bounds are checked.
        unsafe { raw::store(self.elements_at::<T>(Layout::Primitives, index..index + 1), value) }
    }

    pub fn read_elements<T: Primitive>(self, start: usize, into: &mut [T]) {
        let from = self.elements_at::<T>(Layout::Primitives, start..start + into.len());
        // SAFETY: the kind and the bounds are checked.
        unsafe { shared::copy(from, Address::of(into.as_mut_ptr()), size_of_val(into)) }
    }

    pub fn write_elements<T: Primitive>(self, start: usize, from: &[T]) {
        let to = self.elements_at::<T>(Layout::Primitives, start..start + from.len());
        // SAFETY: the kind and the bounds are checked.
        unsafe { shared::copy(Address::of(from.as_ptr()), to, size_of_val(from)) }
    }

    pub fn to_vec<T: Primitive>(self) -> Vec<T> {
        let mut elements = vec![T::default(); self.length()];
        self.read_elements(0, &mut elements);
        elements
    }

    #[inline]
    pub fn ref_element(self, t: &Thread, index: usize) -> Option<Obj<'_>> {
        // SAFETY: the kind and the bounds are checked.
        unsafe {
            t.handle_unchecked(raw::load(self.elements_at::<RawRef>(Layout::References, index..index + 1)))
        }
    }

    /// The caller vouches for the element's type; [`Obj::accepts`] checks it.
    #[inline]
    pub fn set_ref_element(self, t: &Thread, index: usize, value: Option<Obj>) {
        let slot = self.elements_at::<RawRef>(Layout::References, index..index + 1);
        // SAFETY: the kind and the bounds are checked.
        unsafe { t.barrier().store(slot, Obj::raw_or_null(value)) }
    }

    /// Whether this array of references may hold `value`.
    pub fn accepts(self, value: Option<Obj>) -> bool {
        let component = self.shape().component();
        value.is_none_or(|value| component.is_some_and(|component| value.shape().is_subtype_of(component)))
    }
}

/// `System.arraycopy`, where that can neither fail nor needs to check each element. Says if it was done.
///
/// # Safety
/// Both references must be current or null.
#[inline]
pub unsafe fn copy_array_unchecked(
    barrier: Barrier,
    from: (RawRef, i32),
    to: (RawRef, i32),
    count: i32,
) -> bool {
    if from.0.is_null() || to.0.is_null() || (from.1 | to.1 | count) < 0 {
        return false;
    }
    // SAFETY: the kinds and the bounds are checked before anything is copied.
    unsafe {
        let (source, target) = (from.0.shape(), to.0.shape());
        let compatible = match source.layout {
            Layout::Primitives => source.word() == target.word(),
            Layout::References => target.layout == Layout::References && source.is_subtype_of(target),
            _ => false,
        };
        let fits = |(array, start): (RawRef, i32)| start as usize + count as usize <= array.length();
        if !(compatible && fits(from) && fits(to)) {
            return false;
        }
        let shift = source.element_shift;
        let first =
            |(array, start): (RawRef, i32)| array.address() + ELEMENTS_OFFSET + ((start as usize) << shift);
        if source.layout == Layout::References {
            barrier.copy(first(from), first(to), count as usize);
        } else {
            shared::copy(first(from), first(to), (count as usize) << shift);
        }
    }
    true
}

/// `System.arraycopy`, with its exceptions.
pub fn copy_array(t: &Thread, from: (Option<Obj>, i32), to: (Option<Obj>, i32), count: i32) -> JResult<()> {
    let raw = |(array, start): (Option<Obj>, i32)| (Obj::raw_or_null(array), start);
    // SAFETY: the references come straight from handles.
    if unsafe { copy_array_unchecked(t.barrier(), raw(from), raw(to), count) } {
        return Ok(());
    }
    let (Some(source), Some(target)) = (from.0, to.0) else { return Err(throw::null_pointer(t)) };
    let store_error =
        |message: String| Err(throw::new(t, Exception::ArrayStore, format!("arraycopy: {message}")));
    for (role, array) in [("source", source), ("destination", target)] {
        if !array.is_array() {
            return store_error(format!("{role} type {} is not an array", array.class().java_name()));
        }
    }
    let component = |array: Obj| array.class().component().map(|class| class.java_name()).unwrap_or_default();
    let holds_objects = |array: Obj| array.shape().layout == Layout::References;
    let kind = |array: Obj| if holds_objects(array) { "object array".into() } else { component(array) };
    if kind(source) != kind(target) {
        return store_error(format!(
            "type mismatch: can not copy {}[] into {}[]",
            kind(source),
            kind(target)
        ));
    }

    let bounds_error = |message: String| {
        Err(throw::new(t, Exception::ArrayIndexOutOfBounds, format!("arraycopy: {message}")))
    };
    let ends = [("source", source, from.1), ("destination", target, to.1)];
    let outside = |array: Obj| format!("out of bounds for {}[{}]", kind(array), array.length());
    if let Some(&(role, array, start)) = ends.iter().find(|end| end.2 < 0) {
        return bounds_error(format!("{role} index {start} {}", outside(array)));
    }
    if count < 0 {
        return bounds_error(format!("length {count} is negative"));
    }
    let count = count as usize;
    if let Some(&(role, array, start)) = ends.iter().find(|end| end.2 as usize + count > end.1.length()) {
        return bounds_error(format!("last {role} index {} {}", start as usize + count, outside(array)));
    }

    // The arrays differ in type, so they cannot overlap.
    let copy_one = |t: &Thread, index: usize| {
        let element = source.ref_element(t, from.1 as usize + index);
        target.accepts(element).then(|| target.set_ref_element(t, to.1 as usize + index, element)).is_some()
    };
    if (0..count).all(|index| t.scope(|t| copy_one(t, index))) {
        return Ok(());
    }
    let (from, to) = (component(source), component(target));
    store_error(if target.is_instance_of(source.class()) {
        format!(
            "element type mismatch: can not cast one of the elements of {from}[] to the type of the destination array, {to}"
        )
    } else {
        format!("type mismatch: can not copy {from}[] into {to}[]")
    })
}

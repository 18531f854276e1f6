//! Arrays, through handles.

use std::ops::Range;

use super::raw::{self, ELEMENTS_OFFSET, Primitive};
use super::{Layout, Obj, RawRef, Shape};
use crate::heap::Barrier;
use crate::memory::Address;
use crate::pieces::{self, Direction};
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

    /// As [`Obj::read_elements`], in [pieces], so it may collect.
    pub fn read_in_pieces<T: Primitive>(self, t: &Thread, start: usize, into: &mut [T]) {
        for piece in pieces::polling(t, into.len(), pieces::BYTES / size_of::<T>(), Direction::Forward) {
            self.read_elements(start + piece.start, &mut into[piece]);
        }
    }

    /// As [`Obj::write_elements`], in [pieces], so it may collect.
    pub fn write_in_pieces<T: Primitive>(self, t: &Thread, start: usize, from: &[T]) {
        for piece in pieces::polling(t, from.len(), pieces::BYTES / size_of::<T>(), Direction::Forward) {
            self.write_elements(start + piece.start, &from[piece]);
        }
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

    /// Sets every element, as [`Obj::set_ref_element`] does. It goes in [pieces], so it may collect.
    pub fn fill_references(self, t: &Thread, value: Option<Obj>) {
        for piece in pieces::polling(t, self.length(), pieces::REFERENCES, Direction::Forward) {
            let size = piece.len() * raw::REF_SIZE;
            let first = self.elements_at::<RawRef>(Layout::References, piece);
            // SAFETY: the kind and the bounds are checked.
            unsafe { t.barrier().fill(first..first + size, Obj::raw_or_null(value)) }
        }
    }

    /// Whether this array of references may hold `value`.
    pub fn accepts(self, value: Option<Obj>) -> bool {
        let component = self.shape().component();
        value.is_none_or(|value| component.is_some_and(|component| value.shape().is_subtype_of(component)))
    }
}

/// `System.arraycopy`, where that is one [piece](pieces), cannot fail and need not check each element. Says if it was done.
///
/// # Safety
/// Both references must be current or null.
#[inline]
pub unsafe fn copy_array_unchecked(
    barrier: &Barrier,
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
            Layout::Primitives => {
                source.word() == target.word() && (count as usize) << source.element_shift <= pieces::BYTES
            }
            Layout::References => {
                target.layout == Layout::References
                    && count as usize <= pieces::REFERENCES
                    && source.is_subtype_of(target)
            }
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

/// Copies `count` references up to the first one that is no instance of `component`. Says if there was none.
///
/// # Safety
/// Both must be elements of arrays, and must not overlap. The target must be able to hold such instances.
pub unsafe fn copy_checking_unchecked(
    t: &Thread,
    from: Address,
    to: Address,
    count: usize,
    component: &Shape,
) -> bool {
    let size = count * raw::REF_SIZE;
    // SAFETY: the caller's promise, and each element is read once and checked.
    unsafe {
        t.barrier().overwrite(to..to + size, || {
            for offset in (0..size).step_by(raw::REF_SIZE) {
                let element: RawRef = raw::load(from + offset);
                if !element.is_null() && !element.shape().is_subtype_of(component) {
                    return false;
                }
                raw::store(to + offset, element);
            }
            true
        })
    }
}

/// Copies between arrays of the same primitive or of references, in [pieces], so it may collect. It stops at a reference
/// that the target cannot hold, and says if there was none. Both ranges must be within bounds.
pub(super) fn copy_elements(t: &Thread, from: (Obj, usize), to: (Obj, usize), count: usize) -> bool {
    let (source, target) = (from.0.shape(), to.0.shape());
    let holds_references = source.layout == Layout::References && target.layout == Layout::References;
    assert!(holds_references || source.word() == target.word());
    assert!(from.1 + count <= from.0.length() && to.1 + count <= to.0.length());
    let shift = source.element_shift;
    let element = |(array, start): (Obj, usize), index: usize| {
        array.raw_unchecked().address() + ELEMENTS_OFFSET + ((start + index) << shift)
    };
    // Arrays that differ in type cannot overlap, so their elements are checked in order.
    let checked_for = target.component().filter(|_| !source.is_subtype_of(target));
    let direction = Direction::of_copy(element(from, 0), element(to, 0), count << shift);
    let step = if holds_references { pieces::REFERENCES } else { pieces::BYTES >> shift };
    for piece in pieces::polling(t, count, step, direction) {
        let (from, to, count) = (element(from, piece.start), element(to, piece.start), piece.len());
        // SAFETY: the kinds and the bounds are checked, and the addresses come straight from handles.
        unsafe {
            match checked_for {
                Some(component) if !copy_checking_unchecked(t, from, to, count, component) => return false,
                Some(_) => {}
                None if holds_references => t.barrier().copy(from, to, count),
                None => shared::copy(from, to, count << shift),
            }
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

    if copy_elements(t, (source, from.1 as usize), (target, to.1 as usize), count) {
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

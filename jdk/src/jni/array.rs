//! Arrays.

use bromo_linker::Primitive;
use bromo_runtime::gc::pins;
use bromo_runtime::memory::Address;
use bromo_runtime::object::raw::ELEMENTS_OFFSET;
use bromo_runtime::object::{Layout, allocate};
use bromo_runtime::pieces::{self, Direction};
use bromo_runtime::{ClassRef, Exception, JResult, Obj, Thread, shared, throw};

use super::{allocate, release, report_copy};

// The modes of releasing elements.
const COMMIT: i32 = 1;
const ABORT: i32 = 2;

pub fn length(t: &Thread, array: Obj) -> JResult<i32> {
    if !array.is_array() {
        return Err(throw::new(t, Exception::IllegalArgument, format!("{} is not an array", array.class())));
    }
    Ok(array.length() as i32)
}

pub fn new_objects<'t>(
    t: &'t Thread,
    length: i32,
    component: ClassRef,
    initial: Option<Obj>,
) -> JResult<Obj<'t>> {
    let class = component.array_class(t)?;
    t.runtime().class_of(class.element()).initialize(t)?;
    let array = allocate::array(t, class, length)?;
    if initial.is_some() {
        array.fill_references(t, initial);
    }
    Ok(array)
}

fn check_index(t: &Thread, array: Obj, index: i32) -> JResult<usize> {
    let length = length(t, array)?;
    if !(0..length).contains(&index) {
        let message = format!("Index {index} out of bounds for length {length}");
        return Err(throw::new(t, Exception::ArrayIndexOutOfBounds, message));
    }
    Ok(index as usize)
}

pub fn get_object<'t>(t: &'t Thread, array: Obj, index: i32) -> JResult<Option<Obj<'t>>> {
    Ok(array.ref_element(t, check_index(t, array, index)?))
}

pub fn set_object(t: &Thread, array: Obj, index: i32, value: Option<Obj>) -> JResult<()> {
    let index = check_index(t, array, index)?;
    if !array.accepts(value)
        && let Some(value) = value
    {
        let (element, more) = (array.class().element(), "[]".repeat(array.class().dimensions() - 1));
        let message = format!("type mismatch: can not store {} to {element}[{index}]{more}", value.class());
        return Err(throw::new(t, Exception::ArrayStore, message));
    }
    array.set_ref_element(t, index, value);
    Ok(())
}

/// `TYPE` is the index of the element type in [`Primitive::ALL`].
pub fn new<const TYPE: usize>(t: &Thread, length: i32) -> JResult<Obj<'_>> {
    allocate::array(t, t.runtime().primitive(Primitive::ALL[TYPE]).array_class(t)?, length)
}

/// Checks some elements of `SIZE` bytes each, and gives `copy` the address of each piece of them, its offset in the region
/// and its size.
#[inline(always)]
fn region<const SIZE: usize>(
    t: &Thread,
    array: Obj,
    start: i32,
    count: i32,
    copy: impl Fn(Address, usize, usize),
) -> JResult<()> {
    let (shape, length) = (array.shape(), length(t, array)?);
    if shape.layout != Layout::Primitives || 1 << shape.element_shift != SIZE {
        return Err(throw::new(
            t,
            Exception::IllegalArgument,
            format!("{} is the wrong type of array", array.class()),
        ));
    }
    let outside = |message| Err(throw::new(t, Exception::ArrayIndexOutOfBounds, message));
    if count < 0 {
        return outside(format!("Length {count} is negative"));
    }
    if start < 0 || start > length - count {
        let end = i64::from(start) + i64::from(count);
        return outside(format!("Array region {start}..{end} out of bounds for length {length}"));
    }
    for piece in pieces::polling(t, count as usize * SIZE, pieces::BYTES, Direction::Forward) {
        let first = array.raw_unchecked().address() + ELEMENTS_OFFSET + start as usize * SIZE;
        copy(first + piece.start, piece.start, piece.len());
    }
    Ok(())
}

pub fn get_region<const SIZE: usize>(
    t: &Thread,
    array: Obj,
    start: i32,
    count: i32,
    buffer: *mut u8,
) -> JResult<()> {
    // SAFETY: the region is checked, and C passes room for it.
    region::<SIZE>(t, array, start, count, |elements, at, size| unsafe {
        shared::copy(elements, Address::of(buffer) + at, size)
    })
}

pub fn set_region<const SIZE: usize>(
    t: &Thread,
    array: Obj,
    start: i32,
    count: i32,
    buffer: *const u8,
) -> JResult<()> {
    // SAFETY: the region is checked, and C passes as many elements.
    region::<SIZE>(t, array, start, count, |elements, at, size| unsafe {
        shared::copy(Address::of(buffer) + at, elements, size)
    })
}

pub fn get_elements<const SIZE: usize>(t: &Thread, array: Obj, is_copy: *mut u8) -> JResult<*mut u8> {
    let length = length(t, array)?;
    let copy = allocate(t, length as usize * SIZE)?;
    report_copy(is_copy, true);
    get_region::<SIZE>(t, array, 0, length, copy)?;
    Ok(copy)
}

pub fn release_elements<const SIZE: usize>(t: &Thread, array: Obj, copy: *mut u8, mode: i32) -> JResult<()> {
    if mode != ABORT {
        set_region::<SIZE>(t, array, 0, length(t, array)?, copy)?;
    }
    if mode != COMMIT {
        // SAFETY: C passes what `get_elements` gave it.
        unsafe { release(t, copy.cast()) };
    }
    Ok(())
}

pub fn get_critical(t: &Thread, array: Obj, is_copy: *mut u8) -> JResult<*mut u8> {
    if array.shape().layout != Layout::Primitives {
        let message = format!("{} is not an array of primitives", array.class());
        return Err(throw::new(t, Exception::IllegalArgument, message));
    }
    report_copy(is_copy, false);
    Ok(pins::pin_array(t, array).as_ptr())
}

/// The mode says what to do with a copy, and there is none.
pub fn release_critical(t: &Thread, array: Option<Obj>) {
    if let Some(array) = array {
        pins::unpin_array(t, array);
    }
}

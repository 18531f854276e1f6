//! Copying, filling, comparing and hashing arrays.

use bromo_runtime::memory::Address;
use bromo_runtime::object::raw::ELEMENTS_OFFSET;
use bromo_runtime::object::{Primitive, RawRef, Shape, copy_array_unchecked, copy_checking_unchecked};
use bromo_runtime::pieces::REFERENCES;
use bromo_runtime::{Thread, shared};

use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::{Array, Object};
use super::pieces::{self, Run, Slots};
use super::{hash, transfer};
use crate::arch::kernels::hash::Element;
use crate::arch::kernels::scan;
use crate::span::Span;

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
    class "java/util/Arrays" {
        "equals" "([Z[Z)Z" => equal::<u8>, writes None;
        "equals" "([B[B)Z" => equal::<u8>, writes None;
        "equals" "([C[C)Z" => equal::<u16>, writes None;
        "equals" "([S[S)Z" => equal::<u16>, writes None;
        "equals" "([I[I)Z" => equal::<u32>, writes None;
        "equals" "([J[J)Z" => equal::<u64>, writes None;
        "hashCode" "([B)I" => hash_code::<i8>, writes None;
        "hashCode" "([C)I" => hash_code::<u16>, writes None;
        "hashCode" "([S)I" => hash_code::<i16>, writes None;
        "hashCode" "([I)I" => hash_code::<i32>, writes None;
        "fill" "([ZZ)V" => |t, array, value: u8| fill(t, array, value & 1), writes Arrays;
        "fill" "([BB)V" => fill::<u8>, writes Arrays;
        "fill" "([CC)V" => fill::<u16>, writes Arrays;
        "fill" "([SS)V" => fill::<u16>, writes Arrays;
        "fill" "([II)V" => fill::<u32>, writes Arrays;
        "fill" "([FF)V" => fill::<u32>, writes Arrays;
        "fill" "([JJ)V" => fill::<u64>, writes Arrays;
        "fill" "([DD)V" => fill::<u64>, writes Arrays;
        "fill" "([Ljava/lang/Object;Ljava/lang/Object;)V" => fill_objects, writes Arrays;
        "fill" "([ZIIZ)V" => |t, array, start, end, value: u8| fill_range(t, array, start, end, value & 1), writes Arrays;
        "fill" "([BIIB)V" => fill_range::<u8>, writes Arrays;
        "fill" "([CIIC)V" => fill_range::<u16>, writes Arrays;
        "fill" "([SIIS)V" => fill_range::<u16>, writes Arrays;
        "fill" "([IIII)V" => fill_range::<u32>, writes Arrays;
        "fill" "([FIIF)V" => fill_range::<u32>, writes Arrays;
        "fill" "([JIIJ)V" => fill_range::<u64>, writes Arrays;
        "fill" "([DIID)V" => fill_range::<u64>, writes Arrays;
        "fill" "([Ljava/lang/Object;IILjava/lang/Object;)V" => fill_object_range, writes Arrays;
        "copyOf" "([BI)[B" => copy_of::<u8>, writes None;
        "copyOf" "([CI)[C" => copy_of::<u16>, writes None;
        "copyOf" "([II)[I" => copy_of::<u32>, writes None;
        "copyOf" "([JI)[J" => copy_of::<u64>, writes None;
        "copyOf" "([Ljava/lang/Object;I)[Ljava/lang/Object;" => copy_of_objects, writes None;
        "copyOf" "([Ljava/lang/Object;ILjava/lang/Class;)[Ljava/lang/Object;" => copy_as, writes None;
        "copyOfRange" "([BII)[B" => copy_of_range::<u8>, writes None;
        "copyOfRange" "([CII)[C" => copy_of_range::<u16>, writes None;
        "copyOfRange" "([III)[I" => copy_of_range::<u32>, writes None;
        "copyOfRange" "([JII)[J" => copy_of_range::<u64>, writes None;
        "copyOfRange" "([Ljava/lang/Object;IILjava/lang/Class;)[Ljava/lang/Object;" => copy_range_as, writes None;
    }
    class "jdk/internal/util/ArraysSupport" {
        "vectorizedMismatch" "(Ljava/lang/Object;JLjava/lang/Object;JII)I" => mismatch, writes None;
        "vectorizedHashCode" "(Ljava/lang/Object;IIII)I" => hash_range, writes None;
    }
    class "java/lang/reflect/Array" {
        native "getLength" "(Ljava/lang/Object;)I" => Object::length, writes None;
        native "newArray" "(Ljava/lang/Class;I)Ljava/lang/Object;" => new_array, writes None;
    }
};

/// An array equals itself even while another thread changes it.
#[inline(always)]
pub fn equal<T: Primitive>(t: &Thread, a: Array<T>, b: Array<T>) -> Option<bool> {
    if a.len() != b.len() {
        return Some(false);
    }
    let is_same = pieces::find(
        t,
        (a.run(), b.run()),
        #[inline(always)]
        |(a, b), _| scan::mismatch(a, b).map(|_| a.start() == b.start()),
    );
    Some(is_same.unwrap_or(true))
}

fn hash_code<T: Element>(t: &Thread, array: Array<T>) -> Option<u32> {
    hash::of(t, 1, array.run())
}

/// The type is named as `newarray` does, but `boolean` stands for unsigned bytes, and chars may lie in bytes.
fn hash_range(
    t: &Thread,
    array: Object,
    start: usize,
    count: usize,
    hash: u32,
    element_type: i32,
) -> Option<u32> {
    fn run<T: Primitive>(array: Object<'_>, start: usize, count: usize) -> Option<Run<'_, T>> {
        array.as_array()?.run().part(start, count)
    }
    match (element_type, array.as_array::<u8>()) {
        (4, _) => hash::of_unsigned_bytes(t, hash, run(array, start, count)?),
        (5, Some(bytes)) => hash::of(t, hash, bytes.run().cast::<u16>().part(start, count)?),
        (5, None) => hash::of(t, hash, run::<u16>(array, start, count)?),
        (8, _) => hash::of(t, hash, run::<i8>(array, start, count)?),
        (9, _) => hash::of(t, hash, run::<i16>(array, start, count)?),
        (10, _) => hash::of(t, hash, run::<i32>(array, start, count)?),
        _ => None,
    }
}

/// An address as `Unsafe` takes it.
#[inline(always)]
fn address(base: Option<Object>, offset: i64) -> Address {
    base.map_or(Address::NULL, |base| base.raw().address()).offset(offset as isize)
}

/// Without a mismatch the result is the complement of the number of elements left unchecked, which is none.
fn mismatch<'a>(
    t: &Thread,
    a: Option<Object<'a>>,
    a_offset: i64,
    b: Option<Object<'a>>,
    b_offset: i64,
    count: usize,
    shift: usize,
) -> Option<Option<usize>> {
    let size = count << shift;
    // SAFETY: Java code vouches for both ranges, and one that is short has a header before it. So has a short piece,
    // or another piece.
    let run = |base, offset| unsafe { Run::new(base, Span::<u8>::at(address(base, offset), size)) };
    if size < 16 && (a.is_none() || b.is_none()) {
        return None;
    }
    let both = (run(a, a_offset), run(b, b_offset));
    let found = pieces::find(
        t,
        both,
        #[inline(always)]
        |(a, b), at| Some(at + scan::mismatch(a, b)?),
    );
    Some(found.map(|at| at >> shift))
}

fn fill<T: Primitive>(t: &Thread, array: Array<T>, value: T) -> Option<()> {
    fill_range(t, array, 0, array.len(), value)
}

#[inline(always)]
fn fill_range<T: Primitive>(t: &Thread, array: Array<T>, start: usize, end: usize, value: T) -> Option<()> {
    pieces::each(
        t,
        array.run().range(start, end)?,
        #[inline(always)]
        move |piece| {
            transfer::fill(piece, value);
            Some(())
        },
    )
}

fn fill_objects(t: &Thread, array: Array<RawRef>, value: Option<Object>) -> Option<()> {
    fill_object_range(t, array, 0, array.len(), value)
}

fn fill_object_range(
    t: &Thread,
    array: Array<RawRef>,
    start: usize,
    end: usize,
    value: Option<Object>,
) -> Option<()> {
    let slots = Slots(array.run().range(start, end)?);
    let component = array.object().shape().component()?;
    if value.is_some_and(|value| !value.shape().is_subtype_of(component)) {
        return None;
    }
    pieces::each(
        t,
        (slots, value),
        #[inline(always)]
        move |(piece, value)| {
            // SAFETY: the array may hold the value.
            unsafe { t.barrier().fill(piece.start()..piece.end(), value.map_or(RawRef::NULL, Object::raw)) };
            Some(())
        },
    )
}

/// More than one piece is left to the native.
#[inline(always)]
pub fn array_copy(t: &Thread, from: Object, start: i32, to: Object, at: i32, count: i32) -> Option<()> {
    // SAFETY: both references are current.
    if unsafe { copy_array_unchecked(t.barrier(), (from.raw(), start), (to.raw(), at), count) } {
        return Some(());
    }
    copy_checking(t, from, start.try_into().ok()?, to, at.try_into().ok()?, count.try_into().ok()?)
}

/// For arrays of different classes, which cannot overlap. It stops at an element that does not fit.
#[inline(never)]
fn copy_checking(t: &Thread, from: Object, start: usize, to: Object, at: usize, count: usize) -> Option<()> {
    let component = to.shape().component()?;
    let from = from.as_objects()?.span(start, count).filter(|_| count <= REFERENCES)?;
    let to = to.as_objects()?.span(at, count)?;
    // SAFETY: the slots lie within the spans.
    unsafe { copy_checking_unchecked(t, from.start(), to.start(), count, component) }.then_some(())
}

fn copy_of<'a, T: Primitive>(t: &'a Thread, array: Array<'a, T>, length: usize) -> Option<Array<'a, T>> {
    copy_of_range(t, array, 0, length)
}

#[inline(always)]
fn copy_of_range<'a, T: Primitive>(
    t: &'a Thread,
    array: Array<'a, T>,
    start: usize,
    end: usize,
) -> Option<Array<'a, T>> {
    let from = array.range(start, end.min(array.len()))?;
    let copy = array.sibling(t, end - start)?;
    transfer::copy(from, copy.span(0, from.len())?)?;
    Some(copy)
}

fn copy_of_objects<'a>(t: &'a Thread, array: Array<RawRef>, length: usize) -> Option<Object<'a>> {
    copy_objects(t, array, 0, length, array.object().shape())
}

fn copy_as<'a>(t: &'a Thread, array: Array<RawRef>, length: usize, class: Object) -> Option<Object<'a>> {
    copy_objects(t, array, 0, length, class.subject()?)
}

fn copy_range_as<'a>(
    t: &'a Thread,
    array: Array<RawRef>,
    start: usize,
    end: usize,
    class: Object,
) -> Option<Object<'a>> {
    copy_objects(t, array, start, end, class.subject()?)
}

#[inline(always)]
fn copy_objects<'a>(
    t: &'a Thread,
    array: Array<RawRef>,
    start: usize,
    end: usize,
    shape: &Shape,
) -> Option<Object<'a>> {
    let from = array.range(start, end.min(array.len()))?;
    shape.component()?;
    let needs_checks = !array.object().shape().is_subtype_of(shape);
    if needs_checks && from.len() > REFERENCES {
        return None;
    }
    let copy = Object::allocate_array(t, shape, end - start)?;
    if needs_checks {
        copy_checking(t, array.object(), start, copy, 0, from.len())?;
        return Some(copy);
    }
    // SAFETY: the copy is long enough and may hold the elements. It comes from the TLAB.
    unsafe { t.barrier().copy_into_new(from.start(), copy.raw().address() + ELEMENTS_OFFSET, from.size()) };
    Some(copy)
}

fn new_array<'a>(t: &'a Thread, component: Object, length: usize) -> Option<Object<'a>> {
    super::heap::unless_announcing(t)?;
    Object::allocate_array(t, component.subject()?.class().existing_array_class()?.shape(), length)
}

/// Longer work is left to the natives, which need not keep a collection waiting.
fn block_size(size: i64) -> Option<usize> {
    usize::try_from(size).ok().filter(|&size| size <= pieces::BYTES)
}

pub fn copy_memory(
    _: Object,
    from: Option<Object>,
    from_offset: i64,
    to: Option<Object>,
    to_offset: i64,
    size: i64,
) -> Option<()> {
    let size = block_size(size)?;
    // SAFETY: Java code vouches for both ranges.
    unsafe { shared::copy(address(from, from_offset), address(to, to_offset), size) };
    Some(())
}

pub fn set_memory(_: Object, base: Option<Object>, offset: i64, size: i64, value: u8) -> Option<()> {
    let size = block_size(size)?;
    // SAFETY: Java code vouches for the range.
    unsafe { shared::fill(address(base, offset), size, u64::from_ne_bytes([value; 8])) };
    Some(())
}

//! The loops behind `String`, its builders and the charsets. A UTF-16 string keeps its chars in a `byte[]`.

use bromo_runtime::Thread;
use bromo_runtime::object::Primitive;

use super::arrays::equal;
use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::{Array, Object};
use super::{hash, transfer};
use crate::arch::kernels::chars::{narrow, widen};
use crate::arch::kernels::scan::{self, Unit};
use crate::span::Span;

const LATIN1: u8 = 0xff;
const ASCII: u8 = 0x7f;

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
    class "java/lang/StringLatin1" {
        "equals" "([B[B)Z" => equal::<u8>, writes None;
        "hashCode" "([B)I" => latin1_hash, writes None;
        "compareTo" "([B[B)I" => compare::<u8>, writes None;
        "indexOfChar" "([BIII)I" => latin1_index_of_char, writes None;
        "indexOf" "([B[B)I" => index_of::<u8, u8>, writes None;
        "indexOf" "([BI[BII)I" => index_of_from::<u8, u8>, writes None;
        "inflate" "([BI[CII)V" => inflate::<u16>, writes Arrays;
        "inflate" "([BI[BII)V" => inflate::<u8>, writes Arrays;
    }
    class "java/lang/StringUTF16" {
        "equals" "([B[B)Z" => equal::<u8>, writes None;
        "hashCode" "([B)I" => utf16_hash, writes None;
        "compareTo" "([B[B)I" => compare::<u16>, writes None;
        "indexOfChar" "([BIII)I" => utf16_index_of_char, writes None;
        "indexOf" "([B[B)I" => index_of::<u16, u16>, writes None;
        "indexOf" "([BI[BII)I" => index_of_from::<u16, u16>, writes None;
        "indexOfLatin1" "([B[B)I" => index_of::<u16, u8>, writes None;
        "indexOfLatin1" "([BI[BII)I" => index_of_from::<u16, u8>, writes None;
        "compress" "([CI[BII)I" => compress::<u16>, writes Arrays;
        "compress" "([BI[BII)I" => compress::<u8>, writes Arrays;
        "toBytes" "([CII)[B" => to_bytes, writes None;
        "getChars" "([BII[CI)V" => get_chars, writes Arrays;
    }
    class "java/lang/StringCoding" {
        "hasNegatives" "([BII)Z" => has_negatives, writes None;
        "countPositives" "([BII)I" => count_positives, writes None;
        "implEncodeISOArray" "([BI[BII)I" => encode::<u8, LATIN1>, writes Arrays;
        "implEncodeAsciiArray" "([CI[BII)I" => encode::<u16, ASCII>, writes Arrays;
    }
    class "sun/nio/cs/ISO_8859_1$Encoder" {
        "implEncodeISOArray" "([CI[BII)I" => encode::<u16, LATIN1>, writes Arrays;
    }
};

#[inline(always)]
fn latin1_hash(value: Array<u8>) -> Option<u32> {
    Some(hash::of_unsigned_bytes(0, value.all()))
}

fn utf16_hash(value: Array<u8>) -> Option<u32> {
    Some(hash::of(0, value.all().cast::<u16>()))
}

#[inline(always)]
fn compare<T: Unit>(a: Array<u8>, b: Array<u8>) -> Option<i32> {
    let (a, b) = (a.all().cast::<T>(), b.all().cast::<T>());
    Some(match scan::mismatch(a, b) {
        Some(at) => i32::from(a.get(at).into()) - i32::from(b.get(at).into()),
        None => a.len() as i32 - b.len() as i32,
    })
}

fn latin1_index_of_char(value: Array<u8>, unit: u8, from: usize, to: usize) -> Option<Option<usize>> {
    Some(scan::position(value.range(from, to)?, unit).map(|at| from + at))
}

fn utf16_index_of_char(value: Array<u8>, unit: i32, from: usize, to: usize) -> Option<Option<usize>> {
    let chars = value.all().cast::<u16>().part(from, to.checked_sub(from)?)?;
    Some(scan::position(chars, unit.try_into().ok()?).map(|at| from + at))
}

fn index_of<T: Unit + From<P>, P: Unit>(text: Array<u8>, pattern: Array<u8>) -> Option<Option<usize>> {
    let pattern = pattern.all().cast::<P>();
    Some(if pattern.len() == 0 { Some(0) } else { find_pattern(text.all().cast::<T>(), pattern) })
}

fn index_of_from<T: Unit + From<P>, P: Unit>(
    text: Array<u8>,
    text_length: usize,
    pattern: Array<u8>,
    pattern_length: usize,
    from: usize,
) -> Option<Option<usize>> {
    let text = text.all().cast::<T>().part(from, text_length.checked_sub(from)?)?;
    let pattern = pattern.all().cast::<P>().part(0, pattern_length)?;
    (pattern_length > 0).then(|| find_pattern(text, pattern).map(|at| from + at))
}

/// `T` is the element of the array that holds the chars, here and below.
fn inflate<T: Primitive>(from: Array<u8>, start: usize, to: Array<T>, at: usize, count: usize) -> Option<()> {
    widen(from.span(start, count)?, to.all().cast().part(at, count)?)
}

/// The releases differ in what they return for a char that is not Latin-1.
fn compress<T: Primitive>(
    from: Array<T>,
    start: usize,
    to: Array<u8>,
    at: usize,
    count: usize,
) -> Option<usize> {
    encode::<T, LATIN1>(from, start, to, at, count).filter(|&done| done == count)
}

/// Copies the chars before the first one that is above the limit, and counts them.
#[inline(always)]
fn encode<T: Primitive, const LIMIT: u8>(
    from: Array<T>,
    start: usize,
    to: Array<u8>,
    at: usize,
    count: usize,
) -> Option<usize> {
    narrow(from.all().cast().part(start, count)?, to.span(at, count)?, LIMIT)
}

fn to_bytes<'a>(t: &'a Thread, from: Array<u16>, start: usize, count: usize) -> Option<Object<'a>> {
    let chars = from.span(start, count)?;
    let class = t.runtime().primitive(bromo_linker::Primitive::Byte).existing_array_class()?;
    let bytes = Object::allocate_array(t, class.shape(), chars.size())?;
    transfer::copy(chars, bytes.as_array::<u8>()?.all().cast())?;
    Some(bytes)
}

fn get_chars(from: Array<u8>, start: usize, end: usize, to: Array<u16>, at: usize) -> Option<()> {
    let count = end.checked_sub(start)?;
    transfer::copy(from.all().cast().part(start, count)?, to.span(at, count)?)
}

fn has_negatives(bytes: Array<u8>, start: usize, count: usize) -> Option<bool> {
    Some(scan::first_negative(bytes.span(start, count)?).is_some())
}

fn count_positives(bytes: Array<u8>, start: usize, count: usize) -> Option<usize> {
    Some(scan::first_negative(bytes.span(start, count)?).unwrap_or(count))
}

/// The first place where `text` has `pattern`, which must not be empty. Only places that have the pattern's
/// first and last unit are compared.
#[inline(always)]
fn find_pattern<T: Unit + From<P>, P: Unit>(text: Span<T>, pattern: Span<P>) -> Option<usize> {
    let last = pattern.len() - 1;
    let (head, tail) = (T::from(pattern.get(0)), T::from(pattern.get(last)));
    let mut from = 0;
    loop {
        let places = text.len().checked_sub(from + last)?;
        let (heads, tails) = (text.part(from, places)?, text.part(from + last, places)?);
        let at = from + scan::position_in_both(heads, head, tails, tail)?;
        let candidate = text.part(at, pattern.len())?;
        if candidate.iter().zip(pattern.iter()).all(|(unit, wanted)| unit == T::from(wanted)) {
            return Some(at);
        }
        from = at + 1;
    }
}

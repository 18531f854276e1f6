//! The loops behind `String`, its builders and the charsets. A UTF-16 string keeps its chars in a `byte[]`.

use std::ops::ControlFlow;

use bromo_runtime::Thread;
use bromo_runtime::object::Primitive;

use super::arrays::equal;
use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::{Array, Object};
use super::pieces::{self, Run};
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
fn latin1_hash(t: &Thread, value: Array<u8>) -> Option<u32> {
    hash::of_unsigned_bytes(t, 0, value.run())
}

fn utf16_hash(t: &Thread, value: Array<u8>) -> Option<u32> {
    hash::of(t, 0, value.run().cast::<u16>())
}

#[inline(always)]
fn compare<T: Unit>(t: &Thread, a: Array<u8>, b: Array<u8>) -> Option<i32> {
    let (a, b) = (a.run().cast::<T>(), b.run().cast::<T>());
    let by_length = a.span.len() as i32 - b.span.len() as i32;
    let by_unit = pieces::find(
        t,
        (a, b),
        #[inline(always)]
        |(a, b), _| scan::mismatch(a, b).map(|at| i32::from(a.get(at).into()) - i32::from(b.get(at).into())),
    );
    Some(by_unit.unwrap_or(by_length))
}

#[inline(always)]
fn index_of_unit<T: Unit>(
    t: &Thread,
    units: Run<T>,
    unit: T,
    from: usize,
    to: usize,
) -> Option<Option<usize>> {
    let found = pieces::find(
        t,
        units.range(from, to)?,
        #[inline(always)]
        move |piece, at| Some(at + scan::position(piece, unit)?),
    );
    Some(found.map(|at| from + at))
}

fn latin1_index_of_char(
    t: &Thread,
    value: Array<u8>,
    unit: u8,
    from: usize,
    to: usize,
) -> Option<Option<usize>> {
    index_of_unit(t, value.run(), unit, from, to)
}

fn utf16_index_of_char(
    t: &Thread,
    value: Array<u8>,
    unit: i32,
    from: usize,
    to: usize,
) -> Option<Option<usize>> {
    index_of_unit(t, value.run().cast::<u16>(), unit.try_into().ok()?, from, to)
}

fn index_of<T: Unit + From<P>, P: Unit>(
    t: &Thread,
    text: Array<u8>,
    pattern: Array<u8>,
) -> Option<Option<usize>> {
    let pattern = pattern.run().cast::<P>();
    if pattern.span.len() == 0 { Some(Some(0)) } else { find_pattern(t, text.run().cast::<T>(), pattern, 0) }
}

fn index_of_from<T: Unit + From<P>, P: Unit>(
    t: &Thread,
    text: Array<u8>,
    text_length: usize,
    pattern: Array<u8>,
    pattern_length: usize,
    from: usize,
) -> Option<Option<usize>> {
    let text = text.run().cast::<T>().part(0, text_length).filter(|_| from <= text_length)?;
    let pattern = pattern.run().cast::<P>().part(0, pattern_length).filter(|_| pattern_length > 0)?;
    find_pattern(t, text, pattern, from)
}

/// A source and its target, which are declined if they overlap.
#[inline(always)]
fn apart<'a, T, U: Copy>(from: Run<'a, T>, to: Run<'a, U>) -> Option<(Run<'a, T>, Run<'a, U>)> {
    (!from.span.overlaps(to.span)).then_some((from, to))
}

/// `T` is the element of the array that holds the chars, here and below.
fn inflate<T: Primitive>(
    t: &Thread,
    from: Array<u8>,
    start: usize,
    to: Array<T>,
    at: usize,
    count: usize,
) -> Option<()> {
    let both = apart(from.run().part(start, count)?, to.run().cast::<u16>().part(at, count)?)?;
    pieces::each(
        t,
        both,
        #[inline(always)]
        |(from, to)| widen(from, to),
    )
}

/// The releases differ in what they return for a char that is not Latin-1.
fn compress<T: Primitive>(
    t: &Thread,
    from: Array<T>,
    start: usize,
    to: Array<u8>,
    at: usize,
    count: usize,
) -> Option<usize> {
    encode::<T, LATIN1>(t, from, start, to, at, count).filter(|&done| done == count)
}

/// Copies the chars before the first one that is above the limit, and counts them.
#[inline(always)]
fn encode<T: Primitive, const LIMIT: u8>(
    t: &Thread,
    from: Array<T>,
    start: usize,
    to: Array<u8>,
    at: usize,
    count: usize,
) -> Option<usize> {
    let both = apart(from.run().cast::<u16>().part(start, count)?, to.run().part(at, count)?)?;
    let stop = pieces::find(
        t,
        both,
        #[inline(always)]
        |(from, to), at| match narrow(from, to, LIMIT) {
            Some(done) if done == from.len() => None,
            done => Some(done.map(|done| at + done)),
        },
    );
    stop.unwrap_or(Some(count))
}

fn to_bytes<'a>(t: &'a Thread, from: Array<u16>, start: usize, count: usize) -> Option<Object<'a>> {
    let chars = from.span(start, count)?;
    let class = t.runtime().primitive(bromo_linker::Primitive::Byte).existing_array_class()?;
    let bytes = Object::allocate_array(t, class.shape(), chars.size())?;
    transfer::copy(chars, bytes.as_array::<u8>()?.all().cast())?;
    Some(bytes)
}

fn get_chars(t: &Thread, from: Array<u8>, start: usize, end: usize, to: Array<u16>, at: usize) -> Option<()> {
    let from = from.run().cast::<u16>().range(start, end)?;
    let to = to.run().part(at, from.span.len())?;
    pieces::each(
        t,
        (from, to),
        #[inline(always)]
        |(from, to)| transfer::copy(from, to),
    )
}

#[inline(always)]
fn first_negative(t: &Thread, bytes: Run<u8>) -> Option<usize> {
    pieces::find(
        t,
        bytes,
        #[inline(always)]
        |piece, at| Some(at + scan::first_negative(piece)?),
    )
}

fn has_negatives(t: &Thread, bytes: Array<u8>, start: usize, count: usize) -> Option<bool> {
    Some(first_negative(t, bytes.run().part(start, count)?).is_some())
}

fn count_positives(t: &Thread, bytes: Array<u8>, start: usize, count: usize) -> Option<usize> {
    Some(first_negative(t, bytes.run().part(start, count)?).unwrap_or(count))
}

/// The first place at or after `from` where `text` has `pattern`, which must not be empty. A pattern that takes
/// more than a piece to compare is declined.
#[inline(always)]
fn find_pattern<T: Unit + From<P>, P: Unit>(
    t: &Thread,
    mut text: Run<T>,
    mut pattern: Run<P>,
    mut from: usize,
) -> Option<Option<usize>> {
    if pattern.span.len() > pieces::BYTES {
        return None;
    }
    loop {
        match search_a_piece(text.span, pattern.span, from) {
            ControlFlow::Break(found) => return Some(found),
            ControlFlow::Continue(next) => from = next,
        }
        std::hint::cold_path();
        (text, pattern) = pieces::poll(t, (text, pattern));
    }
}

/// Gives the answer, or the place to go on from once it has looked at about a piece of units. Only places that have the
/// pattern's first and last unit are compared.
#[inline(always)]
fn search_a_piece<T: Unit + From<P>, P: Unit>(
    text: Span<T>,
    pattern: Span<P>,
    mut from: usize,
) -> ControlFlow<Option<usize>, usize> {
    /// What it costs to begin a scan, in units.
    const RESTART: usize = 16;
    let last = pattern.len() - 1;
    let (head, tail) = (T::from(pattern.get(0)), T::from(pattern.get(last)));
    let places = text.len().saturating_sub(last);
    // Each comparison brings this nearer.
    let mut end = from + pieces::BYTES;
    while from < end.min(places) {
        let count = end.min(places) - from;
        let part = |start, len| text.part(start, len).expect("the pattern fits at each place");
        let Some(skipped) = scan::position_in_both(part(from, count), head, part(from + last, count), tail)
        else {
            from += count;
            break;
        };
        let candidate = part(from + skipped, pattern.len());
        if candidate.iter().zip(pattern.iter()).all(|(unit, wanted)| unit == T::from(wanted)) {
            return ControlFlow::Break(Some(from + skipped));
        }
        from += skipped + 1;
        end = end.saturating_sub(pattern.len() + RESTART);
    }
    if from < places { ControlFlow::Continue(from) } else { ControlFlow::Break(None) }
}

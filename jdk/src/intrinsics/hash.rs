//! The hash of strings and arrays: each element is added to 31 times the hash of those before it.

use bromo_runtime::Thread;
use bromo_runtime::shared::Shared;

use super::pieces::{self, Direction, Run};
use crate::arch::kernels::hash::{Element, hash_prefix};
use crate::span::Span;

/// The powers of 31, for the steps of up to eight elements that are taken here.
const POWERS: [u32; 9] = {
    let mut powers = [1u32; 9];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1].wrapping_mul(31);
        exponent += 1;
    }
    powers
};

/// From this many bytes on, vectors are quicker than words.
const LONG: usize = 128;

/// The hash of a text of `count` elements whose own hash is `more`, behind one whose hash is `hash`.
#[inline(always)]
fn append(hash: u32, count: usize, more: u32) -> u32 {
    hash.wrapping_mul(POWERS[count]).wrapping_add(more)
}

/// Continues `hash` over some elements of an array.
#[inline(always)]
pub fn of<T: Element>(t: &Thread, hash: u32, elements: Run<T>) -> Option<u32> {
    pieces::fold(
        t,
        elements,
        Direction::Forward,
        hash,
        #[inline(always)]
        |hash, piece| Some(of_piece(hash, piece)),
    )
}

/// As [`of`], but quicker for the short strings that most keys are.
#[inline(always)]
pub fn of_unsigned_bytes(t: &Thread, hash: u32, bytes: Run<u8>) -> Option<u32> {
    if bytes.span.len() >= LONG { of(t, hash, bytes) } else { Some(of_few_bytes(hash, bytes.span)) }
}

#[inline(always)]
fn of_piece<T: Element>(hash: u32, elements: Span<T>) -> u32 {
    let (hash, elements) = hash_prefix(hash, elements);
    let next = |hash, element: T| append(hash, 1, element.into() as u32);
    let (fours, rest) = elements.chunks::<[T; 4]>();
    let hash = fours.iter().fold(hash, |hash, four| append(hash, 4, four.into_iter().fold(0, next)));
    rest.iter().fold(hash, next)
}

#[inline(always)]
fn of_few_bytes(mut hash: u32, bytes: Span<u8>) -> u32 {
    /// Neighbours are joined in pairs, then in fours, and neither overflows its lane.
    fn of_word(word: u64) -> u32 {
        const BYTES: u64 = 0x00ff_00ff_00ff_00ff;
        const PAIRS: u64 = 0x0000_ffff_0000_ffff;
        let pairs = (word & BYTES) * 31 + (word >> 8 & BYTES);
        let fours = (pairs & PAIRS) * (31 * 31) + (pairs >> 16 & PAIRS);
        append(fours as u32, 4, (fours >> 32) as u32)
    }

    let (words, rest) = bytes.chunks::<u64>();
    for word in words.iter() {
        hash = append(hash, 8, of_word(word));
    }
    // SAFETY: the bytes before the end of a span can be read.
    let last = unsafe { u64::load(bytes.end() - 8, 0) };
    // Zeroes before the rest add nothing.
    append(hash, rest.len(), of_word(last & !(u64::MAX >> (8 * rest.len()))))
}

//! The hash of strings and arrays: each element is added to 31 times the hash of those before it.

use std::arch::x86_64::*;

use bromo_runtime::memory::Address;
use bromo_runtime::object::Primitive;
use bromo_runtime::shared::Shared;

use super::span::Span;

/// What a hash is made of.
pub trait Element: Primitive + Into<i32> {
    /// Loads eight and makes them `int`s.
    ///
    /// # Safety
    /// They must be in an array, and the processor must have AVX2.
    unsafe fn eight(base: Address, index: usize) -> __m256i;
}

macro_rules! elements {
    ($($type:ty: $instruction:literal;)*) => {$(
        impl Element for $type {
            #[inline]
            #[target_feature(enable = "avx2")]
            unsafe fn eight(base: Address, index: usize) -> __m256i {
                let ints;
                // SAFETY: the caller's promise. Assembly may race with writers, and the heap does not fault.
                unsafe {
                    std::arch::asm!(concat!($instruction, " {}, [{} + {} * {}]"), lateout(ymm_reg) ints,
                        in(reg) base.0, in(reg) index, const size_of::<Self>(),
                        options(readonly, nostack, preserves_flags));
                }
                ints
            }
        }
    )*};
}

elements! {
    u8: "vpmovzxbd";
    i8: "vpmovsxbd";
    u16: "vpmovzxwd";
    i16: "vpmovsxwd";
    i32: "vmovdqu";
}

/// How many hashes a long span is split into, by the index of each element modulo this.
const LANES: usize = 32;

const POWERS: [u32; LANES + 1] = {
    let mut powers = [1u32; LANES + 1];
    let mut exponent = 1;
    while exponent <= LANES {
        powers[exponent] = powers[exponent - 1].wrapping_mul(31);
        exponent += 1;
    }
    powers
};

/// The hash of a text of `count` elements whose own hash is `more`, behind one whose hash is `hash`.
#[inline(always)]
fn append(hash: u32, count: usize, more: u32) -> u32 {
    hash.wrapping_mul(POWERS[count]).wrapping_add(more)
}

/// The elements are those of an array.
#[inline(always)]
pub fn of<T: Element>(mut hash: u32, mut elements: Span<T>) -> u32 {
    if elements.len() >= 2 * LANES && is_x86_feature_detected!("avx2") {
        let rows;
        (rows, elements) = elements.split_at(elements.len() / LANES * LANES);
        // SAFETY: the processor has AVX2.
        hash = unsafe { in_lanes(hash, rows) };
    }
    let next = |hash, element: T| append(hash, 1, element.into() as u32);
    let (fours, rest) = elements.chunks::<[T; 4]>();
    let hash = fours.iter().fold(hash, |hash, four| append(hash, 4, four.into_iter().fold(0, next)));
    rest.iter().fold(hash, next)
}

/// Takes only whole rows of `LANES` elements.
#[target_feature(enable = "avx2")]
fn in_lanes<T: Element>(hash: u32, elements: Span<T>) -> u32 {
    let step = _mm256_set1_epi32(POWERS[LANES] as i32);
    let mut lanes = [_mm256_setzero_si256(); LANES / 8];
    lanes[LANES / 8 - 1] = _mm256_setr_epi32(0, 0, 0, 0, 0, 0, 0, hash as i32);
    for row in 0..elements.len() / LANES {
        for (index, lanes) in lanes.iter_mut().enumerate() {
            // SAFETY: the row is in the span.
            let eight = unsafe { T::eight(elements.start() + 8 * index * size_of::<T>(), row * LANES) };
            *lanes = _mm256_add_epi32(_mm256_mullo_epi32(*lanes, step), eight);
        }
    }
    // SAFETY: both are the same 128 bytes of integers.
    let lanes: [u32; LANES] = unsafe { std::mem::transmute(lanes) };
    let weighted = (0..LANES).map(|lane| lanes[lane].wrapping_mul(POWERS[LANES - 1 - lane]));
    weighted.fold(0, u32::wrapping_add)
}

/// As [`of`], but quicker for the short strings that most keys are.
#[inline(always)]
pub fn of_unsigned_bytes(mut hash: u32, bytes: Span<u8>) -> u32 {
    /// Neighbours are joined in pairs, then in fours, and neither overflows its lane.
    fn of_word(word: u64) -> u32 {
        const BYTES: u64 = 0x00ff_00ff_00ff_00ff;
        const PAIRS: u64 = 0x0000_ffff_0000_ffff;
        let pairs = (word & BYTES) * 31 + (word >> 8 & BYTES);
        let fours = (pairs & PAIRS) * (31 * 31) + (pairs >> 16 & PAIRS);
        append(fours as u32, 4, (fours >> 32) as u32)
    }

    if bytes.len() >= 4 * LANES {
        return of(hash, bytes);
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

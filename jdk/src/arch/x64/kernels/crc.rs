//! Cyclic redundancy checks, by carry-less multiplication.
//!
//! A CRC is a remainder of polynomials, so a block may be dropped if its product with xⁿ is added to the block that
//! lies n bits later. `POLYNOMIAL` is reflected, as the messages are: the lowest bit is the highest power.

use std::arch::x86_64::*;
use std::mem::transmute;

use bromo_runtime::shared::Shared;

use crate::arch::crc_tables::{CASTAGNOLI, REMAINDERS, times_power_of_x};
use crate::span::Span;

/// From this many bytes on, wide vectors are worth joining their lanes.
const LONG: usize = 512;

const fn vector(low: u64, high: u64) -> __m128i {
    // SAFETY: both are any 16 bytes.
    unsafe { transmute([low, high]) }
}

/// The factors that move the halves of a block forward by so many bytes.
const fn factors(polynomial: u32, distance: usize) -> __m128i {
    let low = times_power_of_x(polynomial, 1 << 31, 8 * distance + 32);
    let high = times_power_of_x(polynomial, 1 << 31, 8 * distance - 32);
    // A product of reflected numbers comes out one place too low.
    vector((low as u64) << 1, (high as u64) << 1)
}

/// `None` if the processor lacks the instructions.
#[inline]
pub fn update<const POLYNOMIAL: u32>(remainder: u32, bytes: Span<u8>) -> Option<u32> {
    let present = is_x86_feature_detected!("pclmulqdq") && is_x86_feature_detected!("sse4.2");
    // SAFETY: the processor has them.
    present.then(|| unsafe { divide::<POLYNOMIAL>(remainder, bytes) })
}

/// Folds whole blocks into one, and then divides that and the rest a word at a time.
#[target_feature(enable = "pclmulqdq,sse4.2")]
fn divide<const POLYNOMIAL: u32>(mut remainder: u32, mut bytes: Span<u8>) -> u32 {
    let of_word = |word: u64| {
        if POLYNOMIAL == CASTAGNOLI {
            return _mm_crc32_u64(0, word) as u32;
        }
        let parts = REMAINDERS.iter().zip(word.to_le_bytes());
        parts.fold(0, |sum, (table, byte)| sum ^ table[usize::from(byte)])
    };
    // Zeroes before a short word add nothing.
    let next = |remainder: u32, word: u64, bits: u32| {
        of_word((word ^ u64::from(remainder)) << (64 - bits)) ^ remainder.unbounded_shr(bits)
    };
    if bytes.len() >= 64 {
        let blocks;
        (blocks, bytes) = bytes.chunks();
        let block = fold_blocks::<POLYNOMIAL>(remainder, blocks);
        remainder = next(of_word(_mm_cvtsi128_si64(block) as u64), _mm_extract_epi64::<1>(block) as u64, 64);
    }
    let (words, rest) = bytes.chunks::<u64>();
    remainder = words.iter().fold(remainder, |remainder, word| next(remainder, word, 64));
    if rest.len() == 0 {
        return remainder;
    }
    next(
        remainder,
        rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(byte)),
        8 * rest.len() as u32,
    )
}

/// One block that leaves the same remainder as at least four do after `remainder`.
#[target_feature(enable = "pclmulqdq")]
fn fold_blocks<const POLYNOMIAL: u32>(remainder: u32, blocks: Span<__m128i>) -> __m128i {
    let fold = |block, factors, later| {
        let (low, high) =
            (_mm_clmulepi64_si128::<0x00>(block, factors), _mm_clmulepi64_si128::<0x11>(block, factors));
        _mm_xor_si128(_mm_xor_si128(low, later), high)
    };
    let fold_row = |lanes: [_; 4], row: [_; 4]| {
        [0, 1, 2, 3].map(|lane| fold(lanes[lane], const { factors(POLYNOMIAL, 64) }, row[lane]))
    };
    let (mut rows, rest) = blocks.chunks::<[__m128i; 4]>();
    let mut lanes = rows.get(0);
    let remainder = _mm_cvtsi32_si128(remainder as i32);
    if rows.size() >= LONG && is_x86_feature_detected!("vpclmulqdq") && is_x86_feature_detected!("avx2") {
        let wide;
        (wide, rows) = rows.chunks();
        // SAFETY: the processor has the instructions.
        let [first, second] = unsafe { fold_wide::<POLYNOMIAL>(remainder, wide) };
        lanes = fold_row(first, second);
    } else {
        lanes[0] = _mm_xor_si128(lanes[0], remainder);
        rows = rows.split_at(1).1;
    }
    for row in rows.iter() {
        lanes = fold_row(lanes, row);
    }
    let [first, later @ ..] = lanes;
    later
        .into_iter()
        .chain(rest.iter())
        .fold(first, |block, later| fold(block, const { factors(POLYNOMIAL, 16) }, later))
}

/// Folds all rows into the last.
#[target_feature(enable = "vpclmulqdq,avx2")]
fn fold_wide<const POLYNOMIAL: u32>(remainder: __m128i, rows: Span<[__m256i; 4]>) -> [[__m128i; 4]; 2] {
    assert!(rows.len() > 0);
    let factors = _mm256_broadcastsi128_si256(const { factors(POLYNOMIAL, 128) });
    // SAFETY: the rows are in the span, and the result has the bytes of one.
    unsafe {
        let mut lanes = <[__m256i; 4]>::load(rows.start(), 0);
        lanes[0] = _mm256_xor_si256(lanes[0], _mm256_zextsi128_si256(remainder));
        for index in 1..rows.len() {
            let row = <[__m256i; 4]>::load(rows.start(), 128 * index);
            for (lane, later) in lanes.iter_mut().zip(row) {
                let low = _mm256_clmulepi64_epi128::<0x00>(*lane, factors);
                let high = _mm256_clmulepi64_epi128::<0x11>(*lane, factors);
                *lane = _mm256_xor_si256(_mm256_xor_si256(low, later), high);
            }
        }
        transmute(lanes)
    }
}

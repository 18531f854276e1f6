//! Shortening a message without changing its CRC, by carry-less multiplication.
//!
//! A CRC is a remainder of polynomials, so a block may be dropped if its product with xⁿ is added to the block that
//! lies n bits later. `POLYNOMIAL` is reflected, as the messages are: the lowest bit is the highest power.

use std::arch::x86_64::*;
use std::mem::transmute;

use bromo_runtime::shared::Shared;

use super::span::Span;

/// From this many bytes on, wide vectors are worth joining their lanes.
const LONG: usize = 512;

/// The factors that move the halves of a block forward by so many bytes.
const fn factors(polynomial: u32, distance: usize) -> __m128i {
    const fn power_of_x(polynomial: u32, mut exponent: usize) -> u64 {
        let mut power = 1 << 31;
        while exponent > 0 {
            power = if power & 1 == 0 { power >> 1 } else { power >> 1 ^ polynomial };
            exponent -= 1;
        }
        // A product of reflected numbers comes out one place too low.
        (power as u64) << 1
    }
    // SAFETY: both are any 16 bytes.
    unsafe {
        transmute([power_of_x(polynomial, 8 * distance + 32), power_of_x(polynomial, 8 * distance - 32)])
    }
}

/// One block that leaves the same remainder as the whole blocks of `bytes` do after `remainder`, and the bytes that
/// follow those. There must be at least four. `None` if the processor lacks the instruction.
pub fn fold<const POLYNOMIAL: u32>(remainder: u32, bytes: Span<u8>) -> Option<([u8; 16], Span<u8>)> {
    if !is_x86_feature_detected!("pclmulqdq") {
        return None;
    }
    let (blocks, rest) = bytes.chunks();
    // SAFETY: the processor has the instruction, and a block is any 16 bytes.
    Some((unsafe { transmute::<__m128i, [u8; 16]>(fold_blocks::<POLYNOMIAL>(remainder, blocks)) }, rest))
}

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
    let (mut lanes, remainder) = (rows.get(0), _mm_cvtsi32_si128(remainder as i32));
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

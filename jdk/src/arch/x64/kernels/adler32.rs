//! Adler-32 over rows of 32 bytes, with AVX2.
//!
//! A row adds its bytes to the low sum. To the high sum it adds 32 times the low sum before it, and each byte times
//! its distance from the row's end. The lanes gather those three terms over a run of rows.

use std::arch::x86_64::*;
use std::mem::transmute;

use bromo_runtime::shared::Shared;

use crate::span::Span;

pub type Row = [u8; 32];

/// Gives the low and the high sum after the rows, or `None` if the processor lacks the instructions.
#[inline]
pub fn add_rows<const MODULUS: u64>(low: u64, high: u64, rows: Span<Row>) -> Option<(u64, u64)> {
    // SAFETY: the processor has AVX2.
    is_x86_feature_detected!("avx2").then(|| unsafe { in_lanes::<MODULUS>(low, high, rows) })
}

#[target_feature(enable = "avx2")]
fn in_lanes<const MODULUS: u64>(mut low: u64, mut high: u64, mut rows: Span<Row>) -> (u64, u64) {
    /// No lane overflows in so many rows: the largest takes 8 * 255 for each pair of them.
    const RUN: usize = 1024;
    // SAFETY: both are any 32 bytes.
    let weights: __m256i = unsafe { transmute(std::array::from_fn::<u8, 32, _>(|index| 32 - index as u8)) };
    // SAFETY: both are any 32 bytes.
    let total =
        |lanes| unsafe { transmute::<__m256i, [u32; 8]>(lanes) }.into_iter().map(u64::from).sum::<u64>();
    let zero = _mm256_setzero_si256();
    while rows.len() > 0 {
        let run;
        (run, rows) = rows.split_at(rows.len().min(RUN));
        let (mut plain, mut earlier, mut weighted) = (zero, zero, zero);
        for index in 0..run.len() {
            // SAFETY: the row is in the span.
            let row = unsafe { __m256i::load(run.start(), 32 * index) };
            earlier = _mm256_add_epi32(earlier, plain);
            plain = _mm256_add_epi32(plain, _mm256_sad_epu8(row, zero));
            let pairs = _mm256_maddubs_epi16(row, weights);
            weighted = _mm256_add_epi32(weighted, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
        }
        high = (high + low * run.size() as u64 + 32 * total(earlier) + total(weighted)) % MODULUS;
        low = (low + total(plain)) % MODULUS;
    }
    (low, high)
}

//! The hash of long strings and arrays, with AVX2.
//!
//! The hash is a polynomial in 31. Each lane evaluates the part that has every 32nd element, as a polynomial in 31³².
//! At the end the lanes are weighted by their places in a row, and summed. All arithmetic is modulo 2³².

use std::arch::x86_64::*;

use bromo_runtime::memory::Address;
use bromo_runtime::object::Primitive;

use crate::span::Span;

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

/// Continues `hash` over as many of the first elements as is worth while, and gives the others back.
/// The elements are those of an array.
#[inline(always)]
pub fn hash_prefix<T: Element>(hash: u32, elements: Span<T>) -> (u32, Span<T>) {
    if elements.len() >= 2 * LANES && is_x86_feature_detected!("avx2") {
        let (rows, rest) = elements.split_at(elements.len() / LANES * LANES);
        // SAFETY: the processor has AVX2.
        (unsafe { in_lanes(hash, rows) }, rest)
    } else {
        (hash, elements)
    }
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

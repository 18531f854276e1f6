//! The hash of strings and arrays: each element is added to 31 times the hash of those before it.

use std::arch::x86_64::*;

use bromo_runtime::object::Primitive;

use super::heap::Span;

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

#[inline(always)]
pub fn of<T: Primitive + Into<i32>>(hash: u32, elements: &[T]) -> u32 {
    if elements.len() >= 2 * LANES && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        unsafe { in_lanes(hash, elements) }
    } else {
        in_fours(hash, elements)
    }
}

#[inline(always)]
fn in_fours<T: Primitive + Into<i32>>(hash: u32, elements: &[T]) -> u32 {
    let in_turn =
        |hash, elements: &[T]| elements.iter().fold(hash, |hash, &e| append(hash, 1, e.into() as u32));
    let (fours, rest) = elements.as_chunks::<4>();
    in_turn(fours.iter().fold(hash, |hash, four| append(hash, 4, in_turn(0, four))), rest)
}

#[target_feature(enable = "avx2")]
fn in_lanes<T: Primitive + Into<i32>>(hash: u32, elements: &[T]) -> u32 {
    let (rows, rest) = elements.as_chunks::<LANES>();
    let step = _mm256_set1_epi32(POWERS[LANES] as i32);
    let mut lanes = [_mm256_setzero_si256(); LANES / 8];
    lanes[LANES / 8 - 1] = _mm256_setr_epi32(0, 0, 0, 0, 0, 0, 0, hash as i32);
    for row in rows {
        for (lanes, eight) in lanes.iter_mut().zip(row.as_chunks::<8>().0) {
            let [a, b, c, d, e, f, g, h] = *eight;
            let eight = _mm256_setr_epi32(
                a.into(),
                b.into(),
                c.into(),
                d.into(),
                e.into(),
                f.into(),
                g.into(),
                h.into(),
            );
            *lanes = _mm256_add_epi32(_mm256_mullo_epi32(*lanes, step), eight);
        }
    }
    // SAFETY: both are the same 128 bytes of integers.
    let lanes: [u32; LANES] = unsafe { std::mem::transmute(lanes) };
    let weighted = (0..LANES).map(|lane| lanes[lane].wrapping_mul(POWERS[LANES - 1 - lane]));
    in_fours(weighted.fold(0, u32::wrapping_add), rest)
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
        return of(hash, bytes.read());
    }
    let (words, rest) = bytes.read().as_chunks::<8>();
    for &word in words {
        hash = append(hash, 8, of_word(u64::from_le_bytes(word)));
    }
    // SAFETY: the bytes before the end of a span can be read.
    let last = unsafe { (bytes.end() - 8).as_ptr::<u64>().read_unaligned() };
    // Zeroes before the rest add nothing.
    append(hash, rest.len(), of_word(last & !(u64::MAX >> (8 * rest.len()))))
}

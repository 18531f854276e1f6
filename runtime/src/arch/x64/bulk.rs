//! Long copies and fills, with the widest vectors that the processor has. [`shared::bulk`](crate::shared::bulk) has the
//! short ones, the loops and the conditions.

use std::arch::asm;
use std::arch::x86_64::{__m128i, __m256i, _mm_set1_epi64x, _mm256_set1_epi64x};

use super::access::Vector;
use crate::memory::Address;
use crate::shared::bulk::{copy_ends, copy_rows, fill_ends, fill_with};
use crate::shared::{Shared, guarded};

/// A vector that repeats `word`.
#[inline(always)]
pub fn splat(word: u64) -> Vector {
    // SAFETY: every x86-64 processor has SSE2.
    unsafe { _mm_set1_epi64x(word as i64) }
}

/// For more than 64 bytes.
#[inline(never)]
pub unsafe fn copy_long(from: Address, to: Address, size: usize) {
    #[target_feature(enable = "avx2")]
    unsafe fn wide(from: Address, to: Address, size: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match size {
                ..=128 => copy_ends::<[__m256i; 2]>(from, to, size),
                129..=256 => copy_ends::<[__m256i; 4]>(from, to, size),
                _ => copy_rows::<__m256i>(from, to, size),
            }
        }
    }
    // SAFETY: the caller's promise, and the processor has what is used.
    unsafe {
        if is_x86_feature_detected!("avx2") {
            wide(from, to, size)
        } else {
            copy_rows::<__m128i>(from, to, size)
        }
    }
}

/// For at least 256 bytes.
#[inline(never)]
pub unsafe fn fill_long(start: Address, size: usize, word: u64) {
    /// From this size on, `rep stosq` makes up for its start-up cost.
    const STRING_INSTRUCTION_FROM: usize = 16 << 10;

    #[target_feature(enable = "avx2")]
    unsafe fn wide(start: Address, size: usize, word: u64) {
        let pattern = _mm256_set1_epi64x(word as i64);
        let skipped = 32 - start.0 % 32;
        // SAFETY: the caller's promise.
        unsafe {
            pattern.store(start, 0);
            fill_with(start + skipped, size - skipped, [pattern; 4]);
        }
    }

    // SAFETY: the caller's promise, and the processor has what is used.
    unsafe {
        if size >= STRING_INSTRUCTION_FROM {
            let aligned = start.align_up(8);
            fill_ends(start, size, word);
            asm!(guarded!("rep stosq"), inout("rdi") aligned.0 => _, inout("rcx") (start + size - aligned) / 8 => _,
                in("rax") word, options(nostack, preserves_flags));
        } else if is_x86_feature_detected!("avx2") {
            wide(start, size, word)
        } else {
            fill_with(start, size, [splat(word); 4])
        }
    }
}

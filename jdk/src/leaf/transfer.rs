//! Writing spans: filling, and copying between bytes and chars.

use std::arch::x86_64::*;

use bromo_runtime::memory::Address;
use bromo_runtime::object::Primitive;

use super::heap::Span;

/// Covers `len` elements with steps of the first width that fits. The last step may overlap the one before.
macro_rules! in_steps {
    ($len:expr, |$at:ident| { $($width:literal => $step:expr,)* }) => {
        $(if $len >= $width {
            let last = $len - $width;
            let mut $at = 0;
            while $at < last {
                $step;
                $at += $width;
            }
            $at = last;
            $step;
        } else)* {}
    };
}

#[inline(always)]
unsafe fn get<T>(at: Address) -> T {
    // SAFETY: the caller passes readable bytes.
    unsafe { at.as_ptr::<T>().read_unaligned() }
}

#[inline(always)]
unsafe fn put<T>(at: Address, value: T) {
    // SAFETY: the caller passes writable bytes.
    unsafe { at.as_ptr::<T>().write_unaligned(value) }
}

/// Makes each byte a char. Declines spans that overlap or differ in length.
#[inline(always)]
pub fn widen(from: Span<u8>, to: Span<u16>) -> Option<()> {
    let len = Some(from.len()).filter(|&len| len == to.len() && !from.overlaps(to))?;
    let (from, to) = (from.start(), to.start());
    // SAFETY: every step lies within both spans.
    unsafe {
        let low = |bytes| _mm_unpacklo_epi8(bytes, _mm_setzero_si128());
        in_steps!(len, |at| {
            16 => {
                let bytes = get(from + at);
                put(to + 2 * at, [low(bytes), _mm_unpackhi_epi8(bytes, _mm_setzero_si128())])
            },
            4 => put(to + 2 * at, _mm_cvtsi128_si64(low(_mm_cvtsi32_si128(get(from + at))))),
            1 => put(to + 2 * at, u16::from(get::<u8>(from + at))),
        });
    }
    Some(())
}

/// The inverse of [`widen`], for chars below 256.
#[inline(always)]
pub fn narrow(from: Span<u16>, to: Span<u8>) -> Option<()> {
    let len = Some(from.len()).filter(|&len| len == to.len() && !from.overlaps(to))?;
    let (from, to) = (from.start(), to.start());
    // SAFETY: every step lies within both spans.
    unsafe {
        in_steps!(len, |at| {
            16 => put(to + at, _mm_packus_epi16(get(from + 2 * at), get(from + 2 * at + 16))),
            4 => {
                let chars = _mm_cvtsi64_si128(get(from + 2 * at));
                put(to + at, _mm_cvtsi128_si32(_mm_packus_epi16(chars, chars)))
            },
            1 => put(to + at, get::<u8>(from + 2 * at)),
        });
    }
    Some(())
}

/// # Safety
/// `value` must be fit for the array, and a reference needs its cards marked.
#[inline(always)]
pub unsafe fn fill_unchecked<T: Copy>(span: Span<T>, value: T) {
    #[target_feature(enable = "avx2")]
    unsafe fn fill_wide(start: Address, size: usize, word: i64) {
        let pattern = _mm256_set1_epi64x(word);
        // SAFETY: the caller passes at least 128 writable bytes, which start and end at an element.
        unsafe {
            put(start, pattern);
            let mut at = (start + 32).align_down(32);
            while at + 128 < start + size {
                put(at, [pattern; 4]);
                at = at + 128;
            }
            put(start + size - 128, [pattern; 4]);
        }
    }

    let (start, size) = (span.start(), span.size());
    // SAFETY: every step lies within the span, and starts at an element.
    unsafe {
        let word: i64 = get(Address::of(&[value; 8]));
        if size >= 2048 && word == i64::from_ne_bytes([word as u8; 8]) {
            return start.fill(word as u8, size);
        } else if size >= 256 && is_x86_feature_detected!("avx2") {
            return fill_wide(start, size, word);
        }
        in_steps!(size, |at| {
            16 => put(start + at, _mm_set1_epi64x(word)),
            8 => put(start + at, word),
            4 => put(start + at, word as u32),
            2 => put(start + at, word as u16),
            1 => put(start + at, word as u8),
        });
    }
}

#[inline(always)]
pub fn fill<T: Primitive>(span: Span<T>, value: T) {
    // SAFETY: an array of primitives can hold any value.
    unsafe { fill_unchecked(span, value) }
}

/// Declines spans that differ in length.
#[inline(always)]
pub fn copy<T: Primitive>(from: Span<T>, to: Span<T>) -> Option<()> {
    // SAFETY: both spans have that many bytes.
    (from.len() == to.len())
        .then(|| unsafe { bromo_runtime::memory::copy(from.start(), to.start(), to.size()) })
}

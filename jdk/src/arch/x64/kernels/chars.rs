//! Copying between bytes and chars, with SSE2.

use std::arch::x86_64::*;

use bromo_runtime::shared::Shared;

use crate::span::Span;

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

/// Makes each byte a char. Declines spans that overlap or differ in length.
#[inline(always)]
pub fn widen(from: Span<u8>, to: Span<u16>) -> Option<()> {
    let len = from.len();
    if len != to.len() || from.overlaps(to) {
        return None;
    }
    let (from, to) = (from.start(), to.start());
    // SAFETY: every step lies within both spans.
    unsafe {
        let low = |bytes| _mm_unpacklo_epi8(bytes, _mm_setzero_si128());
        in_steps!(len, |at| {
            16 => {
                let bytes = __m128i::load(from, at);
                [low(bytes), _mm_unpackhi_epi8(bytes, _mm_setzero_si128())].store(to, 2 * at)
            },
            4 => _mm_cvtsi128_si64(low(_mm_cvtsi32_si128(i32::load(from, at)))).store(to, 2 * at),
            1 => u16::from(u8::load(from, at)).store(to, 2 * at),
        });
    }
    Some(())
}

/// The inverse of [`widen`], up to the first char above `limit`, which is 0x7f or 0xff. Counts the bytes written.
///
/// What is written is what was checked, even if another thread changes the chars.
#[inline(always)]
pub fn narrow(from: Span<u16>, to: Span<u8>, limit: u8) -> Option<usize> {
    let len = from.len();
    if len != to.len() || from.overlaps(to) {
        return None;
    }
    let (from, to) = (from.start(), to.start());
    let excess = !u16::from(limit);
    // SAFETY: every step lies within both spans.
    unsafe {
        // The sum sets the top bit of each char that is too large.
        let bias = _mm_set1_epi16(0x7fff - i16::from(limit));
        let fit = |chars| _mm_movemask_epi8(_mm_adds_epu16(chars, bias)) & 0xaaaa == 0;
        let stop = 'steps: {
            in_steps!(len, |at| {
                32 => {
                    let [a, b, c, d] = <[__m128i; 4]>::load(from, 2 * at);
                    if !fit(_mm_or_si128(_mm_or_si128(a, b), _mm_or_si128(c, d))) {
                        break 'steps at;
                    }
                    [_mm_packus_epi16(a, b), _mm_packus_epi16(c, d)].store(to, at)
                },
                4 => {
                    let four = u64::load(from, 2 * at);
                    if four & (u64::from(excess) * 0x0001_0001_0001_0001) != 0 {
                        break 'steps at;
                    }
                    let chars = _mm_cvtsi64_si128(four as i64);
                    _mm_cvtsi128_si32(_mm_packus_epi16(chars, chars)).store(to, at)
                },
            });
            if len < 4 { 0 } else { len }
        };
        for at in stop..len {
            let char = u16::load(from, 2 * at);
            if char & excess != 0 {
                return Some(at);
            }
            (char as u8).store(to, at);
        }
    }
    Some(len)
}

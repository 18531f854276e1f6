//! Steps of the arithmetic of `BigInteger` and `Math`.

use std::arch::x86_64::*;

use bromo_runtime::memory::Address;
use bromo_runtime::shared::Shared;

/// Adds `a * b` to a number of 192 bits, and gives the parts of the sum.
#[inline(always)]
pub fn add_product(low: u128, mut high: u64, a: u64, b: u64) -> (u128, u64) {
    let (mut low, mut middle) = (low as u64, (low >> 64) as u64);
    // SAFETY: it touches only these registers. The compiler's own code for it takes twice as long.
    unsafe {
        std::arch::asm!(
            "mul {b}", "add {low}, rax", "adc {middle}, rdx", "adc {high}, 0",
            b = in(reg) b, low = inout(reg) low, middle = inout(reg) middle, high = inout(reg) high,
            inout("rax") a => _, out("rdx") _, options(pure, nomem, nostack),
        );
    }
    (u128::from(middle) << 64 | u128::from(low), high)
}

/// Writes the four words at `to + offset`. Each is cut from two neighbours of the five words at `from + offset`, at
/// `left` bits into the first. All are read before any is written.
///
/// # Safety
/// Those words must be in arrays.
#[inline(always)]
pub unsafe fn funnel_shift_four(to: Address, from: Address, offset: usize, left: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        let (high, low) = (__m128i::load(from, offset), __m128i::load(from + 4, offset));
        let high = _mm_sll_epi32(high, _mm_cvtsi32_si128(left as i32));
        let low = _mm_srl_epi32(low, _mm_cvtsi32_si128(32 - left as i32));
        _mm_or_si128(high, low).store(to, offset);
    }
}

/// Within one unit in the last place, since the x87 unit computes it with eleven more bits.
#[inline]
pub fn log10(mut x: f64) -> f64 {
    // SAFETY: the instructions touch only `x`, and leave the register stack empty.
    unsafe {
        std::arch::asm!(
            "fldlg2", "fld qword ptr [{0}]", "fyl2x", "fstp qword ptr [{0}]", in(reg) &raw mut x,
            out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
            out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
            options(nostack),
        );
    }
    x
}

//! The instructions behind [`Shared`] and [`Exchange`].

use std::arch::asm;
use std::arch::x86_64::{__m128i, __m256i};

use crate::memory::Address;
use crate::shared::{Exchange, Portable, Shared, guarded};

/// The 16 bytes that every processor of this architecture can move at once.
pub type Vector = __m128i;

macro_rules! scalars {
    ($($($type:ty),+ as $bits:ty: $load:literal, $store:literal, $class:ident;)*) => {$($(
        impl Portable for $type {}

        impl Shared for $type {
            #[inline(always)]
            unsafe fn load(base: Address, offset: usize) -> Self {
                let value: u64;
                // SAFETY: the caller's promise.
                unsafe {
                    asm!(guarded!($load), base = in(reg) base.0, offset = in(reg) offset, value = lateout(reg) value,
                        options(readonly, nostack, preserves_flags));
                }
                Self::from_ne_bytes((value as $bits).to_ne_bytes())
            }

            #[inline(always)]
            unsafe fn store(self, base: Address, offset: usize) {
                let value = <$bits>::from_ne_bytes(self.to_ne_bytes());
                // SAFETY: the caller's promise.
                unsafe {
                    asm!(guarded!($store), base = in(reg) base.0, offset = in(reg) offset, value = in($class) value,
                        options(nostack, preserves_flags));
                }
            }
        }
    )+)*};
}

scalars! {
    u8, i8 as u8: "movzx {value:e}, byte ptr [{base} + {offset}]", "mov [{base} + {offset}], {value}", reg_byte;
    u16, i16 as u16: "movzx {value:e}, word ptr [{base} + {offset}]", "mov [{base} + {offset}], {value:x}", reg;
    u32, i32, f32 as u32: "mov {value:e}, [{base} + {offset}]", "mov [{base} + {offset}], {value:e}", reg;
    u64, i64, f64 as u64: "mov {value}, [{base} + {offset}]", "mov [{base} + {offset}], {value}", reg;
}

/// Each row is a type, the pattern that names its registers, and their displacements.
macro_rules! vectors {
    ($feature:literal $class:ident $move:literal $($type:ty = $parts:tt: $($part:ident $at:literal)+;)*) => {$(
        impl Shared for $type {
            #[inline(always)]
            unsafe fn load(base: Address, offset: usize) -> Self {
                #[inline]
                #[target_feature(enable = $feature)]
                unsafe fn load(base: Address, offset: usize) -> $type {
                    $(let $part;)+
                    // SAFETY: the caller's promise.
                    unsafe {
                        asm!(
                            guarded!($(concat!($move, " {", stringify!($part), "}, [{base} + {offset} + ", $at, "]")),+),
                            base = in(reg) base.0, offset = in(reg) offset, $($part = out($class) $part,)+
                            options(readonly, nostack, preserves_flags),
                        );
                    }
                    $parts
                }
                // SAFETY: the caller's promise.
                unsafe { load(base, offset) }
            }

            #[inline(always)]
            unsafe fn store(self, base: Address, offset: usize) {
                #[inline]
                #[target_feature(enable = $feature)]
                unsafe fn store($parts: $type, base: Address, offset: usize) {
                    // SAFETY: the caller's promise.
                    unsafe {
                        asm!(
                            guarded!($(concat!($move, " [{base} + {offset} + ", $at, "], {", stringify!($part), "}")),+),
                            base = in(reg) base.0, offset = in(reg) offset, $($part = in($class) $part,)+
                            options(nostack, preserves_flags),
                        );
                    }
                }
                // SAFETY: the caller's promise.
                unsafe { store(self, base, offset) }
            }
        }
    )*};
}

// Keep these out of functions that use AVX: some processors are slow to mix the two encodings.
vectors! {
    "sse2" xmm_reg "movdqu"
    __m128i = a: a 0;
    [__m128i; 1] = [a]: a 0;
    [__m128i; 2] = [a, b]: a 0 b 16;
    [__m128i; 4] = [a, b, c, d]: a 0 b 16 c 32 d 48;
    [__m128i; 8] = [a, b, c, d, e, f, g, h]: a 0 b 16 c 32 d 48 e 64 f 80 g 96 h 112;
}

vectors! {
    "avx" ymm_reg "vmovdqu"
    __m256i = a: a 0;
    [__m256i; 2] = [a, b]: a 0 b 32;
    [__m256i; 4] = [a, b, c, d]: a 0 b 32 c 64 d 96;
}

impl Portable for __m128i {}
impl<const N: usize> Portable for [__m128i; N] where Self: Shared {}

macro_rules! exchanges {
    ($($type:ty: $instruction:literal;)*) => {$(
        impl Exchange for $type {
            #[inline(always)]
            unsafe fn compare_and_exchange(at: Address, mut old: Self, new: Self) -> Self {
                // SAFETY: the caller's promise.
                unsafe {
                    asm!(guarded!($instruction), at = in(reg) at.0, new = in(reg) new, inout("rax") old, options(nostack));
                }
                old
            }
        }
    )*};
}

exchanges! {
    i32: "lock cmpxchg [{at}], {new:e}";
    i64: "lock cmpxchg [{at}], {new}";
}

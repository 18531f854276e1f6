//! Memory that Java code may write at any moment: arrays, and whatever `Unsafe` reaches.
//!
//! Rust may make neither a reference to such memory nor a plain access, since its compiler would assume that nothing
//! races. Its atomics do not serve either: they have no vectors, must be aligned, and must not fault. So each access
//! here is inline assembly. It happens exactly once, and acts as a relaxed atomic access to each aligned element in it.
//!
//! An access may also lie beyond the end of a mapped file. Each is listed for [`after_fault`], and a load that is
//! abandoned gives arbitrary bits.

#![expect(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::{__m128i, __m256i};
use std::mem::{MaybeUninit, transmute_copy};

use crate::memory::Address;
use crate::object::Primitive;

/// The template of instructions that access memory, which enters their bounds in the table of [`Guarded`] code.
macro_rules! guarded {
    ($($instruction:expr),+) => {
        concat!(
            "2:\n", $($instruction, "\n",)+ "3:\n",
            ".pushsection bromo_guarded, \"aR\", @progbits\n.balign 4\n.long 2b - ., 3b - 2b\n.popsection",
        )
    };
}

mod bulk;

pub use bulk::{copy, fill};

#[repr(C)]
struct Guarded {
    /// From this entry to the first instruction.
    distance: i32,
    size: u32,
}

/// Where to go on, if the instruction at `pc` is an access of this module. A signal handler may ask.
pub fn after_fault(pc: Address) -> Option<Address> {
    unsafe extern "C" {
        static __start_bromo_guarded: [Guarded; 0];
        static __stop_bromo_guarded: [Guarded; 0];
    }
    let table = Address::of(&raw const __start_bromo_guarded)..Address::of(&raw const __stop_bromo_guarded);
    (table.start.0..table.end.0).step_by(size_of::<Guarded>()).find_map(|at| {
        // SAFETY: the linker has put these symbols around the entries, which are constant.
        let entry = unsafe { &*Address(at).as_ptr::<Guarded>() };
        let start = Address(at).offset(entry.distance as isize);
        let end = start + entry.size as usize;
        (start..end).contains(&pc).then_some(end)
    })
}

/// What can be moved to and from shared memory, at any alignment. Any bits are a value.
pub trait Shared: Copy {
    /// The sum of `base` and `offset` wraps.
    ///
    /// # Safety
    /// The bytes must be mapped, and the processor must have registers of this type.
    unsafe fn load(base: Address, offset: usize) -> Self;

    /// # Safety
    /// As for `load`. The bytes must be writable, and Rust must hold no reference to them.
    unsafe fn store(self, base: Address, offset: usize);
}

/// Those that every x86-64 processor can move.
pub trait Portable: Shared {}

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
impl<T: Primitive, const N: usize> Portable for [T; N] {}

impl<T: Primitive, const N: usize> Shared for [T; N] {
    #[inline(always)]
    unsafe fn load(base: Address, offset: usize) -> Self {
        // SAFETY: the caller's promise. Each way reads all bytes of the array, and any bits are a value.
        unsafe {
            match size_of::<Self>() {
                4 => transmute_copy(&u32::load(base, offset)),
                8 => transmute_copy(&u64::load(base, offset)),
                size => {
                    let mut array = MaybeUninit::<Self>::uninit();
                    let (vectors, elements) =
                        (array.as_mut_ptr().cast::<__m128i>(), array.as_mut_ptr().cast::<T>());
                    for index in 0..size / 16 {
                        vectors.add(index).write_unaligned(__m128i::load(base + 16 * index, offset));
                    }
                    for index in size / 16 * 16 / size_of::<T>()..N {
                        elements.add(index).write(T::load(base + index * size_of::<T>(), offset));
                    }
                    array.assume_init()
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn store(self, base: Address, offset: usize) {
        // SAFETY: the caller's promise. Each way writes just the bytes of the array.
        unsafe {
            match size_of::<Self>() {
                4 => transmute_copy::<_, u32>(&self).store(base, offset),
                8 => transmute_copy::<_, u64>(&self).store(base, offset),
                size => {
                    for index in 0..size / 16 {
                        self.as_ptr()
                            .cast::<__m128i>()
                            .add(index)
                            .read_unaligned()
                            .store(base + 16 * index, offset);
                    }
                    for (index, element) in self.into_iter().enumerate().skip(size / 16 * 16 / size_of::<T>())
                    {
                        element.store(base + index * size_of::<T>(), offset);
                    }
                }
            }
        }
    }
}

pub trait Exchange: Shared + PartialEq {
    /// Gives the value that was there, or `old` after a fault. It is sequentially consistent.
    ///
    /// # Safety
    /// As for [`Shared::store`].
    unsafe fn compare_and_exchange(at: Address, old: Self, new: Self) -> Self;
}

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

//! Memory that Java code may write at any moment: arrays, and whatever `Unsafe` reaches.
//!
//! Rust may make neither a reference to such memory nor a plain access, since its compiler would assume that nothing
//! races. Its atomics do not serve either: they have no vectors, must be aligned, and must not fault. So each access
//! is inline assembly, from `arch`. It happens exactly once, and acts as a relaxed atomic access to each aligned element
//! in it. A caller that needs an order, as to publish an object or for a volatile access, adds the fence.
//!
//! An access may also lie beyond the end of a mapped file, and raise `SIGBUS`. Each is listed for [`after_fault`], and
//! a load that is abandoned gives arbitrary bits.

#![expect(unsafe_code)]

pub(crate) mod bulk;
mod guarded;

use std::mem::{MaybeUninit, transmute_copy};

use crate::arch::access::Vector;
use crate::memory::Address;
use crate::object::Primitive;
pub use bulk::{copy, fill};
pub use guarded::after_fault;
pub(crate) use guarded::guarded;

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

/// Those that every processor of the architecture can move, so that no feature has to be detected.
pub trait Portable: Shared {}

impl<T: Primitive, const N: usize> Portable for [T; N] {}

impl<T: Primitive, const N: usize> Shared for [T; N] {
    #[inline(always)]
    unsafe fn load(base: Address, offset: usize) -> Self {
        // SAFETY: the caller's promise. Each case reads all bytes of the array, and any bits are a value.
        unsafe {
            match size_of::<Self>() {
                4 => transmute_copy(&u32::load(base, offset)),
                8 => transmute_copy(&u64::load(base, offset)),
                size => {
                    let mut array = MaybeUninit::<Self>::uninit();
                    let vectors = array.as_mut_ptr().cast::<Vector>();
                    let elements = array.as_mut_ptr().cast::<T>();
                    for index in 0..size / 16 {
                        vectors.add(index).write_unaligned(Vector::load(base + 16 * index, offset));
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
        // SAFETY: the caller's promise. Each case writes just the bytes of the array.
        unsafe {
            match size_of::<Self>() {
                4 => transmute_copy::<_, u32>(&self).store(base, offset),
                8 => transmute_copy::<_, u64>(&self).store(base, offset),
                size => {
                    for index in 0..size / 16 {
                        self.as_ptr()
                            .cast::<Vector>()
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

//! The layout of objects, and references that the collector does not know of.
//!
//! ```text
//! 0  shape: the address of the class's Shape, below 2 GB
//! 4  mark:  identity hash (26 bits), age (4), contended (1), locked (1)
//! 8  fields, or an array's length
//! 16 an array's elements
//! ```

use std::mem::transmute_copy;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use super::shape::{Layout, Shape};
use crate::memory::Address;
use crate::shared::Portable;

pub const MARK_OFFSET: usize = 4;
pub const HEADER_SIZE: usize = 8;
pub const LENGTH_OFFSET: usize = 8;
pub const ELEMENTS_OFFSET: usize = 16;
pub const OBJECT_ALIGNMENT: usize = 8;
pub const REF_SIZE: usize = 4;

pub const LOCKED: u32 = 1;
/// Some thread is queued for the monitor, so that leaving it has to wake one.
pub const CONTENDED: u32 = 2;
pub const AGE_SHIFT: u32 = 2;
pub const AGE_MASK: u32 = 0xf << AGE_SHIFT;
pub const HASH_SHIFT: u32 = 6;

/// A reference as fields and frame slots hold it: the object's address divided by eight.
///
/// It is stale after any collection. Outside the collector and the engines, use [`crate::Obj`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[repr(transparent)]
pub struct RawRef(pub u32);

impl RawRef {
    pub const NULL: RawRef = RawRef(0);

    #[inline(always)]
    pub fn at(address: Address) -> RawRef {
        RawRef((address.0 / OBJECT_ALIGNMENT) as u32)
    }

    #[inline(always)]
    pub fn address(self) -> Address {
        Address(self.0 as usize * OBJECT_ALIGNMENT)
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    /// # Safety
    /// The reference must be current and not null.
    #[inline(always)]
    pub unsafe fn shape(self) -> &'static Shape {
        // SAFETY: every object starts with the address of a shape.
        unsafe { Shape::from_word(self.address().read()) }
    }

    /// # Safety
    /// The reference must be current and not null, for as long as the result is used.
    #[inline(always)]
    pub unsafe fn mark<'a>(self) -> &'a AtomicU32 {
        // SAFETY: the caller's promise.
        unsafe { AtomicU32::from_ptr((self.address() + MARK_OFFSET).as_ptr()) }
    }

    /// # Safety
    /// The reference must be current, and to an array.
    #[inline(always)]
    pub unsafe fn length(self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { (self.address() + LENGTH_OFFSET).read::<u32>() as usize }
    }

    /// The size in bytes, leaving out the static fields of a mirror.
    ///
    /// # Safety
    /// The reference must be current and not null.
    #[inline(always)]
    pub unsafe fn size(self) -> usize {
        // SAFETY: the caller's promise; only arrays are asked for their length.
        unsafe {
            let shape = self.shape();
            match shape.layout {
                Layout::Primitives | Layout::References => shape.array_size(self.length()),
                _ => shape.instance_size as usize,
            }
        }
    }
}

/// A number that a field or an array element can hold. Every bit pattern is a value.
pub trait Primitive: Portable + Default + 'static + private::Sealed {}

mod private {
    pub trait Sealed {}
}

macro_rules! primitives {
    ($($t:ty)*) => { $(impl private::Sealed for $t {} impl Primitive for $t {})* };
}
primitives!(i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);

/// Java code may race on any field, so this is atomic. It acquires, which a volatile field needs, and which
/// makes the header of an object visible along with a reference to it.
///
/// # Safety
/// The address must hold an aligned `T`, which has no padding.
#[inline(always)]
pub unsafe fn load<T: Copy>(at: Address) -> T {
    const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8)) };
    // SAFETY: the caller's promise, and the atomic has the size of `T`.
    unsafe {
        match size_of::<T>() {
            1 => transmute_copy(&AtomicU8::from_ptr(at.as_ptr()).load(Acquire)),
            2 => transmute_copy(&AtomicU16::from_ptr(at.as_ptr()).load(Acquire)),
            4 => transmute_copy(&AtomicU32::from_ptr(at.as_ptr()).load(Acquire)),
            _ => transmute_copy(&AtomicU64::from_ptr(at.as_ptr()).load(Acquire)),
        }
    }
}

/// The counterpart of [`load`]. It releases, so storing a reference publishes a new object's header and zeroed fields.
/// A store to a volatile field needs a full fence after it.
///
/// # Safety
/// The address must be writable and aligned for `T`, which has no padding.
#[inline(always)]
pub unsafe fn store<T: Copy>(at: Address, value: T) {
    const { assert!(matches!(size_of::<T>(), 1 | 2 | 4 | 8)) };
    // SAFETY: the caller's promise, and the atomic has the size of `T`.
    unsafe {
        match size_of::<T>() {
            1 => AtomicU8::from_ptr(at.as_ptr()).store(transmute_copy(&value), Release),
            2 => AtomicU16::from_ptr(at.as_ptr()).store(transmute_copy(&value), Release),
            4 => AtomicU32::from_ptr(at.as_ptr()).store(transmute_copy(&value), Release),
            _ => AtomicU64::from_ptr(at.as_ptr()).store(transmute_copy(&value), Release),
        }
    }
}

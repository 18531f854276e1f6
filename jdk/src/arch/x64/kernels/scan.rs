//! Searching spans with vector instructions: AVX2 for long ones where the processor has it, or else SSE2.
//!
//! No search ends in a loop over elements. Its last vector ends where the span does, and for a short span
//! that reaches back into the array's header, whose lanes are ignored.

use std::arch::x86_64::*;

use bromo_runtime::memory::Address;
use bromo_runtime::object::Primitive;
use bromo_runtime::shared::Shared;

use crate::span::Span;

/// From this many bytes on, wide vectors are worth a call.
const LONG: usize = 128;

/// The methods need the processor to have the type.
trait Vector: Shared {
    const SIZE: usize = size_of::<Self>();
    /// The mask with every lane set.
    const ALL: u32 = u32::MAX >> (32 - Self::SIZE);

    unsafe fn splat(pair: u16) -> Self;
    unsafe fn and(self, other: Self) -> Self;
    unsafe fn equal_bytes(self, other: Self) -> Self;
    unsafe fn equal_chars(self, other: Self) -> Self;
    /// The top bit of each byte.
    unsafe fn mask(self) -> u32;

    /// The lanes, of the size of `T`, that equal `unit`.
    #[inline(always)]
    unsafe fn equal_to<T: Unit>(self, unit: T) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            match size_of::<T>() {
                1 => self.equal_bytes(Self::splat(unit.into() * 0x101)),
                _ => self.equal_chars(Self::splat(unit.into())),
            }
        }
    }
}

macro_rules! vector {
    ($type:ty: $splat:ident $and:ident $bytes:ident $chars:ident $mask:ident) => {
        impl Vector for $type {
            vector!(@ splat(pair: u16) -> Self = $splat(pair as i16));
            vector!(@ and(self: Self, other: Self) -> Self = $and(self, other));
            vector!(@ equal_bytes(self: Self, other: Self) -> Self = $bytes(self, other));
            vector!(@ equal_chars(self: Self, other: Self) -> Self = $chars(self, other));
            vector!(@ mask(self: Self) -> u32 = $mask(self) as u32);
        }
    };
    (@ $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr) => {
        #[inline(always)]
        unsafe fn $name($($argument: $type),*) -> $result {
            // SAFETY: the caller's promise.
            unsafe { $body }
        }
    };
}

vector!(__m128i: _mm_set1_epi16 _mm_and_si128 _mm_cmpeq_epi8 _mm_cmpeq_epi16 _mm_movemask_epi8);
vector!(__m256i: _mm256_set1_epi16 _mm256_and_si256 _mm256_cmpeq_epi8 _mm256_cmpeq_epi16 _mm256_movemask_epi8);

/// An element of a string.
pub trait Unit: Primitive + Into<u16> + PartialEq {}

impl Unit for u8 {}
impl Unit for u16 {}

/// What a search looks for.
trait Probe: Copy {
    /// A bit for each byte of the vector at `skipped + offset` that belongs to a hit. With a constant `skipped`, a loop
    /// need not add the two.
    ///
    /// # Safety
    /// The vector must end within the bytes that are searched, and start at most 16 before them.
    unsafe fn hits<V: Vector>(self, skipped: usize, offset: usize) -> u32;
}

/// The offset of the first hit in `size` bytes.
///
/// # Safety
/// The probe must be over spans of that size.
#[inline(always)]
unsafe fn first(probe: impl Probe, size: usize) -> Option<usize> {
    // SAFETY: every vector ends within the spans, and only one of 16 bytes starts before them.
    unsafe {
        if size <= 16 {
            let hits = probe.hits::<__m128i>(0, size.wrapping_sub(16)) >> (16 - size);
            (hits != 0).then(|| hits.trailing_zeros() as usize)
        } else if size < LONG {
            first_with::<__m128i>(probe, size)
        } else {
            first_in_long(probe, size)
        }
    }
}

#[inline(never)]
unsafe fn first_in_long(probe: impl Probe, size: usize) -> Option<usize> {
    #[target_feature(enable = "avx2")]
    unsafe fn wide(probe: impl Probe, size: usize) -> Option<usize> {
        // SAFETY: the caller's promise.
        unsafe { first_with::<__m256i>(probe, size) }
    }
    // SAFETY: the caller's promise, and the processor has what is used.
    unsafe {
        if is_x86_feature_detected!("avx2") { wide(probe, size) } else { first_with::<__m128i>(probe, size) }
    }
}

/// As [`first`], for at least one vector.
#[inline(always)]
unsafe fn first_with<V: Vector>(probe: impl Probe, size: usize) -> Option<usize> {
    let end = size.saturating_sub(2 * V::SIZE);
    let mut at = 0;
    // SAFETY: every vector lies within the spans.
    unsafe {
        while at < end {
            let (low, high) = (probe.hits::<V>(0, at), probe.hits::<V>(V::SIZE, at));
            if low | high != 0 {
                return Some(at + (u64::from(low) | u64::from(high) << V::SIZE).trailing_zeros() as usize);
            }
            at += 2 * V::SIZE;
        }
        let last = size - V::SIZE;
        for at in [at.min(last), last] {
            let hits = probe.hits::<V>(0, at);
            if hits != 0 {
                return Some(at + hits.trailing_zeros() as usize);
            }
        }
    }
    None
}

macro_rules! probes {
    ($($name:ident $(<$unit:ident>)? ($($field:ident: $type:ty),*) |$load:ident| $hits:expr;)*) => {$(
        #[derive(Clone, Copy)]
        struct $name $(<$unit>)? ($($type),*);

        impl $(<$unit: Unit>)? Probe for $name $(<$unit>)? {
            #[inline(always)]
            unsafe fn hits<V: Vector>(self, skipped: usize, offset: usize) -> u32 {
                let $name($($field),*) = self;
                macro_rules! $load {
                    ($start:expr) => { V::load($start + skipped, offset) };
                }
                // SAFETY: the caller's promise.
                unsafe { $hits }
            }
        }
    )*};
}

probes! {
    Differs(a: Address, b: Address) |load| load!(a).equal_bytes(load!(b)).mask() ^ V::ALL;
    Negative(bytes: Address) |load| load!(bytes).mask();
    Equals<T>(units: Address, unit: T) |load| load!(units).equal_to(unit).mask();
    BothEqual<T>(a: Address, x: T, b: Address, y: T) |load| load!(a).equal_to(x).and(load!(b).equal_to(y)).mask();
}

/// The first index, within the shorter span, at which the two differ.
#[inline(always)]
pub fn mismatch<T>(a: Span<T>, b: Span<T>) -> Option<usize> {
    // SAFETY: both spans have that many bytes.
    unsafe { first(Differs(a.start(), b.start()), a.size().min(b.size())) }.map(|at| at / size_of::<T>())
}

#[inline(always)]
pub fn first_negative(bytes: Span<u8>) -> Option<usize> {
    // SAFETY: the probe is over this span.
    unsafe { first(Negative(bytes.start()), bytes.size()) }
}

#[inline(always)]
pub fn position<T: Unit>(units: Span<T>, unit: T) -> Option<usize> {
    // SAFETY: the probe is over this span.
    unsafe { first(Equals(units.start(), unit), units.size()) }.map(|at| at / size_of::<T>())
}

/// The first index, within the shorter span, at which `a` has `x` and `b` has `y`.
#[inline(always)]
pub fn position_in_both<T: Unit>(a: Span<T>, x: T, b: Span<T>, y: T) -> Option<usize> {
    // SAFETY: both spans have that many bytes.
    unsafe { first(BothEqual(a.start(), x, b.start(), y), a.size().min(b.size())) }
        .map(|at| at / size_of::<T>())
}

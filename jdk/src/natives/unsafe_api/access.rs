//! `Unsafe`'s loads, stores and fences. Its caller vouches for every address.
//!
//! An address may be unaligned, or beyond the end of a mapped file, which rules out Rust's atomics. Each access is
//! one instruction of [`bromo_runtime::shared`] instead, and so is atomic if it is aligned.

#![expect(unsafe_code)]

use std::sync::atomic::{Ordering, fence};

use bromo_runtime::memory::Address;
use bromo_runtime::object::Primitive;
use bromo_runtime::shared::Exchange;
use bromo_runtime::{Obj, Thread};

use crate::bind::{Ignored, Natives, natives};

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/misc/Unsafe" {
        "getBoolean" "(Ljava/lang/Object;J)Z" => get_boolean;
        "getBooleanVolatile" "(Ljava/lang/Object;J)Z" => get_boolean;
        "putBoolean" "(Ljava/lang/Object;JZ)V" => put::<i8, false>;
        "putBooleanVolatile" "(Ljava/lang/Object;JZ)V" => put::<i8, true>;
        "getByte" "(Ljava/lang/Object;J)B" => get::<i8>;
        "getByteVolatile" "(Ljava/lang/Object;J)B" => get::<i8>;
        "putByte" "(Ljava/lang/Object;JB)V" => put::<i8, false>;
        "putByteVolatile" "(Ljava/lang/Object;JB)V" => put::<i8, true>;
        "getChar" "(Ljava/lang/Object;J)C" => get::<u16>;
        "getCharVolatile" "(Ljava/lang/Object;J)C" => get::<u16>;
        "putChar" "(Ljava/lang/Object;JC)V" => put::<u16, false>;
        "putCharVolatile" "(Ljava/lang/Object;JC)V" => put::<u16, true>;
        "getShort" "(Ljava/lang/Object;J)S" => get::<i16>;
        "getShortVolatile" "(Ljava/lang/Object;J)S" => get::<i16>;
        "putShort" "(Ljava/lang/Object;JS)V" => put::<i16, false>;
        "putShortVolatile" "(Ljava/lang/Object;JS)V" => put::<i16, true>;
        "getInt" "(Ljava/lang/Object;J)I" => get::<i32>;
        "getIntVolatile" "(Ljava/lang/Object;J)I" => get::<i32>;
        "putInt" "(Ljava/lang/Object;JI)V" => put::<i32, false>;
        "putIntVolatile" "(Ljava/lang/Object;JI)V" => put::<i32, true>;
        "getLong" "(Ljava/lang/Object;J)J" => get::<i64>;
        "getLongVolatile" "(Ljava/lang/Object;J)J" => get::<i64>;
        "putLong" "(Ljava/lang/Object;JJ)V" => put::<i64, false>;
        "putLongVolatile" "(Ljava/lang/Object;JJ)V" => put::<i64, true>;
        "getFloat" "(Ljava/lang/Object;J)F" => get::<f32>;
        "getFloatVolatile" "(Ljava/lang/Object;J)F" => get::<f32>;
        "putFloat" "(Ljava/lang/Object;JF)V" => put::<f32, false>;
        "putFloatVolatile" "(Ljava/lang/Object;JF)V" => put::<f32, true>;
        "getDouble" "(Ljava/lang/Object;J)D" => get::<f64>;
        "getDoubleVolatile" "(Ljava/lang/Object;J)D" => get::<f64>;
        "putDouble" "(Ljava/lang/Object;JD)V" => put::<f64, false>;
        "putDoubleVolatile" "(Ljava/lang/Object;JD)V" => put::<f64, true>;
        "getReference" "(Ljava/lang/Object;J)Ljava/lang/Object;" => get_reference;
        "getReferenceVolatile" "(Ljava/lang/Object;J)Ljava/lang/Object;" => get_reference;
        "putReference" "(Ljava/lang/Object;JLjava/lang/Object;)V" => put_reference::<false>;
        "putReferenceVolatile" "(Ljava/lang/Object;JLjava/lang/Object;)V" => put_reference::<true>;
        "compareAndSetInt" "(Ljava/lang/Object;JII)Z" => set::<i32>;
        "compareAndExchangeInt" "(Ljava/lang/Object;JII)I" => exchange::<i32>;
        "compareAndSetLong" "(Ljava/lang/Object;JJJ)Z" => set::<i64>;
        "compareAndExchangeLong" "(Ljava/lang/Object;JJJ)J" => exchange::<i64>;
        "compareAndSetReference" "(Ljava/lang/Object;JLjava/lang/Object;Ljava/lang/Object;)Z" => set_reference;
        "compareAndExchangeReference"
            "(Ljava/lang/Object;JLjava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;" => exchange_reference;
        "loadFence" "()V" => ordering_fence;
        "storeFence" "()V" => ordering_fence;
        "fullFence" "()V" => full_fence;
    }
};

/// Without a base, the offset is an absolute address. With one, the result is stale after a collection.
#[inline(always)]
pub(super) fn address(base: Option<Obj>, offset: i64) -> Address {
    Obj::raw_or_null(base).address().offset(offset as isize)
}

/// Every load acquires and every store releases, so that the plain and the ordered accessors share their functions.
fn get<T: Primitive>(_: &Thread, _: Ignored, base: Option<Obj>, offset: i64) -> T {
    // SAFETY: Java code vouches for the address.
    let value = unsafe { T::load(address(base, offset), 0) };
    fence(Ordering::Acquire);
    value
}

fn get_boolean(t: &Thread, this: Ignored, base: Option<Obj>, offset: i64) -> bool {
    get::<u8>(t, this, base, offset) != 0
}

fn put<T: Primitive, const VOLATILE: bool>(_: &Thread, _: Ignored, base: Option<Obj>, offset: i64, value: T) {
    fence(Ordering::Release);
    // SAFETY: Java code vouches for the address.
    unsafe { value.store(address(base, offset), 0) };
    if VOLATILE {
        fence(Ordering::SeqCst);
    }
}

// A reference lies only in the heap, and an element of a large array is beyond what a `FieldOffset` can say.

fn get_reference<'t>(t: &'t Thread, _: Ignored, base: Obj, offset: i64) -> Option<Obj<'t>> {
    // SAFETY: Java code vouches that a reference lies there.
    let value = unsafe { t.handle_unchecked(t.barrier().load_weak(address(Some(base), offset))) };
    fence(Ordering::Acquire);
    value
}

fn put_reference<const VOLATILE: bool>(t: &Thread, _: Ignored, base: Obj, offset: i64, value: Option<Obj>) {
    fence(Ordering::Release);
    // SAFETY: Java code vouches that a reference lies there.
    unsafe { t.barrier().store(address(Some(base), offset), Obj::raw_or_null(value)) };
    if VOLATILE {
        fence(Ordering::SeqCst);
    }
}

fn exchange<T: Exchange>(_: &Thread, _: Ignored, base: Option<Obj>, offset: i64, old: T, new: T) -> T {
    // SAFETY: Java code vouches for the address.
    unsafe { T::compare_and_exchange(address(base, offset), old, new) }
}

fn set<T: Exchange>(t: &Thread, this: Ignored, base: Option<Obj>, offset: i64, old: T, new: T) -> bool {
    exchange(t, this, base, offset, old, new) == old
}

fn exchange_reference<'t>(
    t: &'t Thread,
    _: Ignored,
    base: Obj,
    offset: i64,
    old: Option<Obj>,
    new: Option<Obj>,
) -> Option<Obj<'t>> {
    let (old, new) = (Obj::raw_or_null(old), Obj::raw_or_null(new));
    // SAFETY: Java code vouches that a reference lies there.
    unsafe { t.handle_unchecked(t.barrier().compare_exchange(address(Some(base), offset), old, new)) }
}

fn set_reference(
    t: &Thread,
    this: Ignored,
    base: Obj,
    offset: i64,
    old: Option<Obj>,
    new: Option<Obj>,
) -> bool {
    exchange_reference(t, this, base, offset, old, new) == old
}

fn ordering_fence(_: &Thread, _: Ignored) {
    fence(Ordering::AcqRel);
}

fn full_fence(_: &Thread, _: Ignored) {
    fence(Ordering::SeqCst);
}

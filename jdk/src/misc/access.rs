//! `Unsafe`'s loads, stores and fences. Its caller vouches for every address.

#![expect(unsafe_code)]

use std::sync::atomic::{AtomicI32, AtomicI64, Ordering, fence};

use bromo_runtime::object::{Primitive, RawRef};
use bromo_runtime::{Obj, Thread};

use crate::native::{Ignored, Natives, natives};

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
        "compareAndSetInt" "(Ljava/lang/Object;JII)Z" => set_int;
        "compareAndExchangeInt" "(Ljava/lang/Object;JII)I" => exchange_int;
        "compareAndSetLong" "(Ljava/lang/Object;JJJ)Z" => set_long;
        "compareAndExchangeLong" "(Ljava/lang/Object;JJJ)J" => exchange_long;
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
pub(super) fn address<T>(base: Option<Obj>, offset: i64) -> *mut T {
    Obj::raw_or_null(base).address().0.wrapping_add(offset as usize) as *mut T
}

/// On x86-64 every load acquires, and an aligned one is atomic.
fn get<T: Primitive>(_: &Thread, _: Ignored, base: Option<Obj>, offset: i64) -> T {
    // SAFETY: Java code vouches for the address.
    unsafe { address::<T>(base, offset).read_unaligned() }
}

fn get_boolean(t: &Thread, this: Ignored, base: Option<Obj>, offset: i64) -> bool {
    get::<u8>(t, this, base, offset) != 0
}

fn put<T: Primitive, const VOLATILE: bool>(_: &Thread, _: Ignored, base: Option<Obj>, offset: i64, value: T) {
    // SAFETY: Java code vouches for the address.
    unsafe { address::<T>(base, offset).write_unaligned(value) };
    if VOLATILE {
        fence(Ordering::SeqCst);
    }
}

// A reference lies only in the heap, and an element of a large array is beyond what a `FieldOffset` can say.

fn get_reference<'t>(t: &'t Thread, this: Ignored, base: Obj, offset: i64) -> Option<Obj<'t>> {
    // SAFETY: Java code vouches that a reference lies there.
    unsafe { t.handle_unchecked(RawRef(get(t, this, Some(base), offset))) }
}

fn put_reference<const VOLATILE: bool>(
    t: &Thread,
    this: Ignored,
    base: Obj,
    offset: i64,
    value: Option<Obj>,
) {
    put::<u32, VOLATILE>(t, this, Some(base), offset, Obj::raw_or_null(value).0);
    mark_card(t, base, offset);
}

fn mark_card(t: &Thread, base: Obj, offset: i64) {
    // SAFETY: Java code vouches that the address is within the object.
    unsafe { t.cards().mark(base.raw_unchecked().address() + offset as usize) }
}

macro_rules! atomics {
    ($($type:ty, $atomic:ty, $exchange:ident, $set:ident;)*) => {$(
        fn $exchange(_: &Thread, _: Ignored, base: Option<Obj>, offset: i64, old: $type, new: $type) -> $type {
            // SAFETY: Java code vouches for the address.
            let cell = unsafe { <$atomic>::from_ptr(address(base, offset)) };
            cell.compare_exchange(old, new, Ordering::SeqCst, Ordering::SeqCst).unwrap_or_else(|held| held)
        }

        fn $set(t: &Thread, this: Ignored, base: Option<Obj>, offset: i64, old: $type, new: $type) -> bool {
            $exchange(t, this, base, offset, old, new) == old
        }
    )*};
}

atomics! {
    i32, AtomicI32, exchange_int, set_int;
    i64, AtomicI64, exchange_long, set_long;
}

fn exchange_reference<'t>(
    t: &'t Thread,
    this: Ignored,
    base: Obj,
    offset: i64,
    old: Option<Obj>,
    new: Option<Obj>,
) -> Option<Obj<'t>> {
    let [old, new] = [old, new].map(|object| Obj::raw_or_null(object).0 as i32);
    let held = exchange_int(t, this, Some(base), offset, old, new);
    mark_card(t, base, offset);
    // SAFETY: Java code vouches that a reference lies there.
    unsafe { t.handle_unchecked(RawRef(held as u32)) }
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

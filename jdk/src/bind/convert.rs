//! The Rust types that a native may take and return, and what they are to Java and to C.

#![expect(unsafe_code)]

use bromo_runtime::metadata::MethodId;
use bromo_runtime::{Args, ClassRef, Exception, JResult, MethodRef, Obj, Thread, Value, throw};

use super::env::{JObject, resolve};
use crate::arch::call::Registers;

/// A parameter of a native. For `Obj` and `ClassRef`, a null is a `NullPointerException`.
pub(crate) trait Argument<'t>: Sized {
    /// What C passes.
    type C: Copy;
    const SLOTS: u16 = 1;

    fn from_java(t: &'t Thread, _args: Args<'t>, _slot: u16) -> JResult<Self> {
        Err(throw::new(
            t,
            Exception::Internal,
            format!("only C can pass a {}", std::any::type_name::<Self>()),
        ))
    }

    /// # Safety
    /// A reference or an id must be valid.
    unsafe fn from_c(t: &'t Thread, value: Self::C) -> JResult<Self>;
}

/// A receiver or another reference that the function has no use for.
#[derive(Clone, Copy)]
pub(crate) struct Ignored;

macro_rules! arguments {
    ($($(for<$generic:ident>)? [$type:ty] $slots:literal, $c:ty, |$bits:pat_param| $java:expr, |$value:pat_param| $from_c:expr;)*) => {$(
        impl<'t $(, $generic)?> Argument<'t> for $type {
            type C = $c;
            const SLOTS: u16 = $slots;

            #[inline(always)]
            fn from_java(_: &'t Thread, args: Args<'t>, slot: u16) -> JResult<Self> {
                let $bits = args.bits(slot);
                Ok($java)
            }

            #[inline(always)]
            unsafe fn from_c(_: &'t Thread, $value: $c) -> JResult<Self> {
                Ok($from_c)
            }
        }
    )*};
}

arguments! {
    [Ignored] 1, usize, |_| Ignored, |_| Ignored;
    [bool] 1, u8, |bits| bits as u8 != 0, |value| value != 0;
    [i8] 1, i8, |bits| bits as i8, |value| value;
    [i16] 1, i16, |bits| bits as i16, |value| value;
    [u16] 1, u16, |bits| bits as u16, |value| value;
    [i32] 1, i32, |bits| bits as i32, |value| value;
    [i64] 2, i64, |bits| bits as i64, |value| value;
    [f32] 1, f32, |bits| f32::from_bits(bits as u32), |value| value;
    [f64] 2, f64, |bits| f64::from_bits(bits), |value| value;
    for<T> [*const T] 2, *const T, |bits| bits as *const T, |value| value;
    for<T> [*mut T] 2, *mut T, |bits| bits as *mut T, |value| value;
}

impl<'t> Argument<'t> for Option<Obj<'t>> {
    type C = JObject;

    #[inline(always)]
    fn from_java(_: &'t Thread, args: Args<'t>, slot: u16) -> JResult<Self> {
        Ok(args.obj(slot))
    }

    #[inline(always)]
    unsafe fn from_c(t: &'t Thread, value: JObject) -> JResult<Self> {
        // SAFETY: the caller's promise.
        Ok(unsafe { resolve(t, value) })
    }
}

macro_rules! references {
    ($($type:ty, |$t:ident, $object:ident| $convert:expr;)*) => {$(
        impl<'t> Argument<'t> for $type {
            type C = JObject;

            #[inline(always)]
            fn from_java($t: &'t Thread, args: Args<'t>, slot: u16) -> JResult<Self> {
                let $object = args.obj(slot);
                $convert
            }

            #[inline(always)]
            unsafe fn from_c($t: &'t Thread, value: JObject) -> JResult<Self> {
                // SAFETY: the caller's promise.
                let $object = unsafe { resolve($t, value) };
                $convert
            }
        }
    )*};
}

references! {
    Obj<'t>, |t, object| object.ok_or_else(|| throw::null_pointer(t));
    ClassRef, |t, object| class_of(t, object.ok_or_else(|| throw::null_pointer(t))?);
    Option<ClassRef>, |t, object| object.map(|object| class_of(t, object)).transpose();
}

#[inline]
fn class_of(t: &Thread, mirror: Obj) -> JResult<ClassRef> {
    mirror.as_class().ok_or_else(|| throw::new(t, Exception::IllegalArgument, "the object is not a class"))
}

/// A `jmethodID`.
impl<'t> Argument<'t> for MethodRef {
    type C = u64;

    unsafe fn from_c(t: &'t Thread, bits: u64) -> JResult<Self> {
        if bits == 0 {
            return Err(throw::null_pointer(t));
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { MethodId(bits).method() })
    }
}

/// The result of a native, which may be wrapped in a `JResult`. With an exception, C gets zero.
pub(crate) trait Output<'t> {
    /// What C gets.
    type C: CResult;

    fn into_value(self, t: &'t Thread) -> JResult<Value<'t>>;
}

/// A result in its C register.
pub(crate) trait CResult {
    fn from_bits(bits: u64) -> Self;
}

impl CResult for u64 {
    #[inline(always)]
    fn from_bits(bits: u64) -> u64 {
        bits
    }
}

/// A `float` is the lower half of the same register.
impl CResult for f64 {
    #[inline(always)]
    fn from_bits(bits: u64) -> f64 {
        f64::from_bits(bits)
    }
}

impl CResult for Registers {
    #[inline(always)]
    fn from_bits(bits: u64) -> Registers {
        Registers { integer: bits, floating: f64::from_bits(bits) }
    }
}

macro_rules! outputs {
    ($($(for<$generic:ident>)? [$($type:ty),*] $c:ty, $convert:tt;)*) => {
        $(outputs!(@each [$($generic)?] [$($type),*] $c, $convert);)*
    };
    (@each $generic:tt [$($type:ty),*] $c:ty, $convert:tt) => { $(outputs!(@one $generic $type, $c, $convert);)* };
    (@one [$($generic:ident)?] $type:ty, $c:ty, (|$t:pat_param, $value:ident| $convert:expr)) => {
        impl<'t $(, $generic)?> Output<'t> for $type {
            type C = $c;

            #[inline(always)]
            fn into_value(self, $t: &'t Thread) -> JResult<Value<'t>> {
                let $value = self;
                $convert
            }
        }
    };
}

outputs! {
    [(), bool, i8, i16, u16, i32, i64, Obj<'t>, Option<Obj<'t>>] u64, (|_, value| Ok(value.into()));
    [f32, f64] f64, (|_, value| Ok(value.into()));
    [Value<'t>] Registers, (|_, value| Ok(value));
    [ClassRef] u64, (|t, class| class.mirror(t).map(Value::from));
    [Option<ClassRef>] u64, (|t, class| class.map(|class| class.mirror(t)).transpose().map(Value::from));
    [MethodRef] u64, (|_, method| Ok(Value::Long(method.id().0 as i64)));
    for<T> [*const T, *mut T] u64, (|_, pointer| Ok(Value::Long(pointer as i64)));
}

impl<'t, R: Output<'t>> Output<'t> for JResult<R> {
    type C = R::C;

    #[inline(always)]
    fn into_value(self, t: &'t Thread) -> JResult<Value<'t>> {
        self?.into_value(t)
    }
}

//! From a typed function to a row of a table of library intrinsics.

use bromo_runtime::object::RawRef;
use bromo_runtime::stack::{FramePointer, Slot};
use bromo_runtime::{IntrinsicResult, LibraryIntrinsic, Thread};

use super::heap::{Array, Object};

pub struct ClassIntrinsics {
    pub name: &'static str,
    pub rows: &'static [Row],
}

pub struct Row {
    pub name: &'static str,
    pub descriptor: &'static str,
    /// Where a later release has plain Java in place of a native, compilers do better with that.
    pub is_native: bool,
    /// How many slots the function reads.
    #[cfg(test)]
    pub slots: i32,
    pub intrinsic: LibraryIntrinsic,
}

/// Each row is `[native] "name" "descriptor" => function, writes Effect;`. A receiver is the first argument.
/// The table vouches that the function's parameters are of the method's types.
macro_rules! intrinsics {
    ($(class $class:literal { $($($native:ident)? $name:literal $descriptor:literal
        => $function:expr, writes $effect:ident;)* })*) => {
        &[$($crate::intrinsics::declare::ClassIntrinsics {
            name: $class,
            rows: &[$($crate::intrinsics::declare::Row {
                name: $name,
                descriptor: $descriptor,
                is_native: !stringify!($($native)?).is_empty(),
                #[cfg(test)]
                slots: $crate::intrinsics::declare::slots(&$function),
                intrinsic: bromo_runtime::LibraryIntrinsic {
                    function: {
                        unsafe extern "C" fn entry(
                            t: &bromo_runtime::Thread,
                            first: bromo_runtime::stack::FramePointer,
                        ) -> bromo_runtime::IntrinsicResult {
                            let function = $function;
                            // SAFETY: the caller vouches for the arguments, and the table for the function.
                            unsafe { $crate::intrinsics::declare::Function::call(function, t, first) }
                        }
                        entry
                    },
                    effect: bromo_runtime::IntrinsicEffect::$effect,
                },
            }),*],
        }),*]
    };
}

pub(super) use intrinsics;

pub trait Argument<'a>: Sized {
    const SLOTS: i32 = 1;

    /// `None` declines the call.
    ///
    /// # Safety
    /// `slot` must hold a current value of this type.
    unsafe fn read(t: &'a Thread, slot: FramePointer) -> Option<Self>;
}

macro_rules! arguments {
    ($($(<$generic:ident>)? for $type:ty, $slots:literal, |$t:pat_param, $bits:tt: $held:ty| $value:expr;)*) => {$(
        impl<'a $(, $generic)?> Argument<'a> for $type {
            const SLOTS: i32 = $slots;

            #[inline(always)]
            unsafe fn read($t: &'a Thread, slot: FramePointer) -> Option<Self> {
                // SAFETY: the caller's promise.
                unsafe {
                    let $bits: $held = slot.get(Slot(0));
                    $value
                }
            }
        }
    )*};
}

arguments! {
    for &'a Thread, 0, |t, _: ()| Some(t);
    for bool, 1, |_, bits: i32| Some(bits != 0);
    for u8, 1, |_, bits: u8| Some(bits);
    for u16, 1, |_, bits: u16| Some(bits);
    for i32, 1, |_, bits: i32| Some(bits);
    for u32, 1, |_, bits: u32| Some(bits);
    for i64, 2, |_, bits: i64| Some(bits);
    for u64, 2, |_, bits: u64| Some(bits);
    for f64, 2, |_, bits: f64| Some(bits);
    // An `int` that must not be negative.
    for usize, 1, |_, bits: i32| usize::try_from(bits).ok();
    for Object<'a>, 1, |_, bits: RawRef| Object::new(bits);
    for Option<Object<'a>>, 1, |_, bits: RawRef| Some(Object::new(bits));
    <T> for Array<'a, T>, 1, |_, bits: RawRef| Some(Object::new(bits)?.as_array_unchecked());
}

pub trait Outcome {
    fn word(self) -> u64;
}

macro_rules! outcomes {
    ($($(<$generic:ident>)? for $type:ty, |$value:pat_param| $word:expr;)*) => {$(
        impl<$($generic)?> Outcome for $type {
            #[inline(always)]
            fn word(self) -> u64 {
                let $value = self;
                $word
            }
        }
    )*};
}

outcomes! {
    for (), |()| 0;
    for bool, |value| value.into();
    for i32, |value| u64::from(value as u32);
    for u32, |value| value.into();
    for usize, |value| value as u64;
    for i64, |value| value as u64;
    for f64, |value| value.to_bits();
    // An index, or -1.
    for Option<usize>, |index| index.map_or(u32::MAX, |index| index as u32).into();
    for Object<'_>, |object| object.raw().0.into();
    for Option<Object<'_>>, |object| object.map_or(0, Outcome::word);
    <T> for Array<'_, T>, |array| array.object().word();
}

pub trait Function<'a, Arguments> {
    #[cfg(test)]
    const SLOTS: i32;

    /// # Safety
    /// The slots from `first` on must hold the arguments.
    unsafe fn call(self, t: &'a Thread, first: FramePointer) -> IntrinsicResult;
}

#[cfg(test)]
pub const fn slots<'a, A, F: Function<'a, A>>(_: &F) -> i32 {
    F::SLOTS
}

macro_rules! functions {
    () => {};
    ($($type:ident)+) => {
        impl<'a, F, R: Outcome, $($type: Argument<'a>),+> Function<'a, ($($type,)+)> for F
        where
            F: FnOnce($($type),+) -> Option<R>,
        {
            #[cfg(test)]
            const SLOTS: i32 = 0 $(+ $type::SLOTS)+;

            #[inline(always)]
            unsafe fn call(self, t: &'a Thread, first: FramePointer) -> IntrinsicResult {
                let mut next = Slot(0);
                let mut take = |count| {
                    let slot = next;
                    next = next.next(count);
                    FramePointer(first.address(slot))
                };
                let result = self($(
                    // SAFETY: the caller's promise.
                    match unsafe { $type::read(t, take($type::SLOTS)) } {
                        Some(argument) => argument,
                        None => return IntrinsicResult::DECLINED,
                    }
                ),+);
                result.map_or(IntrinsicResult::DECLINED, |result| IntrinsicResult::of(result.word()))
            }
        }

        functions!(@shorter $($type)+);
    };
    (@shorter $dropped:ident $($type:ident)*) => { functions!($($type)*); };
}

functions!(A B C D E G H I J);

//! Tables of natives that are written as ordinary Rust functions.

#![expect(unsafe_code)]

use bromo_runtime::{Args, JResult, Native, Thread, Value};

use super::convert::CResult;
use super::env::Env;
use super::{Argument, Output};

/// Makes a table of [`Natives`]. Its four kinds of rows come in this order, and each is optional.
///
/// ```text
/// pub(crate) static NATIVES: Natives = natives! {
///     include child::NATIVES;
///     class "java/lang/Thread" {
///         "setPriority0" "(I)V" => set_priority;
///         static "sleep" "(J)V" => sleep as JVM_Sleep;
///     }
///     export JVM_FindClassFromCaller => find_class;
///     raw JVM_ActiveProcessorCount => processor_count;
/// };
/// ```
///
/// A function takes `&Thread`, the receiver unless the method is static, and then the method's parameters,
/// each as an [`Argument`]. It returns an [`Output`]. With `as`, C may call it too, by the JNI convention.
/// A row that begins with `either` is for a method that is static only in some releases. Its function takes no receiver.
/// An `export` is for C alone, which passes a `JNIEnv` and then exactly the function's parameters.
/// A `raw` row names an `extern "C"` function that takes no `JNIEnv` and is entered in the native state.
macro_rules! natives {
    (
        $(include $include:path;)*
        $(class $class:literal {
            $($($kind:ident)? $name:literal $descriptor:literal => $body:path $(as $also:ident)?;)*
        })*
        $(export $export:ident => $exported:path;)*
        $(raw $raw:ident => $function:path;)*
    ) => {
        $crate::bind::Natives {
            includes: &[$(&$include),*],
            classes: &[$($crate::bind::Class {
                name: $class,
                methods: &[$($crate::bind::Method {
                    name: $name,
                    descriptor: $descriptor,
                    bind: || $crate::bind::boxed(|t, args| {
                        $crate::bind::Body::call($body, t, args, $crate::bind::natives!(@first args, [$($kind)?]))
                    }),
                    skips_receiver: $crate::bind::natives!(@skips [$($kind)?]),
                    slots: || $crate::bind::Body::slots($body),
                    export: $crate::bind::natives!(@export $body, [$($kind)?] $($also)?),
                }),*],
            }),*],
            exports: &[
                $($crate::bind::Export {
                    name: stringify!($export),
                    address: || $crate::bind::Body::c_function($exported),
                },)*
                $($crate::bind::Export { name: stringify!($raw), address: || $function as *const () },)*
            ],
        }
    };
    (@first $args:ident, [either]) => { u16::from(!$args.method().flags().is_static()) };
    (@first $args:ident, [$(static)?]) => { 0 };
    (@skips [either]) => { true };
    (@skips [$(static)?]) => { false };
    (@export $body:path, [either]) => { None };
    (@export $body:path, [$(static)?]) => { None };
    (@export $body:path, [] $name:ident) => {
        Some($crate::bind::Export {
            name: stringify!($name),
            address: || $crate::bind::Body::c_function($body),
        })
    };
    (@export $body:path, [static] $name:ident) => {
        Some($crate::bind::Export {
            name: stringify!($name),
            address: || $crate::bind::Body::c_static_function($body),
        })
    };
}
pub(crate) use natives;

pub(crate) struct Natives {
    pub includes: &'static [&'static Natives],
    pub classes: &'static [Class],
    pub exports: &'static [Export],
}

impl Natives {
    /// This table and all that it includes.
    pub fn tables(&'static self) -> Vec<&'static Natives> {
        std::iter::once(self).chain(self.includes.iter().flat_map(|table| table.tables())).collect()
    }

    /// The symbols of this table alone.
    pub fn own_exports(&self) -> impl Iterator<Item = &'static Export> + use<> {
        let methods = self.classes.iter().flat_map(|class| class.methods);
        methods.filter_map(|method| method.export.as_ref()).chain(self.exports)
    }
}

/// Native methods of one boot class. Several tables may name the same class.
pub(crate) struct Class {
    pub name: &'static str,
    pub methods: &'static [Method],
}

pub(crate) struct Method {
    pub name: &'static str,
    pub descriptor: &'static str,
    pub bind: fn() -> Native,
    /// How many argument slots the function reads.
    pub slots: fn() -> u16,
    /// Whether those follow the receiver, if there is one.
    pub skips_receiver: bool,
    pub export: Option<Export>,
}

/// A symbol of `libjvm.so`.
pub(crate) struct Export {
    pub name: &'static str,
    pub address: fn() -> *const (),
}

/// Gives a closure the lifetimes of a [`Native`].
pub(crate) fn boxed(
    body: impl for<'t> Fn(&'t Thread, Args<'t>) -> JResult<Value<'t>> + Send + Sync + 'static,
) -> Native {
    Box::new(body)
}

/// A function item that can be the body of a native. `P` is the tuple of its parameters after the thread.
pub(crate) trait Body<'t, P>: Copy {
    fn slots(self) -> u16;

    /// `first` is the slot of the first parameter.
    fn call(self, t: &'t Thread, args: Args<'t>, first: u16) -> JResult<Value<'t>>;

    /// A C function of a `JNIEnv` and the parameters.
    fn c_function(self) -> *const ();

    /// A C function of a `JNIEnv`, a class that is not looked at, and the parameters.
    fn c_static_function(self) -> *const ();
}

macro_rules! bodies {
    ($(($($name:ident: $type:ident),*))*) => {$(
        impl<'t, F, R, $($type),*> Body<'t, ($($type,)*)> for F
        where
            F: Fn(&'t Thread, $($type),*) -> R + Copy,
            R: Output<'t>,
            $($type: Argument<'t>,)*
        {
            fn slots(self) -> u16 {
                0 $(+ $type::SLOTS)*
            }

            #[inline(always)]
            #[allow(unused, reason = "the count of slots is not read after the last parameter")]
            fn call(self, t: &'t Thread, args: Args<'t>, first: u16) -> JResult<Value<'t>> {
                let mut slot = first;
                $(
                    let $name = $type::from_java(t, args, slot)?;
                    slot += $type::SLOTS;
                )*
                self(t, $($name),*).into_value(t)
            }

            fn c_function(self) -> *const () {
                bodies!(@wrapper [] $($name: $type),*)
            }

            fn c_static_function(self) -> *const () {
                bodies!(@wrapper [_class] $($name: $type),*)
            }
        }
    )*};
    (@wrapper [$($skipped:ident)?] $($name:ident: $type:ident),*) => {{
        unsafe extern "C" fn wrapper<'t, F, R, $($type: Argument<'t>),*>(
            env: &'t Env,
            $($skipped: usize,)?
            $($name: $type::C),*
        ) -> R::C
        where
            F: Fn(&'t Thread, $($type),*) -> R + Copy,
            R: Output<'t>,
        {
            const { assert!(size_of::<F>() == 0, "a native is a function item") };
            // SAFETY: `F` has no bytes, and a value of it was at hand when this wrapper was named.
            // The C caller vouches for its arguments, and the result's bits are taken at once.
            unsafe {
                let body: F = std::mem::zeroed();
                let call = env.begin_call();
                let t = env.thread();
                let run = || body(t, $($type::from_c(t, $name)?),*).into_value(t);
                R::C::from_bits(env.end_call(call, run()))
            }
        }
        wrapper::<F, R, $($type),*> as *const ()
    }};
}

bodies! {
    ()
    (a: A)
    (a: A, b: B)
    (a: A, b: B, c: C)
    (a: A, b: B, c: C, d: D)
    (a: A, b: B, c: C, d: D, e: E)
    (a: A, b: B, c: C, d: D, e: E, g: G)
    (a: A, b: B, c: C, d: D, e: E, g: G, h: H)
    (a: A, b: B, c: C, d: D, e: E, g: G, h: H, i: I)
    (a: A, b: B, c: C, d: D, e: E, g: G, h: H, i: I, j: J)
    (a: A, b: B, c: C, d: D, e: E, g: G, h: H, i: I, j: J, k: K)
}

#[cfg(test)]
mod tests {
    use bromo_runtime::{ClassRef, Obj};

    use super::*;
    use crate::bind::Ignored;

    fn pick<'t>(_: &'t Thread, _: Ignored, _: i64, object: Option<Obj<'t>>) -> JResult<Option<Obj<'t>>> {
        Ok(object)
    }

    fn copy<'t>(t: &'t Thread, object: Obj) -> Obj<'t> {
        t.local(object)
    }

    fn same(_: &Thread, class: ClassRef) -> ClassRef {
        class
    }

    extern "C" fn seven() -> i32 {
        7
    }

    static EMPTY: Natives = natives! {};
    static TABLE: Natives = natives! {
        include EMPTY;
        class "C" {
            "pick" "(JLC;)LC;" => pick as JVM_Pick;
            static "copy" "(LC;)LC;" => copy as JVM_Copy;
            static "same" "(Ljava/lang/Class;)Ljava/lang/Class;" => same;
        }
        export JVM_Same => same;
        raw JVM_Seven => seven;
    };

    #[test]
    fn rows_keep_their_slots_and_names() {
        let methods = TABLE.classes[0].methods.iter();
        let rows: Vec<_> = methods.map(|m| ((m.slots)(), m.export.as_ref().map(|e| e.name))).collect();
        assert_eq!(rows, [(4, Some("JVM_Pick")), (1, Some("JVM_Copy")), (1, None)]);
        assert_eq!((TABLE.exports[1].address)(), seven as *const ());
    }
}

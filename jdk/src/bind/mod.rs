//! The machinery with which natives are written: the [`natives!`] macro, conversions of values and text, the members of
//! the JDK that the VM knows, and the transitions between C and the VM. It knows no particular native.

pub mod boxing;
mod convert;
mod declare;
pub mod env;
pub mod known;
mod locals;
mod place;
mod state;
pub mod text;

use bromo_runtime::{Thread, Thrown, throw};
pub(crate) use convert::{Argument, Ignored, Output};
pub(crate) use declare::{Body, Class, Export, Method, Natives, boxed, natives};
pub(crate) use place::{Place, source_file};

/// For `registerNatives` in a class whose natives are all in the VM's own tables.
pub fn nothing_to_register(_: &Thread) {}

pub fn unsupported(t: &Thread, feature: &str) -> Thrown {
    let message = format!("Bromo does not support {feature}");
    throw::named(t, "java/lang/UnsupportedOperationException", Some(&message), None)
}

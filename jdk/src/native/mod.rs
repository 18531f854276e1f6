//! Native methods: declaring the VM's own, standing in for `libjvm.so`, and binding and calling those in C.

mod convert;
mod declare;

pub(crate) use convert::{Argument, Ignored, Output};
pub(crate) use declare::{Body, Class, Export, Method, Natives, boxed, natives};

//! Native methods: declaring the VM's own, standing in for `libjvm.so`, and binding and calling those in C.

mod bind;
mod convert;
#[cfg(test)]
mod coverage;
mod declare;
mod elf;
mod libjvm;
mod library;
mod names;
mod trampoline;
mod variadic;

pub(crate) use bind::{bind, register};
pub(crate) use convert::{Argument, Ignored, Output};
pub(crate) use declare::{Body, Class, Export, Method, Natives, boxed, natives};
pub(crate) use library::{Library, load_libjava};
pub(crate) use trampoline::{INTEGER_REGISTERS, REGISTERS, VECTOR_REGISTERS, call_c};
pub(crate) use variadic::{VaList, variadic};

/// Every native that the VM has.
static ALL: Natives = natives! {
    include library::NATIVES;
    include crate::agent::NATIVES;
    include crate::foreign::NATIVES;
    include crate::invoke::NATIVES;
    include crate::jni::NATIVES;
    include crate::lang::NATIVES;
    include crate::management::NATIVES;
    include crate::misc::NATIVES;
    include crate::os::NATIVES;
    include crate::reflect::NATIVES;
    include crate::stack_walk::NATIVES;
};

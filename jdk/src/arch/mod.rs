//! Code that is particular to a processor and its C calling convention.

mod call;
mod variadic;

pub(crate) use call::{INTEGER_REGISTERS, REGISTERS, Registers, VECTOR_REGISTERS, call_c};
pub(crate) use variadic::{VaList, variadic};

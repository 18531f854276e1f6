//! What the decoder knows of a value on the operand stack.

use bromo_classfile::Kind;

use crate::code::{Context, Writes};
use crate::stack::Slot;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Type {
    Word,
    Wide,
    /// The second slot of a `Wide`.
    Rest,
    Reference,
    /// Pushed by the `jsr` that began this context.
    Return(Context),
}

impl Type {
    #[inline]
    pub fn of(kind: Kind) -> Type {
        match kind {
            Kind::Int | Kind::Float => Type::Word,
            Kind::Long | Kind::Double => Type::Wide,
            Kind::Reference => Type::Reference,
        }
    }

    #[inline]
    pub fn writes(self) -> Writes {
        match self {
            Type::Word | Type::Return(_) => Writes::Word,
            Type::Wide => Writes::Wide,
            Type::Rest => Writes::Nothing,
            Type::Reference => Writes::Reference,
        }
    }

    #[inline]
    pub fn slots(self) -> u32 {
        if self == Type::Wide { 2 } else { 1 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Its own slot, a local, or an operand further down.
    Slot(Slot),
    Constant(u64),
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub ty: Type,
    pub source: Source,
}

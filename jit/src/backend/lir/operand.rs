//! Operands, and what they ask of the register allocator.

use super::VReg;
use crate::backend::target::{Class, Register};

/// As in a slot, a `float` is a `Word` and a `double` is `Wide`. In a general register, the upper half of a `Word`
/// or a `Ref` is zero.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Word,
    Wide,
    Ref,
    /// The whole address of an array.
    Pointer,
    Vector,
}

impl Kind {
    pub fn bytes(self) -> i32 {
        match self {
            Kind::Word | Kind::Ref => 4,
            Kind::Wide | Kind::Pointer => 8,
            Kind::Vector => 32,
        }
    }

    /// Whether the collector must know where such a value is.
    pub fn is_traced(self) -> bool {
        matches!(self, Kind::Ref | Kind::Pointer)
    }

    /// Extends a number of this kind by its sign, as an immediate has it.
    pub fn wrap(self, bits: i64) -> i64 {
        if self.bytes() == 4 { (bits as i32).into() } else { bits }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Constant {
    /// A number, extended by its sign, or a reference that never changes.
    Bits(i64),
    /// The reference that the collector keeps at this address.
    Cell(u32),
}

/// A place in memory, given by virtual registers or by real ones.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Address<R> {
    /// Within the object that a reference names.
    Field {
        object: R,
        offset: i32,
    },
    /// `array` is a [`Kind::Pointer`], and `index` is not negative. It is shifted left.
    Element {
        array: R,
        index: R,
        shift: u8,
        offset: i32,
    },
    /// As `Unsafe` has it: if the reference is null, the offset is the address.
    Raw {
        object: R,
        offset: R,
    },
    Based {
        base: R,
        offset: i32,
    },
    Absolute(i32),
    /// Within the current thread.
    Thread(i32),
}

impl<R: Copy> Address<R> {
    pub fn map<T>(self, mut change: impl FnMut(R) -> T) -> Address<T> {
        match self {
            Address::Field { object, offset } => Address::Field { object: change(object), offset },
            Address::Element { array, index, shift, offset } => {
                Address::Element { array: change(array), index: change(index), shift, offset }
            }
            Address::Raw { object, offset } => {
                Address::Raw { object: change(object), offset: change(offset) }
            }
            Address::Based { base, offset } => Address::Based { base: change(base), offset },
            Address::Absolute(address) => Address::Absolute(address),
            Address::Thread(offset) => Address::Thread(offset),
        }
    }

    fn parts(self) -> [Option<R>; 2] {
        match self {
            Address::Field { object: base, .. } | Address::Based { base, .. } => [Some(base), None],
            Address::Element { array: base, index, .. } | Address::Raw { object: base, offset: index } => {
                [Some(base), Some(index)]
            }
            Address::Absolute(_) | Address::Thread(_) => [None, None],
        }
    }

    /// The object, array or base comes first.
    pub fn registers(self) -> impl Iterator<Item = R> {
        self.parts().into_iter().flatten()
    }
}

/// Where an instruction can find a value. It leaves the value there, unless the result takes that place.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Constraint {
    Register(Class),
    /// A register of the class that it happens to be in.
    AnyRegister,
    /// At most one input of an instruction is left in memory. That can be its spill slot, a reference's cell, or,
    /// in the floating class, a constant that the emitter puts behind the code.
    RegisterOrMemory(Class),
    /// The register may be a scratch register. It gets a copy, which the instruction may change.
    Fixed(Register),
    /// The slot that is so many above the frame's lowest, for a callee.
    Argument(u16),
    /// A register of either class, its spill slot or a constant.
    Anywhere,
    /// A constant that is part of the instruction.
    Immediate,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    Value(VReg, Constraint),
    /// What the instruction accesses. Its parts are in general registers.
    Address(Address<VReg>),
    /// A load that has been folded into its only user.
    Load(Kind, Address<VReg>),
}

impl Operand {
    /// The values that must be somewhere when the instruction runs.
    pub fn uses(&self) -> impl Iterator<Item = VReg> + use<> {
        let parts = match *self {
            Operand::Value(_, Constraint::Immediate) => [None, None],
            Operand::Value(value, _) => [Some(value), None],
            Operand::Address(address) | Operand::Load(_, address) => address.parts(),
        };
        parts.into_iter().flatten()
    }

    pub fn value(self) -> Option<VReg> {
        if let Operand::Value(value, _) = self { Some(value) } else { None }
    }
}

/// Where an instruction can put its result.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Definition {
    /// A register that is written after the inputs are read and the site is passed, so it may hold an input.
    Late,
    /// A register that may be written at any time, so it holds no input.
    Early,
    /// If the register can be allocated, it holds no input, unless the instruction is a call. If it is a scratch
    /// register, a move takes the result from there.
    Fixed(Register),
    /// The register of the input with this index, which is copied first if it is needed later. The input's own
    /// constraint does not count.
    SameAs(u8),
    /// The same for whichever of two inputs is better overwritten, and by preference the first. The emitter tells from
    /// the places which it is. If one of them is an [`Operand::Load`], the result may instead get a register that does not
    /// hold the other, and the emitter makes the load into that.
    SameAsEither(u8, u8),
    /// As `SameAsEither(0, 1)`, but there is also a form with a [`Definition::Late`] result, which saves a copy.
    /// That has both inputs in registers or immediates.
    PreferablySame,
}

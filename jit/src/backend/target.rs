//! What lowering and register allocation are told about a processor.

use std::ops::{BitAnd, BitOr, Not};

use smallvec::SmallVec;

use super::lir::{Constraint, Definition, Int, Op, Order};

/// Numbered as the target likes, from 0 to 31.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Register(pub u8);

impl Register {
    pub const COUNT: usize = u32::BITS as usize;

    pub fn index(self) -> usize {
        usize::from(self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct RegisterSet(pub u32);

impl RegisterSet {
    pub const EMPTY: RegisterSet = RegisterSet(0);

    pub fn has(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    pub fn remove(&mut self, register: Register) {
        self.0 &= !(1 << register.0);
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn first(self) -> Option<Register> {
        (self.0 != 0).then(|| Register(self.0.trailing_zeros() as u8))
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let first = self.first()?;
            self.remove(first);
            Some(first)
        })
    }
}

impl From<Option<Register>> for RegisterSet {
    fn from(register: Option<Register>) -> RegisterSet {
        RegisterSet(register.map_or(0, |register| 1 << register.0))
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & other.0)
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 | other.0)
    }
}

impl Not for RegisterSet {
    type Output = RegisterSet;

    fn not(self) -> RegisterSet {
        RegisterSet(!self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    General,
    /// For floating-point numbers and vectors.
    Floating,
}

/// Every register outside the two classes is reserved, or is scratch: any instruction may change it.
/// No register survives a call.
pub struct RegisterFile {
    /// Those that may be allocated. The lowest is tried first.
    pub general: RegisterSet,
    pub floating: RegisterSet,
    /// A scratch register that can hold any value, and that no move to another place changes.
    pub cycle_breaker: Register,
    /// The scratch registers that a move may change if neither of its places is a register. Other moves change none.
    pub changed_by_memory_moves: RegisterSet,
    /// Where a register is saved while a slow path is in the runtime, in bytes from the frame's lowest slot.
    /// Only the part that a scalar takes is saved.
    pub saved_at: fn(Register) -> i32,
}

impl RegisterFile {
    pub fn of(&self, class: Class) -> RegisterSet {
        match class {
            Class::General => self.general,
            Class::Floating => self.floating,
        }
    }

    pub fn allocatable(&self) -> RegisterSet {
        self.general | self.floating
    }
}

/// The forms that an instruction accepts for one input.
#[derive(Clone, Copy)]
pub struct Input {
    pub constraint: Constraint,
    /// A constant that [fits](Target::fits_immediate) needs no register.
    pub takes_immediate: bool,
}

impl Input {
    pub const ANYWHERE: Input = Input::new(Constraint::Anywhere);

    pub const fn new(constraint: Constraint) -> Input {
        Input { constraint, takes_immediate: false }
    }

    pub const fn or_immediate(self) -> Input {
        Input { takes_immediate: true, ..self }
    }
}

/// What the code for an operation needs of the register allocator.
#[derive(Clone)]
pub struct Signature {
    /// For the operands that are values, in order. An address is not listed, since its registers are general ones.
    /// Operands beyond the list may be [anywhere](Constraint::Anywhere).
    pub inputs: SmallVec<[Input; 4]>,
    pub result: Definition,
    pub temporaries: &'static [Class],
    pub clobbers: RegisterSet,
}

impl Signature {
    /// `result` does not count for an instruction without one.
    pub fn new(inputs: &[Input], result: Definition) -> Signature {
        Signature {
            inputs: SmallVec::from_slice(inputs),
            result,
            temporaries: &[],
            clobbers: RegisterSet::EMPTY,
        }
    }
}

pub struct Target {
    pub registers: RegisterFile,
    pub signature: fn(Op) -> Signature,
    /// Whether a number can be part of an instruction, as an operand or as an offset.
    pub fits_immediate: fn(i64) -> bool,
    /// Whether there is an [`Op::IntImmediate`] for an operation.
    pub has_immediate_form: fn(Int) -> bool,
    /// Whether a load of this order can be the memory operand of another instruction.
    pub can_fold_load: fn(Order) -> bool,
    /// Where a Java method expects to find itself.
    pub method_register: Register,
}

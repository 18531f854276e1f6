//! What an instruction does. The kinds of its inputs and of its result give the sizes.

use bromo_runtime::heap::StoreFacts;
use bromo_runtime::{Rounding, Width};

use super::SwitchId;
use crate::code::sites::ShapeRef;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[rustfmt::skip]
pub enum Int { Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Ushr, Rotate, Min, Max, MultiplyHigh }

impl Int {
    pub fn commutes(self) -> bool {
        matches!(
            self,
            Int::Add | Int::Mul | Int::And | Int::Or | Int::Xor | Int::Min | Int::Max | Int::MultiplyHigh
        )
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Int::Shl | Int::Shr | Int::Ushr | Int::Rotate)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Unary {
    Neg,
    /// `i2b`, `i2c` or `i2s`.
    Narrow(Width),
    /// `i2l`
    Widen,
    /// The same with zeroes.
    WidenUnsigned,
    /// `l2i`
    Truncate,
    BitCount,
    LeadingZeros,
    TrailingZeros,
    ReverseBytes,
}

/// The kinds of the result and of the argument give the sizes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[rustfmt::skip]
pub enum Float { Add, Sub, Mul, Div, Rem, Neg, Abs, Sqrt, MultiplyAdd, Round(Rounding), Resize, FromInt, ToInt }

/// What a type test says of null.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Null {
    Passes,
    Fails,
    Absent,
}

/// How other threads may see the accesses around an access or a fence, in the terms of C++.
///
/// Beyond this the machine has to keep only the order of a load and the accesses through the reference that it gives.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Order {
    Relaxed,
    /// Later accesses stay after it.
    Acquire,
    /// Earlier accesses stay before it.
    Release,
    /// Both. As a fence it keeps every order but that of an earlier store and a later load.
    AcquireRelease,
    /// It keeps that one too.
    Sequential,
}

impl Order {
    pub fn acquires(self) -> bool {
        matches!(self, Order::Acquire | Order::AcquireRelease | Order::Sequential)
    }
}

/// Of the first of two integers to the second. `Below` and `Above` are without sign.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[rustfmt::skip]
pub enum Relation { Equal, Less, Greater, Below, Above }

impl Relation {
    /// The same relation, with the operands exchanged.
    pub fn mirrored(self) -> Relation {
        match self {
            Relation::Equal => Relation::Equal,
            Relation::Less => Relation::Greater,
            Relation::Greater => Relation::Less,
            Relation::Below => Relation::Above,
            Relation::Above => Relation::Below,
        }
    }
}

/// A test is part of the instruction that uses it, whose first inputs it has.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Test {
    Compare(Relation),
    /// The two have no bit in common.
    Disjoint,
    /// These three fail for a NaN.
    FloatEqual,
    FloatLess,
    FloatAtMost,
    /// Has one input, an object.
    Is {
        shape: ShapeRef,
        exact: bool,
        null: Null,
    },
    /// The first shape is a subtype of the second.
    Subtype,
}

impl Test {
    pub fn input_count(self) -> usize {
        if matches!(self, Test::Is { .. }) { 1 } else { 2 }
    }
}

/// What is done to each lane of a vector.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Lanes {
    /// Puts a scalar in every lane.
    Broadcast,
    Int(Int),
    /// By this count.
    Shift(Int, i32),
    Float(Float),
    /// Combines the lanes into a scalar.
    Reduce(Int),
    /// Loads elements of this width, and extends each to a lane. The order is relaxed, as it is for `Store`.
    Load(Width),
    Store,
}

/// A function of the VM that neither collects nor looks at the stack.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Leaf {
    FloatRemainder,
    DoubleRemainder,
    /// What a shape selects for a method, or zero if the tables do not have it yet.
    Selection,
}

/// An access has its address as its first input.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Op {
    /// But for `Div` and `Rem`.
    Int(Int),
    /// The second operand is this number. The count of a shift is within the size.
    IntImmediate(Int, i64),
    /// `Div` or `Rem`, by a divisor that is not zero.
    Divide {
        op: Int,
        may_be_minus_one: bool,
    },
    Unary(Unary),
    /// But for `Rem`.
    Float(Float),
    /// `lcmp`
    CompareLongs,
    /// `fcmp` or `dcmp`, with the result for a NaN.
    CompareFloats(i8),
    /// Of the two inputs behind the test's, the first if the test holds, and otherwise the second.
    Select(Test),
    /// One if the test gives this result, and otherwise zero.
    Indicate(Test, bool),
    /// The width is that of a lane.
    Lanes(Lanes, Width),
    /// No vector is live any more.
    EndVectors,

    /// The address that is its input, as a number.
    AddressOf,
    Load(Width, Order),
    LoadUnsignedByte,
    /// Loads a reference through the barrier for weak ones.
    LoadWeak(Order),
    /// Of a primitive.
    Store(Width, Order),
    /// Stores through the write barrier.
    StoreReference(StoreFacts, Order),
    /// Has the expected value and then the new one, and gives the old one. A reference goes through the write barrier.
    CompareAndExchange(Width, Order),
    GetAndAdd(Order),
    Fence(Order),
    /// The method with this index for this interface in the itable of a shape, or zero.
    InterfaceMethod(ShapeRef, u32),
    CallLeaf(Leaf),
    /// Needs its input in a register, and does nothing with it.
    Consume,
    /// Ends the process unless the test gives this result.
    Assert(Test, bool),

    // These have a site, which all but the first two reach only on a slow path.
    /// Of Java code. The last input is the method.
    Call,
    /// Has the runtime perform the site's action. It ends its block if that throws or exits.
    CallRuntime,
    New(ShapeRef),
    /// Of one dimension.
    NewArray(ShapeRef),
    Lock,
    Unlock,
    IdentityHash,
    Poll,
    /// Exits unless the test gives this result.
    Guard(Test, bool),
    /// Exits if its input is null. A signal from the next access of the object may do that in place of a test.
    NullCheck,
    /// Takes one from the `int` at an address, and exits if that makes it negative.
    CountDown,

    // These end a block.
    Goto,
    /// Goes to the first successor if the test holds.
    Branch(Test),
    /// A search by comparisons.
    LookupSwitch(SwitchId),
    /// A jump through a table, with an entry for each key from the least to the greatest.
    TableSwitch(SwitchId),
    Return,
}

impl Op {
    /// Whether it changes every register.
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call | Op::CallLeaf(_))
    }
}

//! What a node does. [behavior](super::behavior) says what follows from that for the passes.

use bromo_runtime::stack::Slot;
use bromo_runtime::{MethodRef, Trust, Width};

use super::constants::ObjectId;
use super::ir::CasesId;
pub use crate::backend::lir::{Float, Int, Null, Order, Unary};
use crate::code::sites::{ShapeRef, Trap};

pub const VECTOR_BYTES: i64 = 32;

/// As in a slot, a `float` is a `Word` and a `double` is `Wide`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    Void,
    Word,
    Wide,
    Ref,
    /// The whole address of an array.
    Pointer,
    Vector,
    /// It is never in a register: each user makes the comparison.
    Test,
}

impl Kind {
    pub fn of(width: Width) -> Kind {
        match width {
            Width::Wide => Kind::Wide,
            Width::Reference => Kind::Ref,
            _ => Kind::Word,
        }
    }

    pub fn bits(self) -> u32 {
        if self == Kind::Wide { 64 } else { 32 }
    }

    pub fn slots(self) -> usize {
        if self == Kind::Wide { 2 } else { 1 }
    }

    /// Cuts a number down to this size, as a constant holds it.
    pub fn wrap(self, value: i64) -> i64 {
        if self == Kind::Wide { value } else { (value as i32).into() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Test {
    Equal,
    Less,
    /// Less, without sign.
    Below,
    /// The two have no bit in common.
    Disjoint,
    /// These three fail for a NaN.
    FloatEqual,
    FloatLess,
    FloatAtMost,
    Is {
        shape: ShapeRef,
        exact: bool,
        null: Null,
    },
    /// The first shape is a subtype of the second.
    Subtype,
}

/// What the VM keeps about a class. The argument is a shape, but for `ShapeOfMirror`, where it is a mirror.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Metadata {
    ShapeOfMirror,
    Layout,
    ElementShift,
    /// Of an array of references.
    Component,
    /// Null until it is made.
    Mirror,
    HasFinalizer,
    ByteMask,
    /// The method in a table, or zero until it is selected.
    Virtual(u32),
    Interface(ShapeRef, u32),
}

/// Accesses with different aliases never touch the same memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Alias {
    Field(ShapeRef, i32),
    Static(ShapeRef, i32),
    Element(Width),
}

impl Alias {
    pub fn element(width: Width) -> Alias {
        Alias::Element(if width == Width::Char { Width::Short } else { width })
    }
}

/// An access has an object, or else a `Pointer` and an index that is not negative.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Access {
    pub alias: Alias,
    pub width: Width,
    pub offset: i32,
    pub trust: Trust,
    /// The class that verification ensures for a reference, or else `None`.
    pub declared: Option<ShapeRef>,
    /// Those of a field's declared type. An array that is kept as an `Object` is never stable.
    pub dimensions: u8,
}

impl Access {
    /// Whether a load may give what an earlier access has found or left there, in place of reading memory.
    pub fn may_reuse_value(self) -> bool {
        matches!(self.trust, Trust::Plain | Trust::Final | Trust::Stable)
    }
}

/// What a node may change.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Effect {
    Nothing,
    One(Alias),
    /// Also for what lets the writes of other threads be seen.
    Anything,
}

/// A method that is compared by identity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Callee(pub MethodRef);

impl std::hash::Hash for Callee {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl std::fmt::Debug for Callee {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&crate::code::report::name(self.0))
    }
}

/// What is done to each lane of a vector. The width is that of a lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Lanes {
    /// Broadcasts a scalar to every lane.
    Broadcast,
    /// A shift has one scalar count for all lanes.
    Int(Int),
    Float(Float),
    /// Reduces the lanes to a scalar.
    Reduce(Int),
    /// Loads elements of the access's width, and extends each to a lane.
    Load(Access),
    Store(Access),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    /// Extended by its sign. As a reference it is null.
    Const(i64),
    Object(ObjectId),
    /// A virtual object: it appears only in frame states, whose snapshots describe it.
    Virtual,
    /// What a slot holds on entry.
    Param(Slot),
    Phi,

    Int(Int),
    Unary(Unary),
    Float(Float),
    /// `lcmp`
    Compare,
    /// `fcmp` or `dcmp`, with the result for a NaN.
    FloatCompare(i8),
    Test(Test),
    /// The second argument if the first holds, and otherwise the third.
    Select,
    Lanes(Lanes, Width),
    /// The vectors are dead.
    EndVectors,

    Pointer,
    Length,
    ShapeOf,
    Metadata(Metadata),
    /// What a shape selects for a method, or zero if the tables do not have it yet.
    Selection,
    CurrentThread,
    Load(Access),
    /// The value comes last.
    Store(Access),
    /// These five have an object or null, and an offset, as `Unsafe` has.
    RawLoad(Width, Trust),
    /// Of a reference that may be a referent, which a `RawLoad` never is.
    RawLoadWeak(Trust),
    RawStore(Width, Effect),
    /// Gives the old value.
    CompareAndExchange(Width),
    GetAndAdd(Width),
    /// A fence of [`Order::AcquireRelease`].
    OrderingFence,
    /// A fence of [`Order::Sequential`].
    FullFence,
    /// Ends the process unless the test gives this result.
    Assert(bool),
    /// Needs its argument in a register, and does nothing with it. An object escapes.
    Consume,

    // The states of these are those after their instruction, without its result.
    New(ShapeRef),
    NewArray(ShapeRef),
    Lock,
    Unlock,
    IdentityHash,
    /// With no callee, the last argument is the method.
    Call(Option<Callee>),

    // The states of these are those before their instruction.
    /// Deoptimises unless the test gives this result.
    Guard(bool, Trap),
    Poll,
    Stress,
    /// Does nothing, but has the state for the predicates of the loop which follows.
    LoopEntry,

    // These end a block.
    Goto,
    /// Goes to the first successor if the test holds.
    If,
    Switch(CasesId),
    Return,
    Throw,
    Exit(Trap),
}

//! The instructions that methods are decoded into, which every engine reads.
//!
//! An instruction names frame slots in place of the operand stack. `a`, `b` and `c` are its operands:
//! `[a]` is the slot at that offset, and `bc` is `b` and `c` as one word.

#![expect(unsafe_code)]

use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};

use super::CallSite;
use crate::memory::Address;
use crate::metadata::Method;
use crate::object::Shape;
use crate::stack::Slot;
use crate::{MethodRef, Width};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
#[rustfmt::skip]
pub enum Op {
    /// Begins a method: checks the stack down to `a`, polls and counts. `bc` is the `Code`.
    Enter,
    /// Begins a loop: polls and counts.
    Loop,
    /// Jumps by `c` bytes.
    Goto,
    /// Jumps by `c` bytes if `[a]` and `[b]`, as `int`s or references, are so related.
    IfEq, IfNe, IfLt, IfGe, IfGt, IfLe,
    /// The same for `[a]` and `b`.
    IfEqImm, IfNeImm, IfLtImm, IfGeImm, IfGtImm, IfLeImm,
    /// Jumps by `[a]` through the `c`th `SwitchTable`.
    Switch,
    /// Returns `[a]`.
    Return,
    ReturnVoid,
    /// Throws `[a]`.
    Throw,
    /// Throws the error that kept the method from being decoded.
    Fail,

    /// `[a] = [b]`. `c` is 1 for an `l2i`.
    Move,
    /// `[a] = bc`
    Const,
    /// `[a] =` the reference in the cell at `bc`
    ConstRef,

    /// `[a] = [b] op [c]`
    IAdd, ISub, IMul, IDiv, IRem, IAnd, IOr, IXor, IShl, IShr, IUshr,
    LAdd, LSub, LMul, LDiv, LRem, LAnd, LOr, LXor, LShl, LShr, LUshr,
    FAdd, FSub, FMul, FDiv, FRem, DAdd, DSub, DMul, DDiv, DRem,
    LCmp, FCmpL, FCmpG, DCmpL, DCmpG,
    /// `[a] = [b] op c`
    IAddImm, IMulImm, IAndImm, IShlImm, IShrImm, IUshrImm, LAddImm, LShlImm, LShrImm, LUshrImm,
    /// `[a] = op [b]`
    INeg, LNeg, FNeg, DNeg, I2L, I2F, I2D, L2F, L2D, F2I, F2L, F2D, D2I, D2L, D2F, I2B, I2C, I2S,

    /// `[a] = [b].length`
    ArrayLength,
    /// `[a] = [b][[c]]`
    LoadByte, LoadChar, LoadShort, LoadWord, LoadWide,
    /// `[b][[c]] = [a]`
    StoreByte, StoreShort, StoreWord, StoreWide, StoreRef,

    /// `[a] =` the field of `[b]` at offset `c`. `x` is its `Width`.
    GetWord, GetWide, GetNarrow,
    /// The same for the referent of a `Reference`, through the barrier.
    GetWeak,
    /// The field of `[b]` at offset `c` `= [a]`. `x` is its `Width`.
    PutWord, PutWide, PutRef, PutNarrow, PutVolatile,
    /// The same for the field of the mirror `b`. A `GetFinal` is of a final field whose class is initialised.
    GetStatic, GetFinal, PutStatic, PutStaticVolatile,

    /// `[a] =` an instance of shape `c` and size `b`.
    New,
    /// Begins `Object`'s constructor, from which on `[a]` is finalizable (JLS 12.6.1).
    Construct,
    /// `[a] =` an array of shape `c` and length `[b]`.
    NewArray,
    /// `[a] =` an array of shape `c`, whose `x` lengths start at `[a]`.
    NewNestedArray,
    /// Checks `[b]` against the shape `c`.
    CheckCast,
    /// `[a] =` whether `[b]` is of the shape `c`.
    InstanceOf,
    /// Enters or leaves the monitor of `[a]`.
    Lock, Unlock,
    /// `[a] =` the result of the frame's native method.
    Native,
    /// Tells the observer of the `x`th `Point`, if `bc` is not zero or the thread is observed. `[a]` is the top operand.
    Observe,
    /// Is linked, and so becomes one of the above, as its `Origin` says.
    Unlinked,

    // A call has `x` slots of arguments from `[a]` on, and leaves its result in `[a]`.
    /// Calls the method `bc`.
    CallStatic,
    /// The same with a receiver.
    CallDirect,
    /// Calls entry `c` of the receiver's vtable.
    CallVirtual,
    /// Calls through the `CallSite` at `bc`.
    CallInterface,
    /// A `CallForm` each. `bc` is a packed `HandleLayout`, and a member follows the arguments.
    CallBasic, CallToStatic, CallToSpecial, CallToVirtual,
    /// Is linked, and so becomes one of the calls.
    UnlinkedCall,
}

impl Op {
    pub fn is_call(self) -> bool {
        self as u8 >= Op::CallStatic as u8
    }

    /// Whether `c` is a distance to jump.
    pub fn is_jump(self) -> bool {
        (Op::Goto as u8..=Op::IfLeImm as u8).contains(&(self as u8))
    }

    pub fn falls_through(self) -> bool {
        !matches!(self, Op::Goto | Op::Switch | Op::Return | Op::ReturnVoid | Op::Throw | Op::Fail)
    }
}

/// The operands `b` and `c`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Operands(pub u64);

impl Operands {
    #[inline(always)]
    pub fn new(b: i32, c: i32) -> Operands {
        Operands(u64::from(b as u32) | (c as u64) << 32)
    }

    #[inline(always)]
    pub fn b(self) -> i32 {
        self.0 as i32
    }

    #[inline(always)]
    pub fn c(self) -> i32 {
        (self.0 >> 32) as i32
    }

    #[inline(always)]
    pub fn b_slot(self) -> Slot {
        Slot(self.b())
    }

    #[inline(always)]
    pub fn c_slot(self) -> Slot {
        Slot(self.c())
    }
}

/// Linking rewrites an instruction while other threads run it. It writes `bc` and then releases `op`, so read `op`,
/// which acquires, before `bc`.
#[repr(C)]
pub struct Insn {
    op: AtomicU8,
    x: u16,
    a: Slot,
    bc: AtomicU64,
}

const _: () = assert!(size_of::<Insn>() == 16);

impl Insn {
    pub(super) const OPERANDS_OFFSET: usize = std::mem::offset_of!(Insn, bc);

    #[inline]
    pub(super) const fn new(op: Op, x: u16, a: Slot, bc: Operands) -> Insn {
        Insn { op: AtomicU8::new(op as u8), x, a, bc: AtomicU64::new(bc.0) }
    }

    #[inline(always)]
    pub fn op(&self) -> Op {
        // SAFETY: only an `Op` is ever stored.
        unsafe { std::mem::transmute::<u8, Op>(self.op.load(Ordering::Acquire)) }
    }

    #[inline(always)]
    pub fn x(&self) -> u16 {
        self.x
    }

    /// `x`, for an instruction that accesses a field.
    #[inline(always)]
    pub fn width(&self) -> Width {
        Width::ALL[usize::from(self.x)]
    }

    #[inline(always)]
    pub fn a(&self) -> Slot {
        self.a
    }

    #[inline(always)]
    pub fn bc(&self) -> Operands {
        Operands(self.bc.load(Ordering::Relaxed))
    }

    /// The method of a `CallStatic` or a `CallDirect`.
    pub fn callee(&self) -> MethodRef {
        assert!(matches!(self.op(), Op::CallStatic | Op::CallDirect));
        // SAFETY: linking has put a method here, of a class that the caller's keeps loaded.
        unsafe { Method::from_bits(self.bc().0) }
    }

    /// That of a `CallInterface`.
    pub fn site(&self) -> &'static CallSite {
        assert!(self.op() == Op::CallInterface);
        // SAFETY: linking has put a site here, from the caller's own arena.
        unsafe { &*Address(self.bc().0 as usize).as_ptr() }
    }

    /// What an instruction makes, or tests for.
    pub fn shape(&self) -> &'static Shape {
        assert!(matches!(
            self.op(),
            Op::New | Op::NewArray | Op::NewNestedArray | Op::CheckCast | Op::InstanceOf
        ));
        // SAFETY: linking has put a shape here, of a class that the caller's keeps loaded.
        unsafe { Shape::from_word(self.bc().c() as u32) }
    }

    /// Where an unlinked instruction uses `b`, the new operands must keep it.
    #[inline]
    pub(crate) fn rewrite(&self, op: Op, bc: Operands) {
        self.bc.store(bc.0, Ordering::Relaxed);
        self.op.store(op as u8, Ordering::Release);
    }

    #[inline]
    pub(super) fn set_a(&mut self, a: Slot) {
        self.a = a;
    }
}

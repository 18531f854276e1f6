//! x86-64 with AVX2 and BMI2, as lowering and the register allocator see it.
//!
//! Each signature here is a promise of the emitter, and its checker holds the code to it. `rax` and the last vector
//! register are scratch.

use bromo_runtime::stack::Slot;

use super::{allocated, physical};
use crate::arch::x64::asm::operands::{
    FLOATING, GENERAL, RAX, RBX, RCX, RDX, RSI, Register, SCRATCH_XMM, XMM0, XMM1,
};
use crate::backend::lir::{Constraint, Definition, Float, Int, Lanes, Leaf, Op, Order, Test, Unary};
use crate::backend::target::{Class, Input, RegisterFile, RegisterSet, Signature, Target};

pub static TARGET: Target = Target {
    registers: RegisterFile {
        general: RegisterSet(GENERAL),
        floating: RegisterSet(FLOATING),
        cycle_breaker: allocated(SCRATCH_XMM),
        changed_by_memory_moves: RegisterSet(1 << RAX.0),
        // The return address lies between the frame and the save area.
        saved_at: |register| physical(register).saved_at() - Slot::SIZE,
    },
    signature,
    fits_immediate: |number| i32::try_from(number).is_ok(),
    has_immediate_form: |op| !matches!(op, Int::Div | Int::Rem | Int::Min | Int::Max | Int::MultiplyHigh),
    // Every load acquires.
    can_fold_load: |order| order != Order::Sequential,
    method_register: allocated(RBX),
};

const ANYWHERE: Input = Input::ANYWHERE;
const GPR: Input = Input::new(Constraint::Register(Class::General));
const GPR_OR_MEMORY: Input = Input::new(Constraint::RegisterOrMemory(Class::General));
const XMM: Input = Input::new(Constraint::Register(Class::Floating));
const XMM_OR_MEMORY: Input = Input::new(Constraint::RegisterOrMemory(Class::Floating));

fn fixed(register: Register) -> Input {
    Input::new(Constraint::Fixed(allocated(register)))
}

fn late(inputs: &[Input]) -> Signature {
    Signature::new(inputs, Definition::Late)
}

fn no_result(inputs: &[Input]) -> Signature {
    late(inputs)
}

fn result_in(register: Register, inputs: &[Input]) -> Signature {
    Signature::new(inputs, Definition::Fixed(allocated(register)))
}

/// Of a factor: whether `lea`, or a shift and a subtraction, are quicker than `imul`.
pub(super) enum Multiplication {
    Lea,
    ShiftAndSubtract,
    Imul,
}

impl Multiplication {
    pub(super) fn by(factor: i64) -> Multiplication {
        match factor {
            3 | 5 | 9 => Multiplication::Lea,
            // This saves a cycle, which counts in the loop of a hash.
            7.. if (factor + 1).count_ones() == 1 => Multiplication::ShiftAndSubtract,
            _ => Multiplication::Imul,
        }
    }
}

fn test_inputs(test: Test) -> &'static [Input] {
    match test {
        Test::Compare(_) => const { &[GPR_OR_MEMORY, GPR_OR_MEMORY.or_immediate()] },
        Test::Disjoint => const { &[GPR, GPR.or_immediate()] },
        Test::FloatEqual => &[XMM, XMM],
        // The second is compared with the first, so that a NaN fails.
        Test::FloatLess | Test::FloatAtMost => &[XMM_OR_MEMORY, XMM],
        Test::Is { .. } => &[GPR],
        Test::Subtype => const { &[GPR.or_immediate(), GPR.or_immediate()] },
    }
}

fn int(op: Int) -> Signature {
    let either = Definition::SameAsEither(0, 1);
    match op {
        Int::Add => Signature::new(&[GPR_OR_MEMORY; 2], Definition::PreferablySame),
        Int::Sub => Signature::new(&[ANYWHERE, GPR_OR_MEMORY], Definition::SameAs(0)),
        Int::Mul | Int::And | Int::Or | Int::Xor => Signature::new(&[GPR_OR_MEMORY; 2], either),
        Int::Min | Int::Max => Signature::new(&[GPR; 2], either),
        Int::Shl | Int::Shr | Int::Ushr => late(&[GPR; 2]),
        Int::Rotate => Signature::new(&[ANYWHERE, fixed(RCX)], Definition::SameAs(0)),
        Int::Div | Int::Rem | Int::MultiplyHigh => result_in(RDX, &[ANYWHERE, GPR]),
    }
}

fn int_immediate(op: Int, number: i64) -> Signature {
    match (op, number) {
        (Int::Add, _) => Signature::new(&[ANYWHERE], Definition::PreferablySame),
        (Int::And, 0xff) => late(&[GPR_OR_MEMORY]),
        (Int::Mul, _) if matches!(Multiplication::by(number), Multiplication::Imul) => late(&[GPR_OR_MEMORY]),
        (Int::Mul | Int::Rotate, _) => late(&[GPR]),
        _ => Signature::new(&[ANYWHERE], Definition::SameAs(0)),
    }
}

fn float(op: Float) -> Signature {
    match op {
        Float::Add | Float::Sub | Float::Mul | Float::Div => late(&[XMM, XMM_OR_MEMORY]),
        Float::MultiplyAdd => Signature::new(&[XMM, XMM, ANYWHERE], Definition::SameAs(2)),
        Float::FromInt => late(&[GPR_OR_MEMORY]),
        _ => late(&[XMM]),
    }
}

fn signature(op: Op) -> Signature {
    match op {
        Op::Int(op) | Op::Divide { op, .. } => int(op),
        Op::IntImmediate(op, number) => int_immediate(op, number),
        Op::Unary(Unary::Neg | Unary::ReverseBytes | Unary::WidenUnsigned) => {
            Signature::new(&[ANYWHERE], Definition::SameAs(0))
        }
        Op::Unary(_) => late(&[GPR_OR_MEMORY]),
        Op::Float(op) | Op::Lanes(Lanes::Float(op), _) => float(op),
        Op::CompareLongs => late(&[GPR, GPR.or_immediate()]),
        Op::CompareFloats(..0) => late(&[XMM, XMM_OR_MEMORY]),
        Op::CompareFloats(_) => late(&[XMM_OR_MEMORY, XMM]),
        Op::Select(test) => {
            let then = test.input_count() as u8;
            let mut signature = Signature::new(test_inputs(test), Definition::SameAsEither(then + 1, then));
            signature.inputs.extend([GPR_OR_MEMORY; 2]);
            signature
        }
        Op::Indicate(test, _) | Op::Assert(test, _) | Op::Guard(test, _) | Op::Branch(test) => {
            late(test_inputs(test))
        }
        Op::Lanes(Lanes::Int(_), _) => late(&[XMM, XMM_OR_MEMORY]),
        Op::Lanes(Lanes::Reduce(_), _) => Signature { temporaries: &[Class::Floating], ..late(&[XMM]) },
        Op::Lanes(Lanes::Broadcast | Lanes::Shift(..) | Lanes::Store, _) => late(&[XMM]),

        Op::AddressOf
        | Op::Load(..)
        | Op::LoadUnsignedByte
        | Op::LoadWeak(_)
        | Op::Lanes(Lanes::Load(_), _) => late(&[]),
        Op::Store(width, _) if width.shift() >= 2 => {
            no_result(&[Input::new(Constraint::AnyRegister).or_immediate()])
        }
        Op::Store(..) | Op::StoreReference(..) => no_result(&[GPR.or_immediate()]),
        Op::CompareAndExchange(..) => result_in(RAX, &[ANYWHERE, GPR]),
        Op::GetAndAdd(_) => result_in(RAX, &[ANYWHERE]),
        Op::InterfaceMethod(..) => late(&[GPR.or_immediate()]),
        // As in the System V ABI. The stub passes the thread first.
        Op::CallLeaf(Leaf::Selection) => result_in(RAX, &[fixed(RSI), fixed(RDX)]),
        Op::CallLeaf(Leaf::FloatRemainder | Leaf::DoubleRemainder) => {
            result_in(XMM0, &[fixed(XMM0), fixed(XMM1)])
        }
        Op::Consume => no_result(&[Input::new(Constraint::AnyRegister)]),

        Op::Call | Op::CallRuntime => result_in(RAX, &[]),
        Op::New(_) | Op::NewArray(_) => Signature::new(&[GPR.or_immediate()], Definition::Early),
        Op::Lock | Op::TableSwitch(_) => Signature { temporaries: &[Class::General], ..no_result(&[GPR]) },
        Op::Unlock => Signature { temporaries: &[Class::General; 2], ..no_result(&[GPR]) },
        Op::IdentityHash => result_in(RAX, &[GPR]),
        Op::NullCheck | Op::LookupSwitch(_) => no_result(&[GPR]),
        Op::Return => no_result(&[fixed(RAX)]),
        Op::EndVectors | Op::Fence(_) | Op::Poll | Op::CountDown | Op::Goto => no_result(&[]),
    }
}

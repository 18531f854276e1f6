//! Arithmetic, conversions and comparisons. A constant right operand becomes an immediate where an [`Op`] takes one.

use bromo_classfile::{ArithmeticOp, CompareOp, FieldType, Kind};

use crate::code::decode::DecodeError;
use crate::code::decode::emitter::Emitter;
use crate::code::decode::operand::Type::{self, Word};
use crate::code::{Op, Operands};

fn by_kind(kind: Kind, [int, long, float, double]: [Op; 4]) -> Op {
    match kind {
        Kind::Int | Kind::Reference => int,
        Kind::Long => long,
        Kind::Float => float,
        Kind::Double => double,
    }
}

fn with_immediate(
    out: &mut Emitter,
    op: Op,
    operand: Type,
    immediate: i32,
    result: Type,
) -> Result<(), DecodeError> {
    let slot = out.pop(operand)?;
    out.produce(op, result, Operands::new(slot.0, immediate))
}

pub fn unary(out: &mut Emitter, op: Op, operand: Type, result: Type) -> Result<(), DecodeError> {
    with_immediate(out, op, operand, 0, result)
}

pub fn binary(out: &mut Emitter, op: Op, [left, right]: [Type; 2], result: Type) -> Result<(), DecodeError> {
    let right = out.pop(right)?;
    with_immediate(out, op, left, right.0, result)
}

pub fn arithmetic(out: &mut Emitter, op: ArithmeticOp, kind: Kind) -> Result<(), DecodeError> {
    use ArithmeticOp as A;
    let ty = Type::of(kind);
    let right = if op.is_shift() { Word } else { ty };
    let constant = out
        .constant(right)
        .and_then(|bits| if right == Word { Some(bits as i32) } else { (bits as i64).try_into().ok() });
    let immediate = constant.and_then(|value: i32| match (kind, op) {
        (Kind::Int, A::Add) => Some((Op::IAddImm, value)),
        (Kind::Int, A::Sub) => Some((Op::IAddImm, value.wrapping_neg())),
        (Kind::Int, A::Mul) => Some((Op::IMulImm, value)),
        (Kind::Int, A::And) => Some((Op::IAndImm, value)),
        (Kind::Int, A::Shl) => Some((Op::IShlImm, value & 31)),
        (Kind::Int, A::Shr) => Some((Op::IShrImm, value & 31)),
        (Kind::Int, A::Ushr) => Some((Op::IUshrImm, value & 31)),
        (Kind::Long, A::Add) => Some((Op::LAddImm, value)),
        (Kind::Long, A::Sub) => Some((Op::LAddImm, value.checked_neg()?)),
        (Kind::Long, A::Shl) => Some((Op::LShlImm, value & 63)),
        (Kind::Long, A::Shr) => Some((Op::LShrImm, value & 63)),
        (Kind::Long, A::Ushr) => Some((Op::LUshrImm, value & 63)),
        _ => None,
    });
    if let Some((op, value)) = immediate {
        out.discard(right)?;
        return with_immediate(out, op, ty, value, ty);
    }
    let integral = |int, long| if kind == Kind::Int { int } else { long };
    let op = match op {
        A::Add => by_kind(kind, [Op::IAdd, Op::LAdd, Op::FAdd, Op::DAdd]),
        A::Sub => by_kind(kind, [Op::ISub, Op::LSub, Op::FSub, Op::DSub]),
        A::Mul => by_kind(kind, [Op::IMul, Op::LMul, Op::FMul, Op::DMul]),
        A::Div => by_kind(kind, [Op::IDiv, Op::LDiv, Op::FDiv, Op::DDiv]),
        A::Rem => by_kind(kind, [Op::IRem, Op::LRem, Op::FRem, Op::DRem]),
        A::And => integral(Op::IAnd, Op::LAnd),
        A::Or => integral(Op::IOr, Op::LOr),
        A::Xor => integral(Op::IXor, Op::LXor),
        A::Shl => integral(Op::IShl, Op::LShl),
        A::Shr => integral(Op::IShr, Op::LShr),
        A::Ushr => integral(Op::IUshr, Op::LUshr),
    };
    binary(out, op, [ty, right], ty)
}

/// Cuts the top operand down to a type that is smaller than `int`.
pub fn narrow(out: &mut Emitter, to: FieldType) -> Result<(), DecodeError> {
    let op = match to {
        FieldType::Boolean => Op::IAndImm,
        FieldType::Byte => Op::I2B,
        FieldType::Char => Op::I2C,
        FieldType::Short => Op::I2S,
        _ => return Ok(()),
    };
    if matches!(out.constant(Word), Some(0 | 1)) { Ok(()) } else { with_immediate(out, op, Word, 1, Word) }
}

pub fn negate(out: &mut Emitter, kind: Kind) -> Result<(), DecodeError> {
    let op = by_kind(kind, [Op::INeg, Op::LNeg, Op::FNeg, Op::DNeg]);
    unary(out, op, Type::of(kind), Type::of(kind))
}

pub fn convert(out: &mut Emitter, from: Kind, to: Kind) -> Result<(), DecodeError> {
    // `l2i` has nothing to do, since only the low half of a slot counts for an `int`.
    let targets = match from {
        Kind::Int => [Op::Move, Op::I2L, Op::I2F, Op::I2D],
        Kind::Long => [Op::Move, Op::Move, Op::L2F, Op::L2D],
        Kind::Float => [Op::F2I, Op::F2L, Op::Move, Op::F2D],
        _ => [Op::D2I, Op::D2L, Op::D2F, Op::Move],
    };
    let narrows = (from, to) == (Kind::Long, Kind::Int);
    with_immediate(out, by_kind(to, targets), Type::of(from), narrows.into(), Type::of(to))
}

pub fn compare(out: &mut Emitter, compare: CompareOp) -> Result<(), DecodeError> {
    let op = match compare {
        CompareOp::LCmp => Op::LCmp,
        CompareOp::FCmpL => Op::FCmpL,
        CompareOp::FCmpG => Op::FCmpG,
        CompareOp::DCmpL => Op::DCmpL,
        CompareOp::DCmpG => Op::DCmpG,
    };
    binary(out, op, [Type::of(compare.kind()); 2], Word)
}

//! What each bytecode instruction becomes (JVMS 6.5).

use bromo_classfile::{
    ArithmeticOp, ArrayKind, CompareOp, Condition, Constant, ConstantIndex, DynamicIndex, FieldOp, FieldType,
    Instruction, InvokeKind, Kind, MemberIndex, MemberKind, MethodDescriptor, Mutf8, Relation,
};

use super::Fault;
use super::emitter::Emitter;
use super::flow::Flow;
use super::operand::Type;
use crate::code::{Op, Operands, Symbol, Writes};
use crate::observe::Point;
use crate::stack::Slot;
use crate::{CallForm, Linkage, Width};
use Type::{Reference, Wide, Word};

/// JVMS 4.3.3.
const MOST_ARGUMENT_SLOTS: u16 = 255;

/// `next` is the offset of the following instruction, and `result` the method's return type.
#[inline(always)]
pub fn instruction(
    out: &mut Emitter,
    flow: &mut Flow,
    instruction: Instruction,
    next: u32,
    result: Option<FieldType>,
    linkage: &dyn Linkage,
) -> Result<(), Fault> {
    use Instruction as I;
    out.begin_instruction();
    out.observe(Point::Step);
    match instruction {
        I::Nop => Ok(()),
        I::AConstNull => out.push_constant(Reference, 0),
        I::IConst(value) => out.push_constant(Word, value as u64),
        I::LConst(value) => out.push_constant(Wide, value as u64),
        I::FConst(value) => out.push_constant(Word, value.to_bits().into()),
        I::DConst(value) => out.push_constant(Wide, value.to_bits()),
        I::Ldc(index) | I::Ldc2(index) => constant(out, index),
        I::Load { kind, index } => out.load(index, Type::of(kind)),
        I::Store { kind, index } => match out.top_type() {
            Some(ty @ Type::Return(context)) if kind == Kind::Reference => {
                flow.keep_return(index, context);
                out.store(index, ty)
            }
            _ => out.store(index, Type::of(kind)),
        },
        I::Iinc { index, delta } => out.increment(index, delta),
        I::Stack(op) => out.shuffle(op),

        I::Arithmetic { op, kind } => arithmetic(out, op, kind),
        I::Neg(kind) => unary(
            out,
            by_kind(kind, [Op::INeg, Op::LNeg, Op::FNeg, Op::DNeg]),
            Type::of(kind),
            Type::of(kind),
        ),
        I::Convert { from, to } => {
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
        I::I2B => unary(out, Op::I2B, Word, Word),
        I::I2C => unary(out, Op::I2C, Word, Word),
        I::I2S => unary(out, Op::I2S, Word, Word),
        I::Compare(compare) => {
            let op = match compare {
                CompareOp::LCmp => Op::LCmp,
                CompareOp::FCmpL => Op::FCmpL,
                CompareOp::FCmpG => Op::FCmpG,
                CompareOp::DCmpL => Op::DCmpL,
                CompareOp::DCmpG => Op::DCmpG,
            };
            binary(out, op, [Type::of(compare.kind()); 2], Word)
        }

        I::Branch { condition, target } => branch(out, flow, condition, target),
        I::Goto(target) => flow.jump(out, target),
        I::Jsr(target) => flow.jsr(out, target, next),
        I::Ret(local) => flow.ret(out, local),
        I::TableSwitch(switch) | I::LookupSwitch(switch) => {
            let key = out.pop(Word)?;
            out.settle_all();
            let table = flow.switch(out, switch)?;
            out.emit(Op::Switch, 0, key, table, Writes::Nothing);
            Ok(())
        }
        I::Return(kind) if kind != result.map(FieldType::kind) => Err("Wrong return type".into()),
        I::Return(kind) => {
            result.map_or(Ok(()), |result| narrow(out, result))?;
            leave(out, kind.map(Type::of))
        }
        I::AThrow => out.consume(Op::Throw, Reference),

        I::ArrayLength => unary(out, Op::ArrayLength, Reference, Word),
        I::ArrayLoad(element) => {
            binary(out, array_ops(element).0, [Reference, Word], Type::of(element.kind()))
        }
        I::ArrayStore(element) => {
            let (value, index, array) =
                (out.pop(Type::of(element.kind()))?, out.pop(Word)?, out.pop(Reference)?);
            out.emit(array_ops(element).1, 0, value, Operands::new(array.0, index.0), Writes::Nothing);
            Ok(())
        }
        I::Field { op, index } => field(out, op, index),
        I::Invoke { kind, index, .. } => invoke(out, kind, index, linkage),
        I::InvokeDynamic(index) => {
            let site = out.pool.invoke_dynamic(index)?;
            let (slots, result) = signature(site.descriptor)?;
            adapted(out, [Symbol::SiteAppendix, Symbol::SiteAdapter], index.0, slots, result)
        }

        I::New(class) => {
            out.produce(Op::Unlinked, Reference, Operands::default()).map(|()| out.link(Symbol::New, class.0))
        }
        I::NewArray(element) => {
            unary(out, Op::Unlinked, Word, Reference).map(|()| out.link(Symbol::NewArray(element), 0))
        }
        I::ANewArray(class) => unary(out, Op::Unlinked, Word, Reference)
            .map(|()| out.link(Symbol::NewArray(ArrayKind::Reference), class.0)),
        I::MultiANewArray { class, dimensions } => {
            let name = out.pool.class_name(class)?;
            if dimensions == 0
                || name.as_bytes().iter().take_while(|&&byte| byte == b'[').count() < dimensions.into()
            {
                return Err("Illegal dimension in multianewarray instruction".into());
            }
            out.replace(Op::Unlinked, dimensions.into(), dimensions.into(), Some(Reference))?;
            out.link(Symbol::NewNestedArray, class.0);
            Ok(())
        }
        I::CheckCast(class) => {
            let object = out.peek(Reference)?;
            out.emit_plain(Op::Unlinked, Operands::new(object.0, 0));
            out.link(Symbol::CheckCast, class.0);
            Ok(())
        }
        I::InstanceOf(class) => {
            unary(out, Op::Unlinked, Reference, Word).map(|()| out.link(Symbol::InstanceOf, class.0))
        }
        I::MonitorEnter => out.consume(Op::Lock, Reference),
        I::MonitorExit => out.consume(Op::Unlock, Reference),
    }
}

fn by_kind(kind: Kind, [int, long, float, double]: [Op; 4]) -> Op {
    match kind {
        Kind::Int | Kind::Reference => int,
        Kind::Long => long,
        Kind::Float => float,
        Kind::Double => double,
    }
}

fn array_ops(element: ArrayKind) -> (Op, Op) {
    match element {
        ArrayKind::Boolean | ArrayKind::Byte => (Op::LoadByte, Op::StoreByte),
        ArrayKind::Char => (Op::LoadChar, Op::StoreShort),
        ArrayKind::Short => (Op::LoadShort, Op::StoreShort),
        ArrayKind::Int | ArrayKind::Float => (Op::LoadWord, Op::StoreWord),
        ArrayKind::Long | ArrayKind::Double => (Op::LoadWide, Op::StoreWide),
        ArrayKind::Reference => (Op::LoadWord, Op::StoreRef),
    }
}

fn with_immediate(
    out: &mut Emitter,
    op: Op,
    operand: Type,
    immediate: i32,
    result: Type,
) -> Result<(), Fault> {
    let slot = out.pop(operand)?;
    out.produce(op, result, Operands::new(slot.0, immediate))
}

fn unary(out: &mut Emitter, op: Op, operand: Type, result: Type) -> Result<(), Fault> {
    with_immediate(out, op, operand, 0, result)
}

fn binary(out: &mut Emitter, op: Op, [left, right]: [Type; 2], result: Type) -> Result<(), Fault> {
    let right = out.pop(right)?;
    with_immediate(out, op, left, right.0, result)
}

fn arithmetic(out: &mut Emitter, op: ArithmeticOp, kind: Kind) -> Result<(), Fault> {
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

fn branch(out: &mut Emitter, flow: &mut Flow, condition: Condition, target: u32) -> Result<(), Fault> {
    let (relation, ty, two) = match condition {
        Condition::Zero(relation) => (relation, Word, false),
        Condition::Ints(relation) => (relation, Word, true),
        Condition::Null => (Relation::Eq, Reference, false),
        Condition::NonNull => (Relation::Ne, Reference, false),
        Condition::Same => (Relation::Eq, Reference, true),
        Condition::NotSame => (Relation::Ne, Reference, true),
    };
    let (with_slot, with_immediate) = match relation {
        Relation::Eq => (Op::IfEq, Op::IfEqImm),
        Relation::Ne => (Op::IfNe, Op::IfNeImm),
        Relation::Lt => (Op::IfLt, Op::IfLtImm),
        Relation::Ge => (Op::IfGe, Op::IfGeImm),
        Relation::Gt => (Op::IfGt, Op::IfGtImm),
        Relation::Le => (Op::IfLe, Op::IfLeImm),
    };
    let (op, right) = match out.constant(ty) {
        _ if !two => (with_immediate, 0),
        Some(bits) => out.discard(ty).map(|()| (with_immediate, bits as i32))?,
        None => (with_slot, out.pop(ty)?.0),
    };
    let left = out.pop(ty)?;
    out.settle_all();
    flow.branch(out, target)?;
    out.emit(op, 0, left, Operands::new(right, 0), Writes::Nothing);
    Ok(())
}

/// Cuts the top operand down to a type that is smaller than `int`.
fn narrow(out: &mut Emitter, to: FieldType) -> Result<(), Fault> {
    let op = match to {
        FieldType::Boolean => Op::IAndImm,
        FieldType::Byte => Op::I2B,
        FieldType::Char => Op::I2C,
        FieldType::Short => Op::I2S,
        _ => return Ok(()),
    };
    if matches!(out.constant(Word), Some(0 | 1)) { Ok(()) } else { with_immediate(out, op, Word, 1, Word) }
}

/// Returns the top operand, if there is a result.
pub fn leave(out: &mut Emitter, result: Option<Type>) -> Result<(), Fault> {
    out.leave_monitor();
    match result {
        Some(ty) => out.consume(Op::Return, ty),
        None => {
            out.emit_plain(Op::ReturnVoid, Operands::default());
            Ok(())
        }
    }
}

fn constant(out: &mut Emitter, index: ConstantIndex) -> Result<(), Fault> {
    let pool = out.pool;
    let ty = match pool.get(index)? {
        Constant::Integer(value) => return out.push_constant(Word, value as u64),
        Constant::Float(value) => return out.push_constant(Word, value.to_bits().into()),
        Constant::Long(value) => return out.push_constant(Wide, value as u64),
        Constant::Double(value) => return out.push_constant(Wide, value.to_bits()),
        Constant::Dynamic { .. } => {
            let descriptor = pool.dynamic(DynamicIndex(index.0))?.descriptor;
            Type::of(FieldType::parse(descriptor)?.kind())
        }
        _ => Reference,
    };
    out.produce(Op::Unlinked, ty, Operands::default())?;
    out.link(Symbol::Constant, index.0);
    Ok(())
}

fn field(out: &mut Emitter, op: FieldOp, index: MemberIndex) -> Result<(), Fault> {
    let reference = out.pool.member_ref(index)?;
    if reference.kind != MemberKind::Field {
        return Err("Illegal type at constant pool entry".into());
    }
    let field_type = FieldType::parse(reference.descriptor)?;
    let (ty, width) = (Type::of(field_type.kind()), Width::of(field_type) as u16);
    if op.is_put() && field_type == FieldType::Boolean {
        narrow(out, field_type)?;
    }
    let value = if op.is_put() { Some(out.pop(ty)?) } else { None };
    let object = if op.is_static() { Slot(0) } else { out.pop(Reference)? };
    match value {
        Some(value) => out.emit(Op::Unlinked, width, value, Operands::new(object.0, 0), Writes::Nothing),
        None => out.produce_with(Op::Unlinked, width, ty, Operands::new(object.0, 0))?,
    }
    out.link(Symbol::Field(op), index.0);
    Ok(())
}

fn signature(descriptor: Mutf8) -> Result<(u16, Option<Type>), Fault> {
    let descriptor = MethodDescriptor::parse(descriptor)?;
    Ok((descriptor.parameter_slots(), descriptor.return_type().map(|result| Type::of(result.kind()))))
}

fn invoke(
    out: &mut Emitter,
    kind: InvokeKind,
    index: MemberIndex,
    linkage: &dyn Linkage,
) -> Result<(), Fault> {
    let reference = out.pool.member_ref(index)?;
    let (slots, result) = signature(reference.descriptor)?;
    let slots = slots + u16::from(kind != InvokeKind::Static);
    let form = linkage.call_form(&reference);
    let expected = if matches!(form, CallForm::Adapted | CallForm::Basic) {
        InvokeKind::Virtual
    } else {
        InvokeKind::Static
    };
    match form {
        CallForm::Adapted if kind == expected => {
            adapted(out, [Symbol::Appendix, Symbol::Adapter], index.0, slots, result)
        }
        form if form != CallForm::Plain && kind == expected => polymorphic(out, form, index.0, slots, result),
        _ => out
            .replace(Op::UnlinkedCall, slots, slots, result)
            .map(|()| out.link(Symbol::Invoke(kind), index.0)),
    }
}

fn adapted(
    out: &mut Emitter,
    [appendix, adapter]: [Symbol; 2],
    index: u16,
    mut slots: u16,
    result: Option<Type>,
) -> Result<(), Fault> {
    // With no room for an appendix, the library makes an adapter for this one descriptor.
    if slots < MOST_ARGUMENT_SLOTS {
        out.produce(Op::Unlinked, Reference, Operands::default())?;
        out.link(appendix, index);
        slots += 1;
    }
    out.replace(Op::UnlinkedCall, slots, slots, result)?;
    out.link(adapter, index);
    Ok(())
}

/// An `index` of zero means that there is nothing to resolve.
pub fn polymorphic(
    out: &mut Emitter,
    form: CallForm,
    index: u16,
    slots: u16,
    result: Option<Type>,
) -> Result<(), Fault> {
    let arguments = slots.checked_sub(u16::from(form != CallForm::Basic)).ok_or("Operand stack underflow")?;
    out.replace(Op::UnlinkedCall, arguments, slots, result)?;
    out.link(Symbol::Polymorphic(form), index);
    Ok(())
}

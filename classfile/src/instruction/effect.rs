//! What instructions do to the depth of the operand stack.

use crate::{FieldType, Instruction, InvokeKind, MethodDescriptor, Pool, Result, StackOp};

impl Instruction<'_> {
    /// The slots that the instruction pops, and those that it then pushes. Descriptors come from `pool`.
    pub fn stack_effect(&self, pool: Pool) -> Result<(u16, u16)> {
        use Instruction::*;
        let call = |descriptor, receiver: bool| {
            let descriptor = MethodDescriptor::parse(descriptor)?;
            Ok((descriptor.parameter_slots().saturating_add(receiver.into()), descriptor.return_slots()))
        };
        Ok(match *self {
            Nop | Iinc { .. } | Goto(_) | Ret(_) | Return(None) => (0, 0),
            AConstNull | IConst(_) | FConst(_) | Ldc(_) | Jsr(_) | New(_) => (0, 1),
            LConst(_) | DConst(_) | Ldc2(_) => (0, 2),
            Load { kind, .. } => (0, kind.slots()),
            Store { kind, .. } | Return(Some(kind)) => (kind.slots(), 0),
            ArrayLoad(component) => (2, component.kind().slots()),
            ArrayStore(component) => (2 + component.kind().slots(), 0),
            Stack(StackOp::Pop) | TableSwitch(_) | LookupSwitch(_) | AThrow | MonitorEnter | MonitorExit => {
                (1, 0)
            }
            Stack(StackOp::Pop2) => (2, 0),
            Stack(StackOp::Dup) => (1, 2),
            Stack(StackOp::DupX1) => (2, 3),
            Stack(StackOp::DupX2) => (3, 4),
            Stack(StackOp::Dup2) => (2, 4),
            Stack(StackOp::Dup2X1) => (3, 5),
            Stack(StackOp::Dup2X2) => (4, 6),
            Stack(StackOp::Swap) => (2, 2),
            Arithmetic { op, kind } if op.is_shift() => (kind.slots() + 1, kind.slots()),
            Arithmetic { kind, .. } => (2 * kind.slots(), kind.slots()),
            Neg(kind) => (kind.slots(), kind.slots()),
            Convert { from, to } => (from.slots(), to.slots()),
            I2B | I2C | I2S | NewArray(_) | ANewArray(_) | ArrayLength | CheckCast(_) | InstanceOf(_) => {
                (1, 1)
            }
            Compare(op) => (2 * op.kind().slots(), 1),
            Branch { condition, .. } => {
                use crate::Condition::*;
                (if matches!(condition, Ints(_) | Same | NotSame) { 2 } else { 1 }, 0)
            }
            Field { op, index } => {
                let value = FieldType::parse(pool.member_ref(index)?.descriptor)?.slots();
                let receiver = u16::from(!op.is_static());
                if op.is_put() { (receiver + value, 0) } else { (receiver, value) }
            }
            Invoke { kind, index, .. } => {
                return call(pool.member_ref(index)?.descriptor, kind != InvokeKind::Static);
            }
            InvokeDynamic(index) => return call(pool.invoke_dynamic(index)?.descriptor, false),
            MultiANewArray { dimensions, .. } => (dimensions.into(), 1),
        })
    }
}

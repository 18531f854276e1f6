//! What each instruction asks of the frame and does to it (§4.10.1.9), for both kinds of verification.
//! Where control goes next is left to them.

use bromo_classfile::{ArrayKind, Condition, Instruction, Kind, Opcode, StackOp};

use super::frame::Initialization;
use super::types::{Element, Reference, Slot};
use super::violation::{Result, Stop, Violation, Wanted};
use super::{Dialect, Verifier};

impl<'c> Verifier<'c> {
    /// Applies the rule of the instruction at `pc`. A constructor's effect is given back instead of applied,
    /// because exception handlers must accept the frame both before and after it.
    #[inline]
    pub(super) fn apply(&mut self, pc: u32, instruction: Instruction<'c>) -> Result<Option<Initialization>> {
        use Instruction::*;
        let done = match instruction {
            Invoke { kind, index, count } => return self.invoke(kind, index, count),
            InvokeDynamic(index) => self.invoke_dynamic(index),
            Field { op, index } => self.access_field(op, index),

            Nop | Goto(_) => Ok(()),
            AConstNull => self.push(Slot::Null),
            IConst(_) => self.push(Slot::Int),
            LConst(_) => self.push(Slot::Long),
            FConst(_) => self.push(Slot::Float),
            DConst(_) => self.push(Slot::Double),
            Ldc(index) => self.loadable_constant(index, 1).and_then(|value| self.push(value)),
            Ldc2(index) => self.loadable_constant(index, 2).and_then(|value| self.push(value)),
            Load { kind, index } => self.read_local(kind, index).and_then(|value| self.push(value)),
            Store { kind, index } => self.store(kind, index),
            Iinc { index, .. } => self.read_local(Kind::Int, index).map(drop),
            Stack(op) => self.shuffle(op),

            Arithmetic { op, kind } => {
                self.compute(&[kind, if op.is_shift() { Kind::Int } else { kind }], kind)
            }
            Neg(kind) => self.compute(&[kind], kind),
            Convert { from, to } => self.compute(&[from], to),
            I2B | I2C | I2S => self.compute(&[Kind::Int], Kind::Int),
            Compare(op) => self.compute(&[op.kind(); 2], Kind::Int),

            Branch { condition, .. } => self.test(condition),
            TableSwitch(switch) | LookupSwitch(switch) => {
                self.pop_number(Slot::Int).and_then(|()| self.check_switch(switch))
            }
            Jsr(_) | Ret(_) if self.dialect == Dialect::Checking => Err(self.subroutine_refused()),
            Jsr(target) => self.push(Slot::ReturnAddress(target as u16)),
            Ret(index) => self.return_address(index).map(drop),
            Return(kind) => self.leave(kind),
            AThrow => self.throw(),

            New(class) => self.new_operand(class).and_then(|_| self.push(Slot::Uninitialized(pc as u16))),
            NewArray(kind) => self.allocate(Reference { dimensions: 1, element: Element::of(kind) }, 1),
            ANewArray(component) => self.array_operand(component).and_then(|array| self.allocate(array, 1)),
            MultiANewArray { class, dimensions } => {
                self.multi_array_operand(class, dimensions).and_then(|array| self.allocate(array, dimensions))
            }
            ArrayLength => self.pop_array(None).and_then(|_| self.push(Slot::Int)),
            ArrayLoad(kind) => self.load_component(kind),
            ArrayStore(kind) => self.store_component(kind),
            CheckCast(class) => self.class_constant(class).and_then(|class| self.inspect(class.into())),
            InstanceOf(class) => self.class_constant(class).and_then(|_| self.inspect(Slot::Int)),
            MonitorEnter | MonitorExit => self.pop_opaque().map(drop),
        };
        done.map(|()| None)
    }

    #[inline]
    fn compute(&mut self, operands: &[Kind], result: Kind) -> Result {
        operands.iter().rev().try_for_each(|&kind| self.pop_operand(kind))?;
        self.push(Slot::of(result))
    }

    #[inline]
    fn store(&mut self, kind: Kind, index: u16) -> Result {
        let value = match kind {
            Kind::Reference => self.pop_if(Wanted::Reference, |found| {
                found.is_object() || found.is_uninitialized() || matches!(found, Slot::ReturnAddress(_))
            })?,
            _ => self.pop_operand(kind).map(|()| Slot::of(kind))?,
        };
        self.write_local(index, value)
    }

    /// Every one of these takes a group of slots, and may put it back both below and above a second group.
    fn shuffle(&mut self, op: StackOp) -> Result {
        let (upper_len, lower_len) = match op {
            StackOp::Pop | StackOp::Dup => (1, 0),
            StackOp::Pop2 | StackOp::Dup2 => (2, 0),
            StackOp::DupX1 | StackOp::Swap => (1, 1),
            StackOp::DupX2 => (1, 2),
            StackOp::Dup2X1 => (2, 1),
            StackOp::Dup2X2 => (2, 2),
        };
        let (upper, lower) = (self.pop_group(upper_len)?, self.pop_group(lower_len)?);
        let (upper, lower) = (&upper[2 - upper_len..], &lower[2 - lower_len..]);
        let groups: &[&[Slot]] = match op {
            StackOp::Pop | StackOp::Pop2 => &[],
            StackOp::Swap => &[upper, lower],
            _ => &[upper, lower, upper],
        };
        groups.iter().copied().flatten().try_for_each(|&slot| self.push_slot(slot))
    }

    /// Pops up to two slots that split no value, into the end of an array.
    fn pop_group(&mut self, len: usize) -> Result<[Slot; 2]> {
        // Inference has `Top` on the stack only for an uninitialised object that a `jsr` or `ret` has spoilt.
        let may_move_top = self.dialect == Dialect::Inference;
        let is_whole = |slot: Slot| slot.first_half().is_none() && (slot != Slot::Top || may_move_top);
        Ok(match len {
            0 => [Slot::Top; 2],
            1 => [Slot::Top, self.pop_if(Wanted::OneSlot, is_whole)?],
            _ => {
                let top = self.pop_slot(Wanted::OneSlot)?;
                if top == Slot::Top && !may_move_top {
                    return Err(self.bad_operand(Violation::UnusableSlot, Wanted::OneSlot, top));
                }
                [self.pop_if(Wanted::OneSlot, is_whole)?, top]
            }
        })
    }

    fn test(&mut self, condition: Condition) -> Result {
        match condition {
            Condition::Zero(_) => self.pop_number(Slot::Int),
            Condition::Ints(_) => self.pop_number(Slot::Int).and_then(|()| self.pop_number(Slot::Int)),
            Condition::Same | Condition::NotSame => {
                self.pop_opaque().and_then(|_| self.pop_opaque()).map(drop)
            }
            Condition::Null | Condition::NonNull => self.pop_reference(Wanted::Reference).map(drop),
        }
    }

    #[cold]
    fn subroutine_refused(&self) -> Stop {
        match self.opcode() {
            Some(opcode) if opcode != Opcode::WIDE => {
                Stop::verify(format!("Bad instruction: {:02x}", opcode.0))
            }
            _ => Stop::verify("Bad wide instruction"),
        }
    }

    /// The subroutine that `ret` leaves.
    pub(super) fn return_address(&self, index: u16) -> Result<u16> {
        match self.frame.local(index.into()) {
            Slot::ReturnAddress(subroutine) => Ok(subroutine),
            _ => Err(self.bad_local(index, 1, Wanted::ReturnAddress)),
        }
    }

    fn leave(&mut self, kind: Option<Kind>) -> Result {
        let found = match kind {
            None => None,
            Some(Kind::Reference) => Some(self.pop_opaque()?),
            Some(kind) => Some(self.pop_number(Slot::of(kind)).map(|()| Slot::of(kind))?),
        };
        let is_unconstructed = self.body.is_constructor && self.frame.is_this_uninitialized;
        match (found, self.body.result) {
            (Some(found), Some(expected)) => self.require(found, expected, Violation::ReturnType),
            (Some(found), None) => Err(self.bad_operand(Violation::ReturnsValue, Wanted::Void, found)),
            (None, Some(expected)) => Err(self.violation(Violation::ReturnsNothing).types(expected, None)),
            (None, None) => self.ensure(!is_unconstructed, Violation::Unconstructed),
        }
    }

    fn throw(&mut self) -> Result {
        let is_instance =
            |found| matches!(found, Slot::Null | Slot::Reference(Reference { dimensions: 0, .. }));
        let found = self.pop_if(Reference::THROWABLE.into(), is_instance)?;
        self.require(found, Reference::THROWABLE.into(), Violation::NotThrowable)
    }

    fn allocate(&mut self, array: Reference, lengths: u8) -> Result {
        (0..lengths).try_for_each(|_| self.pop_number(Slot::Int))?;
        self.push(array)
    }

    fn load_component(&mut self, kind: ArrayKind) -> Result {
        self.pop_number(Slot::Int)?;
        let component = match (kind, self.pop_array(Some(kind))?) {
            (ArrayKind::Reference, None) => Slot::Null,
            (ArrayKind::Reference, Some(array)) => array.with_dimensions(array.dimensions - 1).into(),
            _ => Slot::of(kind.kind()),
        };
        self.push(component)
    }

    /// The class of a reference is checked when `aastore` runs.
    fn store_component(&mut self, kind: ArrayKind) -> Result {
        match kind {
            ArrayKind::Reference => self.pop_if(Reference::OBJECT.into(), Slot::is_object).map(drop)?,
            _ => self.pop_operand(kind.kind())?,
        }
        self.pop_number(Slot::Int)?;
        self.pop_array(Some(kind)).map(drop)
    }

    fn inspect(&mut self, result: Slot) -> Result {
        self.pop_if(Reference::OBJECT.into(), Slot::is_object)?;
        self.push(result)
    }
}

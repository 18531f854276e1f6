//! `pop`, `dup` and `swap` in all their forms (JVMS 6.5), on the abstract operand stack.

use bromo_classfile::StackOp;

use super::Emitter;
use crate::code::decode::DecodeError;
use crate::code::decode::operand::{Operand, Source, Type};

impl Emitter {
    /// `pop` and the plain `dup`s emit nothing. The forms that insert a copy further down move the operands in their slots.
    pub fn shuffle(&mut self, op: StackOp) -> Result<(), DecodeError> {
        // How many slots are dropped or copied, and how many lie between them and the copy.
        let (count, under) = match op {
            StackOp::Pop | StackOp::Dup => (1, 0),
            StackOp::Pop2 | StackOp::Dup2 => (2, 0),
            StackOp::DupX1 | StackOp::Swap => (1, 1),
            StackOp::DupX2 => (1, 2),
            StackOp::Dup2X1 => (2, 1),
            StackOp::Dup2X2 => (2, 2),
        };
        let height = self.stack.len();
        let bottom = self.depth_below(count + under)?;
        if self.stack[bottom].ty == Type::Rest || self.stack[height - count].ty == Type::Rest {
            return Err("Attempt to split long or double on the stack".into());
        }
        self.can_redirect = false;
        if matches!(op, StackOp::Pop | StackOp::Pop2) {
            self.stack.truncate(bottom);
            return Ok(());
        }
        if (height + count) as u32 > self.max_stack + u32::from(op == StackOp::Swap) {
            return Err("Operand stack overflow".into());
        }
        self.materialized = self.materialized.min(height);
        for depth in height - count..height {
            self.stack.push(self.stack[depth]);
        }
        if under > 0 {
            // Everything moves up, from the top down, and then the top is copied into the gap.
            self.materialize_all();
            for from in (bottom..height - count).rev() {
                self.move_operand(from, from + count);
            }
            for index in 0..count {
                self.move_operand(height + index, bottom + index);
            }
        }
        if op == StackOp::Swap {
            self.stack.pop();
        }
        Ok(())
    }

    fn move_operand(&mut self, from: usize, to: usize) {
        let operand = self.stack[from];
        let own = self.stack_slot(to);
        // A wide value is written without the slot behind it, which may be yet to move.
        let ty = if operand.ty == Type::Wide { Type::Word } else { operand.ty };
        self.copy(own, Operand { ty, ..operand });
        self.stack[to] = Operand { ty: operand.ty, source: Source::Slot(own) };
    }
}

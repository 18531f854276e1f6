//! Every form of `dup`, `pop` and `swap`, on operands of mixed kinds.

use bromo_classfile::{Instruction, Kind, StackOp};

use super::{KINDS, Writer};

/// Each with the slots that it copies or drops, and those that it reaches under (JVMS 6.5).
const FORMS: [(StackOp, u16, u16); 9] = [
    (StackOp::Dup, 1, 0),
    (StackOp::DupX1, 1, 1),
    (StackOp::DupX2, 1, 2),
    (StackOp::Dup2, 2, 0),
    (StackOp::Dup2X1, 2, 1),
    (StackOp::Dup2X2, 2, 2),
    (StackOp::Swap, 1, 1),
    (StackOp::Pop, 1, 0),
    (StackOp::Pop2, 2, 0),
];

/// The place below the top `slots`, unless that is within a value.
fn boundary(stack: &[Kind], slots: u16) -> Option<usize> {
    (0..=stack.len()).find(|&at| stack[at..].iter().map(|kind| kind.slots()).sum::<u16>() == slots)
}

impl Writer<'_, '_> {
    pub(super) fn shuffle(&mut self, depth: u32) {
        let mut stack = Vec::new();
        for _ in 0..2 + self.choose(3) {
            let kind = self.pick(&KINDS);
            let depth = self.choose(2);
            self.value(kind, depth as u32);
            stack.push(kind);
        }
        for _ in 0..=self.choose(4) {
            let fitting = FORMS.iter().filter_map(|&(op, count, under)| {
                Some((op, boundary(&stack, count)?, boundary(&stack, count + under)?))
            });
            let fitting: Vec<_> = fitting.collect();
            if fitting.is_empty() {
                break;
            }
            let (op, top, bottom) = self.pick(&fitting);
            self.code.emit(Instruction::Stack(op));
            match op {
                StackOp::Pop | StackOp::Pop2 => stack.truncate(top),
                StackOp::Swap => stack.swap(top, bottom),
                _ => _ = stack.splice(bottom..bottom, stack[top..].to_vec()),
            }
            if self.one_in(3) {
                self.above_operands(|writer| writer.statement(depth));
            }
        }
        for kind in stack.into_iter().rev() {
            if self.one_in(2) {
                let target = self.any_local(kind);
                self.code.store(kind, target);
            } else {
                self.digest(kind);
            }
        }
    }
}

//! Code that leaves the operand stack as it finds it.

use bromo_classfile::{ArrayKind, FieldOp, Instruction, Kind, Opcode};

use super::{STORAGE, Writer};

impl Writer<'_, '_> {
    pub(super) fn block(&mut self, depth: u32) {
        for _ in 0..=self.choose(2) {
            self.statement(depth);
        }
    }

    pub(super) fn statement(&mut self, depth: u32) {
        let below = depth.saturating_sub(1);
        let may_catch = !self.holds_operands;
        match if depth == 0 { 0 } else { self.choose(20) } {
            3 => self.conditional(1, |writer| writer.block(below)),
            4 => self.repeat(|writer| writer.block(below)),
            5 => self.tangled_loop(below),
            6 => self.switch(),
            7 | 8 => self.shuffle(below),
            9 | 10 if !self.holds_uninitialized => self.subroutine(below),
            11 => self.monitors(below),
            12..=14 if may_catch => self.attempt(below),
            15 if may_catch => self.overlapping_handlers(below),
            16 if may_catch => self.retry(below),
            17 | 18 if may_catch => self.attempt_call(below),
            _ => self.simple_statement(),
        }
    }

    fn simple_statement(&mut self) {
        let kind = self.pick(&[Kind::Int, Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference]);
        let depth = self.choose(if self.holds_operands { 2 } else { 4 }) as u32;
        match self.choose(12) {
            3 => {
                let storage = self.storage(kind);
                self.element(storage, 1);
                self.value(kind, depth);
                self.code.emit(Instruction::ArrayStore(STORAGE[storage].0));
            }
            4 | 5 => {
                let storage = self.storage(kind);
                self.value(kind, depth);
                self.field(FieldOp::PutStatic, storage);
            }
            6 => {
                let storage = self.storage(kind);
                self.holder(1);
                self.value(kind, depth);
                self.field(FieldOp::PutField, storage);
            }
            7 => self.garbage(),
            8 => {
                let index = self.any_local(Kind::Int);
                let delta = self.pick(&[1, -1, 127, -300, i16::MAX]);
                self.code.emit(Instruction::Iinc { index, delta });
            }
            9 => {
                self.value(kind, depth);
                if !self.with_scratch(kind.slots(), |writer, slot| _ = writer.code.store(kind, slot)) {
                    self.digest(kind);
                }
            }
            10 => {
                self.value(kind, depth);
                self.digest(kind);
            }
            _ => {
                self.value(kind, depth);
                let target = self.any_local(kind);
                self.code.store(kind, target);
            }
        }
    }

    /// A collection, or an allocation that is likely to need one.
    fn garbage(&mut self) {
        match self.choose(8) {
            7 => return self.call("gc", "()V"),
            6 => {
                self.code.int(2).int(3);
                let class = self.code.pool().add_class("[[I");
                self.code.emit(Instruction::MultiANewArray { class, dimensions: 2 })
            }
            _ => self.code.int(150_000).emit(Instruction::NewArray(ArrayKind::Byte)),
        }
        .op(Opcode::POP);
    }

    fn monitor(&mut self, local: u16, opcode: Opcode) {
        self.code.load(Kind::Reference, local).op(opcode);
    }

    /// Locking need not be structured (JVMS 2.11.10), and the block may overwrite the locals or throw.
    fn monitors(&mut self, depth: u32) {
        let first = self.any_local(Kind::Reference);
        let second = self.any_local(Kind::Reference);
        match self.choose(6) {
            0 | 1 if !self.holds_operands => {
                self.monitor(first, Opcode::MONITORENTER);
                self.guarded(|writer| writer.block(depth));
                self.monitor(first, Opcode::MONITOREXIT);
            }
            2 => {
                self.monitor(first, Opcode::MONITORENTER);
                self.monitor(second, Opcode::MONITORENTER);
                self.block(depth);
                self.monitor(first, Opcode::MONITOREXIT);
                self.monitor(second, Opcode::MONITOREXIT);
            }
            3 => self.conditional(0, |writer| {
                let opcode = writer.pick(&[Opcode::MONITORENTER, Opcode::MONITOREXIT]);
                writer.monitor(first, opcode);
            }),
            4 => {
                self.repeat(|writer| writer.monitor(first, Opcode::MONITORENTER));
                self.monitor(first, Opcode::MONITOREXIT);
                self.monitor(second, Opcode::MONITOREXIT);
            }
            // The object is only on the stack.
            _ => {
                self.value(Kind::Reference, 1);
                self.code.op(Opcode::DUP).op(Opcode::MONITORENTER);
                self.above_operands(|writer| writer.block(depth));
                self.code.op(Opcode::MONITOREXIT);
            }
        }
    }
}

//! Branches, loops, handlers and subroutines.

use bromo_classfile::{Instruction, Kind, Label, Opcode};

use super::{FUEL, KINDS, Writer};

const CAUGHT: [Option<&str>; 6] = [
    None,
    None,
    Some("java/lang/ArithmeticException"),
    Some("java/lang/ArithmeticException"),
    Some("java/lang/NullPointerException"),
    Some("java/lang/ArrayIndexOutOfBoundsException"),
];

impl Writer<'_, '_> {
    fn branch(&mut self, depth: u32, target: Label) {
        let relation = self.choose(6) as u8;
        let (kind, operands, opcode) = self.pick(&[
            (Kind::Int, 1, Opcode(Opcode::IFEQ.0 + relation)),
            (Kind::Int, 0, Opcode(Opcode::IFEQ.0 + relation)),
            (Kind::Int, 2, Opcode(Opcode::IF_ICMPEQ.0 + relation)),
            (Kind::Reference, 1, Opcode(Opcode::IFNULL.0 + relation % 2)),
            (Kind::Reference, 2, Opcode(Opcode::IF_ACMPEQ.0 + relation % 2)),
        ]);
        if operands == 0 {
            self.test(depth);
        }
        for _ in 0..operands {
            self.value(kind, depth);
        }
        self.code.jump(opcode, target);
    }

    pub(super) fn conditional(&mut self, depth: u32, mut arm: impl FnMut(&mut Self)) {
        let (otherwise, end) = (self.code.label(), self.code.label());
        self.branch(depth, otherwise);
        arm(self);
        let goto = self.pick(&[Opcode::GOTO, Opcode::GOTO, Opcode::GOTO_W]);
        self.code.jump(goto, end).bind(otherwise);
        arm(self);
        self.code.bind(end);
    }

    pub(super) fn switch(&mut self) {
        let low = self.pick(&[-2, 0, i32::MIN]);
        let stride = self.pick(&[1, 1, 3]);
        let labels: Vec<_> = (0..self.choose(8)).map(|_| self.code.label()).collect();
        let default = self.code.label();
        self.value(Kind::Int, 1);
        if stride == 1 && !labels.is_empty() && self.one_in(2) {
            self.code.table_switch(low, &labels, default);
        } else {
            let cases: Vec<_> = (0..).map(|case| low + stride * case).zip(labels.iter().copied()).collect();
            self.code.lookup_switch(&cases, default);
        }
        for label in labels {
            self.code.bind(label);
            self.statement(0);
        }
        self.code.bind(default);
    }

    /// Uses up fuel, and jumps by what is left.
    fn burn(&mut self, opcode: Opcode, target: Label) {
        self.code
            .emit(Instruction::Iinc { index: FUEL, delta: -1 })
            .load(Kind::Int, FUEL)
            .jump(opcode, target);
    }

    pub(super) fn repeat(&mut self, body: impl FnOnce(&mut Self)) {
        let head = self.code.here();
        body(self);
        self.burn(Opcode::IFGT, head);
    }

    /// A loop with two ways in.
    pub(super) fn tangled_loop(&mut self, depth: u32) {
        let middle = self.code.label();
        self.branch(1, middle);
        self.repeat(|writer| {
            writer.statement(depth);
            writer.code.bind(middle);
            writer.statement(depth);
        });
    }

    fn count_exception(&mut self) {
        let index = self.local(Kind::Int, 0);
        let delta = self.pick(&[1001, 2002, 37]);
        self.code.emit(Instruction::Iinc { index, delta });
    }

    /// Counts any exception of `body` in the first `int`.
    pub(super) fn guarded(&mut self, body: impl FnOnce(&mut Self)) {
        let start = self.code.here();
        let end = self.code.label();
        body(self);
        let handler = self.code.jump(Opcode::GOTO, end).here();
        self.code.handler(start, handler, handler, None).op(Opcode::POP);
        self.count_exception();
        self.code.bind(end);
    }

    /// A block that is likely to throw.
    fn risky_block(&mut self, depth: u32) {
        self.statement(depth);
        if !self.one_in(3) {
            self.risk(1);
            self.digest(Kind::Int);
        }
    }

    /// The code of a handler, which finds a reference on the stack.
    fn catcher(&mut self, depth: u32) {
        match self.choose(6) {
            0..=2 => _ = self.code.op(Opcode::POP),
            3 => {
                self.above_operands(|writer| writer.statement(depth));
                self.code.class_op(Opcode::INSTANCEOF, "java/lang/ArithmeticException");
                self.digest(Kind::Int);
            }
            4 => {
                let quiet = self.code.label();
                self.branch(0, quiet);
                self.code.class_op(Opcode::CHECKCAST, "java/lang/Throwable").op(Opcode::ATHROW);
                self.code.bind(quiet).op(Opcode::POP);
            }
            _ => {
                if !self.with_scratch(1, |writer, slot| _ = writer.code.store(Kind::Reference, slot)) {
                    self.code.op(Opcode::POP);
                }
            }
        }
        match self.choose(3) {
            1 => self.statement(depth.max(1)),
            2 => self.shuffle(0),
            _ => {}
        }
        self.count_exception();
    }

    pub(super) fn attempt(&mut self, depth: u32) {
        let start = self.code.here();
        let end = self.code.label();
        let caught = self.pick(&CAUGHT);
        self.risky_block(depth);
        // The normal path may fall into the handler.
        if self.one_in(4) {
            self.value(Kind::Reference, 0);
        } else {
            self.code.jump(Opcode::GOTO, end);
        }
        let handler = self.code.here();
        self.code.handler(start, handler, handler, caught);
        self.catcher(depth);
        self.code.bind(end);
    }

    /// The range holds only a call. Its arguments, and other operands, are on the stack when that begins.
    pub(super) fn attempt_call(&mut self, depth: u32) {
        let kinds: Vec<_> = (0..self.choose(3)).map(|_| self.pick(&KINDS)).collect();
        for &kind in kinds.iter().chain(&[Kind::Reference, Kind::Reference, Kind::Int]) {
            self.value(kind, 0);
        }
        let start = self.code.here();
        let end = self.code.label();
        let caught = self.pick(&CAUGHT);
        self.call("risk", "(LT;LT;I)I");
        let returned = self.code.here();
        for &kind in [Kind::Int].iter().chain(kinds.iter().rev()) {
            self.digest(kind);
        }
        let handler = self.code.jump(Opcode::GOTO, end).here();
        self.code.handler(start, returned, handler, caught);
        self.catcher(depth);
        self.code.bind(end);
    }

    /// Of three blocks, one handler covers the first two and another the last two.
    pub(super) fn overlapping_handlers(&mut self, depth: u32) {
        let mut bounds = vec![self.code.here()];
        let end = self.code.label();
        for _ in 0..3 {
            self.risky_block(depth);
            bounds.push(self.code.here());
        }
        for first in self.pick(&[[0, 1], [1, 0]]) {
            let handler = self.code.jump(Opcode::GOTO, end).here();
            let caught = self.pick(&CAUGHT);
            self.code.handler(bounds[first], bounds[first + 2], handler, caught);
            self.catcher(0);
            if self.one_in(2) {
                let again = self.pick(&bounds[..3]);
                self.burn(Opcode::IFGT, again);
            }
        }
        self.code.bind(end);
    }

    /// A handler that comes before its range and falls into it, so that only exceptions close the loop.
    pub(super) fn retry(&mut self, depth: u32) {
        let start = self.code.label();
        let end = self.code.label();
        let caught = self.pick(&CAUGHT);
        let handler = self.code.jump(Opcode::GOTO, start).here();
        self.code.op(Opcode::POP);
        self.count_exception();
        self.burn(Opcode::IFLE, end);
        self.code.bind(start);
        self.risky_block(depth);
        let first_covered = self.pick(&[start, handler]);
        self.code.bind(end).handler(first_covered, end, handler, caught).op(Opcode::NOP);
    }

    /// Calls a subroutine twice. A local that it leaves alone holds another kind each time.
    pub(super) fn subroutine(&mut self, depth: u32) {
        let is_written = self.with_scratch(3, |writer, slot| {
            let address = slot;
            let kept = slot + 1;
            let subroutine = writer.code.label();
            let end = writer.code.label();
            for _ in 0..2 {
                let kind = writer.pick(&KINDS);
                let jsr = writer.pick(&[Opcode::JSR, Opcode::JSR_W]);
                writer.value(kind, 0);
                writer.code.store(kind, kept).jump(jsr, subroutine).load(kind, kept);
                writer.digest(kind);
            }
            writer.code.jump(Opcode::GOTO, end).bind(subroutine);
            if writer.one_in(4) {
                writer.above_operands(|writer| writer.statement(0));
            }
            writer.code.store(Kind::Reference, address);
            writer.block(depth);
            if writer.escapes > 0 && writer.one_in(3) {
                writer.escapes -= 1;
                writer.branch(0, end);
            }
            writer.code.emit(Instruction::Ret(address)).bind(end);
        });
        if !is_written {
            self.statement(0);
        }
    }
}

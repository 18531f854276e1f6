//! Entering and leaving a method, and jumps within it.

use bromo_runtime::code::{Code, InsnIndex, Op, Operands};
use bromo_runtime::stack::Slot;

use super::Generator;
use super::register_cache::RegisterCache;
use super::slow_paths::Slow;
use crate::arch::masm::{Alu, Cond, FEWEST_TABLE_CASES, Label, RESULT, Size, TEMPS};

/// What is known of an instruction as the target of jumps.
#[derive(Default)]
pub struct Target {
    label: Option<Label>,
    /// Control can come from code that is compiled later or from outside, with nothing in registers.
    is_open: bool,
    /// What all the jumps so far have in registers.
    incoming: Option<RegisterCache>,
}

pub fn targets(code: &Code) -> Vec<Target> {
    let mut targets: Vec<Target> = code.insns().iter().map(|_| Target::default()).collect();
    let mut open = |index: InsnIndex| targets[index.0 as usize].is_open = true;
    for handler in code.handlers() {
        open(handler.target);
    }
    for (index, insn) in (0..).map(InsnIndex).zip(code.insns()) {
        match insn.op() {
            Op::Loop => open(index),
            Op::Switch => {
                let table = code.switch(insn.bc());
                for &target in table.targets.iter().chain([&table.default]) {
                    if target <= index {
                        open(target);
                    }
                }
            }
            op if op.is_jump() && insn.bc().c() <= 0 => open(index.jump(insn.bc().c())),
            _ => {}
        }
    }
    targets
}

pub fn relation(op: Op) -> Option<Cond> {
    Some(match op {
        Op::IfEq | Op::IfEqImm => Cond::Equal,
        Op::IfNe | Op::IfNeImm => Cond::NotEqual,
        Op::IfLt | Op::IfLtImm => Cond::Less,
        Op::IfGe | Op::IfGeImm => Cond::GreaterOrEqual,
        Op::IfGt | Op::IfGtImm => Cond::Greater,
        Op::IfLe | Op::IfLeImm => Cond::LessOrEqual,
        _ => return None,
    })
}

fn has_immediate(op: Op) -> bool {
    matches!(op, Op::IfEqImm | Op::IfNeImm | Op::IfLtImm | Op::IfGeImm | Op::IfGtImm | Op::IfLeImm)
}

impl Generator<'_> {
    pub(super) fn begin_instruction(&mut self, falls_in: bool) {
        let origin = self.code.origin(self.index);
        self.truncate(origin.slots);
        if !origin.is_label && falls_in || self.index == InsnIndex::ENTER {
            return;
        }
        if falls_in {
            self.flush();
            self.edge_to(self.index);
        }
        let label = self.label_of(self.index);
        self.asm.bind(label);
        let target = &mut self.targets[self.index.0 as usize];
        self.registers.restore(&target.incoming.take().unwrap_or_default());
        if target.is_open {
            self.entries.push((self.index, label));
        }
        self.truncate(origin.slots);
        self.count_arrival();
    }

    fn label_of(&mut self, index: InsnIndex) -> Label {
        *self.targets[index.0 as usize].label.get_or_insert_with(|| self.asm.label())
    }

    /// Notes that control goes to `index` with the present registers, which must be clean.
    fn edge_to(&mut self, index: InsnIndex) -> Label {
        let target = &mut self.targets[index.0 as usize];
        match &mut target.incoming {
            _ if target.is_open => {}
            Some(incoming) => incoming.intersect(&self.registers),
            None => target.incoming = Some(self.registers.clean_part()),
        }
        self.label_of(index)
    }

    /// Jumps by the last comparison.
    pub(super) fn jump(&mut self, cond: Option<Cond>, to: InsnIndex) {
        self.consume();
        self.flush();
        let label = self.edge_to(to);
        match cond {
            Some(cond) => self.counted_branch(cond, label),
            None => self.asm.jump(label),
        }
    }

    pub(super) fn frame_size(&self) -> i32 {
        Slot::RETURN_ADDRESS.0 - self.code.floor().0
    }

    pub(super) fn enter(&mut self) {
        let refused = self.slow_path(Slow::Interpret);
        self.asm.enter_frame(self.frame_size(), refused);
        self.entries.push((InsnIndex::ENTER, self.asm.here()));
        self.count_heat();
    }

    pub(super) fn leave(&mut self, result: Option<Slot>) {
        if let Some(result) = result {
            self.fetch(RESULT, result);
        }
        self.asm.leave_frame(self.frame_size());
    }

    pub(super) fn poll(&mut self) {
        let slow = self.slow_path(Slow::Perform);
        self.asm.poll(slow);
        self.count_heat();
    }

    pub(super) fn compare(&mut self, size: Size, left: Slot, right: Slot) {
        let left = self.general(left);
        match self.immediate(size, right) {
            Some(value) => self.asm.alu(Alu::Cmp, size, left, value),
            None => {
                let right = self.general(right);
                self.asm.alu(Alu::Cmp, size, left, right);
            }
        }
    }

    pub(super) fn branch(&mut self, op: Op, a: Slot, bc: Operands) {
        let (cond, target) = (relation(op), self.index.jump(bc.c()));
        if !has_immediate(op) {
            self.compare(Size::Word, a, bc.b_slot());
            self.jump(cond, target);
            return;
        }
        let left = self.general(a);
        match bc.b() {
            0 => self.asm.test(Size::Word, left),
            value => self.asm.alu(Alu::Cmp, Size::Word, left, value),
        }
        self.jump(cond, target);
        if (op, bc.b()) == (Op::IfEqImm, 0) {
            self.registers.set_non_null(left);
        }
    }

    /// If the next instruction only compares the result `a` with zero, this goes on to it, and gives its
    /// relation and target. The caller then jumps by its own comparison, and never makes the result.
    pub(super) fn fuse_branch(&mut self, a: Slot) -> Option<(Cond, InsnIndex)> {
        let next = self.index.next();
        let (insn, origin) = (self.code.insn(next), self.code.origin(next));
        let is_consumed = a.number(self.code.arguments()) >= origin.keeps;
        if origin.is_label
            || !has_immediate(insn.op())
            || insn.a() != a
            || insn.bc().b() != 0
            || !is_consumed
            || self.rejoin.is_some()
        {
            return None;
        }
        self.index = next;
        Some((relation(insn.op())?, next.jump(insn.bc().c())))
    }

    /// Ends an instruction whose result is whether `cond` holds.
    pub(super) fn define_condition(&mut self, a: Slot, cond: Cond) {
        let next = self.code.insn(self.index.next()).op();
        if matches!(next, Op::IfEqImm | Op::IfNeImm)
            && let Some((relation, target)) = self.fuse_branch(a)
        {
            self.jump(Some(if relation == Cond::Equal { !cond } else { cond }), target);
        } else {
            self.define(a, |asm, to| asm.set_if(cond, to));
        }
    }

    pub(super) fn switch(&mut self, a: Slot, bc: Operands) {
        let table = self.code.switch(bc);
        self.fetch(RESULT, a);
        self.consume();
        self.flush();
        let default = self.edge_to(table.default);
        let cases: Vec<(i32, Label)> = table
            .keys
            .iter()
            .zip(&table.targets)
            .map(|(&key, &target)| (key, self.edge_to(target)))
            .collect();
        if table.is_dense() && cases.len() >= FEWEST_TABLE_CASES {
            self.asm.switch_by_table(RESULT, &cases, default, TEMPS[0]);
        } else {
            self.asm.switch_by_search(RESULT, &cases, default);
        }
    }
}

//! Entering and leaving a method, and jumps within it.

use bromo_runtime::code::{Code, InsnIndex, Op, Operands};
use bromo_runtime::memory::PAGE;
use bromo_runtime::stack::Slot;
use bromo_runtime::thread::offsets::POLL;
use dynasmrt::DynasmApi;

use super::Generator;
use super::slots::Registers;
use super::slow::Way;
use crate::arch::x64::dynasm::{Alu, Cond, Label, Mem, RAX, RSP, Size, x64};
use crate::code::blob::CodeOffset;

/// A switch with fewer cases compares them one by one.
const FEWEST_TABLE_CASES: usize = 5;

#[derive(Default)]
pub struct Target {
    label: Option<Label>,
    offset: Option<CodeOffset>,
    /// Control can come from code that is compiled later or from outside, with nothing in registers.
    is_open: bool,
    /// What all the jumps so far have in registers.
    incoming: Option<Box<Registers>>,
}

pub fn targets(code: &Code) -> Vec<Target> {
    let mut targets: Vec<Target> = code.insns().iter().map(|_| Target::default()).collect();
    let mut open = |index: InsnIndex| targets[index.0 as usize].is_open = true;
    code.handlers().iter().for_each(|handler| open(handler.target));
    for (index, insn) in (0..).map(InsnIndex).zip(code.insns()) {
        match insn.op() {
            Op::Loop => open(index),
            Op::Switch => {
                let table = code.switch(insn.bc());
                table
                    .targets
                    .iter()
                    .copied()
                    .chain([table.default])
                    .filter(|&target| target <= index)
                    .for_each(&mut open);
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
        target.offset = Some(self.asm.offset());
        self.registers = target.incoming.take().map_or_else(Registers::default, |registers| *registers);
        self.registers.unpin();
        if target.is_open {
            self.entries.push((self.index, self.asm.offset()));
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
            None => target.incoming = Some(Box::new(self.registers.clean_part())),
        }
        self.label_of(index)
    }

    /// Jumps by the flags as they are now.
    pub(super) fn jump(&mut self, cond: Option<Cond>, to: InsnIndex) {
        self.consume();
        self.flush();
        let label = self.edge_to(to);
        match cond {
            Some(cond) => self.counted_branch(cond, label),
            None => self.asm.jump(label),
        }
    }

    fn frame_size(&self) -> i32 {
        Slot::RETURN_ADDRESS.0 - self.code.floor().0
    }

    pub(super) fn enter(&mut self) {
        let size = self.frame_size();
        // A signal handler must find room below `rsp` even if the frame does not fit.
        if size < PAGE as i32 {
            self.asm.alu_imm(Alu::Sub, Size::S64, RSP, size);
            self.asm.compare_mem(Size::S64, RSP, Mem::thread(POLL));
            self.defer_if(Cond::Below, Way::Interpret { undo: size });
        } else {
            self.asm.lea(RAX, Mem::Base(RSP, -size));
            self.asm.compare_mem(Size::S64, RAX, Mem::thread(POLL));
            self.defer_if(Cond::Below, Way::Interpret { undo: 0 });
            self.asm.mov(Size::S64, RSP, RAX);
        }
        self.entries.push((InsnIndex::ENTER, self.asm.offset()));
        self.count_heat();
    }

    pub(super) fn leave(&mut self, result: Option<Slot>) {
        if let Some(result) = result {
            self.fetch(RAX, result);
        }
        self.asm.alu_imm(Alu::Add, Size::S64, RSP, self.frame_size());
        x64!(self.asm; ret);
    }

    pub(super) fn poll(&mut self) {
        self.asm.compare_mem(Size::S64, RSP, Mem::thread(POLL));
        self.defer_if(Cond::Below, Way::Perform);
        self.count_heat();
    }

    pub(super) fn compare(&mut self, size: Size, left: Slot, right: Slot) {
        let left = self.gpr(left);
        match self.immediate(size, right) {
            Some(value) => self.asm.alu_imm(Alu::Cmp, size, left, value),
            None => {
                let right = self.gpr(right);
                self.asm.alu(Alu::Cmp, size, left, right);
            }
        }
    }

    pub(super) fn branch(&mut self, op: Op, a: Slot, bc: Operands) {
        let (cond, target) = (relation(op), self.index.jump(bc.c()));
        if !has_immediate(op) {
            self.compare(Size::S32, a, bc.b_slot());
            return self.jump(cond, target);
        }
        let left = self.gpr(a);
        match bc.b() {
            0 => self.asm.test(Size::S32, left),
            value => self.asm.alu_imm(Alu::Cmp, Size::S32, left, value),
        }
        self.jump(cond, target);
        if (op, bc.b()) == (Op::IfEqImm, 0) {
            self.registers.set_non_null(left);
        }
    }

    /// If the next instruction only compares the result `a` with zero, this goes on to it, and gives its
    /// relation and target. The caller then jumps by the flags, and never makes the result.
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
        match matches!(next, Op::IfEqImm | Op::IfNeImm).then(|| self.fuse_branch(a)).flatten() {
            Some((relation, target)) => {
                self.jump(Some(if relation == Cond::Equal { !cond } else { cond }), target)
            }
            None => self.define(a, |asm, to| asm.set_if(cond, to)),
        }
    }

    pub(super) fn switch(&mut self, a: Slot, bc: Operands) {
        let table = self.code.switch(bc);
        self.fetch(RAX, a);
        self.consume();
        self.flush();
        let default = self.edge_to(table.default);
        let cases: Vec<(i32, Label)> = table
            .keys
            .iter()
            .zip(&table.targets)
            .map(|(&key, &target)| (key, self.edge_to(target)))
            .collect();
        if !table.is_dense() || cases.len() < FEWEST_TABLE_CASES {
            return self.search(&cases, default);
        }
        let offsets = self.defer(Way::Table(bc));
        x64!(self.asm
            ; sub eax, cases[0].0
            ; cmp eax, cases.len() as i32
            ; jae =>default
            ; lea rcx, [=>offsets]
            ; movsxd rax, DWORD [rcx + rax * 4]
            ; add rax, rcx
            ; jmp rax
        );
    }

    /// A binary search for the key in `eax`.
    fn search(&mut self, cases: &[(i32, Label)], default: Label) {
        if cases.len() < FEWEST_TABLE_CASES {
            for &(key, label) in cases {
                self.asm.alu_imm(Alu::Cmp, Size::S32, RAX, key);
                self.asm.jump_if(Cond::Equal, label);
            }
            return self.asm.jump(default);
        }
        let ((lower, upper), above) = (cases.split_at(cases.len() / 2), self.asm.label());
        self.asm.alu_imm(Alu::Cmp, Size::S32, RAX, upper[0].0);
        self.asm.jump_if(Cond::GreaterOrEqual, above);
        self.search(lower, default);
        self.asm.bind(above);
        self.search(upper, default);
    }

    pub(super) fn jump_table(&mut self, bc: Operands) {
        let start = self.asm.offset();
        for target in &self.code.switch(bc).targets {
            let offset = self.targets[target.0 as usize].offset.expect("every label has been passed");
            self.asm.ops.push_u32(offset.0.wrapping_sub(start.0));
        }
    }
}

//! The rare ways of instructions, which are put behind the method's code.

use bromo_runtime::code::{CallSite, InsnIndex, Operands};
use bromo_runtime::memory::Address;
use bromo_runtime::{MethodRef, Width};

use super::Generator;
use super::slots::Registers;
use crate::arch::x64::dynasm::{Cond, Gpr, Label, RAX, RBX, RSI, Size, x64};

pub struct Deferred {
    label: Label,
    index: InsnIndex,
    way: Way,
    /// The slots to write first.
    dirty: Registers,
    /// Where the instruction ends, and what is in registers there.
    rejoin: Option<(Label, Registers)>,
}

pub enum Way {
    NullPointer,
    /// The runtime throws.
    Throw,
    /// The runtime performs the instruction.
    Perform,
    /// The compiler hears of a counter, and may have better code for the frame.
    Hot,
    /// An intrinsic's method is called after all.
    Call(MethodRef),
    /// The runtime finds the method of a call, which goes on at the label.
    Target(Label),
    /// The same, after looking in the site's cache and the itable for the receiver in that register.
    Select {
        site: &'static CallSite,
        receiver: Gpr,
        found: Label,
    },
    /// The interpreter begins the method, since the stack is full or the thread is to stop.
    Interpret {
        undo: i32,
    },
    /// The table of a dense switch.
    Table(Operands),
}

impl Generator<'_> {
    /// A label to jump to. Ask for it once the operands are in their registers, and jump before changing one.
    pub(super) fn defer(&mut self, way: Way) -> Label {
        let label = self.asm.label();
        if matches!(way, Way::Perform | Way::Hot | Way::Call(_)) && self.rejoin.is_none() {
            self.rejoin = Some((self.asm.label(), self.deferred.len()));
        }
        let dirty =
            if matches!(way, Way::NullPointer) { Registers::default() } else { self.registers.dirty_part() };
        self.deferred.push(Deferred { label, index: self.index, way, dirty, rejoin: None });
        label
    }

    pub(super) fn defer_if(&mut self, cond: Cond, way: Way) {
        let label = self.defer(way);
        self.asm.jump_if(cond, label);
    }

    pub(super) fn null_check(&mut self, object: Gpr) {
        if !self.registers.is_non_null(object) {
            self.asm.test(Size::S32, object);
            self.defer_if(Cond::Equal, Way::NullPointer);
            self.registers.set_non_null(object);
        }
    }

    pub(super) fn end_instruction(&mut self) {
        if let Some((label, first)) = self.rejoin.take() {
            self.asm.bind(label);
            for deferred in self.deferred[first..]
                .iter_mut()
                .filter(|deferred| matches!(deferred.way, Way::Perform | Way::Hot | Way::Call(_)))
            {
                deferred.rejoin = Some((label, self.registers.clone()));
            }
        }
        self.registers.unpin();
    }

    /// Notes that the call just emitted belongs to the current instruction.
    pub(super) fn record_call(&mut self) {
        self.calls.push((self.asm.offset(), self.index));
    }

    fn call_helper(&mut self, stub: Address) {
        self.asm.constant(RSI, self.index.0.into());
        self.asm.call(stub);
        self.record_call();
    }

    /// Leaves the whole instruction to the runtime.
    pub(super) fn perform(&mut self, stub: Address) {
        self.flush();
        self.call_helper(stub);
        self.forget_registers();
    }

    pub(super) fn emit_deferred(&mut self) {
        for Deferred { label, index, way, dirty, rejoin } in std::mem::take(&mut self.deferred) {
            self.index = index;
            self.asm.bind(label);
            self.spill(&dirty);
            match way {
                Way::NullPointer => {
                    self.asm.call(self.stubs.null_pointer);
                    self.record_call();
                }
                Way::Throw | Way::Perform => self.call_helper(self.stubs.perform),
                Way::Hot => {
                    self.call_helper(self.stubs.hot);
                    x64!(self.asm; test rax, rax; jz >stay; jmp rax; stay:);
                }
                Way::Call(method) => {
                    self.asm.constant(RBX, method.to_bits());
                    self.invoke();
                    self.asm.store(Width::Wide, self.slot(self.code.insn(index).a()), RAX);
                }
                Way::Target(found) => self.find_target(found),
                Way::Select { site, receiver, found } => {
                    self.select(site, receiver);
                    x64!(self.asm; test rbx, rbx; jnz =>found);
                    self.find_target(found);
                }
                Way::Interpret { undo } => {
                    x64!(self.asm; add rsp, undo);
                    self.asm.constant(RBX, self.code.method().to_bits());
                    self.asm.jump_to(self.stubs.interpret);
                }
                Way::Table(table) => self.jump_table(table),
            }
            if let Some((end, registers)) = rejoin {
                self.reload(&registers);
                self.asm.jump(end);
            }
        }
    }

    fn find_target(&mut self, found: Label) {
        self.call_helper(self.stubs.perform);
        x64!(self.asm; mov rbx, rax; jmp =>found);
    }
}

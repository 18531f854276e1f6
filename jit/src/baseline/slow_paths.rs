//! The slow paths of instructions, which are put behind the method's code.

use std::ops::Range;

use bromo_runtime::MethodRef;
use bromo_runtime::code::{CallSite, InsnIndex};
use bromo_runtime::memory::Address;

use super::Generator;
use crate::arch::masm::{Cond, Label, METHOD, RESULT, Register, Size};

pub struct SlowPath {
    label: Label,
    index: InsnIndex,
    kind: Slow,
    /// Which of the saved entries to write first.
    dirty: Range<usize>,
    /// Where the instruction ends, and which of the saved entries are in registers there.
    rejoin: Option<(Label, Range<usize>)>,
}

#[derive(Clone, Copy)]
pub enum Slow {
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
        receiver: Register,
        found: Label,
    },
    /// The interpreter begins the method, since the stack is full or the thread is to stop.
    Interpret,
}

impl Slow {
    /// Whether the code goes on behind the instruction afterwards.
    fn rejoins(self) -> bool {
        matches!(self, Slow::Perform | Slow::Hot | Slow::Call(_))
    }
}

impl Generator<'_> {
    /// A label to jump to. Ask for it once the operands are in their registers, and jump before changing one.
    pub(super) fn slow_path(&mut self, kind: Slow) -> Label {
        let label = self.asm.label();
        if kind.rejoins() && self.rejoin.is_none() {
            self.rejoin = Some((self.asm.label(), self.slow_paths.len()));
        }
        let first = self.saved.len();
        if !matches!(kind, Slow::NullPointer) {
            self.saved.extend(self.registers.entries.iter().filter(|entry| entry.dirty));
        }
        let dirty = first..self.saved.len();
        self.slow_paths.push(SlowPath { label, index: self.index, kind, dirty, rejoin: None });
        label
    }

    pub(super) fn slow_path_if(&mut self, cond: Cond, kind: Slow) {
        let label = self.slow_path(kind);
        self.asm.jump_if(cond, label);
    }

    pub(super) fn null_check(&mut self, object: Register) {
        if !self.registers.is_non_null(object) {
            self.asm.test(Size::Word, object);
            self.slow_path_if(Cond::Equal, Slow::NullPointer);
            self.registers.set_non_null(object);
        }
    }

    pub(super) fn end_instruction(&mut self) {
        if let Some((label, first)) = self.rejoin.take() {
            self.asm.bind(label);
            let start = self.saved.len();
            self.saved.extend_from_slice(&self.registers.entries);
            for path in &mut self.slow_paths[first..] {
                if path.kind.rejoins() {
                    path.rejoin = Some((label, start..self.saved.len()));
                }
            }
        }
        self.registers.unpin();
    }

    /// Leaves the whole instruction to the runtime.
    pub(super) fn perform(&mut self, stub: Address) {
        self.flush();
        self.asm.call_helper(stub, self.index);
        self.forget_registers();
    }

    pub(super) fn emit_slow_paths(&mut self) {
        let saved = std::mem::take(&mut self.saved);
        for SlowPath { label, index, kind, dirty, rejoin } in std::mem::take(&mut self.slow_paths) {
            self.index = index;
            self.asm.bind(label);
            self.mark_instruction();
            for &entry in &saved[dirty] {
                self.write(entry);
            }
            match kind {
                Slow::NullPointer => self.asm.call_stub_at(self.stubs.null_pointer, index),
                Slow::Throw | Slow::Perform => self.asm.call_helper(self.stubs.perform, index),
                Slow::Hot => {
                    let stay = self.asm.label();
                    self.asm.call_helper(self.stubs.hot, index);
                    self.asm.jump_if_zero(Size::Wide, RESULT, stay);
                    self.asm.jump_to_address(RESULT);
                    self.asm.bind(stay);
                }
                Slow::Call(method) => {
                    self.asm.load_constant(METHOD, method.to_bits());
                    self.invoke();
                    self.asm.store_slot(self.code.insn(index).a(), RESULT);
                }
                Slow::Target(found) => self.find_target(found),
                Slow::Select { site, receiver, found } => {
                    self.asm.select_interface_method(receiver, site, self.stubs);
                    self.asm.test(Size::Wide, METHOD);
                    self.asm.jump_if(Cond::NotEqual, found);
                    self.find_target(found);
                }
                Slow::Interpret => {
                    self.asm.interpret_instead(self.frame_size(), self.code.method(), self.stubs)
                }
            }
            if let Some((end, cached)) = rejoin {
                self.reload(&saved[cached]);
                self.asm.jump(end);
            }
        }
    }

    fn find_target(&mut self, found: Label) {
        self.asm.call_helper(self.stubs.perform, self.index);
        self.asm.copy(METHOD, RESULT);
        self.asm.jump(found);
    }
}

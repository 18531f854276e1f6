//! Calls. Each finds its method in `rbx`, as `slow_path::quick_target` does, and calls that one's entry point.

use std::mem::offset_of;

use bromo_runtime::code::{CachedReceiver, CallSite, Insn, Op, Operands, Writes};
use bromo_runtime::memory::Address;
use bromo_runtime::metadata::{Dispatch, Method};
use bromo_runtime::object::{TableEntry, VTABLE_OFFSET};
use bromo_runtime::slow_path::HandleOffsets;
use bromo_runtime::stack::Slot;
use bromo_runtime::{MethodRef, Width};

use super::Generator;
use super::slow::Way;
use crate::Commands;
use crate::arch::x64::dynasm::{Alu, Cond, Gpr, Label, Mem, RAX, RBX, RCX, RSI, RSP, Size, x64};

/// How many constructors that only call each other are looked through.
const EMPTY_DEPTH: u32 = 4;

/// Whether `method` does nothing but perhaps call `Object`'s constructor.
fn is_empty(method: MethodRef, commands: &Commands, depth: u32) -> bool {
    let Some(code) = method.decoded() else { return false };
    match code.insns() {
        [_, only] => only.op() == Op::ReturnVoid,
        [_, construct, end] => (construct.op(), end.op()) == (Op::Construct, Op::ReturnVoid),
        [_, this, call, end]
            if depth > 0
                && (this.op(), call.op(), end.op()) == (Op::Move, Op::CallDirect, Op::ReturnVoid) =>
        {
            (this.a(), call.x()) == (call.a(), 1)
                && code.receiver() == Some(this.bc().b_slot())
                && method.linked().is_constructor()
                && method.class().is_subclass_of(call.callee().class())
                && !commands.forbids_inlining(call.callee())
                && is_empty(call.callee(), commands, depth - 1)
        }
        _ => false,
    }
}

/// The access, if `method` only returns a field of its receiver.
fn getter(method: MethodRef) -> Option<&'static Insn> {
    let code = method.decoded()?;
    let [_, get, end] = code.insns() else { return None };
    let is_get = matches!(get.op(), Op::GetWord | Op::GetWide | Op::GetNarrow | Op::GetWeak)
        && code.receiver() == Some(get.bc().b_slot());
    (is_get && end.op() == Op::Return && end.a() == get.a()).then_some(get)
}

impl Generator<'_> {
    pub(super) fn call(&mut self, insn: &Insn, op: Op, bc: Operands) {
        let a = insn.a();
        let receiver =
            (!matches!(op, Op::CallStatic | Op::CallToStatic | Op::UnlinkedCall)).then(|| self.non_null(a));
        if matches!(op, Op::CallStatic | Op::CallDirect) && self.inline(insn.callee(), a, receiver) {
            return;
        }
        if let (Op::CallVirtual | Op::CallInterface | Op::CallToVirtual, Some(receiver)) = (op, receiver)
            && self.code.origin(self.index).may_select()
        {
            self.count_type(receiver);
        }
        self.flush();
        let (found, offsets) = (self.asm.label(), HandleOffsets(bc));
        match (op, receiver) {
            (Op::CallStatic | Op::CallDirect, _) => self.asm.constant(RBX, bc.0),
            (Op::CallVirtual, Some(receiver)) => {
                self.asm.load(Width::Word, RAX, Mem::Field(receiver, 0));
                let missing = self.defer(Way::Target(found));
                self.load_or(
                    Width::Wide,
                    Mem::at(RAX, VTABLE_OFFSET + bc.c() as usize * size_of::<TableEntry>()),
                    missing,
                );
            }
            (Op::CallInterface, Some(receiver)) => self.cached_target(insn.site(), receiver, found),
            (Op::CallBasic, Some(receiver)) => {
                let missing = self.defer(Way::Target(found));
                self.load_or(Width::Reference, Mem::field(receiver, offsets.form()), missing);
                self.load_or(Width::Reference, Mem::field(RBX, offsets.member()), missing);
                self.load_or(Width::Wide, Mem::field(RBX, offsets.target()), missing);
            }
            (Op::CallToStatic | Op::CallToSpecial, _) => {
                let missing = self.defer(Way::Target(found));
                self.load_or(Width::Reference, self.slot(a.next(insn.x().into())), missing);
                self.load_or(Width::Wide, Mem::field(RBX, offsets.target()), missing);
            }
            _ => {
                self.perform(if op == Op::UnlinkedCall {
                    self.stubs.perform_unlinked
                } else {
                    self.stubs.perform
                });
                self.asm.mov(Size::S64, RBX, RAX);
            }
        }
        self.asm.bind(found);
        self.invoke();
        self.forget_registers();
        if self.code.origin(self.index).writes != Writes::Nothing {
            self.define_from(a, RAX);
        }
    }

    /// Loads `rbx`, and jumps if it is zero.
    fn load_or(&mut self, width: Width, from: Mem, missing: Label) {
        self.asm.load(width, RBX, from);
        x64!(self.asm; test rbx, rbx; jz =>missing);
    }

    fn cached_target(&mut self, site: &'static CallSite, receiver: Gpr, found: Label) {
        let (first, header) = (&site.cache[0], Mem::Field(receiver, 0));
        match (first.receiver().filter(|shape| site.is_outlived_by(shape)), first.method.get()) {
            (Some(shape), Some(method)) => {
                self.asm.compare_word(header, shape.word());
                self.asm.constant(RBX, method.to_bits());
            }
            _ => {
                self.asm.constant(RCX, Address::of(first).0 as u64);
                self.asm.load(Width::Word, RAX, header);
                self.asm.compare_mem(Size::S32, RAX, Mem::at(RCX, offset_of!(CachedReceiver, shape)));
                self.asm.load(Width::Wide, RBX, Mem::at(RCX, offset_of!(CachedReceiver, method)));
            }
        }
        self.defer_if(Cond::NotEqual, Way::Select { site, receiver, found });
    }

    /// Finds the method or null for a receiver that is not the site's first.
    pub(super) fn select(&mut self, site: &CallSite, receiver: Gpr) {
        let CallSite { method, selects, .. } = *site;
        let (interface, index) = match method.dispatch() {
            Dispatch::Interface(index) if selects => (method.class().shape().word(), index),
            _ => (0, 0),
        };
        self.asm.load(Width::Word, RAX, Mem::Field(receiver, 0));
        self.asm.constant(RCX, Address::of(site).0 as u64);
        self.asm.constant(RSI, interface.into());
        x64!(self.asm; mov edi, index as i32 * size_of::<TableEntry>() as i32);
        self.asm.call(self.stubs.select);
    }

    /// Calls the method `rbx` with the arguments of the current instruction, which are in their slots.
    pub(super) fn invoke(&mut self) {
        let insn = self.code.insn(self.index);
        let last_argument = insn.a().next(i32::from(insn.x()) - 1);
        let distance = last_argument.0 - self.code.floor().0;
        self.asm.alu_imm(Alu::Add, Size::S64, RSP, distance);
        const { assert!(offset_of!(Method, entry) == 0) };
        x64!(self.asm; call QWORD [rbx]);
        self.record_call();
        self.asm.alu_imm(Alu::Sub, Size::S64, RSP, distance);
    }

    /// Does what `method` would, if that needs no frame. Says whether it did.
    fn inline(&mut self, method: MethodRef, a: Slot, receiver: Option<Gpr>) -> bool {
        if method
            .traits()
            .intrinsic
            .is_some_and(|intrinsic| self.intrinsic(intrinsic, a, a, || Way::Call(method)))
        {
            return true;
        }
        if self.commands.forbids_inlining(method) {
            return false;
        }
        if let (Some(get), Some(receiver)) = (getter(method), receiver) {
            self.inlined.push(method.class());
            self.define(a, |asm, to| asm.load(get.width(), to, Mem::Field(receiver, get.bc().c())));
            return true;
        }
        let is_empty = is_empty(method, self.commands, EMPTY_DEPTH);
        if is_empty {
            // The constructors that it calls are those of its superclasses.
            self.inlined.extend(method.class().superclasses());
            if method.linked().is_constructor() {
                self.construct(a, Way::Call(method));
            }
            self.consume();
        }
        is_empty
    }

    /// The body of a native method.
    pub(super) fn native(&mut self, a: Slot) {
        let first = Slot::numbered(0, self.code.arguments());
        let intrinsic = self.code.method().traits().intrinsic;
        if !intrinsic.is_some_and(|intrinsic| self.intrinsic(intrinsic, first, a, || Way::Perform)) {
            self.perform(self.stubs.perform);
        }
    }
}

//! Calls. Each finds its method as `slow_path::quick_target` does, and calls that one's entry point.

use bromo_runtime::code::{CallSite, Insn, Op, Operands, Writes};
use bromo_runtime::slow_path::HandleOffsets;
use bromo_runtime::stack::Slot;
use bromo_runtime::{MethodRef, Width};

use super::Generator;
use super::slow_paths::Slow;
use crate::Commands;
use crate::arch::masm::{Cond, Label, METHOD, Mem, RESULT, Register, Size};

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
            (Op::CallStatic | Op::CallDirect, _) => self.asm.load_constant(METHOD, bc.0),
            (Op::CallVirtual, Some(receiver)) => {
                self.asm.load(Width::Word, RESULT, Mem::shape_of(receiver));
                let missing = self.slow_path(Slow::Target(found));
                self.load_or(Width::Wide, Mem::vtable_entry(RESULT, bc.c() as usize), missing);
            }
            (Op::CallInterface, Some(receiver)) => self.cached_target(insn.site(), receiver, found),
            (Op::CallBasic, Some(receiver)) => {
                let missing = self.slow_path(Slow::Target(found));
                self.load_or(Width::Reference, Mem::field(receiver, offsets.form() as i32), missing);
                self.load_or(Width::Reference, Mem::field(METHOD, offsets.member() as i32), missing);
                self.load_or(Width::Wide, Mem::field(METHOD, offsets.target() as i32), missing);
            }
            (Op::CallToStatic | Op::CallToSpecial, _) => {
                let missing = self.slow_path(Slow::Target(found));
                self.load_or(Width::Reference, Mem::slot(a.next(insn.x().into())), missing);
                self.load_or(Width::Wide, Mem::field(METHOD, offsets.target() as i32), missing);
            }
            _ => {
                self.perform(if op == Op::UnlinkedCall {
                    self.stubs.perform_unlinked
                } else {
                    self.stubs.perform
                });
                self.asm.copy(METHOD, RESULT);
            }
        }
        self.asm.bind(found);
        self.invoke();
        self.forget_registers();
        if self.code.origin(self.index).writes != Writes::Nothing {
            self.define_from(a, RESULT);
        }
    }

    /// Loads the next link on the way to the method, and jumps if it is zero.
    fn load_or(&mut self, width: Width, from: Mem, missing: Label) {
        self.asm.load(width, METHOD, from);
        self.asm.jump_if_zero(Size::holding(width), METHOD, missing);
    }

    /// Tries the first entry of the site's inline cache. One that is filled for good is copied into the code.
    fn cached_target(&mut self, site: &'static CallSite, receiver: Register, found: Label) {
        let first = &site.cache[0];
        match (first.receiver().filter(|shape| site.is_outlived_by(shape)), first.method.get()) {
            (Some(shape), Some(method)) => self.asm.test_known_receiver(receiver, shape, method),
            _ => self.asm.test_cached_receiver(receiver, first),
        }
        self.slow_path_if(Cond::NotEqual, Slow::Select { site, receiver, found });
    }

    /// Calls [`METHOD`] with the arguments of the current instruction, which are in their slots.
    pub(super) fn invoke(&mut self) {
        let insn = self.code.insn(self.index);
        let last_argument = insn.a().next(i32::from(insn.x()) - 1);
        self.asm.call_method(last_argument.0 - self.code.floor().0, self.index.0);
    }

    /// Does what `method` would, if that needs no frame. Says whether it did.
    fn inline(&mut self, method: MethodRef, a: Slot, receiver: Option<Register>) -> bool {
        if let Some(intrinsic) = method.traits().intrinsic
            && self.intrinsic(intrinsic, a, a, Slow::Call(method))
        {
            // A breakpoint in the method must discard this code.
            if self.code.is_debuggable() {
                self.inlined.push(method.class());
            }
            return true;
        }
        if self.commands.forbids_inlining(method) {
            return false;
        }
        if let (Some(get), Some(receiver)) = (getter(method), receiver) {
            self.inlined.push(method.class());
            self.get_field(get.op(), get.width(), a, Mem::field(receiver, get.bc().c()));
            return true;
        }
        let is_empty = is_empty(method, self.commands, EMPTY_DEPTH);
        if is_empty {
            // The constructors that it calls are those of its superclasses.
            self.inlined.extend(method.class().superclasses());
            if method.linked().is_constructor() {
                self.construct(a, Slow::Call(method));
            }
            self.consume();
        }
        is_empty
    }

    /// The body of a native method.
    pub(super) fn native(&mut self, a: Slot) {
        let first = Slot::numbered(0, self.code.arguments());
        let intrinsic = self.code.method().traits().intrinsic;
        if !intrinsic.is_some_and(|intrinsic| self.intrinsic(intrinsic, first, a, Slow::Perform)) {
            self.perform(self.stubs.perform);
        }
    }
}

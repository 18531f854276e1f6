//! The instructions made so far, and the state of the frame after them.

mod operands;
mod shuffle;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicUsize};

use bromo_classfile::Pool;

use super::DecodeError;
use super::operand::{Operand, Source, Type};
use crate::code::{
    Code, Context, Form, Handler, Insn, InsnIndex, Op, Operands, Origin, SwitchTable, Symbol, Writes,
};
use crate::observe::Point;
use crate::stack::Slot;
use crate::{ClassRef, MethodRef};

/// Beyond `max_stack`: for an appendix, the result of a `void` call, and shuffling.
const SPARE_SLOTS: u32 = 2;

/// Which body is decoded.
#[derive(Clone, Copy)]
pub struct Subject {
    pub method: MethodRef,
    pub version: ClassRef,
    pub form: Form,
}

pub struct Emitter {
    pub method: MethodRef,
    version: ClassRef,
    form: Form,
    pub pool: Pool<'static>,
    pub bci: u16,
    pub context: Context,
    insns: Vec<Insn>,
    origins: Vec<Origin>,
    stack: Vec<Operand>,
    /// So many operands, if the stack still has them, are known to be in their own slots.
    materialized: usize,
    first_operand: Slot,
    locals: u32,
    max_stack: u32,
    /// The height of the stack before the operands of the next instruction were popped.
    height: usize,
    /// The next instruction can be jumped to.
    label_is_due: bool,
    /// The last instruction made the top operand, and could as well write it elsewhere.
    can_redirect: bool,
    monitor: Option<Slot>,
    keeps_receiver: bool,
    /// Once a stop has completed, every operand must be in its own slot.
    is_debuggable: bool,
}

impl Emitter {
    /// `bytes` is the length of the bytecode.
    pub fn new(
        Subject { method, version, form }: Subject,
        locals: u32,
        max_stack: u16,
        bytes: usize,
    ) -> Emitter {
        let expected = bytes / 2 + 4;
        let mut out = Emitter {
            method,
            version,
            form,
            pool: version.pool(),
            bci: 0,
            context: Context::OUTSIDE,
            insns: Vec::with_capacity(expected),
            origins: Vec::with_capacity(expected),
            stack: Vec::with_capacity(usize::from(max_stack).min(bytes) + SPARE_SLOTS as usize),
            materialized: 0,
            first_operand: Slot::numbered(locals, method.argument_slots()),
            locals,
            max_stack: u32::from(max_stack).max(1),
            height: 0,
            label_is_due: true,
            can_redirect: false,
            monitor: None,
            keeps_receiver: !method.flags().is_static(),
            is_debuggable: version.runtime.is_debuggable(),
        };
        out.emit(Op::Enter, 0, out.floor(), Operands::default(), Writes::Nothing);
        out
    }

    pub fn finish(self, handlers: Vec<Handler>, switches: Vec<SwitchTable>) -> Code {
        Code {
            method: self.method,
            version: self.version,
            form: self.form,
            twin: Default::default(),
            floor: self.floor(),
            insns: self.insns.into(),
            origins: self.origins.into(),
            handlers: handlers.into(),
            switches: switches.into(),
            locals: self.locals,
            budget: AtomicI32::new(i32::MAX),
            keeps_receiver: self.keeps_receiver,
            bytecode_size: 0,
            references: OnceLock::new(),
            compiled: AtomicUsize::new(0),
        }
    }

    #[inline(always)]
    pub fn is_observed(&self) -> bool {
        self.form == Form::Observed
    }

    fn floor(&self) -> Slot {
        self.stack_slot((self.max_stack + SPARE_SLOTS - 1) as usize)
    }

    /// The operand's own slot, at this depth from the bottom of the stack.
    #[inline]
    fn stack_slot(&self, depth: usize) -> Slot {
        self.first_operand.next(depth as i32)
    }

    #[inline]
    pub fn next_index(&self) -> InsnIndex {
        InsnIndex(self.insns.len() as u32)
    }

    #[inline(always)]
    pub fn emit(&mut self, op: Op, x: u16, a: Slot, bc: Operands, writes: Writes) {
        if matches!(op, Op::Unlinked | Op::Lock | Op::Unlock) && self.is_debuggable {
            self.prepare_stop();
        }
        self.insns.push(Insn::new(op, x, a, bc));
        self.origins.push(Origin {
            bci: self.bci,
            slots: self.locals + self.height.max(self.stack.len()) as u32,
            keeps: self.locals + self.stack.len() as u32,
            writes,
            is_label: std::mem::take(&mut self.label_is_due),
            symbol: Symbol::None,
            pool_index: 0,
            context: self.context,
        });
        self.can_redirect = false;
    }

    #[cold]
    #[inline(never)]
    fn prepare_stop(&mut self) {
        self.materialize_all();
    }

    pub fn emit_plain(&mut self, op: Op, bc: Operands) {
        self.emit(op, 0, Slot(0), bc, Writes::Nothing);
    }

    /// Says what the last instruction has to resolve.
    #[inline]
    pub fn link(&mut self, symbol: Symbol, pool_index: u16) {
        let origin = self.origins.last_mut().expect("there is an entry");
        origin.symbol = symbol;
        origin.pool_index = pool_index;
    }

    pub fn set_jump(&mut self, from: InsnIndex, to: InsnIndex) {
        let insn = &self.insns[from.0 as usize];
        let distance = (to.0 as i32 - from.0 as i32) * size_of::<Insn>() as i32;
        insn.rewrite(insn.op(), Operands::new(insn.bc().b(), distance));
    }

    /// Call this before each bytecode instruction.
    #[inline]
    pub fn begin_instruction(&mut self) {
        self.height = self.stack.len();
    }

    /// In an observed body, shows the frame with every operand in its own slot. So nothing is fused.
    #[inline(always)]
    pub fn observe(&mut self, point: Point) {
        if self.is_observed() {
            self.emit_observe(point);
        }
    }

    #[cold]
    #[inline(never)]
    fn emit_observe(&mut self, point: Point) {
        self.height = self.stack.len();
        self.materialize_all();
        let top = self.stack.iter().rposition(|operand| operand.ty != Type::Rest).unwrap_or(0);
        self.emit(Op::Observe, point as u16, self.stack_slot(top), Operands::default(), Writes::Nothing);
    }

    pub fn start_block(&mut self, shape: &[Type], is_label: bool) -> InsnIndex {
        self.stack.clear();
        for (depth, &ty) in shape.iter().enumerate() {
            self.stack.push(Operand { ty, source: Source::Slot(self.stack_slot(depth)) });
        }
        self.materialized = self.stack.len();
        self.height = self.stack.len();
        if is_label {
            self.label_is_due = true;
        }
        self.can_redirect = false;
        self.next_index()
    }

    /// Emits an instruction that reads all its operands before it writes the new top of the stack.
    pub fn produce_with(&mut self, op: Op, x: u16, ty: Type, bc: Operands) -> Result<(), DecodeError> {
        let own = self.stack_slot(self.stack.len());
        self.emit(op, x, own, bc, ty.writes());
        self.push(ty, Source::Slot(own))?;
        self.can_redirect = !(self.is_debuggable && op == Op::Unlinked);
        Ok(())
    }

    #[inline]
    pub fn produce(&mut self, op: Op, ty: Type, bc: Operands) -> Result<(), DecodeError> {
        self.produce_with(op, 0, ty, bc)
    }

    /// Emits an instruction that takes the top `slots` in place, and leaves any result where they began.
    pub fn replace(&mut self, op: Op, x: u16, slots: u16, result: Option<Type>) -> Result<(), DecodeError> {
        let depth = self.depth_below(slots.into())?;
        self.materialize_all();
        if op.is_call() {
            self.observe(Point::Call);
        }
        let own = self.stack_slot(depth);
        self.height = self.stack.len();
        self.stack.truncate(depth);
        self.emit(op, x, own, Operands::default(), result.map_or(Writes::Nothing, Type::writes));
        if let Some(ty) = result {
            self.push(ty, Source::Slot(own))?;
        }
        Ok(())
    }

    pub fn produce_optional(&mut self, op: Op, result: Option<Type>) -> Result<(), DecodeError> {
        self.replace(op, 0, 0, result)
    }

    /// Emits an instruction whose one operand is `[a]`.
    pub fn consume(&mut self, op: Op, ty: Type) -> Result<(), DecodeError> {
        let slot = self.pop(ty)?;
        self.emit(op, 0, slot, Operands::default(), Writes::Nothing);
        Ok(())
    }

    /// Pops the object of a synchronized method into the last local, and enters its monitor.
    pub fn keep_monitor(&mut self) -> Result<(), DecodeError> {
        let slot = Slot::numbered(self.locals - 1, self.method.argument_slots());
        let from = self.pop(Type::Reference)?;
        self.height = 1;
        self.emit(Op::Move, 0, slot, Operands::new(from.0, 0), Writes::Reference);
        self.emit(Op::Lock, 0, slot, Operands::default(), Writes::Nothing);
        self.monitor = Some(slot);
        Ok(())
    }

    pub fn monitor(&self) -> Option<Slot> {
        self.monitor
    }

    /// From here to the end of the block no handler applies.
    pub fn leave_monitor(&mut self) {
        if let Some(slot) = self.monitor {
            self.context = Context::OUTSIDE;
            self.emit(Op::Unlock, 0, slot, Operands::default(), Writes::Nothing);
        }
    }
}

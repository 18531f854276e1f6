//! The operand stack at decoding time, and the instructions made so far.
//!
//! Pushing a local or a constant emits nothing: the operand only remembers where its value is. It is put
//! in its own slot when that source is about to change, and before every call and jump.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicUsize};

use bromo_classfile::{Pool, StackOp};

use super::Fault;
use super::operand::{Operand, Source, Type};
use crate::MethodRef;
use crate::code::{
    Code, Context, Handler, Insn, InsnIndex, Op, Operands, Origin, SwitchTable, Symbol, Writes,
};
use crate::observe::Point;
use crate::stack::Slot;

/// Beyond `max_stack`: for an appendix, the result of a `void` call, and shuffling.
const SPARE_SLOTS: u32 = 2;

pub struct Emitter {
    pub method: MethodRef,
    pub pool: Pool<'static>,
    pub bci: u16,
    pub context: Context,
    insns: Vec<Insn>,
    origins: Vec<Origin>,
    stack: Vec<Operand>,
    /// So many operands, if the stack still has them, are known to be in their own slots.
    settled: usize,
    first_operand: Slot,
    locals: u32,
    max_stack: u32,
    /// The height of the stack before the operands of the next instruction were popped.
    height: usize,
    label_is_due: bool,
    /// The last instruction made the top operand, and could as well write it elsewhere.
    can_redirect: bool,
    monitor: Option<Slot>,
    keeps_receiver: bool,
    pub is_observed: bool,
}

impl Emitter {
    /// `bytes` is the length of the bytecode.
    pub fn new(method: MethodRef, locals: u32, max_stack: u16, bytes: usize) -> Emitter {
        let expected = bytes / 2 + 4;
        let mut out = Emitter {
            method,
            pool: method.class().current().pool(),
            bci: 0,
            context: Context::OUTSIDE,
            insns: Vec::with_capacity(expected),
            origins: Vec::with_capacity(expected),
            stack: Vec::with_capacity(usize::from(max_stack).min(bytes) + SPARE_SLOTS as usize),
            settled: 0,
            first_operand: Slot::numbered(locals, method.argument_slots()),
            locals,
            max_stack: u32::from(max_stack).max(1),
            height: 0,
            label_is_due: true,
            can_redirect: false,
            monitor: None,
            keeps_receiver: !method.flags().is_static(),
            is_observed: method.traits().observed,
        };
        out.emit(Op::Enter, 0, out.floor(), Operands::default(), Writes::Nothing);
        out
    }

    pub fn finish(self, handlers: Vec<Handler>, switches: Vec<SwitchTable>) -> Code {
        Code {
            method: self.method,
            version: self.method.class().current(),
            floor: self.floor(),
            insns: self.insns.into(),
            origins: self.origins.into(),
            handlers: handlers.into(),
            switches: switches.into(),
            locals: self.locals,
            budget: AtomicI32::new(i32::MAX),
            keeps_receiver: self.keeps_receiver,
            references: OnceLock::new(),
            compiled: AtomicUsize::new(0),
        }
    }

    fn floor(&self) -> Slot {
        self.home((self.max_stack + SPARE_SLOTS - 1) as usize)
    }

    #[inline]
    fn home(&self, depth: usize) -> Slot {
        self.first_operand.next(depth as i32)
    }

    #[inline]
    fn local(&self, index: u16, ty: Type) -> Result<Slot, Fault> {
        if u32::from(index) + ty.slots() > self.locals - u32::from(self.monitor.is_some()) {
            return Err("Illegal local variable number".into());
        }
        Ok(Slot::numbered(index.into(), self.method.argument_slots()))
    }

    #[inline]
    pub fn next_index(&self) -> InsnIndex {
        InsnIndex(self.insns.len() as u32)
    }

    #[inline(always)]
    pub fn emit(&mut self, op: Op, x: u16, a: Slot, bc: Operands, writes: Writes) {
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

    pub fn emit_plain(&mut self, op: Op, bc: Operands) {
        self.emit(op, 0, Slot(0), bc, Writes::Nothing);
    }

    /// Says what the last instruction has to resolve.
    #[inline]
    pub fn link(&mut self, symbol: Symbol, pool_index: u16) {
        let origin = self.origins.last_mut().expect("there is an entry");
        (origin.symbol, origin.pool_index) = (symbol, pool_index);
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

    /// In an observed method, shows the frame with every operand in its own slot. So nothing is fused.
    #[inline(always)]
    pub fn observe(&mut self, point: Point) {
        if self.is_observed {
            self.emit_observe(point);
        }
    }

    #[cold]
    #[inline(never)]
    fn emit_observe(&mut self, point: Point) {
        self.height = self.stack.len();
        self.settle_all();
        self.emit(Op::Observe, point as u16, self.first_operand, Operands::default(), Writes::Nothing);
    }

    pub fn start_block(&mut self, shape: &[Type], is_label: bool) -> InsnIndex {
        self.stack.clear();
        for (depth, &ty) in shape.iter().enumerate() {
            self.stack.push(Operand { ty, source: Source::Slot(self.home(depth)) });
        }
        self.settled = self.stack.len();
        self.height = self.stack.len();
        self.label_is_due |= is_label;
        self.can_redirect = false;
        self.next_index()
    }

    #[inline]
    pub fn shape(&self) -> impl ExactSizeIterator<Item = Type> + Clone {
        self.stack.iter().map(|operand| operand.ty)
    }

    #[inline(always)]
    fn push(&mut self, ty: Type, source: Source) -> Result<(), Fault> {
        self.settled = self.settled.min(self.stack.len());
        self.stack.push(Operand { ty, source });
        if ty == Type::Wide {
            self.stack.push(Operand { ty: Type::Rest, source: Source::Constant(0) });
        }
        self.height = self.height.max(self.stack.len());
        self.can_redirect = false;
        // An appendix takes one of the spare slots.
        if self.stack.len() as u32 > self.max_stack + 1 {
            Err("Operand stack overflow".into())
        } else {
            Ok(())
        }
    }

    #[inline]
    pub fn push_constant(&mut self, ty: Type, bits: u64) -> Result<(), Fault> {
        self.push(ty, Source::Constant(bits))
    }

    #[inline]
    pub fn load(&mut self, index: u16, ty: Type) -> Result<(), Fault> {
        self.push(ty, Source::Slot(self.local(index, ty)?))
    }

    #[inline]
    fn depth_below(&self, slots: usize) -> Result<usize, Fault> {
        self.stack.len().checked_sub(slots).ok_or_else(|| "Operand stack underflow".into())
    }

    /// The depth of the top operand, which must be of this type.
    #[inline(always)]
    fn top(&self, ty: Type) -> Result<usize, Fault> {
        let depth = self.depth_below(ty.slots() as usize)?;
        if self.stack[depth].ty == ty { Ok(depth) } else { Err("Bad type on operand stack".into()) }
    }

    #[inline]
    pub fn top_type(&self) -> Option<Type> {
        self.stack.last().map(|operand| operand.ty)
    }

    /// The top operand's value, if it is a constant.
    #[inline]
    pub fn constant(&self, ty: Type) -> Option<u64> {
        match self.stack[self.stack.len().checked_sub(ty.slots() as usize)?] {
            Operand { ty: found, source: Source::Constant(bits) } if found == ty => Some(bits),
            _ => None,
        }
    }

    #[inline]
    pub fn discard(&mut self, ty: Type) -> Result<(), Fault> {
        self.stack.truncate(self.top(ty)?);
        self.can_redirect = false;
        Ok(())
    }

    /// A slot that holds the top operand.
    #[inline(always)]
    pub fn peek(&mut self, ty: Type) -> Result<Slot, Fault> {
        let depth = self.top(ty)?;
        if let Source::Slot(slot) = self.stack[depth].source {
            return Ok(slot);
        }
        self.settle(depth);
        Ok(self.home(depth))
    }

    #[inline(always)]
    pub fn pop(&mut self, ty: Type) -> Result<Slot, Fault> {
        let slot = self.peek(ty)?;
        self.discard(ty)?;
        Ok(slot)
    }

    fn copy(&mut self, to: Slot, Operand { ty, source }: Operand) {
        match source {
            _ if ty == Type::Rest => {}
            Source::Slot(from) if from == to => {}
            Source::Slot(from) => self.emit(Op::Move, 0, to, Operands::new(from.0, 0), ty.writes()),
            Source::Constant(bits) => self.emit(Op::Const, 0, to, Operands(bits), ty.writes()),
        }
    }

    /// Puts an operand in its own slot.
    fn settle(&mut self, depth: usize) {
        let home = self.home(depth);
        let operand = self.stack[depth];
        self.stack[depth].source = Source::Slot(home);
        if operand.ty != Type::Rest && operand.source != Source::Slot(home) {
            self.copy(home, operand);
            // Operands that were popped already are still needed.
            let origin = self.origins.last_mut().expect("there is an entry");
            origin.keeps = origin.slots;
        }
    }

    #[inline]
    pub fn settle_all(&mut self) {
        (self.settled..self.stack.len()).for_each(|depth| self.settle(depth));
        self.settled = self.stack.len();
    }

    /// Settles the operands that stand for a local which is about to be overwritten.
    fn release_local(&mut self, index: u16, ty: Type) -> Result<Slot, Fault> {
        let slot = self.local(index, ty)?;
        let last = Slot::numbered(u32::from(index) + ty.slots() - 1, self.method.argument_slots());
        for depth in 0..self.stack.len() {
            if matches!(self.stack[depth].source, Source::Slot(from) if from == slot || from == last) {
                self.settle(depth);
            }
        }
        self.keeps_receiver &= index != 0;
        Ok(slot)
    }

    pub fn store(&mut self, index: u16, ty: Type) -> Result<(), Fault> {
        let depth = self.top(ty)?;
        let operand = self.stack[depth];
        self.stack.truncate(depth);
        let slot = self.release_local(index, ty)?;
        match self.insns.last_mut() {
            Some(last) if std::mem::take(&mut self.can_redirect) => last.set_a(slot),
            _ => self.copy(slot, operand),
        }
        Ok(())
    }

    pub fn increment(&mut self, index: u16, delta: i16) -> Result<(), Fault> {
        let slot = self.release_local(index, Type::Word)?;
        self.emit(Op::IAddImm, 0, slot, Operands::new(slot.0, delta.into()), Writes::Word);
        Ok(())
    }

    /// Emits an instruction that reads all its operands before it writes the new top of the stack.
    pub fn produce_with(&mut self, op: Op, x: u16, ty: Type, bc: Operands) -> Result<(), Fault> {
        let home = self.home(self.stack.len());
        self.emit(op, x, home, bc, ty.writes());
        self.push(ty, Source::Slot(home))?;
        self.can_redirect = true;
        Ok(())
    }

    #[inline]
    pub fn produce(&mut self, op: Op, ty: Type, bc: Operands) -> Result<(), Fault> {
        self.produce_with(op, 0, ty, bc)
    }

    /// Emits an instruction that takes the top `slots` in place, and leaves any result where they began.
    pub fn replace(&mut self, op: Op, x: u16, slots: u16, result: Option<Type>) -> Result<(), Fault> {
        let depth = self.depth_below(slots.into())?;
        self.settle_all();
        if op.is_call() {
            self.observe(Point::Call);
        }
        let home = self.home(depth);
        self.height = self.stack.len();
        self.stack.truncate(depth);
        self.emit(op, x, home, Operands::default(), result.map_or(Writes::Nothing, Type::writes));
        result.map_or(Ok(()), |ty| self.push(ty, Source::Slot(home)))
    }

    pub fn produce_optional(&mut self, op: Op, result: Option<Type>) -> Result<(), Fault> {
        self.replace(op, 0, 0, result)
    }

    /// Emits an instruction whose one operand is `[a]`.
    pub fn consume(&mut self, op: Op, ty: Type) -> Result<(), Fault> {
        let slot = self.pop(ty)?;
        self.emit(op, 0, slot, Operands::default(), Writes::Nothing);
        Ok(())
    }

    pub fn shuffle(&mut self, op: StackOp) -> Result<(), Fault> {
        // How many slots are dropped or copied, and how many lie between them and the copy.
        let (count, under) = match op {
            StackOp::Pop | StackOp::Dup => (1, 0),
            StackOp::Pop2 | StackOp::Dup2 => (2, 0),
            StackOp::DupX1 | StackOp::Swap => (1, 1),
            StackOp::DupX2 => (1, 2),
            StackOp::Dup2X1 => (2, 1),
            StackOp::Dup2X2 => (2, 2),
        };
        let height = self.stack.len();
        let bottom = self.depth_below(count + under)?;
        if self.stack[bottom].ty == Type::Rest || self.stack[height - count].ty == Type::Rest {
            return Err("Attempt to split long or double on the stack".into());
        }
        self.can_redirect = false;
        if matches!(op, StackOp::Pop | StackOp::Pop2) {
            self.stack.truncate(bottom);
            return Ok(());
        }
        if (height + count) as u32 > self.max_stack + u32::from(op == StackOp::Swap) {
            return Err("Operand stack overflow".into());
        }
        self.settled = self.settled.min(height);
        (height - count..height).for_each(|depth| self.stack.push(self.stack[depth]));
        if under > 0 {
            // Everything moves up, from the top down, and then the top is copied into the gap.
            self.settle_all();
            for (from, to) in (bottom..height - count)
                .rev()
                .map(|from| (from, from + count))
                .chain((0..count).map(|n| (height + n, bottom + n)))
            {
                let (home, operand) = (self.home(to), self.stack[from]);
                // A wide value is written without the slot behind it, which may be yet to move.
                self.copy(
                    home,
                    Operand { ty: if operand.ty == Type::Wide { Type::Word } else { operand.ty }, ..operand },
                );
                self.stack[to] = Operand { ty: operand.ty, source: Source::Slot(home) };
            }
        }
        if op == StackOp::Swap {
            self.stack.pop();
        }
        Ok(())
    }

    /// Pops the object of a synchronized method into the last local, and enters its monitor.
    pub fn keep_monitor(&mut self) -> Result<(), Fault> {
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

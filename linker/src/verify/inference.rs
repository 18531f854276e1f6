//! Verification by type inference (§4.10.2): frames flow along every path until none changes.
//!
//! With the rules of type checking, the same flow computes the frames of a stack map.

use bromo_classfile::{Code, Instruction};

use super::frame::State;
use super::subroutine::Subroutines;
use super::types::Slot;
use super::violation::{Result, Stop, Violation};
use super::{Dialect, Verifier};
use crate::Method;

/// What inference carries along a path besides the frame.
#[derive(Clone, Default)]
struct Path {
    subroutines: Subroutines,
    /// It has caught an exception from the constructor of `this`.
    must_throw: bool,
}

/// An instruction whose frame is kept: paths meet there, or it is a `jsr` or a `ret`.
struct Block {
    /// In [`Body::instructions`](super::body::Body::instructions).
    position: usize,
    offset: u32,
    /// `None` until a path reaches it.
    entry: Option<(State, Path)>,
    is_changed: bool,
    /// For a `jsr`, the block of the one `ret` that returns to it.
    ret: Option<usize>,
}

struct Flow<'v, 'c> {
    verifier: &'v mut Verifier<'c>,
    blocks: Blocks,
    path: Path,
}

/// In the order of their offsets.
struct Blocks(Vec<Block>);

impl<'c> Verifier<'c> {
    /// Gives the offset and frame of each block that is reached.
    pub(super) fn infer_method(
        &mut self,
        method: Method<'c>,
        code: &Code<'c>,
    ) -> Result<impl Iterator<Item = (u32, State)> + use<>> {
        self.begin(method, code)?;
        for position in 0..self.body.instructions.len() {
            let (pc, instruction) = self.body.instructions[position];
            self.pc = Some(pc);
            self.check_operands(instruction)?;
        }
        self.pc = None;
        self.read_handlers(code)?;

        let mut flow = Flow { blocks: Blocks::of(self), verifier: self, path: Path::default() };
        flow.jump(0)?;
        let mut next = 0;
        // Sweeps go through the code in order. Which of two types reaches a block first decides what is loaded.
        while let Some(block) = flow.blocks.next_changed(next) {
            flow.run(block)?;
            next = block + 1;
        }
        Ok(flow.blocks.0.into_iter().filter_map(|block| Some((block.offset, block.entry?.0))))
    }
}

impl Blocks {
    fn of(verifier: &Verifier<'_>) -> Self {
        let body = &verifier.body;
        let mut offsets = vec![0];
        offsets.extend(body.catches.iter().map(|catch| catch.target));
        for (position, &(pc, instruction)) in body.instructions.iter().enumerate() {
            match instruction {
                Instruction::Branch { target, .. } | Instruction::Goto(target) => offsets.push(target),
                Instruction::TableSwitch(switch) | Instruction::LookupSwitch(switch) => {
                    offsets.extend(switch.targets())
                }
                Instruction::Jsr(target) => {
                    offsets.extend([pc, target]);
                    offsets.extend(body.instructions.get(position + 1).map(|&(next, _)| next));
                }
                Instruction::Ret(_) => offsets.push(pc),
                _ => {}
            }
        }
        offsets.sort_unstable();
        offsets.dedup();
        let block = |offset| {
            let position = body.instructions.partition_point(|&(pc, _)| pc < offset);
            Block { position, offset, entry: None, is_changed: false, ret: None }
        };
        Self(offsets.into_iter().map(block).collect())
    }

    fn next_changed(&self, from: usize) -> Option<usize> {
        (from..self.0.len()).chain(0..from).find(|&block| self.0[block].is_changed)
    }

    /// Merges the verifier's frame, or it with only `caught` on the stack, into the block at `target`.
    fn merge(
        &mut self,
        verifier: &mut Verifier<'_>,
        path: &Path,
        target: u32,
        caught: Option<Slot>,
    ) -> Result {
        let position = self.0.partition_point(|block| block.offset < target);
        let (block, frame) = (&mut self.0[position], &verifier.frame);
        let stack = if caught.is_some() { caught.as_slice() } else { &frame.stack };
        let Some((old, old_path)) = &mut block.entry else {
            let mut first = State::default();
            first.set(&frame.locals, stack, frame.is_this_uninitialized);
            block.entry = Some((first, path.clone()));
            block.is_changed = true;
            return Ok(());
        };
        if stack.len() != old.stack.len() {
            return Err(Stop::verify(format!(
                "Inconsistent stack height {} != {}",
                stack.len(),
                old.stack.len()
            )));
        }

        let (classes, dialect) = (&mut verifier.classes, verifier.dialect);
        // Inference keeps a frame that accepts the new one. A stack map cannot count on that, because it is
        // checked with a stricter idea of what an interface accepts.
        let mut first_misfit = |new: &[Slot], old: &[Slot]| {
            for (index, (&new, &old)) in new.iter().zip(old).enumerate() {
                let may_keep = dialect == Dialect::Inference || new == old || old == Slot::Top;
                if !may_keep || !classes.is_assignable(new, old, dialect)? {
                    return Ok(Some(index));
                }
            }
            Ok(None)
        };
        let (stack_misfit, local_misfit) =
            (first_misfit(stack, &old.stack)?, first_misfit(&frame.locals, &old.locals)?);
        if stack_misfit.is_some() {
            for (&new, old) in stack.iter().zip(&mut old.stack) {
                let merged = classes.merge(*old, new)?;
                if merged == Slot::Top {
                    return Err(Stop::verify("Mismatched stack types").types(*old, new));
                }
                block.is_changed |= std::mem::replace(old, merged) != merged;
            }
        }
        block.is_changed |= frame.locals.len() < old.locals.len();
        old.locals.truncate(frame.locals.len());
        if let Some(first) = local_misfit {
            for (&new, old) in frame.locals.iter().zip(&mut old.locals).skip(first) {
                let merged = classes.merge(new, *old)?;
                block.is_changed |= std::mem::replace(old, merged) != merged;
            }
            while old.locals.pop_if(|last| *last == Slot::Top).is_some() {}
        }
        block.is_changed |= old_path.subroutines.merge(&path.subroutines)
            || frame.is_this_uninitialized && !old.is_this_uninitialized
            || path.must_throw && !old_path.must_throw;
        old.is_this_uninitialized |= frame.is_this_uninitialized;
        old_path.must_throw |= path.must_throw;
        Ok(())
    }
}

impl<'c> Flow<'_, 'c> {
    fn jump(&mut self, target: u32) -> Result {
        self.blocks.merge(self.verifier, &self.path, target, None)
    }

    fn throw(&mut self, pc: u32) -> Result {
        self.verifier.for_each_handler(pc, |verifier, catch| {
            self.blocks.merge(verifier, &self.path, catch.target, Some(catch.caught))
        })
    }

    /// Makes a block's frame the current one.
    fn enter(&mut self, block: usize) {
        let (state, path) = self.blocks.0[block].entry.as_ref().expect("the block has been reached");
        self.verifier.frame.set(&state.locals, &state.stack, state.is_this_uninitialized);
        self.verifier.epoch += 1;
        self.path.clone_from(path);
    }

    /// Follows the code from a block until control leaves it or falls into the next one.
    fn run(&mut self, block: usize) -> Result {
        self.enter(block);
        self.blocks.0[block].is_changed = false;
        let next = self.blocks.0.get(block + 1).map(|next| (next.position, next.offset));
        let end = next.map_or(self.verifier.body.instructions.len(), |(position, _)| position);
        for position in self.blocks.0[block].position..end {
            let (pc, instruction) = self.verifier.body.instructions[position];
            self.verifier.pc = Some(pc);
            self.verifier.record(pc);
            self.step(pc, instruction)?;
            match instruction {
                Instruction::Branch { target, .. } | Instruction::Goto(target) => self.jump(target)?,
                Instruction::TableSwitch(switch) | Instruction::LookupSwitch(switch) => {
                    switch.targets().try_for_each(|target| self.jump(target))?;
                }
                Instruction::Jsr(target) => return self.call(block, target),
                Instruction::Ret(index) => return self.return_to_callers(block, index),
                _ => {}
            }
            if !instruction.falls_through() {
                return Ok(());
            }
        }
        next.ok_or_else(|| self.verifier.violation(Violation::FallsOffEnd))
            .and_then(|(_, offset)| self.jump(offset))
    }

    fn step(&mut self, pc: u32, instruction: Instruction<'c>) -> Result {
        match instruction {
            // That the constructor is unfinished is the rule's own to say.
            Instruction::Return(None) if self.verifier.frame.is_this_uninitialized => {}
            Instruction::Return(_) if self.path.must_throw => {
                return Err(Stop::verify("Cannot return normally"));
            }
            // An uninitialised object does not pass into or out of a subroutine.
            Instruction::Jsr(_) | Instruction::Ret(_) => self.spoil_uninitialized(),
            _ => {}
        }
        // A handler sees the locals from before the instruction.
        let changes_locals = matches!(instruction, Instruction::Store { .. } | Instruction::New(_));
        if changes_locals && let Err(stop) = self.throw(pc) {
            // A violation of the instruction itself comes first.
            return self.verifier.apply(pc, instruction).and(Err(stop));
        }
        if let Instruction::New(_) = instruction {
            self.forget_earlier_object(Slot::Uninitialized(pc as u16))?;
        }
        if let Some(initialization) = self.verifier.apply(pc, instruction)? {
            // The constructor may have done part of its work, so that the object is usable in neither way.
            let must_throw = self.path.must_throw;
            self.path.must_throw |= initialization.from == Slot::UninitializedThis;
            self.verifier.epoch += 1;
            self.throw(pc)?;
            self.touch_all(initialization.from);
            self.verifier.initialize(initialization);
            self.throw(pc)?;
            self.path.must_throw = must_throw;
        } else if !changes_locals {
            self.throw(pc)?;
        }
        match instruction {
            Instruction::Load { kind, index } | Instruction::Store { kind, index } => {
                self.touch(index, kind.slots())
            }
            Instruction::Iinc { index, .. } | Instruction::Ret(index) => self.touch(index, 1),
            _ => {}
        }
        Ok(())
    }

    fn touch(&mut self, index: u16, slots: u16) {
        if !self.path.subroutines.is_empty() {
            for local in index..index + slots {
                self.path.subroutines.touch(local.into());
            }
            self.verifier.epoch += 1;
        }
    }

    fn touch_all(&mut self, value: Slot) {
        let holders = self.verifier.frame.locals.iter().enumerate().filter(|&(_, &slot)| slot == value);
        for (local, _) in holders {
            self.path.subroutines.touch(local);
        }
    }

    fn spoil_uninitialized(&mut self) {
        self.verifier.replace(|slot| matches!(slot, Slot::Uninitialized(_)), Slot::Top);
    }

    /// Two objects from one `new` have the same type, and constructing one must not seem to construct both.
    fn forget_earlier_object(&mut self, object: Slot) -> Result {
        if self.verifier.frame.stack.contains(&object) {
            return Err(Stop::verify("Uninitialized object on stack at creating point"));
        }
        self.touch_all(object);
        self.verifier.replace(|slot| slot == object, Slot::Top);
        Ok(())
    }

    fn call(&mut self, jsr: usize, target: u32) -> Result {
        if self.path.subroutines.contains(target as u16) {
            return Err(Stop::verify("Recursive call to jsr entry"));
        }
        // What the subroutine leaves alone goes from here to the instruction after, by way of the `ret`.
        if let Some(ret) = self.blocks.0[jsr].ret {
            self.blocks.0[ret].is_changed = true;
        }
        self.path.subroutines.enter(target as u16, self.verifier.body.max_locals.into());
        self.jump(target)
    }

    fn return_to_callers(&mut self, ret: usize, index: u16) -> Result {
        let entry = self.verifier.return_address(index)?;
        let (subroutine, inner) = (self.path.subroutines.leave(entry), self.verifier.frame.clone());
        for jsr in (0..self.blocks.0.len()).rev() {
            let (instructions, block) = (&self.verifier.body.instructions, &mut self.blocks.0[jsr]);
            if instructions[block.position].1 != Instruction::Jsr(entry.into()) {
                continue;
            }
            let &(after, _) = instructions
                .get(block.position + 1)
                .ok_or_else(|| self.verifier.violation(Violation::FallsOffEnd))?;
            if *block.ret.get_or_insert(ret) != ret {
                return Err(Stop::verify("Multiple returns to single jsr"));
            }
            let Some((outer, _)) = &block.entry else { continue };
            let subroutine =
                subroutine.as_ref().ok_or_else(|| Stop::verify("Illegal return from subroutine"))?;
            let local =
                |index| if subroutine.has_touched(index) { inner.local(index) } else { outer.local(index) };
            let locals = &mut self.verifier.frame.locals;
            locals.clear();
            locals.extend((0..inner.locals.len().max(outer.locals.len())).map(local));
            self.jump(after)?;
        }
        Ok(())
    }
}

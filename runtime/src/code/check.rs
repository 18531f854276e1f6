//! Checks a method's reference map against the verifier's types, and against what its instructions do.
//!
//! The types alone are not enough. They say nothing of a local that is dead, and an operand is in its own slot
//! only at calls and jumps. So three things are checked at each instruction:
//!
//! 1. The map agrees with the verifier on the locals, and on the operands that are in their slots.
//! 2. A slot that is read is in the map exactly if it is read as a reference.
//! 3. A slot is in the map only if it was just given a reference, or was in the map before and has survived.

use std::sync::Arc;

use bromo_classfile::{FieldOp, Kind, Mutf8};
use bromo_linker::verify::{Frame, Type};
use bromo_linker::{LinkError, Linker, LoaderId};

use super::slot_map::SlotSet;
use super::{Code, Context, InsnIndex, Op, Symbol, Writes};
use crate::Width;
use crate::stack::Slot;

/// Decoding loads no class. The verifier passes each test that would need one.
struct NoLoading;

impl bromo_linker::Loader for NoLoading {
    type Error = LinkError;

    fn load(
        &mut self,
        _: &Linker,
        _: LoaderId,
        _: Mutf8,
    ) -> Result<Option<Arc<bromo_linker::Class>>, LinkError> {
        Ok(None)
    }
}

struct Checker<'a> {
    code: &'a Code,
    /// The map before each instruction.
    maps: Vec<SlotSet>,
}

impl Code {
    /// Checks the reference map. Gives the number of instructions at which it was compared with the verifier's types,
    /// which is zero for a method that is native or does not verify.
    pub fn check_references(&self) -> Result<usize, String> {
        let linker = self.version.runtime.linker();
        let frames = linker.verified_kinds(&mut NoLoading, self.version.method(self.method.index()));
        let frames = frames.map_err(|error| error.to_string())?;
        // A body with no types may be one that a test has made unsafe on purpose.
        let Some(frames) = frames else { return Ok(0) };
        let checker = Checker { code: self, maps: self.reference_map().all(self) };
        let mut compared = 0;
        // A handler whose range cannot throw has no map.
        let is_reached = self.reachable([InsnIndex::ENTER]);
        for index in (0..self.insns.len() as u32).map(InsnIndex).filter(|index| is_reached[index.0 as usize])
        {
            let (op, origin) = (self.insn(index).op(), self.origin(index));
            let has_types =
                index == InsnIndex::ENTER || origin.context != Context::OUTSIDE && self.may_throw(index);
            let mut outcome = checker.check_reads(index).and_then(|()| checker.check_edges(index));
            if has_types && !self.method.flags().is_native() {
                compared += 1;
                outcome = match frames.binary_search_by_key(&origin.bci.into(), |frame| frame.offset) {
                    Ok(found) => checker.check_types(index, &frames[found]).and(outcome),
                    Err(_) => Err("the verifier does not get there".into()),
                };
            }
            outcome.map_err(|error| {
                format!("wrong reference map in {} at offset {} ({op:?}): {error}", self.method, origin.bci)
            })?;
        }
        Ok(compared)
    }
}

impl Checker<'_> {
    fn map(&self, index: InsnIndex) -> &SlotSet {
        &self.maps[index.0 as usize]
    }

    fn number(&self, slot: Slot) -> u32 {
        slot.number(self.code.arguments())
    }

    fn check_types(&self, index: InsnIndex, frame: &Frame) -> Result<(), String> {
        let (op, origin) = (self.code.insn(index).op(), self.code.origin(index));
        let materialized_end = match op {
            _ if op.is_call() => origin.slots,
            _ if op.is_jump() => origin.keeps,
            Op::Loop | Op::Switch => origin.keeps,
            _ => self.code.locals,
        };
        let locals = (0..).zip(&frame.locals);
        // Shuffling may leave a reference behind a wide operand.
        let operands =
            (self.code.locals..materialized_end).zip(&frame.stack).filter(|slot| *slot.1 != Type::SecondHalf);
        for (number, found) in locals.chain(operands).filter(|slot| *slot.1 != Type::Top) {
            let is_reference = matches!(
                found,
                Type::Null | Type::Reference(_) | Type::UninitializedThis | Type::Uninitialized(_)
            );
            if self.map(index).has(number) != is_reference {
                let found = if is_reference { "a reference".into() } else { found.to_string() };
                return Err(format!("it disagrees on slot {number}, whose type is {found}"));
            }
        }
        Ok(())
    }

    fn check_reads(&self, index: InsnIndex) -> Result<(), String> {
        use Op::*;
        let (insn, origin) = (self.code.insn(index), self.code.origin(index));
        let reads = self.code.reads(index);
        let is_mapped = |slot: Slot| self.map(index).has(self.number(slot));
        let stores_reference = || insn.width() == Width::Reference;
        // For each slot in the order of `reads`, whether it is read as a reference.
        let expected: &[bool] = match (origin.symbol, insn.op()) {
            // The types tell the arguments.
            (_, op) if op.is_call() || op == Native => &[],
            // These take either kind.
            (_, IfEqImm | IfNeImm) if insn.bc().b() == 0 => &[],
            (_, IfEq | IfNe) => &[is_mapped(reads[0]); 2],
            (Symbol::Field(FieldOp::PutField), _) => &[stores_reference(), true],
            (Symbol::Field(FieldOp::PutStatic), _) => &[stores_reference()],
            (Symbol::Field(FieldOp::GetField) | Symbol::CheckCast | Symbol::InstanceOf, _) => &[true],
            (_, Move) => &[origin.writes == Writes::Reference],
            (_, Return) => &[self.code.method.result_kind() == Some(Kind::Reference)],
            (_, Throw | Construct | Lock | Unlock | ArrayLength) => &[true],
            (_, LoadByte | LoadChar | LoadShort | LoadWord | LoadWide) => &[true, false],
            (_, StoreByte | StoreShort | StoreWord | StoreWide) => &[false, true, false],
            (_, StoreRef) => &[true, true, false],
            _ => &[false; u8::MAX as usize],
        };
        match reads.iter().zip(expected).find(|&(&slot, &is_reference)| is_mapped(slot) != is_reference) {
            Some((&slot, true)) => {
                Err(format!("it lacks slot {}, which is read as a reference", self.number(slot)))
            }
            Some((&slot, false)) => {
                Err(format!("it has slot {}, which is read as a number", self.number(slot)))
            }
            None => Ok(()),
        }
    }

    fn check_edges(&self, index: InsnIndex) -> Result<(), String> {
        let (origin, before) = (self.code.origin(index), self.map(index));
        let result = (origin.writes != Writes::Nothing).then(|| self.number(self.code.insn(index).a()));
        let outlasts = |number: u32| match result {
            Some(result) if number == result => origin.writes == Writes::Reference,
            Some(result) if number == result + 1 && origin.writes == Writes::Wide => false,
            // A callee's frame covers the rest, and compiled code need not write them.
            _ => number < origin.keeps && before.has(number),
        };
        let outlasts_throw =
            |number: u32| number == self.code.locals || number < self.code.locals && before.has(number);
        self.check_arrivals(self.code.successors(index), outlasts)?;
        self.check_arrivals(self.code.catchers(index), outlasts_throw)
    }

    fn check_arrivals(
        &self,
        targets: impl IntoIterator<Item = InsnIndex>,
        is_reference: impl Fn(u32) -> bool,
    ) -> Result<(), String> {
        for target in targets {
            if let Some(number) = self.map(target).clone().find(|&number| !is_reference(number)) {
                let offset = self.code.origin(target).bci;
                return Err(format!("control gets to offset {offset} with no reference in slot {number}"));
            }
        }
        Ok(())
    }
}

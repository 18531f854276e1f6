//! What must hold where a path reaches its site or leaves its step.

use super::barriers::{Needed, Progress};
use super::state::{Content, Location};
use super::{Checker, Flow};
use crate::arch::x64::asm::operands::RAX;
use crate::arch::x64::emit::{TARGET, physical};
use crate::backend::allocation::{Move, Place};
use crate::backend::check::Verdict;
use crate::backend::lir::{Constant, Kind, Op, Unary};
use crate::backend::target::RegisterSet;

impl Checker<'_> {
    fn check_unchanged(&self, registers: RegisterSet) -> Verdict {
        for register in registers.iter().map(physical) {
            let location = Location::Register(register);
            if self.state.get(location) != Content::original(location) {
                return Err(format!("{register:?} is changed"));
            }
        }
        if self.state.pushed.is_empty() { Ok(()) } else { Err("something is left on the stack".into()) }
    }

    pub(super) fn site(&mut self, index: u32) -> Verdict<Flow> {
        let (instruction, placed) = self.instruction().ok_or("a move has no site")?;
        if placed.site.is_none_or(|site| site.0 != index) || !std::mem::take(&mut self.state.has_called) {
            return Err("the site is another's, or follows no call".into());
        }
        self.has_reached_site = true;
        self.check_unchanged(!placed.changed_early(&TARGET.registers, instruction))?;
        if self.ends_block() || instruction.site.is_some_and(|site| !site.is_safepoint()) {
            return Ok(Flow::Ends);
        }
        // The runtime has the inputs as the site's operands. A collection makes every other copy stale.
        self.state.unread.clear();
        self.state.forget_changed_registers();
        self.state.set(Location::Register(RAX), Content::Computed);
        Ok(Flow::Continues)
    }

    pub(super) fn end_move(&self, Move { kind, to, from }: Move) -> Verdict {
        let file = &TARGET.registers;
        let is_in_memory = to.register().is_none() && from.register().is_none();
        let scratch = if is_in_memory { file.changed_by_memory_moves } else { RegisterSet::EMPTY };
        self.check_unchanged(!(scratch | to.register().into()))?;
        let to = self.location(to).ok_or("the destination is no register or slot")?;
        let source = match from {
            Place::Constant(Constant::Bits(bits)) => return self.expect_bits(to, bits, kind),
            Place::Constant(Constant::Cell(cell)) => Location::Cell(cell),
            _ => self.location(from).ok_or("the source is no register, slot or constant")?,
        };
        // Only a move of four bytes clears the upper half of a general register.
        let holds = |at: Location, source: Location, needed: i32| match self.state.get(at) {
            Content::Copy { of, bytes } => {
                of == source && if at.is_general() { bytes == needed } else { bytes >= needed }
            }
            _ => false,
        };
        let holds_in_parts = || {
            kind == Kind::Vector
                && (0..4)
                    .all(|part| to.part(part).zip(source.part(part)).is_some_and(|(at, of)| holds(at, of, 8)))
        };
        if holds(to, source, kind.bytes()) || holds_in_parts() {
            return Ok(());
        }
        Err(format!("{to:?} holds {:?}", self.state.get(to)))
    }

    fn expect_bits(&self, at: Location, bits: i64, kind: Kind) -> Verdict {
        let wanted = if kind.bytes() == 4 { i64::from(bits as u32) } else { bits };
        match self.state.get(at) {
            Content::Bits(found)
                if found == wanted || !at.is_general() && kind.wrap(found) == kind.wrap(bits) =>
            {
                Ok(())
            }
            other => Err(format!("{at:?} holds {other:?}")),
        }
    }

    pub(super) fn end_instruction(&mut self) -> Verdict {
        let (instruction, placed) = self.instruction().ok_or("a move does not jump")?;
        self.check_unchanged(!(placed.changed_early(&TARGET.registers, instruction) | placed.result.into()))?;
        let result = placed.result.map(|register| Location::Register(physical(register)));
        match (instruction.op, result) {
            // These take no machine instruction.
            (Op::Consume, _) => self.state.unread.clear(),
            (Op::Unary(Unary::WidenUnsigned), Some(result)) => self.read(result)?,
            (_, Some(result)) if !self.state.get(result).is_made_here() => {
                return Err(format!(
                    "{result:?} should hold the result, but holds {:?}",
                    self.state.get(result)
                ));
            }
            _ => {}
        }
        if let Some(input) = self.state.unread.first() {
            return Err(format!("the input at {input:?} is not read"));
        }
        if Needed::by(instruction.op).is_some() && self.state.barrier != Progress::Done {
            return Err("a step of the barrier is missing".into());
        }
        Ok(())
    }
}

//! The checker of register allocation, for `Options::verify`.
//!
//! It interprets the allocated instructions abstractly, to a fixed point, and learns which values each register and slot
//! holds on every path. It shares no analysis with the allocator. It proves:
//!
//! - each operand's place meets its constraint and holds its value, and a phi is wherever its input was;
//! - calls get their arguments where the callee looks for them;
//! - a site's frame state names places that hold its values;
//! - a reference map lists only current references that are still needed, each once, and a reference or pointer that
//!   it leaves out is not used again;
//! - what a store tells the write barrier is true.
//!
//! It takes for granted that the code of each step does no more than the step declares. The emitter's checker proves that.

mod constraints;
mod facts;
mod lifetimes;
mod sites;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use bromo_runtime::heap::StoreFacts;
use bromo_runtime::stack::Slot;

use super::allocation::{Allocation, Move, Place, Placed, Step};
use super::lir::{BlockId, Constant, Function, Instruction, Kind, Op, Operand, Origin, VReg};
use super::target::{RegisterFile, RegisterSet};
use facts::{Facts, Location, Name};
use lifetimes::Lifetimes;

/// The error says what is wrong.
pub type Verdict<T = ()> = Result<T, String>;

struct Checker<'c> {
    function: &'c Function,
    file: &'c RegisterFile,
    allocation: &'c Allocation,
    lifetimes: Lifetimes,
    /// The names of the function's constant references.
    constant_references: Vec<Name>,
    /// The block that is being interpreted, and what holds there now.
    block: BlockId,
    facts: Facts,
}

pub fn check(function: &Function, file: &RegisterFile, allocation: &Allocation) -> Verdict {
    let mut checker = Checker {
        function,
        file,
        allocation,
        lifetimes: Lifetimes::of(function),
        constant_references: Vec::new(),
        block: BlockId(0),
        facts: Facts::default(),
    };
    for value in function.vregs() {
        match function[value].origin {
            Origin::Parameter(slot) => checker.facts.add(Location::Slot(slot), Name::Value(value)),
            Origin::Constant(constant) if function[value].kind == Kind::Ref => {
                checker.constant_references.push(Name::of_constant(constant, Kind::Ref));
            }
            _ => {}
        }
    }
    // What holds at the start of each block on all the paths so far. Facts are only ever lost, so what fails on the way
    // would fail at the fixed point too.
    let mut at_starts: Vec<Option<Facts>> = vec![None; function.blocks.len()];
    at_starts[0] = Some(checker.facts.clone());
    let mut work = BTreeSet::from([BlockId(0)]);
    while let Some(block) = work.pop_first() {
        checker.block = block;
        checker.facts = at_starts[block.index()].clone().expect("the block has been reached");
        checker.run_block()?;
        for &to in &function[block].successors {
            let facts = checker.across_edge(to);
            let has_changed = match &mut at_starts[to.index()] {
                Some(known) => known.meet(&facts),
                unreached => {
                    *unreached = Some(facts);
                    true
                }
            };
            if has_changed {
                work.insert(to);
            }
        }
    }
    Ok(())
}

impl Checker<'_> {
    fn run_block(&mut self) -> Verdict {
        let (function, block) = (self.function, self.block);
        let mut expected = function[block].instruction_ids();
        for step in &self.allocation.blocks[block.index()] {
            match step {
                Step::Move(step) => {
                    self.make_move(*step).map_err(|why| format!("{why}, at {step:?} in {block:?}"))?
                }
                Step::Instruction(placed) if expected.next() == Some(placed.instruction) => {
                    let instruction = &function[placed.instruction];
                    self.instruction(instruction, placed)
                        .map_err(|why| format!("{why}, at {placed:?} of {instruction:?}"))?;
                }
                Step::Instruction(placed) => return Err(format!("{placed:?} is out of order")),
            }
        }
        match (expected.next(), self.allocation.blocks[block.index()].last()) {
            (None, Some(Step::Instruction(_))) => Ok(()),
            _ => Err(format!("{block:?} does not end with its last instruction")),
        }
    }

    fn name_of(&self, value: VReg) -> Name {
        match self.function[value].origin {
            Origin::Constant(constant) => Name::of_constant(constant, self.function[value].kind),
            _ => Name::Value(value),
        }
    }

    fn location(&self, place: Place) -> Verdict<Location> {
        match place {
            Place::Register(register) => Ok(Location::Register(register)),
            Place::Slot(slot) => Ok(Location::Slot(slot)),
            Place::Argument(number) => Ok(Location::Slot(self.allocation.argument_slot(number))),
            Place::Constant(_) | Place::Memory(_) => Err(format!("{place:?} is no register or slot")),
        }
    }

    fn complaint(&self, location: Location, wanted: impl std::fmt::Display) -> String {
        format!(
            "{location:?} should hold {wanted}, but holds {:?}",
            Vec::from_iter(self.facts.names(location))
        )
    }

    fn expect_at(&self, location: Location, value: VReg) -> Verdict {
        if self.facts.has(location, self.name_of(value)) {
            return Ok(());
        }
        Err(self.complaint(location, format_args!("{value:?}")))
    }

    fn expect(&self, place: Place, value: VReg) -> Verdict {
        match place {
            Place::Constant(it)
                if Name::of_constant(it, self.function[value].kind) == self.name_of(value) =>
            {
                Ok(())
            }
            _ => self.expect_at(self.location(place)?, value),
        }
    }

    /// How many bytes a move must copy for the name to go along.
    fn bytes_of(&self, name: Name) -> i32 {
        match name {
            Name::Value(value) => self.function[value].kind.bytes(),
            Name::Bits { bytes, .. } => bytes,
            Name::Cell(_) => Kind::Ref.bytes(),
        }
    }

    fn make_move(&mut self, Move { kind, to, from }: Move) -> Verdict {
        let names: Vec<Name> = match from {
            Place::Constant(constant) => vec![Name::of_constant(constant, kind)],
            _ => self
                .facts
                .names(self.location(from)?)
                .filter(|&name| self.bytes_of(name) == kind.bytes())
                .collect(),
        };
        if to.register().is_none() && from.register().is_none() {
            self.clobber(self.file.changed_by_memory_moves);
        }
        let to = self.location(to)?;
        match to {
            Location::Slot(slot) => self.overwrite_slots(slot, kind.bytes())?,
            _ => self.facts.clear(to),
        }
        for name in names {
            self.facts.add(to, name);
        }
        Ok(())
    }

    fn overwrite_slots(&mut self, first: Slot, bytes: i32) -> Verdict {
        let overlaps = |slot: Slot, size: i32| slot.0 < first.0 + bytes && first.0 < slot.0 + size;
        if first < self.allocation.floor
            || overlaps(Slot::LINK, Slot::SIZE)
            || overlaps(Slot::RETURN_ADDRESS, Slot::SIZE)
        {
            return Err(format!("{first:?} is not the allocator's to write"));
        }
        let mut facts = std::mem::take(&mut self.facts);
        facts.retain(
            |location, name| !matches!(location, Location::Slot(slot) if overlaps(slot, self.bytes_of(name))),
        );
        self.facts = facts;
        Ok(())
    }

    fn clobber(&mut self, registers: RegisterSet) {
        self.facts.retain(
            |location, _| !matches!(location, Location::Register(register) if registers.has(register)),
        );
    }

    fn forget_vectors_in_registers(&mut self) {
        let function = self.function;
        self.facts.retain(|location, name| {
            !matches!((location, name), (Location::Register(_), Name::Value(it)) if function[it].kind == Kind::Vector)
        });
    }

    fn instruction(&mut self, instruction: &Instruction, placed: &Placed) -> Verdict {
        constraints::check(self.file, instruction, placed)?;
        for (&input, &place) in instruction.inputs.iter().zip(&placed.inputs) {
            match (input, place) {
                (Operand::Value(value, _), _) => self.expect(place, value)?,
                (Operand::Address(wanted) | Operand::Load(_, wanted), Place::Memory(address)) => {
                    for (value, register) in wanted.registers().zip(address.registers()) {
                        self.expect(Place::Register(register), value)?;
                    }
                }
                _ => unreachable!("the constraints have been checked"),
            }
        }
        let is_new = |checker: &Self, operand: Operand| {
            operand.uses().next().is_some_and(|object| checker.facts.has(Location::New, Name::Value(object)))
        };
        let makes_new = match instruction.op {
            Op::New(_) | Op::NewArray(_) => true,
            Op::AddressOf => is_new(self, instruction.inputs[0]),
            _ => false,
        };
        match instruction.op {
            Op::StoreReference(StoreFacts { object_is_new: true, .. }, _)
                if !is_new(self, instruction.inputs[0]) =>
            {
                return Err("the barrier is left out for an object that is not new".into());
            }
            Op::StoreReference(StoreFacts { value_is_null: true, .. }, _)
                if !self.is_null(instruction.inputs[1]) =>
            {
                return Err("the barrier is left out for a value that may not be null".into());
            }
            Op::Call => self.pass_arguments(instruction, placed)?,
            Op::EndVectors => self.forget_vectors_in_registers(),
            _ => {}
        }

        self.clobber(placed.changed_early(self.file, instruction));
        match (instruction.site, placed.site) {
            (Some(site), Some(id)) => self.site(instruction, placed, site, id)?,
            (None, None) => {}
            _ => return Err("the site is missing or not asked for".into()),
        }
        if let Some((result, register)) = instruction.defined().zip(placed.result) {
            let location = Location::Register(register);
            self.facts.retain(|other, name| other != location && name != Name::Value(result));
            self.facts.add(location, Name::Value(result));
            if makes_new {
                self.facts.add(Location::New, Name::Value(result));
            }
        }
        Ok(())
    }

    /// Null and mirrors are such, and neither is young.
    fn is_null(&self, operand: Operand) -> bool {
        operand
            .value()
            .is_some_and(|value| matches!(self.function[value].origin, Origin::Constant(Constant::Bits(0))))
    }

    /// The last argument ends at the floor, and a value of two slots lies in the upper one.
    fn pass_arguments(&mut self, call: &Instruction, placed: &Placed) -> Verdict {
        let mut end = self.allocation.floor;
        for (&argument, &place) in call.inputs.iter().zip(&placed.inputs).rev().skip(1) {
            end = end.next(if self.function.kind_of(argument) == Kind::Wide { -2 } else { -1 });
            if self.location(place)? != Location::Slot(end.next(1)) {
                return Err(format!("the callee does not look for {argument:?} at {place:?}"));
            }
        }
        // They are the callee's locals.
        self.facts.retain(|location, _| !matches!(location, Location::Slot(slot) if slot < end));
        Ok(())
    }

    /// All phis take their inputs at once.
    fn across_edge(&self, to: BlockId) -> Facts {
        let edge = self.function[to].edge_from(self.block);
        let mut facts = self.facts.clone();
        facts.retain(|_, name| !matches!(name, Name::Value(value) if self.function.is_phi_of(to, value)));
        for phi in &self.function[to].phis {
            for location in self.facts.locations_of(self.name_of(phi.inputs[edge])) {
                facts.add(location, Name::Value(phi.result));
            }
        }
        facts
    }
}

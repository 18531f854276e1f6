//! The checker of emitted code, for `Options::verify`.
//!
//! The checker of register allocation trusts that the code of each step does what the step declares. This one proves
//! that, by interpreting each sequence abstractly along all of its paths, those out of line included:
//!
//! - a move copies the whole value, and changes nothing but its destination;
//! - an instruction reads only its inputs and what it has computed, and it reads every input;
//! - it computes its result, and changes no slot and no register but those that it has been given;
//! - it reaches its own site, with every register as the site's tables describe it;
//! - it jumps only to its block's successors;
//! - a store of a reference finds its card quiet or calls the barrier's stub, and a weak load does the like with the filter.
//!
//! It does not know what a machine instruction computes, so it cannot tell `a - b` from `b - a`.

mod barriers;
mod ends;
mod machine;
mod state;

use iced_x86::InstructionInfoFactory;

use super::{Allocated, Emitted, physical};
use crate::arch::x64::asm::listing::{Item, Label};
use crate::backend::allocation::{Place, Placed, Step};
use crate::backend::check::Verdict;
use crate::backend::lir::{BlockId, Instruction, Op, Operand, VReg};
use state::{Location, State};

/// Whether control goes on with the next item.
#[derive(PartialEq)]
enum Flow {
    Continues,
    Ends,
}

struct Checker<'c> {
    source: &'c Allocated<'c>,
    emitted: &'c Emitted,
    /// The line of each label. The items that are out of line are counted on from the others.
    lines: Vec<Option<usize>>,
    decoder: InstructionInfoFactory,

    // These are about the step that is being checked.
    block: BlockId,
    step: &'c Step,
    span: std::ops::Range<usize>,
    /// The registers and slots that it may read, each with the size of its value.
    inputs: Vec<(Location, i32)>,
    /// What holds at each label on all the paths so far.
    at_labels: Vec<(Label, State)>,
    work: Vec<Label>,
    has_reached_site: bool,
    state: State,
}

pub fn check(source: &Allocated, emitted: &Emitted) -> Verdict {
    let listing = &emitted.listing;
    let mut lines = vec![None; listing.labels as usize];
    for (line, item) in listing.items.iter().chain(&listing.aside).enumerate() {
        if let Item::Bind(label) = item {
            lines[label.0 as usize] = Some(line);
        }
    }
    let mut checker = Checker {
        source,
        emitted,
        lines,
        decoder: InstructionInfoFactory::new(),
        block: BlockId(0),
        step: &source.allocation.blocks[0][0],
        span: 0..0,
        inputs: Vec::new(),
        at_labels: Vec::new(),
        work: Vec::new(),
        has_reached_site: false,
        state: State::default(),
    };
    let mut spans = emitted.spans.iter();
    for &block in &source.order.blocks {
        for (step, span) in source.allocation.blocks[block.index()].iter().zip(&mut spans) {
            checker.block = block;
            checker.step = step;
            checker.span = span.start as usize..span.end as usize;
            checker.check_step().map_err(|why| {
                let (instruction, items) =
                    (checker.instruction().map(|it| it.0), &listing.items[checker.span.clone()]);
                format!("{why}, at {step:?} of {instruction:?}, which is {items:?}")
            })?;
        }
    }
    Ok(())
}

impl<'c> Checker<'c> {
    fn instruction(&self) -> Option<(&'c Instruction, &'c Placed)> {
        match self.step {
            Step::Instruction(placed) => Some((&self.source.function[placed.instruction], placed)),
            Step::Move(_) => None,
        }
    }

    fn op(&self) -> Option<Op> {
        self.instruction().map(|(instruction, _)| instruction.op)
    }

    fn ends_block(&self) -> bool {
        self.instruction().is_some_and(|(_, placed)| {
            placed.instruction.0 + 1 == self.source.function[self.block].instructions.end
        })
    }

    fn location(&self, place: Place) -> Option<Location> {
        match place {
            Place::Register(register) => Some(Location::Register(physical(register))),
            Place::Slot(slot) => Some(Location::Slot(slot)),
            Place::Argument(number) => Some(Location::Slot(self.source.allocation.argument_slot(number))),
            Place::Constant(_) | Place::Memory(_) => None,
        }
    }

    fn list_inputs(&mut self) {
        self.inputs.clear();
        let Some((instruction, placed)) = self.instruction() else { return };
        let bytes = |value: VReg| self.source.function[value].kind.bytes();
        for (&input, &place) in instruction.inputs.iter().zip(&placed.inputs) {
            match (input, place) {
                (Operand::Address(values) | Operand::Load(_, values), Place::Memory(address)) => {
                    let locations =
                        address.registers().map(|register| Location::Register(physical(register)));
                    self.inputs.extend(locations.zip(values.registers().map(bytes)));
                }
                // The callee reads these.
                (_, Place::Argument(_)) => {}
                _ => {
                    if let Some(location) = self.location(place) {
                        self.inputs.push((location, self.source.function.kind_of(input).bytes()));
                    }
                }
            }
        }
    }

    fn check_step(&mut self) -> Verdict {
        self.list_inputs();
        self.at_labels.clear();
        self.has_reached_site = false;
        self.state = State::default();
        self.state.unread.extend(self.inputs.iter().map(|&(location, _)| location));
        self.run_from(self.span.start)?;
        while let Some(label) = self.work.pop() {
            let known = self.at_labels.iter().find(|(other, _)| *other == label);
            self.state = known.expect("the label has been reached").1.clone();
            self.run_from(self.lines[label.0 as usize].expect("the label is bound") + 1)?;
        }
        if self.instruction().is_some_and(|(_, placed)| placed.site.is_some()) && !self.has_reached_site {
            return Err("no path leads to the site".into());
        }
        Ok(())
    }

    fn run_from(&mut self, first: usize) -> Verdict {
        let listing = &self.emitted.listing;
        let is_in_line = first <= self.span.end;
        let items = if is_in_line {
            &listing.items[first..self.span.end]
        } else {
            &listing.aside[first - listing.items.len()..]
        };
        for item in items {
            let (at_target, behind) = self.progress_after(item);
            self.state.barrier = at_target;
            if self.item(item).map_err(|why| format!("{why}, at {item:?}"))? == Flow::Ends {
                return Ok(());
            }
            self.state.barrier = behind;
        }
        if !is_in_line || self.ends_block() {
            return Err("control runs on into other code".into());
        }
        match self.step {
            Step::Move(step) => self.end_move(*step),
            Step::Instruction(_) => self.end_instruction(),
        }
    }

    fn item(&mut self, item: &Item) -> Verdict<Flow> {
        match *item {
            Item::Instruction(code, size, ref operands) => {
                return self.machine_instruction(code, size, operands);
            }
            Item::Bind(label) | Item::Jump(None, label) => {
                self.jump(label)?;
                return Ok(Flow::Ends);
            }
            Item::Jump(Some(_), label) => {
                self.read_flags()?;
                self.jump(label)?;
            }
            Item::NullCheck(object, label) => {
                self.read(Location::Register(object))?;
                self.state.has_flags = false;
                self.jump(label)?;
            }
            Item::Call(stub) => self.call_stub(stub)?,
            Item::Site(index) => return self.site(index),
            Item::JumpTo(_) => return Err("only the method's entry jumps to a stub".into()),
            Item::Lock | Item::Align | Item::Mark(_) => {}
        }
        Ok(Flow::Continues)
    }

    fn jump(&mut self, label: Label) -> Verdict {
        let Allocated { function, order, .. } = *self.source;
        if (label.0 as usize) < function.blocks.len() {
            let is_successor =
                function[self.block].successors.iter().any(|&to| order.destination(to).0 == label.0);
            if !self.ends_block() || !is_successor {
                return Err(format!("{label:?} is no successor"));
            }
            return self.end_instruction();
        }
        let line = self.lines[label.0 as usize].ok_or_else(|| format!("{label:?} is not bound"))?;
        if line < self.emitted.listing.items.len() && !self.span.contains(&line) {
            return Err(format!("{label:?} belongs to another step"));
        }
        let has_changed = match self.at_labels.iter_mut().find(|(other, _)| *other == label) {
            Some((_, known)) => known.meet(&self.state),
            None => {
                self.at_labels.push((label, self.state.clone()));
                true
            }
        };
        if has_changed && !self.work.contains(&label) {
            self.work.push(label);
        }
        Ok(())
    }
}

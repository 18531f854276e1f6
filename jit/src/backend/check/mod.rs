//! The checker of register allocation, for `Options::verify`.
//!
//! It interprets the instructions abstractly, to a fixed point, and learns which values each register and slot holds
//! on every path. Of the allocator it takes only where each node's instructions end and which register has the
//! result. It proves:
//!
//! - an instruction reads only its node's inputs and what that node has computed, and every input is read;
//! - a phi is wherever its input was, and calls get their arguments;
//! - a site's frame state names places that hold its values;
//! - a reference map lists only current references that are still needed, each once, and a reference or pointer that
//!   it leaves out is not used again;
//! - a store of a reference marks its card, unless no safepoint has come since the object was made.
//!
//! It does not know what an instruction computes, so it cannot tell `a - b` from `b - a`.

mod facts;
mod instructions;
mod lifetimes;
mod program;
mod sites;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use bromo_runtime::Width;
use iced_x86::InstructionInfoFactory;
use smallvec::SmallVec;

pub use program::{Program, Trace};

use crate::arch::x64::Stubs;
use crate::arch::x64::asm::listing::{Item, Label};
use crate::code::sites::Sites;
use crate::opt::constants::{Naming, Namings};
use crate::opt::ir::{BlockId, Graph, Value};
use crate::opt::op::{Kind, Op, Unary};
use facts::{Facts, Name, Place, QUARTERS};
use lifetimes::Lifetimes;
use program::{Line, Step};

/// The error says what is wrong.
type Verdict<T = ()> = Result<T, String>;

/// Whether control goes on with the next line.
#[derive(PartialEq)]
enum Flow {
    Continues,
    Ends,
}

struct Checker<'c> {
    graph: &'c Graph,
    namings: &'c Namings,
    stubs: &'c Stubs,
    program: &'c Program,
    sites: &'c Sites,
    /// The names of the graph's constant references.
    constant_references: Vec<Name>,
    lifetimes: Lifetimes,
    decoder: InstructionInfoFactory,
    /// What holds at each label on all the paths so far, and the node that it lies in.
    at_labels: Vec<Option<(Facts, Step)>>,
    /// The lines to go on from. Slow paths come first, so that what follows them is visited once.
    work: BTreeSet<(bool, usize)>,

    // These are about the line that is being interpreted.
    facts: Facts,
    step: Step,
    inputs: SmallVec<[Value; 4]>,
    /// What has been pushed for a moment.
    pushed: Vec<SmallVec<[Name; 4]>>,
}

pub fn check(graph: &Graph, namings: &Namings, stubs: &Stubs, program: &Program, sites: &Sites) -> Verdict {
    let mut checker = Checker {
        graph,
        namings,
        stubs,
        program,
        sites,
        constant_references: Vec::new(),
        lifetimes: Lifetimes::of(graph),
        decoder: InstructionInfoFactory::new(),
        at_labels: vec![None; program.labels.len()],
        work: BTreeSet::new(),
        facts: Facts::default(),
        step: Step::of(graph[BlockId(0)].nodes[0]),
        inputs: SmallVec::new(),
        pushed: Vec::new(),
    };
    for value in (0..graph.nodes.len() as u32).map(Value) {
        match graph[value].op {
            Op::Param(slot) => checker.facts.add(Place::Slot(slot), Name::Value(value)),
            Op::Const(_) | Op::Object(_) if graph[value].kind == Kind::Ref => {
                checker.constant_references.push(checker.name_of(value))
            }
            _ => {}
        }
    }
    checker.reach(Label(0), checker.facts.clone())?;
    // Facts are only ever lost, so what fails on the way would fail at the fixed point too.
    while let Some((_, first)) = checker.work.pop_first() {
        checker.run_from(first)?;
    }
    Ok(())
}

impl Checker<'_> {
    fn op(&self) -> Op {
        self.graph[self.step.node].op
    }

    /// For a vector, the name of its first quarter.
    fn name_of(&self, value: Value) -> Name {
        match self.graph[value].op {
            Op::Const(bits) => Name::Bits(bits as u64),
            Op::Object(id) => match self.namings.of(id) {
                Naming::Fixed(reference) => Name::Bits(reference.0.into()),
                Naming::Cell(cell) => Name::Cell(cell.0 as u32),
            },
            _ if self.graph[value].kind == Kind::Vector => Name::Quarter(value, 0),
            _ => Name::Value(value),
        }
    }

    fn holds(&self, place: Place, value: Value) -> bool {
        match self.name_of(value) {
            Name::Quarter(..) => {
                (0..QUARTERS).all(|part| self.facts.has(place.quarter(part), Name::Quarter(value, part)))
            }
            Name::Bits(wanted) if self.graph[value].kind == Kind::Word => self
                .facts
                .names(place)
                .any(|name| matches!(name, Name::Bits(bits) if bits as u32 == wanted as u32)),
            name => self.facts.has(place, name),
        }
    }

    fn complaint(&self, place: Place, wanted: impl std::fmt::Display) -> String {
        format!("{place:?} should hold {wanted}, but holds {:?}", Vec::from_iter(self.facts.names(place)))
    }

    /// The node uses `value`, and expects it at `place`.
    fn expect(&mut self, place: Place, value: Value) -> Verdict {
        if !self.holds(place, value) {
            return Err(self.complaint(place, format_args!("{value:?}")));
        }
        self.facts.add(Place::Read, Name::Value(value));
        Ok(())
    }

    fn put(&mut self, place: Place, value: Value) {
        if self.graph[value].kind == Kind::Vector {
            (0..QUARTERS).for_each(|part| self.facts.add(place.quarter(part), Name::Quarter(value, part)));
        } else {
            self.facts.add(place, Name::Value(value));
        }
    }

    fn set_step(&mut self, step: Step) {
        self.step = step;
        self.inputs.clear();
        for arg in &self.graph[step.node].args {
            let is_test = self.graph[*arg].kind == Kind::Test;
            self.inputs.extend_from_slice(if is_test {
                &self.graph[*arg].args
            } else {
                std::slice::from_ref(arg)
            });
        }
        if let Some(load) = step.fused {
            self.inputs.retain(|input| *input != load);
            self.inputs.extend_from_slice(&self.graph[load].args);
        }
    }

    fn run_from(&mut self, first: usize) -> Verdict {
        let Line::Item(Item::Bind(label)) = self.program.lines[first] else {
            unreachable!("work begins at a label")
        };
        let (facts, step) = self.at_labels[label.0 as usize].clone().expect("the label has been reached");
        self.facts = facts;
        self.set_step(step);
        for at in first + 1..self.program.lines.len() {
            let flow = self.line(at).map_err(|why| {
                format!("{why}, at {:?} of {:?} {:?}", self.program.lines[at], self.step.node, self.op())
            })?;
            if flow == Flow::Ends {
                return Ok(());
            }
        }
        Err("control passes the end of the code".into())
    }

    fn line(&mut self, at: usize) -> Verdict<Flow> {
        match &self.program.lines[at] {
            &Line::Begin(step) => {
                self.facts.retain(|place, name| name != Name::Scratch && place != Place::Read);
                self.set_step(step);
            }
            Line::End => self.end_node()?,
            Line::Item(Item::Instruction(code, size, operands)) => {
                return self.instruction(*code, *size, operands);
            }
            &Line::Item(Item::Bind(label) | Item::Jump(None, label)) => {
                self.jump(label)?;
                return Ok(Flow::Ends);
            }
            &Line::Item(Item::Jump(Some(_), label)) => {
                self.read_flags()?;
                self.jump(label)?;
            }
            &Line::Item(Item::NullCheck(object, label)) => {
                self.read(Place::of(object))?;
                self.facts.clear(Place::Flags);
                self.jump(label)?;
            }
            &Line::Item(Item::Call(stub)) => self.call_stub(stub)?,
            &Line::Item(Item::Site(index)) => return self.site(&self.sites.sites[index as usize]),
            Line::Item(Item::JumpTo(_)) => return Err("only the method's entry jumps to a stub".into()),
            Line::Item(Item::Lock | Item::Align) => {}
        }
        Ok(Flow::Continues)
    }

    fn check_inputs_are_read(&self) -> Verdict {
        // A constant may be part of an instruction.
        let is_unread = |&&input: &&Value| {
            self.graph[input].block.is_some() && !self.facts.has(Place::Read, Name::Value(input))
        };
        match self.inputs.iter().find(is_unread) {
            Some(input) => Err(format!("the input {input:?} is not read")),
            None => Ok(()),
        }
    }

    fn check_card_mark(&self) -> Verdict {
        let (graph, args) = (self.graph, &self.graph[self.step.node].args);
        let width = match self.op() {
            Op::Store(access) => access.width,
            Op::RawStore(width, _) | Op::CompareAndExchange(width) => width,
            _ => return Ok(()),
        };
        let object = if graph[args[0]].kind == Kind::Pointer { graph[args[0]].args[0] } else { args[0] };
        // Null and mirrors are not young.
        let needs_mark = width == Width::Reference
            && !matches!(self.name_of(args[args.len() - 1]), Name::Bits(_))
            && !self.facts.has(Place::Young, Name::Value(object));
        if needs_mark && !self.facts.has(Place::Card, Name::Scratch) {
            return Err("no card is marked".into());
        }
        Ok(())
    }

    fn end_node(&mut self) -> Verdict {
        let Step { node, result, .. } = self.step;
        let result = result.map(Place::of);
        if let Some(place) = result {
            // The upper half of a word's register is zero already, so this may take no instruction.
            if matches!(self.op(), Op::Unary(Unary::Widen | Unary::WidenUnsigned))
                && self.inputs.first().is_some_and(|&input| self.holds(place, input))
            {
                self.expect(place, self.inputs[0])?;
            } else if !self.facts.has(place, Name::Scratch) {
                return Err(self.complaint(place, "the result"));
            }
        }
        // No instruction reads this input. It only has to be at hand.
        if self.op() == Op::Consume {
            let input = self.inputs[0];
            let place = self.facts.places().find(|&place| place.is_storage() && self.holds(place, input));
            place.map_or(Ok(()), |place| self.expect(place, input))?;
        }
        self.check_inputs_are_read()?;
        self.check_card_mark()?;
        if let Some(place) = result {
            self.facts.retain(|_, name| name.value() != Some(node));
            self.facts.clear(place);
            self.put(place, node);
        }
        if matches!(self.op(), Op::New(_) | Op::NewArray(_)) {
            self.facts.add(Place::Young, Name::Value(node));
        }
        Ok(())
    }

    fn jump(&mut self, label: Label) -> Verdict {
        if label.0 as usize >= self.graph.blocks.len() {
            return self.reach(label, self.facts.clone());
        }
        let (graph, to) = (self.graph, BlockId(label.0));
        let from = graph[self.step.node].block.expect("a step is of a block");
        let edge = graph[to].predecessors.iter().position(|&other| other == from);
        let edge = edge.ok_or_else(|| format!("{to:?} is no successor"))?;
        self.check_inputs_are_read()?;

        // All phis take their inputs at once.
        let mut arrivals = Vec::new();
        for &phi in &graph[to].phis {
            let Some(input) = graph[phi].args.get(edge).and_then(|input| input.some()) else { continue };
            let places = self.facts.places().filter(|&place| place.is_storage() && self.holds(place, input));
            arrivals.extend(places.map(|place| (place, phi)));
        }
        let before = self.facts.clone();
        let is_phi = |value: Value| graph[value].op == Op::Phi && graph[value].block == Some(to);
        self.facts.retain(|place, name| {
            name != Name::Scratch && place != Place::Read && !name.value().is_some_and(is_phi)
        });
        arrivals.into_iter().for_each(|(place, phi)| self.put(place, phi));
        let after = std::mem::replace(&mut self.facts, before);
        self.reach(label, after)
    }

    fn reach(&mut self, label: Label, facts: Facts) -> Verdict {
        let has_changed = match &mut self.at_labels[label.0 as usize] {
            Some((known, step)) => {
                // Nodes share an exit if they have the same state.
                let is_block = (label.0 as usize) < self.graph.blocks.len();
                if !is_block && self.graph[step.node].state != self.graph[self.step.node].state {
                    return Err(format!("{label:?} belongs to {:?}", step.node));
                }
                known.meet(&facts)
            }
            unreached => {
                *unreached = Some((facts, self.step));
                true
            }
        };
        if has_changed {
            let line =
                self.program.labels[label.0 as usize].ok_or_else(|| format!("{label:?} is not bound"))?;
            self.work.insert((line < self.program.first_slow_line, line));
        }
        Ok(())
    }
}

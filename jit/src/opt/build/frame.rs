//! One method in the course of being translated, and the values in its slots.

use std::rc::Rc;

use bromo_runtime::code::{Code, InsnIndex, Op};
use bromo_runtime::stack::Slot;

use super::flow::{BasicBlockId, Flow};
use super::slots::{Liveness, slot_count, written};
use crate::code::places::Point;
use crate::code::profile::Profile;
use crate::code::sites::Trap;
use crate::code::unit::{Traps, Unit};
use crate::opt::bits::BitSet;
use crate::opt::ir::{BlockId, Graph, State, StateId, Value};
use crate::opt::reduce::Path;

/// What is worked out once for each method of a compilation.
pub struct Body {
    pub code: &'static Code,
    pub flow: Rc<Flow>,
    pub profile: Option<&'static Profile>,
    pub traps: Traps,
    live: std::cell::OnceCell<Liveness>,
}

impl Body {
    /// `None` if the optimiser cannot follow its flow.
    pub fn of(code: &'static Code) -> Option<Body> {
        let unit = Unit::of(code);
        // A unit that was made only to keep a trap has counted nothing.
        let has_run = |unit: &&Unit| unit.counters().any(|(_, counter)| counter.count.get() > 0);
        let profile = unit.filter(has_run).and_then(|unit| unit.profile.as_ref());
        let traps = unit.map(|unit| unit.history.lock().traps.clone()).unwrap_or_default();
        Some(Body {
            code,
            flow: Rc::new(Flow::of(code, profile, &traps, InsnIndex::ENTER)?),
            profile,
            traps,
            live: Default::default(),
        })
    }

    pub fn live(&self) -> &Liveness {
        self.live.get_or_init(|| Liveness::of(self.code))
    }

    /// Whether an instruction has run and is still not linked, as happens while a class is being initialised.
    pub fn awaits_initialization(&self) -> bool {
        let is_unlinked = |index| matches!(self.code.insn(index).op(), Op::Unlinked | Op::UnlinkedCall);
        self.traps
            .of(Trap::Unreached)
            .any(|index| is_unlinked(index) && !self.code.origin(index).tests_type())
    }
}

/// An edge to a block that has not been translated yet.
pub struct Edge {
    pub path: Path,
    pub slots: Vec<Value>,
}

pub struct OpenLoop {
    pub block: BasicBlockId,
    pub header: BlockId,
    /// The slot of each phi.
    pub numbers: Vec<usize>,
}

pub struct Frame {
    pub body: Rc<Body>,
    pub flow: Rc<Flow>,
    pub caller: Option<StateId>,
    pub block: BasicBlockId,
    pub index: InsnIndex,
    /// That of the body's first instruction.
    pub first_point: Point,
    pub slots: Vec<Value>,
    /// For each block.
    pub edges: Vec<Vec<Edge>>,
    pub loops: Vec<OpenLoop>,
    pub returns: Vec<(Path, Value)>,
    /// The state before the current instruction, once it has been asked for.
    before: Option<StateId>,
}

impl Frame {
    pub fn new(body: Rc<Body>, flow: Rc<Flow>, caller: Option<StateId>) -> Frame {
        Frame {
            slots: vec![Value::NONE; slot_count(body.code)],
            edges: flow.blocks.iter().map(|_| Vec::new()).collect(),
            block: BasicBlockId(0),
            index: flow.blocks[0].first,
            first_point: Point(0),
            loops: Vec::new(),
            returns: Vec::new(),
            before: None,
            body,
            flow,
            caller,
        }
    }

    pub fn number(&self, slot: Slot) -> usize {
        slot.number(self.body.code.arguments()) as usize
    }

    pub fn point(&self) -> Point {
        Point(self.first_point.0 + self.index.0)
    }

    pub fn move_to(&mut self, index: InsnIndex) {
        self.index = index;
        self.before = None;
    }

    /// Writes the result of the current instruction.
    pub fn set(&mut self, value: Value) {
        for (number, value) in written(self.body.code, self.index).zip([value, Value::NONE]) {
            self.slots[number] = value;
        }
    }

    fn state(&self, graph: &mut Graph, index: InsnIndex, count: u32, live: &BitSet) -> StateId {
        let slots =
            (0..count as usize).map(|number| if live.has(number) { self.slots[number] } else { Value::NONE });
        graph.add_state(State {
            code: self.body.code,
            index,
            slots: slots.collect(),
            caller: self.caller,
            virtual_objects: Vec::new(),
        })
    }

    /// The state in which the interpreter goes on at `index`.
    pub fn state_at(&self, graph: &mut Graph, index: InsnIndex) -> StateId {
        self.state(graph, index, self.body.code.origin(index).slots, self.body.live().before(index))
    }

    pub fn state_before(&mut self, graph: &mut Graph) -> StateId {
        let state = self.before.unwrap_or_else(|| self.state_at(graph, self.index));
        *self.before.insert(state)
    }

    /// The state while the current instruction waits for its result.
    pub fn state_across(&self, graph: &mut Graph) -> StateId {
        let code = self.body.code;
        self.state(
            graph,
            self.index,
            code.origin(self.index).keeps,
            &self.body.live().across(code, self.index),
        )
    }
}

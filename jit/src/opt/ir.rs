//! The optimiser's form of a method: blocks of nodes, in static single assignment.
//!
//! Every block comes after its predecessors, but for the one that closes a loop. A block with several
//! successors is their only predecessor.

use std::ops::{Index, IndexMut};

use bromo_runtime::Width;
use bromo_runtime::code::{Code, InsnIndex};
use smallvec::SmallVec;

use super::needs::Proof;
use super::op::{Kind, Metadata, Op};
use super::stamp::Stamp;
use crate::code::places::Point;
use crate::code::sites::ShapeRef;

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident: $list:ident of $item:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Graph {
            type Output = $item;

            fn index(&self, at: $name) -> &$item {
                &self.$list[at.index()]
            }
        }

        impl IndexMut<$name> for Graph {
            fn index_mut(&mut self, at: $name) -> &mut $item {
                &mut self.$list[at.index()]
            }
        }
    )*};
}

indices! {
    /// A node, and the value that it makes.
    Value: nodes of Node;
    BlockId: blocks of Block;
    StateId: states of State;
    CasesId: cases of Cases;
}

impl Value {
    /// In a dead slot.
    pub const NONE: Value = Value(u32::MAX);

    pub fn some(self) -> Option<Value> {
        (self != Value::NONE).then_some(self)
    }
}

pub type Args = SmallVec<[Value; 4]>;

pub struct Node {
    pub op: Op,
    pub kind: Kind,
    pub args: Args,
    /// The interpreter's frames, wherever they can be seen.
    pub state: Option<StateId>,
    /// `None` for constants and tests, which are made where they are used.
    pub block: Option<BlockId>,
    /// It holds wherever the node's value can be used.
    pub stamp: Stamp,
    /// For the verifier, if the node has [needs](super::needs).
    pub proof: Option<Proof>,
    /// The instruction that it was made for, if it is in a block.
    pub point: Point,
}

impl Node {
    pub fn new(op: Op, kind: Kind, args: &[Value], stamp: Stamp) -> Node {
        Node { op, kind, args: args.into(), state: None, block: None, stamp, proof: None, point: Point(0) }
    }
}

pub struct Block {
    pub phis: Vec<Value>,
    /// The last one ends the block.
    pub nodes: Vec<Value>,
    /// A loop's header has the entry edge, and then the back edge.
    pub predecessors: SmallVec<[BlockId; 2]>,
    pub successors: SmallVec<[BlockId; 2]>,
    /// How often it runs for each entry into the code.
    pub frequency: f32,
    pub dominator: BlockId,
    /// A dominator further up. These are the jump pointers of a skew-binary list, which make a search logarithmic.
    shortcut: BlockId,
    depth: u32,
}

/// The keys of a switch, ascending, each with the index of its successor. The last successor is the default.
#[derive(Clone)]
pub struct Cases(pub Vec<(i32, u32)>);

/// One frame of the interpreter.
#[derive(Clone)]
pub struct State {
    pub code: &'static Code,
    pub index: InsnIndex,
    pub slots: Box<[Value]>,
    pub caller: Option<StateId>,
    /// The virtual objects that this frame and its callers refer to. Only the newest frame's list counts.
    pub virtual_objects: Vec<Snapshot>,
}

/// What deoptimisation needs to make a virtual object.
#[derive(Clone)]
pub struct Snapshot {
    pub object: Value,
    pub shape: ShapeRef,
    pub length: Option<u32>,
    pub fields: Vec<(i32, Width, Value)>,
    /// One bit for each entry into its monitor, at the number of entries that the optimised frame had open before.
    pub locks: u32,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub states: Vec<State>,
    pub cases: Vec<Cases>,
    /// What the nodes get that are appended from now on.
    pub point: Point,
}

impl Graph {
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    pub fn add_node(&mut self, node: Node) -> Value {
        self.nodes.push(node);
        Value(self.nodes.len() as u32 - 1)
    }

    /// Adds a node to the phis of a block, or behind its other nodes.
    pub fn append(&mut self, block: BlockId, node: Node) -> Value {
        let is_phi = node.op == Op::Phi;
        let value = self.add_node(Node { block: Some(block), point: self.point, ..node });
        let block = &mut self[block];
        if is_phi {
            block.phis.push(value);
        } else {
            block.nodes.push(value);
        }
        value
    }

    pub fn add_state(&mut self, state: State) -> StateId {
        self.states.push(state);
        StateId(self.states.len() as u32 - 1)
    }

    pub fn add_cases(&mut self, cases: Cases) -> CasesId {
        self.cases.push(cases);
        CasesId(self.cases.len() as u32 - 1)
    }

    /// Also makes it a successor of its predecessors.
    pub fn add_block(&mut self, predecessors: &[BlockId], frequency: f32) -> BlockId {
        let id = BlockId(self.blocks.len() as u32);
        let common = predecessors.iter().copied().reduce(|a, b| self.common_dominator(a, b));
        let (dominator, shortcut, depth) = match common {
            Some(dominator) => (dominator, self.shortcut_below(dominator), self[dominator].depth + 1),
            None => (id, id, 0),
        };
        for &from in predecessors {
            self[from].successors.push(id);
        }
        self.blocks.push(Block {
            phis: Vec::new(),
            nodes: Vec::new(),
            predecessors: predecessors.into(),
            successors: SmallVec::new(),
            frequency,
            dominator,
            shortcut,
            depth,
        });
        id
    }

    /// The shortcut of a new block: two jumps of one length make a longer one.
    fn shortcut_below(&self, dominator: BlockId) -> BlockId {
        let one = self[dominator].shortcut;
        let two = self[one].shortcut;
        let are_equal = self[dominator].depth - self[one].depth == self[one].depth - self[two].depth;
        if are_equal { two } else { dominator }
    }

    fn dominator_at(&self, mut block: BlockId, depth: u32) -> BlockId {
        while self[block].depth > depth {
            let Block { dominator, shortcut, .. } = self[block];
            block = if self[shortcut].depth >= depth { shortcut } else { dominator };
        }
        block
    }

    pub fn dominates(&self, upper: BlockId, lower: BlockId) -> bool {
        upper <= lower && self.dominator_at(lower, self[upper].depth) == upper
    }

    fn common_dominator(&self, a: BlockId, b: BlockId) -> BlockId {
        let depth = self[a].depth.min(self[b].depth);
        let (mut a, mut b) = (self.dominator_at(a, depth), self.dominator_at(b, depth));
        while a != b {
            (a, b) = (self[a].dominator, self[b].dominator);
        }
        a
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self[block].predecessors.get(1).is_some_and(|&latch| latch >= block)
    }

    pub fn last(&self, block: BlockId) -> &Node {
        &self[*self[block].nodes.last().expect("every block is ended")]
    }

    /// For a shape that is no constant: the reference that it was read from. Only that keeps its class loaded, so it
    /// must stay alive for as long as the shape is used.
    pub fn keeper_of(&self, value: Value) -> Option<Value> {
        match (self[value].op, &*self[value].args) {
            (Op::ShapeOf | Op::Metadata(Metadata::ShapeOfMirror), &[object]) => {
                self[object].block.map(|_| object)
            }
            (Op::Metadata(Metadata::Component), &[array]) => self.keeper_of(array),
            _ => None,
        }
    }

    pub fn constant(&self, value: Value) -> Option<i64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    /// The inputs of the phis that follow a block which ends in a `Goto`, each with its phi.
    pub fn phi_inputs(&self, from: BlockId) -> impl Iterator<Item = (Value, Value)> {
        let to = &self[self[from].successors[0]];
        let edge =
            to.predecessors.iter().position(|&other| other == from).expect("edges are listed both ways");
        to.phis.iter().map(move |&phi| (phi, self[phi].args[edge]))
    }

    /// A state and its callers.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &State> {
        std::iter::successors(Some(&self[state]), |frame| Some(&self[frame.caller?]))
    }

    /// Shows every value that it takes to rebuild a state.
    pub fn visit_state(&self, state: StateId, mut visit: impl FnMut(Value)) {
        let fields =
            self[state].virtual_objects.iter().flat_map(|object| &object.fields).map(|field| field.2);
        let slots = self.frames(state).flat_map(|frame| &frame.slots).filter_map(|value| value.some());
        for value in fields.chain(slots) {
            visit(value);
        }
    }
}

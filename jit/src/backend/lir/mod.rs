//! The low-level IR: the instructions that have been selected for a target, over virtual registers.
//!
//! It is in static single assignment. Block 0 is the entry, and has no predecessor. Every block comes after its
//! predecessors, but for the one that closes a loop. A block with several successors is their only predecessor, so
//! each edge into a join has an end of a block to itself, where its moves go.

mod op;
mod operand;

use std::ops::{Index, Range};

use bromo_runtime::Width;
use bromo_runtime::stack::{Position, Slot};
use smallvec::SmallVec;

pub use op::{Float, Int, Lanes, Leaf, Null, Op, Order, Relation, Test, Unary};
pub use operand::{Address, Constant, Constraint, Definition, Kind, Operand};

use super::target::{Class, RegisterSet};
use crate::code::places::Point;
use crate::code::sites::{Action, ShapeRef};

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

        impl Index<$name> for Function {
            type Output = $item;

            fn index(&self, at: $name) -> &$item {
                &self.$list[at.index()]
            }
        }
    )*};
}

indices! {
    /// A virtual register.
    VReg: values of Value;
    InstructionId: instructions of Instruction;
    BlockId: blocks of Block;
    LoopId: loops of Loop;
    StateId: states of FrameState;
    SwitchId: switches of Switch;
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    /// The result of an instruction.
    Computed,
    /// The phi with this index in its block.
    Phi(BlockId, u32),
    /// It is in this slot on entry, which stays its spill slot.
    Parameter(Slot),
    /// It is made wherever it is needed, and never spilled.
    Constant(Constant),
    /// It stands for a [`VirtualObject`] in frame states.
    Virtual,
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub kind: Kind,
    /// Where it is best kept. A scalar can be in a register of either class.
    pub class: Class,
    pub origin: Origin,
    /// For a shape: the reference that keeps its class loaded, and so must be live wherever the shape is used.
    pub keeper: Option<VReg>,
}

impl Value {
    /// Whether it has a lifetime, in which a register or its spill slot must hold it.
    pub fn is_variable(&self) -> bool {
        !matches!(self.origin, Origin::Constant(_) | Origin::Virtual)
    }
}

/// A return address at which the runtime looks at the frame.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// The instruction's inputs are its operands, unless it is a call or an exit.
    pub action: Action,
    pub state: StateId,
}

impl Site {
    /// Whether a collection may come before the code goes on. None starts at an exit.
    pub fn is_safepoint(self) -> bool {
        !matches!(self.action, Action::Exit(_))
    }

    pub fn has_operands(self) -> bool {
        !matches!(self.action, Action::Exit(_) | Action::Call)
    }
}

#[derive(Debug)]
pub struct Instruction {
    pub op: Op,
    pub inputs: SmallVec<[Operand; 3]>,
    pub result: Option<(VReg, Definition)>,
    /// It gets a register of each of these classes, which holds no input and no result.
    pub temporaries: &'static [Class],
    /// These hold no input, and nothing that is needed later.
    pub clobbers: RegisterSet,
    pub site: Option<Site>,
    /// What it was made for.
    pub point: Point,
}

impl Instruction {
    /// The values that it reads when it runs, with repetitions.
    pub fn uses(&self) -> impl Iterator<Item = VReg> {
        self.inputs.iter().flat_map(Operand::uses)
    }

    pub fn defined(&self) -> Option<VReg> {
        self.result.map(|(value, _)| value)
    }

    /// The registers that it may change wherever its other operands are.
    pub fn named_registers(&self) -> RegisterSet {
        let mut named = self.clobbers;
        if let Some((_, Definition::Fixed(register))) = self.result {
            named.insert(register);
        }
        for input in &self.inputs {
            if let Operand::Value(_, Constraint::Fixed(register)) = *input {
                named.insert(register);
            }
        }
        named
    }
}

pub struct Phi {
    pub result: VReg,
    /// One for each predecessor.
    pub inputs: SmallVec<[VReg; 2]>,
}

pub struct Block {
    pub phis: Vec<Phi>,
    /// Indices of instructions. The last one ends the block.
    pub instructions: Range<u32>,
    /// A loop's header has the way in, and then the way back.
    pub predecessors: SmallVec<[BlockId; 2]>,
    pub successors: SmallVec<[BlockId; 2]>,
    /// How often it runs for each entry into the code.
    pub frequency: f32,
    pub innermost_loop: Option<LoopId>,
}

impl Block {
    pub fn instruction_ids(&self) -> impl DoubleEndedIterator<Item = InstructionId> + use<> {
        self.instructions.clone().map(InstructionId)
    }

    /// The index of a predecessor, and so of its input in each phi.
    pub fn edge_from(&self, from: BlockId) -> usize {
        self.predecessors.iter().position(|&other| other == from).expect("edges are listed both ways")
    }
}

pub struct Loop {
    /// Ascending from the header, with those of inner loops.
    pub blocks: Vec<BlockId>,
}

impl Loop {
    pub fn header(&self) -> BlockId {
        self.blocks[0]
    }

    pub fn contains(&self, block: BlockId) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }
}

/// One frame of the interpreter, as deoptimisation would rebuild it.
pub struct FrameState {
    pub position: Position,
    /// A dead slot has the constant zero.
    pub slots: Box<[VReg]>,
    pub caller: Option<StateId>,
    /// Those that this frame and its callers refer to. Only the newest frame's list counts.
    pub virtual_objects: Box<[VirtualObject]>,
}

/// An object that is made only if its frame is rebuilt.
pub struct VirtualObject {
    pub object: VReg,
    pub shape: ShapeRef,
    pub length: Option<u32>,
    pub fields: Box<[(i32, Width, VReg)]>,
    /// As in [`crate::code::sites::VirtualObject`].
    pub locks: u32,
}

pub struct Switch {
    /// Ascending by key.
    pub cases: Vec<(i32, BlockId)>,
    pub default: BlockId,
    /// A case that is so frequent that it is tested for first.
    pub likely: Option<(i32, BlockId)>,
}

pub struct Function {
    pub values: Vec<Value>,
    pub instructions: Vec<Instruction>,
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
    pub states: Vec<FrameState>,
    pub switches: Vec<Switch>,
    /// The slots from this one up belong to the frame when the code is entered.
    pub entry_floor: Slot,
}

impl Function {
    pub fn new(entry_floor: Slot) -> Function {
        Function {
            values: Vec::new(),
            instructions: Vec::new(),
            blocks: Vec::new(),
            loops: Vec::new(),
            states: Vec::new(),
            switches: Vec::new(),
            entry_floor,
        }
    }

    pub fn add_value(&mut self, kind: Kind, class: Class, origin: Origin) -> VReg {
        self.values.push(Value { kind, class, origin, keeper: None });
        VReg(self.values.len() as u32 - 1)
    }

    pub fn vregs(&self) -> impl Iterator<Item = VReg> + use<> {
        (0..self.values.len() as u32).map(VReg)
    }

    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        (0..self.blocks.len() as u32).map(BlockId)
    }

    pub fn instructions_of(&self, block: BlockId) -> &[Instruction] {
        let Range { start, end } = self[block].instructions;
        &self.instructions[start as usize..end as usize]
    }

    pub fn loop_around(&self, block: BlockId) -> Option<&Loop> {
        self[block].innermost_loop.map(|id| &self[id])
    }

    pub fn is_phi_of(&self, block: BlockId, value: VReg) -> bool {
        matches!(self[value].origin, Origin::Phi(its, _) if its == block)
    }

    /// What a value that is live into `block` is called at the end of the predecessor with the index `edge`.
    pub fn on_edge(&self, block: BlockId, edge: usize, value: VReg) -> VReg {
        match self[value].origin {
            Origin::Phi(its, index) if its == block => self[block].phis[index as usize].inputs[edge],
            _ => value,
        }
    }

    /// A state and its callers.
    pub fn frames(&self, state: StateId) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(Some(&self[state]), |frame| Some(&self[frame.caller?]))
    }

    pub fn kind_of(&self, operand: Operand) -> Kind {
        match operand {
            Operand::Value(value, _) => self[value].kind,
            Operand::Load(kind, _) => kind,
            Operand::Address(_) => Kind::Pointer,
        }
    }
}

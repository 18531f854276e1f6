//! What register allocation gives: each block's instructions with their places, and the moves between them.

use bromo_runtime::stack::{FrameMap, Slot};
use smallvec::SmallVec;

use super::lir::{Address, Constant, Definition, Instruction, InstructionId, Kind};
use super::target::{Register, RegisterFile, RegisterSet};
use crate::code::blob::CodeOffset;
use crate::code::sites::{List, Site, Sites};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Register(Register),
    /// A vector takes this slot and those above it.
    Slot(Slot),
    /// The slot that is so many above the frame's lowest.
    Argument(u16),
    Constant(Constant),
    /// For an address or a folded load.
    Memory(Address<Register>),
}

impl Place {
    pub fn register(self) -> Option<Register> {
        if let Place::Register(register) = self { Some(register) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Move {
    pub kind: Kind,
    pub to: Place,
    pub from: Place,
}

/// An index among the sites of [`SiteTables`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct SiteId(pub u32);

impl SiteId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An instruction with a place for each of its operands.
#[derive(Clone, Debug)]
pub struct Placed {
    pub instruction: InstructionId,
    pub inputs: SmallVec<[Place; 3]>,
    pub temporaries: SmallVec<[Register; 2]>,
    pub result: Option<Register>,
    /// Instructions that exit on a slow path may share one.
    pub site: Option<SiteId>,
}

impl Placed {
    /// The registers that the instruction may change before it has read its inputs and passed its site.
    pub fn changed_early(&self, file: &RegisterFile, instruction: &Instruction) -> RegisterSet {
        if instruction.op.is_call() {
            return !RegisterSet::EMPTY;
        }
        let mut changed = !file.allocatable() | instruction.named_registers();
        for &temporary in &self.temporaries {
            changed.insert(temporary);
        }
        if let Some((_, Definition::Early)) = instruction.result {
            changed = changed | self.result.into();
        }
        changed
    }
}

#[derive(Clone, Debug)]
pub enum Step {
    Move(Move),
    Instruction(Placed),
}

/// The side tables, before it is known where the sites lie in the code.
pub struct SiteTables {
    pub sites: Vec<Site>,
    pub lists: Box<[List]>,
    pub maps: Box<[FrameMap]>,
    pub large: Box<[u64]>,
}

pub struct Allocation {
    /// The last step of each is the instruction that ends the block.
    pub blocks: Vec<Vec<Step>>,
    /// The frame's lowest slot, where the arguments of calls end.
    pub floor: Slot,
    /// Some site may run Java code, or rebuild a frame that does, so the entry must check the stack.
    pub needs_stack_check: bool,
    pub tables: SiteTables,
}

impl Allocation {
    pub fn argument_slot(&self, number: u16) -> Slot {
        self.floor.next(-i32::from(number))
    }
}

/// What the emitter has found out about the code.
pub struct CodePositions {
    /// As in [`Allocation`], unless the code does without a frame.
    pub floor: Slot,
    /// The return address of each site, ascending.
    pub sites: Vec<(CodeOffset, SiteId)>,
    /// Each instruction that may fault on null, ascending, and where the code goes on then.
    pub faults: Vec<(CodeOffset, CodeOffset)>,
}

impl SiteTables {
    pub fn finish(self, positions: CodePositions) -> Sites {
        let mut unplaced: Vec<Option<Site>> = self.sites.into_iter().map(Some).collect();
        let mut take = |id: SiteId| unplaced[id.index()].take().expect("a site is placed once");
        Sites {
            floor: positions.floor,
            offsets: positions.sites.iter().map(|&(offset, _)| offset).collect(),
            sites: positions.sites.iter().map(|&(_, id)| take(id)).collect(),
            lists: self.lists,
            maps: self.maps,
            large: self.large,
            faults: positions.faults.into(),
        }
    }
}

//! Register allocation, in one pass over the blocks in their order.
//!
//! At each point a live value is in one register, in its spill slot, or in both. When a register is needed and none is
//! free, the value whose next use is furthest gives its register up, and is stored only then. A join takes over the
//! registers of its most frequent predecessor, a loop's header chooses those that the loop uses first, and moves at the
//! end of each predecessor make it agree. This is right because every block but a header comes after all of its
//! predecessors, and no edge into a join comes from a block with other successors.

mod edges;
mod frame_states;
mod hints;
mod instruction;
mod next_use;
mod parallel_moves;
mod registers;
mod spill_slots;
#[cfg(test)]
mod tests;

use bromo_runtime::stack::OVERHANG;
use rustc_hash::FxHashMap;

use super::allocation::{Allocation, Step};
use super::lir::{BlockId, Function, VReg};
use super::target::{RegisterFile, RegisterSet};
use frame_states::TableBuilder;
use hints::Hints;
use next_use::{DEAD, Distance, NextUses, Schedule, Use};
use registers::Contents;
use spill_slots::SpillSlots;

/// A larger frame might not fit below the stack's limit when it replaces a baseline frame.
const LARGEST_FRAME: i32 = OVERHANG as i32;

#[derive(Debug)]
pub struct FrameTooLarge;

struct Allocator<'f> {
    function: &'f Function,
    file: &'f RegisterFile,
    next_uses: NextUses<'f>,
    hints: Hints<'f>,
    slots: SpillSlots<'f>,
    tables: TableBuilder,
    /// The steps of each block that is done, and what the registers hold at its end.
    blocks: Vec<Vec<Step>>,
    at_ends: Vec<Contents>,
    at_headers: FxHashMap<BlockId, Contents>,
    /// The most slots that a call passes.
    argument_slots: u16,

    // These are about the current block.
    steps: Vec<Step>,
    schedule: Schedule,
    contents: Contents,
    /// The registers that the header of the loop around it has filled, which other values avoid.
    loop_registers: RegisterSet,
    /// The next use of each value, counted from the start of the block.
    next: Vec<Distance>,
    /// The live references and pointers, and perhaps some that have died.
    traced: Vec<VReg>,

    // These are about the current instruction.
    clock: Distance,
    /// The registers that it has been given.
    pinned: RegisterSet,
}

pub fn allocate(function: &Function, file: &RegisterFile) -> Result<Allocation, FrameTooLarge> {
    let next_uses = NextUses::of(function);
    let mut allocator = Allocator {
        function,
        file,
        hints: Hints::of(function, file),
        slots: SpillSlots::new(function, &next_uses),
        next_uses,
        tables: TableBuilder::default(),
        blocks: Vec::with_capacity(function.blocks.len()),
        at_ends: Vec::with_capacity(function.blocks.len()),
        at_headers: FxHashMap::default(),
        argument_slots: 0,
        steps: Vec::new(),
        schedule: Schedule::default(),
        contents: Contents::default(),
        loop_registers: RegisterSet::EMPTY,
        next: vec![DEAD; function.values.len()],
        traced: Vec::new(),
        clock: 0,
        pinned: RegisterSet::EMPTY,
    };
    for block in function.block_ids() {
        allocator.block(block);
    }
    let lowest = allocator.slots.lowest();
    if lowest.0 < function.entry_floor.0 - LARGEST_FRAME {
        return Err(FrameTooLarge);
    }
    let floor = lowest.next(allocator.argument_slots.into());
    Ok(Allocation {
        blocks: allocator.blocks,
        floor,
        needs_stack_check: allocator.tables.needs_stack_check,
        tables: allocator.tables.finish(floor),
    })
}

impl Allocator<'_> {
    /// What the current instruction needs.
    fn uses(&self) -> &[Use] {
        self.schedule.current_uses()
    }

    fn block(&mut self, block: BlockId) {
        self.enter(block);
        self.next_uses.schedule(block, &mut self.schedule);
        self.steps.reserve(self.function[block].instructions.len() * 3 / 2);
        for id in self.function[block].instruction_ids() {
            let (clock, first_use) = self.schedule.current();
            self.clock = clock;
            self.pinned = RegisterSet::EMPTY;
            // A constant has no distance until its first use in the block.
            for input in self.schedule.current_uses().iter().filter(|known| !known.is_kept_alive) {
                self.next[input.value.index()] = clock;
            }
            self.instruction(id, first_use != DEAD);
            for index in 0..self.uses().len() {
                let Use { value, next, .. } = self.uses()[index];
                self.set_next_use(value, next);
            }
            if let Some(result) = self.function[id].defined() {
                self.set_next_use(result, first_use);
                if self.function[result].kind.is_traced() {
                    self.traced.push(result);
                }
            }
            self.schedule.advance();
        }
        self.blocks.push(std::mem::take(&mut self.steps));
        self.at_ends.push(self.contents.clone());
        if let [header] = self.function[block].successors[..]
            && let Some(wanted) = self.at_headers.get(&header)
        {
            self.connect(block, header, &wanted.clone());
        }
    }

    fn set_next_use(&mut self, value: VReg, next: Distance) {
        self.next[value.index()] = next;
        if next == DEAD
            && let Some(register) = self.contents.find(value)
        {
            self.contents.clear(register);
        }
    }
}

//! Spill slots, which a value gets when it is first stored and keeps for all of its life.
//!
//! The instructions are numbered in the order of the blocks, and a value's interval runs from its definition to the end
//! of the last block that it is live in. A slot is given out again to a value whose interval begins after that of its
//! last owner has ended. This is right because a value is live nowhere before its definition in that order.

use bromo_runtime::stack::Slot;

use super::next_use::NextUses;
use crate::backend::lir::{Function, InstructionId, Kind, Origin, VReg};

#[derive(Clone, Copy, Default)]
struct Interval {
    start: u32,
    end: u32,
    definition: Option<InstructionId>,
    slot: Option<Slot>,
}

struct Shared {
    slot: Slot,
    /// The end of its last owner's interval.
    busy_until: u32,
}

pub struct SpillSlots<'f> {
    function: &'f Function,
    intervals: Vec<Interval>,
    shared: Vec<Shared>,
    lowest: Slot,
}

impl<'f> SpillSlots<'f> {
    pub fn new(function: &'f Function, next_uses: &NextUses) -> Self {
        let mut intervals = vec![Interval::default(); function.values.len()];
        for (interval, value) in intervals.iter_mut().zip(&function.values) {
            if let Origin::Parameter(slot) = value.origin {
                interval.slot = Some(slot);
            }
        }
        let mut position = 0;
        for block in function.block_ids() {
            position += 1;
            let end = position + function[block].instructions.len() as u32;
            for phi in &function[block].phis {
                intervals[phi.result.index()].start = position;
            }
            for (value, _) in next_uses.live_in(block) {
                intervals[value.index()].end = end;
            }
            for id in function[block].instruction_ids() {
                position += 1;
                if let Some(result) = function[id].defined() {
                    intervals[result.index()] =
                        Interval { start: position, end, definition: Some(id), slot: None };
                }
            }
        }
        SpillSlots { function, intervals, shared: Vec::new(), lowest: function.entry_floor }
    }

    pub fn lowest(&self) -> Slot {
        self.lowest
    }

    pub fn of(&mut self, value: VReg) -> Slot {
        if let Some(slot) = self.intervals[value.index()].slot {
            return slot;
        }
        let slot = match self.function[value].kind {
            Kind::Vector => self.grow(Kind::Vector.bytes() / Slot::SIZE),
            _ => self.share(value),
        };
        self.intervals[value.index()].slot = Some(slot);
        slot
    }

    fn grow(&mut self, count: i32) -> Slot {
        self.lowest = self.lowest.next(count);
        self.lowest
    }

    /// Prefers the slot of an input, which may save a phi its move.
    fn share(&mut self, value: VReg) -> Slot {
        let Interval { start, end, .. } = self.intervals[value.index()];
        let free = || (0..self.shared.len()).filter(|&index| self.shared[index].busy_until < start);
        let found = free().find(|&index| self.holds_input_of(value, self.shared[index].slot));
        if let Some(index) = found.or_else(|| free().next()) {
            self.shared[index].busy_until = end;
            return self.shared[index].slot;
        }
        let slot = self.grow(1);
        self.shared.push(Shared { slot, busy_until: end });
        slot
    }

    fn holds_input_of(&self, value: VReg, slot: Slot) -> bool {
        let is_there = |input: VReg| self.intervals[input.index()].slot == Some(slot);
        match (self.function[value].origin, self.intervals[value.index()].definition) {
            (Origin::Phi(block, index), _) => {
                self.function[block].phis[index as usize].inputs.iter().copied().any(is_there)
            }
            (_, Some(definition)) => self.function[definition].uses().any(is_there),
            _ => false,
        }
    }
}

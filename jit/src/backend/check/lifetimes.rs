//! Where references are still needed, worked out by a search from each use and not from the allocator's distances.

use rustc_hash::FxHashMap;

use crate::backend::lir::{BlockId, Function, Instruction, InstructionId, Op, Origin, VReg};

/// Beyond the end of a block.
const LIVE_OUT: u32 = u32::MAX;

pub struct Lifetimes {
    defined_in: Vec<BlockId>,
    /// In a block, a reference or pointer is needed at the sites of the instructions before this index.
    ends: FxHashMap<(BlockId, VReg), u32>,
}

impl Lifetimes {
    pub fn of(function: &Function) -> Lifetimes {
        let mut this =
            Lifetimes { defined_in: vec![BlockId(0); function.values.len()], ends: FxHashMap::default() };
        for block in function.block_ids() {
            let phis = function[block].phis.iter().map(|phi| phi.result);
            for value in phis.chain(function.instructions_of(block).iter().filter_map(Instruction::defined)) {
                this.defined_in[value.index()] = block;
            }
        }
        for block in function.block_ids() {
            for phi in &function[block].phis {
                for (&from, &input) in function[block].predecessors.iter().zip(&phi.inputs) {
                    this.extend(function, input, from, LIVE_OUT);
                }
            }
            for id in function[block].instruction_ids() {
                // The callee decides how long its arguments live.
                let end = if function[id].op == Op::Call { id.0 } else { id.0 + 1 };
                for value in function[id].uses() {
                    this.extend(function, value, block, end);
                }
                let Some(site) = function[id].site else { continue };
                let fields = function[site.state].virtual_objects.iter().flat_map(|object| &object.fields);
                let slots = function.frames(site.state).flat_map(|frame| &frame.slots);
                for &value in fields.map(|(_, _, value)| value).chain(slots) {
                    this.extend(function, value, block, id.0 + 1);
                }
            }
        }
        this
    }

    /// `value` is needed up to `end`, and so on every path that leads there from its definition.
    fn extend(&mut self, function: &Function, value: VReg, block: BlockId, end: u32) {
        if let Some(keeper) = function[value].keeper {
            self.extend(function, keeper, block, end);
        }
        if !function[value].kind.is_traced()
            || matches!(function[value].origin, Origin::Constant(_) | Origin::Virtual)
        {
            return;
        }
        let mut work = vec![(block, end)];
        while let Some((block, end)) = work.pop() {
            let earlier = self.ends.get(&(block, value)).copied();
            self.ends.insert((block, value), end.max(earlier.unwrap_or(0)));
            if earlier.is_none() && block != self.defined_in[value.index()] {
                work.extend(function[block].predecessors.iter().map(|&from| (from, LIVE_OUT)));
            }
        }
    }

    pub fn is_needed(&self, value: VReg, block: BlockId, at: InstructionId) -> bool {
        self.ends.get(&(block, value)).is_some_and(|&end| at.0 < end)
    }
}

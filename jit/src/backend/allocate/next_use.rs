//! Next-use distances (Braun and Hack, 2009), which are also the allocator's liveness.
//!
//! A backward data-flow analysis finds how many instructions lie between the start of each block and the next use of
//! each live value. An edge that is seldom taken or leaves a loop adds to the distance, and so does a call. It stops when
//! no set of live values grows. The distances may not have settled by then, but only the sets bear on correctness.

use std::ops::Range;

use crate::backend::lir::{BlockId, Function, Instruction, StateId, VReg};

/// About a count of instructions.
pub type Distance = u32;

/// The length of a call. No value stays in a register for so long.
pub const CALL: Distance = 10_000;
const LOOP_EXIT: Distance = 10 * CALL;
/// Only frame states or the collector need the value.
const NEVER: Distance = 1 << 30;
pub const DEAD: Distance = Distance::MAX;

/// A value that an instruction needs, and its next use after that, counted from the start of the block.
#[derive(Clone, Copy)]
pub struct Use {
    pub value: VReg,
    pub next: Distance,
    /// The frame state needs it, or a shape that it keeps loaded. This is told only of a value that dies here.
    pub is_kept_alive: bool,
}

struct Entry {
    clock: Distance,
    /// Of the result.
    first_use: Distance,
    uses: Range<usize>,
}

/// The uses of what is left of one block.
#[derive(Default)]
pub struct Schedule {
    /// The last instruction comes first.
    entries: Vec<Entry>,
    uses: Vec<Use>,
}

impl Schedule {
    fn entry(&self) -> &Entry {
        self.entries.last().expect("an instruction is left")
    }

    /// The distance of the current instruction, and that of the first use of its result.
    pub fn current(&self) -> (Distance, Distance) {
        (self.entry().clock, self.entry().first_use)
    }

    pub fn current_uses(&self) -> &[Use] {
        &self.uses[self.entry().uses.clone()]
    }

    pub fn advance(&mut self) {
        self.entries.pop();
    }
}

type LiveSet = Vec<(VReg, Distance)>;

pub struct NextUses<'f> {
    function: &'f Function,
    live_in: Vec<LiveSet>,
    /// The set that is being made: a distance for each value, and the values that have had one.
    table: Vec<Distance>,
    listed: Vec<VReg>,
    /// The number of the scan that has last seen each state.
    seen: Vec<u32>,
    scans: u32,
}

fn duration(instruction: &Instruction) -> Distance {
    if instruction.op.is_call() { CALL } else { 1 }
}

impl<'f> NextUses<'f> {
    pub fn of(function: &'f Function) -> Self {
        let mut this = NextUses {
            function,
            live_in: vec![LiveSet::new(); function.blocks.len()],
            table: vec![DEAD; function.values.len()],
            listed: Vec::new(),
            seen: vec![0; function.states.len()],
            scans: 0,
        };
        let mut scratch = Schedule::default();
        let mut own_uses = Vec::with_capacity(function.blocks.len());
        for block in function.block_ids() {
            let length = this.length(block);
            this.scan(block, length, &mut scratch);
            own_uses.push((this.take_set(), length));
        }
        loop {
            let mut has_grown = false;
            for block in function.block_ids().rev() {
                let (own, length) = &own_uses[block.index()];
                this.add_live_out(block, *length);
                for result in function.instructions_of(block).iter().filter_map(Instruction::defined) {
                    this.table[result.index()] = DEAD;
                }
                for &(value, distance) in own {
                    this.note_use(value, distance);
                }
                let set = this.take_set();
                has_grown |= set.len() > this.live_in[block.index()].len();
                this.live_in[block.index()] = set;
            }
            if !has_grown || function.loops.is_empty() {
                return this;
            }
        }
    }

    /// The variables that are live at the start of a block, its phis included, each with its next use.
    pub fn live_in(&self, block: BlockId) -> &[(VReg, Distance)] {
        &self.live_in[block.index()]
    }

    pub fn schedule(&mut self, block: BlockId, schedule: &mut Schedule) {
        let length = self.length(block);
        self.add_live_out(block, length);
        self.scan(block, length, schedule);
        for value in self.listed.drain(..) {
            self.table[value.index()] = DEAD;
        }
    }

    fn note_use(&mut self, value: VReg, distance: Distance) {
        let entry = &mut self.table[value.index()];
        if *entry == DEAD {
            self.listed.push(value);
        }
        *entry = distance.min(*entry);
    }

    /// Empties the table.
    fn take_set(&mut self) -> LiveSet {
        let mut set = LiveSet::with_capacity(self.listed.len());
        for value in self.listed.drain(..) {
            let distance = std::mem::replace(&mut self.table[value.index()], DEAD);
            if distance != DEAD && self.function[value].is_variable() {
                set.push((value, distance));
            }
        }
        set
    }

    fn length(&self, block: BlockId) -> Distance {
        self.function.instructions_of(block).iter().map(duration).sum()
    }

    fn add_live_out(&mut self, block: BlockId, length: Distance) {
        let function = self.function;
        for &to in &function[block].successors {
            let edge_length = if function.loop_around(block).is_some_and(|its| !its.contains(to)) {
                LOOP_EXIT
            } else {
                let rarity = (function[block].frequency / function[to].frequency - 1.0).max(0.0);
                ((10.0 * rarity) as Distance).min(2 * CALL)
            };
            let edge = function[to].edge_from(block);
            let set = std::mem::take(&mut self.live_in[to.index()]);
            for &(value, distance) in &set {
                let value = function.on_edge(to, edge, value);
                if function[value].is_variable() {
                    self.note_use(value, distance.saturating_add(length + edge_length).min(NEVER));
                }
            }
            self.live_in[to.index()] = set;
        }
    }

    /// Takes the table from the end of a block to its start.
    fn scan(&mut self, block: BlockId, length: Distance, schedule: &mut Schedule) {
        let function = self.function;
        let mut clock = length;
        self.scans += 1;
        schedule.entries.clear();
        schedule.uses.clear();
        for instruction in function.instructions_of(block).iter().rev() {
            clock -= duration(instruction);
            let first_use = match instruction.defined() {
                Some(result) => std::mem::replace(&mut self.table[result.index()], DEAD),
                None => DEAD,
            };
            let start = schedule.uses.len();
            if let Some(site) = instruction.site {
                self.keep_state_alive(site.state, &mut schedule.uses);
            }
            for keeper in instruction.uses().filter_map(|value| function[value].keeper) {
                self.keep_alive(keeper, &mut schedule.uses);
            }
            for value in instruction.uses() {
                if !schedule.uses[start..].iter().any(|known| known.value == value) {
                    schedule.uses.push(Use { value, next: self.table[value.index()], is_kept_alive: false });
                }
                self.note_use(value, clock);
            }
            schedule.entries.push(Entry { clock, first_use, uses: start..schedule.uses.len() });
        }
    }

    fn keep_alive(&mut self, value: VReg, uses: &mut Vec<Use>) {
        if self.table[value.index()] == DEAD && self.function[value].is_variable() {
            uses.push(Use { value, next: DEAD, is_kept_alive: true });
            self.note_use(value, NEVER);
        }
    }

    fn keep_state_alive(&mut self, state: StateId, uses: &mut Vec<Use>) {
        let function = self.function;
        for &(_, _, value) in function[state].virtual_objects.iter().flat_map(|object| &object.fields) {
            self.keep_alive(value, uses);
        }
        // The values of a frame that a later instruction of the block shows are live already, with its callers'.
        let mut next = Some(state);
        while let Some(frame) = next
            && self.seen[frame.index()] != self.scans
        {
            self.seen[frame.index()] = self.scans;
            for &value in &function[frame].slots {
                self.keep_alive(value, uses);
            }
            next = function[frame].caller;
        }
    }
}

//! How far off the next use of each live value is (Braun and Hack, 2009). Rare ways count as long.

use std::ops::Range;

use crate::opt::ir::{BlockId, Graph, Value};
use crate::opt::op::{Kind, Op};
use crate::opt::passes::{Liveness, Loops};

/// About a count of nodes.
pub type Distance = u32;

/// No register lasts this long.
pub const CALL: Distance = 10_000;
const LOOP_EXIT: Distance = 10 * CALL;
/// Only states or the collector need the value.
pub const NEVER: Distance = 1 << 30;
pub const DEAD: Distance = Distance::MAX;

/// A value that a node needs, and its next use after that, counted from the start of the block.
#[derive(Clone, Copy)]
pub struct Use {
    pub value: Value,
    pub next: Distance,
    /// It is told only of a value that dies here.
    pub is_in_state: bool,
}

pub struct Step {
    pub node: Value,
    pub clock: Distance,
    /// The first use of the result.
    pub next: Distance,
    pub uses: Range<usize>,
}

/// One block, last node first.
#[derive(Default)]
pub struct Schedule {
    pub steps: Vec<Step>,
    pub uses: Vec<Use>,
}

type Set = Vec<(Value, Distance)>;

pub struct Distances<'g> {
    graph: &'g Graph,
    live: &'g Liveness,
    loops: &'g Loops,
    /// What is live at the start of each block, its phis included. Constants are not listed.
    pub entering: Vec<Set>,
    /// The set that is being made: a distance for each value, and the values that have had one.
    table: Vec<Distance>,
    listed: Vec<Value>,
    /// The scan that has last seen each state.
    seen: Vec<u32>,
    scans: u32,
}

fn further(distance: Distance, by: Distance) -> Distance {
    distance.saturating_add(by).min(NEVER)
}

impl<'g> Distances<'g> {
    pub fn of(graph: &'g Graph, live: &'g Liveness, loops: &'g Loops) -> Self {
        let (entering, table) = (vec![Set::new(); graph.blocks.len()], vec![DEAD; graph.nodes.len()]);
        let mut this = Distances {
            graph,
            live,
            loops,
            entering,
            table,
            listed: Vec::new(),
            seen: vec![0; graph.states.len()],
            scans: 0,
        };
        let mut scratch = Schedule::default();
        let own_uses = |block| {
            this.scan(block, &mut scratch);
            (this.take(), this.length(block))
        };
        let own_uses: Vec<(Set, Distance)> = graph.block_ids().map(own_uses).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for block in graph.block_ids().rev() {
                let (own, length) = &own_uses[block.index()];
                this.add_leaving(block, *length);
                graph[block].nodes.iter().for_each(|node| this.table[node.index()] = DEAD);
                own.iter().for_each(|&(value, distance)| this.lower(value, distance));
                let set = this.take();
                has_grown |= set.len() > this.entering[block.index()].len() && !loops.all.is_empty();
                this.entering[block.index()] = set;
            }
        }
        this
    }

    fn lower(&mut self, value: Value, distance: Distance) {
        let entry = &mut self.table[value.index()];
        self.listed.extend((*entry == DEAD).then_some(value));
        *entry = distance.min(*entry);
    }

    fn take(&mut self) -> Set {
        let all = self
            .listed
            .drain(..)
            .map(|value| (value, std::mem::replace(&mut self.table[value.index()], DEAD)));
        all.filter(|&(value, distance)| distance != DEAD && self.graph[value].block.is_some()).collect()
    }

    fn duration(&self, node: Value) -> Distance {
        if self.graph[node].op.is_call() { CALL } else { 1 }
    }

    fn length(&self, block: BlockId) -> Distance {
        self.live.among(&self.graph[block].nodes).map(|node| self.duration(node)).sum()
    }

    fn add_leaving(&mut self, block: BlockId, length: Distance) {
        let graph = self.graph;
        for &to in &graph[block].successors {
            let rarity = (graph[block].frequency / graph[to].frequency - 1.0).max(0.0);
            let is_exit = self.loops.around(block).is_some_and(|its| !its.contains(to));
            let length =
                length + if is_exit { LOOP_EXIT } else { ((10.0 * rarity) as Distance).min(2 * CALL) };
            let edge = graph[to]
                .predecessors
                .iter()
                .position(|&from| from == block)
                .expect("edges are listed both ways");
            let set = std::mem::take(&mut self.entering[to.index()]);
            for &(value, distance) in &set {
                let is_phi = graph[value].op == Op::Phi && graph[value].block == Some(to);
                let value = if is_phi { graph[value].args[edge] } else { value };
                if graph[value].block.is_some() {
                    self.lower(value, further(distance, length));
                }
            }
            self.entering[to.index()] = set;
        }
    }

    fn scan(&mut self, block: BlockId, schedule: &mut Schedule) {
        let (graph, mut clock) = (self.graph, self.length(block));
        self.scans += 1;
        schedule.steps.clear();
        schedule.uses.clear();
        for node in self.live.among(&graph[block].nodes).rev() {
            clock -= self.duration(node);
            let (next, first) = (std::mem::replace(&mut self.table[node.index()], DEAD), schedule.uses.len());
            let mut keep = |this: &mut Self, value: Value| {
                if value != Value::NONE && this.table[value.index()] == DEAD && graph[value].block.is_some() {
                    schedule.uses.push(Use { value, next: DEAD, is_in_state: true });
                    this.lower(value, NEVER);
                }
            };
            let mut state = graph[node].state;
            state
                .iter()
                .flat_map(|&state| &graph[state].removed)
                .flat_map(|object| &object.fields)
                .for_each(|field| keep(self, field.2));
            while let Some(frame) = state
                .filter(|state| std::mem::replace(&mut self.seen[state.index()], self.scans) != self.scans)
            {
                graph[frame].slots.iter().for_each(|&value| keep(self, value));
                state = graph[frame].caller;
            }
            let parts = |arg: &'g Value| {
                if graph[*arg].kind == Kind::Test { &graph[*arg].args[..] } else { std::slice::from_ref(arg) }
            };
            for keeper in graph[node].args.iter().flat_map(parts).filter_map(|&value| graph.keeper_of(value))
            {
                keep(self, keeper);
            }
            for &value in graph[node].args.iter().flat_map(parts) {
                if !schedule.uses[first..].iter().any(|known| known.value == value) {
                    schedule.uses.push(Use { value, next: self.table[value.index()], is_in_state: false });
                }
                self.lower(value, clock);
            }
            schedule.steps.push(Step { node, clock, next, uses: first..schedule.uses.len() });
        }
    }

    pub fn schedule(&mut self, block: BlockId, schedule: &mut Schedule) {
        self.add_leaving(block, self.length(block));
        self.scan(block, schedule);
        self.listed.drain(..).for_each(|value| self.table[value.index()] = DEAD);
    }
}

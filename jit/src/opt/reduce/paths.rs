//! Control: branching, joining and loops.
//!
//! A branch forks the current [`Path`], and each side assumes its outcome. A join keeps the memory that all its paths
//! agree on, and makes a phi for each variable that they all have. A loop's header is made before its body is seen, so
//! the caller has to forget what the body changes, and to make a phi for each value that it may change.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::memory::Memory;
use super::{Condition, Reducer};
use crate::code::sites::Trap;
use crate::opt::ir::{Args, BlockId, Cases, Node, StateId, Value};
use crate::opt::op::{Kind, Op};
use crate::opt::stamp::Stamp;

/// Something that a pass assigns to, and that the reducer puts into SSA form. A node of the old graph and a number
/// name it, such as an allocation and the offset of a field.
pub type Variable = (Value, i32);

/// A block that is not ended yet, and what is known at its end.
#[derive(Clone)]
pub struct Path {
    pub block: BlockId,
    pub(super) memory: Memory,
    variables: IndexMap<Variable, Value, FxBuildHasher>,
}

impl Path {
    pub(super) fn at(block: BlockId) -> Path {
        Path { block, memory: Memory::default(), variables: IndexMap::default() }
    }
}

impl Reducer<'_, '_> {
    pub fn block(&self) -> Option<BlockId> {
        self.path.as_ref().map(|path| path.block)
    }

    pub fn variable(&self, variable: Variable) -> Option<Value> {
        self.path.as_ref()?.variables.get(&variable).copied()
    }

    pub fn set_variable(&mut self, variable: Variable, value: Value) {
        if let Some(path) = &mut self.path {
            path.variables.insert(variable, value);
        }
    }

    pub fn is_dead(&self) -> bool {
        self.path.is_none()
    }

    pub fn frequency(&self) -> f32 {
        self.block().map_or(0.0, |block| self.graph[block].frequency)
    }

    pub fn suspend(&mut self) -> Option<Path> {
        self.path.take()
    }

    pub fn resume(&mut self, path: Option<Path>) {
        debug_assert!(self.path.is_none(), "a block is left open");
        self.path = path;
    }

    fn end(&mut self, block: BlockId, op: Op, args: &[Value]) {
        self.graph.append(block, Node::new(op, Kind::Void, args, Stamp::any(Kind::Void)));
    }

    fn fork(&mut self, from: &Path, share: f32) -> Path {
        let frequency = self.graph[from.block].frequency * share;
        Path { block: self.graph.add_block(&[from.block], frequency), ..from.clone() }
    }

    /// Gives the paths on which the condition holds, which it does with this probability, and does not.
    pub fn branch(&mut self, condition: Condition, probability: f32) -> [Option<Path>; 2] {
        let Some(path) = self.path.take() else { return [None, None] };
        let (test, sense) = match condition {
            Condition::Known(true) => return [Some(path), None],
            Condition::Known(false) => return [None, Some(path)],
            Condition::Open(test, sense) => (test, sense),
        };
        self.end(path.block, Op::If, &[test]);
        let mut sides = [true, false].map(|holds| {
            self.path = Some(self.fork(&path, if holds == sense { probability } else { 1.0 - probability }));
            self.assume(test, holds);
            self.path.take()
        });
        if !sense {
            sides.reverse();
        }
        sides
    }

    /// Gives a path for each share, which is the probability of that successor.
    pub fn switch(&mut self, key: Value, cases: Cases, shares: &[f32]) -> Vec<Option<Path>> {
        // With no cases, any key will do.
        let known = if cases.0.is_empty() { Some(0) } else { self.only(key) };
        let mut paths = vec![None; shares.len()];
        let Some(path) = self.path.take() else { return paths };
        if let Some(known) = known {
            let case = cases.0.iter().find(|case| i64::from(case.0) == known);
            paths[case.map_or(shares.len() - 1, |case| case.1 as usize)] = Some(path);
            return paths;
        }
        for (successor, &share) in shares.iter().enumerate() {
            self.path = Some(self.fork(&path, share));
            let mut keys =
                cases.0.iter().filter(|case| case.1 as usize == successor).map(|case| i64::from(case.0));
            if let Some(low) = keys.next().filter(|_| successor + 1 < shares.len()) {
                self.learn(key, Stamp::range(low, keys.next_back().unwrap_or(low)));
            }
            paths[successor] = self.path.take();
        }
        let cases = self.graph.add_cases(cases);
        self.end(path.block, Op::Switch(cases), &[key]);
        paths
    }

    /// Deoptimises unless the condition holds. `state` is asked for only if that can happen.
    pub fn guard(&mut self, condition: Condition, trap: Trap, state: impl FnOnce(&mut Self) -> StateId) {
        if self.is_dead() || condition == Condition::Known(true) {
            return;
        }
        let state = Some(state(self));
        match condition {
            Condition::Open(test, sense) => {
                self.act(Op::Guard(sense, trap), &[test], state);
                self.assume(test, sense);
            }
            _ => self.act(Op::Exit(trap), &[], state),
        }
    }

    /// Goes on where all the paths meet. [`Reducer::phi`] then takes one input for each.
    pub fn join(&mut self, mut paths: Vec<Path>) {
        debug_assert!(self.path.is_none(), "a block is left open");
        if paths.len() < 2 {
            self.path = paths.pop();
            return;
        }
        let blocks: SmallVec<[BlockId; 4]> = paths.iter().map(|path| path.block).collect();
        for &block in blocks.iter() {
            self.end(block, Op::Goto, &[]);
        }
        let frequency = blocks.iter().map(|&block| self.graph[block].frequency).sum();
        let memory = Memory::common(paths.iter().map(|path| &path.memory));
        self.path = Some(Path {
            block: self.graph.add_block(&blocks, frequency),
            memory,
            variables: IndexMap::default(),
        });
        for variable in paths[0].variables.keys() {
            let inputs: Option<Args> =
                paths.iter().map(|path| path.variables.get(variable).copied()).collect();
            if let Some(inputs) = inputs {
                let merged = self.phi(&inputs);
                self.set_variable(*variable, merged);
            }
        }
    }

    /// Call this right after [`Reducer::join`]. Gives `NONE` if the inputs do not agree in kind.
    pub fn phi(&mut self, inputs: &[Value]) -> Value {
        let (Some(block), [first, rest @ ..]) = (self.block(), inputs) else { return Value::NONE };
        if inputs.contains(&Value::NONE) || rest.iter().any(|&other| self.kind(other) != self.kind(*first)) {
            return Value::NONE;
        }
        if rest.is_empty() {
            return *first;
        }
        let kind = self.kind(*first);
        let stamps = self.graph[block]
            .predecessors
            .iter()
            .zip(inputs)
            .map(|(&from, &input)| self.stamp_at(from, input));
        let stamp = stamps.reduce(|a, b| a.or(b, kind)).expect("there are inputs");
        if rest.iter().all(|other| other == first) {
            self.learn(*first, stamp);
            return *first;
        }
        let equal = self.graph[block].phis.iter().copied().find(|&phi| *self.graph[phi].args == *inputs);
        equal.unwrap_or_else(|| self.add_phi(block, inputs, stamp))
    }

    fn add_phi(&mut self, block: BlockId, inputs: &[Value], stamp: Stamp) -> Value {
        self.graph.append(block, Node::new(Op::Phi, self.kind(inputs[0]), inputs, stamp))
    }

    /// Goes on in the header of a loop with this expected trip count. The caller must have the
    /// reducer [forget](Reducer::forget) what the loop changes.
    pub fn open_loop(&mut self, trip_count: f32) -> Option<BlockId> {
        let path = self.path.take()?;
        self.end(path.block, Op::Goto, &[]);
        self.path = Some(self.fork(&path, trip_count));
        self.block()
    }

    /// Call this right after [`Reducer::open_loop`].
    pub fn loop_phi(&mut self, first: Value, stamp: Stamp) -> Value {
        self.add_phi(self.block().expect("a loop is open"), &[first], stamp)
    }

    /// Jumps back, with an input for each of the header's phis.
    pub fn close_loop(&mut self, header: BlockId, inputs: &[Value]) {
        let Some(Path { block, .. }) = self.path.take() else { return };
        self.end(block, Op::Goto, &[]);
        self.graph[block].successors.push(header);
        self.graph[header].predecessors.push(block);
        debug_assert_eq!(inputs.len(), self.graph[header].phis.len());
        for (index, &input) in inputs.iter().enumerate() {
            let phi = self.graph[header].phis[index];
            // What holds on both edges holds for the phi, whatever was assumed of it.
            let first = self.stamp_at(self.graph[header].predecessors[0], self.graph[phi].args[0]);
            let both = first.or(self.stamp_at(block, input), self.kind(phi));
            self.graph[phi].stamp = self.graph[phi].stamp.and(both);
            self.graph[phi].args.push(input);
        }
    }
}

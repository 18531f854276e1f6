//! Going through a method's basic blocks: joins, loops, branches, returns and throws.
//!
//! The edges into a block wait until it is visited, and each live slot in which they differ then gets a phi. A loop's
//! header is visited before its back edges, so it gets a phi for each live slot that the loop assigns. The back edges are
//! joined into one when the method ends. A branch that the profile has never seen taken becomes a guard.

use std::rc::Rc;

use bromo_runtime::code::{InsnIndex, Op as Insn, Operands};
use bromo_runtime::decisions::Refusal;

use super::Builder;
use super::flow::{BasicBlock, BasicBlockId, Loop, successors};
use super::frame::{Edge, Frame, OpenLoop};
use crate::code::sites::{ShapeRef, Trap};
use crate::opt::ir::{Args, Cases, Value};
use crate::opt::op::{Effect, Null, Op};
use crate::opt::reduce::{Condition, Path};
use crate::opt::stamp::Stamp;

/// A successor that was never taken is left out once the branch has run this often. Fewer runs say too little.
const MIN_SAMPLES: f32 = 20.0;
/// It is added to each successor's count, so that none has a probability of zero.
const PRIOR_COUNT: f32 = 0.25;
/// A block with at most so many instructions before its last may be duplicated for an edge.
const MAX_DUPLICATED: u32 = 2;

impl Builder<'_, '_> {
    /// Gives the paths on which an inlined method returns, each with its result.
    pub(super) fn translate(&mut self, mut frame: Frame) -> Vec<(Path, Value)> {
        let flow = Rc::clone(&frame.flow);
        if let Some(path) = self.r.suspend() {
            frame.edges[0].push(Edge { path, slots: frame.slots.clone() });
        }
        let call = self.r.graph.point;
        frame.first_point = self.dependencies.scopes.open(frame.body.code, call);
        self.frames.push(frame);
        for (id, block) in (0..).map(BasicBlockId).zip(&flow.blocks) {
            let mut edges = std::mem::take(&mut self.frame_mut().edges[id.0]);
            // Tail duplication: an edge that brings the constant which a tiny block tests or returns gets a copy of it.
            if edges.len() > 1
                && let Some(number) = self.deciding_slot(block)
            {
                let decides = |edge: &mut Edge| {
                    edge.slots[number].some().is_some_and(|value| self.r.graph.constant(value).is_some())
                };
                for edge in edges.extract_if(.., decides).collect::<Vec<_>>() {
                    self.visit(id, block, vec![edge]);
                }
            }
            self.visit(id, block, edges);
        }
        for open in std::mem::take(&mut self.frame_mut().loops) {
            self.close_loop(open, &flow.blocks);
        }
        self.r.graph.point = call;
        self.frames.pop().expect("it was pushed").returns
    }

    /// If a block does no more than test or return one slot's value, the number of that slot at its start.
    fn deciding_slot(&self, block: &BasicBlock) -> Option<usize> {
        let code = self.code();
        let last = code.insn(block.last);
        let tests_or_returns = last.op() == Insn::Return
            || (Insn::IfEqImm as u8..=Insn::IfLeImm as u8).contains(&(last.op() as u8));
        if !tests_or_returns || block.heads.is_some() || block.last.0 - block.first.0 > MAX_DUPLICATED {
            return None;
        }
        let mut slot = last.a();
        for insn in (block.first.0..block.last.0).rev().map(|index| code.insn(InsnIndex(index))) {
            if !matches!(insn.op(), Insn::Move | Insn::IAndImm) {
                return None;
            }
            if insn.a() == slot {
                slot = insn.bc().b_slot();
            }
        }
        Some(self.frame().number(slot))
    }

    fn visit(&mut self, id: BasicBlockId, block: &BasicBlock, edges: Vec<Edge>) {
        if edges.is_empty() || self.refusal.is_some() {
            return;
        }
        self.r.t.safepoint();
        self.frame_mut().block = id;
        self.merge(block.first, edges);
        if let Some(lp) = &block.heads {
            self.open_loop(id, lp);
        }
        if self.context.options.deopt_stress.is_some() && block.first != InsnIndex::ENTER {
            let state = self.state_before();
            self.r.act(Op::Stress, &[], state);
        }
        for index in (block.first.0..=block.last.0).map(InsnIndex) {
            if self.r.is_dead() {
                return;
            }
            self.frame_mut().move_to(index);
            self.r.graph.point = self.frame().point();
            self.instruction();
        }
        self.go_to(block.last.next());
    }

    fn merge(&mut self, at: InsnIndex, edges: Vec<Edge>) {
        let (paths, mut all): (Vec<Path>, Vec<Vec<Value>>) =
            edges.into_iter().map(|edge| (edge.path, edge.slots)).unzip();
        self.r.join(paths);
        if all.len() > 1 {
            let body = Rc::clone(&self.frame().body);
            let live = body.live().before(at);
            for number in 0..all[0].len() {
                all[0][number] = if live.has(number) {
                    self.r.phi(&all.iter().map(|slots| slots[number]).collect::<Args>())
                } else {
                    Value::NONE
                };
            }
        }
        self.frame_mut().slots = all.swap_remove(0);
        self.frame_mut().move_to(at);
    }

    fn open_loop(&mut self, block: BasicBlockId, lp: &Loop) {
        let state = self.state_before();
        self.r.act(Op::LoopEntry, &[], state);
        let Some(header) = self.r.open_loop(lp.trip_count) else { return };
        self.r.forget(Effect::Anything);
        let frame = self.frames.last_mut().expect("a method is being translated");
        let live = frame.body.live().before(frame.index);
        let numbers: Vec<usize> = lp
            .assigned
            .iter()
            .filter(|&number| live.has(number) && frame.slots[number] != Value::NONE)
            .collect();
        for &number in &numbers {
            frame.slots[number] =
                self.r.loop_phi(frame.slots[number], Stamp::any(self.r.kind(frame.slots[number])));
        }
        frame.loops.push(OpenLoop { block, header, numbers });
        frame.move_to(frame.index);
    }

    fn close_loop(&mut self, OpenLoop { block, header, numbers }: OpenLoop, blocks: &[BasicBlock]) {
        let edges = std::mem::take(&mut self.frame_mut().edges[block.0]);
        if edges.is_empty() || self.refusal.is_some() {
            return;
        }
        self.merge(blocks[block.0].first, edges);
        let inputs: Vec<Value> = numbers.iter().map(|&number| self.frame().slots[number]).collect();
        let fits = |(input, &phi): (&Value, &Value)| {
            input.some().is_some_and(|input| self.r.kind(input) == self.r.kind(phi))
        };
        if inputs.iter().zip(&self.r.graph[header].phis).all(fits) {
            self.r.close_loop(header, &inputs);
        } else {
            self.refuse(Refusal::IllTypedSlot);
        }
    }

    pub(super) fn go_to(&mut self, target: InsnIndex) {
        let Some(path) = self.r.suspend() else { return };
        let frame = self.frame_mut();
        let to = frame.flow.blocks[frame.block.0].successor(target).expect("the flow has every jump");
        frame.edges[to.0].push(Edge { path, slots: frame.slots.clone() });
    }

    /// Whether a successor that was taken `count` times of `total` is left to the interpreter.
    fn is_unreached(&self, target: InsnIndex, count: f32, total: f32) -> bool {
        count == 0.0
            && total >= MIN_SAMPLES
            && !self.compiles_all_branches
            && !self.frame().body.traps.has(target, Trap::Unreached)
    }

    fn follow(&mut self, path: Option<Path>, target: InsnIndex, is_unreached: bool) {
        self.r.resume(path);
        if is_unreached {
            self.require(Condition::Known(false), target);
        }
        self.go_to(target);
    }

    /// Unless the condition holds, the interpreter goes on at `otherwise`.
    fn require(&mut self, condition: Condition, otherwise: InsnIndex) {
        let frame = self.frames.last().expect("a method is being translated");
        self.r.guard(condition, Trap::Unreached, |r| frame.state_at(&mut r.graph, otherwise));
    }

    pub(super) fn branch(&mut self, condition: Condition, distance: i32) {
        let index = self.index();
        let frame = self.frame();
        let targets = [index.jump(distance), index.next()];
        if let Condition::Known(holds) = condition {
            self.go_to(if holds { targets[0] } else { targets[1] });
            return;
        }
        let counts = frame
            .body
            .profile
            .map_or([0.0; 2], |profile| profile.branch(index).map(|cell| cell.get() as f32));
        let total = counts[0] + counts[1];
        let unreached = [0, 1].map(|side| self.is_unreached(targets[side], counts[side], total));
        // The test of a loop stays a branch, so that the loop can be seen to be counted.
        if let Some(side) =
            (0..2).find(|&side| unreached[side] && !frame.flow.leaves_loop(frame.block, targets[side]))
        {
            self.require(condition.is(side == 1), targets[side]);
            self.go_to(targets[1 - side]);
            return;
        }
        let paths = self.r.branch(condition, (counts[0] + PRIOR_COUNT) / (total + 2.0 * PRIOR_COUNT));
        for (side, path) in paths.into_iter().enumerate() {
            self.follow(path, targets[side], unreached[side]);
        }
    }

    pub(super) fn switch(&mut self, key: Value, bc: Operands) {
        let table = self.code().switch(bc);
        let targets = successors(self.code(), self.index());
        let profile = self.frame().body.profile;
        let arrivals = |&target| {
            profile.and_then(|profile| profile.arrivals(target)).map_or(0.0, |cell| cell.get() as f32)
        };
        let counts: Vec<f32> = targets.iter().map(arrivals).collect();
        let total = if self.r.only(key).is_some() { 0.0 } else { counts.iter().sum() };
        let shares: Vec<f32> = counts
            .iter()
            .map(|count| (count + PRIOR_COUNT) / (total + PRIOR_COUNT * counts.len() as f32))
            .collect();
        let successor = |target| targets[..targets.len() - 1].binary_search(target).ok();
        let cases = table
            .keys
            .iter()
            .zip(&table.targets)
            .filter_map(|(&key, target)| Some((key, successor(target)? as u32)));
        let paths = self.r.switch(key, Cases(cases.collect()), &shares);
        for ((path, &target), count) in paths.into_iter().zip(&targets).zip(counts) {
            self.follow(path, target, self.is_unreached(target, count, total));
        }
    }

    pub(super) fn leave(&mut self, result: Option<Value>) {
        if self.frames.len() == 1 {
            self.r.act(Op::Return, result.as_slice(), None);
        } else if let Some(path) = self.r.suspend() {
            self.frame_mut().returns.push((path, result.unwrap_or(Value::NONE)));
        }
    }

    pub(super) fn throw(&mut self, exception: Value) {
        // Only the runtime can report a throw and its catch.
        if !self.r.t.runtime().reports_exceptions()
            && let Some((depth, to)) = self.handler_of(exception)
        {
            self.go_to_handler(depth, to, exception);
        } else {
            let state = self.state_across();
            self.r.act(Op::Throw, &[exception], state);
        }
    }

    pub(super) fn go_to_handler(&mut self, depth: usize, to: BasicBlockId, exception: Value) {
        self.dependencies.throws_silently = true;
        let frame = &mut self.frames[depth];
        let mut slots = frame.slots.clone();
        slots[frame.number(frame.body.code.first_operand())] = exception;
        if let Some(path) = self.r.suspend() {
            frame.edges[to.0].push(Edge { path, slots });
        }
    }

    /// The frame and the block that catch an exception, if they are in this code and can be told.
    fn handler_of(&mut self, exception: Value) -> Option<(usize, BasicBlockId)> {
        for (depth, frame) in self.frames.iter().enumerate().rev() {
            let code = frame.body.code;
            for handler in code.handlers_at(frame.index) {
                let catches = match handler.catch_type {
                    Some(class) => {
                        let class = ShapeRef(code.version().resolved_class(class)?.shape());
                        self.r.is(exception, class, false, Null::Absent)
                    }
                    None => Condition::Known(true),
                };
                match catches {
                    Condition::Known(true) => {
                        return Some((depth, frame.flow.blocks[frame.block.0].successor(handler.target)?));
                    }
                    Condition::Known(false) => {}
                    Condition::Open(..) => return None,
                }
            }
        }
        None
    }
}

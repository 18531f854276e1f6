//! Going through a method's parts: joins, loops, branches, returns and throws.

use std::rc::Rc;

use bromo_runtime::code::{InsnIndex, Op as Insn, Operands};

use super::Builder;
use super::flow::{Loop, Part, PartId, successors};
use super::frame::{Edge, Frame, OpenLoop};
use crate::code::sites::{ShapeRef, Trap};
use crate::opt::ir::{Args, Cases, Value};
use crate::opt::op::{Effect, Null, Op};
use crate::opt::reduce::{Condition, Path};
use crate::opt::stamp::Stamp;

/// A way that was never taken is left out once the other has been taken this often.
const EVIDENCE: f32 = 20.0;

impl Builder<'_, '_> {
    /// Gives the paths on which an inlined method returns, each with its result.
    pub(super) fn translate(&mut self, mut frame: Frame) -> Vec<(Path, Value)> {
        let flow = Rc::clone(&frame.flow);
        frame.edges[0].extend(self.r.suspend().map(|path| Edge { path, slots: frame.slots.clone() }));
        self.frames.push(frame);
        for (id, part) in (0..).map(PartId).zip(&flow.parts) {
            let mut edges = std::mem::take(&mut self.frame_mut().edges[id.0]);
            // An edge that decides what a tiny part does gets a copy of it, so that the test folds.
            if let Some(number) = self.deciding_slot(part).filter(|_| edges.len() > 1) {
                let decides = |edge: &mut Edge| {
                    edge.slots[number].some().is_some_and(|value| self.r.graph.constant(value).is_some())
                };
                for edge in edges.extract_if(.., decides).collect::<Vec<_>>() {
                    self.part(id, part, vec![edge]);
                }
            }
            self.part(id, part, edges);
        }
        for open in std::mem::take(&mut self.frame_mut().loops) {
            self.close_loop(open, &flow.parts);
        }
        self.frames.pop().expect("it was pushed").returns
    }

    fn deciding_slot(&self, part: &Part) -> Option<usize> {
        let (code, last) = (self.code(), self.code().insn(part.last));
        let ends_well = last.op() == Insn::Return
            || (Insn::IfEqImm as u8..=Insn::IfLeImm as u8).contains(&(last.op() as u8));
        (ends_well && part.heads.is_none() && part.last.0 - part.first.0 <= 2).then_some(())?;
        let mut slot = last.a();
        for insn in (part.first.0..part.last.0).rev().map(|index| code.insn(InsnIndex(index))) {
            matches!(insn.op(), Insn::Move | Insn::IAndImm).then_some(())?;
            slot = if insn.a() == slot { insn.bc().b_slot() } else { slot };
        }
        Some(self.frame().number(slot))
    }

    fn part(&mut self, id: PartId, part: &Part, edges: Vec<Edge>) {
        if edges.is_empty() || self.refusal.is_some() {
            return;
        }
        self.r.t.safepoint();
        self.frame_mut().part = id;
        self.merge(part.first, edges);
        if let Some(its) = &part.heads {
            self.open_loop(id, its);
        }
        if self.jit.stress.countdown().is_some() && part.first != InsnIndex::ENTER {
            let state = self.state_before();
            self.r.act(Op::Stress, &[], state);
        }
        for index in (part.first.0..=part.last.0).map(InsnIndex) {
            if self.r.is_dead() {
                return;
            }
            self.frame_mut().move_to(index);
            self.instruction();
        }
        self.go_to(part.last.next());
    }

    fn merge(&mut self, at: InsnIndex, edges: Vec<Edge>) {
        let (paths, mut all): (Vec<Path>, Vec<Vec<Value>>) =
            edges.into_iter().map(|edge| (edge.path, edge.slots)).unzip();
        self.r.join(paths);
        let body = Rc::clone(&self.frame().body);
        for number in (0..all[0].len()).take(if all.len() > 1 { usize::MAX } else { 0 }) {
            all[0][number] = match body.live().before(at).has(number) {
                true => self.r.phi(&all.iter().map(|slots| slots[number]).collect::<Args>()),
                false => Value::NONE,
            };
        }
        self.frame_mut().slots = all.swap_remove(0);
        self.frame_mut().move_to(at);
    }

    fn open_loop(&mut self, part: PartId, its: &Loop) {
        let state = self.state_before();
        self.r.act(Op::LoopEntry, &[], state);
        let Some(header) = self.r.open_loop(its.turns) else { return };
        self.r.forget(Effect::Anything);
        let frame = self.frames.last_mut().expect("a method is being translated");
        let live = frame.body.live().before(frame.index);
        let numbers: Vec<usize> = its
            .assigned
            .iter()
            .filter(|&number| live.has(number) && frame.slots[number] != Value::NONE)
            .collect();
        for &number in &numbers {
            frame.slots[number] =
                self.r.loop_phi(frame.slots[number], Stamp::any(self.r.kind(frame.slots[number])));
        }
        frame.loops.push(OpenLoop { part, header, numbers });
        frame.move_to(frame.index);
    }

    fn close_loop(&mut self, OpenLoop { part, header, numbers }: OpenLoop, parts: &[Part]) {
        let edges = std::mem::take(&mut self.frame_mut().edges[part.0]);
        if edges.is_empty() || self.refusal.is_some() {
            return;
        }
        self.merge(parts[part.0].first, edges);
        let inputs: Vec<Value> = numbers.iter().map(|&number| self.frame().slots[number]).collect();
        let fits = |(input, &phi): (&Value, &Value)| {
            input.some().is_some_and(|input| self.r.kind(input) == self.r.kind(phi))
        };
        if inputs.iter().zip(&self.r.graph[header].phis).all(fits) {
            self.r.close_loop(header, &inputs);
        } else {
            self.refuse("a slot changes its type in a loop");
        }
    }

    pub(super) fn go_to(&mut self, target: InsnIndex) {
        let Some(path) = self.r.suspend() else { return };
        let frame = self.frame_mut();
        let to = frame.flow.parts[frame.part.0].successor(target).expect("the flow has every jump");
        frame.edges[to.0].push(Edge { path, slots: frame.slots.clone() });
    }

    /// Whether a way that was taken `count` times of `total` is left to the interpreter.
    fn is_unreached(&self, target: InsnIndex, count: f32, total: f32) -> bool {
        count == 0.0
            && total >= EVIDENCE
            && !self.is_cautious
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
        let (index, frame) = (self.index(), self.frame());
        let targets = [index.jump(distance), index.next()];
        if let Condition::Known(holds) = condition {
            return self.go_to(targets[usize::from(!holds)]);
        }
        let counts = frame
            .body
            .profile
            .map_or([0.0; 2], |profile| profile.branch(index).map(|cell| cell.get() as f32));
        let total = counts[0] + counts[1];
        let unreached = [0, 1].map(|side| self.is_unreached(targets[side], counts[side], total));
        // The test of a loop stays a branch, so that the loop can be seen to be counted.
        if let Some(side) =
            (0..2).find(|&side| unreached[side] && !frame.flow.leaves_loop(frame.part, targets[side]))
        {
            self.require(condition.is(side == 1), targets[side]);
            return self.go_to(targets[1 - side]);
        }
        let paths = self.r.branch(condition, (counts[0] + 0.25) / (total + 0.5));
        for (side, path) in paths.into_iter().enumerate() {
            self.follow(path, targets[side], unreached[side]);
        }
    }

    pub(super) fn switch(&mut self, key: Value, bc: Operands) {
        let (table, targets) = (self.code().switch(bc), successors(self.code(), self.index()));
        let profile = self.frame().body.profile;
        let arrivals = |&target| {
            profile.and_then(|profile| profile.arrivals(target)).map_or(0.0, |cell| cell.get() as f32)
        };
        let counts: Vec<f32> = targets.iter().map(arrivals).collect();
        let total = if self.r.only(key).is_some() { 0.0 } else { counts.iter().sum() };
        let shares: Vec<f32> =
            counts.iter().map(|count| (count + 0.25) / (total + 0.25 * counts.len() as f32)).collect();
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
        let Some((depth, to)) = self.handler_of(exception) else {
            let state = self.state_across();
            return self.r.act(Op::Throw, &[exception], state);
        };
        self.go_to_handler(depth, to, exception);
    }

    pub(super) fn go_to_handler(&mut self, depth: usize, to: PartId, exception: Value) {
        let frame = &mut self.frames[depth];
        let mut slots = frame.slots.clone();
        slots[frame.number(frame.body.code.first_operand())] = exception;
        frame.edges[to.0].extend(self.r.suspend().map(|path| Edge { path, slots }));
    }

    /// The frame and the part that catch an exception, if they are in this code and can be told.
    fn handler_of(&mut self, exception: Value) -> Option<(usize, PartId)> {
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
                        return Some((depth, frame.flow.parts[frame.part.0].successor(handler.target)?));
                    }
                    Condition::Known(false) => {}
                    Condition::Open(..) => return None,
                }
            }
        }
        None
    }
}

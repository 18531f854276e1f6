//! Vectorising: a [main loop](super::main_loop) in which each lane of a vector does one iteration.
//!
//! The loop's nodes keep their order, and each is done for all lanes before the next. That is right if
//!
//! - the body is one block with no guard left in it, and the `int` counter steps by one,
//! - each access is an unordered one to a primitive array, at the counter plus an invariant,
//! - every other phi is an integer reduction that nothing else in the loop reads: the order of its terms is then free,
//!   which is not so for floating point, and
//! - no access depends on one that a later node makes in an earlier lane.
//!
//! The [plan] checks the first three. The last is tested at run time, and the main loop is skipped if it fails.
//! The main loop has no poll, so a long one goes in [strips].

mod plan;
mod strips;

use bromo_runtime::Width;
use rustc_hash::FxHashMap;

use super::analysis::{Induction, Loop};
use super::copier::Copier;
use super::main_loop;
use super::pass::{Input, Pass};
use crate::opt::ir::{Args, Value};
use crate::opt::op::{Access, Int, Kind, Lanes, Op, VECTOR_BYTES};
use crate::opt::stamp::Stamp;
use plan::{Plan, Role};

/// No counter is less than this, so a main loop with this limit never runs.
const NEVER: i32 = i32::MIN;

struct Vectorize;

pub fn start(input: &Input) -> Option<Box<dyn Pass>> {
    if input.has_loops() { Some(Box::new(Vectorize)) } else { None }
}

impl Pass for Vectorize {
    fn before_loop(&mut self, c: &mut Copier, lp: &Loop, inputs: &mut Args) -> Option<f32> {
        let induction = main_loop::counter_of(c, lp)?;
        let plan = Plan::of(c.old, c.live, lp, induction)?;
        let lanes = VECTOR_BYTES >> plan.lane.shift();
        c.set_value(induction.phi, inputs[lp.position_of(c.old, induction.phi)]);
        let limit = main_loop::limit(c, induction, lanes);
        let limit = limit_if_independent(c, &plan, lanes, limit);
        let is_long_enough = lp.trip_count(c.old) >= lanes as f32;
        if c.r.only(limit) == Some(NEVER.into()) || !is_long_enough {
            return None;
        }
        let mut vector_loop = VectorLoop { lp, induction, plan: &plan, lanes, vectors: FxHashMap::default() };
        if vector_loop.fits_one_strip(c, limit, inputs) {
            vector_loop.emit(c, limit, inputs)?;
        } else {
            vector_loop.emit_in_strips(c, limit, inputs)?;
        }
        Some(main_loop::post_trip_count(c, lp, lanes))
    }
}

/// The test of dependences: gives `limit`, or [`NEVER`] if a store and another access come within a vector of each
/// other in the wrong order. All indices step by one, so their distances in the first iteration hold in all.
fn limit_if_independent(c: &mut Copier, plan: &Plan, lanes: i64, mut limit: Value) -> Value {
    let old = c.old;
    let mut accesses: Vec<(Value, Access)> = Vec::new();
    for (node, role) in plan.nodes(old) {
        match old[node].op {
            Op::Load(access) | Op::Store(access) => accesses.push((node, access)),
            _ if role == Role::Index => c.compute_here(node),
            _ => {}
        }
    }
    for (position, &(first, a)) in accesses.iter().enumerate() {
        for &(second, b) in &accesses[position + 1..] {
            if a.alias != b.alias || matches!((old[first].op, old[second].op), (Op::Load(_), Op::Load(_))) {
                continue;
            }
            let arrays = [first, second].map(|node| c.value(old[old[node].args[0]].args[0]));
            let indices = [first, second].map(|node| c.value(old[node].args[1]));
            // The order is wrong if the second access is 1 to `lanes - 1` elements ahead of the first.
            let r = &mut c.r;
            let apart = r.int(Int::Sub, indices[1], indices[0]);
            let ahead = r.int_by(Int::Add, apart, (i64::from(b.offset - a.offset) >> a.width.shift()) - 1);
            let reach = r.word(lanes as i32 - 1);
            let never = r.word(NEVER);
            let is_near = r.below(ahead, reach);
            let is_same_array = r.equal(arrays[0], arrays[1]);
            let if_same_array = r.select(is_near, never, limit);
            limit = r.select(is_same_array, if_same_array, limit);
        }
    }
    limit
}

/// The main loop in the course of being made.
struct VectorLoop<'a> {
    lp: &'a Loop,
    induction: Induction,
    plan: &'a Plan,
    lanes: i64,
    /// The vector that stands for each scalar of the old graph.
    vectors: FxHashMap<Value, Value>,
}

impl VectorLoop<'_> {
    /// Makes vectors of the invariant operands, and the first vector of each reduction.
    fn broadcast_inputs(&mut self, c: &mut Copier, inputs: &[Value]) {
        let old = c.old;
        for (node, _) in self.plan.nodes(old).filter(|&(_, role)| role != Role::Index) {
            for (position, &arg) in old[node].args.iter().enumerate() {
                if !stays_scalar(old[node].op, position) && !self.lp.defines(old, arg) {
                    let scalar = c.value(arg);
                    self.vectors.insert(arg, vector_node(c, Lanes::Broadcast, self.plan.lane, &[scalar]));
                }
            }
        }
        for (phi, op) in self.plan.reductions(old) {
            // The first value is combined with the lanes after the loop. The idempotent operations may also see it here.
            let neutral = match op {
                Int::Add | Int::Xor => c.r.constant(old[phi].kind, 0),
                _ => inputs[self.lp.position_of(old, phi)],
            };
            self.vectors.insert(phi, vector_node(c, Lanes::Broadcast, self.plan.lane, &[neutral]));
        }
    }

    /// Makes the loop, and changes `inputs` to what the post loop begins with. `None` if control cannot be here.
    fn emit(&mut self, c: &mut Copier, limit: Value, inputs: &mut Args) -> Option<()> {
        self.broadcast_inputs(c, inputs);
        let (old, lp, plan) = (c.old, self.lp, self.plan);
        let trip_count = main_loop::trip_count(c, lp, self.lanes);
        let header = c.open_header(lp, trip_count)?;
        let counter_position = lp.position_of(old, self.induction.phi);
        let first = inputs[counter_position];
        let counter = c.r.loop_phi(first, Stamp::range(c.r.stamp(first).low, i32::MAX.into()));
        c.set_value(self.induction.phi, counter);
        for (phi, _) in plan.reductions(old) {
            let accumulator = c.r.loop_phi(self.vectors[&phi], Stamp::any(Kind::Vector));
            self.vectors.insert(phi, accumulator);
        }

        let exit = main_loop::test_counter(c, self.induction, limit, trip_count);
        for (node, role) in plan.nodes(old) {
            if role == Role::Index {
                c.compute_here(node);
            } else {
                c.stand_for(node);
                let vector = if c.r.is_dead() { Value::NONE } else { self.vector_of(c, node) };
                self.vectors.insert(node, vector);
            }
        }
        let mut next = Args::new();
        next.push(c.r.int_by(Int::Add, counter, self.lanes));
        next.extend(plan.reductions(old).map(|(phi, _)| self.vectors[&old[phi].args[1]]));
        c.r.close_loop(header, &next);

        c.r.resume(exit);
        inputs[counter_position] = counter;
        for (phi, op) in plan.reductions(old) {
            let reduced =
                c.r.make(Op::Lanes(Lanes::Reduce(op), plan.lane), old[phi].kind, &[self.vectors[&phi]]);
            let position = lp.position_of(old, phi);
            inputs[position] = c.r.int(op, inputs[position], reduced);
        }
        c.r.act(Op::EndVectors, &[], None);
        Some(())
    }

    fn vector_of(&self, c: &mut Copier, old: Value) -> Value {
        let node = &c.old[old];
        let op = match node.op {
            Op::Unary(_) => return self.vectors[&node.args[0]],
            Op::Load(access) => Lanes::Load(access),
            Op::Store(access) => Lanes::Store(access),
            Op::Int(op) => Lanes::Int(op),
            Op::Float(op) => Lanes::Float(op),
            op => unreachable!("{op:?} is not planned"),
        };
        let mut args = Args::new();
        for (position, &arg) in node.args.iter().enumerate() {
            args.push(if stays_scalar(node.op, position) { c.value(arg) } else { self.vectors[&arg] });
        }
        vector_node(c, op, self.plan.lane, &args)
    }
}

/// Whether the argument at this position is part of an address, or a shift's count.
fn stays_scalar(op: Op, position: usize) -> bool {
    match op {
        Op::Load(_) | Op::Store(_) => position < 2,
        Op::Int(op) => op.is_shift() && position == 1,
        _ => false,
    }
}

fn vector_node(c: &mut Copier, op: Lanes, lane: Width, args: &[Value]) -> Value {
    let kind = if matches!(op, Lanes::Store(_)) { Kind::Void } else { Kind::Vector };
    // Each lane does an iteration that the loop would have done, so the needs of its accesses hold.
    c.r.inheriting(|r| r.make(Op::Lanes(op, lane), kind, args))
}

//! Vectorising a loop that goes straight through arrays, with no check left in it.
//!
//! The vector loop has no poll: it ends within one pass over an array.

use bromo_runtime::Width;
use rustc_hash::FxHashMap;

use super::copier::Copier;
use super::induction::Induction;
use super::loops::Loop;
use crate::opt::ir::{Args, Graph, Value};
use crate::opt::op::{Access, Float, Int, Kind, Lanes, Op, Unary, VECTOR_BYTES};
use crate::opt::stamp::Stamp;

/// What a node of the loop becomes.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The counter, plus something that does not change.
    Index,
    Vector,
    /// A phi that gathers a result, or the node that adds to it.
    Gathers(Int),
}

struct Plan {
    lane: Width,
    roles: FxHashMap<Value, Role>,
    /// In order, without the phis.
    nodes: Vec<Value>,
}

fn access_of(graph: &Graph, node: Value) -> Option<Access> {
    if let Op::Load(access) | Op::Store(access) = graph[node].op { Some(access) } else { None }
}

/// Whether lanes of this width give the low bits of the result. Narrow ones have no more than those.
fn suits(op: Int, lane: Width) -> bool {
    match op {
        Int::Add | Int::Sub | Int::And | Int::Or | Int::Xor => true,
        Int::Mul => matches!(lane, Width::Short | Width::Word),
        Int::Shl => lane != Width::Byte,
        Int::Ushr => matches!(lane, Width::Word | Width::Wide),
        Int::Shr | Int::Min | Int::Max => lane == Width::Word,
        _ => false,
    }
}

impl Copier<'_, '_, '_> {
    fn plan(&self, its: &Loop, induction: Induction) -> Option<Plan> {
        let old = self.old;
        (its.blocks.len() == 2 && induction.step == 1 && old[induction.phi].kind == Kind::Word)
            .then_some(())?;
        let is_work =
            |&node: &Value| self.live.has(node) && !matches!(old[node].op, Op::Poll | Op::If | Op::Goto);
        let nodes: Vec<Value> = its.nodes(old).filter(is_work).collect();
        let mut roles = FxHashMap::from_iter([(induction.phi, Role::Index)]);
        // Whatever is stored or gathered fills the lanes exactly.
        let mut widths: Vec<u8> = nodes
            .iter()
            .filter(|&&node| matches!(old[node].op, Op::Store(_)))
            .filter_map(|&node| Some(access_of(old, node)?.width.shift()))
            .collect();
        for phi in self.live.among(&old[its.header].phis).filter(|&phi| phi != induction.phi) {
            let next = old[phi].args[1];
            let Op::Int(op @ (Int::Add | Int::And | Int::Or | Int::Xor | Int::Min | Int::Max)) = old[next].op
            else {
                return None;
            };
            (old[next].args.iter().filter(|&&arg| arg == phi).count() == 1).then_some(())?;
            roles.extend([(phi, Role::Gathers(op)), (next, Role::Gathers(op))]);
            widths.push(if old[phi].kind == Kind::Wide { 3 } else { 2 });
        }
        let shift = *widths.first().filter(|&first| widths.iter().all(|other| other == first))?;
        let lane = [Width::Byte, Width::Short, Width::Word, Width::Wide][usize::from(shift)];

        let mut reads = false;
        for &value in &nodes {
            let node = &old[value];
            let role = |arg: &Value| roles.get(arg).copied();
            let is_fixed = |arg: &Value| !its.defines(old, *arg);
            let is_data = |arg: &Value| {
                (role(arg) == Some(Role::Vector) || is_fixed(arg)) && old[*arg].kind == Kind::of(lane)
            };
            let is_walk = |access: Access, args: &[Value]| {
                let is_plain = access.width != Width::Reference && access.width.shift() <= shift;
                is_plain
                    && matches!(args, [pointer, index] if is_fixed(pointer) && role(index) == Some(Role::Index))
            };
            let found = match (node.op, &*node.args) {
                (Op::Int(op), args) if role(&value).is_some() => {
                    // One side is the phi's own. Were the other a phi too, the lanes could not be kept apart.
                    let is_own = |arg: &Value| {
                        old[*arg].op == Op::Phi && role(arg).is_some() && old[*arg].args[1] == value
                    };
                    let gathers =
                        matches!(args, [a, b] if is_own(a) && is_data(b) || is_data(a) && is_own(b));
                    (suits(op, lane) && gathers).then_some(Role::Gathers(op))?
                }
                (Op::Int(Int::Add | Int::Sub), [a, b]) if role(a) == Some(Role::Index) && is_fixed(b) => {
                    Role::Index
                }
                (Op::Int(Int::Add), [a, b]) if is_fixed(a) && role(b) == Some(Role::Index) => Role::Index,
                (Op::Load(access), args) if is_walk(access, args) => {
                    reads = true;
                    Role::Vector
                }
                (Op::Store(access), [place @ .., stored]) if is_walk(access, place) && is_data(stored) => {
                    reads = true;
                    Role::Vector
                }
                (Op::Unary(Unary::Widen), [a]) if lane == Width::Wide && role(a) == Some(Role::Vector) => {
                    Role::Vector
                }
                (Op::Unary(Unary::Narrow(width)), [a]) if width.shift() >= shift && is_data(a) => {
                    Role::Vector
                }
                (Op::Int(op), [a, b])
                    if op.is_shift() && suits(op, lane) && is_data(a) && old.constant(*b).is_some() =>
                {
                    Role::Vector
                }
                (Op::Int(op), args) if !op.is_shift() && suits(op, lane) && args.iter().all(is_data) => {
                    Role::Vector
                }
                (Op::Float(op), args)
                    if shift >= 2 && node.kind == Kind::of(lane) && args.iter().all(is_data) =>
                {
                    (!matches!(op, Float::Rem | Float::Resize | Float::FromInt | Float::ToInt))
                        .then_some(Role::Vector)?
                }
                _ => return None,
            };
            roles.insert(value, found);
        }
        reads.then_some(Plan { lane, roles, nodes })
    }

    /// Makes `limit` the least number if a turn could depend on one that is done at the same time.
    fn limit_if_independent(&mut self, plan: &Plan, count: i64, mut limit: Value) -> Value {
        let old = self.old;
        plan.nodes
            .iter()
            .filter(|node| plan.roles[node] == Role::Index)
            .for_each(|&node| self.compute_here(node));
        let accesses: Vec<(Value, Access)> =
            plan.nodes.iter().filter_map(|&node| Some((node, access_of(old, node)?))).collect();
        for (place, &(first, a)) in accesses.iter().enumerate() {
            for &(second, b) in accesses[place + 1..].iter().filter(|(_, b)| b.alias == a.alias) {
                let [arrays, indices] = [
                    |graph: &Graph, node: Value| graph[graph[node].args[0]].args[0],
                    |graph: &Graph, node: Value| graph[node].args[1],
                ]
                .map(|part: fn(&Graph, Value) -> Value| {
                    [first, second].map(|node| self.value(part(old, node)))
                });
                if matches!((old[first].op, old[second].op), (Op::Load(_), Op::Load(_))) {
                    continue;
                }
                // It does harm if the second access of one turn touches what the first of a later turn does.
                let r = &mut self.r;
                let apart = r.int(Int::Sub, indices[1], indices[0]);
                let ahead =
                    r.int_by(Int::Add, apart, (i64::from(b.offset - a.offset) >> a.width.shift()) - 1);
                let (reach, never) = (r.word(count as i32 - 1), r.word(i32::MIN));
                let (is_near, is_same) = (r.below(ahead, reach), r.equal(arrays[0], arrays[1]));
                let if_same = r.select(is_near, never, limit);
                limit = r.select(is_same, if_same, limit);
            }
        }
        limit
    }

    fn lanes(&mut self, op: Lanes, lane: Width, args: &[Value]) -> Value {
        let kind = if matches!(op, Lanes::Store(_)) { Kind::Void } else { Kind::Vector };
        // Each lane does a turn that the loop would have done.
        self.r.inheriting(|r| r.make(Op::Lanes(op, lane), kind, args))
    }

    pub fn vectorize(&mut self, its: &Loop, induction: Induction, inputs: &mut Args) -> Option<i64> {
        let (old, plan) = (self.old, self.plan(its, induction)?);
        let (lane, phis) = (plan.lane, &old[its.header].phis);
        let count = VECTOR_BYTES >> lane.shift();
        let place_of =
            |phi: Value| phis.iter().position(|&other| other == phi).expect("the phi is the loop's");
        let first = inputs[place_of(induction.phi)];
        self.values[induction.phi.index()] = first;
        let limit = self.nearer_limit(induction, count);
        let limit = self.limit_if_independent(&plan, count, limit);
        (self.r.only(limit) != Some(i32::MIN.into()) && its.turns(old) >= count as f32).then_some(())?;

        let mut vectors = FxHashMap::<Value, Value>::default();
        for &node in plan.nodes.iter().filter(|node| plan.roles[node] != Role::Index) {
            let data = match old[node].op {
                Op::Load(_) => &[][..],
                Op::Store(_) => &old[node].args[2..],
                Op::Int(op) if op.is_shift() => &old[node].args[..1],
                _ => &old[node].args[..],
            };
            for &fixed in data.iter().filter(|&&arg| !its.defines(old, arg)) {
                let scalar = self.value(fixed);
                vectors.insert(fixed, self.lanes(Lanes::Fill, lane, &[scalar]));
            }
        }
        let gathering = self
            .live
            .among(phis)
            .filter_map(|phi| if let Role::Gathers(op) = plan.roles[&phi] { Some((phi, op)) } else { None });
        let gathering: Vec<(Value, Int)> = gathering.collect();
        for &(phi, op) in &gathering {
            // The other operations do not mind seeing the first value in every lane.
            let start = if matches!(op, Int::Add | Int::Xor) {
                self.r.constant(old[phi].kind, 0)
            } else {
                inputs[place_of(phi)]
            };
            vectors.insert(phi, self.lanes(Lanes::Fill, lane, &[start]));
        }

        let turns = (its.turns(old) / count as f32).max(2.0);
        let header = self.r.open_loop(turns)?;
        its.effects.iter().for_each(|&effect| self.r.forget(effect));
        let counter = self.r.loop_phi(first, Stamp::range(self.r.stamp(first).low, i32::MAX.into()));
        self.values[induction.phi.index()] = counter;
        gathering.iter().for_each(|&(phi, _)| {
            _ = vectors.insert(phi, self.r.loop_phi(vectors[&phi], Stamp::any(Kind::Vector)))
        });
        let outside = self.test_counter(induction, limit, turns);
        for &node in &plan.nodes {
            match plan.roles[&node] {
                Role::Index => self.compute_here(node),
                _ if self.r.is_dead() => _ = vectors.insert(node, Value::NONE),
                _ => _ = vectors.insert(node, self.vector_of(node, lane, &vectors)),
            }
        }
        let next = [self.r.int_by(Int::Add, counter, count)]
            .into_iter()
            .chain(gathering.iter().map(|&(phi, _)| vectors[&old[phi].args[1]]));
        self.r.close_loop(header, &next.collect::<Args>());

        self.r.resume(outside);
        inputs[place_of(induction.phi)] = counter;
        for (phi, op) in gathering {
            let gathered = self.r.make(Op::Lanes(Lanes::Fold(op), lane), old[phi].kind, &[vectors[&phi]]);
            inputs[place_of(phi)] = self.r.int(op, inputs[place_of(phi)], gathered);
        }
        self.r.act(Op::EndVectors, &[], None);
        Some(count)
    }

    fn vector_of(&mut self, old: Value, lane: Width, vectors: &FxHashMap<Value, Value>) -> Value {
        let node = &self.old[old];
        let (op, scalars) = match node.op {
            Op::Unary(_) => return vectors[&node.args[0]],
            Op::Load(access) => (Lanes::Load(access), 0..2),
            Op::Store(access) => (Lanes::Store(access), 0..2),
            Op::Int(op) => (Lanes::Int(op), if op.is_shift() { 1..2 } else { 0..0 }),
            Op::Float(op) => (Lanes::Float(op), 0..0),
            op => unreachable!("{op:?} is not planned"),
        };
        let args = node
            .args
            .iter()
            .enumerate()
            .map(|(place, arg)| if scalars.contains(&place) { self.value(*arg) } else { vectors[arg] });
        let args: Args = args.collect();
        self.lanes(op, lane, &args)
    }
}

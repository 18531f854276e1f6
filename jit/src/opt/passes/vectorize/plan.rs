//! Whether a loop can be vectorised, and what each of its nodes becomes.

use bromo_runtime::Width;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::opt::ir::{Graph, Value};
use crate::opt::op::{Access, Float, Int, Kind, Op, Order, Unary};
use crate::opt::passes::analysis::{Induction, Liveness, Loop};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The counter plus an invariant. It stays a scalar: the index of the first lane.
    Index,
    Vector,
    /// A phi that accumulates a result by this operation, or the node that updates it.
    Reduction(Int),
}

pub struct Plan {
    pub lane: Width,
    /// It comes before all work of an iteration, so its frame state needs only the phis and invariants.
    pub poll: Value,
    /// The live phis and nodes of the loop, in their order. Control flow and the poll are left out.
    roles: IndexMap<Value, Role, FxBuildHasher>,
}

/// Whether there is such an operation on lanes of this width. In a narrow lane only the low bits of a value are kept,
/// so the low bits of the result must depend on no others.
fn has_lane_form(op: Int, lane: Width) -> bool {
    match op {
        Int::Add | Int::Sub | Int::And | Int::Or | Int::Xor => true,
        Int::Mul => matches!(lane, Width::Short | Width::Word),
        Int::Shl => lane != Width::Byte,
        Int::Ushr => matches!(lane, Width::Word | Width::Wide),
        Int::Shr | Int::Min | Int::Max => lane == Width::Word,
        _ => false,
    }
}

/// The operation by which each iteration updates a phi, if it is associative and commutative.
fn reduction_of(graph: &Graph, phi: Value) -> Option<Int> {
    let next = &graph[graph[phi].args[1]];
    let Op::Int(op @ (Int::Add | Int::And | Int::Or | Int::Xor | Int::Min | Int::Max)) = next.op else {
        return None;
    };
    let uses = next.args.iter().filter(|&&arg| arg == phi).count();
    (uses == 1).then_some(op)
}

impl Plan {
    pub fn of(graph: &Graph, live: &Liveness, lp: &Loop, induction: Induction) -> Option<Plan> {
        if lp.blocks.len() != 2 || induction.step != 1 || graph[induction.phi].kind != Kind::Word {
            return None;
        }
        let is_live = |&node: &Value| live.has(node) && !matches!(graph[node].op, Op::If | Op::Goto);
        let poll = lp.nodes(graph).find(is_live).filter(|&first| graph[first].op == Op::Poll)?;
        let nodes = lp.nodes(graph).filter(is_live).filter(|&node| graph[node].op != Op::Poll);

        let mut roles = IndexMap::from_iter([(induction.phi, Role::Index)]);
        // Whatever is stored or reduced must fill the lanes exactly.
        let mut shifts = Vec::new();
        for phi in live.among(&graph[lp.header].phis).filter(|&phi| phi != induction.phi) {
            roles.insert(phi, Role::Reduction(reduction_of(graph, phi)?));
            shifts.push(if graph[phi].kind == Kind::Wide { Width::Wide } else { Width::Word }.shift());
        }
        for node in nodes.clone() {
            if let Op::Store(access) = graph[node].op {
                shifts.push(access.width.shift());
            }
        }
        let shift = *shifts.first()?;
        if shifts.iter().any(|&other| other != shift) {
            return None;
        }

        let lane = [Width::Byte, Width::Short, Width::Word, Width::Wide][usize::from(shift)];
        let mut plan = Plan { lane, poll, roles };
        for node in nodes {
            let role = plan.classify(graph, lp, node)?;
            plan.roles.insert(node, role);
        }
        // Without one, all lanes would hold the same.
        let has_access =
            plan.nodes(graph).any(|(node, _)| matches!(graph[node].op, Op::Load(_) | Op::Store(_)));
        has_access.then_some(plan)
    }

    /// In order, without the phis.
    pub fn nodes(&self, graph: &Graph) -> impl Iterator<Item = (Value, Role)> {
        self.roles.iter().map(|(&node, &role)| (node, role)).filter(|&(node, _)| graph[node].op != Op::Phi)
    }

    /// The phis that accumulate a result, each with its operation.
    pub fn reductions(&self, graph: &Graph) -> impl Iterator<Item = (Value, Int)> {
        self.roles.iter().filter_map(|(&node, &role)| match role {
            Role::Reduction(op) if graph[node].op == Op::Phi => Some((node, op)),
            _ => None,
        })
    }

    /// The role of a node whose arguments have theirs, or `None` if it has no vector form.
    fn classify(&self, graph: &Graph, lp: &Loop, value: Value) -> Option<Role> {
        let node = &graph[value];
        let lane = self.lane;
        let has_role = |arg: &Value, role: Role| self.roles.get(arg) == Some(&role);
        let is_invariant = |arg: &Value| !lp.defines(graph, *arg);
        let is_data = |arg: &Value| {
            (has_role(arg, Role::Vector) || is_invariant(arg)) && graph[*arg].kind == Kind::of(lane)
        };
        let is_contiguous = |access: Access, address: &[Value]| {
            node.op.order() == Order::Relaxed
                && access.width != Width::Reference
                && access.width.shift() <= lane.shift()
                && matches!(address, [pointer, index] if is_invariant(pointer) && has_role(index, Role::Index))
        };

        if let Some((phi, op)) = self.reductions(graph).find(|&(phi, _)| graph[phi].args[1] == value) {
            // The other operand must not be a reduction too, since lanes hold only partial results.
            let other = node.args.iter().find(|&&arg| arg != phi)?;
            return (has_lane_form(op, lane) && is_data(other)).then_some(Role::Reduction(op));
        }
        let is_index = match (node.op, &*node.args) {
            (Op::Int(Int::Add | Int::Sub), [a, b]) if has_role(a, Role::Index) => is_invariant(b),
            (Op::Int(Int::Add), [a, b]) => is_invariant(a) && has_role(b, Role::Index),
            _ => false,
        };
        if is_index {
            return Some(Role::Index);
        }
        let is_vector = match (node.op, &*node.args) {
            (Op::Load(access), address) => is_contiguous(access, address),
            (Op::Store(access), [address @ .., stored]) => is_contiguous(access, address) && is_data(stored),
            // A vector load has extended each element already.
            (Op::Unary(Unary::Widen), [a]) => lane == Width::Wide && has_role(a, Role::Vector),
            // It changes no bit that a lane keeps.
            (Op::Unary(Unary::Narrow(width)), [a]) => width.shift() >= lane.shift() && is_data(a),
            (Op::Int(op), [a, count]) if op.is_shift() => {
                has_lane_form(op, lane) && is_data(a) && graph.constant(*count).is_some()
            }
            (Op::Int(op), args) => has_lane_form(op, lane) && args.iter().all(is_data),
            (Op::Float(Float::Rem | Float::Resize | Float::FromInt | Float::ToInt), _) => false,
            (Op::Float(_), args) => {
                matches!(lane, Width::Word | Width::Wide)
                    && node.kind == Kind::of(lane)
                    && args.iter().all(is_data)
            }
            _ => false,
        };
        is_vector.then_some(Role::Vector)
    }
}

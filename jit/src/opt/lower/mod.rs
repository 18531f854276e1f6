//! Instruction selection: from the finished graph to the back end's [`lir`].
//!
//! Each live node becomes at most one instruction, in the same block and order. A test becomes part of each of its
//! users. The target's signature for the chosen operation says which constants are immediates, which load may be
//! folded into it, and what the register allocator must provide.

mod arithmetic;
mod classes;
mod control;
mod memory;
mod operands;
mod states;
#[cfg(test)]
mod tests;
mod uses;
mod verify;

use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::stack::{Position, Slot};

use super::Positions;
use super::constants::{ObjectLocation, ObjectLocations};
use super::ir::{BlockId, Graph, Value};
use super::op::{Kind, Op};
use super::passes::{Liveness, Loops};
use crate::backend::lir::{self, Constant, Function, Origin, VReg};
use crate::backend::target::{Class, Target};
use classes::Classes;
use memory::PendingLoad;
use uses::UseCounts;

/// What lowering needs besides the graph.
pub struct Context<'c> {
    pub target: &'c Target,
    pub locations: &'c ObjectLocations,
    pub positions: &'c Positions,
    /// The slots from this one up belong to the frame when the code is entered.
    pub entry_floor: Slot,
    /// Whether the null check of an instruction may be left to a signal.
    pub allows_implicit_null_check: &'c dyn Fn(&'static Code, InsnIndex) -> bool,
    /// The address of the counter for [`Op::Stress`].
    pub stress_counter: Option<i32>,
    /// Hold each instruction to its node.
    pub verify: bool,
}

struct Lowering<'c> {
    context: &'c Context<'c>,
    graph: &'c Graph,
    classes: Classes,
    use_counts: UseCounts,
    out: Function,
    vregs: Vec<Option<VReg>>,
    states: Vec<Option<lir::StateId>>,
    /// For each translated state that is a caller: its position, as all code shares it.
    kept_positions: Vec<Option<&'static Position>>,
    /// The constant for dead slots.
    zero: VReg,
    /// What [`Lowering::new_object`] is at the end of each block that is done.
    new_at_ends: Vec<Option<Value>>,

    // These are about the node that is being lowered.
    node: Value,
    /// A small object that has been made since the last safepoint, on every path.
    new_object: Option<Value>,
    pending_load: Option<PendingLoad>,
}

pub fn lower(graph: &Graph, context: &Context) -> Function {
    let live = Liveness::of(graph);
    let mut out = Function::new(context.entry_floor);
    out.values.reserve(graph.nodes.len());
    out.instructions.reserve(graph.blocks.iter().map(|block| block.nodes.len()).sum());
    let zero = out.add_value(lir::Kind::Word, Class::General, Origin::Constant(Constant::Bits(0)));
    let mut lowering = Lowering {
        context,
        graph,
        classes: Classes::of(graph, &live),
        use_counts: UseCounts::of(graph, &live),
        out,
        vregs: vec![None; graph.nodes.len()],
        states: vec![None; graph.states.len()],
        kept_positions: Vec::new(),
        zero,
        new_at_ends: Vec::with_capacity(graph.blocks.len()),
        node: Value::NONE,
        new_object: None,
        pending_load: None,
    };
    for block in graph.block_ids() {
        lowering.block(block, &live);
    }
    let mut function = lowering.out;
    // An inner loop comes after those around it.
    for (index, its) in (0..).zip(&Loops::of(graph).all) {
        for block in &its.blocks {
            function.blocks[block.index()].innermost_loop = Some(lir::LoopId(index));
        }
        function.loops.push(lir::Loop { blocks: its.blocks.iter().copied().map(block_id).collect() });
    }
    function
}

fn block_id(block: BlockId) -> lir::BlockId {
    lir::BlockId(block.0)
}

fn kind(kind: Kind) -> lir::Kind {
    match kind {
        Kind::Word => lir::Kind::Word,
        Kind::Wide => lir::Kind::Wide,
        Kind::Ref => lir::Kind::Ref,
        Kind::Pointer => lir::Kind::Pointer,
        Kind::Vector => lir::Kind::Vector,
        Kind::Void | Kind::Test => unreachable!("no register holds {kind:?}"),
    }
}

impl Lowering<'_> {
    fn constant(&self, value: Value) -> Option<Constant> {
        match self.graph[value].op {
            Op::Const(bits) => Some(Constant::Bits(bits)),
            Op::Object(id) => Some(match self.context.locations.of(id) {
                ObjectLocation::Fixed(reference) => Constant::Bits(reference.0.into()),
                ObjectLocation::Cell(cell) => Constant::Cell(cell.0 as u32),
            }),
            _ => None,
        }
    }

    /// A value gets its virtual register when it is first named, which for a phi's input may be before its node.
    fn vreg(&mut self, value: Value) -> VReg {
        if let Some(known) = self.vregs[value.index()] {
            return known;
        }
        let node = &self.graph[value];
        let origin = match node.op {
            Op::Param(slot) => Origin::Parameter(slot),
            Op::Virtual => Origin::Virtual,
            _ => self.constant(value).map_or(Origin::Computed, Origin::Constant),
        };
        let vreg = self.out.add_value(kind(node.kind), self.classes.of_value(value), origin);
        self.vregs[value.index()] = Some(vreg);
        if let Some(keeper) = self.graph.keeper_of(value) {
            self.out.values[vreg.index()].keeper = Some(self.vreg(keeper));
        }
        vreg
    }

    fn block(&mut self, block: BlockId, live: &Liveness) {
        let graph = self.graph;
        let mut phis = Vec::new();
        for (index, phi) in (0..).zip(live.among(&graph[block].phis)) {
            let result = self.vreg(phi);
            self.out.values[result.index()].origin = Origin::Phi(block_id(block), index);
            phis.push(lir::Phi {
                result,
                inputs: graph[phi].args.iter().map(|&input| self.vreg(input)).collect(),
            });
        }
        // Nothing is known yet of the way back into a loop's header.
        let mut incoming =
            graph[block].predecessors.iter().map(|from| *self.new_at_ends.get(from.index())?);
        let first = incoming.next().flatten();
        self.new_object = first.filter(|_| incoming.all(|other| other == first));

        let start = self.out.instructions.len() as u32;
        for node in live.among(&graph[block].nodes) {
            self.node = node;
            self.lower_node(block);
        }
        self.new_at_ends.push(self.new_object);
        // A jump is added when its target is reached, so its own point says nothing. It counts for what has run before.
        if graph.last(block).op == Op::Goto {
            let (last, before) = (self.out.instructions.len() - 1, graph[block].predecessors.first());
            let end = match before {
                Some(from) if last == start as usize => {
                    self.out.blocks[from.index()].instructions.end as usize
                }
                _ => last,
            };
            self.out.instructions[last].point = self.out.instructions[end.saturating_sub(1)].point;
        }
        self.out.blocks.push(lir::Block {
            phis,
            instructions: start..self.out.instructions.len() as u32,
            predecessors: graph[block].predecessors.iter().copied().map(block_id).collect(),
            successors: graph[block].successors.iter().copied().map(block_id).collect(),
            frequency: graph[block].frequency,
            innermost_loop: None,
        });
    }

    fn lower_node(&mut self, block: BlockId) {
        let node = &self.graph[self.node];
        match (node.op, &*node.args) {
            (Op::Param(_) | Op::LoopEntry, _) => {}
            (Op::Int(op), &[a, b]) => self.int(op, a, b),
            (Op::Unary(op), &[a]) => self.unary(op, a),
            (Op::Float(op), args) => self.float(op, args),
            (Op::Compare, args) => self.emit(lir::Op::CompareLongs, args),
            (Op::FloatCompare(nan), args) => self.emit(lir::Op::CompareFloats(nan), args),
            (Op::Select, &[test, then, otherwise]) => self.select(test, then, otherwise),
            (Op::Lanes(op, lane), args) => self.lanes(op, lane, args),
            (Op::EndVectors, _) => self.emit(lir::Op::EndVectors, &[]),
            (Op::Consume, args) => self.emit(lir::Op::Consume, args),
            (Op::Metadata(metadata), &[of]) => self.metadata(metadata, of),
            (Op::Selection, args) => self.emit(lir::Op::CallLeaf(lir::Leaf::Selection), args),
            (Op::New(_) | Op::NewArray(_) | Op::Lock | Op::Unlock | Op::IdentityHash | Op::Poll, args) => {
                self.with_slow_path(node.op, args);
            }
            (Op::Call(callee), args) => self.call(callee, args),
            (Op::Guard(expected, trap), &[test]) => self.guard(test, expected, trap),
            (Op::Assert(expected), &[test]) => self.assert(test, expected),
            (Op::Stress, _) => self.stress(),
            (Op::Goto | Op::If | Op::Switch(_) | Op::Return | Op::Throw | Op::Exit(_), args) => {
                self.end_block(block, node.op, args);
            }
            (op, args) => self.access(op, args),
        }
    }
}

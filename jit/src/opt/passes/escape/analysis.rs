//! Which allocations do not escape.

use bromo_runtime::Width;
use bromo_runtime::object::Layout;
use bromo_runtime::object::raw::ELEMENTS_OFFSET;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::code::sites::ShapeRef;
use crate::opt::ir::{Graph, Node, Value};
use crate::opt::op::{Kind, Op, Test};
use crate::opt::passes::pass::Input;

/// Each element that is used may take a register or a spill slot, and a place in every frame state.
const MAX_ARRAY_LENGTH: i64 = 16;

pub struct Allocation {
    pub shape: ShapeRef,
    pub length: Option<u32>,
    /// The fields or elements that the graph accesses, by their offsets.
    pub fields: IndexMap<i32, Width, FxBuildHasher>,
}

impl Allocation {
    /// The collector has to see a `Reference` and an object with a finalizer, so neither is a candidate.
    fn candidate(graph: &Graph, node: &Node) -> Option<Allocation> {
        let (shape, length) = match (node.op, &*node.args) {
            (Op::New(shape), _) if shape.layout == Layout::Instance && !shape.has_finalizer => (shape, None),
            (Op::NewArray(shape), &[length]) => {
                let length =
                    graph.constant(length).filter(|length| (0..=MAX_ARRAY_LENGTH).contains(length))?;
                (shape, Some(length as u32))
            }
            _ => return None,
        };
        Some(Allocation { shape, length, fields: IndexMap::default() })
    }

    /// Notes an access, and says whether it is to one whole field or element.
    fn add_access(&mut self, offset: i32, width: Width) -> bool {
        let size = match self.length {
            Some(length) => ELEMENTS_OFFSET + ((length as usize) << self.shape.element_shift),
            None => self.shape.instance_size as usize,
        };
        let known = *self.fields.entry(offset).or_insert(width);
        known.shift() == width.shift()
            && Kind::of(known) == Kind::of(width)
            && (1..size as i32).contains(&offset)
    }

    /// Whether the object escapes by being the argument of `user` at this position.
    fn escapes_by(&mut self, user: Op, position: usize) -> bool {
        match user {
            Op::Load(access) | Op::Store(access) if position == 0 => {
                !self.add_access(access.offset, access.width)
            }
            Op::Lock | Op::Unlock | Op::ShapeOf | Op::Test(Test::Equal | Test::Is { .. }) => false,
            _ => true,
        }
    }
}

/// The allocations that do not escape, by their nodes.
pub fn local_allocations(input: &Input) -> FxHashMap<Value, Allocation> {
    let graph = &input.graph;
    let nodes = (0..).map(Value).zip(&graph.nodes);
    let mut allocations = FxHashMap::default();
    for (value, node) in nodes.clone() {
        if let Some(allocation) = Allocation::candidate(graph, node)
            && input.live().has(value)
        {
            allocations.insert(value, allocation);
        }
    }
    if allocations.is_empty() {
        return allocations;
    }
    let live = input.live();
    for (_, user) in nodes.filter(|&(value, _)| live.has(value)) {
        for (position, arg) in user.args.iter().enumerate() {
            if graph[*arg].kind == Kind::Ref
                && let Some(allocation) = allocations.get_mut(arg)
                && allocation.escapes_by(user.op, position)
            {
                allocations.remove(arg);
            }
        }
    }
    allocations
}

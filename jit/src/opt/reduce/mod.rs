//! Adding nodes to a graph. Each is simplified by what is known on the way to it, and made only once.
//!
//! The builder and every pass go through here, so that what one of them uncovers is folded at once. Nodes arrive in an
//! order in which each block comes after its dominators, and the reducer keeps three kinds of knowledge:
//!
//! - Global value numbering. A pure node is replaced by an equal one, if that one's block dominates the current block.
//! - Facts. A branch or a guard narrows the stamps of the values that it tests, for the blocks that it dominates.
//!   Values never change, so a fact needs no other limit. A node's own stamp holds wherever the node can be used.
//! - The known contents of [memory], which can change, and so travel with each [path](paths).
//!
//! Where control cannot be, nothing is added, and any node gives a zero of its kind.

mod arithmetic;
mod conditions;
mod division;
mod memory;
mod objects;
mod paths;
mod proofs;
#[cfg(test)]
mod properties;

use bromo_runtime::{Obj, Thread, Width};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub use conditions::Condition;
pub use paths::{Path, Variable};
pub use proofs::Speculation;

use super::constants::Constants;
use super::ir::{Args, BlockId, Graph, Node, StateId, Value};
use super::needs::{self, Proof};
use super::op::{Kind, Op};
use super::stamp::Stamp;
use crate::code::sites::ShapeRef;

/// A stamp that holds for a value wherever `block` dominates. The facts about a value form a list, newest first.
#[derive(Clone, Copy)]
struct Fact {
    block: BlockId,
    stamp: Stamp,
    older: Option<u32>,
}

pub struct Reducer<'c, 't> {
    pub t: &'t Thread,
    pub graph: Graph,
    pub constants: &'c mut Constants<'t>,
    /// No pass follows, so a node may be expanded into what the machine does best.
    pub is_last: bool,
    /// Each node with needs is to get a proof.
    verifies: bool,
    /// What vouches for the nodes that are added, apart from the facts.
    pub given: Option<Proof>,
    /// `None` where control cannot be. Nothing is added then.
    path: Option<Path>,
    /// The table of value numbering.
    known: FxHashMap<(Op, Kind, Args), SmallVec<[Value; 2]>>,
    facts: Vec<Fact>,
    /// The newest fact about each value.
    newest_facts: Vec<Option<u32>>,
}

impl<'c, 't> Reducer<'c, 't> {
    pub fn new(t: &'t Thread, constants: &'c mut Constants<'t>, verifies: bool) -> Self {
        let mut graph = Graph::default();
        let path = Some(Path::at(graph.add_block(&[], 1.0)));
        Reducer {
            t,
            graph,
            constants,
            is_last: false,
            verifies,
            given: None,
            path,
            known: FxHashMap::default(),
            facts: Vec::new(),
            newest_facts: Vec::new(),
        }
    }

    /// Adds a node as it is.
    pub fn append(
        &mut self,
        op: Op,
        kind: Kind,
        args: &[Value],
        state: Option<StateId>,
        stamp: Stamp,
    ) -> Value {
        let proof = self.find_proof(|graph| needs::of(graph, op, args));
        self.append_node(Node { state, proof, ..Node::new(op, kind, args, stamp) })
    }

    fn append_node(&mut self, node: Node) -> Value {
        let Some(block) = self.block() else { return self.constant(node.kind, 0) };
        self.forget(node.op.effect());
        self.graph.append(block, node)
    }

    /// A node that belongs to no block.
    fn floating(&mut self, op: Op, kind: Kind, args: &[Value], stamp: Stamp) -> Value {
        let graph = &mut self.graph;
        let make = || smallvec![graph.add_node(Node::new(op, kind, args, stamp))];
        self.known.entry((op, kind, args.into())).or_insert_with(make)[0]
    }

    /// A pure node, unless an equal one dominates it.
    fn pure(&mut self, op: Op, kind: Kind, args: &[Value], stamp: Stamp) -> Value {
        if let Some(only) = stamp.only().filter(|_| matches!(kind, Kind::Word | Kind::Wide)) {
            return self.constant(kind, only);
        }
        let Some(block) = self.block() else { return self.constant(kind, 0) };
        let proof = self.find_proof(|graph| needs::of(graph, op, args));
        let equals = self.known.entry((op, kind, args.into())).or_default();
        let is_usable = |other: &Value| {
            self.graph[*other].block.is_some_and(|theirs| self.graph.dominates(theirs, block))
        };
        if let Some(found) = equals.iter().rev().copied().find(is_usable) {
            self.learn(found, stamp);
            return found;
        }
        let value = self.graph.append(block, Node { proof, ..Node::new(op, kind, args, stamp) });
        equals.push(value);
        value
    }

    pub fn constant(&mut self, kind: Kind, bits: i64) -> Value {
        let bits = kind.wrap(bits);
        self.floating(Op::Const(bits), kind, &[], Stamp::range(bits, bits))
    }

    pub fn word(&mut self, value: i32) -> Value {
        self.constant(Kind::Word, value.into())
    }

    pub fn object(&mut self, object: Option<Obj<'t>>) -> Value {
        let Some(object) = object else { return self.constant(Kind::Ref, 0) };
        let id = self.constants.intern(self.t, object);
        self.floating(Op::Object(id), Kind::Ref, &[], Stamp::exactly(ShapeRef(object.shape())))
    }

    pub fn as_object(&self, value: Value) -> Option<Obj<'t>> {
        if let Op::Object(id) = self.graph[value].op { Some(self.constants.object(id)) } else { None }
    }

    pub fn virtual_object(&mut self, stamp: Stamp) -> Value {
        self.graph.add_node(Node::new(Op::Virtual, Kind::Ref, &[], stamp))
    }

    pub fn kind(&self, value: Value) -> Kind {
        self.graph[value].kind
    }

    /// The operation and the first two arguments of a node.
    fn parts(&self, value: Value) -> (Op, Value, Value) {
        let arg = |index| self.graph[value].args.get(index).copied().unwrap_or(Value::NONE);
        (self.graph[value].op, arg(0), arg(1))
    }

    pub fn stamp_at(&self, block: BlockId, value: Value) -> Stamp {
        let mut next = self.newest_facts.get(value.index()).copied().flatten();
        while let Some(fact) = next.map(|index| &self.facts[index as usize]) {
            if self.graph.dominates(fact.block, block) {
                return fact.stamp;
            }
            next = fact.older;
        }
        self.graph[value].stamp
    }

    pub fn stamp(&self, value: Value) -> Stamp {
        self.block().map_or(self.graph[value].stamp, |block| self.stamp_at(block, value))
    }

    /// The value of a number, if it can have only one here.
    pub fn only(&self, value: Value) -> Option<i64> {
        self.stamp(value).only()
    }

    /// From here on `stamp` holds for `value`.
    pub fn learn(&mut self, value: Value, stamp: Stamp) {
        let Some(block) = self.block() else { return };
        let before = self.stamp_at(block, value);
        let stamp = before.and(stamp);
        if stamp != before {
            self.newest_facts.resize(self.graph.nodes.len(), None);
            let older = self.newest_facts[value.index()].replace(self.facts.len() as u32);
            self.facts.push(Fact { block, stamp, older });
        }
    }

    /// Adds any node but a phi, a test, a user of a test or one that has successors.
    pub fn emit(
        &mut self,
        op: Op,
        kind: Kind,
        args: &[Value],
        state: Option<StateId>,
        stamp: Stamp,
    ) -> Value {
        match (op, args) {
            _ if self.path.is_none() => self.constant(kind, 0),
            (Op::Const(bits), _) => self.constant(kind, bits),
            (Op::Object(_), _) => self.floating(op, kind, &[], stamp),
            (Op::Int(op), &[a, b]) => self.int(op, a, b),
            (Op::Unary(op), &[a]) => self.unary(op, a),
            (Op::Float(op), _) => self.float(op, kind, args),
            (Op::Compare | Op::FloatCompare(_), _) => self.pure(op, kind, args, Stamp::range(-1, 1)),
            (Op::Length, &[array]) => self.length(array),
            (Op::ShapeOf, &[object]) => self.shape_of(object),
            (Op::Metadata(metadata), &[of]) => self.metadata(metadata, of),
            (Op::Load(access), &[object]) => self.load(access, object, None),
            (Op::Load(access), &[pointer, index]) => self.load(access, self.parts(pointer).1, Some(index)),
            (Op::Store(access), &[object, value]) => self.store(access, object, None, value),
            (Op::Store(access), &[pointer, index, value]) => {
                self.store(access, self.parts(pointer).1, Some(index), value)
            }
            (Op::RawLoadWeak(trust), &[object, _]) if !self.may_have_referent(object) => {
                self.append(Op::RawLoad(Width::Reference, trust), kind, args, state, stamp)
            }
            (Op::Return | Op::Throw | Op::Exit(_), _) => {
                let value = self.append(op, kind, args, state, stamp);
                self.path = None;
                value
            }
            // Vectors are not numbered, so that none is live beyond its loop.
            (Op::Lanes(..), _) => self.append(op, kind, args, state, stamp),
            _ if op.is_pure() => self.pure(op, kind, args, Stamp::any(kind)),
            _ => self.append(op, kind, args, state, stamp),
        }
    }

    /// As [`Reducer::emit`], for a node that gives nothing.
    pub fn act(&mut self, op: Op, args: &[Value], state: Option<StateId>) {
        self.emit(op, Kind::Void, args, state, Stamp::any(Kind::Void));
    }

    /// As [`Reducer::emit`], for a node that has no state and of whose value nothing is known.
    pub fn make(&mut self, op: Op, kind: Kind, args: &[Value]) -> Value {
        self.emit(op, kind, args, None, Stamp::any(kind))
    }
}

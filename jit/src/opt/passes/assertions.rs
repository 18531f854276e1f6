//! `-XX:+VerifyAssumptions`: code tests each node's needs before it, and its stamp after it.
//!
//! The tests bypass the reducer, which would fold them by the very facts that are in doubt.

use super::analysis::Liveness;
use crate::opt::ir::{BlockId, Graph, Node, Value};
use crate::opt::needs::{self, Checker};
use crate::opt::op::{Kind, Null, Op, Test};
use crate::opt::stamp::Stamp;

struct Asserter<'g> {
    graph: &'g mut Graph,
    block: BlockId,
}

pub fn insert(graph: &mut Graph) {
    let live = Liveness::of(graph);
    for block in graph.block_ids() {
        let phis = graph[block].phis.clone();
        let nodes = std::mem::take(&mut graph[block].nodes);
        let mut asserter = Asserter { graph, block };
        // The back end takes all parameters before anything else runs.
        let is_parameter = |&node: &Value| matches!(asserter.graph[node].op, Op::Param(_));
        let (parameters, nodes): (Vec<Value>, Vec<Value>) = live.among(&nodes).partition(is_parameter);
        asserter.graph[block].nodes.extend(&parameters);
        for value in live.among(&phis).chain(parameters) {
            asserter.stamp(value);
        }
        for value in nodes {
            asserter.graph.point = asserter.graph[value].point;
            let node = &asserter.graph[value];
            for need in needs::of(asserter.graph, node.op, &node.args) {
                need.check(&mut asserter);
            }
            asserter.graph[block].nodes.push(value);
            asserter.stamp(value);
        }
    }
}

impl Asserter<'_> {
    fn append(&mut self, op: Op, kind: Kind, args: &[Value]) -> Value {
        self.graph.append(self.block, Node::new(op, kind, args, Stamp::any(kind)))
    }

    fn stamp(&mut self, value: Value) {
        let kind = self.graph[value].kind;
        let stamp = self.graph[value].stamp;
        let any = Stamp::any(kind);
        if kind == Kind::Ref {
            if let Some(only) = stamp.only() {
                let null = self.constant(kind, 0);
                self.require(Test::Equal, &[value, null], only == 0);
            }
            if let Some(shape) = stamp.shape {
                self.require(Test::Is { shape, exact: stamp.exact, null: Null::Passes }, &[value], true);
            }
            return;
        }
        if stamp.low > any.low {
            let low = self.constant(kind, stamp.low);
            self.require(Test::Less, &[value, low], false);
        }
        if stamp.high < any.high {
            let beyond = self.constant(kind, stamp.high + 1);
            self.require(Test::Less, &[value, beyond], true);
        }
    }
}

impl Checker for Asserter<'_> {
    fn graph(&self) -> &Graph {
        self.graph
    }

    fn constant(&mut self, kind: Kind, bits: i64) -> Value {
        self.graph.add_node(Node::new(Op::Const(bits), kind, &[], Stamp::range(bits, bits)))
    }

    fn word(&mut self, op: Op, args: &[Value]) -> Value {
        self.append(op, Kind::Word, args)
    }

    fn require(&mut self, test: Test, args: &[Value], expected: bool) -> bool {
        let test = self.graph.add_node(Node::new(Op::Test(test), Kind::Test, args, Stamp::any(Kind::Test)));
        self.append(Op::Assert(expected), Kind::Void, &[test]);
        true
    }
}

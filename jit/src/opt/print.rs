//! A graph as text. Values are numbered in the order in which they appear.

use std::fmt::Write;

use super::constants::Constants;
use super::ir::{BlockId, Graph, StateId, Value};
use super::op::{Access, Alias, Kind, Lanes, Op, Order, Test};
use super::passes::Liveness;
use crate::code::report::name;
use crate::code::sites::Trap;

struct Printer<'g> {
    graph: &'g Graph,
    constants: &'g Constants<'g>,
    numbers: Vec<usize>,
}

fn access(verb: &str, access: Access) -> String {
    match access.alias {
        Alias::Field(holder, _) | Alias::Static(holder, _) => format!("{verb} {holder:?}+{}", access.offset),
        Alias::Element(_) => format!("{verb} {:?}[]+{}", access.width, access.offset),
    }
}

fn operation(op: Op) -> String {
    match op {
        Op::Int(op) => format!("{op:?}"),
        Op::Unary(op) => format!("{op:?}"),
        Op::Float(op) => format!("Float{op:?}"),
        Op::Test(Test::Is { shape, exact, null }) => {
            format!("{}<{shape:?}, null {null:?}>", if exact { "IsExactly" } else { "Is" })
        }
        Op::Test(test) => format!("{test:?}"),
        Op::Load(place) => access("Load", place),
        Op::Store(place) => access("Store", place),
        Op::Lanes(Lanes::Load(place), _) => access("VectorLoad", place),
        Op::Lanes(Lanes::Store(place), _) => access("VectorStore", place),
        Op::Lanes(lanes, width) => format!("Vector{lanes:?} {width:?}"),
        Op::Param(slot) => format!("Param {}", slot.0),
        Op::Call(Some(callee)) => format!("Call {callee:?}"),
        Op::Call(None) => "Call".into(),
        Op::Guard(_, Trap::Retargeted(_)) => "Guard Retargeted".into(),
        Op::Guard(expected, trap) => format!("Guard {trap:?}{}", if expected { "" } else { " not" }),
        Op::Switch(_) => "Switch".into(),
        _ => format!("{op:?}"),
    }
}

impl Printer<'_> {
    fn value(&self, value: Value) -> String {
        let Some(node) = value.some().map(|value| &self.graph[value]) else { return "-".into() };
        match node.op {
            Op::Const(_) if node.kind == Kind::Ref => "null".into(),
            Op::Const(bits) => bits.to_string(),
            Op::Object(id) => match self.constants.object(id).as_class() {
                Some(class) => format!("{class}.class"),
                None => format!("<{}>", self.constants.object(id).class()),
            },
            Op::Virtual => "virtual".into(),
            Op::Test(_) => format!("{}({})", operation(node.op), self.list(&node.args)),
            _ => format!("v{}", self.numbers[value.index()]),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn state(&self, state: StateId) -> String {
        let frame = &self.graph[state];
        let bci = frame.code.origin(frame.index).bci;
        format!("  ; {} @ {bci} [{}]", name(frame.code.method()), self.list(&frame.slots))
    }
}

/// Only live nodes are shown. `in_full` adds frequencies, memory orders, and the newest frame of each state.
pub fn text(graph: &Graph, constants: &Constants, in_full: bool) -> String {
    let live = Liveness::of(graph);
    let nodes_of = |block: BlockId| {
        graph[block].phis.iter().chain(&graph[block].nodes).copied().filter(|&node| live.has(node))
    };
    let mut printer = Printer { graph, constants, numbers: vec![0; graph.nodes.len()] };
    let values = graph.block_ids().flat_map(nodes_of).filter(|&value| graph[value].kind != Kind::Void);
    for (number, value) in values.enumerate() {
        printer.numbers[value.index()] = number;
    }

    let mut out = String::new();
    for block in graph.block_ids() {
        let frequency = if in_full { format!("  ; {:.3}", graph[block].frequency) } else { String::new() };
        _ = writeln!(out, "b{}:{frequency}", block.0);
        for value in nodes_of(block) {
            let node = &graph[value];
            let mut line = format!("{} {}", operation(node.op), printer.list(&node.args));
            if node.kind != Kind::Void {
                line = format!("{} = {line}", printer.value(value));
            }
            if matches!(node.op, Op::Goto | Op::If | Op::Switch(_)) {
                line.truncate(line.trim_end().len());
                for to in &graph[block].successors {
                    _ = write!(line, " b{}", to.0);
                }
            }
            out += "  ";
            out += line.trim_end();
            if in_full && node.op.order() != Order::Relaxed {
                _ = write!(out, "  ; {:?}", node.op.order());
            }
            if in_full && let Some(state) = node.state {
                out += &printer.state(state);
            }
            out.push('\n');
        }
    }
    out
}

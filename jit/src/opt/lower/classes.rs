//! The class of register in which each value is best kept.
//!
//! A `Word` or `Wide` does not say whether it is a floating-point number, so that is told from what makes and uses it.
//! A value that can be had in either class at no cost follows its users, and a phi follows its inputs. A wrong guess
//! only costs a move.

use crate::backend::target::Class;
use crate::opt::ir::{Graph, Value};
use crate::opt::op::{Float, Kind, Lanes, Op, Test};
use crate::opt::passes::Liveness;

pub struct Classes(Vec<Class>);

fn is_flexible(graph: &Graph, value: Value) -> bool {
    match graph[value].op {
        _ if graph[value].kind == Kind::Ref => false,
        Op::Load(access) => access.width.shift() >= 2,
        Op::RawLoad(width, _) => width.shift() >= 2,
        op => matches!(op, Op::Param(_) | Op::Phi | Op::Call(_) | Op::Const(_)),
    }
}

fn takes_floating(op: Op) -> bool {
    match op {
        Op::Float(op) => op != Float::FromInt,
        _ => matches!(
            op,
            Op::FloatCompare(_) | Op::Test(Test::FloatEqual | Test::FloatLess | Test::FloatAtMost)
        ),
    }
}

fn gives_floating(op: Op, kind: Kind) -> bool {
    match op {
        Op::Float(op) => op != Float::ToInt,
        Op::Lanes(Lanes::Reduce(_), _) => false,
        _ => kind == Kind::Vector,
    }
}

impl Classes {
    pub fn of(graph: &Graph, live: &Liveness) -> Classes {
        let mut classes = vec![Class::General; graph.nodes.len()];
        let mut phis = Vec::new();
        for value in (0..graph.nodes.len() as u32).map(Value).filter(|&value| live.has(value)) {
            let node = &graph[value];
            if gives_floating(node.op, node.kind) {
                classes[value.index()] = Class::Floating;
            }
            if takes_floating(node.op) {
                for arg in node.args.iter().filter(|&&arg| is_flexible(graph, arg)) {
                    classes[arg.index()] = Class::Floating;
                }
            }
            if matches!(node.op, Op::Phi) {
                phis.push(value);
            }
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &phi in &phis {
                // A constant is shared by users that have nothing to do with each other.
                let web = || {
                    graph[phi].args.iter().copied().chain([phi]).filter(|&value| graph[value].block.is_some())
                };
                if web().any(|value| classes[value.index()] == Class::Floating) {
                    for value in web().filter(|&value| is_flexible(graph, value)) {
                        has_changed |= classes[value.index()] == Class::General;
                        classes[value.index()] = Class::Floating;
                    }
                }
            }
        }
        Classes(classes)
    }

    pub fn of_value(&self, value: Value) -> Class {
        self.0[value.index()]
    }
}

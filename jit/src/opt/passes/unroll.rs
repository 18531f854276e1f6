//! Unrolling: a [main loop](super::main_loop) whose body is several copies of a small loop's body.
//!
//! Each copy runs exactly when that iteration of the original would have, with its guards and with frame states of its
//! own, so nothing is reordered. Only the tests of the counter, and all polls but the first, are left out.

use super::analysis::{Induction, Loop};
use super::copier::Copier;
use super::main_loop;
use super::pass::{Input, Pass};
use crate::opt::ir::{Args, Node};
use crate::opt::op::{Kind, Op};

/// A body of up to so many nodes is copied four times, or twice. In a larger one the test and the poll hardly count.
const MAX_NODES_FOR_FOUR: usize = 14;
const MAX_NODES_FOR_TWO: usize = 32;

struct Unroll;

pub fn start(input: &Input) -> Option<Box<dyn Pass>> {
    if input.has_loops() { Some(Box::new(Unroll)) } else { None }
}

impl Pass for Unroll {
    fn before_loop(&mut self, c: &mut Copier, lp: &Loop, inputs: &mut Args) -> Option<f32> {
        let induction = main_loop::counter_of(c, lp)?;
        let factor = unroll_factor(c, lp, induction)?;
        let limit = main_loop::limit(c, induction, factor);
        let trip_count = main_loop::trip_count(c, lp, factor);
        let open = c.open_loop(lp, inputs, trip_count)?;
        let phis = &c.old[lp.header].phis;
        // The post loop goes on from the main loop's phis.
        for &position in &open.phis {
            inputs[position] = c.value(phis[position]);
        }
        let exit = main_loop::test_counter(c, induction, limit, trip_count);
        let mut next = inputs.clone();
        for copy in 0..factor {
            for &position in &open.phis {
                c.set_value(phis[position], next[position]);
            }
            copy_iteration(c, lp, induction, |op| op != Op::Poll || copy == 0);
            if c.r.is_dead() {
                break;
            }
            next = c.inputs_from(lp.latch);
        }
        c.r.close_loop(open.header, &open.pick(&next));
        c.r.resume(exit);
        Some(main_loop::post_trip_count(c, lp, factor))
    }
}

/// A call, an allocation or a lock costs far more than unrolling saves.
fn is_expensive(node: &Node) -> bool {
    node.op.is_call() || node.state.is_some() && !matches!(node.op, Op::Guard(..) | Op::Poll)
}

fn unroll_factor(c: &Copier, lp: &Loop, induction: Induction) -> Option<i64> {
    let nodes = lp.nodes(c.old).filter(|&node| c.live.has(node));
    if nodes.clone().any(|node| is_expensive(&c.old[node])) {
        return None;
    }
    match nodes.count() {
        ..=MAX_NODES_FOR_FOUR => Some(4),
        size if size <= MAX_NODES_FOR_TWO && c.old[induction.phi].kind == Kind::Word => Some(2),
        _ => None,
    }
}

/// Copies the wanted nodes of one iteration that is known to pass the loop's test, up to the back edge.
fn copy_iteration(c: &mut Copier, lp: &Loop, induction: Induction, is_wanted: impl Fn(Op) -> bool) {
    c.copy_nodes(lp.header, &is_wanted);
    c.jump_to(induction.body, Args::new());
    for &block in lp.blocks.iter().filter(|&&block| block != lp.header) {
        c.enter(block);
        c.copy_nodes(block, &is_wanted);
        if block != lp.latch {
            c.leave(block);
        }
    }
    c.forget_states();
}

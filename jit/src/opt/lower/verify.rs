//! Holds each instruction to its node. The back end's checkers start from the LIR, so they cannot see a slip here.

use std::iter::successors;

use super::uses::flat_args;
use crate::backend::lir::{self, Constant, Constraint, Function, Instruction, Operand, Origin, VReg};
use crate::opt::ir::{Graph, Snapshot, State, Value};
use crate::opt::op::{Callee, Op};

pub(super) struct Translation<'a> {
    pub graph: &'a Graph,
    pub function: &'a Function,
    /// The virtual register of each value that has one.
    pub vregs: &'a [Option<VReg>],
}

impl Translation<'_> {
    pub fn check(&self, node: Value, instruction: &Instruction) -> Result<(), &'static str> {
        if !self.reads_all_arguments(node, instruction) {
            return Err("an argument is not read");
        }
        if !self.has_same_frames(node, instruction) {
            return Err("the frame state differs");
        }
        match self.graph[node].op {
            Op::Call(callee) if !self.is_same_call(node, callee, instruction) => Err("the call differs"),
            _ => Ok(()),
        }
    }

    /// A constant may have become part of the operation, and a load part of an operand.
    fn reads_all_arguments(&self, node: Value, instruction: &Instruction) -> bool {
        let has_load = instruction.inputs.iter().any(|input| matches!(input, Operand::Load(..)));
        let is_read = |value: Value| {
            self.graph[value].block.is_none() || instruction.uses().any(|used| self.stands_for(used, value))
        };
        let is_folded = |value: Value| has_load && self.graph[value].args.iter().all(|&part| is_read(part));
        flat_args(self.graph, node).into_iter().all(|arg| is_read(arg) || is_folded(arg))
    }

    /// A dead slot is zero.
    fn stands_for(&self, vreg: VReg, value: Value) -> bool {
        match value.some() {
            Some(value) => self.vregs[value.index()] == Some(vreg),
            None => self.function[vreg].origin == Origin::Constant(Constant::Bits(0)),
        }
    }

    fn has_same_frames(&self, node: Value, instruction: &Instruction) -> bool {
        let Some(site) = instruction.site else { return true };
        let frames: Vec<_> = successors(self.graph[node].state, |&id| self.graph[id].caller).collect();
        let lowered: Vec<_> = successors(Some(site.state), |&id| self.function[id].caller).collect();
        let positions: Vec<_> =
            successors(Some(self.function[site.state].position), |position| position.caller.copied())
                .collect();
        all_pairs(&frames, &lowered, |&frame, &lowered| {
            self.is_same_frame(&self.graph[frame], &self.function[lowered])
        }) && all_pairs(&frames, &positions, |&frame, position| {
            std::ptr::eq(self.graph[frame].code, position.code) && self.graph[frame].index == position.index
        })
    }

    fn is_same_frame(&self, frame: &State, lowered: &lir::FrameState) -> bool {
        all_pairs(&frame.slots, &lowered.slots, |&value, &vreg| self.stands_for(vreg, value))
            && all_pairs(&frame.virtual_objects, &lowered.virtual_objects, |a, b| self.is_same_object(a, b))
    }

    fn is_same_object(&self, object: &Snapshot, lowered: &lir::VirtualObject) -> bool {
        self.stands_for(lowered.object, object.object)
            && (object.shape, object.length, object.locks) == (lowered.shape, lowered.length, lowered.locks)
            && all_pairs(&object.fields, &lowered.fields, |&(offset, width, value), &(at, size, vreg)| {
                (offset, width) == (at, size) && self.stands_for(vreg, value)
            })
    }

    /// Each argument lies above the slots of those that follow it, and the method comes last.
    fn is_same_call(&self, node: Value, callee: Option<Callee>, instruction: &Instruction) -> bool {
        let [passed @ .., Operand::Value(method, _)] = &*instruction.inputs else { return false };
        let mut args = &*self.graph[node].args;
        let is_same_method = match callee {
            Some(callee) => {
                self.function[*method].origin == Origin::Constant(Constant::Bits(callee.0.to_bits() as i64))
            }
            None => args.split_off_last().is_some_and(|&found| self.stands_for(*method, found)),
        };
        let mut below = 0;
        for (&arg, input) in args.iter().zip(passed).rev() {
            below += self.graph[arg].kind.slots();
            let Operand::Value(vreg, Constraint::Argument(slot)) = *input else { return false };
            if !self.stands_for(vreg, arg) || usize::from(slot) + 1 != below {
                return false;
            }
        }
        is_same_method && args.len() == passed.len()
    }
}

fn all_pairs<A, B>(left: &[A], right: &[B], holds: impl Fn(&A, &B) -> bool) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(a, b)| holds(a, b))
}

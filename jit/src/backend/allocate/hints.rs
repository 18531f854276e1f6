//! The register that each value had best be made in, so that no move is needed later.
//!
//! A value is linked to one user that could take its register over: a phi, or arithmetic. The first register that is
//! known along that chain is the hint. Hints bear only on speed.

use crate::backend::lir::{Function, Instruction, Op, Origin, VReg};
use crate::backend::target::{Register, RegisterFile};

/// How many links of a chain are followed.
const LONGEST_CHAIN: usize = 5;

#[derive(Clone, Copy, Default)]
struct Link {
    heir: Option<VReg>,
    register: Option<Register>,
}

pub struct Hints<'f> {
    function: &'f Function,
    file: &'f RegisterFile,
    links: Vec<Link>,
}

/// The input whose register the result would best take over.
fn predecessor(instruction: &Instruction) -> Option<VReg> {
    let mut values = instruction.inputs.iter().filter_map(|input| input.value());
    match instruction.op {
        Op::Int(_)
        | Op::IntImmediate(..)
        | Op::Divide { .. }
        | Op::Unary(_)
        | Op::Float(_)
        | Op::Lanes(..) => values.next(),
        Op::Select(_) => values.next_back(),
        _ => None,
    }
}

impl<'f> Hints<'f> {
    pub fn of(function: &'f Function, file: &'f RegisterFile) -> Self {
        let mut links = vec![Link::default(); function.values.len()];
        for block in function.block_ids() {
            for phi in &function[block].phis {
                for input in &phi.inputs {
                    links[input.index()].heir = Some(phi.result);
                }
            }
            for instruction in function.instructions_of(block) {
                if let Some((input, result)) = predecessor(instruction).zip(instruction.defined()) {
                    links[input.index()].heir.get_or_insert(result);
                }
            }
        }
        Hints { function, file, links }
    }

    pub fn get(&self, value: VReg) -> Option<Register> {
        let first = self.links[value.index()];
        let chain = std::iter::successors(Some(first), |link| Some(self.links[link.heir?.index()]));
        let hint = chain.take(LONGEST_CHAIN).find_map(|link| link.register)?;
        self.file.of(self.function[value].class).has(hint).then_some(hint)
    }

    pub fn set(&mut self, value: VReg, register: Register) {
        self.links[value.index()].register = Some(register);
    }

    /// If the value goes into a phi, the other inputs of that will try for the same register.
    pub fn note_definition(&mut self, value: VReg, register: Register) {
        if let Some(heir) = self.links[value.index()].heir
            && matches!(self.function[heir].origin, Origin::Phi(..))
            && self.get(heir).is_none()
        {
            self.set(heir, register);
        }
    }
}

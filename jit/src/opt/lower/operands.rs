//! Making an instruction, with each operand in the best form that its signature accepts.

use smallvec::SmallVec;

use super::Lowering;
use super::verify::Translation;
use crate::backend::lir::{self, Address, Constant, Constraint, Instruction, Operand, Site, VReg};
use crate::backend::target::{Input, Signature};
use crate::code::sites::Action;
use crate::opt::ir::Value;
use crate::opt::op::Kind;

impl Lowering<'_> {
    /// The number, if the value is a constant that can be part of an instruction.
    pub(super) fn immediate(&self, value: Value) -> Option<i64> {
        let Constant::Bits(bits) = self.constant(value)? else { return None };
        let number = self.graph[value].kind.wrap(bits);
        (self.context.target.fits_immediate)(number).then_some(number)
    }

    fn operand(&mut self, value: Value, accepted: Input) -> Operand {
        if accepted.takes_immediate && self.immediate(value).is_some() {
            return Operand::Value(self.vreg(value), Constraint::Immediate);
        }
        if let Constraint::RegisterOrMemory(class) = accepted.constraint
            && let Some(load) = self.fold_load(value, class)
        {
            return load;
        }
        Operand::Value(self.vreg(value), accepted.constraint)
    }

    /// The instruction for a node, before it is added to the block.
    pub(super) fn select_operands(
        &mut self,
        node: Value,
        op: lir::Op,
        address: Option<Address<VReg>>,
        args: &[Value],
    ) -> Instruction {
        let Signature { inputs: accepted, result, temporaries, clobbers } =
            (self.context.target.signature)(op);
        let mut inputs = SmallVec::new();
        inputs.extend(address.map(Operand::Address));
        for (index, &arg) in args.iter().enumerate() {
            inputs.push(self.operand(arg, accepted.get(index).copied().unwrap_or(Input::ANYWHERE)));
        }
        let result = (self.graph[node].kind != Kind::Void).then(|| (self.vreg(node), result));
        Instruction { op, inputs, result, temporaries, clobbers, site: None, point: self.graph[node].point }
    }

    /// Adds the instruction of the current node. With an action it has a site, for the node's state.
    pub(super) fn push(&mut self, mut instruction: Instruction, action: Option<Action>) {
        self.flush_load();
        if let Some(action) = action {
            let state = self.graph[self.node].state.expect("a node that shows the frame has a state");
            let site = Site { action, state: self.state(state) };
            if site.is_safepoint() {
                self.new_object = None;
            }
            instruction.site = Some(site);
        }
        if self.context.verify {
            self.verify(self.node, &instruction);
        }
        self.out.instructions.push(instruction);
    }

    pub(super) fn emit(&mut self, op: lir::Op, args: &[Value]) {
        let instruction = self.select_operands(self.node, op, None, args);
        self.push(instruction, None);
    }

    pub(super) fn emit_with_site(&mut self, op: lir::Op, args: &[Value], action: Action) {
        let instruction = self.select_operands(self.node, op, None, args);
        self.push(instruction, Some(action));
    }

    pub(super) fn emit_access(&mut self, op: lir::Op, address: Address<VReg>, args: &[Value]) {
        let instruction = self.select_operands(self.node, op, Some(address), args);
        self.push(instruction, None);
    }

    pub(super) fn verify(&self, node: Value, instruction: &Instruction) {
        let translation = Translation { graph: self.graph, function: &self.out, vregs: &self.vregs };
        if let Err(why) = translation.check(node, instruction) {
            panic!("{node:?} is lowered wrongly to {instruction:?}: {why}");
        }
    }
}

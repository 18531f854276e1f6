//! The blocks of a method: which are reachable, with what stack, and in which copy of a subroutine.

use std::collections::BTreeMap;

use bromo_classfile::{Instruction, Opcode, Switch};

use super::Fault;
use super::blocks::{BlockId, Blocks, Place, Returns};
use super::emitter::Emitter;
use super::liveness::LiveReturns;
use super::operand::Type;
use crate::code::{Context, Handler, InsnIndex, Op, Operands, SwitchTable};

/// Nested subroutines can multiply a method's size without bound.
const MOST_INSTRUCTIONS: u32 = 1 << 20;
const MOST_CONTEXTS: usize = 1 << 14;

const INSTRUCTION: u8 = 1;
const TARGET: u8 = 2;
/// The target of a backward edge. Every cycle has one.
const LOOP: u8 = 4;
/// A handler's range begins here.
const RANGE: u8 = 8;

/// By opcode, the lengths of common instructions that do not jump, which a scan need not decode. Others have zero.
static PLAIN_LENGTHS: [u8; 256] = {
    let runs = [
        (Opcode::NOP, Opcode::RETURN, 1),
        (Opcode::BIPUSH, Opcode::ALOAD, 2),
        (Opcode::SIPUSH, Opcode::SIPUSH, 3),
        (Opcode::LDC_W, Opcode::LDC2_W, 3),
        (Opcode::ISTORE, Opcode::ASTORE, 2),
        (Opcode::IINC, Opcode::IINC, 3),
        (Opcode::IFEQ, Opcode::LOOKUPSWITCH, 0),
        (Opcode::GETSTATIC, Opcode::INVOKESTATIC, 3),
        (Opcode::NEW, Opcode::NEW, 3),
        (Opcode::ANEWARRAY, Opcode::INSTANCEOF, 3),
        (Opcode::ARRAYLENGTH, Opcode::ATHROW, 1),
    ];
    let (mut lengths, mut run) = ([0; 256], 0);
    while run < runs.len() {
        let (Opcode(mut opcode), Opcode(last), length) = runs[run];
        while opcode <= last {
            lengths[opcode as usize] = length;
            opcode += 1;
        }
        run += 1;
    }
    lengths
};

#[derive(Clone, Copy, PartialEq)]
struct Call {
    /// The context of the `jsr`.
    from: Context,
    subroutine: u32,
    next: u32,
}

pub struct Flow {
    marks: Vec<u8>,
    table: Vec<bromo_classfile::Handler>,
    blocks: Blocks,
    /// A jump that is not emitted yet, in case its target comes next.
    going_to: Option<BlockId>,
    jumps: Vec<(InsnIndex, BlockId)>,
    switches: Vec<(Vec<(i32, BlockId)>, BlockId)>,
    /// The rows of the table that are in use in each context, and where they lead.
    handlers: BTreeMap<(usize, Context), BlockId>,
    /// How each context but the main one began.
    calls: Vec<Call>,
    returns: Returns,
    live_returns: LiveReturns,
    at_block_start: bool,
}

impl Flow {
    pub fn scan(body: &bromo_classfile::Code) -> Result<Flow, Fault> {
        if body.code.len() > usize::from(u16::MAX) {
            return Err("Invalid method Code length".into());
        }
        let mut marks = vec![0; body.code.len()];
        let mut edges = 0;
        let mut edge = |marks: &mut [u8], from: u32, to: u32| {
            edges += 1;
            // A bad target is refused only if it is reached.
            if let Some(mark) = marks.get_mut(to as usize) {
                *mark |= if to <= from { TARGET | LOOP } else { TARGET };
            }
        };
        let (mut bci, mut has_subroutines) = (0, false);
        while (bci as usize) < marks.len() {
            marks[bci as usize] |= INSTRUCTION;
            if let length @ 1.. = PLAIN_LENGTHS[usize::from(body.code[bci as usize])] {
                bci += u32::from(length);
                continue;
            }
            let (instruction, next) = body.instruction_at(bci)?;
            match instruction {
                Instruction::Branch { target, .. } | Instruction::Goto(target) => {
                    edge(&mut marks, bci, target)
                }
                Instruction::Jsr(target) => {
                    has_subroutines = true;
                    // A copy is emitted after its caller's code, so any way out of it may lead back.
                    edge(&mut marks, u32::MAX, target);
                    edge(&mut marks, u32::MAX, next);
                }
                Instruction::TableSwitch(switch) | Instruction::LookupSwitch(switch) => {
                    switch
                        .targets()
                        .chain([switch.default()])
                        .for_each(|target| edge(&mut marks, bci, target));
                }
                _ => {}
            }
            bci = next;
        }
        let table = body.handlers.to_vec();
        for row in &table {
            edge(&mut marks, row.end_pc.saturating_sub(1).into(), row.handler_pc.into());
        }
        for row in &table {
            let is_instruction =
                |bci: u16| marks.get(usize::from(bci)).is_some_and(|mark| mark & INSTRUCTION != 0);
            if !is_instruction(row.start_pc) || !is_instruction(row.handler_pc) {
                return Err("Illegal exception table range".into());
            }
            marks[usize::from(row.start_pc)] |= RANGE;
        }
        Ok(Flow {
            blocks: Blocks::new(marks.len(), edges + 1),
            live_returns: if has_subroutines {
                LiveReturns::of(body, &table)?
            } else {
                LiveReturns::default()
            },
            marks,
            table,
            going_to: None,
            jumps: Vec::with_capacity(edges),
            switches: Vec::new(),
            handlers: Default::default(),
            calls: Vec::new(),
            returns: Returns::new(),
            at_block_start: false,
        })
    }

    /// The end of the code counts, so that falling off it is refused like a bad jump.
    #[inline]
    pub fn starts_block(&self, bci: u32) -> bool {
        self.marks.get(bci as usize).is_none_or(|mark| mark & TARGET != 0)
    }

    fn reach(&mut self, out: &Emitter, context: Context, bci: u32) -> Result<BlockId, Fault> {
        match self.marks.get(bci as usize) {
            Some(mark) if mark & INSTRUCTION != 0 => {}
            None if bci as usize == self.marks.len() => {
                return Err("Control flow falls through code end".into());
            }
            _ => return Err("Illegal target of jump or branch".into()),
        }
        let context = self.context_at(context, bci, out.shape());
        let block = self.blocks.at(Place { context, bci: bci as u16 }, out.shape(), &self.returns);
        // Kinds may differ where a stack map has `top`. No instruction can take such an operand (JVMS 4.10.1.9),
        // so the block may keep the kinds of the first arrival. The reference map has what all paths agree on.
        if self.blocks.stack(block).len() == out.shape().len() {
            Ok(block)
        } else {
            Err("Inconsistent stack at branch target".into())
        }
    }

    /// Ends the block with a jump.
    #[inline]
    pub fn jump(&mut self, out: &mut Emitter, bci: u32) -> Result<(), Fault> {
        self.jump_to(out, out.context, bci)
    }

    fn jump_to(&mut self, out: &mut Emitter, context: Context, bci: u32) -> Result<(), Fault> {
        out.settle_all();
        self.going_to = Some(self.reach(out, context, bci)?);
        Ok(())
    }

    /// Gives a target to the conditional jump that is emitted next. The stack must be settled.
    #[inline]
    pub fn branch(&mut self, out: &Emitter, bci: u32) -> Result<(), Fault> {
        let block = self.reach(out, out.context, bci)?;
        self.jumps.push((out.next_index(), block));
        Ok(())
    }

    /// The stack must be settled. Gives the operands of the instruction.
    pub fn switch(&mut self, out: &Emitter, switch: Switch) -> Result<Operands, Fault> {
        let mut reach = |bci| self.reach(out, out.context, bci);
        let cases: Vec<_> =
            switch.cases().map(|(key, bci)| Ok((key, reach(bci)?))).collect::<Result<_, Fault>>()?;
        if !cases.is_sorted_by(|left, right| left.0 < right.0) {
            return Err("Bad lookupswitch instruction".into());
        }
        let default = reach(switch.default())?;
        self.switches.push((cases, default));
        Ok(Operands::new(0, self.switches.len() as i32 - 1))
    }

    /// The contexts from this one outward, each with the call that began it.
    fn nesting(&self, context: Context) -> impl Iterator<Item = Call> {
        let call = |context: Context| usize::from(context.0).checked_sub(1).map(|index| self.calls[index]);
        std::iter::successors(call(context), move |inner| call(inner.from))
    }

    /// The context in which control goes on at `bci`. A subroutine may be left without `ret`, and its copy ends
    /// once nothing can return from it or from one that it called.
    #[inline]
    fn context_at(
        &self,
        mut context: Context,
        bci: u32,
        stack: impl Iterator<Item = Type> + Clone,
    ) -> Context {
        while context != Context::MAIN {
            let in_local =
                |&(local, held): &(u16, Context)| held == context && self.live_returns.has(local, bci);
            if stack.clone().any(|ty| ty == Type::Return(context)) || self.returns.iter().any(in_local) {
                break;
            }
            context = self.calls[usize::from(context.0) - 1].from;
        }
        context
    }

    pub fn jsr(&mut self, out: &mut Emitter, subroutine: u32, next: u32) -> Result<(), Fault> {
        let caller = self.context_at(out.context, out.bci.into(), out.shape());
        // Subroutines do not recurse, so one that is still open was left without `ret`.
        let open = self.nesting(caller).find(|call| call.subroutine == subroutine);
        let from = open.map_or(caller, |call| call.from);
        let call = Call { from, subroutine, next };
        let index = self.calls.iter().position(|&known| known == call).unwrap_or_else(|| {
            self.calls.push(call);
            self.calls.len() - 1
        });
        if index >= MOST_CONTEXTS {
            return Err("Too many subroutine calls".into());
        }
        let context = Context(index as u16 + 1);
        out.push_constant(Type::Return(context), 0)?;
        self.jump_to(out, context, subroutine)
    }

    pub fn keep_return(&mut self, local: u16, context: Context) {
        self.returns.retain(|entry| entry.0 != local);
        self.returns.push((local, context));
    }

    pub fn ret(&mut self, out: &mut Emitter, local: u16) -> Result<(), Fault> {
        let &(_, context) = self
            .returns
            .iter()
            .find(|entry| entry.0 == local)
            .ok_or("Register does not contain return address")?;
        let call = self.calls[usize::from(context.0) - 1];
        self.jump_to(out, call.from, call.next)
    }

    /// Makes the handlers of the instruction at `bci` reachable.
    #[inline]
    pub fn cover(&mut self, out: &Emitter, bci: u32) {
        if !self.table.is_empty()
            && (std::mem::take(&mut self.at_block_start) || self.marks[bci as usize] & RANGE != 0)
        {
            self.reach_handlers(out, bci as u16);
        }
    }

    fn reach_handlers(&mut self, out: &Emitter, bci: u16) {
        for index in 0..self.table.len() {
            let row = self.table[index];
            if (row.start_pc..row.end_pc).contains(&bci) && !self.handlers.contains_key(&(index, out.context))
            {
                let stack = [Type::Reference].into_iter();
                let context = self.context_at(out.context, row.handler_pc.into(), stack.clone());
                let block = self.blocks.at(Place { context, bci: row.handler_pc }, stack, &self.returns);
                self.handlers.insert((index, out.context), block);
            }
        }
    }

    /// Begins the waiting block that comes first in the bytecode, and gives its offset.
    pub fn next_block(&mut self, out: &mut Emitter) -> Result<Option<u32>, Fault> {
        let next = self.blocks.take_waiting();
        if let Some(target) = self.going_to.take().filter(|&target| Some(target) != next) {
            self.jumps.push((out.next_index(), target));
            out.emit_plain(Op::Goto, Operands::default());
        }
        let Some(block) = next else { return self.check_handlers().map(|()| None) };
        if out.next_index().0 > MOST_INSTRUCTIONS {
            return Err("Too much code after inlining subroutines".into());
        }
        let place = self.blocks[block].place;
        let mark = self.marks[usize::from(place.bci)];
        let start = out.start_block(self.blocks.stack(block), mark & TARGET != 0);
        self.blocks.set_start(block, start);
        self.returns.clone_from(&self.blocks[block].returns);
        (out.context, out.bci, self.at_block_start) = (place.context, place.bci, true);
        if mark & LOOP != 0 {
            out.emit_plain(Op::Loop, Operands::default());
        }
        Ok(Some(place.bci.into()))
    }

    fn check_handlers(&self) -> Result<(), Fault> {
        let takes_exception = |&block: &BlockId| self.blocks.stack(block).len() == 1;
        if self.handlers.values().all(takes_exception) {
            Ok(())
        } else {
            Err("Inconsistent stack at exception handler".into())
        }
    }

    pub fn finish(self, out: &mut Emitter) -> (Vec<Handler>, Vec<SwitchTable>) {
        let start = |&block: &BlockId| self.blocks[block].start;
        self.jumps.iter().for_each(|(from, to)| out.set_jump(*from, start(to)));
        let handlers = self.handlers.iter().map(|(&(index, context), block)| {
            let row = self.table[index];
            Handler {
                target: start(block),
                catch_type: row.catch_type,
                start: row.start_pc,
                end: row.end_pc,
                context: Some(context),
            }
        });
        let switches = self.switches.iter().map(|(cases, default)| SwitchTable {
            keys: cases.iter().map(|case| case.0).collect(),
            targets: cases.iter().map(|case| start(&case.1)).collect(),
            default: start(default),
        });
        (handlers.collect(), switches.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_lengths_agree_with_the_opcode_table() {
        for (opcode, length) in (0..=u8::MAX).zip(PLAIN_LENGTHS).filter(|&(_, length)| length != 0) {
            let code = [opcode, 0, 0];
            let (instruction, next) = Instruction::decode(&code, 0).unwrap();
            assert_eq!(next, length.into(), "{}", Opcode(opcode));
            assert!(!matches!(
                instruction,
                Instruction::Branch { .. } | Instruction::Goto(_) | Instruction::Jsr(_)
            ));
        }
    }
}

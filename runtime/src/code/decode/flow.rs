//! The blocks of a method: which are reachable, with what stack, and in which copy of a subroutine.

use std::collections::BTreeSet;

use bromo_classfile::{Instruction, Switch};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Fault;
use super::emitter::{Emitter, StackShape, Type};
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place {
    context: Context,
    bci: u32,
}

/// Which locals hold the return address of which context.
type Returns = SmallVec<[(u16, Context); 2]>;

struct Block {
    stack: StackShape,
    returns: Returns,
    start: Option<InsnIndex>,
}

#[derive(Clone, Copy, PartialEq)]
struct Call {
    /// The `jsr`.
    from: Place,
    subroutine: u32,
    next: u32,
}

pub struct Flow {
    marks: Vec<u8>,
    table: Vec<bromo_classfile::Handler>,
    blocks: FxHashMap<Place, Block>,
    waiting: BTreeSet<Place>,
    /// A jump that is not emitted yet, in case its target comes next.
    going_to: Option<Place>,
    jumps: Vec<(InsnIndex, Place)>,
    switches: Vec<(Vec<(i32, Place)>, Place)>,
    /// The rows of the table that are in use in each context, and where they lead.
    handlers: std::collections::BTreeMap<(usize, Context), Place>,
    /// How each context but the main one began.
    calls: Vec<Call>,
    returns: Returns,
    at_block_start: bool,
}

impl Flow {
    pub fn scan(body: &bromo_classfile::Code) -> Result<Flow, Fault> {
        if body.code.len() > usize::from(u16::MAX) {
            return Err("Invalid method Code length".into());
        }
        let mut marks = vec![0; body.code.len()];
        let mut edges: Vec<(u32, u32)> = Vec::new();
        let mut bci = 0;
        while (bci as usize) < marks.len() {
            let (instruction, next) = body.instruction_at(bci).map_err(|error| error.to_string())?;
            marks[bci as usize] = INSTRUCTION;
            match instruction {
                Instruction::Branch { target, .. } | Instruction::Goto(target) => edges.push((bci, target)),
                // A `ret` may lead back, too.
                Instruction::Jsr(target) => edges.extend([(bci, target), (u32::MAX, next)]),
                Instruction::TableSwitch(switch) | Instruction::LookupSwitch(switch) => {
                    edges.extend(switch.targets().chain([switch.default()]).map(|target| (bci, target)));
                }
                _ => {}
            }
            bci = next;
        }
        let table = body.handlers.to_vec();
        edges
            .extend(table.iter().map(|row| (u32::from(row.end_pc.saturating_sub(1)), row.handler_pc.into())));
        for (from, to) in edges {
            // A bad target is refused only if it is reached.
            if let Some(mark) = marks.get_mut(to as usize) {
                *mark |= if to <= from { TARGET | LOOP } else { TARGET };
            }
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
            marks,
            table,
            blocks: FxHashMap::default(),
            waiting: BTreeSet::new(),
            going_to: None,
            jumps: Vec::new(),
            switches: Vec::new(),
            handlers: Default::default(),
            calls: Vec::new(),
            returns: Returns::new(),
            at_block_start: false,
        })
    }

    /// The end of the code counts, so that falling off it is refused like a bad jump.
    pub fn starts_block(&self, bci: u32) -> bool {
        self.marks.get(bci as usize).is_none_or(|mark| mark & TARGET != 0)
    }

    fn reach(&mut self, place: Place, stack: StackShape) -> Result<Place, Fault> {
        match self.marks.get(place.bci as usize) {
            Some(mark) if mark & INSTRUCTION != 0 => {}
            None if place.bci as usize == self.marks.len() => {
                return Err("Control flow falls through code end".into());
            }
            _ => return Err("Illegal target of jump or branch".into()),
        }
        let block = self.blocks.entry(place).or_insert_with(|| {
            self.waiting.insert(place);
            Block { stack: stack.clone(), returns: self.returns.clone(), start: None }
        });
        let same =
            |(ours, theirs): (&Type, &Type)| std::mem::discriminant(ours) == std::mem::discriminant(theirs);
        if block.stack.len() == stack.len() && block.stack.iter().zip(&stack).all(same) {
            Ok(place)
        } else {
            Err("Inconsistent stack at branch target".into())
        }
    }

    /// Ends the block with a jump.
    pub fn jump(&mut self, out: &mut Emitter, bci: u32) -> Result<(), Fault> {
        self.jump_to(out, Place { context: out.context, bci })
    }

    fn jump_to(&mut self, out: &mut Emitter, place: Place) -> Result<(), Fault> {
        out.settle_all();
        self.going_to = Some(self.reach(place, out.shape())?);
        Ok(())
    }

    /// Gives a target to the conditional jump that is emitted next. The stack must be settled.
    pub fn branch(&mut self, out: &Emitter, bci: u32) -> Result<(), Fault> {
        let place = self.reach(Place { context: out.context, bci }, out.shape())?;
        self.jumps.push((out.next_index(), place));
        Ok(())
    }

    /// The stack must be settled. Gives the operands of the instruction.
    pub fn switch(&mut self, out: &Emitter, switch: Switch) -> Result<Operands, Fault> {
        let mut reach = |bci| self.reach(Place { context: out.context, bci }, out.shape());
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
        std::iter::successors(call(context), move |inner| call(inner.from.context))
    }

    pub fn jsr(&mut self, out: &mut Emitter, subroutine: u32, next: u32) -> Result<(), Fault> {
        // Subroutines do not recurse, so one that is still open was left without `ret`.
        let open = self.nesting(out.context).find(|call| call.subroutine == subroutine);
        let from = Place { context: open.map_or(out.context, |call| call.from.context), bci: out.bci.into() };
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
        self.jump_to(out, Place { context, bci: subroutine })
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
        self.jump_to(out, Place { context: call.from.context, bci: call.next })
    }

    /// Makes the handlers of the instruction at `bci` reachable.
    pub fn cover(&mut self, out: &Emitter, bci: u32) {
        if !std::mem::take(&mut self.at_block_start) && self.marks[bci as usize] & RANGE == 0 {
            return;
        }
        for index in 0..self.table.len() {
            let row = self.table[index];
            let covers = |bci: u32| (row.start_pc..row.end_pc).contains(&(bci as u16));
            if covers(bci) && !self.handlers.contains_key(&(index, out.context)) {
                // A handler that also covers the `jsr` lies outside the subroutine.
                let outer = self.nesting(out.context).take_while(|call| covers(call.from.bci)).last();
                let place = Place {
                    context: outer.map_or(out.context, |call| call.from.context),
                    bci: row.handler_pc.into(),
                };
                self.handlers.insert((index, out.context), place);
                self.blocks.entry(place).or_insert_with(|| {
                    self.waiting.insert(place);
                    Block {
                        stack: [Type::Reference].into_iter().collect(),
                        returns: self.returns.clone(),
                        start: None,
                    }
                });
            }
        }
    }

    /// Begins the waiting block that comes first in the bytecode, and gives its offset.
    pub fn next_block(&mut self, out: &mut Emitter) -> Result<Option<u32>, Fault> {
        let next = self.waiting.pop_first();
        if let Some(target) = self.going_to.take().filter(|&target| Some(target) != next) {
            self.jumps.push((out.next_index(), target));
            out.emit_plain(Op::Goto, Operands::default());
        }
        let Some(place) = next else { return self.check_handlers().map(|()| None) };
        if out.next_index().0 > MOST_INSTRUCTIONS {
            return Err("Too much code after inlining subroutines".into());
        }
        let mark = self.marks[place.bci as usize];
        let block = self.blocks.get_mut(&place).expect("a waiting block is known");
        block.start = Some(out.start_block(&block.stack, mark & TARGET != 0));
        self.returns = block.returns.clone();
        (out.context, out.bci, self.at_block_start) = (place.context, place.bci as u16, true);
        if mark & LOOP != 0 {
            out.emit_plain(Op::Loop, Operands::default());
        }
        Ok(Some(place.bci))
    }

    fn check_handlers(&self) -> Result<(), Fault> {
        let takes_exception = |place: &Place| *self.blocks[place].stack == [Type::Reference];
        if self.handlers.values().all(takes_exception) {
            Ok(())
        } else {
            Err("Inconsistent stack at exception handler".into())
        }
    }

    pub fn finish(self, out: &mut Emitter) -> (Vec<Handler>, Vec<SwitchTable>) {
        let start = |place: &Place| self.blocks[place].start.expect("every block that is reached is emitted");
        self.jumps.iter().for_each(|(from, to)| out.set_jump(*from, start(to)));
        let handlers = self.handlers.iter().map(|(&(index, context), place)| {
            let row = self.table[index];
            Handler {
                target: start(place),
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

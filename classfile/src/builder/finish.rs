//! What has to wait for the end of a method: labels, frames and limits.

use super::{CodeBuilder, FrameType, Label, invalid};
use crate::attribute::{FrameKind, LineNumberTable, StackMapFrame, StackMapTable, VerificationType};
use crate::instruction::branch_offset;
use crate::wire::Emit;
use crate::{
    Code, ErrorKind, Handler, Instruction, Instructions, MethodDescriptor, MethodFlags, Mutf8, Pool, Result,
    Table,
};

#[derive(Debug)]
pub(super) struct Frame {
    pc: u32,
    locals: Vec<Item>,
    stack: Vec<Item>,
}

#[derive(Clone, Copy, Debug)]
enum Item {
    Known(VerificationType),
    Uninitialized(Label),
}

impl CodeBuilder<'_> {
    /// Gives the full stack map frame of the next instruction.
    pub fn frame(&mut self, locals: &[FrameType], stack: &[FrameType]) -> &mut Self {
        let [locals, stack] = [locals, stack].map(|types| types.iter().map(|&ty| self.item(ty)).collect());
        self.frames.push(Frame { pc: self.pc(), locals, stack });
        self
    }

    fn item(&mut self, ty: FrameType) -> Item {
        Item::Known(match ty {
            FrameType::Top => VerificationType::Top,
            FrameType::Int => VerificationType::Integer,
            FrameType::Float => VerificationType::Float,
            FrameType::Long => VerificationType::Long,
            FrameType::Double => VerificationType::Double,
            FrameType::Null => VerificationType::Null,
            FrameType::UninitializedThis => VerificationType::UninitializedThis,
            FrameType::Object(name) => VerificationType::Object(self.pool().add_class(name)),
            FrameType::Uninitialized(label) => return Item::Uninitialized(label),
        })
    }

    /// The contents of the `Code` attribute.
    pub(super) fn finish(mut self, flags: MethodFlags, descriptor: Mutf8) -> Result<Vec<u8>> {
        // Offsets are cast to two bytes from here on.
        u16::try_from(self.code.len()).map_err(|_| ErrorKind::TooLarge("a method's code"))?;
        self.patch_jumps()?;
        let handlers = self.handlers.iter().map(|&(labels, catch_type)| {
            let [start, end, handler] = labels.map(|label| self.offset(label));
            Ok(Handler { start_pc: start?, end_pc: end?, handler_pc: handler?, catch_type })
        });
        let handlers = handlers.collect::<Result<Table<_>>>()?;
        if !self.lines.is_empty() {
            self.attribute(LineNumberTable(self.lines.clone()));
        }
        if !self.frames.is_empty() {
            self.attribute(self.stack_map()?);
        }
        let max_stack = match self.max_stack {
            Some(slots) => slots,
            None => max_stack(&self.code, &handlers, self.class.class.pool.view())?,
        };
        let max_locals = self.max_locals.map_or_else(|| max_locals(&self.code, flags, descriptor), Ok)?;
        let mut bytes = Vec::new();
        Code::new(max_stack, max_locals, &self.code, handlers, self.attributes).emit(&mut bytes)?;
        Ok(bytes)
    }

    fn offset(&self, label: Label) -> Result<u16> {
        let pc = self.labels.get(label.0).copied().flatten();
        pc.map(|pc| pc as u16).ok_or_else(|| invalid("a label is used but never bound"))
    }

    fn patch_jumps(&mut self) -> Result<()> {
        for jump in &self.jumps {
            let target = u32::from(self.offset(jump.target)?);
            let operand = &mut self.code[jump.operand..];
            if jump.is_wide {
                operand[..4].copy_from_slice(&target.wrapping_sub(jump.pc).to_be_bytes())
            } else {
                operand[..2].copy_from_slice(&branch_offset(jump.pc, target)?.to_be_bytes())
            }
        }
        Ok(())
    }

    fn stack_map(&self) -> Result<StackMapTable> {
        let resolve = |item: &Item| match *item {
            Item::Known(known) => Ok(known),
            Item::Uninitialized(label) => self.offset(label).map(VerificationType::Uninitialized),
        };
        let types = |items: &[Item]| items.iter().map(resolve).collect::<Result<_>>();
        let mut next = 0;
        let frames = self.frames.iter().map(|frame| {
            let delta = frame.pc.checked_sub(next).ok_or_else(|| invalid("an instruction has two frames"))?;
            next = frame.pc + 1;
            let kind = FrameKind::Full { locals: types(&frame.locals)?, stack: types(&frame.stack)? };
            Ok(StackMapFrame::new(delta as u16, kind))
        });
        frames.collect::<Result<_>>().map(StackMapTable)
    }
}

fn max_locals(code: &[u8], flags: MethodFlags, descriptor: Mutf8) -> Result<u16> {
    let parameters = MethodDescriptor::parse(descriptor)?.parameter_slots();
    Instructions::new(code).try_fold(
        parameters.saturating_add((!flags.is_static()).into()),
        |max, decoded| {
            Ok(max.max(match decoded?.1 {
                Instruction::Load { kind, index } | Instruction::Store { kind, index } => {
                    index.saturating_add(kind.slots())
                }
                Instruction::Iinc { index, .. } | Instruction::Ret(index) => index.saturating_add(1),
                _ => 0,
            }))
        },
    )
}

/// The greatest depth on any path. Legal code has one depth per instruction, so each is visited once.
fn max_stack(code: &[u8], handlers: &Table<Handler>, pool: Pool) -> Result<u16> {
    let mut unvisited = vec![true; code.len()];
    let mut pending: Vec<(u32, u16)> =
        handlers.iter().map(|handler| (handler.handler_pc.into(), 1)).collect();
    pending.push((0, 0));
    let mut max = 0;
    while let Some((pc, before)) = pending.pop() {
        max = max.max(before);
        if !unvisited.get_mut(pc as usize).is_some_and(std::mem::take) {
            continue;
        }
        let (instruction, next) = Instruction::decode(code, pc)?;
        let (popped, pushed) = instruction.stack_effect(pool)?;
        let after = before.saturating_sub(popped).saturating_add(pushed);
        match instruction {
            Instruction::Jsr(target) => pending.extend([(target, after), (next, before)]),
            Instruction::Branch { target, .. } => pending.extend([(target, after), (next, after)]),
            Instruction::Goto(target) => pending.push((target, after)),
            Instruction::TableSwitch(switch) | Instruction::LookupSwitch(switch) => {
                pending.extend(switch.targets().map(|target| (target, after)));
            }
            _ if instruction.falls_through() => pending.push((next, after)),
            _ => {}
        }
    }
    Ok(max)
}

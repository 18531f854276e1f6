//! Verification by type checking (§4.10.1): one pass, against the frames that the method declares.

use std::fmt;

use bromo_classfile::attribute::LocalVariableTable;
use bromo_classfile::{Code, Instruction};

use super::stack_map::{Declared, StackMap};
use super::types::Slot;
use super::violation::{Result, Stop, Violation};
use super::{Dialect, Verifier};
use crate::{ErrorKind, Method};

impl<'c> Verifier<'c> {
    pub(super) fn check_method(&mut self, method: Method<'c>, code: &Code<'c>, map: &mut StackMap) -> Result {
        self.begin(method, code)?;
        self.read_handlers(code)?;
        let mut frames: &[u8] = &[];
        for attribute in code.attributes.clone() {
            match attribute.name.as_bytes() {
                b"StackMapTable" => frames = attribute.bytes,
                b"LocalVariableTable" => {
                    attribute.decode().map_or(Ok(()), |table| self.check_scopes(table))?
                }
                _ => {}
            }
        }
        self.read_stack_map(frames, map)?;
        self.check_instructions(map)
    }

    fn check_scopes(&self, LocalVariableTable(variables): LocalVariableTable<'_>) -> Result {
        for variable in variables {
            let (start, end) =
                (variable.start_pc.into(), u32::from(variable.start_pc) + u32::from(variable.length));
            let what = if !self.body.starts_instruction(start) {
                format!("start_pc {start}")
            } else if !self.body.is_boundary(end) {
                format!("length {}", variable.length)
            } else {
                continue;
            };
            return Err(Stop::new(ErrorKind::ClassFormat, format!("Illegal local variable table {what}")));
        }
        Ok(())
    }

    fn check_instructions(&mut self, map: &StackMap) -> Result {
        let mut frames = map.frames().peekable();
        let mut is_reached = true;
        for position in 0..self.body.instructions.len() {
            let (pc, instruction) = self.body.instructions[position];
            self.pc = Some(pc);
            if let Some(declared) = frames.next_if(|declared| declared.offset == pc) {
                if is_reached {
                    self.check_fit(
                        declared,
                        None,
                        format_args!("Instruction type does not match stack map"),
                    )?;
                }
                self.frame.set(declared.locals, declared.stack, declared.is_this_uninitialized);
                self.epoch += 1;
            } else if !is_reached {
                return Err(Stop::verify("Expecting a stack map frame"));
            }
            self.record(pc);

            // A handler sees the locals from before the instruction, which only a store changes.
            let is_store = matches!(instruction, Instruction::Store { .. });
            if is_store {
                self.check_handlers(map, pc)?;
            }
            if let Some(initialization) = self.apply(pc, instruction)? {
                self.check_handlers(map, pc)?;
                self.initialize(initialization);
            }
            match instruction {
                Instruction::Branch { target, .. } | Instruction::Goto(target) => {
                    self.check_jump(map, target)?
                }
                Instruction::TableSwitch(switch) | Instruction::LookupSwitch(switch) => {
                    switch.targets().try_for_each(|target| self.check_jump(map, target))?;
                }
                _ => {}
            }
            if !is_store {
                self.check_handlers(map, pc)?;
            }
            is_reached = instruction.falls_through();
        }
        self.ensure(!is_reached, Violation::FallsOffEnd)
    }

    fn check_jump(&mut self, map: &StackMap, target: u32) -> Result {
        let message = format_args!("Inconsistent stackmap frames at branch target {target}");
        self.check_fit(frame_at(map, target)?, None, message)
    }

    #[inline]
    fn check_handlers(&mut self, map: &StackMap, pc: u32) -> Result {
        self.for_each_handler(pc, |this, catch| {
            this.ensure(this.body.max_stack > 0, Violation::Overflow)?;
            let target = catch.target;
            let message = format_args!("Stack map does not match the one at exception handler {target}");
            this.check_fit(frame_at(map, target)?, Some(catch.caught), message)
        })
    }

    /// `frameIsAssignable` of §4.10.1.4, for the current frame or for it with only `caught` on the stack.
    fn check_fit(
        &mut self,
        declared: Declared<'_>,
        caught: Option<Slot>,
        message: fmt::Arguments<'_>,
    ) -> Result {
        let frame = &self.frame;
        let stack = if caught.is_some() { caught.as_slice() } else { &frame.stack };
        if stack.len() != declared.stack.len() {
            return Err(Stop::verify(message.to_string()));
        }
        let locals =
            declared.locals.iter().enumerate().map(|(index, &expected)| (frame.local(index), expected));
        for (found, expected) in locals.chain(stack.iter().copied().zip(declared.stack.iter().copied())) {
            if !self.classes.is_assignable(found, expected, Dialect::Checking)? {
                return Err(Stop::verify(message.to_string()).types(expected, found));
            }
        }
        if frame.is_this_uninitialized && !declared.is_this_uninitialized {
            Err(Stop::verify(message.to_string()))
        } else {
            Ok(())
        }
    }
}

fn frame_at(map: &StackMap, target: u32) -> Result<Declared<'_>> {
    map.at(target)
        .ok_or_else(|| Stop::verify(format!("Expecting a stackmap frame at branch target {target}")))
}

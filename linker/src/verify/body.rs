//! Taking up one method: its instructions, its exception handlers and its first frame.

use bromo_classfile::{self as classfile, Code, Handler, Instruction, Opcode};

use super::types::{Reference, Slot};
use super::violation::{Result, Stop, Violation};
use super::{Dialect, Verifier};
use crate::{ErrorKind, Method};

/// The method that is being verified. Its buffers serve every method of the class.
#[derive(Default)]
pub(super) struct Body<'c> {
    pub code: &'c [u8],
    pub max_stack: u16,
    pub max_locals: u16,
    pub is_constructor: bool,
    pub result: Option<Slot>,
    pub instructions: Vec<(u32, Instruction<'c>)>,
    /// By offset.
    starts: Vec<bool>,
    pub catches: Vec<Catch>,
}

/// A checked entry of the exception table.
#[derive(Clone, Copy)]
pub(super) struct Catch {
    start: u32,
    end: u32,
    pub target: u32,
    pub caught: Slot,
    /// The [`Verifier::epoch`] whose locals last flowed to the target.
    epoch: u64,
}

impl Body<'_> {
    pub fn starts_instruction(&self, offset: u32) -> bool {
        self.starts.get(offset as usize) == Some(&true)
    }

    /// Whether a range of instructions may end here.
    pub fn is_boundary(&self, offset: u32) -> bool {
        offset as usize == self.code.len() || self.starts_instruction(offset)
    }
}

impl<'c> Verifier<'c> {
    /// Decodes the code, and makes the frame on entry (§4.10.1.6).
    pub(super) fn begin(&mut self, method: Method<'c>, code: &Code<'c>) -> Result {
        self.pc = None;
        let descriptor = self.method_descriptor(method.descriptor());
        let descriptor = descriptor.map_err(|error| Stop::new(ErrorKind::ClassFormat, error.to_string()))?;
        let body = &mut self.body;
        body.code = code.code;
        body.max_stack = code.max_stack;
        body.max_locals = code.max_locals;
        body.is_constructor = method.is_constructor();
        body.result = descriptor.result;

        let frame = &mut self.frame;
        frame.is_this_uninitialized = body.is_constructor && self.class.super_class().is_some();
        frame.stack.clear();
        frame.locals.clear();
        if frame.is_this_uninitialized {
            frame.locals.push(Slot::UninitializedThis);
        } else if !method.flags().is_static() {
            frame.locals.push(self.classes.this.into());
        }
        for parameter in self.constants.parameters.drain(descriptor.start as usize..) {
            parameter.append_to(&mut frame.locals);
        }
        self.deferred.clear();
        self.epoch += 1;
        self.decode(code)
    }

    fn decode(&mut self, code: &Code<'c>) -> Result {
        // Only a class that was spared the format check can fail these.
        if !(1..=usize::from(u16::MAX)).contains(&code.code.len()) {
            return Err(Stop::new(
                ErrorKind::ClassFormat,
                format!("Illegal code length {}", code.code.len()),
            ));
        }
        if self.frame.locals.len() > code.max_locals.into() {
            return Err(Stop::new(ErrorKind::ClassFormat, "Arguments can't fit into locals"));
        }
        let body = &mut self.body;
        body.instructions.clear();
        body.starts.clear();
        body.starts.resize(code.code.len(), false);
        let mut instructions = code.instructions();
        let decoded = instructions.try_for_each(|decoded| {
            let (pc, instruction) = decoded?;
            body.starts[pc as usize] = true;
            body.instructions.push((pc, instruction));
            Ok(())
        });
        decoded.map_err(|error| self.undecodable(instructions.pc(), &error))
    }

    #[cold]
    fn undecodable(&mut self, pc: u32, error: &classfile::Error) -> Stop {
        self.pc = Some(pc);
        let bytes = &self.body.code[pc as usize..];
        let illegal = format!("Illegal instruction found at offset {pc}");
        let (checking, inference) = match (error.kind(), Opcode(bytes[0])) {
            (classfile::ErrorKind::Truncated, _) => (
                "Bad instruction".into(),
                format!("Code stops in the middle of instruction  starting at offset {pc}"),
            ),
            (classfile::ErrorKind::BadOpcode(_), _) => ("Bad instruction".into(), illegal),
            (_, Opcode::NEWARRAY) => {
                ("Illegal newarray instruction".into(), "Bad type passed to newarray".into())
            }
            (_, Opcode::INVOKEINTERFACE) => {
                return Stop::verify("Fourth operand byte of invokeinterface must be zero");
            }
            (_, Opcode::INVOKEDYNAMIC) => {
                return Stop::verify("Third and fourth operand bytes of invokedynamic must be zero");
            }
            (kind, Opcode::TABLESWITCH | Opcode::LOOKUPSWITCH) => {
                (format!("Bad instruction: {kind}"), illegal)
            }
            // What is left is a branch out of the code.
            (_, opcode) => {
                let offset = match opcode {
                    Opcode::GOTO_W | Opcode::JSR_W => {
                        i32::from_be_bytes([bytes[1], bytes[2], bytes[3], bytes[4]])
                    }
                    _ => i16::from_be_bytes([bytes[1], bytes[2]]).into(),
                };
                let target = i64::from(pc) + i64::from(offset);
                (
                    format!("Expecting a stackmap frame at branch target {target}"),
                    "Illegal target of jump or branch".into(),
                )
            }
        };
        Stop::verify(if self.dialect == Dialect::Checking { checking } else { inference })
    }

    /// `handlerIsLegal` of §4.10.1.6.
    pub(super) fn read_handlers(&mut self, code: &Code<'c>) -> Result {
        self.body.catches.clear();
        let is_inference = self.dialect == Dialect::Inference;
        self.ensure(!is_inference || code.handlers.is_empty() || code.max_stack > 0, Violation::Overflow)?;
        let count = code.handlers.len();
        // The order decides only which violation is met first, and is HotSpot's.
        let rows =
            (0..count).filter_map(|row| code.handlers.get(if is_inference { count - 1 - row } else { row }));
        for Handler { start_pc, end_pc, handler_pc, catch_type } in rows {
            let [start, end, target] = [start_pc, end_pc, handler_pc].map(u32::from);
            let is_target_legal = self.body.starts_instruction(target) && !(is_inference && target == 0);
            let offsets = [
                (self.body.starts_instruction(start), "start_pc", start, "range"),
                (self.body.is_boundary(end), "end_pc", end, "range"),
                (is_target_legal, "handler_pc", target, "handler"),
            ];
            if let Some((_, field, offset, part)) = offsets.into_iter().find(|(is_legal, ..)| !is_legal) {
                let what = if is_inference { part.into() } else { format!("{field} {offset}") };
                return Err(Stop::new(ErrorKind::ClassFormat, format!("Illegal exception table {what}")));
            }
            let caught =
                catch_type.map_or(Ok(Reference::THROWABLE), |class| self.class_constant(class))?.into();
            self.require(caught, Reference::THROWABLE.into(), Violation::CatchType(handler_pc))?;
            self.body.catches.push(Catch { start, end, target, caught, epoch: 0 });
        }
        Ok(())
    }

    /// Calls `flow` for each handler of the instruction at `pc` that has not yet seen these very locals.
    #[inline]
    pub(super) fn for_each_handler(
        &mut self,
        pc: u32,
        mut flow: impl FnMut(&mut Self, Catch) -> Result,
    ) -> Result {
        for position in 0..self.body.catches.len() {
            let catch = &mut self.body.catches[position];
            if (catch.start..catch.end).contains(&pc) && catch.epoch != self.epoch {
                catch.epoch = self.epoch;
                let catch = *catch;
                flow(self, catch)?;
            }
        }
        Ok(())
    }
}

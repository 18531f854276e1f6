//! Computing stack maps for a class that has none.

use std::sync::Arc;

use bromo_classfile::attribute::{FrameKind, StackMapFrame, StackMapTable, VerificationType};
use bromo_classfile::{Attribute, ClassFile, Code, ConstantPool, Instruction};

use super::types::Slot;
use super::violation::{Result, Stop};
use super::{Dialect, Verifier, bodies};
use crate::derive::malformed;
use crate::{Class, Definition, LinkError, Linker, Loader, LoaderId, Method};

impl Linker {
    /// Gives a class file, such as one from a [`ClassBuilder`](bromo_classfile::ClassBuilder), with new stack
    /// maps in place of any that it has.
    ///
    /// `loader` loads the class's supertypes, and the classes whose common superclass a frame needs. The class
    /// itself is not defined. Code that is ill typed, is unreachable or has subroutines is a `VerifyError`.
    pub fn add_stack_maps<L: Loader + ?Sized>(
        &self,
        env: &mut L,
        loader: LoaderId,
        bytes: &[u8],
    ) -> std::result::Result<Vec<u8>, L::Error> {
        let class: Arc<Class> = self.derive(env, Definition::new(loader, bytes.to_vec()))?;
        let mapped = self.with_verifier(env, &class, |verifier, _| verifier.map_class(bytes));
        self.discard(&class);
        mapped
    }
}

impl<'c> Verifier<'c> {
    fn map_class(&mut self, bytes: &[u8]) -> std::result::Result<Vec<u8>, Option<LinkError>> {
        self.dialect = Dialect::Checking;
        let class = self.class;
        let malformed = |error| malformed(&error, Some(class.name()));
        let mut file = ClassFile::parse(bytes).map_err(malformed)?;
        for (method, code) in bodies(class) {
            let frames = code.and_then(|code| self.map_method(method, &code, &mut file.pool));
            let frames = frames.map_err(|stop| self.link_error(method, stop))?;
            for attribute in &mut file.methods[method.index().index()].attributes.0 {
                let Attribute::Code(code) = &mut attribute.value else { continue };
                code.attributes.0.retain(|nested| !matches!(nested.value, Attribute::StackMapTable(_)));
                if !frames.is_empty() {
                    code.attributes.push(&mut file.pool, StackMapTable(frames.clone()));
                }
            }
        }
        Ok(file.to_bytes().map_err(malformed)?)
    }

    fn map_method(
        &mut self,
        method: Method<'c>,
        code: &Code<'c>,
        pool: &mut ConstantPool<'_>,
    ) -> Result<Vec<StackMapFrame>> {
        let mut blocks: Vec<_> = self.infer_method(method, code)?.collect();
        let mut is_start_a_target = self.body.catches.iter().any(|catch| catch.target == 0);
        let mut is_reached = true;
        for &(pc, instruction) in &self.body.instructions {
            if !is_reached && blocks.binary_search_by_key(&pc, |&(offset, _)| offset).is_err() {
                self.pc = Some(pc);
                return Err(Stop::verify("Unreachable code has no frame"));
            }
            is_reached = instruction.falls_through();
            is_start_a_target |= match instruction {
                Instruction::Branch { target, .. } | Instruction::Goto(target) => target == 0,
                Instruction::TableSwitch(switch) | Instruction::LookupSwitch(switch) => {
                    switch.targets().any(|target| target == 0)
                }
                _ => false,
            };
        }
        if !is_start_a_target {
            blocks.remove(0);
        }
        let mut next = 0;
        let frames = blocks.into_iter().map(|(offset, state)| {
            let [locals, stack] = [state.locals, state.stack]
                .map(|slots| slots.into_iter().filter_map(|slot| self.item(slot, pool)).collect());
            let delta = offset - std::mem::replace(&mut next, offset + 1);
            StackMapFrame::new(delta as u16, FrameKind::Full { locals, stack })
        });
        Ok(frames.collect())
    }

    /// A second half has no item of its own.
    fn item(&self, slot: Slot, pool: &mut ConstantPool<'_>) -> Option<VerificationType> {
        Some(match slot {
            Slot::LongHalf | Slot::DoubleHalf => return None,
            Slot::Top | Slot::ReturnAddress(_) => VerificationType::Top,
            Slot::Int => VerificationType::Integer,
            Slot::Float => VerificationType::Float,
            Slot::Long => VerificationType::Long,
            Slot::Double => VerificationType::Double,
            Slot::Null => VerificationType::Null,
            Slot::UninitializedThis => VerificationType::UninitializedThis,
            Slot::Uninitialized(offset) => VerificationType::Uninitialized(offset),
            Slot::Reference(class) => VerificationType::Object(pool.add_class(self.classes.full_name(class))),
        })
    }
}

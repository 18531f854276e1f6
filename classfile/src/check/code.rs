//! The constraints on `Code` and its tables (JVMS 4.7.3, 4.7.12 to 4.7.14).

use rustc_hash::FxHashSet;

use super::attributes::Allowed;
use super::{Checker, Syntax, require};
use crate::attribute::{LineNumberTable, LocalVariable, LocalVariableTable, LocalVariableTypeTable};
use crate::model::Place;
use crate::{Code, Handler, RawAttribute, Result};

/// What tells one local variable from another.
fn identity(variable: LocalVariable) -> [u16; 4] {
    [variable.start_pc, variable.length, variable.name.0, variable.index]
}

impl<'a> Checker<'a> {
    pub(super) fn code(&self, raw: RawAttribute<'a>, arguments: u16) -> Result<Allowed> {
        let code: Code = raw.decode()?;
        let len = code.code.len();
        require!((1..=0xffff).contains(&len), "illegal code length {len}");
        require!(
            arguments <= code.max_locals,
            "{arguments} slots of arguments do not fit in {} locals",
            code.max_locals
        );
        for Handler { start_pc, end_pc, handler_pc, catch_type } in &code.handlers {
            require!(
                start_pc < end_pc && usize::from(end_pc) <= len,
                "illegal exception table range {start_pc}..{end_pc}"
            );
            require!(usize::from(handler_pc) < len, "illegal exception handler at {handler_pc}");
            self.classes(catch_type)?;
        }
        let (mut variables, mut generic) = (FxHashSet::default(), Vec::new());
        self.attributes(code.attributes.clone(), Place::Code, |kind, raw| {
            match kind {
                "StackMapTable" => return Ok(Allowed::One),
                "LineNumberTable" => {
                    for row in raw.decode::<LineNumberTable>()?.0 {
                        require!(
                            usize::from(row.start_pc) < len,
                            "line {} starts outside the code",
                            row.line
                        );
                    }
                }
                "LocalVariableTable" => {
                    let LocalVariableTable(table) = raw.decode()?;
                    variables.reserve(table.len());
                    for variable in table {
                        let descriptor = self.text(variable.descriptor, Syntax::FieldDescriptor)?;
                        self.variable(
                            &code,
                            variable,
                            if matches!(descriptor.as_bytes(), b"J" | b"D") { 2 } else { 1 },
                        )?;
                        let is_new = variables.insert(identity(variable));
                        require!(
                            is_new || self.major < 49,
                            "duplicate local variable {}",
                            self.pool.utf8(variable.name)?
                        );
                    }
                }
                "LocalVariableTypeTable" => {
                    for variable in raw.decode::<LocalVariableTypeTable>()?.0 {
                        self.pool.utf8(variable.descriptor)?;
                        self.variable(&code, variable, 1)?;
                        generic.push(variable);
                    }
                }
                _ => {}
            }
            Ok(Allowed::Many)
        })?;
        // Tools that strip one table often leave the other.
        if !variables.is_empty() {
            for variable in generic {
                let name = self.pool.utf8(variable.name)?;
                require!(
                    variables.remove(&identity(variable)),
                    "the generic type of {name} has no local variable of its own"
                );
            }
        }
        Ok(Allowed::One)
    }

    fn variable(&self, code: &Code, variable: LocalVariable, slots: u32) -> Result<()> {
        let name = self.text(variable.name, Syntax::FieldName)?;
        let (start, len) = (usize::from(variable.start_pc), code.code.len());
        require!(
            start < len && start + usize::from(variable.length) <= len,
            "the scope of {name} is outside the code"
        );
        require!(
            u32::from(variable.index) + slots <= code.max_locals.into(),
            "local variable {name} is beyond max_locals"
        );
        Ok(())
    }
}

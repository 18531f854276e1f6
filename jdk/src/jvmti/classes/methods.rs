//! What can be asked of a method.

use std::ptr;

use bromo_classfile::MethodFlags;
use bromo_classfile::attribute::{
    Code, LineNumberTable, LocalVariable, LocalVariableTable, LocalVariableTypeTable,
};
use bromo_runtime::{MethodRef, Thread};

use super::describe::give_generic;
use crate::bind::env::JObject;
use crate::jvmti::capabilities::Capability;
use crate::jvmti::environment::Environment;
use crate::jvmti::pointers::{MethodId, Out, give_list, give_text};
use crate::jvmti::{Error, Outcome, in_scope, in_scope_from_start, in_vm_from_start};
use crate::natives::reflect::method_modifiers;

pub extern "C" fn name(
    _: &Environment,
    method: MethodId,
    name: Out<*mut u8>,
    signature: Out<*mut u8>,
    generic: Out<*mut u8>,
) -> Outcome {
    in_scope_from_start(|t| {
        let method = method.get(t)?;
        let declared = method.current();
        name.set_if_wanted(|| give_text(declared.name()))?;
        signature.set_if_wanted(|| give_text(method.descriptor()))?;
        generic.set_if_wanted(|| give_generic(declared.class().pool(), &declared.attributes()))
    })
}

pub extern "C" fn class(_: &Environment, method: MethodId, result: Out<JObject>) -> Outcome {
    in_vm_from_start(|t, results| result.set(results.add(Some(method.get(t)?.class().mirror(t)?))))
}

pub extern "C" fn modifiers(_: &Environment, method: MethodId, result: Out<i32>) -> Outcome {
    in_scope_from_start(|t| result.set(method_modifiers(method.get(t)?.current())))
}

pub extern "C" fn is_native(_: &Environment, method: MethodId, result: Out<bool>) -> Outcome {
    in_scope_from_start(|t| result.set(method.get(t)?.flags().is_native()))
}

pub extern "C" fn is_synthetic(env: &Environment, method: MethodId, result: Out<bool>) -> Outcome {
    in_scope_from_start(|t| {
        env.require(Capability::GetSyntheticAttribute)?;
        result.set(method_modifiers(method.get(t)?.current()) & i32::from(MethodFlags::SYNTHETIC.0) != 0)
    })
}

pub extern "C" fn is_obsolete(_: &Environment, method: MethodId, result: Out<bool>) -> Outcome {
    in_scope_from_start(|t| result.set(method.get(t)?.is_obsolete()))
}

fn not_native(t: &Thread, method: MethodId) -> Outcome<MethodRef> {
    let method = method.get(t)?;
    if method.flags().is_native() { Err(Error::NATIVE_METHOD) } else { Ok(method) }
}

/// An abstract method has none.
fn code_of(method: bromo_linker::Method<'_>) -> Outcome<Option<Code<'_>>> {
    method.code().map_err(|_| Error::INTERNAL)
}

pub extern "C" fn max_locals(_: &Environment, method: MethodId, result: Out<i32>) -> Outcome {
    in_scope_from_start(|t| {
        let code = code_of(not_native(t, method)?.current())?;
        result.set(code.map_or(0, |code| code.max_locals.into()))
    })
}

pub extern "C" fn argument_slots(_: &Environment, method: MethodId, result: Out<i32>) -> Outcome {
    in_scope_from_start(|t| result.set(not_native(t, method)?.argument_slots().into()))
}

pub extern "C" fn location(_: &Environment, method: MethodId, first: Out<i64>, last: Out<i64>) -> Outcome {
    in_scope_from_start(|t| {
        let code = code_of(not_native(t, method)?.current())?;
        let range = code.map_or((-1, -1), |code| (0, code.code.len() as i64 - 1));
        first.set(range.0)?;
        last.set(range.1)
    })
}

pub extern "C" fn bytecodes(
    env: &Environment,
    method: MethodId,
    count: Out<i32>,
    bytes: Out<*mut u8>,
) -> Outcome {
    in_scope_from_start(|t| {
        env.require(Capability::GetBytecodes)?;
        let code = code_of(not_native(t, method)?.current())?;
        give_list(code.map_or(&[], |code| code.code), count, bytes)
    })
}

/// A `jvmtiLineNumberEntry`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Line {
    start: i64,
    number: i32,
}

pub extern "C" fn lines(
    env: &Environment,
    method: MethodId,
    count: Out<i32>,
    list: Out<*mut Line>,
) -> Outcome {
    in_scope_from_start(|t| {
        env.require(Capability::GetLineNumbers)?;
        let code = code_of(not_native(t, method)?.current())?;
        count.check().and(list.check())?;
        let mut lines = Vec::new();
        for table in code.iter().flat_map(|code| code.attributes.get_all::<LineNumberTable>()) {
            lines.extend(
                table?.0.iter().map(|row| Line { start: row.start_pc.into(), number: row.line.into() }),
            );
        }
        if lines.is_empty() { Err(Error::ABSENT_INFORMATION) } else { give_list(&lines, count, list) }
    })
}

/// A `jvmtiLocalVariableEntry`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Variable {
    start: i64,
    length: i32,
    name: *mut u8,
    signature: *mut u8,
    generic: *mut u8,
    slot: i32,
}

/// The rows of all of a method's `LocalVariableTable`s.
fn variables_of(method: bromo_linker::Method) -> Outcome<Vec<LocalVariable>> {
    let mut rows = Vec::new();
    for table in code_of(method)?.iter().flat_map(|code| code.attributes.get_all::<LocalVariableTable>()) {
        rows.extend(table?.0.iter());
    }
    Ok(rows)
}

pub extern "C" fn variables(
    env: &Environment,
    method: MethodId,
    count: Out<i32>,
    list: Out<*mut Variable>,
) -> Outcome {
    in_scope(|t| {
        env.require(Capability::AccessLocalVariables)?;
        let method = not_native(t, method)?.current();
        count.check().and(list.check())?;
        let (rows, pool) = (variables_of(method)?, method.class().pool());
        // A compiler writes no table for a method without variables, so only its whole class can lack the information.
        let has_variables = |method| variables_of(method).is_ok_and(|rows| !rows.is_empty());
        if rows.is_empty() && !method.class().methods().any(has_variables) {
            return Err(Error::ABSENT_INFORMATION);
        }
        let mut typed = Vec::new();
        for table in
            code_of(method)?.iter().flat_map(|code| code.attributes.get_all::<LocalVariableTypeTable>())
        {
            typed.extend(table?.0.iter());
        }
        let identity = |row: &LocalVariable| (row.start_pc, row.length, row.name, row.index);
        let variable = |row: &LocalVariable| {
            let generic = match typed.iter().find(|typed| identity(typed) == identity(row)) {
                Some(typed) => give_text(pool.utf8(typed.descriptor)?)?,
                None => ptr::null_mut(),
            };
            Ok(Variable {
                start: row.start_pc.into(),
                length: row.length.into(),
                name: give_text(pool.utf8(row.name)?)?,
                signature: give_text(pool.utf8(row.descriptor)?)?,
                generic,
                slot: row.index.into(),
            })
        };
        give_list(&rows.iter().map(variable).collect::<Outcome<Vec<_>>>()?, count, list)
    })
}

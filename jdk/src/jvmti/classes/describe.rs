//! What can be asked of one class.

use bromo_classfile::attribute::{Signature, SourceDebugExtension};
use bromo_classfile::{ClassFlags, Pool, RawAttributes};
use bromo_runtime::{ClassRef, Thread};

use crate::bind::env::JObject;
use crate::jvmti::capabilities::Capability;
use crate::jvmti::environment::Environment;
use crate::jvmti::pointers::{FieldId, MethodId, Out, Reference, give_list, give_text};
use crate::jvmti::{Error, Outcome, in_scope_from_start, in_vm_from_start};
use crate::natives::reflect;

/// The text of a `Signature` attribute for the agent, or null.
pub(super) fn give_generic(pool: Pool, attributes: &RawAttributes) -> Outcome<*mut u8> {
    match attributes.get()? {
        Some(Signature(index)) => give_text(pool.utf8(index)?),
        None => Ok(std::ptr::null_mut()),
    }
}

/// The name of a hidden class has a dot before its suffix, which no other name can have.
fn signature_of(class: ClassRef) -> Vec<u8> {
    let mut signature = class.descriptor().as_bytes().to_vec();
    if class.element().is_hidden()
        && let Some(plus) = signature.iter_mut().rfind(|byte| **byte == b'+')
    {
        *plus = b'.';
    }
    signature
}

pub extern "C" fn signature(
    _: &Environment,
    class: Reference,
    signature: Out<*mut u8>,
    generic: Out<*mut u8>,
) -> Outcome {
    in_scope_from_start(|t| {
        let class = class.class(t)?.current();
        signature.set_if_wanted(|| give_text(signature_of(class)))?;
        generic.set_if_wanted(|| give_generic(class.pool(), &class.attributes()))
    })
}

pub extern "C" fn status(_: &Environment, class: Reference, result: Out<i32>) -> Outcome {
    const VERIFIED_AND_PREPARED: i32 = 1 | 2;
    const INITIALIZED: i32 = 4;
    const ERROR: i32 = 8;
    const ARRAY: i32 = 16;
    const PRIMITIVE: i32 = 32;
    in_scope_from_start(|t| {
        result.set(match class.class(t)? {
            class if class.is_array() => ARRAY,
            class if class.primitive().is_some() => PRIMITIVE,
            class if class.is_initialized() => VERIFIED_AND_PREPARED | INITIALIZED,
            class if class.is_erroneous() => VERIFIED_AND_PREPARED | ERROR,
            class if class.is_linked() => VERIFIED_AND_PREPARED,
            _ => 0,
        })
    })
}

pub extern "C" fn source_file(env: &Environment, class: Reference, result: Out<*mut u8>) -> Outcome {
    in_scope_from_start(|t| {
        env.require(Capability::GetSourceFileName)?;
        let class = class.class(t)?.current();
        result.check()?;
        result.set(give_text(class.source_file().ok_or(Error::ABSENT_INFORMATION)?)?)
    })
}

pub extern "C" fn debug_extension(env: &Environment, class: Reference, result: Out<*mut u8>) -> Outcome {
    in_scope_from_start(|t| {
        env.require(Capability::GetSourceDebugExtension)?;
        let class = class.class(t)?.current();
        result.check()?;
        match class.attributes().get()? {
            Some(SourceDebugExtension(text)) if !text.as_bytes().is_empty() => result.set(give_text(text)?),
            _ => Err(Error::ABSENT_INFORMATION),
        }
    })
}

pub extern "C" fn modifiers(_: &Environment, class: Reference, result: Out<i32>) -> Outcome {
    in_scope_from_start(|t| {
        let class = class.class(t)?;
        result.set((reflect::source_flags(t, class)? | (class.flags() & ClassFlags::SUPER).0).into())
    })
}

/// Array classes and primitive types count as prepared.
fn prepared(t: &Thread, class: &Reference) -> Outcome<ClassRef> {
    let class = t.scope(|t| class.class(t))?;
    if class.bytes().is_none() || class.is_linked() { Ok(class) } else { Err(Error::CLASS_NOT_PREPARED) }
}

pub extern "C" fn methods(
    _: &Environment,
    class: Reference,
    count: Out<i32>,
    list: Out<*mut MethodId>,
) -> Outcome {
    in_scope_from_start(|t| {
        let class = prepared(t, &class)?;
        let ids = class.methods().map(|method| MethodId::of(class.method_at(method.index())));
        give_list(&Vec::from_iter(ids), count, list)
    })
}

pub extern "C" fn fields(
    _: &Environment,
    class: Reference,
    count: Out<i32>,
    list: Out<*mut FieldId>,
) -> Outcome {
    in_scope_from_start(|t| {
        let class = prepared(t, &class)?;
        let declared = class.fields().filter(|field| !field.is_injected());
        let ids = declared.map(|field| FieldId::of(t, class.field_at(field.index())));
        give_list(&ids.collect::<Outcome<Vec<_>>>()?, count, list)
    })
}

pub extern "C" fn interfaces(
    _: &Environment,
    class: Reference,
    count: Out<i32>,
    list: Out<*mut JObject>,
) -> Outcome {
    in_vm_from_start(|t, results| {
        let class = prepared(t, &class)?;
        let declared = class.interfaces().filter(|_| !class.is_array());
        let mirrors = declared.map(|interface| Ok(results.add(Some(interface.mirror(t)?))));
        give_list(&mirrors.collect::<Outcome<Vec<_>>>()?, count, list)
    })
}

pub extern "C" fn version(_: &Environment, class: Reference, minor: Out<i32>, major: Out<i32>) -> Outcome {
    in_scope_from_start(|t| {
        let class = class.class(t)?.current();
        minor.check().and(major.check())?;
        class.bytes().ok_or(Error::ABSENT_INFORMATION)?;
        minor.set(class.version().minor.into())?;
        major.set(class.version().major.into())
    })
}

pub extern "C" fn constant_pool(
    env: &Environment,
    class: Reference,
    count: Out<i32>,
    size: Out<i32>,
    pool: Out<*mut u8>,
) -> Outcome {
    in_scope_from_start(|t| {
        env.require(Capability::GetConstantPool)?;
        let class = class.class(t)?.current();
        count.check().and(size.check()).and(pool.check())?;
        let (bytes, outline) = class.bytes().zip(class.outline()).ok_or(Error::ABSENT_INFORMATION)?;
        count.set(class.pool().count().into())?;
        give_list(&bytes[outline.pool_range()], size, pool)
    })
}

pub extern "C" fn is_interface(_: &Environment, class: Reference, result: Out<bool>) -> Outcome {
    in_scope_from_start(|t| result.set(class.class(t)?.is_interface()))
}

pub extern "C" fn is_array(_: &Environment, class: Reference, result: Out<bool>) -> Outcome {
    in_scope_from_start(|t| result.set(class.class(t)?.is_array()))
}

pub extern "C" fn loader(_: &Environment, class: Reference, result: Out<JObject>) -> Outcome {
    in_vm_from_start(|t, results| result.set(results.add(class.class(t)?.loader().object(t))))
}

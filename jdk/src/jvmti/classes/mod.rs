//! The functions on classes and objects.

pub mod describe;
pub mod events;
pub mod fields;
pub mod methods;
pub mod unloading;

use bromo_linker::ClassId;
use bromo_runtime::{ClassRef, LoaderRef, Obj, Thread};
use rustc_hash::FxHashSet;

use super::capabilities::Capability;
use super::environment::Environment;
use super::pointers::{Array, Out, Reference, give_list};
use super::{Error, Outcome, in_scope, in_scope_from_start, in_vm, redefine};
use crate::bind::env::JObject;
use crate::bind::known::class_loader;
use crate::natives::lang::loader;

/// A `jvmtiClassDefinition`.
#[repr(C)]
pub struct ClassDefinition {
    class: Reference,
    length: i32,
    bytes: Array<u8>,
}

pub fn loader_of(t: &Thread, reference: &Reference) -> Outcome<LoaderRef> {
    match reference.get(t) {
        Some(object) if !object.is_instance_of(class_loader::CLASS.get(t)?) => Err(Error::ILLEGAL_ARGUMENT),
        object => Ok(loader::loader_of(t, object)),
    }
}

/// The classes and array classes whose element types are `wanted`.
fn mirrors(t: &Thread, wanted: impl Fn(&bromo_linker::Class) -> bool) -> Outcome<Vec<Obj<'_>>> {
    let is_listed = |class: &ClassRef| {
        class.primitive().is_none() && (class.element().primitive().is_some() || wanted(class.element()))
    };
    t.runtime().loaded_classes().into_iter().filter(is_listed).map(|class| Ok(class.mirror(t)?)).collect()
}

pub extern "C" fn loaded(_: &Environment, count: Out<i32>, list: Out<*mut JObject>) -> Outcome {
    in_vm(|t, results| {
        // This leaves out the classes that are still being defined, and those that could not be.
        let is_recorded = |class: &bromo_linker::Class| {
            let found = t.runtime().linker().find_loaded(class.loader(), class.name());
            found.is_some_and(|found| found.id() == class.id())
        };
        give_list(&results.add_all(mirrors(t, |class| class.is_hidden() || is_recorded(class))?), count, list)
    })
}

pub extern "C" fn initiated(
    _: &Environment,
    loader: Reference,
    count: Out<i32>,
    list: Out<*mut JObject>,
) -> Outcome {
    in_vm(|t, results| {
        let classes = t.runtime().linker().initiated_classes(loader_of(t, &loader)?.id());
        let ids: FxHashSet<ClassId> = classes.iter().map(|class| class.id()).collect();
        give_list(&results.add_all(mirrors(t, |class| ids.contains(&class.id()))?), count, list)
    })
}

pub extern "C" fn object_size(_: &Environment, object: Reference, result: Out<i64>) -> Outcome {
    in_scope_from_start(|t| result.set(object.object(t)?.size() as i64))
}

pub extern "C" fn object_hash(_: &Environment, object: Reference, result: Out<i32>) -> Outcome {
    in_scope_from_start(|t| result.set(object.object(t)?.incidental_hash()))
}

pub extern "C" fn is_modifiable(_: &Environment, class: Reference, result: Out<bool>) -> Outcome {
    in_scope_from_start(|t| result.set(redefine::is_modifiable(class.class(t)?)))
}

pub unsafe extern "C" fn retransform(env: &Environment, count: i32, classes: Array<Reference>) -> Outcome {
    env.require(Capability::RetransformClasses)?;
    // SAFETY: C passes the array with its length.
    let classes = unsafe { classes.get(count)? };
    in_scope(|t| {
        let requests = classes.iter().map(|class| Ok((class.class(t)?, None)));
        redefine::redefine(t, requests.collect::<Outcome<_>>()?)
    })
}

pub unsafe extern "C" fn redefine(
    env: &Environment,
    count: i32,
    definitions: Array<ClassDefinition>,
) -> Outcome {
    env.require(Capability::RedefineClasses)?;
    // SAFETY: C passes the array with its length.
    let definitions = unsafe { definitions.get(count)? };
    in_scope(|t| {
        let requests = definitions.iter().map(|definition| {
            // SAFETY: as above.
            let bytes = unsafe { definition.bytes.get(definition.length)? };
            Ok((definition.class.class(t)?, Some(bytes.into())))
        });
        redefine::redefine(t, requests.collect::<Outcome<_>>()?)
    })
}

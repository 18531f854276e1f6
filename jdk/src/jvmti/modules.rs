//! The functions on modules. Those that change one leave the work to the class library.

use std::collections::BTreeSet;

use bromo_runtime::{Exception, Thread, Value};

use super::classes::loader_of;
use super::environment::Environment;
use super::pointers::{Out, Reference, Text, give_list};
use super::{Error, Outcome, in_scope, in_vm};
use crate::bind::env::JObject;
use crate::bind::known::{self, Method, class_loader, known};
use crate::bind::text;
use crate::natives::lang::module;

known! {
    modules = "jdk/internal/module/Modules" {
        methods {
            ADD_READS = "addReads" "(Ljava/lang/Module;Ljava/lang/Module;)V",
            ADD_EXPORTS = "addExports" "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V",
            ADD_OPENS = "addOpens" "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V",
            ADD_USES = "addUses" "(Ljava/lang/Module;Ljava/lang/Class;)V",
            ADD_PROVIDES = "addProvides" "(Ljava/lang/Module;Ljava/lang/Class;Ljava/lang/Class;)V",
        }
    }
}

/// The named modules, and the unnamed one of each loader that has defined a module or a class.
pub extern "C" fn all(_: &Environment, count: Out<i32>, list: Out<*mut JObject>) -> Outcome {
    in_vm(|t, results| {
        let (mut objects, loaders): (Vec<_>, Vec<_>) = module::all(t).into_iter().unzip();
        let defining = t.runtime().loaded_classes().into_iter().map(|class| class.loader());
        let mut seen = BTreeSet::new();
        for loader in loaders.into_iter().chain(defining).filter(|loader| seen.insert(loader.id().index())) {
            objects.extend(loader.object(t).and_then(|loader| class_loader::UNNAMED_MODULE.get(t, loader)));
        }
        give_list(&results.add_all(objects), count, list)
    })
}

pub extern "C" fn named(_: &Environment, loader: Reference, package: Text, result: Out<JObject>) -> Outcome {
    in_vm(|t, results| {
        let package = package.string()?;
        result.check()?;
        let loader = loader_of(t, &loader)?.id();
        let id = t.runtime().linker().module_of_package(loader, &package);
        result.set(results.add(module::named_object(t, id)))
    })
}

fn module_of<'t>(t: &'t Thread, module: &Reference) -> Outcome<Value<'t>> {
    match module.get(t) {
        Some(object) if known::module::CLASS.is(object.class()) => Ok(object.into()),
        Some(_) => Err(Error::INVALID_MODULE),
        None => Err(Error::NULL_POINTER),
    }
}

fn class_of<'t>(t: &'t Thread, class: &Reference) -> Outcome<Value<'t>> {
    let object = class.get(t).ok_or(Error::NULL_POINTER)?;
    class.class(t).map(|_| object.into())
}

fn change(t: &Thread, method: &Method, arguments: &[Value]) -> Outcome {
    match method.call(t, arguments) {
        Ok(_) => Ok(()),
        Err(_) if t.catch(Exception::IllegalArgument.class_name()).is_some() => Err(Error::ILLEGAL_ARGUMENT),
        Err(thrown) => Err(thrown.into()),
    }
}

fn share(method: &Method, module: Reference, package: Text, to: Reference) -> Outcome {
    in_scope(|t| {
        let package = text::new_string(t, &package.string()?)?;
        change(t, method, &[module_of(t, &module)?, package.into(), module_of(t, &to)?])
    })
}

pub extern "C" fn add_reads(_: &Environment, module: Reference, to: Reference) -> Outcome {
    in_scope(|t| change(t, &modules::ADD_READS, &[module_of(t, &module)?, module_of(t, &to)?]))
}

pub extern "C" fn add_exports(_: &Environment, module: Reference, package: Text, to: Reference) -> Outcome {
    share(&modules::ADD_EXPORTS, module, package, to)
}

pub extern "C" fn add_opens(_: &Environment, module: Reference, package: Text, to: Reference) -> Outcome {
    share(&modules::ADD_OPENS, module, package, to)
}

pub extern "C" fn add_uses(_: &Environment, module: Reference, service: Reference) -> Outcome {
    in_scope(|t| change(t, &modules::ADD_USES, &[module_of(t, &module)?, class_of(t, &service)?]))
}

pub extern "C" fn add_provides(
    _: &Environment,
    module: Reference,
    service: Reference,
    provider: Reference,
) -> Outcome {
    in_scope(|t| {
        let arguments = [module_of(t, &module)?, class_of(t, &service)?, class_of(t, &provider)?];
        change(t, &modules::ADD_PROVIDES, &arguments)
    })
}

pub extern "C" fn is_modifiable(_: &Environment, module: Reference, result: Out<bool>) -> Outcome {
    in_scope(|t| module_of(t, &module).and_then(|_| result.set(true)))
}

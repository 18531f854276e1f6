//! The functions on the VM as a whole: its properties and its class paths.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bromo_linker::source::{self, Jar};
use bromo_runtime::stack::upcall;

use super::environment::Environment;
use super::phase::{self, Phase, is_live};
use super::pointers::{Out, Text, give_list, give_text};
use super::{Error, Outcome, error, in_scope};
use crate::bind::known::class_loader;
use crate::bind::text;
use crate::config::{Release, Verbose, config};
use crate::natives::lang::boot_loader::boot_loader;
use crate::natives::lang::{properties, system};

pub extern "C" fn property_names(_: &Environment, count: Out<i32>, list: Out<*mut *mut u8>) -> Outcome {
    phase::require(phase::ON_LOAD_OR_LIVE)?;
    let names: BTreeSet<String> = properties::all().into_iter().map(|property| property.0).collect();
    give_list(&names.iter().map(give_text).collect::<Outcome<Vec<_>>>()?, count, list)
}

pub extern "C" fn property(_: &Environment, name: Text, result: Out<*mut u8>) -> Outcome {
    phase::require(phase::ON_LOAD_OR_LIVE)?;
    result.check()?;
    result.set(give_text(properties::get(&name.string()?).ok_or(Error::NOT_AVAILABLE)?)?)
}

pub extern "C" fn set_property(_: &Environment, name: Text, value: Text) -> Outcome {
    phase::require(&[Phase::OnLoad])?;
    let name = name.string()?;
    // A null only asks whether the property can be set.
    if let Ok(value) = value.string() {
        properties::set(&name, &value);
    }
    Ok(())
}

/// In the live phase, only a jar can be added to a class path.
fn open_jar(path: &Text) -> Outcome<Jar> {
    Jar::open(OsStr::from_bytes(path.bytes()?), Release::current().feature())
        .map_err(|_| Error::ILLEGAL_ARGUMENT)
}

pub extern "C" fn add_to_boot_path(_: &Environment, path: Text) -> Outcome {
    phase::require(phase::ON_LOAD_OR_LIVE)?;
    if is_live() {
        boot_loader().append(Box::new(open_jar(&path)?));
    } else {
        // The class library looks for resources by this property. As on any class path, an entry may be missing.
        properties::append_to_path("jdk.boot.class.path.append", &path.string()?);
        if let Ok(source) = source::open(OsStr::from_bytes(path.bytes()?), Release::current().feature()) {
            boot_loader().append(source);
        }
    }
    Ok(())
}

pub extern "C" fn add_to_system_path(_: &Environment, path: Text) -> Outcome {
    phase::require(phase::ON_LOAD_OR_LIVE)?;
    if !is_live() {
        properties::append_to_path("java.class.path", &path.string()?);
        return Ok(());
    }
    open_jar(&path)?;
    in_scope(|t| {
        let loader = class_loader::GET_SYSTEM_CLASS_LOADER.call(t, &[])?.obj().ok_or(Error::INTERNAL)?;
        let append = loader
            .class()
            .superclasses()
            .find_map(|class| {
                class.declared_method("appendToClassPathForInstrumentation", "(Ljava/lang/String;)V")
            })
            .filter(|method| !method.flags().is_static())
            .ok_or(Error::CLASS_LOADER_UNSUPPORTED)?;
        upcall::call(t, append, &[loader.into(), text::new_string(t, &path.string()?)?.into()])?;
        Ok(())
    })
}

pub extern "C" fn error_name(_: &Environment, code: i32, result: Out<*mut u8>) -> Outcome {
    result.check()?;
    result.set(give_text(error::name_of(code).ok_or(Error::ILLEGAL_ARGUMENT)?)?)
}

pub extern "C" fn location_format(_: &Environment, result: Out<i32>) -> Outcome {
    const BYTECODE_INDEX: i32 = 1;
    result.set(BYTECODE_INDEX)
}

pub extern "C" fn processors(_: &Environment, result: Out<i32>) -> Outcome {
    result.set(system::processor_count())
}

pub extern "C" fn set_verbose(_: &Environment, flag: i32, value: u8) -> Outcome {
    let topic = match flag {
        0 => return Ok(()),
        1 => Verbose::Gc,
        2 => Verbose::Class,
        4 => Verbose::Jni,
        _ => return Err(Error::ILLEGAL_ARGUMENT),
    };
    config().logs().set_verbose(topic, value != 0).map_err(|_| Error::NOT_AVAILABLE)
}

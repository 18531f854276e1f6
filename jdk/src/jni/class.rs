//! Finding and defining classes, registering their natives, and converting to and from reflection.

use std::ffi::c_char;
use std::slice;

use bromo_runtime::metadata::loading;
use bromo_runtime::{ClassRef, Exception, JResult, LoaderRef, MethodRef, Obj, Thread, throw};

use super::call::NO_SUCH_METHOD;
use super::field::FieldId;
use super::tools::{Stage, tools};
use super::{ERROR, OK, Utf, link};
use crate::bind::Ignored;
use crate::bind::known::{class_loader, known};
use crate::natives::lang;
use crate::natives::lang::loader::{self, NewClass};
use crate::natives::reflect;

known! {
    native_libraries = "jdk/internal/loader/NativeLibraries" {
        methods {
            GET_FROM_CLASS = "getFromClass" "()Ljava/lang/Class;",
        }
    }
}

/// The loader of the native method's class, or in `JNI_OnLoad` that of the class that loads the library.
fn current_loader(t: &Thread) -> JResult<LoaderRef> {
    match t.frames().next().map(|frame| frame.method().class()) {
        None if tools().stage() != Stage::Running => Ok(t.runtime().boot_loader()),
        None => Ok(loader::loader_of(t, class_loader::GET_SYSTEM_CLASS_LOADER.call(t, &[])?.obj())),
        Some(class) if native_libraries::CLASS.is(class) => {
            let from = native_libraries::GET_FROM_CLASS.call(t, &[])?.obj().and_then(Obj::as_class);
            Ok(from.unwrap_or(class).loader())
        }
        Some(class) => Ok(class.loader()),
    }
}

pub fn find(t: &Thread, name: Utf) -> JResult<ClassRef> {
    let name =
        name.0.ok_or_else(|| throw::new(t, Exception::NoClassDefFound, "No class name given"))?.as_bytes();
    // HotSpot takes a descriptor too, and libraries count on it.
    let name = name.strip_prefix(b"L").and_then(|name| name.strip_suffix(b";")).unwrap_or(name);
    let class = loading::load_class(t, current_loader(t)?, name)?;
    class.initialize(t)?;
    Ok(class)
}

pub fn define(
    t: &Thread,
    name: Utf,
    loader: Option<Obj>,
    bytes: *const u8,
    length: i32,
) -> JResult<ClassRef> {
    // SAFETY: C passes that many.
    let bytes = if length > 0 { unsafe { slice::from_raw_parts(bytes, length as usize) } } else { &[] };
    loader::define_class(t, NewClass::new(loader::loader_of(t, loader), name.0, bytes.to_vec()))
}

pub fn superclass(_: &Thread, class: ClassRef) -> Option<ClassRef> {
    if class.is_interface() { None } else { class.super_class() }
}

pub fn is_assignable(_: &Thread, from: ClassRef, to: ClassRef) -> bool {
    from == to || from.is_subtype_of(to)
}

pub fn module(t: &Thread, class: ClassRef) -> Option<Obj<'_>> {
    lang::module::object_of(t, class)
}

pub fn from_reflected_method(t: &Thread, executable: Obj) -> JResult<MethodRef> {
    let method = reflect::method_of(t, executable)?;
    method.class().initialize(t)?;
    Ok(method)
}

pub fn from_reflected_field(t: &Thread, field: Obj) -> JResult<FieldId> {
    let field = reflect::field_of(t, field)?;
    field.class().initialize(t)?;
    FieldId::of(t, field)
}

pub fn to_reflected_method(t: &Thread, _class: Ignored, method: MethodRef) -> JResult<Obj<'_>> {
    reflect::new_executable(t, method.linked())
}

pub fn to_reflected_field(
    t: &Thread,
    _class: Ignored,
    id: FieldId,
    _is_static: Ignored,
) -> JResult<Option<Obj<'_>>> {
    id.field(t).map(|field| reflect::new_field(t, field)).transpose()
}

/// A `JNINativeMethod`.
#[repr(C)]
pub struct Registration {
    name: *const c_char,
    descriptor: *const c_char,
    function: *const (),
}

pub fn register_natives(t: &Thread, class: ClassRef, rows: *const Registration, count: i32) -> i32 {
    for index in 0..count {
        // SAFETY: C passes that many rows, and vouches for each.
        if unsafe { register(t, class, &*rows.add(index as usize)) }.is_err() {
            return ERROR;
        }
    }
    OK
}

unsafe fn register(t: &Thread, class: ClassRef, row: &Registration) -> JResult<()> {
    // SAFETY: the caller's promise.
    let [name, descriptor] = [row.name, row.descriptor].map(|text| unsafe { Utf::new(text) }.or_empty());
    let method = class.superclasses().find_map(|class| class.declared_method(name, descriptor));
    let message = match method.map(|method| link::wrapped_native(method).unwrap_or(method)) {
        Some(method) if method.flags().is_native() => {
            // SAFETY: as above.
            return unsafe { link::register(t, method, row.function) };
        }
        Some(method) => format!("Method '{}' is not declared as native", method.linked()),
        None => format!("Method {class}.{name}{descriptor} not found"),
    };
    Err(throw::named(t, NO_SUCH_METHOD, Some(&message), None))
}

pub fn unregister_natives(_: &Thread, class: ClassRef) -> i32 {
    let natives = class.methods().filter(|method| method.flags().is_native());
    for method in natives {
        class.method_at(method.index()).set_native(None);
    }
    OK
}

//! Defining a class from bytes that Java code or the JNI hands over.
#![expect(unsafe_code)]

use super::{is_for_reflection, loader_of, log_loaded};
use crate::bind::known::class;
use crate::config::config;
use crate::natives::lang::access_control::check_package;
use crate::natives::lang::transform;
use crate::natives::reflect;
use crate::natives::state::STATE;
use bromo_classfile::{Mutf8, Mutf8Buf};
use bromo_linker::{ClassBytes, Definition, Hidden, Origin};
use bromo_runtime::memory::Address;
use bromo_runtime::metadata::{Lifetime, OnDuplicate, loading};
use bromo_runtime::{ClassRef, JResult, LoaderRef, Obj, Thread, shared};
use std::ffi::{CStr, c_char};
use std::slice::from_raw_parts;
use std::sync::atomic::Ordering;

/// A request to define a class.
pub struct NewClass<'a, 't> {
    pub loader: LoaderRef,
    /// In internal form. With `None`, the class file decides.
    pub name: Option<Mutf8<'a>>,
    pub bytes: ClassBytes,
    pub origin: Origin,
    pub protection_domain: Option<Obj<'t>>,
    /// What `MethodHandles.classData` gives.
    pub class_data: Option<Obj<'t>>,
    pub visibility: Visibility,
}

#[derive(Clone, Copy)]
pub enum Visibility {
    Named,
    Hidden { nest_host: Option<ClassRef>, lifetime: Lifetime },
}

impl<'a> NewClass<'a, '_> {
    pub fn new(loader: LoaderRef, name: Option<Mutf8<'a>>, bytes: impl Into<ClassBytes>) -> Self {
        NewClass {
            loader,
            name,
            bytes: bytes.into(),
            origin: Origin::Memory,
            protection_domain: None,
            class_data: None,
            visibility: Visibility::Named,
        }
    }
}

/// Defines a class that Java code or JNI hands over (JVMS 5.3.5).
pub fn define_class(t: &Thread, new: NewClass) -> JResult<ClassRef> {
    let hidden_name;
    let mut definition = Definition::new(new.loader.id(), new.bytes);
    definition.name = new.name;
    definition.origin = new.origin;
    definition.skip_access_checks = is_for_reflection(t, new.loader);
    definition.trusted =
        definition.skip_access_checks || new.loader.is_boot() && !config().settings.verify_boot_classes;
    let mut class_lifetime = Lifetime::Lasting;
    if let Visibility::Hidden { nest_host, lifetime } = new.visibility {
        class_lifetime = lifetime;
        let suffix = format!("+0x{:016x}", STATE.loaders.next_hidden_class.fetch_add(1, Ordering::Relaxed));
        let name = new.name.map_or(&b"<Unknown>"[..], Mutf8::as_bytes);
        hidden_name = Mutf8Buf::from_bytes([name, suffix.as_bytes()].concat());
        let nest_host = nest_host.map(|host| host.linked().clone());
        definition.hidden = Some(Hidden::new(hidden_name.as_mutf8(), nest_host));
    }
    let changes = transform::on_load(t, &mut definition, new.protection_domain);
    let class = loading::define_class(t, definition, OnDuplicate::Fail, class_lifetime, |class| {
        let mirror = class.mirror(t)?;
        reflect::mirror::protection_domain().set(t, mirror, new.protection_domain);
        class::CLASS_DATA.set(t, mirror, new.class_data);
        for supertype in class.super_class().into_iter().chain(class.interfaces()) {
            check_package(t, class, supertype)?;
        }
        changes.apply(t, class)
    })?;
    log_loaded(class);
    Ok(class)
}

/// # Safety
/// `text` is null or ends with a zero, and lasts as long as the result.
unsafe fn c_text<'a>(text: *const c_char) -> Option<Mutf8<'a>> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| Mutf8::new(unsafe { CStr::from_ptr(text) }.to_bytes()))
}

pub(super) fn define_with_source(
    t: &Thread,
    name: *const c_char,
    loader: Option<Obj>,
    bytes: *const u8,
    length: i32,
    protection_domain: Option<Obj>,
    source: *const c_char,
) -> JResult<ClassRef> {
    // These may be the bytes of a direct buffer, which Java code can write.
    let mut copy = vec![0u8; length as usize];
    // SAFETY: libjava passes that many bytes, and strings that it has just made.
    let (name, source) = unsafe {
        shared::copy(Address::of(bytes), Address::of(copy.as_mut_ptr()), copy.len());
        (c_text(name), c_text(source))
    };
    let origin = source.map_or(Origin::Memory, |source| Origin::Other(source.to_str_lossy().into()));
    define_class(t, NewClass { origin, protection_domain, ..NewClass::new(loader_of(t, loader), name, copy) })
}

/// `Lookup.defineClass` and `Lookup.defineHiddenClass`.
#[expect(clippy::too_many_arguments, reason = "libjava chooses them")]
pub(super) fn lookup_define_class<'t>(
    t: &'t Thread,
    lookup: ClassRef,
    name: *const c_char,
    bytes: *const u8,
    length: i32,
    protection_domain: Option<Obj<'t>>,
    initialize: bool,
    flags: i32,
    class_data: Option<Obj<'t>>,
) -> JResult<ClassRef> {
    const NESTMATE: i32 = 1;
    const HIDDEN: i32 = 2;
    const STRONG: i32 = 4;
    // SAFETY: libjava passes a string and a buffer that it has just made.
    let (name, bytes) = unsafe { (c_text(name), from_raw_parts(bytes, length as usize)) };
    let mut new = NewClass { protection_domain, class_data, ..NewClass::new(lookup.loader(), name, bytes) };
    new.origin = Origin::Other(lookup.java_name().into());
    if flags & HIDDEN != 0 {
        let nest_host = if flags & NESTMATE != 0 {
            Some(loading::with_linker(t, |linker, env| {
                Ok(t.runtime().class_of(linker.nest_host(env, lookup)?))
            })?)
        } else {
            None
        };
        let lifetime = if flags & STRONG != 0 { Lifetime::Lasting } else { Lifetime::WhileReachable };
        new.visibility = Visibility::Hidden { nest_host, lifetime };
    }
    let class = define_class(t, new)?;
    if initialize {
        class.initialize(t)?;
    } else {
        class.link(t)?;
    }
    Ok(class)
}

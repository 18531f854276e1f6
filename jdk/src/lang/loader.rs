//! Class loaders: their objects, and defining a class in one.

use std::sync::atomic::{AtomicU64, Ordering, fence};

use bromo_classfile::{Mutf8, Mutf8Buf};
use bromo_linker::{ClassBytes, Definition, Hidden, LoaderId, Origin};
use bromo_runtime::meta::OnDuplicate;
use bromo_runtime::{ClassRef, JResult, LoaderRef, Obj, Thread};
use parking_lot::Mutex;

use crate::known::{class, class_loader, delegating_class_loader, platform_class_loader};
use crate::text;

/// The loader that a `java.lang.ClassLoader` stands for; null stands for the boot loader.
/// [`bromo_runtime::meta::Loader::object`] is the way back.
pub fn loader_of(t: &Thread, object: Option<Obj>) -> LoaderRef {
    static REGISTERING: Mutex<()> = Mutex::new(());
    let Some(object) = object else { return t.runtime().boot_loader() };
    let registered = || {
        let index = (class_loader::ID.get(t, object) as usize).checked_sub(1)?;
        Some(t.runtime().loader(LoaderId::from_index(index)))
    };
    registered().unwrap_or_else(|| {
        let parent = loader_of(t, class_loader::PARENT.get(t, object));
        let description = class_loader::NAME_AND_ID.get(t, object).map(|name| text::to_string(t, name));
        let _one_at_a_time = REGISTERING.lock();
        registered().unwrap_or_else(|| {
            let (loader, linker) = (t.new_loader(object), t.runtime().linker());
            linker.set_loader_parent(loader.id(), parent.id());
            linker.set_loader_description(loader.id(), description.unwrap_or_else(|| object.class().java_name()));
            if let Some(module) = class_loader::UNNAMED_MODULE.get(t, object) {
                linker.set_module_hash(linker.unnamed_module(loader.id()), module.identity_hash(t) as u32);
            }
            fence(Ordering::Release);
            class_loader::ID.set(t, object, loader.id().index() as i32 + 1);
            loader
        })
    })
}

/// Whether this is the boot or the platform loader.
pub fn is_privileged(t: &Thread, loader: LoaderRef) -> bool {
    loader.object(t).is_none_or(|object| platform_class_loader::CLASS.is(object.class()))
}

/// Whether this loader holds an accessor that reflection has generated.
pub fn is_for_reflection(t: &Thread, loader: LoaderRef) -> bool {
    loader.object(t).is_some_and(|object| delegating_class_loader::CLASS.is(object.class()))
}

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
    Hidden { nest_host: Option<ClassRef> },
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
    static HIDDEN_CLASSES: AtomicU64 = AtomicU64::new(1);
    let hidden_name;
    let mut definition = Definition::new(new.loader.id(), new.bytes);
    (definition.name, definition.origin) = (new.name, new.origin);
    definition.skip_access_checks = is_for_reflection(t, new.loader);
    definition.trusted = definition.skip_access_checks || new.loader.is_boot();
    if let Visibility::Hidden { nest_host } = new.visibility {
        let suffix = format!("+0x{:016x}", HIDDEN_CLASSES.fetch_add(1, Ordering::Relaxed));
        let name = new.name.map_or(&b"<Unknown>"[..], Mutf8::as_bytes);
        hidden_name = Mutf8Buf::from_bytes([name, suffix.as_bytes()].concat());
        let nest_host = nest_host.map(|host| host.linked().clone());
        definition.hidden = Some(Hidden { name: hidden_name.as_mutf8(), nest_host });
    }
    let class = t.define_class(definition, OnDuplicate::Fail, |class| {
        let mirror = class.mirror(t)?;
        class::PROTECTION_DOMAIN.set(t, mirror, new.protection_domain);
        class::CLASS_DATA.set(t, mirror, new.class_data);
        Ok(())
    })?;
    log_loaded(class);
    Ok(class)
}

/// For `-verbose:class`.
pub fn log_loaded(class: ClassRef) {
    tracing::info!(target: "class", "{class} source: {}", class.origin());
}

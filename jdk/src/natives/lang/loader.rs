//! Class loaders: their objects, and defining a class in one.

#![expect(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, c_char};
use std::mem::ManuallyDrop;
use std::slice::from_raw_parts;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering, fence};

use bromo_classfile::{Mutf8, Mutf8Buf};
use bromo_linker::{ClassBytes, Definition, ErrorKind, Hidden, LinkError, LoaderId, Origin};
use bromo_runtime::memory::Address;
use bromo_runtime::metadata::{Lifetime, OnDuplicate, loading, new_loader};
use bromo_runtime::{ClassRef, JResult, LoaderRef, Obj, Thread, monitor, shared, throw};
use parking_lot::Mutex;

use super::access_control::check_package;
use super::transform;
use crate::bind::known::{class, class_loader, delegating_class_loader, platform_class_loader};
use crate::bind::{Natives, natives, nothing_to_register, text};
use crate::config::config;
use crate::natives::reflect;
use crate::natives::state::STATE;

/// What the VM keeps of class loaders, besides the id in each object.
pub(crate) struct Loaders {
    platform: OnceLock<LoaderId>,
    registering: Mutex<()>,
    next_hidden_class: AtomicU64,
}

impl Loaders {
    pub const fn new() -> Loaders {
        Loaders {
            platform: OnceLock::new(),
            registering: Mutex::new(()),
            next_hidden_class: AtomicU64::new(1),
        }
    }
}

/// The loader that a `java.lang.ClassLoader` stands for; null stands for the boot loader.
/// [`bromo_runtime::metadata::Loader::object`] is the way back.
pub fn loader_of(t: &Thread, object: Option<Obj>) -> LoaderRef {
    let Some(object) = object else { return t.runtime().boot_loader() };
    let registered = || {
        let index = (class_loader::ID.get(t, object) as usize).checked_sub(1)?;
        Some(t.runtime().loader(LoaderId::from_index(index)))
    };
    registered().unwrap_or_else(|| {
        let parent = loader_of(t, class_loader::PARENT.get(t, object));
        let description = class_loader::NAME_AND_ID.get(t, object).map(|name| text::to_string(t, name));
        let _one_at_a_time = STATE.loaders.registering.lock();
        registered().unwrap_or_else(|| {
            let is_built_in = object.class().extends_boot_class("jdk/internal/loader/BuiltinClassLoader");
            let lifetime = if is_built_in { Lifetime::Lasting } else { Lifetime::WhileReachable };
            let (loader, linker) = (new_loader(t, object, lifetime), t.runtime().linker());
            linker.set_loader_parent(loader.id(), if is_built_in { loader.id() } else { parent.id() });
            linker.set_loader_description(
                loader.id(),
                description.unwrap_or_else(|| object.class().java_name()),
            );
            if let Some(module) = class_loader::UNNAMED_MODULE.get(t, object) {
                linker.set_module_hash(linker.unnamed_module(loader.id()), module.identity_hash(t) as u32);
            }
            if platform_class_loader::CLASS.is(object.class()) {
                STATE.loaders.platform.get_or_init(|| loader.id());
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

/// [`is_privileged`], for where no thread is at hand.
pub fn is_privileged_id(loader: LoaderId) -> bool {
    loader == LoaderId::BOOT || STATE.loaders.platform.get() == Some(&loader)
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
    (definition.name, definition.origin) = (new.name, new.origin);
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
        class
            .super_class()
            .into_iter()
            .chain(class.interfaces())
            .try_for_each(|named| check_package(t, class, named))?;
        changes.apply(t, class)
    })?;
    note_loaded(class);
    Ok(class)
}

/// For `-verbose:class`.
pub fn note_loaded(class: ClassRef) {
    bromo_runtime::c_heap::count_class();
    tracing::info!(target: "class", "{class} source: {}", class.origin());
}

/// Has a class loader that is written in Java find a class (JVMS 5.3.2).
pub fn load_with(t: &Thread, object: Obj, name: Mutf8) -> JResult<Option<ClassRef>> {
    if delegating_class_loader::CLASS.is(object.class()) {
        return loading::try_load_class(t, loader_of(t, class_loader::PARENT.get(t, object)), name);
    }
    let dotted: Vec<u8> =
        name.as_bytes().iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
    let args = [object.into(), text::from_mutf8(t, Mutf8::new(&dotted))?.into()];
    let load = || Ok(class_loader::LOAD_CLASS.call(t, &args)?.obj().and_then(Obj::as_class));
    if class_loader::PARALLEL_LOCK_MAP.get(t, object).is_some() {
        return load();
    }
    // A loader that is not parallel capable counts on the VM to lock it, and to ask once for each name.
    let loader = loader_of(t, Some(object)).id();
    monitor::enter(t, object);
    let loaded = t.runtime().linker().find_loaded(loader, name);
    let class = loaded
        .map_or_else(|| ask_once(t, loader, name, load), |class| Ok(Some(t.runtime().class_of(&class))));
    monitor::exit(t, object).and(class)
}

/// Runs `load`, unless this thread is already waiting for that loader to answer for `name`.
fn ask_once(
    t: &Thread,
    loader: LoaderId,
    name: Mutf8,
    load: impl FnOnce() -> JResult<Option<ClassRef>>,
) -> JResult<Option<ClassRef>> {
    thread_local! {
        // It has no destructor, since C code calls Java from destructors of its own.
        static ASKED: ManuallyDrop<RefCell<Vec<(LoaderId, Mutf8Buf)>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    }
    ASKED.with(|asked| {
        let question = (loader, name.to_buf());
        if asked.borrow().contains(&question) {
            return Err(throw::link_error(t, &LinkError::new(ErrorKind::ClassCircularity, name.to_string())));
        }
        asked.borrow_mut().push(question);
        let class = load();
        let mut asked = asked.borrow_mut();
        asked.pop();
        asked.shrink_to_fit();
        class
    })
}

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/ClassLoader" {
        static "registerNatives" "()V" => nothing_to_register;
        static "findBootstrapClass" "(Ljava/lang/String;)Ljava/lang/Class;" => find_boot_class;
        "findLoadedClass0" "(Ljava/lang/String;)Ljava/lang/Class;" => find_loaded as JVM_FindLoadedClass;
    }
    export JVM_DefineClassWithSource => define_with_source;
    export JVM_LookupDefineClass => define_beside;
};

/// A binary name in internal form, unless it is null or empty.
fn checked_name(t: &Thread, name: Option<Obj>) -> Option<Mutf8Buf> {
    Some(text::to_internal_name(t, name?)).filter(|name| !name.as_bytes().is_empty())
}

fn find_boot_class(t: &Thread, name: Option<Obj>) -> JResult<Option<ClassRef>> {
    checked_name(t, name)
        .map_or(Ok(None), |name| loading::try_load_class(t, t.runtime().boot_loader(), name.as_bytes()))
}

fn find_loaded(t: &Thread, this: Obj, name: Option<Obj>) -> Option<ClassRef> {
    let class =
        t.runtime().linker().find_loaded(loader_of(t, Some(this)).id(), checked_name(t, name)?.as_bytes())?;
    Some(t.runtime().class_of(&class))
}

/// # Safety
/// `text` is null or ends with a zero, and lasts as long as the result.
unsafe fn c_text<'a>(text: *const c_char) -> Option<Mutf8<'a>> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| Mutf8::new(unsafe { CStr::from_ptr(text) }.to_bytes()))
}

fn define_with_source(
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
fn define_beside<'t>(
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
        let host = || {
            loading::with_linker(t, |linker, env| Ok(t.runtime().class_of(linker.nest_host(env, lookup)?)))
        };
        let lifetime = if flags & STRONG != 0 { Lifetime::Lasting } else { Lifetime::WhileReachable };
        new.visibility =
            Visibility::Hidden { nest_host: (flags & NESTMATE != 0).then(host).transpose()?, lifetime };
    }
    let class = define_class(t, new)?;
    if initialize { class.initialize(t) } else { class.link(t) }.map(|()| class)
}

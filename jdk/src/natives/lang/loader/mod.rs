//! Class loaders: their objects, and asking one for a class.

mod define;

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering, fence};

use bromo_classfile::{Mutf8, Mutf8Buf};
use bromo_linker::{ErrorKind, LinkError, LoaderId};
use bromo_runtime::metadata::{LoaderLifetime, loading, new_loader};
use bromo_runtime::{ClassRef, JResult, LoaderRef, Obj, Thread, monitor, throw};
use parking_lot::Mutex;

use crate::bind::known::{class_loader, delegating_class_loader, platform_class_loader};
use crate::bind::{Natives, natives, nothing_to_register, text};
use crate::natives::state::STATE;

pub use define::{NewClass, define_class};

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
    if let Some(loader) = registered(t, object) {
        return loader;
    }
    // The parent is registered first, without the lock, which is not reentrant.
    let parent = loader_of(t, class_loader::PARENT.get(t, object));
    let description = class_loader::NAME_AND_ID.get(t, object).map(|name| text::to_string(t, name));
    let _one_at_a_time = STATE.loaders.registering.lock();
    registered(t, object).unwrap_or_else(|| register(t, object, parent, description))
}

fn registered(t: &Thread, object: Obj) -> Option<LoaderRef> {
    let index = (class_loader::ID.get(t, object) as usize).checked_sub(1)?;
    Some(t.runtime().loader(LoaderId::from_index(index)))
}

/// The id is stored last, since other threads read it without the lock.
fn register(t: &Thread, object: Obj, parent: LoaderRef, description: Option<String>) -> LoaderRef {
    let is_built_in = object.class().extends_boot_class("jdk/internal/loader/BuiltinClassLoader");
    let id_field = class_loader::ID.offset(t);
    let lifetime =
        if is_built_in { LoaderLifetime::Lasting } else { LoaderLifetime::WhileReachable { id_field } };
    let loader = new_loader(t, object, lifetime);
    let linker = t.runtime().linker();
    linker.set_loader_parent(loader.id(), if is_built_in { loader.id() } else { parent.id() });
    linker.set_loader_description(loader.id(), description.unwrap_or_else(|| object.class().java_name()));
    if let Some(module) = class_loader::UNNAMED_MODULE.get(t, object) {
        linker.set_module_hash(linker.unnamed_module(loader.id()), module.identity_hash(t) as u32);
    }
    if platform_class_loader::CLASS.is(object.class()) {
        STATE.loaders.platform.get_or_init(|| loader.id());
    }
    fence(Ordering::Release);
    class_loader::ID.set(t, object, loader.id().index() as i32 + 1);
    loader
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

/// For `-verbose:class`.
pub fn log_loaded(class: ClassRef) {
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
    let class = match loaded {
        Some(class) => Ok(Some(t.runtime().class_of(&class))),
        None => load_checking_circularity(t, loader, name, load),
    };
    monitor::exit(t, object).and(class)
}

/// Runs `load`. It is a `ClassCircularityError` if this thread is already asking that loader for `name`.
fn load_checking_circularity(
    t: &Thread,
    loader: LoaderId,
    name: Mutf8,
    load: impl FnOnce() -> JResult<Option<ClassRef>>,
) -> JResult<Option<ClassRef>> {
    thread_local! {
        // It has no destructor, since C code calls Java from destructors of its own.
        static IN_PROGRESS: ManuallyDrop<RefCell<Vec<(LoaderId, Mutf8Buf)>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
    }
    IN_PROGRESS.with(|in_progress| {
        let request = (loader, name.to_buf());
        if in_progress.borrow().contains(&request) {
            return Err(throw::link_error(t, &LinkError::new(ErrorKind::ClassCircularity, name.to_string())));
        }
        in_progress.borrow_mut().push(request);
        let class = load();
        let mut in_progress = in_progress.borrow_mut();
        in_progress.pop();
        in_progress.shrink_to_fit();
        class
    })
}

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/ClassLoader" {
        static "registerNatives" "()V" => nothing_to_register;
        static "findBootstrapClass" "(Ljava/lang/String;)Ljava/lang/Class;" => find_boot_class;
        "findLoadedClass0" "(Ljava/lang/String;)Ljava/lang/Class;" => find_loaded as JVM_FindLoadedClass;
    }
    export JVM_DefineClassWithSource => define::define_with_source;
    export JVM_LookupDefineClass => define::lookup_define_class;
};

/// A binary name in internal form, unless it is null or empty.
fn checked_name(t: &Thread, name: Option<Obj>) -> Option<Mutf8Buf> {
    Some(text::to_internal_name(t, name?)).filter(|name| !name.as_bytes().is_empty())
}

fn find_boot_class(t: &Thread, name: Option<Obj>) -> JResult<Option<ClassRef>> {
    let Some(name) = checked_name(t, name) else { return Ok(None) };
    loading::try_load_class(t, t.runtime().boot_loader(), name.as_bytes())
}

fn find_loaded(t: &Thread, this: Obj, name: Option<Obj>) -> Option<ClassRef> {
    let class =
        t.runtime().linker().find_loaded(loader_of(t, Some(this)).id(), checked_name(t, name)?.as_bytes())?;
    Some(t.runtime().class_of(&class))
}

//! From the linker's classes and loaders to the runtime's.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use bromo_linker::{ClassKind, LoaderId, Primitive};
use parking_lot::{Condvar, Mutex, RwLock};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::arena::Links;
use super::journal::Journal;
use super::liveness::Owners;
use super::soft_clock::SoftClock;
use super::totals::Totals;
use super::unloading::Unloader;
use super::{Class, ClassRef, FieldRef, Lifetime, MethodRef, Owner};
use crate::object::{Layout, OwnedGlobal, Shape, ShapePlan, WeakFields};
use crate::{FieldOffset, Obj, Runtime, Thread, Width};

pub type LoaderRef = &'static Loader;

/// A class loader.
pub struct Loader {
    id: LoaderId,
    owner: &'static Owner,
}

impl Loader {
    pub fn id(&self) -> LoaderId {
        self.id
    }

    pub fn is_boot(&self) -> bool {
        self.id == LoaderId::BOOT
    }

    /// The `java.lang.ClassLoader`, which the boot loader does not have.
    pub fn object<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        self.owner.loader.as_ref()?.1.get(t)
    }

    /// What keeps this loader's classes loaded.
    pub fn owner(&self) -> &'static Owner {
        self.owner
    }
}

pub struct Classes {
    boot: Loader,
    pub(crate) owners: Owners,
    pub(super) unloader: Unloader,
    loaders: RwLock<FxHashMap<LoaderId, LoaderRef>>,
    by_id: Links<Class>,
    pub(super) journal: Journal,
    pub(super) totals: Totals,
    pub(super) member_changes: AtomicU32,
    pub(crate) soft_clock: SoftClock,
    /// Guards every addition to `by_id`.
    adoption: Mutex<()>,
    pub(super) mirror_class: OnceLock<ClassRef>,
    primitives: [OnceLock<ClassRef>; 9],
    /// Guards every change of a class's state of initialisation.
    pub(super) initialization: Mutex<()>,
    pub(super) initialized: Condvar,
}

impl Classes {
    pub fn new(max_metaspace: Option<usize>) -> Classes {
        let owners = Owners::new(max_metaspace);
        Classes {
            boot: Loader { id: LoaderId::BOOT, owner: owners.add(Lifetime::Lasting, None) },
            owners,
            unloader: Unloader::default(),
            loaders: RwLock::default(),
            by_id: Links::new(),
            journal: Journal::default(),
            totals: Totals::default(),
            member_changes: AtomicU32::new(0),
            soft_clock: SoftClock::default(),
            adoption: Mutex::new(()),
            mirror_class: OnceLock::new(),
            primitives: Default::default(),
            initialization: Mutex::new(()),
            initialized: Condvar::new(),
        }
    }

    pub(super) fn remove(&self, class: ClassRef) {
        self.by_id.at(class.id().index()).set(None);
    }

    /// With the dead ones that have yet to be removed.
    pub(super) fn listed(&self) -> impl Iterator<Item = ClassRef> {
        self.by_id.values()
    }

    pub(super) fn remove_loader(&self, id: LoaderId) -> LoaderRef {
        self.loaders.write().remove(&id).expect("a loader is removed once")
    }
}

#[derive(Clone, Copy)]
pub enum LoaderLifetime {
    Lasting,
    /// The collector finds the loader from its object by this `int` field. Before the next safepoint, the caller must set
    /// it to one more than the index of the loader's id.
    WhileReachable {
        id_field: FieldOffset,
    },
}

/// Registers a `java.lang.ClassLoader`. The caller remembers the result, so that it is done once.
pub fn new_loader(t: &Thread, object: Obj, lifetime: LoaderLifetime) -> LoaderRef {
    let lifetime = match lifetime {
        LoaderLifetime::Lasting => Lifetime::Lasting,
        LoaderLifetime::WhileReachable { id_field } => {
            let offset = id_field.0.try_into().expect("ClassLoader has few fields");
            object.shape().loader_field.store(offset, Ordering::Relaxed);
            Lifetime::WhileReachable
        }
    };
    let id = t.runtime().linker().new_loader();
    let owner = t.runtime().add_owner(lifetime, Some((id, OwnedGlobal::new(t, object))));
    let loader = Box::leak(Box::new(Loader { id, owner }));
    t.runtime().classes.loaders.write().insert(id, loader);
    loader
}

impl Runtime {
    pub fn boot_loader(&'static self) -> LoaderRef {
        &self.classes.boot
    }

    pub fn loader(&'static self, id: LoaderId) -> LoaderRef {
        self.try_loader(id).expect("an unloaded loader is not used")
    }

    /// `None` if it has been unloaded. It may be [dead](Owner::is_dead).
    pub fn try_loader(&'static self, id: LoaderId) -> Option<LoaderRef> {
        if id == LoaderId::BOOT {
            Some(self.boot_loader())
        } else {
            self.classes.loaders.read().get(&id).copied()
        }
    }

    pub fn primitive(&'static self, primitive: Primitive) -> ClassRef {
        self.classes.primitives[primitive as usize]
            .get_or_init(|| self.class_of(self.linker().primitive(primitive)))
    }

    /// Every class that is loaded, arrays and primitives included. A collection may unload one of them,
    /// so take their mirrors before anything allocates.
    pub fn loaded_classes(&self) -> Vec<ClassRef> {
        self.classes.listed().filter(|class| !class.owner().is_dead()).collect()
    }

    /// How many redefinitions have changed members. What was resolved across a safepoint holds only if this is the same.
    #[inline]
    pub(crate) fn member_changes(&self) -> u32 {
        self.classes.member_changes.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn method_of(&'static self, method: bromo_linker::Method) -> MethodRef {
        self.class_of(method.class()).method_at(method.index())
    }

    #[inline]
    pub fn field_of(&'static self, field: bromo_linker::Field) -> FieldRef {
        self.class_of(field.class()).field_at(field.index())
    }

    #[inline]
    pub fn class_of(&'static self, linked: &bromo_linker::Class) -> ClassRef {
        self.adopted(linked).unwrap_or_else(|| self.adopt(linked.to_arc(), Lifetime::Lasting))
    }

    #[inline]
    pub(super) fn adopted(&self, linked: &bromo_linker::Class) -> Option<ClassRef> {
        self.classes.by_id.at(linked.id().index()).get()
    }

    #[cold]
    pub(super) fn adopt(&'static self, linked: Arc<bromo_linker::Class>, lifetime: Lifetime) -> ClassRef {
        let parent = linked.super_class().map(|parent| self.class_of(parent));
        let component = linked.component().map(|component| self.class_of(component));
        let interfaces = linked.all_interfaces().iter().map(|interface| {
            let entries = if linked.is_interface() { 0 } else { interface.itable_len() };
            (self.class_of(interface).shape(), entries)
        });
        let interfaces: SmallVec<[_; 8]> = interfaces.collect();
        let mut plan = ShapePlan::plain(Layout::Instance);
        plan.parent = parent.map(Class::shape);
        plan.component = component.map(Class::shape);
        plan.is_interface = linked.is_interface();
        plan.interfaces = &interfaces;
        plan.vtable_length = if linked.is_interface() { 0 } else { linked.vtable().entries().len() };

        let mut references = Vec::new();
        match linked.kind() {
            ClassKind::Array(component) => {
                let width = width_of(component.primitive());
                plan.layout = if width == Width::Reference { Layout::References } else { Layout::Primitives };
                plan.element_shift = width.shift();
                plan.byte_mask = if component.primitive() == Some(Primitive::Boolean) { 1 } else { 0xff };
            }
            ClassKind::Instance if !linked.is_interface() => {
                plan.has_finalizer = has_finalizer(&linked, plan.parent);
                plan.instance_size = linked.instance_layout().size() as usize;
                plan.weak = self
                    .library()
                    .classes
                    .weak_fields(&linked)
                    .or(plan.parent.and_then(|parent| parent.weak));
                references = strong_references(&linked, plan.weak);
                if plan.weak.is_some() {
                    plan.layout = Layout::Weak;
                } else if linked.loader() == LoaderId::BOOT && linked.name() == "java/lang/Class" {
                    plan.layout = Layout::Mirror;
                }
            }
            _ => {}
        }
        plan.references = &references;

        let (index, loader) = (linked.id().index(), self.loader(linked.loader()));
        let owner = match lifetime {
            Lifetime::Lasting => component.map_or(loader.owner, Class::owner),
            Lifetime::WhileReachable => self.add_owner(lifetime, None),
        };
        owner.depend_on(loader.owner);
        plan.mortal_owner = Some(owner).filter(|owner| !owner.is_lasting());
        let (_guard, link) = (self.classes.adoption.lock(), self.classes.by_id.at(index));
        link.get().unwrap_or_else(|| {
            let shape = self.shapes.add(&plan).expect("defining a class checks for room first");
            let class = owner.arenas.class(Class::new(self, linked, shape, loader, parent, owner));
            self.classes.owners.add_class(class);
            shape.set_class(class);
            self.classes.soft_clock.note(class);
            link.set(Some(class));
            class
        })
    }
}

/// A finaliser that only returns is how a class says that it needs none.
pub(super) fn has_finalizer(class: &bromo_linker::Class, parent: Option<&Shape>) -> bool {
    match class.find_method("finalize", "()V").filter(|method| !method.flags().is_static()) {
        Some(method) => !matches!(method.code(), Ok(Some(code)) if code.code.len() == 1),
        None => parent.is_some_and(|parent| parent.has_finalizer),
    }
}

/// The offsets of an instance's references, but for a referent.
pub(super) fn strong_references(class: &bromo_linker::Class, weak: Option<WeakFields>) -> Vec<u32> {
    let offsets = class.instance_layout().reference_offsets().iter().copied();
    offsets.filter(|&offset| weak.is_none_or(|weak| weak.referent != offset)).collect()
}

fn width_of(element: Option<Primitive>) -> Width {
    match element {
        None => Width::Reference,
        Some(Primitive::Char) => Width::Char,
        Some(Primitive::Short) => Width::Short,
        Some(Primitive::Int | Primitive::Float) => Width::Word,
        Some(Primitive::Long | Primitive::Double) => Width::Wide,
        Some(_) => Width::Byte,
    }
}

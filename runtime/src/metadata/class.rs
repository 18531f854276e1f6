//! A loaded class.

#![expect(unsafe_code)]

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bromo_linker::{FieldIndex, MethodIndex};
use parking_lot::RwLock;

use super::initialize::Initialization;
use super::metaspace::Uncharged;
use super::pool::ResolvedPool;
use super::redefine::History;
use super::{Dispatch, FieldRef, Link, LoaderRef, Method, MethodRef, Owner};
use crate::code::ChangingFinals;
use crate::heap::MirrorPrefix;
use crate::metadata::loading;
use crate::object::raw::OBJECT_ALIGNMENT;
use crate::object::{RawRef, Shape, allocate};
use crate::{FieldOffset, JResult, Obj, Runtime, Thread};

/// Valid while the class is loaded: see [`Owner`].
pub type ClassRef = &'static Class;

/// A class, interface, array class or primitive type. It dereferences to what the linker knows of it.
///
/// A redefinition makes another version, with its own class file and resolved pool, which equals the first
/// and shares all else with it. Only [`Class::current`] and a method's body lead to a later version. The members
/// that any version lists or finds are the newest, so read their attributes with the pool of their own class.
pub struct Class {
    linked: Arc<bromo_linker::Class>,
    shape: &'static Shape,
    loader: LoaderRef,
    parent: Option<ClassRef>,

    /// Most methods never run, so each is made when it is first named. Only the first version has these.
    pub(super) methods: Box<[Link<Method>]>,
    array: Link<Class>,
    pub(super) newest: Link<Class>,
    pub(super) is_outdated: AtomicBool,
    pub(super) history: OnceLock<Box<RwLock<History>>>,
    owner: &'static Owner,
    pub(crate) runtime: &'static Runtime,
    pub(super) initialization: Initialization,
    pub(super) resolved: OnceLock<ResolvedPool>,
    pub(crate) changing_finals: ChangingFinals,
}

impl Class {
    pub(super) fn new(
        runtime: &'static Runtime,
        linked: Arc<bromo_linker::Class>,
        shape: &'static Shape,
        loader: LoaderRef,
        parent: Option<ClassRef>,
        owner: &'static Owner,
    ) -> Class {
        let (methods, footprint): (Box<[_]>, _) =
            ((0..linked.method_indices()).map(|_| Link::default()).collect(), linked.footprint());
        owner.arenas.account.charge(footprint.tables + size_of_val(&*methods));
        owner.arenas.account.note(Uncharged::Strings, footprint.strings);
        Class {
            methods,
            array: Link::default(),
            newest: Link::default(),
            is_outdated: AtomicBool::new(false),
            history: OnceLock::new(),
            owner,
            initialization: Initialization::default(),
            resolved: OnceLock::new(),
            changing_finals: ChangingFinals::default(),
            linked,
            shape,
            loader,
            parent,
            runtime,
        }
    }

    pub(super) fn version_of(first: &Class, linked: Arc<bromo_linker::Class>) -> Class {
        let version = Class::new(first.runtime, linked, first.shape, first.loader, first.parent, first.owner);
        Class { methods: Box::default(), ..version }
    }

    /// The version that objects, mirrors and members name.
    #[inline]
    pub(super) fn first(&self) -> ClassRef {
        self.shape.class()
    }

    /// The newest version, whose `bytes()` are the current class file.
    #[inline]
    pub fn current(&self) -> ClassRef {
        self.first().newest.get().unwrap_or(self.first())
    }

    /// What keeps this class loaded.
    pub fn owner(&self) -> &'static Owner {
        self.owner
    }

    /// An object that lives exactly as long as this class is loaded, unless that is for ever.
    pub fn keeper<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        match self.component() {
            _ if self.owner.is_lasting() || self.owner.is_dead() => None,
            _ if std::ptr::eq(self.owner, self.loader.owner()) => self.loader.object(t),
            Some(component) => component.keeper(t),
            None => self.existing_mirror(t),
        }
    }

    #[inline(always)]
    pub fn shape(&self) -> &'static Shape {
        self.shape
    }

    pub fn linked(&self) -> &Arc<bromo_linker::Class> {
        &self.linked
    }

    /// The defining loader.
    #[inline]
    pub fn loader(&self) -> LoaderRef {
        self.loader
    }

    /// As `Class.getName()` gives it.
    pub fn java_name(&self) -> String {
        self.linked.java_name().to_string()
    }

    /// As the class file has it, so it is `Object` for an interface.
    #[inline]
    pub fn super_class(&self) -> Option<ClassRef> {
        self.parent
    }

    /// This class, and then its superclasses.
    pub fn superclasses(&'static self) -> impl Iterator<Item = ClassRef> {
        std::iter::successors(Some(self), |class| class.parent)
    }

    /// The direct superinterfaces.
    pub fn interfaces(&'static self) -> impl ExactSizeIterator<Item = ClassRef> {
        self.linked.interfaces().iter().map(|interface| self.runtime.class_of(interface))
    }

    #[inline]
    pub fn component(&self) -> Option<ClassRef> {
        self.shape.component().map(Shape::class)
    }

    #[inline]
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        self.shape.is_subtype_of(other.shape)
    }

    /// Whether this is the boot class with that internal name, or a subclass of it.
    pub fn extends_boot_class(&'static self, name: &str) -> bool {
        self.superclasses().any(|class| class.loader.is_boot() && class.name() == name)
    }

    pub fn is_instantiable(&self) -> bool {
        self.shape.instance_size != 0 && !self.flags().is_abstract()
    }

    /// The class of arrays of this class, which must not be `void`.
    #[inline]
    pub fn array_class(&self, t: &Thread) -> JResult<ClassRef> {
        self.array.get().map_or_else(|| self.make_array_class(t), Ok)
    }

    /// As [`Class::array_class`], if that has been made.
    #[inline]
    pub fn existing_array_class(&self) -> Option<ClassRef> {
        self.array.get()
    }

    #[cold]
    fn make_array_class(&self, t: &Thread) -> JResult<ClassRef> {
        let array = loading::with_linker(t, |linker, env| {
            linker.load_array_supertypes(env)?;
            Ok(linker.array_of(self.first())?)
        })?;
        Ok(self.array.offer(self.runtime.class_of(&array)))
    }

    pub fn method_at(&'static self, index: MethodIndex) -> MethodRef {
        let Some(link) = self.first().methods.get(index.index()) else { return self.added_method(index) };
        link.get()
            .unwrap_or_else(|| link.offer(self.owner.arenas.method(Method::declared(self.first(), index))))
    }

    pub fn field_at(&'static self, index: FieldIndex) -> FieldRef {
        FieldRef::new(self.first(), self.first().newest().field(index))
    }

    /// The field of this very class at an offset, even if a redefinition has removed it.
    pub fn field_with_offset(&'static self, offset: FieldOffset, is_static: bool) -> Option<FieldRef> {
        let mut fields = (0..self.field_indices()).map(|index| self.field_at(FieldIndex::from_index(index)));
        fields.find(|field| field.flags().is_static() == is_static && field.offset() == offset)
    }

    /// A method that this very class declares.
    pub fn declared_method(
        &'static self,
        name: impl AsRef<[u8]>,
        descriptor: impl AsRef<[u8]>,
    ) -> Option<MethodRef> {
        Some(self.method_at(self.find_method(name, descriptor)?.index()))
    }

    /// A field that this very class declares, or that was injected into it.
    pub fn declared_field(
        &'static self,
        name: impl AsRef<[u8]>,
        descriptor: impl AsRef<[u8]>,
    ) -> Option<FieldRef> {
        Some(self.field_at(self.find_field(name, descriptor)?.index()))
    }

    /// The method that an instance of this class runs for `resolved` (JVMS 5.4.6).
    pub fn select(&'static self, t: &Thread, resolved: MethodRef) -> JResult<MethodRef> {
        if let Some(selected) = resolved.cached_selection(self.shape) {
            return Ok(selected);
        }
        let selected = loading::with_linker(t, |_, _| {
            if resolved.class().is_interface() {
                bromo_linker::check_receiver(self, resolved.class())?;
            }
            Ok(bromo_linker::select(self, resolved.linked())?)
        })?;
        let selected = self.runtime.method_of(selected);
        if let Some(entry) = resolved.entry_in(self.shape) {
            entry.set(selected);
        } else if resolved.dispatch() == Dispatch::Overflow {
            self.set_overflow_selection(resolved, selected);
        }
        Ok(selected)
    }

    /// As [`Class::select`] for a class that is linked, with `None` in place of any error.
    pub fn selection(&'static self, resolved: MethodRef) -> Option<MethodRef> {
        let select = || bromo_linker::select(self, resolved.linked()).ok();
        let fits = self.is_subtype_of(resolved.class());
        fits.then(|| {
            resolved.cached_selection(self.shape).or_else(|| Some(self.runtime.method_of(select()?)))
        })?
    }

    /// The `java.lang.Class`, if it has been made.
    #[inline]
    pub fn existing_mirror<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        // SAFETY: a mirror does not move, and lives as long as its class is loaded.
        unsafe { t.handle_unchecked(RawRef(self.shape.mirror.load(Ordering::Acquire))) }
    }

    /// The `java.lang.Class`, which also holds the static fields. Making it starts no collection.
    #[inline]
    pub fn mirror<'t>(&'static self, t: &'t Thread) -> JResult<Obj<'t>> {
        self.existing_mirror(t).map_or_else(|| self.make_mirror(t), Ok)
    }

    #[cold]
    fn make_mirror<'t>(&'static self, t: &'t Thread) -> JResult<Obj<'t>> {
        let mirror = self.allocate_statics(t, self.static_layout().reference_offsets())?;
        t.library().classes.init_mirror(t, self.first(), mirror)?;
        let made = mirror.raw_unchecked().0;
        let _lost = self.shape.mirror.compare_exchange(0, made, Ordering::AcqRel, Ordering::Acquire);
        self.mirror(t)
    }

    /// A `java.lang.Class` with room for all static fields, of which these hold references. They must be adjacent.
    pub(super) fn allocate_statics<'t>(&self, t: &'t Thread, references: &[u32]) -> JResult<Obj<'t>> {
        let shape = loading::mirror_class(t)?.shape;
        let statics = self.static_layout();
        let prefix = MirrorPrefix {
            subject: self.shape.word(),
            first_static: shape.instance_size + references.first().unwrap_or(&0),
            static_references: references.len() as u32,
        };
        let size = ((shape.instance_size + statics.size()) as usize).next_multiple_of(OBJECT_ALIGNMENT);
        let at = allocate::mirror(t, size, prefix)?;
        // SAFETY: the memory was just taken, and with its shape it is an object.
        unsafe {
            at.write(shape.word());
            Ok(t.handle_unchecked(RawRef::at(at)).expect("the heap does not start at null"))
        }
    }
}

impl Deref for Class {
    type Target = bromo_linker::Class;

    #[inline]
    fn deref(&self) -> &bromo_linker::Class {
        &self.linked
    }
}

impl PartialEq for Class {
    fn eq(&self, other: &Class) -> bool {
        std::ptr::eq(self.shape, other.shape)
    }
}

impl Eq for Class {}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.linked.java_name().fmt(f)
    }
}

impl fmt::Debug for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

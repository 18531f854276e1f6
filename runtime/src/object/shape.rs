//! What an object's header points to: all that the collector, type checks and dispatch need of a class.
//!
//! Shapes lie below 2 GB, so that machine code can name one by a 32-bit immediate. The vtable follows
//! its shape directly. A null entry in any table means that selection has not run for it, or has failed.

use std::sync::atomic::{AtomicPtr, AtomicU16, AtomicU32, Ordering};

use bromo_linker::LoaderId;

use super::RawRef;
use super::raw::{self, ELEMENTS_OFFSET, OBJECT_ALIGNMENT};
use crate::memory::Address;
use crate::metadata::{Class, ClassRef, Method, MethodRef, Owner};

/// Superclasses down to this depth are found with one comparison.
pub const DISPLAY_DEPTH: usize = 8;
/// Stands for the depth of a class that is in no display: a deep class, an array class or a primitive type.
pub const DEPTH_UNLISTED: u8 = 0xfe;
pub const DEPTH_OF_INTERFACE: u8 = 0xff;

/// Where an object keeps its references. The compilers count on those of arrays coming last.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Layout {
    Instance,
    /// A `java.lang.ref.Reference`.
    Weak,
    /// A `java.lang.Class`, followed by the static fields of the class that it stands for.
    Mirror,
    Primitives,
    References,
}

/// The kinds of `java.lang.ref.Reference`, strongest first.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Strength {
    Soft,
    Weak,
    Final,
    Phantom,
}

/// The fields of a `java.lang.ref.Reference` that the collector uses.
#[derive(Clone, Copy, Debug)]
pub struct WeakFields {
    pub strength: Strength,
    pub referent: u32,
    /// Not null once a final reference has been handed over for finalisation.
    pub next: u32,
    /// The next reference in the pending list.
    pub discovered: u32,
    /// Of a soft reference: the `long` that says when it was last used.
    pub timestamp: u32,
    /// Where that is copied from, among the static fields of `SoftReference`.
    pub clock: u32,
}

/// One interface of a class. A list of these ends with an `interface` of zero.
#[repr(C)]
pub struct ItableRow {
    pub interface: u32,
    /// The address of the interface's entries.
    pub entries: u32,
}

/// One entry of a vtable or an itable.
#[repr(transparent)]
pub struct TableEntry(AtomicPtr<Method>);

impl TableEntry {
    #[inline(always)]
    pub fn get(&self) -> Option<MethodRef> {
        // SAFETY: only `set` writes here, and methods outlive the shapes that name them.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    pub fn set(&self, method: MethodRef) {
        self.0.store(std::ptr::from_ref(method).cast_mut(), Ordering::Release);
    }
}

#[repr(C)]
pub struct Shape {
    pub layout: Layout,
    pub element_shift: u8,
    /// The bits that `bastore` keeps, which serves arrays of `boolean` too.
    pub byte_mask: u8,
    pub has_finalizer: bool,
    /// This class's place in the display of its subclasses, if it has one.
    pub depth: u8,
    /// The offset of the field with a class loader's id, once an instance is a loader that may die. Otherwise zero.
    pub(crate) loader_field: AtomicU16,
    pub instance_size: u32,
    /// Its bytes, with the tables and the references that follow it.
    pub(super) size: u32,
    /// The offsets of the reference fields, but for a referent.
    pub references: &'static [u32],
    /// The superclasses from `Object` down, and then zeroes.
    pub display: [u32; DISPLAY_DEPTH],
    pub parent: Option<&'static Shape>,
    /// An array's component type, or zero.
    pub component: u32,
    /// The address of the [`ItableRow`]s.
    pub itable: u32,
    /// The `java.lang.Class`, which never moves; zero until it is made.
    pub mirror: AtomicU32,
    pub weak: Option<WeakFields>,
    /// The class's owner, unless that is never unloaded.
    pub mortal_owner: Option<&'static Owner>,
    pub(super) vtable_length: u32,
    /// The address at which the entries of the itable end.
    pub(super) itable_end: u32,
    pub(super) class: AtomicPtr<Class>,
}

pub const VTABLE_OFFSET: usize = size_of::<Shape>();

impl Shape {
    /// # Safety
    /// `word` must come from [`Shape::word`], and the class stay loaded for as long as the result is used.
    #[inline(always)]
    pub unsafe fn from_word(word: u32) -> &'static Shape {
        // SAFETY: the caller's promise.
        unsafe { &*Address(word as usize).as_ptr() }
    }

    /// The first word of every instance.
    #[inline(always)]
    pub fn word(&self) -> u32 {
        Address::of(self).0 as u32
    }

    #[inline(always)]
    pub fn class(&self) -> ClassRef {
        // SAFETY: the pointer is null or was set from a `ClassRef`.
        unsafe { self.class.load(Ordering::Relaxed).as_ref() }.expect("a shape is used only with its class")
    }

    /// Keeps the class loaded through the marking that is under way.
    #[inline(always)]
    pub(crate) fn mark_in_use(&self) {
        if let Some(owner) = self.mortal_owner {
            owner.mark_in_use();
        }
    }

    /// The same, and if `object` is a class loader, also for the classes of that.
    ///
    /// # Safety
    /// It must be an instance.
    #[inline(always)]
    pub(crate) unsafe fn mark_in_use_by(&self, object: RawRef) {
        self.mark_in_use();
        let offset = self.loader_field.load(Ordering::Relaxed);
        if offset != 0 {
            // SAFETY: each instance has that field.
            self.mark_loader(unsafe { raw::load(object.address() + usize::from(offset)) });
        }
    }

    /// A loader that is registered after its object was marked is made in use.
    #[cold]
    fn mark_loader(&self, number: u32) {
        let id = (number as usize).checked_sub(1).map(LoaderId::from_index);
        if let Some(loader) = id.and_then(|id| self.class().runtime.try_loader(id)) {
            loader.owner().mark_in_use();
        }
    }

    /// As [`Owner::is_dead`].
    pub fn is_dead(&self) -> bool {
        self.mortal_owner.is_some_and(Owner::is_dead)
    }

    pub(crate) fn set_class(&self, class: ClassRef) {
        self.class.store(std::ptr::from_ref(class).cast_mut(), Ordering::Release);
    }

    #[inline(always)]
    pub fn array_size(&self, length: usize) -> usize {
        (ELEMENTS_OFFSET + (length << self.element_shift) + OBJECT_ALIGNMENT - 1) & !(OBJECT_ALIGNMENT - 1)
    }

    #[inline(always)]
    pub fn component(&self) -> Option<&'static Shape> {
        // SAFETY: a component that is not zero was taken from a shape.
        (self.component != 0).then(|| unsafe { Shape::from_word(self.component) })
    }

    #[inline(always)]
    pub fn vtable(&self) -> &[TableEntry] {
        let start = Address::of(self) + VTABLE_OFFSET;
        // SAFETY: `ShapeSpace::add` put this many entries behind the shape.
        unsafe { std::slice::from_raw_parts(start.as_ptr(), self.vtable_length as usize) }
    }

    /// Empties the vtable and the itable.
    pub(crate) fn forget_selections(&self) {
        // SAFETY: `ShapeSpace::add` wrote the first row or the zero in its place, and the entries from there to the end.
        let itable: &[TableEntry] = unsafe {
            let first = &*Address(self.itable as usize).as_ptr::<ItableRow>();
            let start = if first.interface == 0 { self.itable_end } else { first.entries };
            let length = (self.itable_end - start) as usize / size_of::<TableEntry>();
            std::slice::from_raw_parts(Address(start as usize).as_ptr(), length)
        };
        for entry in self.vtable().iter().chain(itable) {
            entry.0.store(std::ptr::null_mut(), Ordering::Release);
        }
    }

    /// The address of the entries for `interface`, if this class implements it.
    #[inline]
    fn itable_of(&self, interface: &Shape) -> Option<u32> {
        let mut at = Address(self.itable as usize);
        loop {
            // SAFETY: `ShapeSpace::add` wrote the rows and the zero that ends them.
            let row = unsafe { &*at.as_ptr::<ItableRow>() };
            if row.interface == interface.word() {
                return Some(row.entries);
            }
            if row.interface == 0 {
                return None;
            }
            at = at + size_of::<ItableRow>();
        }
    }

    /// The entry for the method of `interface` that has this itable index.
    #[inline]
    pub fn itable_entry(&self, interface: &Shape, index: u32) -> Option<&'static TableEntry> {
        debug_assert!((index as usize) < interface.class().itable_len());
        let word = self.itable_of(interface)? + index * size_of::<TableEntry>() as u32;
        // SAFETY: a method has an itable index only if every class has that entry.
        Some(unsafe { &*Address(word as usize).as_ptr() })
    }

    /// The rules of `checkcast` (JVMS 6.5).
    #[inline(always)]
    pub fn is_subtype_of(&self, target: &Shape) -> bool {
        match self.display.get(usize::from(target.depth)) {
            Some(&word) => word == target.word(),
            None => self.word() == target.word() || self.search_supertypes(target),
        }
    }

    #[inline(never)]
    fn search_supertypes(&self, target: &Shape) -> bool {
        if target.depth == DEPTH_OF_INTERFACE {
            return self.itable_of(target).is_some();
        }
        match (self.component(), target.component()) {
            (Some(ours), Some(theirs)) => self.layout == Layout::References && ours.is_subtype_of(theirs),
            (_, Some(_)) => false,
            (_, None) => std::iter::successors(self.parent, |shape| shape.parent)
                .any(|shape| shape.word() == target.word()),
        }
    }
}

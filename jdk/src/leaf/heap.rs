//! The heap as a leaf sees it. Nothing collects while a leaf runs, so that it needs no handles.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use bromo_runtime::Thread;
use bromo_runtime::heap::MirrorPrefix;
use bromo_runtime::memory::Address;
use bromo_runtime::object::raw::{self, ELEMENTS_OFFSET};
use bromo_runtime::object::{Layout, Primitive, RawRef, Shape, allocate};

use super::span::Span;

/// Never null.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Object<'a>(RawRef, PhantomData<&'a Thread>);

impl<'a> Object<'a> {
    /// # Safety
    /// The reference must be null, or stay current for as long as the result is used.
    #[inline(always)]
    pub unsafe fn new(raw: RawRef) -> Option<Object<'a>> {
        (!raw.is_null()).then_some(Object(raw, PhantomData))
    }

    /// An instance with every field zero, unless that takes a collection.
    #[inline(always)]
    pub fn allocate(t: &'a Thread, shape: &Shape) -> Option<Object<'a>> {
        Some(Object(allocate::young_unchecked(t, shape, shape.instance_size as usize)?, PhantomData))
    }

    #[inline(always)]
    pub fn allocate_array(t: &'a Thread, shape: &Shape, length: usize) -> Option<Object<'a>> {
        Some(Object(allocate::young_array_unchecked(t, shape, length)?, PhantomData))
    }

    /// The `java.lang.Class` of a shape, if it has been made.
    #[inline(always)]
    pub fn mirror_of(shape: &Shape) -> Option<Object<'a>> {
        // SAFETY: a mirror does not move, and lives as long as its shape.
        unsafe { Object::new(RawRef(shape.mirror.load(Ordering::Acquire))) }
    }

    #[inline(always)]
    pub fn raw(self) -> RawRef {
        self.0
    }

    #[inline(always)]
    pub fn shape(self) -> &'static Shape {
        // SAFETY: the reference is current.
        unsafe { self.0.shape() }
    }

    /// The shape of the class that a `java.lang.Class` stands for.
    #[inline(always)]
    pub fn subject(self) -> Option<&'static Shape> {
        // SAFETY: a mirror is a fixed object, and its prefix names a shape.
        (self.shape().layout == Layout::Mirror)
            .then(|| unsafe { Shape::from_word(MirrorPrefix::of(self.0).subject) })
    }

    /// `None` unless this is an array.
    #[inline(always)]
    pub fn length(self) -> Option<usize> {
        // SAFETY: this is an array.
        matches!(self.shape().layout, Layout::Primitives | Layout::References)
            .then(|| unsafe { self.0.length() })
    }

    /// `None` unless this is an array of primitives of the size of `T`.
    #[inline(always)]
    pub fn as_array<T: Primitive>(self) -> Option<Array<'a, T>> {
        let shape = self.shape();
        (shape.layout == Layout::Primitives && 1 << shape.element_shift == size_of::<T>())
            .then_some(Array(self, PhantomData))
    }

    /// `None` unless this is an array of references.
    #[inline(always)]
    pub fn as_objects(self) -> Option<Array<'a, RawRef>> {
        (self.shape().layout == Layout::References).then_some(Array(self, PhantomData))
    }

    /// # Safety
    /// This must be an array with elements of the size of `T`.
    #[inline(always)]
    pub unsafe fn as_array_unchecked<T>(self) -> Array<'a, T> {
        Array(self, PhantomData)
    }
}

/// An array of primitives, or of [`RawRef`]s.
#[derive(Clone, Copy)]
pub struct Array<'a, T>(Object<'a>, PhantomData<T>);

impl<'a, T> Array<'a, T> {
    #[inline(always)]
    pub fn object(&self) -> Object<'a> {
        self.0
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        // SAFETY: this is an array.
        unsafe { self.0.0.length() }
    }

    #[inline(always)]
    pub fn all(&self) -> Span<'a, T> {
        // SAFETY: these are the elements, and the header lies before them.
        unsafe { Span::at(self.0.0.address() + ELEMENTS_OFFSET, self.len()) }
    }

    #[inline(always)]
    pub fn span(&self, start: usize, len: usize) -> Option<Span<'a, T>> {
        self.all().part(start, len)
    }

    #[inline(always)]
    pub fn range(&self, start: usize, end: usize) -> Option<Span<'a, T>> {
        self.span(start, end.checked_sub(start)?)
    }
}

impl<'a, T: Primitive> Array<'a, T> {
    /// Another array of the same class, all zeroes.
    #[inline(always)]
    pub fn sibling(self, t: &'a Thread, length: usize) -> Option<Array<'a, T>> {
        Some(Array(Object::allocate_array(t, self.0.shape(), length)?, PhantomData))
    }
}

/// An instance field, found through the first object that is asked for it. All must have it from the same class.
pub struct Field {
    name: &'static str,
    descriptor: &'static str,
    offset: AtomicU32,
}

impl Field {
    /// Only the first letter of the descriptor is given: `"L"` is any class, and `"["` any array.
    pub const fn new(name: &'static str, descriptor: &'static str) -> Field {
        Field { name, descriptor, offset: AtomicU32::new(0) }
    }

    #[inline(always)]
    fn address(&self, object: Object) -> Option<Address> {
        let offset = match self.offset.load(Ordering::Relaxed) {
            0 => self.find(object)?,
            offset => offset,
        };
        Some(object.0.address() + offset as usize)
    }

    /// Searches from `Object` down, so that no field of a program's own subclass is taken for it.
    #[cold]
    fn find(&self, object: Object) -> Option<u32> {
        let declared = object.shape().class().superclasses().filter_map(|class| {
            let field = class.fields().find(|field| {
                field.name() == self.name
                    && field.descriptor().as_bytes().starts_with(self.descriptor.as_bytes())
                    && !field.flags().is_static()
            })?;
            Some(class.field_at(field.index()).offset().0)
        });
        declared.last().inspect(|&offset| self.offset.store(offset, Ordering::Relaxed))
    }

    #[inline(always)]
    pub fn int(&self, object: Object) -> Option<i32> {
        debug_assert_eq!(self.descriptor, "I");
        // SAFETY: the object has this field.
        Some(unsafe { raw::load(self.address(object)?) })
    }

    #[inline(always)]
    pub fn set_int(&self, object: Object, value: i32) -> Option<()> {
        debug_assert_eq!(self.descriptor, "I");
        // SAFETY: the object has this field.
        self.address(object).map(|at| unsafe { raw::store(at, value) })
    }

    /// The outer `None` says that there is no such field.
    #[inline(always)]
    pub fn reference<'a>(&self, object: Object<'a>) -> Option<Option<Object<'a>>> {
        debug_assert!(matches!(self.descriptor, "L" | "["));
        // SAFETY: the object has this field, and its reference is current.
        Some(unsafe { Object::new(raw::load(self.address(object)?)) })
    }

    #[inline(always)]
    pub fn array<'a, T: Primitive>(&self, object: Object<'a>) -> Option<Span<'a, T>> {
        Some(self.reference(object)??.as_array()?.all())
    }
}

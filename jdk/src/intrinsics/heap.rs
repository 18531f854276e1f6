//! The heap as a library intrinsic sees it. It needs no handles, since nothing collects but in [`pieces`](super::pieces).

use std::marker::PhantomData;
use std::sync::atomic::Ordering;

use bromo_runtime::Thread;
use bromo_runtime::heap::MirrorPrefix;
use bromo_runtime::memory::Address;
use bromo_runtime::object::raw::{self, ELEMENTS_OFFSET};
use bromo_runtime::object::{Layout, Primitive, RawRef, Shape, allocate};

use super::pieces::Run;
use crate::bind::known::{Field, FieldValue, Ref};
use crate::span::Span;

/// `None` while tools must hear of the objects that natives make.
#[inline(always)]
pub fn unless_announcing(t: &Thread) -> Option<()> {
    if allocate::is_announcing(t.runtime()) { None } else { Some(()) }
}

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

    /// All the elements, for work in pieces.
    #[inline(always)]
    pub fn run(&self) -> Run<'a, T> {
        // SAFETY: the span is this array's.
        unsafe { Run::new(Some(self.0), self.all()) }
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

/// The caller vouches that the object has the field. Each gives `None` if this JDK has no such field.
impl<'a> Object<'a> {
    #[inline(always)]
    fn address_of<T: FieldValue>(self, field: &Field<T>) -> Option<Address> {
        Some(self.0.address() + field.offset_in(|| self.shape())?.0 as usize)
    }

    #[inline(always)]
    pub fn int(self, field: &Field<i32>) -> Option<i32> {
        // SAFETY: the object has this field.
        Some(unsafe { raw::load(self.address_of(field)?) })
    }

    #[inline(always)]
    pub fn set_int(self, field: &Field<i32>, value: i32) -> Option<()> {
        // SAFETY: the object has this field.
        unsafe { raw::store(self.address_of(field)?, value) };
        Some(())
    }

    /// The inner `None` is a null. The load has no barrier, so the field must not be a referent.
    #[inline(always)]
    pub fn reference(self, field: &Field<Ref>) -> Option<Option<Object<'a>>> {
        // SAFETY: the object has this field, and its reference is current.
        Some(unsafe { Object::new(raw::load(self.address_of(field)?)) })
    }

    /// As [`Object::reference`], for a referent.
    #[inline(always)]
    pub fn weak_reference(self, t: &Thread, field: &Field<Ref>) -> Option<Option<Object<'a>>> {
        // SAFETY: the object has this field, and its reference is current.
        Some(unsafe { Object::new(t.barrier().load_weak(self.address_of(field)?)) })
    }

    /// Also `None` unless the field holds an array of primitives of the size of `T`.
    #[inline(always)]
    pub fn elements<T: Primitive>(self, field: &Field<Ref>) -> Option<Span<'a, T>> {
        Some(self.reference(field)??.as_array()?.all())
    }
}

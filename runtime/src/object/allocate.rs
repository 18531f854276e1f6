//! Making objects, and collecting when there is no room.

use std::sync::atomic::{Ordering, fence};

use super::raw::{HEADER_SIZE, LENGTH_OFFSET};
use super::{Layout, MAX_ARRAY_LENGTH, Obj, Primitive, RawRef, Shape};
use crate::heap::{Goal, MirrorPrefix};
use crate::memory::Address;
use crate::meta::ClassRef;
use crate::{Exception, JResult, Thread};

pub(crate) const HEAP_SPACE: &str = "Java heap space";

impl Thread {
    /// An instance with every field zero, if there is room in this thread's buffer.
    ///
    /// # Safety
    /// `size` must be that of an instance of the shape.
    #[inline(always)]
    pub unsafe fn try_new_unchecked(&self, shape_word: u32, size: usize) -> Option<RawRef> {
        let at = self.buffer().take(size)?;
        // SAFETY: the memory was just taken.
        unsafe { at.write(shape_word) };
        Some(RawRef::at(at))
    }

    /// As [`Thread::try_new_unchecked`], for an array.
    #[inline(always)]
    pub fn try_new_array_unchecked(&self, shape: &Shape, length: i32) -> Option<RawRef> {
        // SAFETY: the size is that of such an array, and its length lies in the header.
        unsafe {
            let array =
                self.try_new_unchecked(shape.word(), shape.array_size(usize::try_from(length).ok()?))?;
            (array.address() + LENGTH_OFFSET).write(length);
            Some(array)
        }
    }

    /// As [`Thread::try_new_unchecked`], but it refills the buffer. The object is in the nursery.
    #[inline(always)]
    pub fn try_allocate_unchecked(&self, shape: &Shape, size: usize) -> Option<RawRef> {
        let buffer = self.buffer();
        let at = buffer.take(size).or_else(|| self.runtime().heap().try_allocate_young(buffer, size))?;
        // SAFETY: the memory was just taken.
        unsafe { at.write(shape.word()) };
        Some(RawRef::at(at))
    }

    /// As [`Thread::try_allocate_unchecked`], for an array.
    #[inline(always)]
    pub fn try_allocate_array_unchecked(&self, shape: &Shape, length: usize) -> Option<RawRef> {
        let size = (length <= MAX_ARRAY_LENGTH).then(|| shape.array_size(length))?;
        let array = self.try_allocate_unchecked(shape, size)?;
        // SAFETY: the array was just made.
        unsafe { (array.address() + LENGTH_OFFSET).write(length as u32) };
        Some(array)
    }

    /// The header is the caller's to complete before anything can collect.
    #[inline]
    fn allocate(&self, shape: &Shape, size: usize) -> JResult<Obj<'_>> {
        let at = match self.buffer().take(size) {
            Some(at) => at,
            None => self.allocate_slowly(size)?,
        };
        // SAFETY: the memory was just taken, and with its shape it is an object.
        unsafe {
            at.write(shape.word());
            Ok(self.handle_unchecked(RawRef::at(at)).expect("the heap does not start at null"))
        }
    }

    fn allocate_slowly(&self, size: usize) -> JResult<Address> {
        let runtime = self.runtime();
        if let Some(goal) = runtime.stress_goal() {
            self.collect(goal);
        }
        self.outlasting_pins(|| self.allocate_or_collect(size))
            .ok_or_else(|| self.throw_out_of_memory_now(HEAP_SPACE))
    }

    fn allocate_or_collect(&self, size: usize) -> Option<Address> {
        let heap = self.runtime().heap();
        loop {
            let seen = heap.collections();
            if let Some(at) = heap.allocate(self.buffer(), size) {
                return Some(at);
            }
            let mut made = None;
            let is_exhausted = self.stop_the_world(|world| {
                // Another thread may have collected while this one waited for its turn.
                if heap.collections() != seen {
                    return false;
                }
                if world.collect(Goal::Room(size)) {
                    made = heap.allocate(self.buffer(), size);
                }
                made.is_none()
            });
            if is_exhausted || made.is_some() {
                return made;
            }
        }
    }

    /// Zeroed memory for an object that an optimiser had removed, outside the nursery if that is full.
    /// The collection that may be due comes at the next poll, and the caller must write the header before that.
    pub fn allocate_regardless(&self, size: usize) -> Address {
        let heap = self.runtime().heap();
        if let Some(at) = self.buffer().take(size).or_else(|| heap.allocate(self.buffer(), size)) {
            return at;
        }
        let at = heap
            .allocate_beyond_limit(size)
            .expect("the heap has no room for the objects of a deoptimised frame");
        self.note_overdraft();
        at
    }

    /// As [`Thread::allocate_regardless`], for a mirror.
    pub(crate) fn allocate_mirror(&self, size: usize, prefix: MirrorPrefix) -> JResult<Address> {
        let at = self.runtime().heap().allocate_mirror(size, prefix);
        self.note_overdraft();
        at.ok_or_else(|| self.throw_out_of_memory(HEAP_SPACE))
    }

    pub fn collect(&self, goal: Goal) {
        self.stop_the_world(|world| world.collect(goal));
    }

    /// An instance with every field zero. The caller sees to the class's initialisation and to a constructor.
    pub fn new_object(&self, class: ClassRef) -> JResult<Obj<'_>> {
        let shape = class.shape();
        if !class.is_instantiable() {
            return Err(self.throw_new(Exception::Instantiation, class.java_name()));
        }
        if shape.layout == Layout::Mirror {
            return Err(self.throw_new(Exception::IllegalAccess, class.java_name()));
        }
        self.allocate(shape, shape.instance_size as usize)
    }

    pub(crate) fn register_if_finalizable<'t>(&self, object: Obj<'t>) -> JResult<Obj<'t>> {
        if object.shape().has_finalizer {
            self.library().register_finalizer(self, object)?;
        }
        Ok(object)
    }

    /// `class` is the class of the array, not of its elements.
    pub fn new_array(&self, class: ClassRef, length: i32) -> JResult<Obj<'_>> {
        assert!(class.component().is_some());
        let Ok(count) = usize::try_from(length) else {
            return Err(self.throw_new(Exception::NegativeArraySize, length.to_string()));
        };
        if count > MAX_ARRAY_LENGTH {
            return Err(self.throw_out_of_memory("Requested array size exceeds VM limit"));
        }
        let array = self.allocate(class.shape(), class.shape().array_size(count))?;
        // SAFETY: the array was just made.
        unsafe { (array.raw_unchecked().address() + LENGTH_OFFSET).write(length) };
        Ok(array)
    }

    pub fn new_array_from<T: Primitive>(&self, class: ClassRef, elements: &[T]) -> JResult<Obj<'_>> {
        let array = self.new_array(class, elements.len().try_into().unwrap_or(i32::MAX))?;
        array.write_elements(0, elements);
        Ok(array)
    }

    /// `multianewarray`: `class` has at least as many dimensions as there are lengths.
    pub fn new_nested_array(&self, class: ClassRef, lengths: &[i32]) -> JResult<Obj<'_>> {
        if let Some(length) = lengths.iter().find(|&&length| length < 0) {
            return Err(self.throw_new(Exception::NegativeArraySize, length.to_string()));
        }
        let array = self.new_array(class, lengths[0])?;
        if let Some(component) = class.component().filter(|_| lengths.len() > 1) {
            for index in 0..array.length() {
                self.scope(|t| {
                    let row = t.new_nested_array(component, &lengths[1..])?;
                    array.set_ref_element(t, index, Some(row));
                    JResult::Ok(())
                })?;
            }
        }
        Ok(array)
    }

    /// A field-by-field copy of an array or of an object that is not a mirror.
    pub fn clone_object(&self, original: Obj) -> JResult<Obj<'_>> {
        let (shape, size) = (original.shape(), original.size());
        assert!(shape.layout != Layout::Mirror);
        let copy = self.allocate(shape, size)?;
        let (from, to) = (original.raw_unchecked().address(), copy.raw_unchecked().address());
        // SAFETY: both objects have this size. A large copy is outside the nursery, so it needs its cards.
        unsafe {
            crate::shared::copy(from + HEADER_SIZE, to + HEADER_SIZE, size - HEADER_SIZE);
            if shape.layout != Layout::Primitives {
                self.cards().mark_range(to..to + size);
            }
        }
        fence(Ordering::Release);
        self.register_if_finalizable(copy)
    }

    /// Some of the references whose referents have died, which the collector then forgets.
    pub fn take_pending_references(&self) -> Vec<Obj<'_>> {
        let pending = self.runtime().heap().take_pending_references();
        // SAFETY: the list was a root until now, and making a handle starts no collection.
        pending.into_iter().filter_map(|reference| unsafe { self.handle_unchecked(reference) }).collect()
    }
}

//! Making objects, and collecting when there is no room.

use std::sync::atomic::{Ordering, fence};

use super::array::copy_elements;
use super::raw::{HEADER_SIZE, LENGTH_OFFSET};
use super::{Layout, MAX_ARRAY_LENGTH, Obj, Primitive, RawRef, Shape};
use crate::gc::{collector, overdraft, pins, sampling};
use crate::heap::{Goal, MirrorPrefix};
use crate::memory::{Address, MB};
use crate::metadata::ClassRef;
use crate::thread::stop_the_world;
use crate::{Exception, JResult, Runtime, Thread, gc, pieces, throw};

pub(crate) const HEAP_SPACE: &str = "Java heap space";

/// An instance with every field zero, if there is room in this thread's TLAB.
///
/// # Safety
/// `size` must be that of an instance of the shape.
#[inline(always)]
pub unsafe fn from_tlab_unchecked(t: &Thread, shape_word: u32, size: usize) -> Option<RawRef> {
    let at = t.tlab().take(size)?;
    // SAFETY: the memory was just taken.
    unsafe { at.write(shape_word) };
    Some(RawRef::at(at))
}

/// As [`from_tlab_unchecked`], for an array.
#[inline(always)]
pub fn array_from_tlab_unchecked(t: &Thread, shape: &Shape, length: i32) -> Option<RawRef> {
    // SAFETY: the size is that of such an array, and its length lies in the header.
    unsafe {
        let array = from_tlab_unchecked(t, shape.word(), shape.array_size(usize::try_from(length).ok()?))?;
        (array.address() + LENGTH_OFFSET).write(length);
        Some(array)
    }
}

/// As [`from_tlab_unchecked`], but it refills the TLAB. The object is in the nursery.
#[inline(always)]
pub fn young_unchecked(t: &Thread, shape: &Shape, size: usize) -> Option<RawRef> {
    let at = t.tlab().take(size).or_else(|| refill_and_take(t, size))?;
    // SAFETY: the memory was just taken.
    unsafe { at.write(shape.word()) };
    Some(RawRef::at(at))
}

#[cold]
fn refill_and_take(t: &Thread, size: usize) -> Option<Address> {
    /// The caller fills its object with no poll.
    const LARGEST: usize = MB;
    // Nor could it report an event or a sample.
    if size > LARGEST || t.library().collector.watches_supply() {
        return None;
    }
    sampling::unless_due(t, size, || t.runtime().heap().try_allocate_young(t.tlab(), size))
}

/// As [`young_unchecked`], for an array.
#[inline(always)]
pub fn young_array_unchecked(t: &Thread, shape: &Shape, length: usize) -> Option<RawRef> {
    let size = (length <= MAX_ARRAY_LENGTH).then(|| shape.array_size(length))?;
    let array = young_unchecked(t, shape, size)?;
    // SAFETY: the array was just made.
    unsafe { (array.address() + LENGTH_OFFSET).write(length as u32) };
    Some(array)
}

/// `complete` writes what is neither the shape nor zero, before anything can collect. The size is asked for anew
/// after each safepoint, since a redefinition may have changed it.
#[inline]
fn with_shape<'t>(
    t: &'t Thread,
    shape: &Shape,
    size: impl Fn() -> usize,
    complete: impl FnOnce(Address),
) -> JResult<Obj<'t>> {
    let (at, supply) = match t.tlab().take(size()) {
        Some(at) => (at, None),
        None => slowly(t, &size).map(|(at, supply)| (at, Some(supply)))?,
    };
    // SAFETY: the memory was just taken, and with its shape it is an object.
    let object = unsafe {
        at.write(shape.word());
        t.handle_unchecked(RawRef::at(at)).expect("the heap does not start at null")
    };
    complete(at);
    if let Some(supply) = supply {
        t.library().collector.has_supplied(t, object, supply);
        sampling::count(t, object);
        collector::keep_pace(t, object.size());
    }
    Ok(object)
}

/// Where the slow path has found the memory for an object.
#[derive(Clone, Copy)]
pub enum Supply {
    /// In the part that was hidden for a sample.
    SameTlab,
    /// At the start of a TLAB of so many bytes.
    NewTlab(usize),
    OutsideTlab,
}

fn slowly(t: &Thread, size: &dyn Fn() -> usize) -> JResult<(Address, Supply)> {
    let tlab = t.tlab();
    tlab.reveal();
    if let Some(at) = tlab.take(size()) {
        return Ok((at, Supply::SameTlab));
    }
    let runtime = t.runtime();
    if let Some(goal) = runtime.stress_goal() {
        gc::collect_under_stress(t, goal);
    }
    let at = pins::outlasting_pins(t, || collecting_if_full(t, size))
        .ok_or_else(|| throw::out_of_memory_now(t, HEAP_SPACE))?;
    let is_in_tlab = tlab.top.get() == at + size();
    Ok((at, if is_in_tlab { Supply::NewTlab(tlab.end.get() - at) } else { Supply::OutsideTlab }))
}

fn collecting_if_full(t: &Thread, size: &dyn Fn() -> usize) -> Option<Address> {
    /// The cycle that is under way keeps what has died since it began, and the next one finds that.
    const MOST_STALLS: u32 = 2;
    let (heap, mut stalls) = (t.runtime().heap(), 0);
    loop {
        let seen = heap.collections();
        // After a stall only a collection can tell if it has helped. The rest of a small eden would bring the next one.
        if stalls == 0
            && let Some(at) = heap.allocate(t.tlab(), size())
        {
            return Some(at);
        }
        let is_last = stalls == MOST_STALLS || heap.is_small() || !heap.could_hold(size());
        let mut made = None;
        let has_failed = stop_the_world(t, |world| {
            // Another thread may have collected while this one waited for its turn.
            if heap.collections() != seen {
                return false;
            }
            if world.collect(if is_last { Goal::Room(size()) } else { Goal::YoungRoom(size()) }) {
                made = heap.allocate(t.tlab(), size());
            }
            made.is_none()
        });
        if made.is_some() || has_failed && is_last {
            return made;
        }
        if has_failed {
            collector::outlast_cycle(t);
            stalls += 1;
        }
    }
}

/// Zeroed memory for an object that was virtual, outside the nursery if that is full.
/// The collection that may be due comes at the next poll, and the caller must write the header before that.
pub fn regardless(t: &Thread, size: usize) -> Address {
    let heap = t.runtime().heap();
    if let Some(at) = t.tlab().take(size).or_else(|| heap.allocate(t.tlab(), size)) {
        return at;
    }
    let at = heap
        .allocate_beyond_limit(size)
        .expect("the heap has no room for the objects of a deoptimised frame");
    overdraft::note(t);
    at
}

/// As [`regardless`], for a mirror.
pub(crate) fn mirror(t: &Thread, size: usize, prefix: MirrorPrefix) -> JResult<Address> {
    let at = t.runtime().heap().allocate_mirror(size, prefix);
    overdraft::note(t);
    at.ok_or_else(|| throw::out_of_memory(t, HEAP_SPACE))
}

/// An instance with every field zero. The caller sees to the class's initialisation and to a constructor.
pub fn instance(t: &Thread, class: ClassRef) -> JResult<Obj<'_>> {
    let shape = class.shape();
    if !class.is_instantiable() {
        return Err(throw::new(t, Exception::Instantiation, class.java_name()));
    }
    if shape.layout == Layout::Mirror {
        return Err(throw::new(t, Exception::IllegalAccess, class.java_name()));
    }
    with_shape(t, shape, || class.shape().instance_size as usize, |_| ())
}

pub(crate) fn register_if_finalizable<'t>(t: &Thread, object: Obj<'t>) -> JResult<Obj<'t>> {
    if object.shape().has_finalizer {
        t.library().collector.register_finalizer(t, object)?;
    }
    Ok(object)
}

/// `class` is the class of the array, not of its elements.
pub fn array(t: &Thread, class: ClassRef, length: i32) -> JResult<Obj<'_>> {
    assert!(class.component().is_some());
    let Ok(count) = usize::try_from(length) else {
        return Err(throw::new(t, Exception::NegativeArraySize, length.to_string()));
    };
    if count > MAX_ARRAY_LENGTH {
        return Err(throw::out_of_memory(t, "Requested array size exceeds VM limit"));
    }
    // SAFETY: the array was just made.
    let write_length = |at: Address| unsafe { (at + LENGTH_OFFSET).write(length) };
    with_shape(t, class.shape(), || class.shape().array_size(count), write_length)
}

pub fn array_of<'t, T: Primitive>(t: &'t Thread, class: ClassRef, elements: &[T]) -> JResult<Obj<'t>> {
    let array = array(t, class, elements.len().try_into().unwrap_or(i32::MAX))?;
    array.write_in_pieces(t, 0, elements);
    Ok(array)
}

/// `multianewarray`: `class` has at least as many dimensions as there are lengths.
pub fn nested_array<'t>(t: &'t Thread, class: ClassRef, lengths: &[i32]) -> JResult<Obj<'t>> {
    if let Some(length) = lengths.iter().find(|&&length| length < 0) {
        return Err(throw::new(t, Exception::NegativeArraySize, length.to_string()));
    }
    let array = array(t, class, lengths[0])?;
    if let Some(component) = class.component().filter(|_| lengths.len() > 1) {
        for index in 0..array.length() {
            t.scope(|t| {
                let row = nested_array(t, component, &lengths[1..])?;
                array.set_ref_element(t, index, Some(row));
                JResult::Ok(())
            })?;
            pieces::stop_if_asked(t);
        }
    }
    Ok(array)
}

/// A field-by-field copy of an array or of an object that is not a mirror.
pub fn clone<'t>(t: &'t Thread, original: Obj) -> JResult<Obj<'t>> {
    if original.is_array() {
        let copy = array(t, original.class(), original.length() as i32)?;
        copy_elements(t, (original, 0), (copy, 0), copy.length());
        fence(Ordering::Release);
        return Ok(copy);
    }
    let (shape, size) = (original.shape(), || original.size());
    assert!(shape.layout != Layout::Mirror);
    let copy = with_shape(t, shape, size, |to| {
        let (from, size) = (original.raw_unchecked().address(), size());
        // SAFETY: both objects have this size, and the copy has just been made.
        unsafe {
            t.barrier().admit_as_new(to..to + size);
            t.barrier().copy_into_new(from + HEADER_SIZE, to + HEADER_SIZE, size - HEADER_SIZE);
        }
        fence(Ordering::Release);
    })?;
    register_if_finalizable(t, copy)
}

pub fn start_announcing(runtime: &Runtime) {
    runtime.is_announcing.store(true, Ordering::Relaxed);
}

/// If so, nothing may stand in for a native that would [`announce`] its object.
#[inline]
pub fn is_announcing(runtime: &Runtime) -> bool {
    runtime.is_announcing.load(Ordering::Relaxed)
}

/// Tells tools of an object that a native method has made for the program, since no bytecode shows that to them.
/// This may run Java code and collect.
pub fn announce<'t>(t: &Thread, object: Obj<'t>) -> Obj<'t> {
    if is_announcing(t.runtime()) && !t.sampler.is_announcing.replace(true) {
        t.library().collector.has_allocated_natively(t, object);
        t.sampler.is_announcing.set(false);
    }
    object
}

//! Reading and writing the locals of any frame, for a debugger.
//!
//! An optimised frame cannot be rebuilt while it has newer ones. So what is written to it, and the virtual objects that
//! have been made for it, wait in an [`Amendment`]. Its code is discarded, so it is rebuilt before it goes on, and takes
//! them then.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::bodies::clear;
use crate::code::InsnIndex;
use crate::memory::Address;
use crate::object::RawRef;
use crate::stack::{Content, Frame, Slot};
use crate::thread::World;
use crate::{Global, Obj, Obstacle, SlotValue, Thread, Value, WeakGlobal};

#[derive(Default)]
pub(crate) struct Amendments {
    /// No thread passes a safepoint with the lock.
    all: Mutex<Vec<Amendment>>,
    /// Spares every throw and deoptimisation the lock. It turns true only while the world is stopped.
    has_any: AtomicBool,
}

pub struct Amendment {
    /// A virtual thread's frames change their addresses, but not their heights.
    thread: WeakGlobal,
    height: usize,
    pc: Address,
    objects: Vec<Global>,
    writes: Vec<Write>,
}

struct Write {
    /// How deep the frame is inlined.
    depth: usize,
    number: u32,
    bits: u64,
    object: Option<Global>,
}

impl Write {
    fn bits(&self, t: &Thread) -> u64 {
        let bits = |object: &Global| t.scope(|t| object.get(t).raw_unchecked().0.into());
        self.object.as_ref().map_or(self.bits, bits)
    }
}

impl Amendment {
    /// The frame's virtual objects, if they have been made. They are current until the next collection.
    pub fn objects(&self, t: &Thread) -> Option<Vec<RawRef>> {
        let objects = self.objects.iter().map(|object| t.scope(|t| object.get(t).raw_unchecked()));
        (!self.objects.is_empty()).then(|| objects.collect())
    }

    /// The newest value for a slot of the frame that is inlined `depth` deep.
    pub fn written(&self, t: &Thread, depth: usize, number: u32) -> Option<u64> {
        let write = self.writes.iter().rfind(|write| (write.depth, write.number) == (depth, number))?;
        Some(write.bits(t))
    }
}

/// The amendment of the anchored frame.
fn position(t: &Thread, all: &[Amendment]) -> Option<usize> {
    let is_own = |amendment: &Amendment| {
        t.scope(|t| t.owner_of_frames().is_some_and(|thread| amendment.thread.refers_to(thread)))
            && amendment.height == t.frames().count()
    };
    all.iter().position(|amendment| amendment.pc == t.anchor().pc && is_own(amendment))
}

impl Amendments {
    #[inline]
    pub fn has_any(&self) -> bool {
        self.has_any.load(Relaxed)
    }

    pub fn concern(&self, t: &Thread) -> bool {
        self.has_any() && position(t, &self.all.lock()).is_some()
    }
}

/// For the anchored frame, which is optimised and about to be rebuilt.
#[inline]
pub fn take_amendment(t: &Thread) -> Option<Amendment> {
    let amendments = &t.runtime().amendments;
    if !amendments.has_any() {
        return None;
    }
    let mut all = amendments.all.lock();
    let taken = position(t, &all).map(|position| all.swap_remove(position));
    amendments.has_any.store(!all.is_empty(), Relaxed);
    taken
}

/// One frame of a stopped world.
pub struct Activation<'t, 'w> {
    world: &'w World<'t, 'w>,
    thread: Obj<'t>,
    pub frame: Frame<'w>,
    /// That of the newest frame in the same machine code.
    height: usize,
}

impl<'t, 'w> Activation<'t, 'w> {
    /// `frames` must be all of `thread`'s, with slots that can be read.
    pub fn all(world: &'w World<'t, 'w>, thread: Obj<'t>, frames: &[Frame<'w>]) -> Vec<Self> {
        let (mut all, mut height) = (Vec::new(), frames.len());
        for (depth, &frame) in frames.iter().enumerate() {
            all.push(Activation { world, thread, frame, height });
            if !frame.is_inlined() {
                height = frames.len() - depth - 1;
            }
        }
        all
    }

    /// At its start a frame has only its arguments.
    fn slot(&self, number: u32) -> Option<Slot> {
        let code = self.frame.code;
        let count = match self.frame.index {
            InsnIndex::ENTER => code.arguments().into(),
            _ => code.first_operand().number(code.arguments()),
        };
        (number < count).then(|| Slot::numbered(number, code.arguments()))
    }

    fn holds_reference(&self, slot: Slot) -> bool {
        self.frame.code.references_at(self.frame.index).any(|reference| reference == slot)
    }

    /// `None` if there is no such local.
    pub fn get(&self, number: u32) -> Option<Content<'t>> {
        let (t, slot) = (self.world.current, self.slot(number)?);
        // SAFETY: the frame is stopped, and the collector keeps the slots of its reference map current.
        unsafe {
            let bits = if self.frame.is_optimized() {
                self.optimized_slot(number)
            } else {
                self.frame.anchor.frame.get(slot)
            };
            if self.holds_reference(slot) {
                return Some(Content::Reference(t.handle_unchecked(RawRef(bits as u32))));
            }
            Some(Content::Bits(bits))
        }
    }

    /// Says whether the local is there, and holds a reference exactly if `value` is one.
    ///
    /// # Safety
    /// The frame must be on a stack, and an object be of the class that the method's code expects.
    pub unsafe fn set(&self, number: u32, value: Value) -> bool {
        let t = self.world.current;
        let last = number + u32::from(matches!(value, Value::Long(_) | Value::Double(_)));
        let fits = |number| {
            self.slot(number).filter(|&slot| self.holds_reference(slot) == matches!(value, Value::Ref(_)))
        };
        let (Some(slot), Some(_)) = (fits(number), fits(last)) else { return false };
        let bits = value.bits_unchecked();
        if self.frame.is_optimized() {
            let object =
                if let Value::Ref(Some(object)) = value { Some(Global::new(t, object)) } else { None };
            let write = Write { depth: self.frame.inlining_depth(), number, bits, object };
            self.amend(|amendment| amendment.writes.push(write));
        } else {
            // Baseline code may know what the slot held.
            clear(self.world, Obstacle::Frames(self.frame.return_address().as_slice()));
            // SAFETY: the slot is in the frame, and stays of the kind that the reference map gives.
            unsafe { self.frame.anchor.frame.set(slot, bits) };
        }
        true
    }

    fn is_amended_by(&self, amendment: &Amendment) -> bool {
        (amendment.pc, amendment.height) == (self.frame.anchor.pc, self.height)
            && amendment.thread.refers_to(self.thread)
    }

    fn amend<R>(&self, change: impl FnOnce(&mut Amendment) -> R) -> R {
        let (t, pc) = (self.world.current, self.frame.anchor.pc);
        let all = &mut *t.runtime().amendments.all.lock();
        t.runtime().amendments.has_any.store(true, Relaxed);
        all.retain(|amendment| !amendment.thread.is_cleared(t));
        let position = all.iter().position(|amendment| self.is_amended_by(amendment)).unwrap_or_else(|| {
            clear(self.world, Obstacle::Frames(&[pc]));
            let thread = WeakGlobal::new(t, self.thread);
            all.push(Amendment { thread, height: self.height, pc, objects: Vec::new(), writes: Vec::new() });
            all.len() - 1
        });
        change(&mut all[position])
    }

    unsafe fn optimized_slot(&self, number: u32) -> u64 {
        let (t, anchor, depth) = (self.world.current, self.frame.anchor, self.frame.inlining_depth());
        let written = |amendment: &Amendment| amendment.written(t, depth, number);
        if let Some(bits) =
            t.runtime().amendments.all.lock().iter().find(|it| self.is_amended_by(it)).and_then(written)
        {
            return bits;
        }
        let deoptimizer = t.runtime().deoptimizer().expect("the frame is optimised");
        // SAFETY: the frame is stopped there.
        match unsafe { deoptimizer.slot(anchor.frame, anchor.pc, depth, number) } {
            SlotValue::Bits(bits) => bits,
            SlotValue::Virtual(index) => self.virtual_objects()[index].0.into(),
        }
    }

    /// Makes them at the first call.
    fn virtual_objects(&self) -> Vec<RawRef> {
        let (t, anchor) = (self.world.current, self.frame.anchor);
        let deoptimizer = t.runtime().deoptimizer().expect("the frame is optimised");
        self.amend(|amendment| {
            amendment.objects(t).unwrap_or_else(|| {
                // SAFETY: the frame is stopped there and its code discarded. No collection has come since they were made.
                unsafe {
                    let made = deoptimizer.make_virtual_objects(t, anchor.frame, anchor.pc);
                    let objects = made.iter().filter_map(|&object| t.handle_unchecked(object));
                    amendment.objects = objects.map(|object| Global::new(t, object)).collect();
                    made
                }
            })
        })
    }
}

/// Makes the objects that escape analysis has removed from the frames on all stacks, so that a walk of the heap finds them.
pub fn reveal_objects(world: &World) {
    let runtime = world.current.runtime();
    let Some(deoptimizer) = runtime.deoptimizer().filter(|_| runtime.is_debuggable()) else { return };
    for stopped in world.threads() {
        let own = stopped.object().map(|object| (object, stopped.frames()));
        for (thread, frames) in own.into_iter().chain(stopped.carried()) {
            for activation in Activation::all(world, thread, &Vec::from_iter(frames)) {
                let frame = activation.frame;
                if frame.is_optimized() && deoptimizer.virtual_monitors(frame.anchor.pc).is_some() {
                    activation.virtual_objects();
                }
            }
        }
    }
}

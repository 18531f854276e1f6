//! Deoptimisation: rebuilding the interpreter's frames from an optimised frame that is stopped at a site.
//!
//! The virtual objects are allocated and filled in first, and their monitors entered. Then every slot of every inlined
//! frame is read, and only then are the frames written, oldest first, since they cover the optimised one. This is right
//! only if no collection comes in between: until the frames are complete, nothing shows the new references to it.

#![expect(unsafe_code)]

use bromo_runtime::code::{Code, InsnIndex, Op, Writes};
use bromo_runtime::memory::Address;
use bromo_runtime::object::raw::LENGTH_OFFSET;
use bromo_runtime::object::{RawRef, allocate};
use bromo_runtime::stack::{Anchor, FramePointer, Position, Slot};
use bromo_runtime::{SlotValue, Thread, monitor, observe, slow_path};
use smallvec::SmallVec;

use crate::code::sites::{Action, Site, Sites, Source};

/// An optimised frame that is stopped at a site. Its thread must be the current one, or be stopped.
#[derive(Clone, Copy)]
pub struct Stop<'s> {
    pub frame: FramePointer,
    pub sites: &'s Sites,
    pub site: &'s Site,
}

/// Where the newest of the rebuilt frames goes on.
#[derive(Clone, Copy)]
pub enum Resume {
    /// At the site's instruction.
    Before,
    /// Behind it, with this as its result.
    After(u64),
    /// At a handler that is yet to be set, once so many inlined frames are popped.
    Unwinding(usize),
}

impl Stop<'_> {
    unsafe fn read(self, source: Source, virtuals: &[RawRef]) -> u64 {
        // SAFETY: the tables name only slots of this frame, and cells that the code keeps.
        unsafe {
            match source {
                Source::Slot(slot) => self.frame.get(slot),
                Source::Saved(distance) => {
                    self.frame.get(Slot(self.sites.map_of(self.site).floor.0 + distance))
                }
                Source::Small(value) => i64::from(value) as u64,
                Source::Large(index) => self.sites.large[index as usize],
                Source::Cell(cell) => Address(cell as usize).read::<u32>().into(),
                Source::Virtual(index) => virtuals[index as usize].0.into(),
            }
        }
    }

    pub unsafe fn operands(self) -> SmallVec<[u64; 2]> {
        let sources = self.site.operands.iter().flat_map(|&list| &self.sites.list(list).sources);
        // SAFETY: the caller's promise.
        sources.map(|&source| unsafe { self.read(source, &[]) }).collect()
    }

    /// Of the frame that is inlined `depth` deep.
    pub unsafe fn slot(self, depth: usize, number: u32) -> SlotValue {
        let lists = std::iter::successors(Some(self.site.slots), |&list| self.sites.list(list).next);
        let lists: SmallVec<[_; 8]> = lists.collect();
        match self.sites.list(lists[lists.len() - 1 - depth]).sources[number as usize] {
            Source::Virtual(index) => SlotValue::Virtual(index as usize),
            // SAFETY: the caller's promise.
            source => SlotValue::Bits(unsafe { self.read(source, &[]) }),
        }
    }

    /// No collection may start until these are in frames, or in other roots.
    pub unsafe fn make_virtual_objects(self, t: &Thread) -> SmallVec<[RawRef; 4]> {
        // SAFETY: each object is filled in as its shape says, and nobody else has it yet.
        unsafe {
            let allocate = self.site.virtuals.iter().map(|object| {
                let array_size = |length| object.shape.array_size(length as usize);
                let at = allocate::regardless(
                    t,
                    object.length.map_or(object.shape.instance_size as usize, array_size),
                );
                at.write(object.shape.word());
                if let Some(length) = object.length {
                    (at + LENGTH_OFFSET).write(length);
                }
                RawRef::at(at)
            });
            let made: SmallVec<[RawRef; 4]> = allocate.collect();
            for (object, &reference) in self.site.virtuals.iter().zip(&made) {
                for &(offset, width, source) in &object.fields {
                    slow_path::write(
                        t.barrier(),
                        reference.address() + offset as usize,
                        width,
                        self.read(source, &made),
                    );
                }
                for _ in 0..object.locks.count_ones() {
                    assert!(monitor::try_enter_unchecked(t, reference), "a new object is free")
                }
            }
            made
        }
    }

    /// The virtual objects' monitors were entered last. Among the frames' `open` entries they get the places that the
    /// program gave them, since unwinding and thread dumps count on that order.
    fn order_locks(self, t: &Thread, open: Option<usize>) {
        let depths_of = |locks: u32| (0..u32::BITS as usize).filter(move |depth| locks >> depth & 1 != 0);
        let depths: Vec<usize> =
            self.site.virtuals.iter().flat_map(|object| depths_of(object.locks)).collect();
        if let Some(open) = open {
            monitor::reorder_newest(t, open, &depths);
        }
    }

    /// Anchors the newest of the interpreted frames, and gives it. This frame must be the anchored one, and the
    /// caller must go on there.
    pub unsafe fn rebuild(self, t: &Thread, resume: Resume) -> FramePointer {
        // SAFETY: all values are read before the first is written, since the new frames cover the old one.
        // Inlining is bounded so that they fit in the room below the stack's limit.
        unsafe {
            let is_debuggable = t.runtime().is_debuggable();
            let amendment = if is_debuggable { observe::take_amendment(t) } else { None };
            let virtuals = match amendment.as_ref().and_then(|amendment| amendment.objects(t)) {
                Some(made) => made.into(),
                None if self.site.virtuals.is_empty() => SmallVec::new(),
                None => self.make_virtual_objects(t),
            };
            let positions = std::iter::successors(Some(self.site.position), |at| at.caller.copied());
            let lists = std::iter::successors(Some(self.site.slots), |&list| self.sites.list(list).next);
            let popped = if let Resume::Unwinding(popped) = resume { popped } else { 0 };
            let (mut frames, mut values) = (SmallVec::<[_; 8]>::new(), SmallVec::<[u64; 64]>::new());
            for (position, list) in positions.skip(popped).zip(lists.skip(popped)) {
                let first = values.len();
                for &source in self.sites.list(list).sources.iter() {
                    values.push(self.read(source, &virtuals));
                }
                frames.push((position, first..values.len()));
            }

            t.begin_rebuilding();
            let (mut frame, mut caller) = (self.frame, None::<(&Code, InsnIndex)>);
            for (depth, &(Position { code, index, .. }, ref range)) in frames.iter().rev().enumerate() {
                if let Some(call) = caller.map(|(code, index)| code.insn(index)) {
                    frame = frame.push(call.a().callee(call.x()));
                }
                frame.interpret(code, code.insn(index));
                for (number, &value) in (0..).zip(&values[range.clone()]) {
                    let written =
                        amendment.as_ref().and_then(|amendment| amendment.written(t, depth, number));
                    frame.set(Slot::numbered(number, code.arguments()), written.unwrap_or(value));
                }
                caller = Some((code, index));
            }
            let (mut code, mut index) = caller.expect("a site has a frame");
            if self.site.virtuals.iter().any(|object| object.locks != 0) {
                let next = if let Resume::After(_) = resume { index.next() } else { index };
                let callers = frames[1..].iter().map(|(at, _)| at.code.monitors_before(at.index));
                self.order_locks(t, callers.chain([code.monitors_before(next)]).sum());
            }
            t.set_anchor(Anchor::interpreted(frame, frame.address(code.floor())));
            if is_debuggable && observe::may_have_wanted_frames(t) {
                let is_stopped = match resume {
                    Resume::Before => self.site.action == Action::Poll && code.insn(index).op() == Op::Loop,
                    Resume::After(_) => true,
                    Resume::Unwinding(_) => false,
                };
                (code, index) = observe::adopt_rebuilt(t, is_stopped);
            }
            if let Resume::After(result) = resume {
                if code.origin(index).writes != Writes::Nothing {
                    frame.set(code.insn(index).a(), result);
                }
                frame.save(code.insn(index.next()));
            }
            frame
        }
    }
}

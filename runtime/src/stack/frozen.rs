//! Frames in the heap. They are an array of their references and one of their bits, so the collector need not know.
//!
//! ```text
//! references   the bits, each slot's object, each monitor entry's object, and what keeps code and classes alive
//! bits         a header, the frames, the place of each of those slots, and the flags of each entry
//! ```

use bromo_linker::Primitive;
use smallvec::SmallVec;

use super::walk::SlotForm;
use super::{Anchor, Frame, FramePointer, Frames};
use crate::memory::{Address, KB};
use crate::object::raw::{ELEMENTS_OFFSET, REF_SIZE};
use crate::object::{RawRef, allocate};
use crate::thread::{HeldMonitor, World};
use crate::{JResult, Obj, Thread, throw};

/// How far thawed frames may reach below the limit: they may have done so before, and one carrier may be a
/// little deeper than another.
const SLACK: usize = super::OVERHANG + 12 * KB;
const WORD: usize = size_of::<u32>();

#[derive(Clone, Copy)]
#[repr(C)]
struct Header {
    /// In bytes. It is zero once the frames are thawed.
    size: u32,
    /// Where the newest frame's pointer lies, from the lowest address on.
    newest: u32,
    slots: u32,
    locks: u32,
    references: u32,
    redefinitions: u32,
}

/// The array of references.
#[derive(Clone, Copy)]
pub struct Frozen<'t>(Obj<'t>);

fn elements(array: RawRef) -> Address {
    array.address() + ELEMENTS_OFFSET
}

/// # Safety
/// The thread's newest frames must reach up to `entry`, and the first of them be interpreted.
pub unsafe fn freeze<'t>(
    t: &'t Thread,
    entry: Address,
    older_locks: usize,
    spare: Option<Frozen<'t>>,
) -> JResult<Frozen<'t>> {
    let (anchor, runtime) = (t.anchor(), t.runtime());
    let (mut slots, mut kept) = (SmallVec::<[u32; 128]>::new(), SmallVec::<[Obj; 32]>::new());
    // SAFETY: the caller's promise.
    let (mut next, mut last_pc) = (Some(unsafe { Frame::at(runtime, anchor) }), None);
    while let Some(frame) = next.map(Frame::host) {
        frame.reference_slots(|at, form| {
            slots.push((at - anchor.floor) as u32 | u32::from(form == SlotForm::Address))
        });
        match frame.return_address().zip(runtime.code_map()) {
            Some((pc, _)) if last_pc.replace(pc) == Some(pc) => {}
            Some((pc, code_map)) => kept.push(code_map.keeper(t, pc)?),
            None if frame.method().class().shape().mortal_owner.is_some() => {
                kept.push(frame.method().class().mirror(t)?)
            }
            None => {}
        }
        next = frame.caller(runtime).filter(|caller| caller.anchor.frame.0 < entry);
    }
    let (size, locks) = (entry - anchor.floor, t.locks.len() - older_locks);
    let (count, words) =
        (1 + slots.len() + locks + kept.len(), (size_of::<Header>() + size) / WORD + slots.len() + locks);
    // An array that is far too large is let go.
    let fits = |needed: usize| move |array: &Obj| (needed..=4 * needed).contains(&array.length());
    let with_room = |needed: usize| (needed + needed / 8) as i32;
    let bits = match spare.and_then(|spare| spare.0.ref_element(t, 0)).filter(fits(words)) {
        Some(bits) => bits,
        None => allocate::array(t, runtime.primitive(Primitive::Int).array_class(t)?, with_room(words))?,
    };
    let array = match spare.map(|spare| spare.0).filter(fits(count)) {
        Some(array) => array,
        None => allocate::array(
            t,
            bits.class().super_class().expect("an array is an object").array_class(t)?,
            with_room(count),
        )?,
    };

    let (slot_count, newest) = (slots.len() as u32, (anchor.frame.0 - anchor.floor) as u32);
    let header = Header {
        size: size as u32,
        newest,
        slots: slot_count,
        locks: locks as u32,
        references: count as u32,
        redefinitions: runtime.redefinitions(),
    };
    // SAFETY: both arrays have room for what is written, and nothing from here on can collect.
    unsafe {
        let (first, frames) =
            (elements(array.raw_unchecked()), elements(bits.raw_unchecked()) + size_of::<Header>());
        let mut next = first;
        let mut add = |object: RawRef| {
            next.write(object);
            next = next + REF_SIZE;
        };
        t.barrier().overwrite(first..first + count * REF_SIZE, || {
            add(bits.raw_unchecked());
            for &slot in &slots {
                let at = anchor.floor + (slot & !1) as usize;
                add(if slot & 1 == 0 { at.read() } else { RawRef::at(at.read()) });
            }
            t.locks.give_up_entries(older_locks, |object, flags| {
                add(object);
                slots.push(flags);
            });
            for object in &kept {
                add(object.raw_unchecked());
            }
        });
        (frames - size_of::<Header>()).write(header);
        frames.as_ptr::<u8>().copy_from_nonoverlapping(anchor.floor.as_ptr(), size);
        (frames + size).as_ptr::<u32>().copy_from_nonoverlapping(slots.as_ptr(), slots.len());
    }
    Ok(Frozen(array))
}

impl<'t> Frozen<'t> {
    /// # Safety
    /// `object` must come from [`Frozen::object`], and only the VM may have had it since.
    pub unsafe fn from_object(object: Obj<'t>) -> Frozen<'t> {
        Frozen(object)
    }

    pub fn object(self) -> Obj<'t> {
        self.0
    }

    /// Where the references and the header lie until the next collection.
    fn parts(self) -> (Address, Address, Header) {
        let references = elements(self.0.raw_unchecked());
        // SAFETY: `freeze` has written these.
        unsafe { (references, elements(references.read()), elements(references.read()).read()) }
    }

    /// Writes the current references into a copy of the frames, and shows each monitor entry.
    ///
    /// # Safety
    /// The frames must be frozen, and the copy begin at `floor`.
    #[inline(always)]
    unsafe fn restore(self, floor: Address, mut entry: impl FnMut(RawRef, u32)) {
        let (references, bits, header) = self.parts();
        let words = bits + size_of::<Header>() + header.size as usize;
        for index in 0..(header.slots + header.locks) as usize {
            // SAFETY: `freeze` has written both lists, and each slot lies in the frames.
            unsafe {
                let (object, word): (RawRef, u32) =
                    ((references + (1 + index) * REF_SIZE).read(), (words + index * WORD).read());
                match word {
                    _ if index >= header.slots as usize => entry(object, word),
                    _ if word & 1 == 0 => (floor + word as usize).write(u64::from(object.0)),
                    _ => (floor + (word & !1) as usize).write(object.address()),
                }
            }
        }
    }

    /// `mount` is called once nothing can fail, and before a sample can see the frames.
    ///
    /// # Safety
    /// The stack must be free below the anchor's floor, which is just above `entry`.
    pub(super) unsafe fn thaw(self, t: &Thread, entry: Address, mount: impl FnOnce()) -> JResult<()> {
        let (references, bits, header) = self.parts();
        assert_ne!(header.size, 0, "frames are thawed once");
        let (size, frames) = (header.size as usize, bits + size_of::<Header>());
        let floor = entry - size;
        if t.overflows(floor + SLACK) || t.native_stack_overflows() {
            return Err(throw::stack_overflow(t));
        }
        // SAFETY: this undoes `freeze`. No frame holds a stack address.
        unsafe {
            entry.write(t.anchor());
            floor.as_ptr::<u8>().copy_from_nonoverlapping(frames.as_ptr(), size);
            self.restore(floor, |object, flags| t.locks.push(object, flags));
            t.barrier().fill(
                references + REF_SIZE..references + header.references as usize * REF_SIZE,
                RawRef::NULL,
            );
            bits.write(Header { size: 0, ..header });
            mount();
            t.set_anchor(Anchor::interpreted(FramePointer(floor + header.newest as usize), floor));
            if let Some(code_map) =
                t.runtime().code_map().filter(|_| header.redefinitions != t.runtime().redefinitions())
            {
                t.begin_rebuilding();
                for frame in t.frames_below(entry) {
                    frame.deoptimize_caller(t.runtime(), |pc| code_map.is_discarded(pc));
                }
                t.top.follow_anchor();
            }
        }
        Ok(())
    }

    /// A copy that can be walked. The frames must stay frozen for as long as it is used.
    pub fn inspect(self) -> Inspection<'t> {
        let (_, bits, header) = self.parts();
        // SAFETY: the frames follow the header, which keeps them aligned.
        let frames = unsafe {
            std::slice::from_raw_parts(
                (bits + size_of::<Header>()).as_ptr::<u64>(),
                header.size as usize / size_of::<u64>(),
            )
        };
        // An entry frame of zeroes has no caller.
        let words = frames.iter().copied().chain([0; size_of::<Anchor>() / size_of::<u64>()]).collect();
        Inspection { words, newest: (header.size > 0).then_some(header.newest as usize), frozen: self }
    }
}

/// Frozen frames, whose methods and places can be read but not their slots.
pub struct Inspection<'t> {
    words: Vec<u64>,
    newest: Option<usize>,
    frozen: Frozen<'t>,
}

impl Inspection<'_> {
    /// The monitors that the frames have taken with them, newest first.
    pub fn monitors<'t>(&mut self, world: &World<'t, '_>) -> Vec<HeldMonitor<'t>> {
        let mut objects = Vec::new();
        if self.newest.is_some() {
            let floor = Address::of(self.words.as_mut_ptr());
            // SAFETY: the copy is of these frames, which have not been thawed.
            unsafe { self.frozen.restore(floor, |object, _| objects.push(object)) };
        }
        // SAFETY: no collection can start while the world is stopped, so the slots stay current.
        unsafe { HeldMonitor::among(world.current, objects, self.frames(world.current)) }
    }

    /// The frames, whose slots can be read for as long as the world is stopped.
    pub fn frames_with_slots(&mut self, world: &World) -> Frames<'_> {
        if self.newest.is_some() {
            // SAFETY: the copy is of these frames, which have not been thawed.
            unsafe { self.frozen.restore(Address::of(self.words.as_mut_ptr()), |_, _| {}) };
        }
        self.frames(world.current)
    }

    pub fn frames(&self, t: &Thread) -> Frames<'_> {
        let floor = Address::of(self.words.as_ptr());
        let anchor = self
            .newest
            .map_or(Anchor::empty(floor), |newest| Anchor::interpreted(FramePointer(floor + newest), floor));
        // SAFETY: the copy is of whole frames.
        unsafe { Frames::from(t.runtime(), anchor, Address(usize::MAX)) }
    }
}

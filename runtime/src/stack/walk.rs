//! The one stack walker, for the collector, exceptions and stack traces.

use std::marker::PhantomData;

use super::{Anchor, FramePointer, Slot, transfer};
use crate::code::{Code, InsnIndex};
use crate::memory::Address;
use crate::metadata::{ClassRef, MethodRef};
use crate::object::RawRef;
use crate::{Obj, Runtime, Thread};

/// An instruction of a method, and the call that the method was inlined at.
#[derive(Clone, Copy)]
pub struct Position {
    pub code: &'static Code,
    pub index: InsnIndex,
    pub caller: Option<&'static Position>,
}

/// The layout of an optimised frame at one return address.
pub struct FrameMap {
    /// The lowest slot, where the arguments of a call end.
    pub floor: Slot,
    pub references: Box<[Slot]>,
    /// The slots that hold the whole address of an object.
    pub addresses: Box<[Slot]>,
}

/// What a return address in compiled code stands for. It is valid for as long as a frame returns there.
#[derive(Clone, Copy)]
pub struct Location {
    pub position: Position,
    /// `None` for code that keeps the interpreter's layout.
    pub map: Option<&'static FrameMap>,
}

/// One activation of a method, in whichever tier. An inlined one shares the stack frame of its caller.
#[derive(Clone, Copy)]
pub struct Frame<'t> {
    pub(crate) anchor: Anchor,
    pub(crate) code: &'static Code,
    pub(crate) index: InsnIndex,
    inlined_at: Option<&'static Position>,
    map: Option<&'static FrameMap>,
    thread: PhantomData<&'t Thread>,
}

impl Frame<'_> {
    #[inline]
    pub fn method(&self) -> MethodRef {
        self.code.method()
    }

    /// See [`Code::shown_method`].
    #[inline]
    pub fn shown_method(&self) -> MethodRef {
        self.code.shown_method()
    }

    /// The version of the method's class that this frame runs.
    pub fn version(&self) -> ClassRef {
        self.code.version()
    }

    /// The body that it runs.
    pub fn code(&self) -> &'static Code {
        self.code
    }

    /// How many frames it is inlined in.
    pub(crate) fn inlining_depth(&self) -> usize {
        std::iter::successors(self.inlined_at, |position| position.caller).count()
    }

    /// How many entries into monitors it has made and not left, unless its locks are not structured.
    pub(crate) fn monitors(&self) -> Option<usize> {
        self.code.monitors_before(self.index)
    }

    /// The offset in the class file's bytecode.
    #[inline]
    pub fn bci(&self) -> u16 {
        self.code.origin(self.index).bci
    }

    #[inline]
    pub fn is_compiled(&self) -> bool {
        self.anchor.pc != transfer::interpreter_return()
    }

    #[inline]
    pub fn is_optimized(&self) -> bool {
        self.map.is_some()
    }

    #[inline]
    pub fn is_inlined(&self) -> bool {
        self.inlined_at.is_some()
    }

    /// Where a compiled frame goes on.
    #[inline]
    pub fn return_address(&self) -> Option<Address> {
        self.is_compiled().then_some(self.anchor.pc)
    }

    /// Whether Rust or C called this frame's method.
    pub fn is_upcall(&self) -> bool {
        let frame = self.anchor.frame;
        !self.is_inlined()
            // SAFETY: the frame is on the stack.
            && unsafe { !frame.returns_to_compiled_code() && frame.interpreted_caller().is_none() }
    }

    /// The frame that this one is inlined in, or itself.
    #[inline(always)]
    pub(crate) fn host(mut self) -> Self {
        while let Some(&Position { code, index, caller }) = self.inlined_at {
            self = Frame { code, index, inlined_at: caller, ..self };
        }
        self
    }

    /// The object in a parameter's slot.
    ///
    /// # Safety
    /// The frame must be one of `t`'s, and its method must still have a use for the reference in that slot.
    pub unsafe fn reference_argument<'t>(&self, t: &'t Thread, slot: u16) -> Option<Obj<'t>> {
        assert!(!self.is_optimized(), "{} is not marked as unoptimised", self.method());
        // SAFETY: the caller's promise; the collector keeps such a slot current.
        unsafe {
            let bits: u64 = self.anchor.frame.get(Slot::numbered(slot.into(), self.code.arguments()));
            t.handle_unchecked(RawRef(bits as u32))
        }
    }

    /// An inlined frame shows nothing: its references are its host's.
    #[inline(always)]
    pub(super) fn reference_slots(&self, mut visit: impl FnMut(Address, SlotForm)) {
        let frame = self.anchor.frame;
        match self.map {
            Some(_) if self.is_inlined() => {}
            Some(map) => {
                for &slot in map.references.iter() {
                    visit(frame.address(slot), SlotForm::Reference);
                }
                for &slot in map.addresses.iter() {
                    visit(frame.address(slot), SlotForm::Address);
                }
            }
            // Below the floor are the arguments of a call, which are the callee's to show.
            None => {
                let slots = self.code.references_at(self.index).map(|slot| frame.address(slot));
                for at in slots.filter(|&at| at >= self.anchor.floor) {
                    visit(at, SlotForm::Reference);
                }
            }
        }
    }

    /// # Safety
    /// The world must be stopped.
    pub(crate) unsafe fn visit_references(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        // SAFETY: the slots are in the frame, and hold what their form says.
        self.reference_slots(|at, form| unsafe {
            if form == SlotForm::Reference {
                return visit(&mut *at.as_ptr());
            }
            let mut object = RawRef::at(at.read());
            visit(&mut object);
            at.write(object.address());
        });
    }

    /// # Safety
    /// `anchor` must describe a frame.
    #[inline(always)]
    pub(crate) unsafe fn at(runtime: &Runtime, anchor: Anchor) -> Self {
        if anchor.pc != transfer::interpreter_return() {
            return Frame::compiled(anchor, runtime.locate(anchor.pc));
        }
        // SAFETY: an interpreted frame saves its place before it can be seen.
        let (code, insn) = unsafe { (anchor.frame.code(), anchor.frame.get(Slot::INSTRUCTION)) };
        Frame { anchor, code, index: code.index_of(insn), inlined_at: None, map: None, thread: PhantomData }
    }

    #[inline(always)]
    fn compiled(anchor: Anchor, Location { position, map }: Location) -> Self {
        let Position { code, index, caller } = position;
        Frame { anchor, code, index, inlined_at: caller, map, thread: PhantomData }
    }

    /// # Safety
    /// The frame's thread must be the current one, or be stopped.
    pub(crate) unsafe fn deoptimize_caller(&self, runtime: &Runtime, is_discarded: impl Fn(Address) -> bool) {
        let callee = self.anchor.frame;
        // SAFETY: at a call every slot is written, so the caller lacks only the words that are set here.
        unsafe {
            if callee.returns_to_compiled_code()
                && let Some(Frame { anchor, code, index, map: None, .. }) = self.caller(runtime)
                && is_discarded(anchor.pc)
            {
                anchor.frame.interpret(code, code.insn(index));
                anchor.frame.push(code.insn(index).a().callee(code.insn(index).x()));
            }
        }
    }

    /// The next older frame. Behind an entry frame, it is the one that was newest before the upcall.
    #[inline(always)]
    pub(crate) fn caller(&self, runtime: &Runtime) -> Option<Self> {
        if let Some(&Position { code, index, caller }) = self.inlined_at {
            return Some(Frame { code, index, inlined_at: caller, ..*self });
        }
        let frame = self.anchor.frame;
        let floor = frame.address(Slot::RETURN_ADDRESS.next(-1 - i32::from(self.code.arguments())));
        // SAFETY: these words are written before a frame can be seen, and an entry frame is a saved anchor.
        unsafe {
            let pc = frame.get(Slot::RETURN_ADDRESS);
            if frame.returns_to_compiled_code() {
                let location = runtime.locate(pc);
                let call = location.position.code.insn(location.position.index);
                let callee =
                    location.map.map_or_else(|| call.a().callee(call.x()), |map| map.floor.callee(1));
                let frame = FramePointer(frame.0.offset(-callee.0 as isize));
                return Some(Frame::compiled(Anchor { frame, pc, floor }, location));
            }
            let anchor =
                frame.interpreted_caller().map_or_else(|| floor.read(), |frame| Anchor { frame, pc, floor });
            (anchor.frame.0 != Address::NULL).then(|| Frame::at(runtime, anchor))
        }
    }
}

/// How a slot names its object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SlotForm {
    Reference,
    Address,
}

/// A thread's frames, newest first. It stays valid across upcalls, which only add newer frames.
#[derive(Clone)]
pub struct Frames<'t> {
    runtime: &'static Runtime,
    /// Callers are found only on demand, since most walks are short.
    frame: Option<Frame<'t>>,
    is_fresh: bool,
    /// The frames above this are left out.
    end: Address,
}

impl Frames<'_> {
    /// # Safety
    /// `anchor` must be empty, or describe a frame.
    pub(super) unsafe fn from(runtime: &'static Runtime, anchor: Anchor, end: Address) -> Self {
        // SAFETY: the caller's promise.
        let frame = (anchor.frame.0 != Address::NULL).then(|| unsafe { Frame::at(runtime, anchor) });
        Frames { runtime, frame, is_fresh: true, end }
    }
}

impl<'t> Iterator for Frames<'t> {
    type Item = Frame<'t>;

    #[inline]
    fn next(&mut self) -> Option<Frame<'t>> {
        if !std::mem::take(&mut self.is_fresh) {
            self.frame = self.frame?.caller(self.runtime).filter(|frame| frame.anchor.frame.0 < self.end);
        }
        self.frame
    }
}

impl Thread {
    /// The frames of the current Java thread, which may be a virtual one. The first is that of the native method that
    /// asks, if one does.
    pub fn frames(&self) -> Frames<'_> {
        let boundary = self.mount.get().boundary;
        if boundary == Address::NULL { self.all_frames() } else { self.frames_below(boundary) }
    }

    pub(crate) fn all_frames(&self) -> Frames<'_> {
        self.frames_below(Address(usize::MAX))
    }

    pub(super) fn frames_below(&self, end: Address) -> Frames<'_> {
        // SAFETY: the engines set the anchor before they call anything that could get here.
        unsafe { Frames::from(self.runtime(), self.anchor.get(), end) }
    }

    pub(crate) fn carrier_frames(&self) -> Frames<'_> {
        match self.mount.get().boundary {
            Address::NULL => self.all_frames(),
            // SAFETY: an entry frame is a saved anchor.
            boundary => unsafe { Frames::from(self.runtime(), boundary.read(), Address(usize::MAX)) },
        }
    }

    /// # Safety
    /// `anchor` must describe this thread's newest frame.
    #[inline(always)]
    pub unsafe fn set_anchor(&self, anchor: Anchor) {
        self.begin_rebuilding();
        self.anchor.set(anchor);
        self.top.follow_anchor();
    }

    #[inline(always)]
    pub fn anchor(&self) -> Anchor {
        self.anchor.get()
    }
}

/// The frames of a thread that has faulted. In compiled code the first one's place is not known, and in the
/// interpreter or a library intrinsic they are those that the runtime last saw.
///
/// # Safety
/// The process must be ending, since the walk may go wrong.
pub unsafe fn frames_at_fault(t: &Thread, pc: Address, sp: Address) -> Frames<'_> {
    let Some((code, floor)) = t.runtime().code_map().and_then(|code_map| code_map.frame_at(pc)) else {
        return t.all_frames();
    };
    let anchor = Anchor { frame: FramePointer(sp.offset(-floor.0 as isize)), pc, floor: sp };
    let position = Position { code, index: InsnIndex::ENTER, caller: None };
    let frame = Some(Frame::compiled(anchor, Location { position, map: None }));
    Frames { runtime: t.runtime(), frame, is_fresh: true, end: Address(usize::MAX) }
}

//! The one stack walker, for the collector, exceptions and stack traces.

use std::marker::PhantomData;

use super::{Anchor, FramePointer, Slot, transfer};
use crate::code::{Code, InsnIndex};
use crate::memory::Address;
use crate::meta::{ClassRef, MethodRef};
use crate::object::RawRef;
use crate::{Obj, Runtime, Thread};

/// One activation of a method, in whichever tier.
#[derive(Clone, Copy)]
pub struct Frame<'t> {
    pub(super) anchor: Anchor,
    pub(super) code: &'static Code,
    pub(super) index: InsnIndex,
    thread: PhantomData<&'t Thread>,
}

impl Frame<'_> {
    pub fn method(&self) -> MethodRef {
        self.code.method()
    }

    /// The version of the method's class that this frame runs.
    pub fn version(&self) -> ClassRef {
        self.code.version()
    }

    /// The offset in the class file's bytecode.
    pub fn bci(&self) -> u16 {
        self.code.origin(self.index).bci
    }

    pub fn is_compiled(&self) -> bool {
        self.anchor.pc != transfer::interpreter_return()
    }

    /// Whether Rust or C called this frame's method.
    pub fn is_upcall(&self) -> bool {
        // SAFETY: the frame is on the stack.
        unsafe {
            !self.anchor.frame.returns_to_compiled_code() && self.anchor.frame.interpreted_caller().is_none()
        }
    }

    /// The object in a parameter's slot.
    ///
    /// # Safety
    /// The frame must be one of `t`'s, and its method must still have a use for the reference in that slot.
    pub unsafe fn reference_argument<'t>(&self, t: &'t Thread, slot: u16) -> Option<Obj<'t>> {
        // SAFETY: the caller's promise; the collector keeps such a slot current.
        unsafe {
            let bits: u64 = self.anchor.frame.get(Slot::numbered(slot.into(), self.code.arguments()));
            t.handle_unchecked(RawRef(bits as u32))
        }
    }

    /// # Safety
    /// The world must be stopped.
    pub(crate) unsafe fn visit_references(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        for slot in self.code.references_at(self.index) {
            let at = self.anchor.frame.address(slot);
            // Below the floor are the arguments of a call, which are the callee's to show.
            if at >= self.anchor.floor {
                // SAFETY: the slot is in the frame, and the flow analysis says that it holds a reference.
                visit(unsafe { &mut *at.as_ptr() });
            }
        }
    }

    /// # Safety
    /// `anchor` must describe a frame.
    pub(super) unsafe fn at(runtime: &Runtime, anchor: Anchor) -> Self {
        let (code, index) = if anchor.pc == transfer::interpreter_return() {
            // SAFETY: an interpreted frame saves its place before it can be seen.
            unsafe {
                let code = anchor.frame.code();
                (code, code.index_of(anchor.frame.get(Slot::INSTRUCTION)))
            }
        } else {
            runtime.locate(anchor.pc)
        };
        Frame { anchor, code, index, thread: PhantomData }
    }

    /// # Safety
    /// The world must be stopped.
    pub(crate) unsafe fn deoptimize_caller(&self, runtime: &Runtime, is_discarded: impl Fn(Address) -> bool) {
        let callee = self.anchor.frame;
        // SAFETY: at a call every slot is written, so the caller lacks only the words that are set here.
        unsafe {
            if callee.returns_to_compiled_code()
                && let Some(Frame { anchor, code, index, .. }) = self.caller(runtime)
                && is_discarded(anchor.pc)
            {
                anchor.frame.interpret(code, code.insn(index));
                anchor.frame.push(code.insn(index).a().callee(code.insn(index).x()));
            }
        }
    }

    /// The next older frame. Behind an entry frame, it is the one that was newest before the upcall.
    pub(super) fn caller(&self, runtime: &Runtime) -> Option<Self> {
        let frame = self.anchor.frame;
        let floor = frame.address(Slot::RETURN_ADDRESS.next(-1 - i32::from(self.code.arguments())));
        // SAFETY: these words are written before a frame can be seen, and an entry frame is a saved anchor.
        unsafe {
            let pc = frame.get(Slot::RETURN_ADDRESS);
            if frame.returns_to_compiled_code() {
                let (code, index) = runtime.locate(pc);
                let call = code.insn(index);
                let frame = FramePointer(frame.0.offset(-call.a().callee(call.x()).0 as isize));
                return Some(Frame { anchor: Anchor { frame, pc, floor }, code, index, thread: PhantomData });
            }
            let anchor =
                frame.interpreted_caller().map_or_else(|| floor.read(), |frame| Anchor { frame, pc, floor });
            (anchor.frame.0 != Address::NULL).then(|| Frame::at(runtime, anchor))
        }
    }
}

/// A thread's frames, newest first. It stays valid across upcalls, which only add newer frames.
#[derive(Clone)]
pub struct Frames<'t> {
    runtime: &'static Runtime,
    /// Callers are found only on demand, since most walks are short.
    frame: Option<Frame<'t>>,
    is_fresh: bool,
}

impl<'t> Iterator for Frames<'t> {
    type Item = Frame<'t>;

    fn next(&mut self) -> Option<Frame<'t>> {
        if !std::mem::take(&mut self.is_fresh) {
            self.frame = self.frame?.caller(self.runtime);
        }
        self.frame
    }
}

impl Thread {
    /// The first frame is that of the native method that asks, if one does.
    pub fn frames(&self) -> Frames<'_> {
        let anchor = self.anchor.get();
        // SAFETY: the engines set the anchor before they call anything that could get here.
        let frame = (anchor.frame.0 != Address::NULL).then(|| unsafe { Frame::at(self.runtime(), anchor) });
        Frames { runtime: self.runtime(), frame, is_fresh: true }
    }

    /// # Safety
    /// `anchor` must describe this thread's newest frame.
    #[inline(always)]
    pub unsafe fn set_anchor(&self, anchor: Anchor) {
        self.anchor.set(anchor);
    }

    #[inline(always)]
    pub fn anchor(&self) -> Anchor {
        self.anchor.get()
    }
}

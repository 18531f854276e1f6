//! The walker that trusts no word. It follows the same layout as [`Frames`](crate::stack::Frames).

use std::ops::Range;

use super::top::Newest;
use super::{Failure, Registers, SampledFrame, State, Tier, Walk};
use crate::Thread;
use crate::code::{Code, InsnIndex};
use crate::memory::Address;
use crate::metadata::Method;
use crate::stack::{Anchor, FramePointer, Slot, transfer};

struct Walker<'w> {
    t: &'w Thread,
    stack: Range<Address>,
    /// What the interpreter has in the register for its instruction, if it has been interrupted.
    instruction: Option<Address>,
    show: &'w mut dyn FnMut(usize, SampledFrame),
    limit: usize,
    /// Those beyond the limit count too.
    depth: usize,
    /// The body of the last frame that was shown.
    code: Option<&'static Code>,
}

/// The frame whose caller is next, or `None` at the end.
type Next = Option<FramePointer>;

/// # Safety
/// As for [`super::walk()`], and the world must not be stopped.
pub(super) unsafe fn interrupted(
    t: &Thread,
    &Registers { pc, sp, ref integers }: &Registers,
    mut state: State,
    limit: usize,
    show: &mut dyn FnMut(usize, SampledFrame),
) -> Result<Walk, Failure> {
    let mut walker = Walker::new(t, limit, show);
    let is_interpreting = t.runtime().executor().instructions().contains(&pc);
    let next = if walker.stack.contains(&sp) && !is_interpreting {
        walker.compiled_top(pc, sp)?
    } else {
        if is_interpreting {
            let register = t.runtime().executor().instruction_register();
            walker.instruction = register.and_then(|number| integers.get(number)).copied().map(Address);
        }
        let newest = t.top.get();
        if matches!(newest, Newest::Calling(_) | Newest::CallingIntrinsic(..)) {
            state = State::Java;
        }
        walker.top(newest)?
    };
    walker.finish(next, state)
}

/// # Safety
/// The world must be stopped.
pub(super) unsafe fn stopped(
    t: &Thread,
    state: State,
    limit: usize,
    show: &mut dyn FnMut(usize, SampledFrame),
) -> Result<Walk, Failure> {
    let mut walker = Walker::new(t, limit, show);
    let next = walker.top(t.top.get())?;
    walker.finish(next, state)
}

impl<'w> Walker<'w> {
    fn new(t: &'w Thread, limit: usize, show: &'w mut dyn FnMut(usize, SampledFrame)) -> Walker<'w> {
        Walker { t, stack: t.java_stack(), instruction: None, show, limit, depth: 0, code: None }
    }

    fn add(&mut self, frame: SampledFrame) {
        if self.depth < self.limit {
            (self.show)(self.depth, frame);
        }
        self.depth += 1;
        self.code = frame.code();
    }

    fn word(&self, at: Address) -> Option<Address> {
        let is_slot = self.stack.contains(&at) && at.0.is_multiple_of(Slot::SIZE as usize);
        // SAFETY: the whole stack is committed, and its thread does not run on meanwhile.
        is_slot.then(|| unsafe { at.as_ptr::<Address>().read_volatile() })
    }

    /// The stack pointer is in the Java stack.
    fn compiled_top(&mut self, pc: Address, sp: Address) -> Result<Next, Failure> {
        let in_stub = || self.t.runtime().code_map()?.return_address_in_stub(pc, sp);
        match transfer::return_address_in_stub(pc, sp).or_else(in_stub) {
            Some(at) => self.calling(at).ok_or(Failure::Unwalkable),
            None => self.running(pc, sp).map(Some).ok_or(Failure::UnknownCode),
        }
    }

    fn top(&mut self, newest: Newest) -> Result<Next, Failure> {
        match newest {
            Newest::Calling(at) => self.calling(at),
            Newest::CallingIntrinsic(at, method) => {
                // SAFETY: the stub has stored the method that it was called for, whose class is a boot class.
                self.add(SampledFrame::Intrinsic(unsafe { Method::from_bits(method) }));
                self.calling(at)
            }
            Newest::Interpreted(frame) => self.interpreted_top(frame).map(Some),
            Newest::Anchored => match self.t.anchor() {
                Anchor { frame: FramePointer(Address::NULL), .. } => Some(None),
                Anchor { frame, pc, .. } if pc == transfer::interpreter_return() => {
                    self.interpreted_top(frame).map(Some)
                }
                Anchor { frame, pc, .. } => self.waiting(pc).map(|_| Some(frame)),
            },
            Newest::Rebuilding => return Err(Failure::Rebuilding),
        }
        .ok_or(Failure::Unwalkable)
    }

    /// The return address of something that has no frame lies at `at`.
    fn calling(&mut self, at: Address) -> Option<Next> {
        match self.word(at)? {
            pc if pc == transfer::interpreter_return() => {
                self.uncompiled_caller(FramePointer(at - Slot::RETURN_ADDRESS.0 as usize))
            }
            // The last byte of the call.
            pc => self.running(Address(pc.0.wrapping_sub(1)), at + Slot::SIZE as usize).map(Some),
        }
    }

    /// Compiled code at any instruction.
    fn running(&mut self, pc: Address, sp: Address) -> Option<FramePointer> {
        let slot = self.t.runtime().code_map()?.frames_at(pc, &mut |frame| self.add(frame))?;
        Some(FramePointer(sp.offset(-slot.0 as isize)))
    }

    /// Compiled code at a return address. Gives the place of a callee's frame, if it calls one there.
    fn waiting(&mut self, pc: Address) -> Option<Slot> {
        let location = self.t.runtime().code_map()?.try_locate(pc)?;
        let tier = if location.map.is_some() { Tier::Optimized } else { Tier::Baseline };
        for position in std::iter::successors(Some(&location.position), |position| position.caller) {
            let tier = if position.caller.is_some() { Tier::Inlined } else { tier };
            self.add(SampledFrame::Body(position.code, position.index, tier));
        }
        let call = location.position.code.insn(location.position.index);
        Some(location.map.map_or_else(|| call.a().callee(call.x()), |map| map.floor.callee(1)))
    }

    /// The body of an interpreted frame, and its saved instruction if that is one of the body's.
    fn body(&self, frame: FramePointer) -> Option<(&'static Code, Option<InsnIndex>)> {
        // SAFETY: the word is an interpreted frame's, whose body lasts for as long as the frame does.
        let code = unsafe { Code::probe(self.word(frame.address(Slot::CODE))?) }?;
        Some((code, code.index_at(self.word(frame.address(Slot::INSTRUCTION))?)))
    }

    /// The interpreter saves its instruction only when it calls. Within a call or a return, the register is another frame's.
    fn interpreted_top(&mut self, frame: FramePointer) -> Option<FramePointer> {
        let (code, saved) = self.body(frame)?;
        let current = self.instruction.and_then(|instruction| code.index_at(instruction));
        self.add(SampledFrame::Body(code, current.or(saved).unwrap_or(InsnIndex::ENTER), Tier::Interpreted));
        Some(frame)
    }

    /// The caller is interpreted, or Rust.
    fn uncompiled_caller(&mut self, callee: FramePointer) -> Option<Next> {
        let link = self.word(callee.address(Slot::LINK))?.0;
        if link == 0 {
            let behind_arguments =
                |code: &Code| callee.address(Slot::RETURN_ADDRESS.next(-1 - i32::from(code.arguments())));
            return self.behind_entry(self.code.map_or(self.t.entry.get(), behind_arguments));
        }
        let frame = FramePointer(Address(callee.0.0.checked_add(link)?));
        if !self.stack.contains(&frame.0) {
            return None;
        }
        let (code, index) = self.body(frame)?;
        let call = code.insn(index?);
        if !call.op().is_call() || frame.address(call.a().callee(call.x())) != callee.0 {
            return None;
        }
        self.add(SampledFrame::Body(code, index?, Tier::Interpreted));
        Some(Some(frame))
    }

    fn behind_entry(&mut self, entry: Address) -> Option<Next> {
        if entry == self.t.mount.get().boundary {
            return Some(None);
        }
        let frame = FramePointer(self.word(entry + std::mem::offset_of!(Anchor, frame))?);
        let pc = self.word(entry + std::mem::offset_of!(Anchor, pc))?;
        if frame.0 == Address::NULL {
            return (entry + size_of::<Anchor>() == self.stack.end).then_some(None);
        }
        if !(entry..self.stack.end).contains(&frame.0) {
            return None;
        }
        if pc == transfer::interpreter_return() {
            let (code, index) = self.body(frame)?;
            self.add(SampledFrame::Body(code, index?, Tier::Interpreted));
        } else {
            self.waiting(pc)?;
        }
        Some(Some(frame))
    }

    fn caller(&mut self, callee: FramePointer) -> Option<Next> {
        match self.word(callee.address(Slot::RETURN_ADDRESS))? {
            pc if pc == transfer::interpreter_return() => self.uncompiled_caller(callee),
            pc => self.waiting(pc).map(|slot| Some(FramePointer(callee.0.offset(-slot.0 as isize)))),
        }
    }

    /// Each step shows a frame, so the limit ends the walk whatever the stack holds.
    fn finish(mut self, mut next: Next, state: State) -> Result<Walk, Failure> {
        while let Some(frame) = next.filter(|_| self.depth <= self.limit) {
            next = self.caller(frame).ok_or(Failure::Unwalkable)?;
        }
        Ok(Walk { state, depth: self.depth.min(self.limit), is_truncated: self.depth > self.limit })
    }
}

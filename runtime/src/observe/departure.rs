//! Making a frame leave before its end: to be called again, or to return a given value.
//!
//! The request waits until the frame's slow path completes. That then fails with no exception, which takes every engine
//! to the unwinder, and the unwinder may send it anywhere.

use bromo_classfile::{Kind, MethodDescriptor};

use super::Event;
use super::bodies::{clear, must_observe};
use crate::code::{Code, InsnIndex};
use crate::stack::{Anchor, Frame, FramePointer, Place, Slot};
use crate::thread::{Stopped, World};
use crate::{Obstacle, Thread, Thrown, Value, monitor};

#[derive(Clone, Copy)]
pub(crate) struct Departure {
    /// How many frames the thread has when the one that is to leave is the newest.
    height: usize,
    /// The bits of a result that is no reference. `None` pops the frame.
    result: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Refusal {
    NoMoreFrames,
    /// A frame has no bytecode, was called by Rust or C, or has lost its arguments.
    Opaque,
    /// The frame is to leave already.
    Pending,
}

/// Makes the newest frame's caller do its call again, with the arguments as they are now. The thread must be held
/// until it is to do so.
pub fn pop_frame(world: &World, thread: &Stopped) -> Result<(), Refusal> {
    let mut frames = thread.thread.frames();
    let (callee, caller) = frames.next().zip(frames.next()).ok_or(Refusal::NoMoreFrames)?;
    let is_native = |frame: Frame| frame.code().linked().flags().is_native();
    if is_native(callee) || is_native(caller) || callee.is_upcall() || !has_its_arguments(&callee) {
        return Err(Refusal::Opaque);
    }
    request(world, thread, None)
}

/// Makes the newest frame return `result`, which must fit its method. The thread must be held likewise.
pub fn force_return(world: &World, thread: &Stopped, result: Value) -> Result<(), Refusal> {
    let frame = thread.thread.frames().next().ok_or(Refusal::NoMoreFrames)?;
    if frame.code().linked().flags().is_native() || frame.code.twin().is_none() {
        return Err(Refusal::Opaque);
    }
    request(world, thread, Some(result.bits_unchecked()))?;
    if let Value::Ref(object) = result {
        thread.thread.observation.result.set(object);
    }
    Ok(())
}

fn request(world: &World, thread: &Stopped, result: Option<u64>) -> Result<(), Refusal> {
    let (thread, observation) = (thread.thread, &thread.thread.observation);
    if observation.departure.get().is_some() {
        return Err(Refusal::Pending);
    }
    let compiled: Vec<_> = thread.frames().take(2).filter_map(|frame| frame.return_address()).collect();
    clear(world, Obstacle::Frames(&compiled));
    observation.departure.set(Some(Departure { height: thread.frames().count(), result }));
    Ok(())
}

/// A method may use the slot of a parameter for something else.
fn has_its_arguments(frame: &Frame) -> bool {
    let (method, code) = (frame.method(), frame.code);
    let references: Vec<u32> =
        code.references_at(frame.index).map(|slot| slot.number(code.arguments())).collect();
    let mut number = u32::from(!method.flags().is_static());
    let has_receiver = method.flags().is_static() || code.receiver().is_some();
    let descriptor = MethodDescriptor::parse(method.descriptor());
    has_receiver
        && descriptor.iter().flat_map(MethodDescriptor::parameters).all(|parameter| {
            let fits = references.contains(&number) == (parameter.kind() == Kind::Reference);
            number += u32::from(parameter.slots());
            fits
        })
}

/// Whether the newest frame, which must be anchored, is to leave.
#[inline]
pub fn is_departing(t: &Thread) -> bool {
    t.observation.departure.get().is_some_and(|departure| departure.height == t.frames().count())
}

/// Makes `frame` the newest, and has the interpreter go on at `index`. Fail with the result.
///
/// # Safety
/// The frame's slots must be as that instruction expects them.
pub(crate) unsafe fn go_on_at(
    t: &Thread,
    frame: FramePointer,
    code: &'static Code,
    index: InsnIndex,
) -> Thrown {
    // SAFETY: the caller's promise.
    unsafe { anchor_at(t, (frame, code, index)) };
    t.observation.is_moved.set(true);
    Thrown::without_exception()
}

pub(super) unsafe fn anchor_at(t: &Thread, (frame, code, index): Place) {
    let floor = if index == InsnIndex::ENTER { Slot::INSTRUCTION } else { code.floor() };
    // SAFETY: the caller's promise, as for `go_on_at`.
    unsafe {
        frame.interpret(code, code.insn(index));
        t.set_anchor(Anchor::interpreted(frame, frame.address(floor)));
    }
}

/// Where the thread goes on, if it has been moved or its newest frame is to leave. That frame must not be optimised.
pub(super) unsafe fn redirect(t: &Thread) -> Option<Place> {
    let is_moved = t.observation.is_moved.take();
    // SAFETY: the unwinder has an anchored frame, and goes on at the place.
    unsafe {
        if !is_departing(t) {
            return is_moved.then(|| {
                let Frame { anchor, code, index, .. } = Frame::at(t.runtime(), t.anchor());
                (anchor.frame, code, index)
            });
        }
        t.exception.set(None);
        Some(
            t.scope(|t| {
                loop {
                    let Some(bits) = t.observation.departure.take()?.result else { return pop(t) };
                    let method = Frame::at(t.runtime(), t.anchor()).method();
                    let result = match method.result_kind() {
                        Some(Kind::Reference) => Value::Ref(t.observation.result.take(t)),
                        kind => Value::from_bits(t, kind, bits),
                    };
                    if let Some(observer) = t.runtime().active_observer().filter(|_| must_observe(t, method))
                    {
                        observer.notify(t, Event::Exit(result));
                    }
                    // The observer may have changed its mind.
                    if !is_departing(t) {
                        return leave_with(t, result);
                    }
                }
            })
            .expect("the request has been checked"),
        )
    }
}

/// Where paths disagree, the higher count is that of an exception which no handler was written for.
fn exit_monitors(t: &Thread, frame: &Frame) {
    for _ in 0..frame.code.fewest_monitors_before(frame.index).0.unwrap_or(0) {
        monitor::exit_newest(t);
    }
}

fn observed_form(code: &'static Code) -> Option<&'static Code> {
    if code.is_observed() { Some(code) } else { code.twin() }
}

unsafe fn leave_with(t: &Thread, result: Value) -> Option<Place> {
    // SAFETY: the newest frame is anchored, and has room for its result.
    unsafe {
        let frame = Frame::at(t.runtime(), t.anchor());
        exit_monitors(t, &frame);
        let code = observed_form(frame.code)?;
        frame.anchor.frame.set(code.first_operand(), result.bits_unchecked());
        Some((frame.anchor.frame, code, code.forced_return()))
    }
}

/// No collection starts here, so the arguments can be held as bits.
unsafe fn pop(t: &Thread) -> Option<Place> {
    let runtime = t.runtime();
    // SAFETY: the newest frame is anchored, and its caller is at a call that takes these slots.
    unsafe {
        let callee = Frame::at(runtime, t.anchor());
        exit_monitors(t, &callee);
        let count = callee.code.arguments();
        let argument = |number: u16| callee.anchor.frame.get::<u64>(Slot::numbered(number.into(), count));
        let arguments: Vec<u64> = (0..count).map(argument).collect();

        let caller = callee.caller(runtime)?;
        t.set_anchor(caller.anchor);
        let frame = match runtime.deoptimizer() {
            Some(deoptimizer) if caller.is_optimized() => deoptimizer.deoptimize(t, 0),
            _ => caller.anchor.frame,
        };
        let (code, call) = match caller.code {
            code if code.is_observed() => (code, caller.index),
            code => code.in_twin(caller.index)?,
        };
        let first = code.insn(call).a();
        for (number, bits) in (0..).zip(arguments) {
            frame.set(first.next(number), bits);
        }
        if has_member(caller.code, caller.index) {
            frame.set(first.next(count.into()), 0);
            t.observation.reinvoked.set(Some(callee.method()));
        }
        Some((frame, code, code.step_before(call)?))
    }
}

/// The callee's frame covers the member that follows the arguments of such a call.
fn has_member(code: &Code, call: InsnIndex) -> bool {
    let (origin, insn) = (code.origin(call), code.insn(call));
    origin.slots - origin.keeps > u32::from(insn.x())
}

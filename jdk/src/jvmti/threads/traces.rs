//! Stack traces, and the places of frames.

use bromo_runtime::stack::Frame;
use bromo_runtime::{Obj, Thread};

use super::{Stack, Target, info};
use crate::bind::env::JObject;
use crate::jvmti::environment::Environment;
use crate::jvmti::pointers::{Array, MethodId, Out, Reference, give};
use crate::jvmti::{Error, Outcome, Results, in_scope, in_vm};

/// A `jvmtiFrameInfo`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FrameInfo {
    method: MethodId,
    location: i64,
}

impl FrameInfo {
    fn of(frame: Frame) -> FrameInfo {
        let method = frame.shown_method();
        let location = if method.flags().is_native() { -1 } else { frame.bci().into() };
        FrameInfo { method: MethodId::of(method), location }
    }
}

/// A `jvmtiStackInfo`.
#[repr(C)]
pub struct StackInfo {
    thread: JObject,
    state: i32,
    frames: *mut FrameInfo,
    frame_count: i32,
}

fn natural(number: i32) -> Outcome<usize> {
    usize::try_from(number).map_err(|_| Error::ILLEGAL_ARGUMENT)
}

pub extern "C" fn frame_count(_: &Environment, thread: Reference, count: Out<i32>) -> Outcome {
    in_scope(|t| {
        count.check()?;
        count.set(Target::of(t, &thread)?.with_stack(|stack| Ok(stack.frames().count() as i32))?)
    })
}

pub extern "C" fn frame_location(
    _: &Environment,
    thread: Reference,
    depth: i32,
    method: Out<MethodId>,
    location: Out<i64>,
) -> Outcome {
    in_scope(|t| {
        natural(depth)?;
        method.check().and(location.check())?;
        let info = Target::of(t, &thread)?.with_stack(|stack| stack.at(depth).map(FrameInfo::of))?;
        method.set(info.method).and(location.set(info.location))
    })
}

/// A negative `start` counts from the oldest frame.
fn excerpt(stack: &Stack, start: i32, most: usize) -> Outcome<Vec<FrameInfo>> {
    let skipped = match usize::try_from(start) {
        Ok(0) => 0,
        Ok(skipped) => stack.at(start).map(|_| skipped).map_err(|_| Error::ILLEGAL_ARGUMENT)?,
        Err(_) => stack
            .frames()
            .count()
            .checked_sub(start.unsigned_abs() as usize)
            .ok_or(Error::ILLEGAL_ARGUMENT)?,
    };
    Ok(stack.frames().skip(skipped).take(most).map(FrameInfo::of).collect())
}

pub unsafe extern "C" fn of_one(
    _: &Environment,
    thread: Reference,
    start: i32,
    most: i32,
    buffer: *mut FrameInfo,
    count: Out<i32>,
) -> Outcome {
    in_scope(|t| {
        let most = natural(most)?;
        if buffer.is_null() || count.is_null() {
            return Err(Error::NULL_POINTER);
        }
        let frames = Target::of(t, &thread)?.with_stack(|stack| excerpt(stack, start, most))?;
        // SAFETY: C passes room for `most` frames.
        unsafe { buffer.copy_from_nonoverlapping(frames.as_ptr(), frames.len()) };
        count.set(frames.len() as i32)
    })
}

struct Trace<'t> {
    thread: Obj<'t>,
    state: i32,
    frames: Vec<FrameInfo>,
}

/// All at one moment.
fn traces<'t>(t: &'t Thread, targets: &[Target<'t>], most: usize) -> Vec<Trace<'t>> {
    Target::stop_all(t, targets, |world| {
        let trace = |&target: &Target<'t>| {
            let os_thread = target.find(world);
            let newest = |stack: &Stack| stack.frames().take(most).map(FrameInfo::of).collect();
            Trace {
                thread: target.object(),
                state: info::state_of(t, target, os_thread.as_ref()),
                frames: target.with_stack_on(os_thread.as_ref(), newest),
            }
        };
        targets.iter().map(trace).collect()
    })
}

/// One block, in which the frames follow the records that point to them.
fn give_traces(traces: &[Trace], results: &Results) -> Outcome<*mut StackInfo> {
    let frame_count: usize = traces.iter().map(|trace| trace.frames.len()).sum();
    let size = traces.len() * size_of::<StackInfo>() + frame_count * size_of::<FrameInfo>();
    let records = give(&vec![0u8; size])?.cast::<StackInfo>();
    let mut frames = records.wrapping_add(traces.len()).cast::<FrameInfo>();
    for (index, &Trace { thread, state, frames: ref own }) in traces.iter().enumerate() {
        let thread = results.add(Some(thread));
        // SAFETY: the block has room for all of them, and comes from `malloc`, which aligns it.
        unsafe {
            records.add(index).write(StackInfo { thread, state, frames, frame_count: own.len() as i32 });
            frames.copy_from_nonoverlapping(own.as_ptr(), own.len());
            frames = frames.add(own.len());
        }
    }
    Ok(records)
}

pub extern "C" fn of_all(
    _: &Environment,
    most: i32,
    result: Out<*mut StackInfo>,
    count: Out<i32>,
) -> Outcome {
    in_vm(|t, results| {
        let most = natural(most)?;
        result.check().and(count.check())?;
        let mut traces = traces(t, &Target::all(t), most);
        traces.retain(|trace| trace.state & info::ALIVE != 0);
        result.set(give_traces(&traces, results)?).and(count.set(traces.len() as i32))
    })
}

pub unsafe extern "C" fn of_list(
    _: &Environment,
    count: i32,
    threads: Array<Reference>,
    most: i32,
    result: Out<*mut StackInfo>,
) -> Outcome {
    in_vm(|t, results| {
        // SAFETY: C passes the array with its length.
        let threads = unsafe { threads.get(count)? };
        let most = natural(most)?;
        result.check()?;
        let targets = threads.iter().map(|thread| Target::named(t, thread)).collect::<Outcome<Vec<_>>>()?;
        let traces = traces(t, &targets, most);
        result.set(give_traces(&traces, results)?)
    })
}

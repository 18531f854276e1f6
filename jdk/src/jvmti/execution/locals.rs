//! Getting and setting local variables.

use bromo_classfile::attribute::{LocalVariable, LocalVariableTable};
use bromo_classfile::{FieldType, Kind};
use bromo_runtime::observe::Activation;
use bromo_runtime::stack::{Content, Frame};
use bromo_runtime::thread::Role;
use bromo_runtime::{Obj, Thread, Value};

use super::signature;
use crate::bind::env::JObject;
use crate::config::Release;
use crate::jvmti::capabilities::Capability;
use crate::jvmti::environment::Environment;
use crate::jvmti::pointers::{Out, Reference};
use crate::jvmti::threads::Target;
use crate::jvmti::{Error, Outcome, in_scope, in_vm};

/// A C type that a local can have.
pub trait Number: Into<Value<'static>> {
    const KIND: Kind;

    fn from_slot(bits: u64) -> Self;
}

macro_rules! numbers {
    ($($type:ty: $kind:ident = |$bits:ident| $value:expr,)*) => {$(
        impl Number for $type {
            const KIND: Kind = Kind::$kind;

            fn from_slot($bits: u64) -> $type {
                $value
            }
        }
    )*};
}

numbers! {
    i32: Int = |bits| bits as i32,
    i64: Long = |bits| bits as i64,
    f32: Float = |bits| f32::from_bits(bits as u32),
    f64: Double = |bits| f64::from_bits(bits),
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Get,
    Set,
}

/// Runs `work` on a frame, while the world is stopped.
fn with_frame<'t, R>(
    t: &'t Thread,
    env: &Environment,
    (thread, depth): (&Reference, i32),
    access: Access,
    work: impl FnOnce(&Activation<'t, '_>) -> Outcome<R>,
) -> Outcome<R> {
    env.require(Capability::AccessLocalVariables)?;
    let target = Target::of(t, thread)?;
    let depth = usize::try_from(depth).map_err(|_| Error::ILLEGAL_ARGUMENT)?;
    target.stop(|world, os_thread| {
        let found = target
            .with_stack_on(os_thread.as_ref(), |stack| stack.numbered().nth(depth).map(|found| found.0));
        // A virtual thread that runs shows no frames while it mounts.
        if Release::current() > Release::Jdk17 && (found.is_some() || target.is_virtual()) {
            target.require_held(os_thread.as_ref())?;
        }
        let newer = found.ok_or(Error::NO_MORE_FRAMES)?;
        let mut frozen = if os_thread.is_none() { target.frozen() } else { Vec::new() };
        let frames: Vec<_> = match (&os_thread, target.role()) {
            (Some(os_thread), Role::Platform) => os_thread.frames().collect(),
            (Some(os_thread), Role::Virtual) => os_thread.newest_frames().collect(),
            // The frames in the heap can only be copied.
            (None, _) if access == Access::Set => return Err(Error::OPAQUE_FRAME),
            (None, _) => frozen.iter_mut().flat_map(|part| part.frames_with_slots(world)).collect(),
        };
        work(&Activation::all(world, target.object(), &frames)[newer])
    })
}

/// Checks a slot against the method's table of variables. Gives its descriptor, if there is such a table.
fn declared(frame: &Frame, slot: i32, kind: Kind) -> Outcome<(u32, Option<&'static [u8]>)> {
    let method = frame.code().linked();
    let body = method.code().ok().flatten().ok_or(Error::OPAQUE_FRAME)?;
    let slot = u16::try_from(slot).map_err(|_| Error::INVALID_SLOT)?;
    if u32::from(slot) + u32::from(kind.slots()) > u32::from(body.max_locals) {
        return Err(Error::INVALID_SLOT);
    }
    let tables = body.attributes.get_all::<LocalVariableTable>().flatten();
    let mut variables = tables.flat_map(|table| table.0).peekable();
    if variables.peek().is_none() {
        return Ok((slot.into(), None));
    }
    let is_it = |variable: &LocalVariable| {
        variable.index == slot && frame.bci().wrapping_sub(variable.start_pc) < variable.length
    };
    let variable = variables.find(is_it).ok_or(Error::INVALID_SLOT)?;
    let descriptor = method.class().pool().utf8(variable.descriptor).map_err(|_| Error::INVALID_SLOT)?;
    if FieldType::parse(descriptor).ok().map(FieldType::kind) != Some(kind) {
        return Err(Error::TYPE_MISMATCH);
    }
    Ok((slot.into(), Some(descriptor.as_bytes())))
}

fn reference<'t>(activation: &Activation<'t, '_>, number: u32) -> Outcome<Option<Obj<'t>>> {
    match activation.get(number).ok_or(Error::INVALID_SLOT)? {
        Content::Reference(object) => Ok(object),
        Content::Bits(_) => Err(Error::TYPE_MISMATCH),
    }
}

pub extern "C" fn get<T: Number>(
    env: &Environment,
    thread: Reference,
    depth: i32,
    slot: i32,
    result: Out<T>,
) -> Outcome {
    in_scope(|t| {
        result.check()?;
        with_frame(t, env, (&thread, depth), Access::Get, |activation| {
            let (number, _) = declared(&activation.frame, slot, T::KIND)?;
            match activation.get(number).ok_or(Error::INVALID_SLOT)? {
                Content::Bits(bits) => result.set(T::from_slot(bits)),
                Content::Reference(_) => Err(Error::TYPE_MISMATCH),
            }
        })
    })
}

fn give_object(
    env: &Environment,
    frame: (&Reference, i32),
    result: Out<JObject>,
    find: impl for<'t> FnOnce(&Activation<'t, '_>) -> Outcome<Option<Obj<'t>>>,
) -> Outcome {
    in_vm(|t, results| {
        result.check()?;
        result.set(results.add(with_frame(t, env, frame, Access::Get, find)?))
    })
}

pub extern "C" fn get_object(
    env: &Environment,
    thread: Reference,
    depth: i32,
    slot: i32,
    result: Out<JObject>,
) -> Outcome {
    give_object(env, (&thread, depth), result, |activation| {
        reference(activation, declared(&activation.frame, slot, Kind::Reference)?.0)
    })
}

pub extern "C" fn get_receiver(
    env: &Environment,
    thread: Reference,
    depth: i32,
    result: Out<JObject>,
) -> Outcome {
    give_object(env, (&thread, depth), result, |activation| {
        if activation.frame.method().flags().is_static() {
            return Err(Error::INVALID_SLOT);
        }
        reference(activation, 0)
    })
}

fn set_value(t: &Thread, env: &Environment, frame: (&Reference, i32), slot: i32, value: Value) -> Outcome {
    with_frame(t, env, frame, Access::Set, |activation| {
        let kind = signature::kind_of(value).ok_or(Error::TYPE_MISMATCH)?;
        let (number, descriptor) = declared(&activation.frame, slot, kind)?;
        // Compiled code counts on the receiver.
        let is_receiver = number == 0 && activation.frame.code().receiver().is_some();
        let could_receive = matches!(value, Value::Ref(Some(object)) if object.is_instance_of(activation.frame.method().class()));
        if is_receiver && !could_receive
            || descriptor.is_some_and(|descriptor| !signature::fits(value, descriptor))
        {
            return Err(Error::TYPE_MISMATCH);
        }
        activation.get(number).ok_or(Error::INVALID_SLOT)?;
        // SAFETY: the frame is on a stack. Where no table names the class, the agent is trusted, as all C code is.
        let is_set = unsafe { activation.set(number, value) };
        if is_set { Ok(()) } else { Err(Error::TYPE_MISMATCH) }
    })
}

pub extern "C" fn set<T: Number>(
    env: &Environment,
    thread: Reference,
    depth: i32,
    slot: i32,
    value: T,
) -> Outcome {
    in_scope(|t| set_value(t, env, (&thread, depth), slot, value.into()))
}

pub extern "C" fn set_object(
    env: &Environment,
    thread: Reference,
    depth: i32,
    slot: i32,
    value: Reference,
) -> Outcome {
    in_scope(|t| set_value(t, env, (&thread, depth), slot, Value::Ref(value.get(t))))
}

//! Calls from Rust to Java, each behind an entry frame.

use super::{Anchor, FramePointer, Slot, Value, transfer};
use crate::object::allocate;
use crate::{JResult, MethodRef, Obj, Thread, throw};

/// Runs exactly `method`, whose receiver is the first of `args`. The caller vouches for the types of
/// the arguments, and for the initialisation of a static method's class.
pub fn call<'t>(t: &'t Thread, method: MethodRef, args: &[Value]) -> JResult<Value<'t>> {
    let (outer, frame) = (t.anchor.get(), push_entry(t, method, args)?);
    let outer_entry = t.entry.replace(outer.floor - size_of::<Anchor>());
    // SAFETY: the frame has just been made, and the result is of the method's kind.
    unsafe {
        let result = super::float_mode::as_in_java(|| t.runtime().executor().run(t, method, frame));
        t.set_anchor(outer);
        t.entry.set(outer_entry);
        Ok(Value::from_bits(t, method.result_kind(), result?))
    }
}

/// Makes an entry frame, and behind it the start of a frame that must be run at once.
#[inline(always)]
pub(super) fn push_entry(t: &Thread, method: MethodRef, args: &[Value]) -> JResult<FramePointer> {
    assert_eq!(
        args.iter().map(|arg| arg.slots()).sum::<u16>(),
        method.argument_slots(),
        "arguments of {method}"
    );
    debug_assert!(!t.has_exception() && t.is_running());
    if !method.flags().is_static() && args[0].obj().is_none() {
        return Err(throw::null_pointer(t));
    }
    let outer = t.anchor.get();
    let entry = outer.floor - size_of::<Anchor>();
    if t.native_stack_overflows() || t.overflows(entry) {
        return Err(throw::stack_overflow(t));
    }
    let (base, mut slot) = (FramePointer(entry), Slot(-Slot::SIZE));
    let frame = FramePointer(base.address(slot.callee(method.argument_slots())));
    // SAFETY: the stack is free below the floor, and the room under its limit holds any arguments.
    unsafe {
        entry.write(outer);
        for arg in args {
            base.set(slot, arg.bits_unchecked());
            slot = slot.next(arg.slots().into());
        }
        frame.set(Slot::RETURN_ADDRESS, transfer::interpreter_return().0 as u64);
        frame.set(Slot::LINK, 0);
    }
    Ok(frame)
}

/// Runs the method that the first of `args` selects, as `invokevirtual` or `invokeinterface` would.
pub fn call_virtual<'t>(t: &'t Thread, method: MethodRef, args: &[Value]) -> JResult<Value<'t>> {
    let receiver = args[0].obj().ok_or_else(|| throw::null_pointer(t))?;
    call(t, receiver.class().select(t, method)?, args)
}

/// Initialises the constructor's class, makes an instance and constructs it.
pub fn construct<'t>(t: &'t Thread, constructor: MethodRef, args: &[Value]) -> JResult<Obj<'t>> {
    constructor.class().initialize(t)?;
    let object = allocate::instance(t, constructor.class())?;
    let args: smallvec::SmallVec<[Value; 8]> =
        std::iter::once(object.into()).chain(args.iter().copied()).collect();
    call(t, constructor, &args)?;
    Ok(object)
}

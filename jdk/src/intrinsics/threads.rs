//! The natives that a virtual thread passes each time that it mounts and unmounts.

use bromo_runtime::object::RawRef;
use bromo_runtime::stack::continuation;
use bromo_runtime::{Obj, Thread};

use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::Object;
use crate::natives::lang::scoped_value;

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
    class "java/lang/Thread" {
        native "currentCarrierThread" "()Ljava/lang/Thread;" => carrier, writes None;
        native "setCurrentThread" "(Ljava/lang/Thread;)V" => set_current, writes Any;
        native "scopedValueCache" "()[Ljava/lang/Object;" => cache, writes None;
        native "setScopedValueCache" "([Ljava/lang/Object;)V" => set_cache, writes Any;
    }
    class "java/lang/VirtualThread" {
        native "notifyJvmtiStart" "()V" => |_: Object| Some(()), writes None;
        native "notifyJvmtiEnd" "()V" => |_: Object| Some(()), writes None;
        native "notifyJvmtiMount" "(Z)V" => |_: Object, _: bool| Some(()), writes None;
        native "notifyJvmtiUnmount" "(Z)V" => |_: Object, _: bool| Some(()), writes None;
        native "notifyJvmtiHideFrames" "(Z)V" => |_: Object, _: bool| Some(()), writes None;
        native "notifyJvmtiDisableSuspend" "(Z)V" => |_: bool| Some(()), writes None;
    }
    class "jdk/internal/vm/Continuation" {
        native "pin" "()V" => |t: &Thread| continuation::change_pins(t, 1).then_some(()), writes None;
        native "unpin" "()V" => |t: &Thread| continuation::change_pins(t, -1).then_some(()), writes None;
    }
};

/// `read` must not collect.
fn result(t: &Thread, read: impl FnOnce(&Thread) -> Option<Obj>) -> Option<Object<'_>> {
    // SAFETY: the reference comes straight from a handle.
    unsafe { Object::new(t.scope(|t| Obj::raw_or_null(read(t)))) }
}

/// `work` must not collect.
fn pass(t: &Thread, object: Option<Object>, work: impl FnOnce(&Thread, Option<Obj>)) -> Option<()> {
    // SAFETY: an argument is current.
    t.scope(|t| work(t, unsafe { t.handle_unchecked(object.map_or(RawRef::NULL, Object::raw)) }));
    Some(())
}

fn carrier(t: &Thread) -> Option<Object<'_>> {
    result(t, Thread::object)
}

fn set_current(t: &Thread, _: Object, thread: Object) -> Option<()> {
    pass(t, Some(thread), |t, thread| {
        if let Some(thread) = thread {
            t.set_current(thread);
        }
    })
}

fn cache(t: &Thread) -> Option<Option<Object<'_>>> {
    Some(result(t, scoped_value::cache))
}

fn set_cache(t: &Thread, cache: Option<Object>) -> Option<()> {
    pass(t, cache, scoped_value::set_cache)
}

//! The natives of `Object` and `String`.

use bromo_runtime::object::{Layout, allocate};
use bromo_runtime::stack::continuation;
use bromo_runtime::thread::Wakeup;
use bromo_runtime::{ClassRef, JResult, Obj, Thread, monitor, throw};

use super::activity::{self, Activity};
use super::thread::{self, Status};
use super::thread_events::{self, ThreadEvent};
use crate::bind::known::cloneable;
use crate::bind::{Natives, natives, text};

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/Object" {
        "getClass" "()Ljava/lang/Class;" => get_class;
        "hashCode" "()I" => identity_hash as JVM_IHashCode;
        "clone" "()Ljava/lang/Object;" => clone;
        "notify" "()V" => notify;
        "notifyAll" "()V" => notify_all;
        "wait" "(J)V" => wait;
        "wait0" "(J)V" => wait;
    }
    class "java/lang/System" {
        static "identityHashCode" "(Ljava/lang/Object;)I" => identity_hash;
    }
    class "java/lang/String" {
        "intern" "()Ljava/lang/String;" => text::intern_string as JVM_InternString;
    }
};

fn get_class(_: &Thread, this: Obj) -> ClassRef {
    this.class()
}

fn identity_hash(t: &Thread, object: Option<Obj>) -> i32 {
    object.map_or(0, |object| object.identity_hash(t))
}

fn clone<'t>(t: &'t Thread, this: Obj) -> JResult<Obj<'t>> {
    if this.shape().layout == Layout::Weak || !this.is_instance_of(cloneable::CLASS.get(t)?) {
        let name = this.class().java_name();
        return Err(throw::named(t, "java/lang/CloneNotSupportedException", Some(&name), None));
    }
    Ok(allocate::announce(t, allocate::clone(t, this)?))
}

fn notify(t: &Thread, this: Obj) -> JResult<()> {
    monitor::notify(t, this, 1)
}

fn notify_all(t: &Thread, this: Obj) -> JResult<()> {
    monitor::notify(t, this, usize::MAX)
}

fn wait(t: &Thread, this: Obj, millis: i64) -> JResult<()> {
    let timeout = Some(thread::timeout(t, millis)?).filter(|timeout| !timeout.is_zero());
    let status = if timeout.is_some() { Status::WaitingTimed } else { Status::Waiting };
    if monitor::is_held_by(t, this) {
        thread_events::post(t, ThreadEvent::Wait { monitor: this, millis });
        if thread::is_interrupted(t) || t.must_throw() {
            thread_events::post(t, ThreadEvent::Waited { monitor: this, timed_out: false });
            return thread::check_interrupt(t, None);
        }
        if continuation::can_pause_for_monitor(t) {
            return Err(continuation::pause(t, bromo_runtime::stack::Pause::Wait(timeout), Some(this)));
        }
    }
    let began = activity::begin_on_monitor(t);
    let wakeup =
        thread::with_status(t, status, || monitor::wait(t, this, timeout, || thread::is_interrupted(t)))?;
    activity::end(t, began, Activity::Wait { monitor: this, millis, wakeup });
    thread_events::post(t, ThreadEvent::Waited { monitor: this, timed_out: wakeup == Wakeup::TimedOut });
    // A thread that was both notified and interrupted returns normally, so that the notification counts.
    if wakeup == Wakeup::Signalled { Ok(()) } else { thread::check_interrupt(t, None) }
}

/// An instance on which no constructor has run, for `Unsafe` and the JNI.
pub fn allocate_instance(t: &Thread, class: ClassRef) -> JResult<Obj<'_>> {
    if class.is_instantiable() {
        class.initialize(t)?;
    }
    allocate::instance(t, class)
}

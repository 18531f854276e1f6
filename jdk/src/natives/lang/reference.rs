//! `java.lang.ref`: what the collector must know of references, and the pending list for the reference handler.

use bromo_linker::LoaderId;
use bromo_runtime::object::{Strength, WeakFields};
use bromo_runtime::{Obj, Thread, gc};
use parking_lot::{Condvar, Mutex};

use crate::bind::known::{reference, soft_reference};
use crate::bind::{Ignored, Natives, natives};
use crate::config::config;
use crate::natives::state::STATE;

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/ref/Reference" {
        static "getAndClearReferencePendingList" "()Ljava/lang/ref/Reference;" => take_pending;
        static "hasReferencePendingList" "()Z" => has_pending;
        static "waitForReferencePendingList" "()V" => wait_for_pending;
        "refersTo0" "(Ljava/lang/Object;)Z" => refers_to as JVM_ReferenceRefersTo;
        "clear0" "()V" => clear as JVM_ReferenceClear;
    }
    class "java/lang/ref/PhantomReference" {
        "refersTo0" "(Ljava/lang/Object;)Z" => refers_to as JVM_PhantomReferenceRefersTo;
        "clear0" "()V" => clear;
    }
    class "java/lang/ref/Finalizer" {
        static "isFinalizationEnabled" "()Z" => is_finalization_enabled;
        static "reportComplete" "(Ljava/lang/Object;)V" => report_finalized;
    }
    export JVM_IsFinalizationEnabled => is_finalization_enabled;
    export JVM_ReportFinalizationComplete => report_finalized;
    export JVM_GetAndClearReferencePendingList => take_pending;
    export JVM_HasReferencePendingList => has_pending;
    export JVM_WaitForReferencePendingList => wait_for_pending;
};

/// Where the thread that handles references waits for the collector.
pub(crate) struct PendingSignal {
    lock: Mutex<()>,
    condition: Condvar,
}

impl PendingSignal {
    pub const fn new() -> PendingSignal {
        PendingSignal { lock: Mutex::new(()), condition: Condvar::new() }
    }
}

pub fn weak_fields(class: &bromo_linker::Class) -> Option<WeakFields> {
    let strength = match class.name().as_bytes().strip_prefix(b"java/lang/ref/")? {
        _ if class.loader() != LoaderId::BOOT => return None,
        b"SoftReference" => Strength::Soft,
        b"WeakReference" => Strength::Weak,
        b"FinalReference" => Strength::Final,
        b"PhantomReference" => Strength::Phantom,
        _ => return None,
    };
    let base = class.super_class()?;
    let (timestamp, clock) = match strength {
        Strength::Soft => (
            soft_reference::TIMESTAMP.declared_in(class)?.offset(),
            soft_reference::CLOCK.declared_in(class)?.offset(),
        ),
        _ => (0, 0),
    };
    Some(WeakFields {
        strength,
        referent: reference::REFERENT.declared_in(base)?.offset(),
        next: reference::NEXT.declared_in(base)?.offset(),
        discovered: reference::DISCOVERED.declared_in(base)?.offset(),
        timestamp,
        clock,
    })
}

pub fn wake_handler() {
    let _waiting = STATE.references.lock.lock();
    STATE.references.condition.notify_all();
}

fn wait_for_pending(t: &Thread) {
    let heap = t.runtime().heap();
    t.suspendable(|| {
        STATE
            .references
            .condition
            .wait_while(&mut STATE.references.lock.lock(), |()| !heap.has_pending_references())
    });
}

fn has_pending(t: &Thread) -> bool {
    t.runtime().heap().has_pending_references()
}

/// The first of a list that is linked through `discovered`.
fn take_pending(t: &Thread) -> Option<Obj<'_>> {
    gc::take_pending_references(t)
}

fn referent<'t>(t: &'t Thread, this: Obj) -> Option<Obj<'t>> {
    this.get_weak_ref(t, reference::REFERENT.offset(t))
}

fn refers_to(t: &Thread, this: Obj, object: Option<Obj>) -> bool {
    referent(t, this) == object
}

/// One that already counts as cleared is left to the collector, which has yet to enqueue it.
fn clear(t: &Thread, this: Obj) {
    if referent(t, this).is_some() {
        reference::REFERENT.set(t, this, None);
    }
}

fn is_finalization_enabled(_: &Thread) -> bool {
    !config().settings.disable_finalization
}

/// Only a flight recorder would count these.
fn report_finalized(_: &Thread, _: Ignored) {}

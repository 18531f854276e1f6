//! `ScopedValue`: each thread's cache, and finding the bindings again after an error may have left them wrong.

#![expect(unsafe_code)]

use bromo_linker::{LoaderId, Method};
use bromo_runtime::{Obj, Thread};

use super::access_control::ensure_materialized;
use crate::bind::known::thread;
use crate::bind::{Natives, natives};
use crate::config::Release;

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/Thread" {
        static "scopedValueCache" "()[Ljava/lang/Object;" => cache as JVM_ScopedValueCache;
        static "setScopedValueCache" "([Ljava/lang/Object;)V" => set_cache as JVM_SetScopedValueCache;
        static "findScopedValueBindings" "()Ljava/lang/Object;" => find_bindings as JVM_FindScopedValueBindings;
        static "ensureMaterializedForStackWalk" "(Ljava/lang/Object;)V" => ensure_materialized
            as JVM_EnsureMaterializedForStackWalk_func;
    }
};

/// It is kept in the carrier. The library swaps it when a virtual thread mounts.
pub fn cache(t: &Thread) -> Option<Obj<'_>> {
    thread::SCOPED_VALUE_CACHE.get(t, t.object()?)
}

pub fn set_cache(t: &Thread, cache: Option<Obj>) {
    if let Some(object) = t.object() {
        thread::SCOPED_VALUE_CACHE.set(t, object, cache);
    }
}

/// Whether the first parameter of this method holds the bindings that are in force while it runs.
pub fn binds(method: Method) -> bool {
    let class = method.class();
    method.name() == "runWith"
        && class.loader() == LoaderId::BOOT
        && matches!(class.name().as_bytes(), b"java/lang/Thread" | b"java/lang/ScopedValue$Carrier")
}

fn find_bindings(t: &Thread) -> Option<Obj<'_>> {
    // SAFETY: such a method keeps its frame, and its bindings to its end.
    t.frames()
        .filter(|frame| binds(frame.method().linked()))
        .find_map(|frame| unsafe { frame.reference_argument(t, 1) })
}

/// For when the stack or the heap runs out, which may keep the library from undoing a binding.
/// It then looks for the bindings on the stack.
pub fn clear_bindings(t: &Thread) {
    if Release::current() >= Release::Jdk21
        && let Some(object) = t.current()
    {
        set_cache(t, None);
        thread::SCOPED_VALUE_BINDINGS.set(t, object, None);
    }
}

//! Closing a scope of foreign memory that other threads may be using.

use std::sync::Arc;

use bromo_runtime::thread::{Control, Stopped};
use bromo_runtime::{ClassRef, Obj, Thread};

use super::unsafe_class::register_natives;
use crate::native::{Ignored, Natives, natives};

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/misc/ScopedMemoryAccess" {
        static "registerNatives" "()V" => register_natives;
        "closeScope0" "(Ljdk/internal/misc/ScopedMemoryAccess$Scope;\
            Ljdk/internal/misc/ScopedMemoryAccess$Scope$ScopedAccessError;)Z" => close_scope;
    }
};

/// An access checks its scope and uses the memory within one of these methods.
fn is_accessing(thread: &Stopped, class: ClassRef) -> bool {
    let mut methods = thread.frames().map(|frame| frame.method());
    methods.any(|method| method.class() == class && method.name().as_bytes().ends_with(b"Internal"))
}

/// The scope refuses new accesses already, so it is enough to see each thread outside of one.
fn close_scope(t: &Thread, this: Obj, _scope: Ignored, _error: Ignored) -> bool {
    let class = this.class();
    let mut awaited: Option<Vec<Arc<Control>>> = None;
    while awaited.as_ref().is_none_or(|awaited| !awaited.is_empty()) {
        t.blocking(std::thread::yield_now);
        let is_awaited = |thread: &Stopped| {
            awaited
                .as_ref()
                .is_none_or(|awaited| awaited.iter().any(|other| Arc::ptr_eq(other, thread.control())))
        };
        awaited = Some(t.stop_the_world(|world| {
            let inside = world.threads().filter(|thread| is_awaited(thread) && is_accessing(thread, class));
            inside.map(|thread| thread.control().clone()).collect()
        }));
    }
    true
}

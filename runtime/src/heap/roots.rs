//! What the collector needs from the rest of the VM.

use crate::object::RawRef;

/// What a young collection wants to hear of, beyond references to the nursery.
#[derive(Clone, Copy)]
pub struct Watch {
    /// The number of the last cycle. A cycle must see each root at least once.
    pub cycle: u64,
    /// The classes of running methods are to be marked as in use, and what their code names is to be shown.
    pub is_marking: bool,
}

/// The references into the heap from outside it, but for its [`Handles`](super::Handles). Each must be shown exactly
/// once; null is allowed.
pub trait Roots {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut RawRef));
    /// As [`Roots::strong`], but a root may be left out if it has not changed since `visit` returned false for it. Such
    /// roots must be shown again in each cycle, in any of its calls. Says whether they all have been.
    fn changed(&mut self, _watch: Watch, visit: &mut dyn FnMut(&mut RawRef) -> bool) -> bool {
        self.strong(&mut |root| _ = visit(root));
        true
    }
    /// Those that keep nothing alive, and are cleared with phantom references.
    fn weak(&mut self, _visit: &mut dyn FnMut(&mut RawRef)) {}
    /// As [`Roots::weak`], but those that are known to lead to tenured objects may be left out.
    fn weak_young(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        self.weak(visit);
    }
    /// The arrays of primitives that must not move. Each is a strong root too, and may be listed more than once.
    fn pinned(&mut self) -> Vec<RawRef> {
        Vec::new()
    }
    /// The time in milliseconds with which a soft reference is stamped when it is used.
    fn soft_clock(&mut self) -> i64 {
        0
    }
    /// Called as a full collection marks, to make the classes of all running methods live. Shows what their code names.
    fn mark_running_classes(&mut self, _visit: &mut dyn FnMut(RawRef)) {}
    /// What is held by classes that the marking has newly shown to be alive, their mirrors included. It is called until
    /// it gives nothing, and a cycle counts each entry as a step.
    fn held_by_live_classes(&mut self, _is_reached: &dyn Fn(RawRef) -> bool) -> Vec<RawRef> {
        Vec::new()
    }
    /// Called in a pause in which a cycle's marking is complete. Unless it says yes, the marking goes on.
    fn may_unload_classes(&mut self) -> bool {
        true
    }
    /// Called when the marking is over. The classes that it has not shown to be alive are dead.
    fn unload_classes(&mut self) {}
    /// Called instead when a marking is given up, so that the next one starts afresh.
    fn forget_marking(&mut self) {}
}

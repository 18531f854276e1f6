//! The roots of a stopped world by their kinds, for tools that report them.

#![expect(unsafe_code)]

use super::{HandleMark, Stopped, Thread, World};
use crate::Obj;
use crate::object::RawRef;

/// Makes one handle at a time, since there may be more objects than a thread has handles.
///
/// # Safety
/// The references must be current or null, and stay so.
unsafe fn try_for_each<E>(
    t: &Thread,
    objects: Vec<RawRef>,
    mut visit: impl FnMut(Obj) -> Result<(), E>,
) -> Result<(), E> {
    // SAFETY: the caller's promise.
    let show = |object| t.scope(|t| unsafe { t.handle_unchecked(object) }.map_or(Ok(()), &mut visit));
    objects.into_iter().try_for_each(show)
}

impl World<'_, '_> {
    /// Shows the objects of the strong global handles, be they the VM's or C code's.
    pub fn try_for_each_global<E>(&self, visit: impl FnMut(Obj) -> Result<(), E>) -> Result<(), E> {
        let mut objects = Vec::new();
        // SAFETY: the world is stopped.
        unsafe {
            self.current.runtime.heap().handles().strong.visit(&mut |root| objects.push(*root));
            try_for_each(self.current, objects, visit)
        }
    }
}

impl<'t> Stopped<'t, '_> {
    /// Shows the objects of its handles, which include C code's local references. The current thread's end at `own_end`.
    pub fn try_for_each_handle<E>(
        &self,
        own_end: HandleMark,
        visit: impl FnMut(Obj) -> Result<(), E>,
    ) -> Result<(), E> {
        let (is_current, mut objects) = (std::ptr::eq(self.thread, self.current), Vec::new());
        // SAFETY: the world is stopped.
        unsafe {
            self.thread.handles.visit(&mut |root| {
                if !is_current || HandleMark::before(root) < own_end {
                    objects.push(*root);
                }
            });
            try_for_each(self.current, objects, visit)
        }
    }

    /// The exceptions that it is throwing, or has been told to throw.
    pub fn exceptions(&self) -> impl Iterator<Item = Obj<'t>> {
        [&self.thread.exception, &self.thread.imposed].into_iter().filter_map(|root| root.get(self.current))
    }
}

//! A reference that a thread keeps for itself.

#![expect(unsafe_code)]

use std::cell::Cell;

use super::Thread;
use crate::object::{Obj, RawRef};

/// It is current or null, provided that the collector [is shown it](super::roots).
#[derive(Default)]
#[repr(transparent)]
pub struct Root(Cell<RawRef>);

impl Root {
    #[inline]
    pub fn get<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        // SAFETY: only handles and the collector write here.
        unsafe { t.handle_unchecked(self.0.get()) }
    }

    #[inline]
    pub fn take<'t>(&self, t: &'t Thread) -> Option<Obj<'t>> {
        let object = self.get(t);
        self.set(None);
        object
    }

    #[inline]
    pub fn set(&self, object: Option<Obj>) {
        self.0.set(Obj::raw_or_null(object));
    }

    /// As [`Obj::raw_unchecked`].
    #[inline]
    pub fn raw_unchecked(&self) -> RawRef {
        self.0.get()
    }

    pub(super) fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        let mut object = self.0.get();
        visit(&mut object);
        self.0.set(object);
    }
}

//! `SoftReference.clock`: the time of the last collection, with which each use of a soft reference stamps it.

use std::sync::OnceLock;
use std::time::Instant;

use super::ClassRef;
use crate::object::Strength;
use crate::{FieldOffset, Obj, Thread};

/// It counts milliseconds from the first collection that finds the class, since the first references are stamped zero.
#[derive(Default)]
pub struct SoftClock {
    /// The class that has the static field, and its offset among those.
    field: OnceLock<(ClassRef, u32)>,
    origin: OnceLock<Instant>,
}

impl SoftClock {
    /// A superclass comes before its subclasses, so the first soft class is `SoftReference`.
    pub(super) fn note(&self, class: ClassRef) {
        if let Some(fields) = class.shape().weak.filter(|fields| fields.strength == Strength::Soft) {
            self.field.get_or_init(|| (class, fields.clock));
        }
    }

    fn place<'t>(&self, t: &'t Thread) -> Option<(Obj<'t>, FieldOffset)> {
        let &(class, offset) = self.field.get()?;
        let mirror = class.existing_mirror(t)?;
        Some((mirror, FieldOffset(mirror.shape().instance_size + offset)))
    }

    pub(crate) fn read(&self, t: &Thread) -> i64 {
        t.scope(|t| self.place(t).map_or(0, |(mirror, offset)| mirror.get(offset)))
    }

    /// Ends a collection.
    pub(crate) fn advance(&self, t: &Thread) {
        t.scope(|t| {
            if let Some((mirror, offset)) = self.place(t) {
                mirror.set(offset, self.origin.get_or_init(Instant::now).elapsed().as_millis() as i64);
            }
        });
    }
}

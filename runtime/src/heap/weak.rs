//! Soft, weak, final and phantom references, for the young and the full collection. A cycle takes the same steps
//! beside the program.
//!
//! Tracing *discovers* a `Reference` instead of following its referent. When all that is strongly reachable has been
//! traced, the discovered references are processed by falling strength, as `java.lang.ref` specifies:
//!
//! 1. Soft and weak references to dead objects are cleared. A soft one that the policy keeps was never discovered.
//! 2. The dead referents of final references are traced, so that their finalisers can run. That may discover more
//!    references, for which these two steps repeat.
//! 3. Phantom references to objects that are still dead are cleared. The caller clears the weak roots then.
//!
//! All of a round's referents are judged before any is traced, so an object that only a finaliser keeps is not taken
//! for alive. A final reference that is due gets itself as its `next`, and is strong from then on. The references
//! that are due form the *pending list*, through their field `discovered`.

use super::Roots;
use crate::memory::Address;
use crate::object::{RawRef, Strength, WeakFields, raw};

/// What becomes of the soft references whose referents nothing stronger holds.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum SoftPolicy {
    /// A time on [`Roots::soft_clock`].
    KeepIfUsedSince(i64),
    #[default]
    Clear,
}

/// A collection, once it has traced all that is strongly reachable.
pub trait Tracer {
    /// Where `object` is now, if it has been reached.
    unsafe fn reached(&self, object: RawRef) -> Option<RawRef>;
    /// Reaches what `slot` refers to, and all that is reachable from it.
    unsafe fn trace_from(&mut self, slot: Address);
    /// Reaches what is held by the classes of all that has been reached.
    unsafe fn trace_classes(&mut self, _roots: &mut dyn Roots) {}
    /// Writes to a field, with whatever barrier the collection needs.
    unsafe fn write(&mut self, slot: Address, value: RawRef);
    /// As [`Tracer::write`], for a value that this collection need not have moved.
    unsafe fn link(&mut self, slot: Address, value: RawRef) {
        // SAFETY: the caller's promise.
        unsafe { self.write(slot, value) }
    }
    /// The references that were scanned without their referents.
    fn discovered(&mut self) -> &mut Vec<RawRef>;
}

pub unsafe fn fields(reference: RawRef) -> WeakFields {
    // SAFETY: the caller passes an object.
    unsafe { reference.shape() }.weak.expect("only a Reference has a referent")
}

/// Whether the referent may die although `reference` lives.
pub unsafe fn is_weak_now(reference: RawRef, soft: SoftPolicy) -> bool {
    // SAFETY: the caller passes a Reference.
    unsafe {
        let fields = fields(reference);
        match fields.strength {
            Strength::Soft => match soft {
                SoftPolicy::KeepIfUsedSince(time) => {
                    raw::load::<i64>(reference.address() + fields.timestamp as usize) < time
                }
                SoftPolicy::Clear => true,
            },
            Strength::Final => raw::load::<RawRef>(reference.address() + fields.next as usize).is_null(),
            Strength::Weak | Strength::Phantom => true,
        }
    }
}

/// Processes the discovered references, and puts those that are due before `pending`, which must be current.
pub unsafe fn process(tracer: &mut impl Tracer, roots: &mut dyn Roots, pending: &mut RawRef) {
    let mut phantoms = Vec::new();
    // SAFETY: the discovered objects are live References, at their new addresses.
    unsafe {
        // Keeping objects for their finalisers can discover more references.
        while !tracer.discovered().is_empty() {
            let mut finalized = Vec::new();
            for reference in std::mem::take(tracer.discovered()) {
                match fields(reference).strength {
                    Strength::Phantom => phantoms.push(reference),
                    Strength::Final => {
                        if let Some(slot) = dead_referent(tracer, reference) {
                            finalized.push((reference, slot));
                        }
                    }
                    Strength::Soft | Strength::Weak => clear_if_dead(tracer, reference, pending),
                }
            }
            for (reference, slot) in finalized {
                tracer.write(reference.address() + fields(reference).next as usize, reference);
                tracer.trace_from(slot);
                enqueue(tracer, reference, pending);
            }
            tracer.trace_classes(roots);
        }
        for reference in phantoms {
            clear_if_dead(tracer, reference, pending);
        }
    }
}

unsafe fn enqueue(tracer: &mut impl Tracer, reference: RawRef, pending: &mut RawRef) {
    // SAFETY: the caller passes a Reference.
    unsafe { tracer.link(reference.address() + fields(reference).discovered as usize, *pending) };
    *pending = reference;
}

/// Returns the referent's slot if it has died, and otherwise brings the slot up to date.
unsafe fn dead_referent(tracer: &mut impl Tracer, reference: RawRef) -> Option<Address> {
    // SAFETY: the caller passes a Reference, and one is discovered only if it has a referent.
    unsafe {
        let slot = reference.address() + fields(reference).referent as usize;
        let Some(referent) = tracer.reached(slot.read()) else { return Some(slot) };
        tracer.write(slot, referent);
    }
    None
}

unsafe fn clear_if_dead(tracer: &mut impl Tracer, reference: RawRef, pending: &mut RawRef) {
    // SAFETY: the caller passes a discovered Reference.
    unsafe {
        if let Some(slot) = dead_referent(tracer, reference) {
            slot.write(RawRef::NULL);
            enqueue(tracer, reference, pending);
        }
    }
}

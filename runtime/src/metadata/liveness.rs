//! Finding the owners that live, as a marking goes on.
//!
//! Markings have numbers, and an owner holds that of the last one which found it in use. So ending a marking touches no
//! owner: those with a lower number are dead from then on. An owner is listed when it is first found, and
//! [traced](Owners::trace) from that list, so no step looks at one that is not in use.
//!
//! The program runs meanwhile. What it adds to an owner needs no tracing: a mirror is made marked, a new handle is
//! watched, and [`Owner::depend_on`] passes the mark on. That is why an owner can be made marked too.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bromo_linker::LoaderId;
use parking_lot::Mutex;

use super::metaspace::Metaspace;
use super::{ClassRef, Lifetime, Owner};
use crate::Runtime;
use crate::code::CallSite;
use crate::heap::tables::mode;
use crate::object::{OwnedGlobal, RawRef};

/// One call of [`Owners::trace`] gives about so many references.
const MOST_HELD: usize = 1024;

/// What all owners share. The numbers change only in pauses.
pub(super) struct Markings {
    /// The one that is under way, or else the next.
    pub current: AtomicU64,
    /// The last that was not given up.
    pub ended: AtomicU64,
    /// In use, and not traced yet.
    pub found: Mutex<Vec<&'static Owner>>,
}

#[derive(Default)]
struct Tracing {
    marking: u64,
    /// An owner that holds more than one call gives, and how far each of its lists has been shown.
    partial: Option<(&'static Owner, [usize; 3])>,
}

pub struct Owners {
    pub(super) markings: &'static Markings,
    tracing: Mutex<Tracing>,
    lasting: Mutex<Vec<&'static Owner>>,
    /// With the dead ones that no unloading has come to yet.
    pub(super) mortal: Mutex<Vec<&'static Owner>>,
    /// The call sites that have cached a class which may die.
    pub(super) sites: Mutex<Vec<&'static CallSite>>,
    pub(crate) metaspace: &'static Metaspace,
}

impl Owners {
    pub(super) fn new(max_metaspace: Option<usize>) -> Owners {
        let (found, tracing, lasting, mortal, sites) = Default::default();
        let markings = Box::leak(Box::new(Markings { current: 1.into(), ended: 0.into(), found }));
        let metaspace = Box::leak(Box::new(Metaspace::new(max_metaspace)));
        Owners { markings, tracing, lasting, mortal, sites, metaspace }
    }

    pub(super) fn add(&self, lifetime: Lifetime, loader: Option<(LoaderId, OwnedGlobal)>) -> &'static Owner {
        let account = self.metaspace.open_account(lifetime);
        let owner = Box::leak(Box::new(Owner::new(lifetime, loader, account, self.markings)));
        let list = if owner.is_lasting() { &self.lasting } else { &self.mortal };
        list.lock().push(owner);
        owner
    }

    pub(super) fn add_class(&self, class: ClassRef) {
        class.owner().holdings.lock().classes.push(class);
        class.owner().arenas.account.charge(class.shape().footprint());
    }

    pub(crate) fn watch(&self, site: &'static CallSite) {
        self.sites.lock().push(site);
    }

    /// The number of the marking that is under way.
    pub(crate) fn marking(&self) -> u64 {
        self.markings.current.load(Relaxed)
    }

    /// A part of what the owners in use hold, which no earlier call of this marking has given. It is empty only if there
    /// is no more. Each step adds one entry, if only null, so that its length tells the work.
    pub(crate) fn trace(&self) -> Vec<RawRef> {
        let (tracing, mut held) = (&mut *self.tracing.lock(), Vec::new());
        if tracing.marking != self.marking() {
            *tracing = Tracing { marking: self.marking(), partial: None };
            self.lasting.lock().iter().for_each(|owner| owner.mark_in_use());
        }
        while held.len() < MOST_HELD {
            let (owner, mut shown) = match tracing.partial.take() {
                Some(partial) => partial,
                None => {
                    let Some(owner) = self.markings.found.lock().pop() else { break };
                    held.push(
                        owner.loader.as_ref().map_or(RawRef::NULL, |(_, object)| object.raw_unchecked()),
                    );
                    (owner, [0; 3])
                }
            };
            show_holdings(owner, &mut shown, &mut held);
            if held.len() >= MOST_HELD {
                tracing.partial = Some((owner, shown));
            }
        }
        held
    }

    /// The world must be stopped.
    pub(crate) fn forget_marking(&self) {
        self.markings.found.lock().clear();
        self.markings.current.fetch_add(1, Relaxed);
    }

    /// The owners that it has not found in use are dead. The world must be stopped.
    pub(crate) fn end_marking(&self) {
        debug_assert!(self.markings.found.lock().is_empty(), "an owner in use was not traced");
        self.markings.ended.store(self.markings.current.fetch_add(1, Relaxed), Relaxed);
    }
}

/// Goes on until `held` is full. An owner's lists only grow.
fn show_holdings(owner: &Owner, [objects, classes, owners]: &mut [usize; 3], held: &mut Vec<RawRef>) {
    let holdings = owner.holdings.lock();
    while held.len() < MOST_HELD {
        if let Some(cell) = holdings.objects.get(*objects) {
            held.push(cell.raw_unchecked());
            *objects += 1;
        } else if let Some(class) = holdings.classes.get(*classes) {
            held.push(RawRef(class.shape().mirror.load(std::sync::atomic::Ordering::Acquire)));
            *classes += 1;
        } else if let Some((_, other)) = holdings.owners.get_index(*owners) {
            other.mark_in_use();
            held.push(RawRef::NULL);
            *owners += 1;
        } else {
            return;
        }
    }
}

impl Runtime {
    /// The thread must be running.
    pub(super) fn add_owner(
        &self,
        lifetime: Lifetime,
        loader: Option<(LoaderId, OwnedGlobal)>,
    ) -> &'static Owner {
        let owner = self.classes.owners.add(lifetime, loader);
        // The marking may have passed the loader's object.
        if self.heap().tables().mode() & mode::MARKING != 0 {
            owner.marked_in.store(self.classes.owners.marking(), Relaxed);
        }
        owner
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mortal(owners: &Owners) -> &'static Owner {
        owners.add(Lifetime::WhileReachable, None)
    }

    /// Gives the work of each call.
    fn trace_all(owners: &Owners) -> Vec<usize> {
        std::iter::repeat_with(|| owners.trace().len()).take_while(|&work| work > 0).collect()
    }

    #[test]
    fn the_work_comes_in_parts_and_none_is_for_the_dead() {
        let owners = Owners::new(None);
        let (root, dying) = (owners.add(Lifetime::Lasting, None), [(); 5000].map(|()| mortal(&owners)));
        let kept = [(); 3000].map(|()| mortal(&owners));
        kept.iter().for_each(|owner| root.depend_on(owner));
        let work = trace_all(&owners);
        assert!(work.iter().all(|&work| work <= MOST_HELD));
        assert_eq!(work.iter().sum::<usize>(), 1 + 2 * kept.len());
        owners.end_marking();
        assert!(dying.iter().all(|owner| owner.is_dead()));
        assert!(!root.is_dead() && !kept.iter().any(|owner| owner.is_dead()));
    }

    #[test]
    fn an_owner_that_has_been_traced_keeps_what_it_comes_to_depend_on() {
        let owners = Owners::new(None);
        let [traced, kept, dying, lost] = [(); 4].map(|()| mortal(&owners));
        traced.mark_in_use();
        trace_all(&owners);
        traced.depend_on(kept);
        dying.depend_on(lost);
        trace_all(&owners);
        owners.end_marking();
        assert_eq!([traced, kept, dying, lost].map(Owner::is_dead), [false, false, true, true]);
    }

    #[test]
    fn a_marking_that_is_given_up_neither_kills_nor_keeps() {
        let owners = Owners::new(None);
        let [earlier, later] = [(); 2].map(|()| mortal(&owners));
        earlier.mark_in_use();
        owners.forget_marking();
        assert_eq!([earlier, later].map(Owner::is_dead), [false, false]);
        later.mark_in_use();
        trace_all(&owners);
        owners.end_marking();
        assert_eq!([earlier, later, mortal(&owners)].map(Owner::is_dead), [true, false, false]);
    }
}

//! The classes that can have instances, and what optimised code assumes about them: class hierarchy analysis.
//!
//! A call may be bound directly if all instantiable subclasses select the same method. That holds for as long as each
//! class is admitted here before its first instance is made, and the code that it breaks is discarded first.

use bromo_runtime::{ClassRef, MethodRef};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::code::sites::ShapeRef;

/// With more subclasses than this, a call is left to its profile.
const MOST_SUBCLASSES: usize = 128;

/// Every instance of `class` selects `selected` for `resolved`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Assumption {
    pub class: ClassRef,
    pub resolved: MethodRef,
    pub selected: MethodRef,
}

impl Assumption {
    fn holds_for(self, subclass: ClassRef) -> bool {
        !subclass.is_instantiable() || subclass.selection(self.resolved) == Some(self.selected)
    }
}

/// It leaves out `Object`, whose subclasses include the arrays. It may hold dead classes, but gives none out.
#[derive(Default)]
pub struct Hierarchy {
    children: FxHashMap<ShapeRef, IndexSet<ShapeRef, FxBuildHasher>>,
    assumed: IndexMap<ShapeRef, Vec<Assumption>, FxBuildHasher>,
}

fn key(class: ClassRef) -> ShapeRef {
    ShapeRef(class.shape())
}

impl Hierarchy {
    /// Adds a class unless it breaks an assumption, and says whether it did.
    pub fn try_admit(&mut self, class: ClassRef) -> bool {
        let mut assumed =
            class.superclasses().filter_map(|ancestor| self.assumed.get(&key(ancestor))).flatten();
        assumed.all(|assumption| assumption.holds_for(class)) && self.admit(class).is_empty()
    }

    /// Adds a class, and takes out the assumptions that it breaks.
    pub fn admit(&mut self, class: ClassRef) -> Vec<Assumption> {
        let mut broken = Vec::new();
        for ancestor in class.superclasses() {
            if let Some(assumed) = self.assumed.get_mut(&key(ancestor)) {
                broken.extend(assumed.extract_if(.., |assumption| !assumption.holds_for(class)));
            }
            if let Some(parent) = ancestor.super_class().filter(|parent| parent.super_class().is_some()) {
                self.children.entry(key(parent)).or_default().insert(key(ancestor));
            }
        }
        broken
    }

    /// What a call of `resolved` on an instance of `class` runs, if the classes so far agree on that.
    pub fn sole_selection(&self, class: ClassRef, resolved: MethodRef) -> Option<Assumption> {
        class.super_class().filter(|_| !class.is_interface() && !class.is_array() && class.is_linked())?;
        let (mut work, mut selected) = (vec![class], None);
        for _ in 0..MOST_SUBCLASSES {
            let Some(next) = work.pop() else {
                return Some(Assumption { class, resolved, selected: selected? });
            };
            if next.owner().is_dead() {
                continue;
            }
            if next.is_instantiable() {
                let found = next.selection(resolved)?;
                if *selected.get_or_insert(found) != found {
                    return None;
                }
            }
            let children = self.children.get(&key(next)).into_iter().flatten();
            work.extend(children.take(MOST_SUBCLASSES).map(|child| child.class()));
        }
        None
    }

    /// The code that has made them must be discarded.
    pub fn forget_assumptions(&mut self) {
        self.assumed.clear();
    }

    /// Its subclasses must go too.
    pub fn remove(&mut self, class: ClassRef) {
        self.children.remove(&key(class));
        if let Some(siblings) = class.super_class().and_then(|parent| self.children.get_mut(&key(parent))) {
            siblings.swap_remove(&key(class));
        }
    }

    /// Drops what is assumed with dead classes, for so many classes from the `next` on. Says whether more are left.
    pub fn purge_assumptions(&mut self, next: &mut usize, count: usize) -> bool {
        for _ in 0..count {
            let Some((shape, assumed)) = self.assumed.get_index_mut(*next) else { return false };
            assumed.retain(|assumption| !assumption.selected.class().owner().is_dead());
            if shape.is_dead() || assumed.is_empty() {
                self.assumed.swap_remove_index(*next);
            } else {
                *next += 1;
            }
        }
        true
    }

    /// Watches over an assumption. Says whether it still holds.
    pub fn assume(&mut self, assumption: Assumption) -> bool {
        if self.assumed.get(&key(assumption.class)).is_some_and(|assumed| assumed.contains(&assumption)) {
            return true;
        }
        let holds = self.sole_selection(assumption.class, assumption.resolved) == Some(assumption);
        if holds {
            self.assumed.entry(key(assumption.class)).or_default().push(assumption);
        }
        holds
    }
}

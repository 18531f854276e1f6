//! Entries by an id that is never reused.

use std::hash::Hash;
use std::ops::Index;

use rustc_hash::FxHashMap;

/// A removed entry takes no memory, and its id then stands for a blank one.
pub(crate) struct Table<Id, T> {
    entries: FxHashMap<Id, T>,
    made: usize,
    blank: T,
}

impl<Id: Copy + Eq + Hash, T> Table<Id, T> {
    pub(crate) fn new(blank: T) -> Self {
        Self { entries: FxHashMap::default(), made: 0, blank }
    }

    pub(crate) fn add(&mut self, id_at: fn(usize) -> Id, make: impl FnOnce(Id) -> T) -> Id {
        let id = id_at(self.made);
        self.made += 1;
        self.entries.insert(id, make(id));
        id
    }

    pub(crate) fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        self.entries.get_mut(&id)
    }

    /// Changes an entry, unless it has been removed.
    pub(crate) fn update<R>(&mut self, id: Id, change: impl FnOnce(&mut T) -> R) {
        self.get_mut(id).map(change);
    }

    pub(crate) fn remove(&mut self, id: Id) -> Option<T> {
        self.entries.remove(&id)
    }
}

impl<Id: Eq + Hash, T> Index<Id> for Table<Id, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id) -> &T {
        self.entries.get(&id).unwrap_or(&self.blank)
    }
}

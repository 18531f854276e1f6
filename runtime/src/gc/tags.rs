//! Numbers that a tool attaches to objects, without keeping them alive.
//!
//! A table is keyed by address, so that it needs no identity hash, and each collection files the moved objects anew.
//! The young ones are kept apart, so that a young collection takes no time for the others.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::object::RawRef;
use crate::{Obj, Thread};

/// One tool's tags. An object that has none has zero.
pub struct Tags {
    /// No thread passes a safepoint with this lock.
    table: Mutex<Table>,
}

struct Table {
    first_tenured: RawRef,
    young: FxHashMap<RawRef, i64>,
    tenured: FxHashMap<RawRef, i64>,
    freed: Vec<i64>,
}

impl Tags {
    pub fn new(t: &Thread) -> Arc<Tags> {
        let (young, tenured, freed) = Default::default();
        let table = Table { first_tenured: t.runtime().heap().first_tenured(), young, tenured, freed };
        let tags = Arc::new(Tags { table: Mutex::new(table) });
        let tables = &mut *t.runtime().tags.0.lock();
        tables.retain(|other| other.strong_count() > 0);
        tables.push(Arc::downgrade(&tags));
        tags
    }

    pub fn get(&self, object: Obj) -> i64 {
        let object = object.raw_unchecked();
        self.table.lock().part_for(object).get(&object).copied().unwrap_or(0)
    }

    pub fn set(&self, object: Obj, tag: i64) {
        let (object, table) = (object.raw_unchecked(), &mut *self.table.lock());
        if tag == 0 {
            table.part_for(object).remove(&object);
        } else {
            table.part_for(object).insert(object, tag);
        }
    }

    /// The objects whose tags are wanted, with those tags. `None` if the thread has too few handles left.
    pub fn find<'t>(&self, t: &'t Thread, is_wanted: impl Fn(i64) -> bool) -> Option<Vec<(Obj<'t>, i64)>> {
        let table = self.table.lock();
        let wanted = Vec::from_iter(table.entries().filter(|&(_, &tag)| is_wanted(tag)));
        // SAFETY: the collector keeps the keys current.
        let handle = |key: &RawRef| unsafe { t.handle_unchecked(*key) };
        t.has_room_for_handles(wanted.len())
            .then(|| wanted.into_iter().filter_map(|(key, &tag)| Some((handle(key)?, tag))).collect())
    }

    /// As [`Tags::find`], without the objects.
    pub fn find_tags(&self, is_wanted: impl Fn(i64) -> bool) -> Vec<i64> {
        self.table.lock().entries().map(|(_, &tag)| tag).filter(|&tag| is_wanted(tag)).collect()
    }

    /// The tags of the objects that have been freed since the last call.
    pub fn take_freed(&self) -> Vec<i64> {
        std::mem::take(&mut self.table.lock().freed)
    }
}

impl Table {
    fn entries(&self) -> impl Iterator<Item = (&RawRef, &i64)> {
        self.young.iter().chain(&self.tenured)
    }

    fn part_for(&mut self, object: RawRef) -> &mut FxHashMap<RawRef, i64> {
        if object.0 < self.first_tenured.0 { &mut self.young } else { &mut self.tenured }
    }

    fn update(&mut self, with_tenured: bool, visit: &mut dyn FnMut(&mut RawRef)) {
        let mut current = |mut object: RawRef| {
            visit(&mut object);
            object
        };
        // All leave before any is filed, since one may move to where another was.
        let young = std::mem::take(&mut self.young).into_iter();
        let mut moved: Vec<_> = young.map(|(object, tag)| (current(object), tag)).collect();
        if with_tenured {
            self.tenured.retain(|&object, &mut tag| {
                let now = current(object);
                if now != object {
                    moved.push((now, tag));
                }
                now == object
            });
            self.tenured.shrink_to(2 * (self.tenured.len() + moved.len()));
        }
        for (object, tag) in moved {
            if object.is_null() {
                self.freed.push(tag);
            } else {
                self.part_for(object).insert(object, tag);
            }
        }
    }
}

/// All [`Tags`], as weak roots.
#[derive(Default)]
pub(crate) struct TagTables(Mutex<Vec<Weak<Tags>>>);

impl TagTables {
    pub fn visit_all(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        for tags in self.0.lock().iter().filter_map(Weak::upgrade) {
            tags.table.lock().update(true, visit);
        }
    }

    pub fn visit_young(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        for tags in self.0.lock().iter().filter_map(Weak::upgrade) {
            tags.table.lock().update(false, visit);
        }
    }
}

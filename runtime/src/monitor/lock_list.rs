//! The monitors that a thread holds.

#![expect(unsafe_code)]

use std::cell::{Cell, UnsafeCell};

use crate::object::RawRef;

pub const RECURSIVE: u32 = 1;

/// One entry into a monitor.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct LockEntry {
    pub object: RawRef,
    /// [`RECURSIVE`] if an earlier entry has the same object.
    pub flags: u32,
}

/// The monitors that a thread holds. An entry of null lies under them, so that the top can always be read.
#[repr(C)]
pub struct LockList {
    pub top: Cell<*mut LockEntry>,
    pub end: Cell<*mut LockEntry>,
    storage: UnsafeCell<Vec<LockEntry>>,
}

impl LockList {
    pub fn new() -> LockList {
        let list = LockList { top: Cell::default(), end: Cell::default(), storage: UnsafeCell::default() };
        list.replace(Vec::new());
        list
    }

    /// Valid until the list changes.
    pub(crate) fn entries(&self) -> &[LockEntry] {
        // SAFETY: `top` points into the storage, past its first entry.
        unsafe {
            let first = (*self.storage.get()).as_ptr().add(1);
            std::slice::from_raw_parts(first, self.top.get().offset_from_unsigned(first))
        }
    }

    /// The object of each entry, oldest first. Valid until the list changes.
    pub(crate) fn objects(&self) -> impl DoubleEndedIterator<Item = RawRef> {
        self.entries().iter().map(|entry| entry.object)
    }

    fn replace(&self, mut entries: Vec<LockEntry>) {
        entries.insert(0, LockEntry::default());
        let used = entries.len();
        entries.resize(2 * used + 14, LockEntry::default());
        let range = entries.as_mut_ptr_range();
        self.top.set(range.start.wrapping_add(used));
        self.end.set(range.end);
        // SAFETY: no caller keeps the old entries.
        unsafe { *self.storage.get() = entries };
    }

    #[inline(always)]
    pub(crate) fn last(&self) -> LockEntry {
        // SAFETY: there is always an entry under `top`.
        unsafe { self.top.get().sub(1).read() }
    }

    #[inline(always)]
    pub(crate) fn push(&self, object: RawRef, flags: u32) {
        if self.top.get() == self.end.get() {
            self.replace(self.entries().to_vec());
        }
        // SAFETY: there is room at `top`.
        unsafe { self.top.get().write(LockEntry { object, flags }) };
        self.top.set(self.top.get().wrapping_add(1));
    }

    /// Removes the newest entry for `object`.
    pub(crate) fn remove(&self, object: RawRef) -> Option<LockEntry> {
        let later = self.entries().iter().rev().position(|entry| entry.object == object)?;
        self.top.set(self.top.get().wrapping_sub(1));
        // SAFETY: the entry and the `later` ones are in the storage.
        unsafe {
            let at = self.top.get().sub(later);
            let entry = at.read();
            at.copy_from(at.add(1), later);
            Some(entry)
        }
    }

    pub unsafe fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        for back in 1..=self.entries().len() {
            // SAFETY: the entry is in the storage, and its thread is stopped.
            visit(unsafe { &mut (*self.top.get().sub(back)).object });
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.entries().len()
    }

    /// Whether a monitor has entries both among the `older` ones and behind them.
    pub(crate) fn shares_monitors_across(&self, older: usize) -> bool {
        let Some((old, new)) = self.entries().split_at_checked(older) else { return true };
        old.iter().any(|old| new.iter().any(|new| new.object == old.object))
    }

    /// Hands over all entries but the `older` ones. Their monitors stay locked.
    pub(crate) fn give_up_entries(&self, older: usize, mut take: impl FnMut(RawRef, u32)) {
        let entries = &self.entries()[older..];
        for entry in entries.iter() {
            take(entry.object, entry.flags);
        }
        self.top.set(self.top.get().wrapping_sub(entries.len()));
    }

    /// Moves the newest entries, one for each of `places`, to those places among the newest `count`. It does nothing
    /// if they do not fit, as with locks that are not structured.
    pub(super) fn reorder_newest(&self, count: usize, places: &[usize]) {
        let all = self.entries();
        let is_distinct = (0..places.len()).all(|index| !places[..index].contains(&places[index]));
        if count > all.len() || !is_distinct || places.iter().any(|&place| place >= count) {
            return;
        }
        let mut entries = all[all.len() - count..].to_vec();
        let mut moved: Vec<_> = places.iter().zip(entries.split_off(count - places.len())).collect();
        moved.sort_by_key(|(place, _)| **place);
        for (&place, entry) in moved {
            entries.insert(place, entry);
        }
        self.top.set(self.top.get().wrapping_sub(count));
        for entry in entries {
            self.push(entry.object, entry.flags);
        }
    }
}

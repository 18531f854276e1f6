//! The table of interned strings.
//!
//! It holds weak handles, by the hash of their contents, which does not change when the collector moves a string.
//! Cleared handles are dropped from a bucket when it is added to, and from the whole table when that has doubled
//! since its last sweep.

use super::Contents;
use crate::bind::state::STATE;
use bromo_classfile::{Mutf8, Mutf8Buf};
use bromo_runtime::{JResult, Obj, Thread, WeakGlobal};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

/// The strings of constant pools and of `String.intern`.
pub(crate) struct InternedStrings {
    /// The lock is held only over code that cannot collect.
    table: LazyLock<Mutex<Table>>,
}

impl InternedStrings {
    pub const fn new() -> InternedStrings {
        InternedStrings { table: LazyLock::new(Mutex::default) }
    }
}

/// The interned strings by the hash of their contents.
#[derive(Default)]
struct Table {
    strings: FxHashMap<u64, SmallVec<[WeakGlobal; 1]>>,
    /// How many were alive at the last sweep.
    survivors: usize,
}

impl Table {
    const MIN_SWEEP_SIZE: usize = 4096;

    fn find<'t>(&self, t: &'t Thread, hash: u64, wanted: &Contents) -> Option<Obj<'t>> {
        let mut strings = self.strings.get(&hash)?.iter().filter_map(|string| string.get(t));
        strings.find(|&string| Contents::of_string(t, string, |contents| contents == *wanted))
    }

    fn add(&mut self, t: &Thread, hash: u64, string: Obj) {
        if self.strings.len() > (2 * self.survivors).max(Table::MIN_SWEEP_SIZE) {
            self.strings.retain(|_, strings| {
                strings.retain(|string| !string.is_cleared(t));
                !strings.is_empty()
            });
            self.survivors = self.strings.len();
        }
        let strings = self.strings.entry(hash).or_default();
        strings.retain(|string| !string.is_cleared(t));
        strings.push(WeakGlobal::new(t, string));
    }
}

fn intern_contents<'t>(t: &'t Thread, contents: Contents, candidate: Option<Obj<'t>>) -> JResult<Obj<'t>> {
    let mut hasher = FxHasher::default();
    contents.bytes.hash(&mut hasher);
    let hash = hasher.finish();
    if let Some(found) = STATE.strings.table.lock().find(t, hash, &contents) {
        return Ok(found);
    }
    // Allocation may collect, so it is done without the lock. Another thread may intern the same text meanwhile.
    let string = match candidate {
        Some(string) => string,
        None => contents.to_object(t)?,
    };
    let mut table = STATE.strings.table.lock();
    if let Some(found) = table.find(t, hash, &contents) {
        return Ok(found);
    }
    table.add(t, hash, string);
    Ok(string)
}

/// The one `String` with these characters (JVMS 5.1).
pub fn intern<'t>(t: &'t Thread, text: Mutf8) -> JResult<Obj<'t>> {
    Contents::of_mutf8(text, |contents| intern_contents(t, contents, None))
}

pub fn intern_str<'t>(t: &'t Thread, text: &str) -> JResult<Obj<'t>> {
    intern(t, Mutf8Buf::from(text).as_mutf8())
}

/// `String.intern()`.
pub fn intern_string<'t>(t: &'t Thread, string: Obj<'t>) -> JResult<Obj<'t>> {
    Contents::of_string(t, string, |contents| intern_contents(t, contents, Some(string)))
}

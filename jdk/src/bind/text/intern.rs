//! The table of interned strings.
//!
//! It holds weak handles, by the hash of their contents, which does not change when the collector moves a string.

use super::table::Table;
use super::{Contents, length, read};
use crate::bind::state::STATE;
use bromo_classfile::{Mutf8, Mutf8Buf};
use bromo_runtime::{JResult, Obj, Thread, WeakGlobal, pieces};
use parking_lot::Mutex;
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

/// The strings of constant pools and of `String.intern`.
pub(crate) struct InternedStrings {
    /// The lock is held only over short code that cannot collect.
    table: LazyLock<Mutex<Table<WeakGlobal>>>,
}

impl InternedStrings {
    pub const fn new() -> InternedStrings {
        InternedStrings { table: LazyLock::new(Mutex::default) }
    }
}

/// Comparing and allocating may collect, so they are done without the lock. Another thread may intern the same text meanwhile,
/// so a string is added only once the table has none under its hash that has not been compared.
fn intern_contents<'t>(
    t: &'t Thread,
    contents: Contents,
    mut candidate: Option<Obj<'t>>,
) -> JResult<Obj<'t>> {
    let hash = pieces::outside_heap(t, contents.bytes.len(), || {
        let mut hasher = FxHasher::default();
        contents.bytes.hash(&mut hasher);
        hasher.finish()
    });
    let mut compared = 0;
    loop {
        let mut table = STATE.strings.table.lock();
        let found = table.after(hash, compared).find_map(|(number, string)| Some((number, string.get(t)?)));
        if let (None, Some(string)) = (found, candidate) {
            table.add(hash, WeakGlobal::new(t, string), |string| string.is_cleared(t));
            return Ok(string);
        }
        drop(table);
        match found {
            Some((_, string)) if read(t, string, 0..length(t, string), |theirs| theirs == contents) => {
                return Ok(string);
            }
            Some((number, _)) => compared = number,
            None => candidate = Some(contents.to_object(t)?),
        }
        pieces::stop_if_asked(t);
    }
}

/// The one `String` with these characters (JVMS 5.1).
pub fn intern<'t>(t: &'t Thread, text: Mutf8) -> JResult<Obj<'t>> {
    Contents::of_encoded(t, text.as_bytes(), text.utf16(), |contents| intern_contents(t, contents, None))
}

pub fn intern_str<'t>(t: &'t Thread, text: &str) -> JResult<Obj<'t>> {
    intern(t, Mutf8Buf::from(text).as_mutf8())
}

/// `String.intern()`.
pub fn intern_string<'t>(t: &'t Thread, string: Obj<'t>) -> JResult<Obj<'t>> {
    Contents::of_part(t, string, 0..length(t, string), |contents| intern_contents(t, contents, Some(string)))
}

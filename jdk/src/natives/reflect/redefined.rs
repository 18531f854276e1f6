//! The annotations of a redefined class.
//!
//! The library parses an annotation's bytes long after it got them, with whatever constant pool the class has by
//! then. So the pool that it sees only grows: the first version's, and then what later annotations need besides.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use bromo_classfile::{Constant, ConstantIndex, RawAttribute};
use bromo_linker::ClassId;
use bromo_runtime::ClassRef;
use parking_lot::Mutex;

use super::{ANNOTATION_DEFAULT, PARAMETER_ANNOTATIONS, TYPE_ANNOTATIONS};
use crate::natives::state::STATE;

/// A version of a class, and an index into its pool.
type PoolEntry = (ClassRef, u16);

struct Added {
    /// The first version. The others last as long.
    class: Weak<bromo_linker::Class>,
    constants: Vec<PoolEntry>,
}

/// What the annotations of each redefined class need beyond its first constant pool.
pub(crate) struct AddedConstants {
    by_class: Mutex<BTreeMap<ClassId, Added>>,
}

impl AddedConstants {
    pub const fn new() -> AddedConstants {
        AddedConstants { by_class: Mutex::new(BTreeMap::new()) }
    }
}

/// Where the constant lies that the library knows by `index`.
pub fn locate(class: ClassRef, index: i32) -> (ClassRef, i32) {
    let added = || {
        let position = usize::try_from(index).ok()?.checked_sub(class.pool().count().into())?;
        let all = STATE.added_constants.by_class.lock();
        let added =
            all.get(&class.id()).filter(|added| added.class.as_ptr() == Arc::as_ptr(class.linked()))?;
        added.constants.get(position).map(|&(version, index)| (version, index.into()))
    };
    added().unwrap_or((class, index))
}

/// An attribute of a later `version`, with the indices of [`locate`]. It fails if the attribute is malformed,
/// or if the indices have run out.
pub fn renumber(version: ClassRef, name: &str, attribute: &RawAttribute) -> Option<Vec<u8>> {
    let first = version.shape().class();
    let mut all = STATE.added_constants.by_class.lock();
    all.retain(|_, added| added.class.strong_count() > 0);
    let new = || Added { class: Arc::downgrade(first.linked()), constants: Vec::new() };
    let added = &mut all.entry(first.id()).or_insert_with(new).constants;
    let count = first.pool().count();
    let mut bytes = attribute.bytes.to_vec();
    for at in Walker::indices(name, attribute.bytes)? {
        let entry = (version, u16::from_be_bytes([bytes[at], bytes[at + 1]]));
        let mut known = (0..count).map(|index| (first, index)).chain(added.iter().copied());
        let index = known.position(|other| is_same(entry, other)).unwrap_or_else(|| {
            added.push(entry);
            usize::from(count) + added.len() - 1
        });
        bytes[at..at + 2].copy_from_slice(&u16::try_from(index).ok()?.to_be_bytes());
    }
    Some(bytes)
}

fn is_same(one: PoolEntry, other: PoolEntry) -> bool {
    let [one, other] = [one, other].map(|(version, index)| version.pool().get(ConstantIndex(index)).ok());
    match (one, other) {
        (Some(Constant::Float(one)), Some(Constant::Float(other))) => one.to_bits() == other.to_bits(),
        (Some(Constant::Double(one)), Some(Constant::Double(other))) => one.to_bits() == other.to_bits(),
        (one, other) => one == other,
    }
}

/// Finds the offsets of the constant pool indices in an attribute (JVMS 4.7.16 to 4.7.22).
struct Walker<'a> {
    bytes: &'a [u8],
    at: usize,
    found: Vec<usize>,
}

impl Walker<'_> {
    const MAX_DEPTH: usize = 64;

    fn indices(name: &str, bytes: &[u8]) -> Option<Vec<usize>> {
        let mut walker = Walker { bytes, at: 0, found: Vec::new() };
        match name {
            ANNOTATION_DEFAULT => walker.value(0),
            PARAMETER_ANNOTATIONS => walker.list(1, |walker| walker.list(2, |walker| walker.annotation(0))),
            TYPE_ANNOTATIONS => walker.list(2, Walker::type_annotation),
            _ => walker.list(2, |walker| walker.annotation(0)),
        }?;
        Some(walker.found)
    }

    fn number(&mut self, width: usize) -> Option<usize> {
        let bytes = self.bytes.get(self.at..self.at + width)?;
        self.at += width;
        Some(bytes.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    fn skip(&mut self, width: usize) -> Option<()> {
        self.number(width).map(drop)
    }

    fn index(&mut self) -> Option<()> {
        self.found.push(self.at);
        self.skip(2)
    }

    /// Items, after a count of this width.
    fn list(&mut self, width: usize, item: impl Fn(&mut Self) -> Option<()>) -> Option<()> {
        for _ in 0..self.number(width)? {
            item(self)?;
        }
        Some(())
    }

    fn annotation(&mut self, depth: usize) -> Option<()> {
        self.index()?;
        self.list(2, |walker| walker.index().and_then(|()| walker.value(depth)))
    }

    fn value(&mut self, depth: usize) -> Option<()> {
        if depth >= Self::MAX_DEPTH {
            return None;
        }
        match self.number(1)? as u8 {
            b'e' => self.index().and_then(|()| self.index()),
            b'@' => self.annotation(depth + 1),
            b'[' => self.list(2, |walker| walker.value(depth + 1)),
            _ => self.index(),
        }
    }

    /// Only the targets outside code can occur here (JVMS table 4.7.20-A).
    fn type_annotation(&mut self) -> Option<()> {
        match self.number(1)? {
            0x13..=0x15 => Some(()),
            0x00 | 0x01 | 0x16 => self.skip(1),
            0x10..=0x12 | 0x17 => self.skip(2),
            _ => None,
        }?;
        self.list(1, |walker| walker.skip(2))?;
        self.annotation(0)
    }
}

//! A class's strings, kept where they already are, and the table that finds members by them.

use std::hash::Hasher;

use bromo_classfile::{Mutf8, Outline, Pool, Utf8Index};
use indexmap::IndexMap;
use indexmap::map::RawEntryApiV1;
use indexmap::map::raw_entry_v1::RawEntryMut;
use rustc_hash::FxHasher;

use crate::source::ClassBytes;

/// A class file with an empty pool and no members, for the classes that have no file.
const BLANK: &[u8] = b"\xCA\xFE\xBA\xBE\0\0\0\0\0\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0";

/// Where a string lies in a [`ClassText`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    start: u32,
    len: u32,
}

/// A class file, continued by the few strings of its class that are not in it.
pub(crate) struct ClassText {
    pub(crate) bytes: ClassBytes,
    pub(crate) outline: Outline,
    extra: Vec<u8>,
}

impl ClassText {
    pub(crate) fn parse(bytes: ClassBytes) -> bromo_classfile::Result<Self> {
        Ok(Self { outline: Outline::parse(&bytes)?, bytes, extra: Vec::new() })
    }

    pub(crate) fn blank() -> Self {
        Self::parse(BLANK.into()).expect("the blank class file is well formed")
    }

    #[inline]
    pub(crate) fn pool(&self) -> Pool<'_> {
        self.outline.pool(&self.bytes)
    }

    /// The span of `text`, which must come from the pool.
    #[inline]
    pub(crate) fn locate(&self, text: Mutf8<'_>) -> Span {
        let start = text.as_bytes().as_ptr().addr() - self.bytes.as_ptr().addr();
        Span { start: start as u32, len: text.len() as u32 }
    }

    #[inline]
    pub(crate) fn signature(&self, name: Utf8Index, descriptor: Utf8Index) -> bromo_classfile::Result<Spans> {
        let pool = self.pool();
        Ok(Spans { name: self.locate(pool.utf8(name)?), descriptor: self.locate(pool.utf8(descriptor)?) })
    }

    pub(crate) fn append(&mut self, text: &[u8]) -> Span {
        let start = self.bytes.len() + self.extra.len();
        self.extra.extend_from_slice(text);
        Span { start: start as u32, len: text.len() as u32 }
    }

    #[inline]
    pub(crate) fn get(&self, span: Span) -> Mutf8<'_> {
        let (file, start) = (&*self.bytes, span.start as usize);
        let rest = if start < file.len() { &file[start..] } else { &self.extra[start - file.len()..] };
        Mutf8::new(&rest[..span.len as usize])
    }
}

/// Where a member's name and descriptor lie.
#[derive(Clone, Copy)]
pub(crate) struct Spans {
    pub(crate) name: Span,
    pub(crate) descriptor: Span,
}

/// A name and a descriptor, hashed once for a search through many classes.
#[derive(Clone, Copy)]
pub(crate) struct Signature<'a> {
    pub(crate) name: Mutf8<'a>,
    pub(crate) descriptor: Mutf8<'a>,
    hash: u64,
}

impl<'a> Signature<'a> {
    #[inline]
    pub(crate) fn new(name: Mutf8<'a>, descriptor: Mutf8<'a>) -> Self {
        let mut hasher = FxHasher::default();
        hasher.write(name.as_bytes());
        hasher.write(descriptor.as_bytes());
        Self { name, descriptor, hash: hasher.finish() }
    }
}

/// A class's fields or methods in declaration order. The keys mean something only together with the
/// class's text, so the map is given their hashes and has no hasher.
pub(crate) struct Members<T>(IndexMap<Spans, T, ()>);

impl<T> Members<T> {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Self(IndexMap::with_capacity_and_hasher(capacity, ()))
    }

    /// Always appends, so that positions are those of the class file.
    pub(crate) fn push(&mut self, text: &ClassText, spans: Spans, data: T) {
        let hash = Signature::new(text.get(spans.name), text.get(spans.descriptor)).hash;
        if let RawEntryMut::Vacant(entry) = self.0.raw_entry_mut_v1().from_hash(hash, |_| false) {
            entry.insert_hashed_nocheck(hash, spans, data);
        }
    }

    #[inline]
    pub(crate) fn find(&self, text: &ClassText, wanted: Signature<'_>) -> Option<usize> {
        self.0.raw_entry_v1().index_from_hash(wanted.hash, |spans| {
            text.get(spans.name) == wanted.name && text.get(spans.descriptor) == wanted.descriptor
        })
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> (&Spans, &T) {
        self.0.get_index(index).expect("the index is of a member of this class")
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut()
    }
}

//! `java.lang.String` to and from Rust's forms of text, and the table of interned strings.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use bromo_classfile::{Mutf8, Mutf8Buf};
use bromo_linker::Primitive;
use bromo_runtime::object::allocate;
use bromo_runtime::{ClassRef, JResult, Obj, Thread, WeakGlobal};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::known::string;
use super::state::STATE;

const LATIN1: i8 = 0;
const UTF16: i8 = 1;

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

/// The class of `byte[]`.
pub fn byte_array_class(t: &Thread) -> JResult<ClassRef> {
    t.runtime().primitive(Primitive::Byte).array_class(t)
}

/// A string's `value` and `coder`. Equal strings have equal contents, since all that can be are Latin-1.
struct Contents<'a>(&'a [u8], i8);

impl Contents<'_> {
    fn of_utf16<R>(units: impl Iterator<Item = u16> + Clone, work: impl FnOnce(Contents) -> R) -> R {
        match units.clone().map(u8::try_from).collect::<Result<Vec<u8>, _>>() {
            Ok(bytes) => work(Contents(&bytes, LATIN1)),
            Err(_) => work(Contents(&units.flat_map(u16::to_ne_bytes).collect::<Vec<u8>>(), UTF16)),
        }
    }

    fn of_mutf8<R>(text: Mutf8, work: impl FnOnce(Contents) -> R) -> R {
        if text.as_bytes().is_ascii() {
            work(Contents(text.as_bytes(), LATIN1))
        } else {
            Contents::of_utf16(text.utf16(), work)
        }
    }

    fn of_string<R>(t: &Thread, string: Obj, work: impl FnOnce(Contents) -> R) -> R {
        let mut bytes = SmallVec::<[u8; 128]>::new();
        t.scope(|t| {
            if let Some(value) = string::VALUE.get(t, string) {
                bytes = match value.length() {
                    length @ ..=128 => SmallVec::from_buf_and_len([0; 128], length),
                    length => vec![0; length].into(),
                };
                value.read_elements(0, &mut bytes);
            }
        });
        work(Contents(&bytes, string::CODER.get(t, string)))
    }

    fn to_utf16(&self) -> Vec<u16> {
        match self.1 {
            LATIN1 => self.0.iter().map(|&byte| byte.into()).collect(),
            _ => self.0.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
        }
    }

    fn to_object<'t>(&self, t: &'t Thread) -> JResult<Obj<'t>> {
        let object = allocate::instance(t, string::CLASS.get(t)?)?;
        string::CODER.set(t, object, self.1);
        t.scope(|t| {
            allocate::array_of(t, byte_array_class(t)?, self.0)
                .map(|value| string::VALUE.set(t, object, Some(value)))
        })?;
        Ok(object)
    }
}

pub fn new_string<'t>(t: &'t Thread, text: &str) -> JResult<Obj<'t>> {
    if text.is_ascii() {
        Contents(text.as_bytes(), LATIN1).to_object(t)
    } else {
        Contents::of_utf16(text.encode_utf16(), |contents| contents.to_object(t))
    }
}

pub fn from_mutf8<'t>(t: &'t Thread, text: Mutf8) -> JResult<Obj<'t>> {
    Contents::of_mutf8(text, |contents| contents.to_object(t))
}

pub fn from_utf16<'t>(t: &'t Thread, units: &[u16]) -> JResult<Obj<'t>> {
    Contents::of_utf16(units.iter().copied(), |contents| contents.to_object(t))
}

/// `String.length()`.
pub fn length(t: &Thread, string: Obj) -> usize {
    t.scope(|t| string::VALUE.get(t, string).map_or(0, Obj::length)) >> string::CODER.get(t, string)
}

pub fn to_utf16(t: &Thread, string: Obj) -> Vec<u16> {
    Contents::of_string(t, string, |contents| contents.to_utf16())
}

/// `count` units from `start` on, which must be within the string. The rest of it is not read.
pub fn part_to_utf16(t: &Thread, string: Obj, start: usize, count: usize) -> Vec<u16> {
    let coder = string::CODER.get(t, string);
    let mut bytes = vec![0; count << coder];
    t.scope(|t| string::VALUE.get(t, string).map(|value| value.read_elements(start << coder, &mut bytes)));
    Contents(&bytes, coder).to_utf16()
}

/// The `byte[]` of a string, unless that is in Latin-1.
pub fn utf16_array<'t>(t: &'t Thread, string: Obj) -> Option<Obj<'t>> {
    string::VALUE.get(t, string).filter(|_| string::CODER.get(t, string) == UTF16)
}

pub fn to_mutf8(t: &Thread, string: Obj) -> Mutf8Buf {
    Contents::of_string(t, string, |contents| match contents {
        Contents(bytes, LATIN1) if bytes.is_ascii() && !bytes.contains(&0) => {
            Mutf8Buf::from_bytes(bytes.into())
        }
        _ => Mutf8Buf::from_utf16(contents.to_utf16()),
    })
}

/// A lone surrogate becomes U+FFFD.
pub fn to_string(t: &Thread, string: Obj) -> String {
    Contents::of_string(t, string, |contents| match (str::from_utf8(contents.0), contents.1) {
        (Ok(text), LATIN1) if text.is_ascii() => text.to_owned(),
        _ => String::from_utf16_lossy(&contents.to_utf16()),
    })
}

/// A class's binary name (`java.lang.String`) in internal form (`java/lang/String`).
pub fn to_internal_name(t: &Thread, string: Obj) -> Mutf8Buf {
    let mut bytes = to_mutf8(t, string).into_bytes();
    bytes.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    Mutf8Buf::from_bytes(bytes)
}

/// The interned strings by the hash of their contents.
#[derive(Default)]
struct Table {
    strings: FxHashMap<u64, SmallVec<[WeakGlobal; 1]>>,
    /// How many were alive at the last sweep.
    survivors: usize,
}

impl Table {
    const SMALLEST_SWEEP: usize = 4096;

    fn find<'t>(&self, t: &'t Thread, hash: u64, wanted: &Contents) -> Option<Obj<'t>> {
        let mut strings = self.strings.get(&hash)?.iter().filter_map(|string| string.get(t));
        strings.find(|&string| Contents::of_string(t, string, |own| own.0 == wanted.0 && own.1 == wanted.1))
    }

    fn add(&mut self, t: &Thread, hash: u64, string: Obj) {
        if self.strings.len() > (2 * self.survivors).max(Table::SMALLEST_SWEEP) {
            self.strings.retain(|_, strings| {
                strings.retain(|string| t.scope(|t| string.get(t).is_some()));
                !strings.is_empty()
            });
            self.survivors = self.strings.len();
        }
        let strings = self.strings.entry(hash).or_default();
        strings.retain(|string| string.get(t).is_some());
        strings.push(WeakGlobal::new(t, string));
    }
}

fn intern_contents<'t>(t: &'t Thread, contents: Contents, own: Option<Obj<'t>>) -> JResult<Obj<'t>> {
    let mut hasher = FxHasher::default();
    contents.0.hash(&mut hasher);
    let hash = hasher.finish();
    if let Some(found) = STATE.strings.table.lock().find(t, hash, &contents) {
        return Ok(found);
    }
    let string = own.map_or_else(|| contents.to_object(t), Ok)?;
    let mut table = STATE.strings.table.lock();
    Ok(table.find(t, hash, &contents).unwrap_or_else(|| {
        table.add(t, hash, string);
        string
    }))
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

/// `Class.getName()`, which is interned and kept in the mirror.
pub fn class_name(t: &Thread, class: ClassRef) -> JResult<Obj<'_>> {
    let mirror = class.mirror(t)?;
    if let Some(name) = crate::bind::known::class::NAME.get(t, mirror) {
        return Ok(name);
    }
    let mut bytes = class.name().as_bytes().to_vec();
    bytes.iter_mut().filter(|byte| **byte == b'/').for_each(|byte| *byte = b'.');
    if let Some(suffix) =
        bytes.iter_mut().rfind(|byte| **byte == b'+').filter(|_| class.element().is_hidden())
    {
        *suffix = b'/';
    }
    let name = intern(t, Mutf8::new(&bytes))?;
    crate::bind::known::class::NAME.set(t, mirror, Some(name));
    Ok(name)
}

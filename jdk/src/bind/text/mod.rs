//! `java.lang.String` to and from Rust's forms of text.

mod intern;
mod table;

use std::ops::Range;

use bromo_classfile::{Mutf8, Mutf8Buf};
use bromo_linker::Primitive;
use bromo_runtime::object::allocate;
use bromo_runtime::{ClassRef, JResult, Obj, Thread, pieces};
use smallvec::SmallVec;

use crate::bind::known::string;

pub(super) use intern::InternedStrings;
pub use intern::{intern, intern_str, intern_string};

const LATIN1: i8 = 0;
const UTF16: i8 = 1;

/// The class of `byte[]`.
pub fn byte_array_class(t: &Thread) -> JResult<ClassRef> {
    t.runtime().primitive(Primitive::Byte).array_class(t)
}

/// A string's `value` and `coder`. Equal strings have equal contents, since a string is Latin-1 whenever it can be.
#[derive(PartialEq)]
pub struct Contents<'a> {
    bytes: &'a [u8],
    coder: i8,
}

/// Room for a copy of a string's bytes. Long ones cost nothing until they are written.
fn buffer(size: usize) -> SmallVec<[u8; 128]> {
    match size {
        ..=128 => SmallVec::from_buf_and_len([0; 128], size),
        _ => vec![0; size].into(),
    }
}

impl Contents<'_> {
    /// This may collect. `size` is that of the text behind `units`.
    fn of_utf16<R>(
        t: &Thread,
        size: usize,
        units: impl Iterator<Item = u16> + Clone,
        work: impl FnOnce(Contents) -> R,
    ) -> R {
        let (bytes, coder) = pieces::outside_heap(t, size, || {
            match units.clone().map(u8::try_from).collect::<Result<Vec<u8>, _>>() {
                Ok(bytes) => (bytes, LATIN1),
                Err(_) => (units.flat_map(u16::to_ne_bytes).collect(), UTF16),
            }
        });
        let result = work(Contents { bytes: &bytes, coder });
        pieces::outside_heap(t, size, || drop(bytes));
        result
    }

    /// As [`Contents::of_utf16`], for the same text as `bytes` and as `units`. The two agree on ASCII.
    fn of_encoded<R>(
        t: &Thread,
        bytes: &[u8],
        units: impl Iterator<Item = u16> + Clone,
        work: impl FnOnce(Contents) -> R,
    ) -> R {
        if pieces::outside_heap(t, bytes.len(), || bytes.is_ascii()) {
            work(Contents { bytes, coder: LATIN1 })
        } else {
            Contents::of_utf16(t, bytes.len(), units, work)
        }
    }

    /// This never collects, so it serves under a lock and in a stopped world. See [`read`] for text of any length.
    fn of_string<R>(t: &Thread, string: Obj, work: impl FnOnce(Contents) -> R) -> R {
        let mut bytes = SmallVec::new();
        t.scope(|t| {
            if let Some(value) = string::VALUE.get(t, string) {
                bytes = buffer(value.length());
                value.read_elements(0, &mut bytes);
            }
        });
        work(Contents { bytes: &bytes, coder: string::CODER.get(t, string) })
    }

    /// Some units, which must be within the string. This may collect.
    fn of_part<R>(t: &Thread, string: Obj, units: Range<usize>, work: impl FnOnce(Contents) -> R) -> R {
        let coder = string::CODER.get(t, string);
        let mut bytes = buffer(units.len() << coder);
        t.scope(|t| {
            if let Some(value) = string::VALUE.get(t, string) {
                value.read_in_pieces(t, units.start << coder, &mut bytes);
            }
        });
        let result = work(Contents { bytes: &bytes, coder });
        if bytes.spilled() {
            pieces::outside_heap(t, bytes.len(), || drop(bytes));
        }
        result
    }

    pub fn to_mutf8(&self) -> Mutf8Buf {
        match *self {
            Contents { bytes, coder: LATIN1 } if bytes.is_ascii() && !bytes.contains(&0) => {
                Mutf8Buf::from_bytes(bytes.into())
            }
            _ => Mutf8Buf::from_utf16(self.to_utf16()),
        }
    }

    pub fn to_utf16(&self) -> Vec<u16> {
        match self.coder {
            LATIN1 => self.bytes.iter().map(|&byte| byte.into()).collect(),
            _ => self.bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
        }
    }

    fn to_object<'t>(&self, t: &'t Thread) -> JResult<Obj<'t>> {
        let object = allocate::instance(t, string::CLASS.get(t)?)?;
        string::CODER.set(t, object, self.coder);
        t.scope(|t| -> JResult<()> {
            let value = allocate::array_of(t, byte_array_class(t)?, self.bytes)?;
            string::VALUE.set(t, object, Some(value));
            Ok(())
        })?;
        Ok(object)
    }
}

pub fn new_string<'t>(t: &'t Thread, text: &str) -> JResult<Obj<'t>> {
    Contents::of_encoded(t, text.as_bytes(), text.encode_utf16(), |contents| contents.to_object(t))
}

pub fn from_mutf8<'t>(t: &'t Thread, text: Mutf8) -> JResult<Obj<'t>> {
    Contents::of_encoded(t, text.as_bytes(), text.utf16(), |contents| contents.to_object(t))
}

pub fn from_utf16<'t>(t: &'t Thread, units: &[u16]) -> JResult<Obj<'t>> {
    Contents::of_utf16(t, size_of_val(units), units.iter().copied(), |contents| contents.to_object(t))
}

/// `String.length()`.
pub fn length(t: &Thread, string: Obj) -> usize {
    t.scope(|t| string::VALUE.get(t, string).map_or(0, Obj::length)) >> string::CODER.get(t, string)
}

pub fn to_utf16(t: &Thread, string: Obj) -> Vec<u16> {
    Contents::of_string(t, string, |contents| contents.to_utf16())
}

/// Gives `work` a copy of some units, which must be within the string. Collections go on if they are many, so `work` must
/// touch neither a handle nor the heap.
pub fn read<R>(t: &Thread, string: Obj, units: Range<usize>, work: impl FnOnce(Contents) -> R) -> R {
    Contents::of_part(t, string, units, |contents| {
        pieces::outside_heap(t, contents.bytes.len(), || work(contents))
    })
}

/// The `byte[]` of a string, unless that is in Latin-1.
pub fn utf16_array<'t>(t: &'t Thread, string: Obj) -> Option<Obj<'t>> {
    if string::CODER.get(t, string) == UTF16 { string::VALUE.get(t, string) } else { None }
}

pub fn to_mutf8(t: &Thread, string: Obj) -> Mutf8Buf {
    Contents::of_string(t, string, |contents| contents.to_mutf8())
}

/// A lone surrogate becomes U+FFFD.
pub fn to_string(t: &Thread, string: Obj) -> String {
    Contents::of_string(t, string, |contents| match (str::from_utf8(contents.bytes), contents.coder) {
        (Ok(text), LATIN1) if text.is_ascii() => text.to_owned(),
        _ => String::from_utf16_lossy(&contents.to_utf16()),
    })
}

/// A class's binary name (`java.lang.String`) in internal form (`java/lang/String`).
pub fn to_internal_name(t: &Thread, string: Obj) -> Mutf8Buf {
    let mut bytes = to_mutf8(t, string).into_bytes();
    for byte in bytes.iter_mut().filter(|byte| **byte == b'.') {
        *byte = b'/';
    }
    Mutf8Buf::from_bytes(bytes)
}

/// `Class.getName()`, which is interned and kept in the mirror.
pub fn class_name(t: &Thread, class: ClassRef) -> JResult<Obj<'_>> {
    let mirror = class.mirror(t)?;
    if let Some(name) = crate::bind::known::class::NAME.get(t, mirror) {
        return Ok(name);
    }
    let mut bytes = class.name().as_bytes().to_vec();
    for byte in bytes.iter_mut().filter(|byte| **byte == b'/') {
        *byte = b'.';
    }
    // A hidden class is `Name+0x1` in internal form, and `Name/0x1` here.
    if class.element().is_hidden()
        && let Some(suffix) = bytes.iter_mut().rfind(|byte| **byte == b'+')
    {
        *suffix = b'/';
    }
    let name = intern(t, Mutf8::new(&bytes))?;
    crate::bind::known::class::NAME.set(t, mirror, Some(name));
    Ok(name)
}

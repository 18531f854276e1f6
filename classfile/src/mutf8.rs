//! Modified UTF-8 (JVMS 4.4.7).

use std::borrow::{Borrow, Cow};
use std::fmt;

/// A borrowed string in modified UTF-8 (JVMS 4.4.7).
///
/// Unlike `str` it can hold any Java string, lone surrogates included. It compares and hashes as its bytes,
/// which need not be [valid](Self::is_valid).
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mutf8<'a>(&'a [u8]);

impl<'a> Mutf8<'a> {
    /// Wraps bytes without checking them.
    #[inline]
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The encoded bytes.
    #[inline]
    pub const fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The length in bytes.
    #[inline]
    pub const fn len(self) -> usize {
        self.0.len()
    }

    /// Whether the string is empty.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The string's Java `char`s. Each malformed byte gives U+FFFD.
    #[inline]
    pub fn utf16(self) -> Utf16Units<'a> {
        Utf16Units(self.0)
    }

    /// Whether the bytes are well formed, with each character in its one proper encoding.
    #[inline]
    pub fn is_valid(self) -> bool {
        is_plain(self.0) || self.all_units(|unit, len| len == encoded_len(unit))
    }

    /// Whether the bytes are well formed, allowing the overlong encodings of old compilers.
    pub fn is_decodable(self) -> bool {
        is_plain(self.0) || self.all_units(|_, _| true)
    }

    #[cold]
    fn all_units(self, accept: impl Fn(u16, usize) -> bool) -> bool {
        let mut rest = self.0;
        while let Some((_, len)) = first_unit(rest).filter(|&(unit, len)| accept(unit, len)) {
            rest = &rest[len..];
        }
        rest.is_empty()
    }

    /// The string as Rust text, with U+FFFD for each lone surrogate or malformed byte.
    pub fn to_str_lossy(self) -> Cow<'a, str> {
        match std::str::from_utf8(self.0) {
            Ok(text) if is_same_encoded(text) => Cow::Borrowed(text),
            _ => char::decode_utf16(self.utf16()).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect(),
        }
    }

    /// An owned copy.
    pub fn to_buf(self) -> Mutf8Buf {
        Mutf8Buf(self.0.to_vec())
    }
}

/// Whether every byte is ASCII and none is zero. Overlapping reads spare short strings a loop over their tails.
#[inline]
fn is_plain(bytes: &[u8]) -> bool {
    #[inline(always)]
    fn all<const N: usize>(chunk: &[u8; N]) -> bool {
        // Without an early exit this is vectorised.
        chunk.iter().fold(true, |plain, &byte| plain & (byte as i8 > 0))
    }
    if let Some(last) = bytes.last_chunk::<16>() {
        bytes.as_chunks::<16>().0.iter().fold(all(last), |plain, chunk| plain & all(chunk))
    } else if let Some(last) = bytes.len().checked_sub(4) {
        let word =
            |at: usize| bytes[at.min(last)..].first_chunk().map_or(0, |word| u32::from_ne_bytes(*word));
        // Subtracting one sets the top bit of a zero byte.
        let bits = [0, 4, 8, 12]
            .map(word)
            .into_iter()
            .fold(0, |bits, word| bits | word | word.wrapping_sub(0x0101_0101));
        bits & 0x8080_8080 == 0
    } else {
        bytes.is_empty() || all(&[bytes[0], bytes[bytes.len() / 2], bytes[bytes.len() - 1]])
    }
}

/// Whether UTF-8 and modified UTF-8 agree on `text`: they differ on NUL and beyond U+FFFF.
#[inline]
fn is_same_encoded(text: &str) -> bool {
    is_plain(text.as_bytes()) || text.bytes().all(|byte| byte != 0 && byte < 0xf0)
}

fn encoded_len(unit: u16) -> usize {
    match unit {
        1..0x80 => 1,
        0 | 0x80..0x800 => 2,
        _ => 3,
    }
}

/// The first UTF-16 unit and the number of bytes that encode it.
#[inline]
fn first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let bits = |byte: u8, mask: u8| u16::from(byte & mask);
    match *bytes {
        [a @ 1..0x80, ..] => Some((a.into(), 1)),
        [a @ 0xc0..0xe0, b @ 0x80..0xc0, ..] => Some((bits(a, 0x1f) << 6 | bits(b, 0x3f), 2)),
        [a @ 0xe0..0xf0, b @ 0x80..0xc0, c @ 0x80..0xc0, ..] => {
            Some((bits(a, 0x0f) << 12 | bits(b, 0x3f) << 6 | bits(c, 0x3f), 3))
        }
        _ => None,
    }
}

/// The UTF-16 units of a [`Mutf8`].
#[derive(Clone, Debug)]
pub struct Utf16Units<'a>(&'a [u8]);

impl Iterator for Utf16Units<'_> {
    type Item = u16;

    #[inline]
    fn next(&mut self) -> Option<u16> {
        let (unit, len) = first_unit(self.0).unwrap_or((0xfffd, 1));
        self.0 = self.0.get(len..)?;
        Some(unit)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len().div_ceil(3), Some(self.0.len()))
    }
}

impl PartialEq<str> for Mutf8<'_> {
    #[inline]
    fn eq(&self, text: &str) -> bool {
        // Where the two encodings differ, the modified one is longer.
        if self.len() <= text.len() {
            self.0 == text.as_bytes() && is_same_encoded(text)
        } else {
            !is_same_encoded(text) && self.0 == Mutf8Buf::from(text).0
        }
    }
}

impl PartialEq<&str> for Mutf8<'_> {
    #[inline]
    fn eq(&self, text: &&str) -> bool {
        *self == **text
    }
}

impl fmt::Display for Mutf8<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_str_lossy())
    }
}

impl fmt::Debug for Mutf8<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_str_lossy(), f)
    }
}

impl AsRef<[u8]> for Mutf8<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

/// An owned string in modified UTF-8. As a map's key it can be looked up by `&[u8]`.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Mutf8Buf(Vec<u8>);

impl Mutf8Buf {
    /// Encodes Java `char`s.
    pub fn from_utf16(units: impl IntoIterator<Item = u16>) -> Self {
        let units = units.into_iter();
        let mut bytes = Vec::with_capacity(units.size_hint().0);
        let tail = |bits: u16| 0x80 | (bits & 0x3f) as u8;
        for unit in units {
            match encoded_len(unit) {
                1 => bytes.push(unit as u8),
                2 => bytes.extend([0xc0 | (unit >> 6) as u8, tail(unit)]),
                _ => bytes.extend([0xe0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
            }
        }
        Self(bytes)
    }

    /// Wraps encoded bytes without checking them.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// Borrows the string.
    #[inline]
    pub fn as_mutf8(&self) -> Mutf8<'_> {
        Mutf8(&self.0)
    }

    /// The encoded bytes.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Gives up the encoded bytes.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }
}

impl From<&str> for Mutf8Buf {
    fn from(text: &str) -> Self {
        if is_same_encoded(text) { Self(text.into()) } else { Self::from_utf16(text.encode_utf16()) }
    }
}

impl From<&String> for Mutf8Buf {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Mutf8Buf {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Mutf8<'_>> for Mutf8Buf {
    fn from(text: Mutf8<'_>) -> Self {
        text.to_buf()
    }
}

impl Borrow<[u8]> for Mutf8Buf {
    fn borrow(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Mutf8Buf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.as_mutf8(), f)
    }
}

impl fmt::Debug for Mutf8Buf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.as_mutf8(), f)
    }
}

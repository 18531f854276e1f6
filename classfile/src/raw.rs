//! Attributes that are not decoded yet (JVMS 4.7).

use std::fmt;

use crate::wire::{Parse, Parsed, fail, finish, offset_in, reading, take, whole};
use crate::{Mutf8, Pool, Result, Utf8Index};

/// An attribute that the specification defines, and that can be decoded on its own. This trait is sealed.
pub trait StandardAttribute<'a>: ParseBody<'a> {
    /// The attribute's name in a class file.
    const NAME: &'static str;
}

pub trait ParseBody<'a>: Sized {
    fn parse_body(input: &'a [u8], pool: Pool<'a>) -> Parsed<'a, Self>;
}

/// An attribute's name and undecoded contents.
#[derive(Clone, Copy)]
pub struct RawAttribute<'a> {
    /// The name.
    pub name: Mutf8<'a>,
    /// The name's index.
    pub name_index: Utf8Index,
    /// The contents, after the name and the length.
    pub bytes: &'a [u8],
    pool: Pool<'a>,
}

impl<'a> RawAttribute<'a> {
    /// Where the contents start in the class file.
    pub fn offset(&self) -> usize {
        offset_in(self.pool.file, self.bytes)
    }

    /// Decodes the contents as a `T`, whatever the name. They must have just the length that a `T` needs.
    pub fn decode<T: StandardAttribute<'a>>(&self) -> Result<T> {
        Ok(finish(self.pool.file, reading(T::NAME, whole(T::parse_body(self.bytes, self.pool))))?.1)
    }

    /// Like `decode`, but ignores what follows the `T`.
    pub(crate) fn decode_start<T: StandardAttribute<'a>>(&self) -> Result<T> {
        Ok(finish(self.pool.file, reading(T::NAME, T::parse_body(self.bytes, self.pool)))?.1)
    }

    #[inline(always)]
    fn parse(input: &'a [u8], pool: Pool<'a>) -> Parsed<'a, Self> {
        let (rest, (name_index, bytes)) = parse_envelope(input)?;
        let name = pool.utf8(name_index).map_err(|error| fail(input, error.within("an attribute's name")))?;
        Ok((rest, Self { name, name_index, bytes, pool }))
    }
}

impl fmt::Debug for RawAttribute<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.name, self.bytes.len())
    }
}

/// Parses an `attribute_info` into its name and contents.
#[inline]
pub(crate) fn parse_envelope(input: &[u8]) -> Parsed<'_, (Utf8Index, &[u8])> {
    let (input, name) = Utf8Index::parse(input)?;
    let (input, len) = u32::parse(input)?;
    let (input, bytes) = take(input, len as usize)?;
    Ok((input, (name, bytes)))
}

/// An iterator over the attributes of a class, field, method, `Code` or record component.
///
/// Their names and lengths were checked when the owner was parsed.
#[derive(Clone)]
pub struct RawAttributes<'a> {
    pub(crate) pool: Pool<'a>,
    /// The attributes that are left, without their count.
    pub(crate) bytes: &'a [u8],
}

impl<'a> RawAttributes<'a> {
    /// The first attribute with this name.
    #[inline]
    pub fn by_name(&self, name: &str) -> Option<RawAttribute<'a>> {
        self.clone().find(|attribute| attribute.name == name)
    }

    /// Decodes the first attribute of type `T`, if there is one.
    pub fn get<T: StandardAttribute<'a>>(&self) -> Result<Option<T>> {
        self.clone().find(|raw| raw.name.as_bytes() == T::NAME.as_bytes()).map(|raw| raw.decode()).transpose()
    }

    /// Decodes each attribute of type `T`. The debugging tables of a `Code` may come in several parts.
    pub fn get_all<T: StandardAttribute<'a>>(&self) -> impl Iterator<Item = Result<T>> + use<'a, T> {
        self.clone().filter(|raw| raw.name.as_bytes() == T::NAME.as_bytes()).map(|raw| raw.decode())
    }

    /// Parses a count and that many attributes.
    #[inline]
    pub(crate) fn parse(input: &'a [u8], pool: Pool<'a>) -> Parsed<'a, Self> {
        let (first, count) = u16::parse(input)?;
        let mut rest = first;
        for _ in 0..count {
            rest = reading("an attribute", RawAttribute::parse(rest, pool))?.0;
        }
        Ok((rest, Self { pool, bytes: &first[..first.len() - rest.len()] }))
    }
}

impl<'a> Iterator for RawAttributes<'a> {
    type Item = RawAttribute<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<RawAttribute<'a>> {
        if self.bytes.is_empty() {
            return None;
        }
        let (rest, attribute) = RawAttribute::parse(self.bytes, self.pool).ok()?;
        self.bytes = rest;
        Some(attribute)
    }
}

impl fmt::Debug for RawAttributes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

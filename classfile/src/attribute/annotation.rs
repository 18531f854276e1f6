//! Annotations and their values (JVMS 4.7.16).

use nom::Parser;

use crate::wire::{Emit, Parse, Parsed, emit, fail, list};
use crate::{ConstantIndex, ErrorKind, Result, Utf8Index};

/// How deep element values may lie within one another. Nothing else in a class file nests without bound.
pub const MAX_NESTING: usize = 64;

/// An annotation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Annotation {
    /// The annotation interface's field descriptor.
    pub descriptor: Utf8Index,
    /// The elements that are given.
    pub elements: Vec<ElementValuePair>,
}

/// An element of an [`Annotation`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ElementValuePair {
    /// The name.
    pub name: Utf8Index,
    /// The value.
    pub value: ElementValue,
}

/// The value of an annotation's element (JVMS 4.7.16.1).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ElementValue {
    /// A primitive value.
    Constant(ConstantTag, ConstantIndex),
    /// A string.
    String(Utf8Index),
    /// An enum constant.
    Enum {
        /// The enum class's field descriptor.
        descriptor: Utf8Index,
        /// The constant's name.
        name: Utf8Index,
    },
    /// A class literal, as a return descriptor.
    Class(Utf8Index),
    /// A nested annotation.
    Annotation(Annotation),
    /// An array.
    Array(Vec<ElementValue>),
}

/// The type of a primitive [`ElementValue`]. `as u8` gives its tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ConstantTag {
    /// `boolean`, in a `CONSTANT_Integer`.
    Boolean = b'Z',
    /// `byte`, in a `CONSTANT_Integer`.
    Byte = b'B',
    /// `char`, in a `CONSTANT_Integer`.
    Char = b'C',
    /// `short`, in a `CONSTANT_Integer`.
    Short = b'S',
    /// `int`.
    Int = b'I',
    /// `long`.
    Long = b'J',
    /// `float`.
    Float = b'F',
    /// `double`.
    Double = b'D',
}

fn annotation(input: &[u8], depth: usize) -> Parsed<'_, Annotation> {
    let (input, descriptor) = Utf8Index::parse(input)?;
    let (input, elements) = list(input, |input| {
        let (input, name) = Utf8Index::parse(input)?;
        let (input, value) = element_value(input, depth)?;
        Ok((input, ElementValuePair { name, value }))
    })?;
    Ok((input, Annotation { descriptor, elements }))
}

fn element_value(start: &[u8], depth: usize) -> Parsed<'_, ElementValue> {
    use ConstantTag::*;
    if depth == MAX_NESTING {
        return Err(fail(start, ErrorKind::TooDeep));
    }
    let (input, tag) = u8::parse(start)?;
    match tag {
        b's' => Utf8Index::parse.map(ElementValue::String).parse(input),
        b'e' => (Utf8Index::parse, Utf8Index::parse)
            .map(|(descriptor, name)| ElementValue::Enum { descriptor, name })
            .parse(input),
        b'c' => Utf8Index::parse.map(ElementValue::Class).parse(input),
        b'@' => annotation(input, depth + 1).map(|(rest, nested)| (rest, ElementValue::Annotation(nested))),
        b'[' => list(input, |input| element_value(input, depth + 1))
            .map(|(rest, values)| (rest, ElementValue::Array(values))),
        _ => {
            let mut types = [Boolean, Byte, Char, Short, Int, Long, Float, Double].into_iter();
            let tag =
                types.find(|&known| known as u8 == tag).ok_or_else(|| fail(start, ErrorKind::BadTag(tag)))?;
            ConstantIndex::parse.map(|index| ElementValue::Constant(tag, index)).parse(input)
        }
    }
}

impl<'a> Parse<'a> for Annotation {
    fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        annotation(input, 0)
    }
}

impl<'a> Parse<'a> for ElementValue {
    fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        element_value(input, 0)
    }
}

impl Emit for Annotation {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        emit!(out, self.descriptor, self.elements)
    }
}

impl Emit for ElementValuePair {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        emit!(out, self.name, self.value)
    }
}

impl Emit for ElementValue {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Constant(tag, index) => emit!(out, *tag as u8, index),
            Self::String(text) => emit!(out, b's', text),
            Self::Enum { descriptor, name } => emit!(out, b'e', descriptor, name),
            Self::Class(descriptor) => emit!(out, b'c', descriptor),
            Self::Annotation(nested) => emit!(out, b'@', nested),
            Self::Array(values) => emit!(out, b'[', values),
        }
    }
}

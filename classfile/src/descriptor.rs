//! Field and method descriptors (JVMS 4.3).

use std::fmt;

use smallvec::SmallVec;

use crate::{ErrorKind, Mutf8, Result};

/// A computational type (JVMS 2.11.1): what a local variable or an operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `int`, and also `boolean`, `byte`, `char` and `short`.
    Int,
    /// `long`.
    Long,
    /// `float`.
    Float,
    /// `double`.
    Double,
    /// A reference. `astore` also takes a return address.
    Reference,
}

impl Kind {
    /// The slots that a value takes: two for `long` and `double`, otherwise one.
    #[inline]
    pub const fn slots(self) -> u16 {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

/// The type of a field, parameter or result (JVMS 4.3.2). It displays as its descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldType<'a> {
    /// `Z`.
    Boolean,
    /// `B`.
    Byte,
    /// `C`.
    Char,
    /// `S`.
    Short,
    /// `I`.
    Int,
    /// `J`.
    Long,
    /// `F`.
    Float,
    /// `D`.
    Double,
    /// A class or interface, by its name: `java/lang/String`.
    Object(Mutf8<'a>),
    /// An array, by its whole descriptor, which is also its class's name: `[[I`.
    Array(Mutf8<'a>),
}

impl<'a> FieldType<'a> {
    /// Parses a field descriptor. The characters of class names are left to the format check.
    pub fn parse(descriptor: Mutf8<'a>) -> Result<Self> {
        match Self::split_first(descriptor.as_bytes()) {
            Some((parsed, [])) => Ok(parsed),
            _ => Err(ErrorKind::BadDescriptor(descriptor.to_buf()).into()),
        }
    }

    #[inline(always)]
    pub(crate) fn split_first(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let dimensions = bytes.iter().position(|&byte| byte != b'[')?;
        let mut rest = &bytes[dimensions + 1..];
        let element = match bytes[dimensions] {
            b'Z' => Self::Boolean,
            b'B' => Self::Byte,
            b'C' => Self::Char,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'L' => {
                let len = name_length(rest).filter(|&len| len > 0)?;
                let name = Mutf8::new(&rest[..len]);
                rest = &rest[len + 1..];
                Self::Object(name)
            }
            _ => return None,
        };
        match dimensions {
            0 => Some((element, rest)),
            1..=255 => Some((Self::Array(Mutf8::new(&bytes[..bytes.len() - rest.len()])), rest)),
            _ => None,
        }
    }

    /// The computational type.
    #[inline]
    pub const fn kind(self) -> Kind {
        match self {
            Self::Boolean | Self::Byte | Self::Char | Self::Short | Self::Int => Kind::Int,
            Self::Long => Kind::Long,
            Self::Float => Kind::Float,
            Self::Double => Kind::Double,
            Self::Object(_) | Self::Array(_) => Kind::Reference,
        }
    }

    /// The slots that a value takes: two for `long` and `double`, otherwise one.
    #[inline]
    pub const fn slots(self) -> u16 {
        self.kind().slots()
    }

    /// For a reference type, its name as a `CONSTANT_Class` would have it.
    #[inline]
    pub const fn class_name(self) -> Option<Mutf8<'a>> {
        match self {
            Self::Object(name) | Self::Array(name) => Some(name),
            _ => None,
        }
    }

    /// The number of array dimensions; zero if this is not an array.
    pub fn dimensions(self) -> usize {
        let Self::Array(name) = self else { return 0 };
        name.as_bytes().iter().take_while(|&&byte| byte == b'[').count()
    }

    /// For an array, the type with one dimension less.
    pub fn component(self) -> Option<Self> {
        let Self::Array(name) = self else { return None };
        Some(Self::split_first(name.as_bytes().get(1..)?)?.0)
    }

    /// Its name as source code has it: `java.lang.String[]`, `int`.
    pub fn java_name(self) -> String {
        let element = match self.element() {
            Self::Boolean => "boolean",
            Self::Byte => "byte",
            Self::Char => "char",
            Self::Short => "short",
            Self::Int => "int",
            Self::Long => "long",
            Self::Float => "float",
            Self::Double => "double",
            Self::Object(name) | Self::Array(name) => &name.to_str_lossy().replace('/', "."),
        };
        element.to_owned() + &"[]".repeat(self.dimensions())
    }

    /// The type with all its dimensions taken off.
    pub fn element(self) -> Self {
        let Self::Array(name) = self else { return self };
        Self::split_first(&name.as_bytes()[self.dimensions()..]).map_or(self, |(element, _)| element)
    }
}

/// Where the first semicolon is. Names are too short for `memchr` to pay, and too long to go by bytes.
#[inline(always)]
fn name_length(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = bytes.as_chunks();
    for (index, &word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(word) ^ (ONES * u64::from(b';'));
        let zeros = word.wrapping_sub(ONES) & !word & ONES << 7;
        if zeros != 0 {
            return Some(8 * index + zeros.trailing_zeros() as usize / 8);
        }
    }
    tail.iter().position(|&byte| byte == b';').map(|at| 8 * words.len() + at)
}

impl fmt::Display for FieldType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Boolean => "Z",
            Self::Byte => "B",
            Self::Char => "C",
            Self::Short => "S",
            Self::Int => "I",
            Self::Long => "J",
            Self::Float => "F",
            Self::Double => "D",
            Self::Object(name) => return write!(f, "L{name};"),
            Self::Array(descriptor) => return write!(f, "{descriptor}"),
        })
    }
}

/// A method's parameter and return types (JVMS 4.3.3). It displays as its descriptor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MethodDescriptor<'a> {
    parameters: SmallVec<[FieldType<'a>; 6]>,
    return_type: Option<FieldType<'a>>,
    parameter_slots: u16,
}

impl<'a> MethodDescriptor<'a> {
    /// Parses a method descriptor. The limit of 255 slots is left to the format check.
    #[inline]
    pub fn parse(descriptor: Mutf8<'a>) -> Result<Self> {
        Self::recognise(descriptor.as_bytes())
            .ok_or_else(|| ErrorKind::BadDescriptor(descriptor.to_buf()).into())
    }

    #[inline(always)]
    fn recognise(bytes: &'a [u8]) -> Option<Self> {
        let (b'(', mut rest) = bytes.split_first()? else { return None };
        let (mut parameters, mut parameter_slots) = (SmallVec::new(), 0u16);
        while let Some((parameter, after)) = FieldType::split_first(rest) {
            parameters.push(parameter);
            parameter_slots = parameter_slots.checked_add(parameter.slots())?;
            rest = after;
        }
        let return_type = match rest {
            b")V" => None,
            [b')', rest @ ..] => Some(FieldType::split_first(rest).filter(|(_, after)| after.is_empty())?.0),
            _ => return None,
        };
        Some(Self { parameters, return_type, parameter_slots })
    }

    /// The parameters, without the receiver.
    #[inline]
    pub fn parameters(&self) -> &[FieldType<'a>] {
        &self.parameters
    }

    /// The return type; `None` for `void`.
    #[inline]
    pub fn return_type(&self) -> Option<FieldType<'a>> {
        self.return_type
    }

    /// The slots that the parameters take, without the receiver.
    #[inline]
    pub fn parameter_slots(&self) -> u16 {
        self.parameter_slots
    }

    /// The slots that the result takes.
    #[inline]
    pub fn return_slots(&self) -> u16 {
        self.return_type.map_or(0, FieldType::slots)
    }
}

impl fmt::Display for MethodDescriptor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(")?;
        self.parameters.iter().try_for_each(|parameter| write!(f, "{parameter}"))?;
        match self.return_type {
            Some(result) => write!(f, "){result}"),
            None => f.write_str(")V"),
        }
    }
}

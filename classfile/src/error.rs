//! The crate's one error type.

use std::fmt;

use crate::{Mutf8Buf, Opcode, Version};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is wrong with a class file, and where. It is one pointer wide.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    offset: Option<usize>,
    context: Option<&'static str>,
}

/// The cause of an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file, attribute or code ends too early.
    Truncated,
    /// Bytes are left over after the class or the attribute.
    TrailingBytes,
    /// The file starts with this instead of `0xCAFEBABE`.
    BadMagic(u32),
    /// The version is not one of those that the format check knows.
    UnsupportedVersion(Version),
    /// A tag has no meaning at its place.
    BadTag(u8),
    /// A constant pool index is out of range or names the wrong kind of constant.
    BadIndex {
        /// The index.
        index: u16,
        /// What it should have named.
        expected: &'static str,
    },
    /// A field or method descriptor is malformed.
    BadDescriptor(Mutf8Buf),
    /// The opcode is not an instruction, or cannot follow `wide`.
    BadOpcode(Opcode),
    /// An instruction's operand is impossible, for the given reason.
    BadOperand(&'static str),
    /// Annotation values are nested too deeply.
    TooDeep,
    /// The named part is too large for the format to express.
    TooLarge(&'static str),
    /// The described rule of the format is broken.
    Invalid(String),
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The offset from the start of the class file, unless the failed call was given no place in one.
    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }

    /// The innermost structure that was being read.
    pub fn context(&self) -> Option<&'static str> {
        self.0.context
    }

    /// Sets the offset, unless a more precise one is known.
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// Sets the context, unless a more precise one is known.
    pub(crate) fn within(mut self, context: &'static str) -> Self {
        self.0.context.get_or_insert(context);
        self
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Details { kind, offset: None, context: None }))
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated => f.write_str("truncated class file"),
            Self::TrailingBytes => f.write_str("extra bytes at the end"),
            Self::BadMagic(magic) => write!(f, "not a class file: the magic number is {magic:#010x}"),
            Self::UnsupportedVersion(version) => write!(f, "unsupported class file version {version}"),
            Self::BadTag(tag) => write!(f, "unknown tag {tag}"),
            Self::BadIndex { index, expected } => write!(f, "constant pool index {index} is not {expected}"),
            Self::BadDescriptor(text) => write!(f, "illegal descriptor {text:?}"),
            Self::BadOpcode(opcode) => write!(f, "illegal opcode {opcode}"),
            Self::BadOperand(reason) => f.write_str(reason),
            Self::TooDeep => f.write_str("annotation values are nested too deeply"),
            Self::TooLarge(what) => write!(f, "{what} is too large for a class file"),
            Self::Invalid(rule) => f.write_str(rule),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind())?;
        match (self.context(), self.offset()) {
            (Some(context), Some(offset)) => write!(f, " (reading {context} at byte {offset})"),
            (Some(context), None) => write!(f, " (reading {context})"),
            (None, Some(offset)) => write!(f, " (at byte {offset})"),
            (None, None) => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

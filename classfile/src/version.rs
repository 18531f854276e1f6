//! The magic number and the version (JVMS 4.1).

use std::fmt;

use nom::Parser;

use crate::wire::{Parse, Parsed, fail, finish, reading};
use crate::{ErrorKind, Result};

pub(crate) const MAGIC: u32 = 0xcafe_babe;

/// A class file's version. From Java 5 on, the major version is the release plus 44.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    /// The major version.
    pub major: u16,
    /// The minor version.
    pub minor: u16,
}

impl Version {
    /// Makes a version.
    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor }
    }

    /// Reads only the magic number and the version, so that a class that is too new can be refused as such
    /// before anything in it is misunderstood.
    pub fn of(bytes: &[u8]) -> Result<Self> {
        Ok(finish(bytes, Self::parse_header(bytes))?.1)
    }

    /// Whether the class depends on its release's preview features.
    pub const fn is_preview(self) -> bool {
        self.major >= 56 && self.minor == 0xffff
    }

    pub(crate) fn parse_header(input: &[u8]) -> Parsed<'_, Self> {
        let (rest, magic) = reading("the magic number", u32::parse(input))?;
        if magic != MAGIC {
            return Err(fail(input, ErrorKind::BadMagic(magic)));
        }
        let (rest, (minor, major)) = reading("the version", (u16::parse, u16::parse).parse(rest))?;
        Ok((rest, Self { major, minor }))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

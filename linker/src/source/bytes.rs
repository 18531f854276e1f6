//! Shared, immutable bytes.

use std::fs::File;
use std::io::Read;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use memmap2::Mmap;

/// The most that a class file may have.
pub(super) const LARGEST: u64 = 64 << 20;

/// The bytes of a class file or other resource. Cloning copies none of them.
#[derive(Clone)]
pub struct ClassBytes {
    store: Store,
    range: Range<usize>,
}

#[derive(Clone)]
enum Store {
    Owned(Arc<[u8]>),
    Mapped(Arc<Mmap>),
}

impl ClassBytes {
    /// Reads a class file. One of more than 64 MB is an error.
    pub fn read(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        Self::read_at_most(LARGEST, size, file)
    }

    /// `size` is only a hint: a damaged archive may claim anything, and a pipe says nothing.
    pub(super) fn read_at_most(limit: u64, size: u64, input: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::with_capacity(size.min(1 << 20) as usize);
        if size > limit || input.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
            let message = format!("it is larger than the limit of {} MB", limit >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(bytes.into())
    }

    #[allow(unsafe_code)]
    pub(crate) fn map(file: &File) -> io::Result<Self> {
        // SAFETY: only a JDK's image is mapped. Installers replace that file and never write into it,
        // which every JVM relies on.
        let mapping = unsafe { Mmap::map(file) }?;
        Ok(Self { range: 0..mapping.len(), store: Store::Mapped(Arc::new(mapping)) })
    }

    pub(crate) fn is_mapped(&self) -> bool {
        matches!(self.store, Store::Mapped(_))
    }

    /// A part of these bytes that shares their storage, or `None` if `range` is out of bounds.
    pub fn slice(&self, range: Range<usize>) -> Option<Self> {
        self.get(range.clone())?;
        let start = self.range.start;
        Some(Self { store: self.store.clone(), range: start + range.start..start + range.end })
    }
}

impl Deref for ClassBytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        let all: &[u8] = match &self.store {
            Store::Owned(bytes) => bytes,
            Store::Mapped(mapping) => mapping,
        };
        &all[self.range.clone()]
    }
}

impl AsRef<[u8]> for ClassBytes {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl From<Vec<u8>> for ClassBytes {
    fn from(bytes: Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

impl From<&[u8]> for ClassBytes {
    fn from(bytes: &[u8]) -> Self {
        Self { range: 0..bytes.len(), store: Store::Owned(bytes.into()) }
    }
}

impl fmt::Debug for ClassBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ClassBytes({} bytes)", self.range.len())
    }
}

//! Tables of fixed-size rows, left in the file's bytes.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use crate::Result;
use crate::wire::{Emit, Fixed, Parse, Parsed, emit_len, take};

/// What a [`Table`] can hold. This trait is sealed.
pub trait Row: Fixed {}

/// A list of small values that borrows the file's bytes, so reading one allocates nothing.
///
/// Its length was checked when it was parsed: no access can fail. Make a new one with `collect`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Table<'a, T> {
    bytes: Cow<'a, [u8]>,
    row: PhantomData<T>,
}

impl<'a, T: Row> Table<'a, T> {
    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len() / T::SIZE
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The row at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Option<T> {
        self.iter().nth(index)
    }

    /// The rows in order.
    #[inline]
    pub fn iter(&self) -> Rows<'_, T> {
        Table { bytes: Cow::Borrowed(&*self.bytes), row: PhantomData }.into_iter()
    }

    /// A copy of the rows.
    pub fn to_vec(&self) -> Vec<T> {
        self.iter().collect()
    }

    /// Appends a row, first copying the table if it is borrowed.
    pub fn push(&mut self, row: T) {
        row.put(self.bytes.to_mut());
    }

    /// Parses a table whose count is an `N`.
    #[inline]
    pub(crate) fn parse_counted<N: Fixed + Into<usize>>(input: &'a [u8]) -> Parsed<'a, Self> {
        let (input, count) = N::parse(input)?;
        let (input, bytes) = take(input, count.into() * T::SIZE)?;
        Ok((input, Self { bytes: Cow::Borrowed(bytes), row: PhantomData }))
    }

    pub(crate) fn emit_counted<N: Fixed + TryFrom<usize>>(&self, out: &mut Vec<u8>) -> Result<()> {
        emit_len::<N>(self.len(), "a table", out)?;
        out.extend_from_slice(&self.bytes);
        Ok(())
    }
}

impl<'a, T: Row> Parse<'a> for Table<'a, T> {
    #[inline]
    fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        Self::parse_counted::<u16>(input)
    }
}

impl<T: Row> Emit for Table<'_, T> {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        self.emit_counted::<u16>(out)
    }
}

impl<T> Default for Table<'_, T> {
    fn default() -> Self {
        Self { bytes: Cow::Borrowed(&[]), row: PhantomData }
    }
}

impl<T: Row> FromIterator<T> for Table<'_, T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        let mut table = Self::default();
        for row in rows {
            table.push(row);
        }
        table
    }
}

impl<T: Row + fmt::Debug> fmt::Debug for Table<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}

impl<'a, T: Row> IntoIterator for Table<'a, T> {
    type Item = T;
    type IntoIter = Rows<'a, T>;

    #[inline]
    fn into_iter(self) -> Rows<'a, T> {
        Rows { left: 0..self.len(), table: self }
    }
}

impl<'t, T: Row> IntoIterator for &'t Table<'_, T> {
    type Item = T;
    type IntoIter = Rows<'t, T>;

    #[inline]
    fn into_iter(self) -> Rows<'t, T> {
        self.iter()
    }
}

/// The rows of a [`Table`].
#[derive(Clone)]
pub struct Rows<'a, T> {
    table: Table<'a, T>,
    left: std::ops::Range<usize>,
}

impl<T: Row> Rows<'_, T> {
    #[inline]
    fn row(&self, index: usize) -> T {
        T::read(&self.table.bytes[index * T::SIZE..][..T::SIZE])
    }
}

impl<T: Row> Iterator for Rows<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.left.next().map(|index| self.row(index))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<T> {
        self.left.nth(n).map(|index| self.row(index))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl<T: Row> DoubleEndedIterator for Rows<'_, T> {
    fn next_back(&mut self) -> Option<T> {
        self.left.next_back().map(|index| self.row(index))
    }
}

impl<T: Row> ExactSizeIterator for Rows<'_, T> {}

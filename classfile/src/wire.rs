//! How values lie in a class file: nom parsers, and their inverses.

use nom::error::{ContextError, ParseError};

use crate::{Error, ErrorKind, Result};

/// An error that does not know its offset yet, only the address at which it arose.
#[derive(Debug)]
pub struct Failure(Box<(Error, usize)>);

pub type Parsed<'a, T> = nom::IResult<&'a [u8], T, Failure>;

/// Fails at the start of `input`.
#[cold]
pub fn fail(input: &[u8], error: impl Into<Error>) -> nom::Err<Failure> {
    nom::Err::Failure(Failure(Box::new((error.into(), input.as_ptr().addr()))))
}

impl ParseError<&[u8]> for Failure {
    // The nom parsers used here can fail only for lack of input.
    #[cold]
    fn from_error_kind(input: &[u8], _: nom::error::ErrorKind) -> Self {
        Self(Box::new((ErrorKind::Truncated.into(), input.as_ptr().addr())))
    }

    fn append(_: &[u8], _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }
}

impl ContextError<&[u8]> for Failure {
    #[cold]
    fn add_context(_: &[u8], context: &'static str, Self(failure): Self) -> Self {
        Self(Box::new((failure.0.within(context), failure.1)))
    }
}

/// Names what a parser was reading, should it have failed.
#[inline]
pub fn reading<'a, T>(context: &'static str, result: Parsed<'a, T>) -> Parsed<'a, T> {
    result.map_err(|error| error.map(|failure| Failure::add_context(&[], context, failure)))
}

/// Ends a parse of some part of `file`, giving an error its offset.
#[inline]
pub fn finish<'a, T>(file: &[u8], result: Parsed<'a, T>) -> Result<(&'a [u8], T)> {
    result.map_err(|error| match error {
        nom::Err::Error(Failure(failure)) | nom::Err::Failure(Failure(failure)) => {
            failure.0.at(failure.1.saturating_sub(file.as_ptr().addr()))
        }
        nom::Err::Incomplete(_) => Error::from(ErrorKind::Truncated).at(file.len()),
    })
}

/// Requires that a parser used up its input.
#[inline]
pub fn whole<T>(result: Parsed<'_, T>) -> Parsed<'_, T> {
    match result {
        Ok((rest, _)) if !rest.is_empty() => Err(fail(rest, ErrorKind::TrailingBytes)),
        other => other,
    }
}

/// Where `part` starts in `file`, of which it is a subslice.
#[inline]
pub fn offset_in(file: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr().saturating_sub(file.as_ptr().addr())
}

#[inline]
pub fn take(input: &[u8], len: usize) -> Parsed<'_, &[u8]> {
    match input.split_at_checked(len) {
        Some((taken, rest)) => Ok((rest, taken)),
        None => Err(fail(input, ErrorKind::Truncated)),
    }
}

/// Parses `count` items that each take at least a byte.
#[inline]
pub fn repeat<'a, T>(
    mut input: &'a [u8],
    count: usize,
    mut item: impl FnMut(&'a [u8]) -> Parsed<'a, T>,
) -> Parsed<'a, Vec<T>> {
    // The count may lie: reserve only what the input could fill, and little enough for nested lists.
    let mut items = Vec::with_capacity(count.min(input.len()).min(256));
    for _ in 0..count {
        let (rest, value) = item(input)?;
        items.push(value);
        input = rest;
    }
    Ok((input, items))
}

/// Parses a two-byte count and that many items.
#[inline]
pub fn list<'a, T>(input: &'a [u8], item: impl FnMut(&'a [u8]) -> Parsed<'a, T>) -> Parsed<'a, Vec<T>> {
    let (input, count) = u16::parse(input)?;
    repeat(input, count.into(), item)
}

/// A value that can be read without a constant pool.
pub trait Parse<'a>: Sized {
    fn parse(input: &'a [u8]) -> Parsed<'a, Self>;
}

/// A value that can be written.
pub trait Emit {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()>;
}

/// A value of a fixed size, for which any bytes will do.
pub trait Fixed: Copy {
    const SIZE: usize;
    /// Reads from the start of at least `SIZE` bytes.
    fn read(bytes: &[u8]) -> Self;
    fn put(self, out: &mut Vec<u8>);
}

impl<'a, T: Fixed> Parse<'a> for T {
    #[inline]
    fn parse(input: &'a [u8]) -> Parsed<'a, T> {
        take(input, T::SIZE).map(|(rest, bytes)| (rest, T::read(bytes)))
    }
}

impl<T: Fixed> Emit for T {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        self.put(out);
        Ok(())
    }
}

macro_rules! fixed_integers {
    ($($int:ty),*) => {$(
        impl Fixed for $int {
            const SIZE: usize = size_of::<$int>();
            #[inline]
            fn read(bytes: &[u8]) -> Self {
                Self::from_be_bytes(*bytes.first_chunk().expect("the caller has checked the length"))
            }
            fn put(self, out: &mut Vec<u8>) {
                out.extend(self.to_be_bytes());
            }
        }
    )*};
}
fixed_integers!(u8, i8, u16, i16, u32, i32, u64, i64);

impl<'a, T: Parse<'a>> Parse<'a> for Vec<T> {
    #[inline]
    fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        list(input, T::parse)
    }
}

impl<T: Emit> Emit for Vec<T> {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        emit_list::<u16, T>(self, out)
    }
}

/// Writes a length as an `N`.
pub fn emit_len<N: Fixed + TryFrom<usize>>(len: usize, what: &'static str, out: &mut Vec<u8>) -> Result<()> {
    N::try_from(len).map_err(|_| ErrorKind::TooLarge(what))?.emit(out)
}

/// Writes a count as an `N`, and the items.
pub fn emit_list<N: Fixed + TryFrom<usize>, T: Emit>(items: &[T], out: &mut Vec<u8>) -> Result<()> {
    emit_len::<N>(items.len(), "a table", out)?;
    items.iter().try_for_each(|item| item.emit(out))
}

/// Declares a struct of fixed size whose fields lie in the file in the order given.
macro_rules! row {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name { $($(#[$field_doc])* pub $field: $ty,)* }

        impl $crate::Row for $name {}

        impl $crate::wire::Fixed for $name {
            const SIZE: usize = 0 $(+ <$ty as $crate::wire::Fixed>::SIZE)*;
            #[inline]
            fn read(mut bytes: &[u8]) -> Self {
                let mut next = |size| bytes.split_off(..size).unwrap_or_default();
                Self { $($field: $crate::wire::Fixed::read(next(<$ty as $crate::wire::Fixed>::SIZE)),)* }
            }
            fn put(self, out: &mut Vec<u8>) {
                $($crate::wire::Fixed::put(self.$field, out);)*
            }
        }
    };
}
pub(crate) use row;

/// Declares a struct of varying size whose fields lie in the file in the order given.
macro_rules! structure {
    ($(#[$doc:meta])* $name:ident<$a:lifetime> { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name<$a> { $($(#[$field_doc])* pub $field: $ty,)* }

        impl<$a> $crate::wire::Parse<$a> for $name<$a> {
            fn parse(input: &$a [u8]) -> $crate::wire::Parsed<$a, Self> {
                $(let (input, $field) = $crate::wire::Parse::parse(input)?;)*
                Ok((input, Self { $($field,)* }))
            }
        }

        impl $crate::wire::Emit for $name<'_> {
            fn emit(&self, out: &mut Vec<u8>) -> $crate::Result<()> {
                $($crate::wire::Emit::emit(&self.$field, out)?;)*
                Ok(())
            }
        }
    };
}
pub(crate) use structure;

/// Writes values one after another.
macro_rules! emit {
    ($out:expr, $($value:expr),+) => {{
        $($value.emit($out)?;)+
        $crate::Result::<()>::Ok(())
    }};
}
pub(crate) use emit;

//! The standard attributes (JVMS 4.7), each named as in a class file.
//!
//! Decode one on its own with [`RawAttributes::get`] or [`RawAttribute::decode`](crate::RawAttribute::decode).
//! Decoding checks tags and lengths. It follows no index.

mod annotation;
mod module;
mod rows;
mod stack_map;
mod type_annotation;

pub use annotation::{Annotation, ConstantTag, ElementValue, ElementValuePair, MAX_NESTING};
pub use module::{Exports, Module, Provides, Requires};
pub use rows::{BootstrapMethod, EnclosingMethod, InnerClass, LineNumber, LocalVariable, MethodParameter};
pub use stack_map::{FrameKind, StackMapFrame, VerificationType};
pub use type_annotation::{LocalVariableRange, TypeAnnotation, TypePathStep, TypeTarget};

pub use crate::code::Code;

use nom::Parser;

use crate::raw::ParseBody;
use crate::wire::{Emit, Parse, Parsed, emit, emit_list, list, repeat};
use crate::{
    ClassIndex, ConstantIndex, Mutf8, PackageIndex, Pool, RawAttributes, Result, StandardAttribute, Table,
    Utf8Index,
};

/// Makes a type that parses without a pool a [`StandardAttribute`] of the same name.
macro_rules! standard {
    ($name:ident $(<$a:lifetime>)?) => {
        impl<'a> StandardAttribute<'a> for $name $(<$a>)? {
            const NAME: &'static str = stringify!($name);
        }

        impl<'a> ParseBody<'a> for $name $(<$a>)? {
            #[inline]
            fn parse_body(input: &'a [u8], _: Pool<'a>) -> Parsed<'a, Self> {
                Self::parse(input)
            }
        }
    };
}

/// Declares attributes that hold one value. `by` names its parser and writer, where they are not the usual.
macro_rules! attributes {
    ($($(#[$doc:meta])* $name:ident $(<$a:lifetime>)? ($ty:ty) $(by $parse:expr, $emit:expr)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name $(<$a>)? (pub $ty);

        impl<'a> Parse<'a> for $name $(<$a>)? {
            #[inline]
            fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
                attributes!(@first $($parse,)? <$ty>::parse)(input).map(|(rest, value)| (rest, Self(value)))
            }
        }

        impl $(<$a>)? Emit for $name $(<$a>)? {
            fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
                attributes!(@first $($emit,)? <$ty>::emit)(&self.0, out)
            }
        }

        standard!($name $(<$a>)?);
    )*};
    (@first $first:expr $(, $other:expr)?) => { $first };
}

attributes! {
    /// A static field's initial value (JVMS 4.7.2).
    ConstantValue(ConstantIndex);
    /// The frames that verification by type checking needs (JVMS 4.7.4).
    StackMapTable(Vec<StackMapFrame>);
    /// The checked exceptions that a method declares (JVMS 4.7.5).
    Exceptions<'a>(Table<'a, ClassIndex>);
    /// The nested classes that a class mentions (JVMS 4.7.6).
    InnerClasses<'a>(Table<'a, InnerClass>);
    /// A generic signature (JVMS 4.7.9).
    Signature(Utf8Index);
    /// The source file's name (JVMS 4.7.10).
    SourceFile(Utf8Index);
    /// Extended debugging information, which may be any bytes (JVMS 4.7.11).
    SourceDebugExtension<'a>(Mutf8<'a>) by parse_text, emit_text;
    /// Where source lines start in the code, in any order (JVMS 4.7.12).
    LineNumberTable<'a>(Table<'a, LineNumber>);
    /// Local variables' names and descriptors (JVMS 4.7.13).
    LocalVariableTable<'a>(Table<'a, LocalVariable>);
    /// Local variables' names and generic signatures (JVMS 4.7.14).
    LocalVariableTypeTable<'a>(Table<'a, LocalVariable>);
    /// A declaration's annotations that reflection sees (JVMS 4.7.16).
    RuntimeVisibleAnnotations(Vec<Annotation>);
    /// A declaration's annotations that reflection does not see (JVMS 4.7.17).
    RuntimeInvisibleAnnotations(Vec<Annotation>);
    /// Each parameter's annotations that reflection sees (JVMS 4.7.18).
    RuntimeVisibleParameterAnnotations(Vec<Vec<Annotation>>) by parse_parameters, emit_list::<u8, _>;
    /// Each parameter's annotations that reflection does not see (JVMS 4.7.19).
    RuntimeInvisibleParameterAnnotations(Vec<Vec<Annotation>>) by parse_parameters, emit_list::<u8, _>;
    /// The annotations on uses of types that reflection sees (JVMS 4.7.20).
    RuntimeVisibleTypeAnnotations<'a>(Vec<TypeAnnotation<'a>>);
    /// The annotations on uses of types that reflection does not see (JVMS 4.7.21).
    RuntimeInvisibleTypeAnnotations<'a>(Vec<TypeAnnotation<'a>>);
    /// The default of an annotation interface's element (JVMS 4.7.22).
    AnnotationDefault(ElementValue);
    /// The bootstrap methods of dynamic constants and call sites (JVMS 4.7.23).
    BootstrapMethods<'a>(Vec<BootstrapMethod<'a>>);
    /// Parameters' names and flags (JVMS 4.7.24).
    MethodParameters<'a>(Table<'a, MethodParameter>) by Table::parse_counted::<u8>, Table::emit_counted::<u8>;
    /// All of a module's packages (JVMS 4.7.26).
    ModulePackages<'a>(Table<'a, PackageIndex>);
    /// A module's main class (JVMS 4.7.27).
    ModuleMainClass(ClassIndex);
    /// The host of the nest that the class claims to be in (JVMS 4.7.28).
    NestHost(ClassIndex);
    /// The classes that a host admits to its nest (JVMS 4.7.29).
    NestMembers<'a>(Table<'a, ClassIndex>);
    /// The classes that may extend or implement a sealed one (JVMS 4.7.31).
    PermittedSubclasses<'a>(Table<'a, ClassIndex>);
}

standard!(EnclosingMethod);
standard!(Module<'a>);

macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name;

        impl<'a> Parse<'a> for $name {
            fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
                Ok((input, Self))
            }
        }

        impl Emit for $name {
            fn emit(&self, _: &mut Vec<u8>) -> Result<()> {
                Ok(())
            }
        }

        standard!($name);
    )*};
}

markers! {
    /// Marks what a compiler made up (JVMS 4.7.8).
    Synthetic;
    /// Marks what is superseded (JVMS 4.7.15).
    Deprecated;
}

fn parse_text(input: &[u8]) -> Parsed<'_, Mutf8<'_>> {
    nom::combinator::rest.map(Mutf8::new).parse(input)
}

fn emit_text(text: &Mutf8<'_>, out: &mut Vec<u8>) -> Result<()> {
    out.extend_from_slice(text.as_bytes());
    Ok(())
}

fn parse_parameters(input: &[u8]) -> Parsed<'_, Vec<Vec<Annotation>>> {
    let (input, count) = u8::parse(input)?;
    repeat(input, count.into(), Vec::parse)
}

impl LineNumberTable<'_> {
    /// The source line of the instruction at `pc`: that of the nearest entry at or before it.
    pub fn line_at(&self, pc: u32) -> Option<u16> {
        let before = self.0.iter().filter(|row| u32::from(row.start_pc) <= pc);
        before.min_by_key(|row| pc - u32::from(row.start_pc)).map(|row| row.line)
    }
}

impl StackMapTable {
    /// Each frame with the offset in the code to which it applies.
    pub fn frames(&self) -> impl Iterator<Item = (u32, &FrameKind)> {
        self.0.iter().scan(0u32, |next, frame| {
            let pc = next.saturating_add(frame.offset_delta.into());
            *next = pc.saturating_add(1);
            Some((pc, &frame.kind))
        })
    }
}

/// A record class's components (JVMS 4.7.30). `A` holds each one's attributes.
#[derive(Clone, Debug)]
pub struct Record<A>(pub Vec<RecordComponent<A>>);

/// A [`Record`] whose components' attributes are not decoded.
pub type RawRecord<'a> = Record<RawAttributes<'a>>;

/// A component of a [`Record`].
#[derive(Clone, Debug)]
pub struct RecordComponent<A> {
    /// The name.
    pub name: Utf8Index,
    /// The field descriptor.
    pub descriptor: Utf8Index,
    /// The signature and the annotations.
    pub attributes: A,
}

impl<A> Record<A> {
    pub(crate) fn parse_with<'a>(
        input: &'a [u8],
        attributes: impl Fn(&'a [u8]) -> Parsed<'a, A>,
    ) -> Parsed<'a, Self> {
        let (rest, components) = list(input, |input| {
            (Utf8Index::parse, Utf8Index::parse, &attributes)
                .map(|(name, descriptor, attributes)| RecordComponent { name, descriptor, attributes })
                .parse(input)
        })?;
        Ok((rest, Self(components)))
    }
}

impl<'a> StandardAttribute<'a> for RawRecord<'a> {
    const NAME: &'static str = "Record";
}

impl<'a> ParseBody<'a> for RawRecord<'a> {
    fn parse_body(input: &'a [u8], pool: Pool<'a>) -> Parsed<'a, Self> {
        Self::parse_with(input, |input| RawAttributes::parse(input, pool))
    }
}

impl<A: Emit> Emit for Record<A> {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        self.0.emit(out)
    }
}

impl<A: Emit> Emit for RecordComponent<A> {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        emit!(out, self.name, self.descriptor, self.attributes)
    }
}

//! Annotations on uses of types (JVMS 4.7.20).

use super::Annotation;
use crate::wire::{Emit, Parse, Parsed, emit, fail, row};
use crate::{ErrorKind, Result, Table};

/// An annotation on a use of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeAnnotation<'a> {
    /// Which type is meant.
    pub target: TypeTarget<'a>,
    /// The way from that type to the annotated part of it.
    pub path: Table<'a, TypePathStep>,
    /// The annotation.
    pub annotation: Annotation,
}

row! {
    /// A step into a type (JVMS 4.7.20.2).
    TypePathStep {
        /// 0 for an array's component, 1 for a nested type, 2 for a wildcard's bound, 3 for a type argument.
        kind: u8,
        /// Which type argument; otherwise 0.
        argument: u8,
    }
}

row! {
    /// A part of the code in which a local variable has a value.
    LocalVariableRange {
        /// Where it starts.
        start_pc: u16,
        /// Its length in bytes of code.
        length: u16,
        /// The variable's slot.
        index: u16,
    }
}

macro_rules! targets {
    ($($(#[$doc:meta])* $tag:literal $name:ident $(($($field:ident: $ty:ty),*))?,)*) => {
        /// The type that a [`TypeAnnotation`] is about (JVMS 4.7.20.1).
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum TypeTarget<'a> {
            $($(#[$doc])* $name $(($($ty),*))?,)*
        }

        impl<'a> Parse<'a> for TypeTarget<'a> {
            fn parse(start: &'a [u8]) -> Parsed<'a, Self> {
                let (input, tag) = u8::parse(start)?;
                match tag {
                    $($tag => {
                        $($(let (input, $field) = Parse::parse(input)?;)*)?
                        Ok((input, Self::$name $(($($field),*))?))
                    })*
                    _ => Err(fail(start, ErrorKind::BadTag(tag))),
                }
            }
        }

        impl Emit for TypeTarget<'_> {
            fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
                match self {
                    $(Self::$name $(($($field),*))? => emit!(out, ($tag as u8) $($(, $field)*)?),)*
                }
            }
        }
    };
}

targets! {
    /// A class's type parameter, by position.
    0x00 ClassTypeParameter(parameter: u8),
    /// A method's type parameter, by position.
    0x01 MethodTypeParameter(parameter: u8),
    /// A superinterface, by position; 65535 is the superclass.
    0x10 Supertype(supertype: u16),
    /// A bound of a class's type parameter: the parameter's position, then the bound's.
    0x11 ClassTypeParameterBound(parameter: u8, bound: u8),
    /// A bound of a method's type parameter: the parameter's position, then the bound's.
    0x12 MethodTypeParameterBound(parameter: u8, bound: u8),
    /// The type of a field or record component.
    0x13 Field,
    /// A method's return type, or the type that a constructor makes.
    0x14 Return,
    /// The receiver's type.
    0x15 Receiver,
    /// A formal parameter's type, by position.
    0x16 Parameter(parameter: u8),
    /// A type in a `throws` clause, by position in `Exceptions`.
    0x17 Throws(exception: u16),
    /// A local variable's type.
    0x40 LocalVariable(ranges: Table<'a, LocalVariableRange>),
    /// A resource variable's type.
    0x41 ResourceVariable(ranges: Table<'a, LocalVariableRange>),
    /// An exception parameter's type, by position in the exception table.
    0x42 Catch(handler: u16),
    /// The type in an `instanceof`, by code offset.
    0x43 InstanceOf(pc: u16),
    /// The type in a `new`, by code offset.
    0x44 New(pc: u16),
    /// The type before `::new`, by code offset.
    0x45 ConstructorReference(pc: u16),
    /// The type before `::method`, by code offset.
    0x46 MethodReference(pc: u16),
    /// A type in a cast: the code offset, then its position in an intersection.
    0x47 Cast(pc: u16, position: u8),
    /// A type argument of a constructor's call: the code offset, then the position.
    0x48 ConstructorArgument(pc: u16, position: u8),
    /// A type argument of a method's call: the code offset, then the position.
    0x49 MethodArgument(pc: u16, position: u8),
    /// A type argument of `::new`: the code offset, then the position.
    0x4a ConstructorReferenceArgument(pc: u16, position: u8),
    /// A type argument of `::method`: the code offset, then the position.
    0x4b MethodReferenceArgument(pc: u16, position: u8),
}

impl<'a> Parse<'a> for TypeAnnotation<'a> {
    fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        let (input, target) = TypeTarget::parse(input)?;
        let (input, path) = Table::parse_counted::<u8>(input)?;
        let (input, annotation) = Annotation::parse(input)?;
        Ok((input, Self { target, path, annotation }))
    }
}

impl Emit for TypeAnnotation<'_> {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        self.target.emit(out)?;
        self.path.emit_counted::<u8>(out)?;
        self.annotation.emit(out)
    }
}

//! Decoded attributes of any kind, and where each kind is recognised (JVMS tables 4.7-B and 4.7-C).

use std::borrow::Cow;

use nom::Parser;

use crate::attribute::*;
use crate::raw::parse_envelope;
use crate::wire::{Emit, Parse, Parsed, fail, list, reading, whole};
use crate::{ConstantPool, ErrorKind, Mutf8, Pool, Result, Utf8Index, Version};

/// What an attribute is attached to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Class,
    Field,
    Method,
    Code,
    Component,
}

pub(super) struct Context<'a> {
    pub pool: Pool<'a>,
    pub version: Version,
}

macro_rules! attribute_kinds {
    (|$cx:ident| $($name:ident($ty:ty) since $major:literal in $($place:ident)|+ $(by $parse:expr)?;)*) => {
        /// A decoded attribute of any kind.
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum Attribute<'a> {
            $(
                #[doc = concat!("`", stringify!($name), "`.")]
                $name($ty),
            )*
            /// The contents of any other attribute. A standard name also counts as unknown at a place where it
            /// has no meaning, or over other contents in a class older than the name.
            Unknown(Cow<'a, [u8]>),
        }

        impl<'a> Attribute<'a> {
            /// The name of a standard attribute.
            pub fn name(&self) -> Option<&'static str> {
                match self {
                    $(Self::$name(_) => Some(stringify!($name)),)*
                    Self::Unknown(_) => None,
                }
            }

            /// The standard name that `name` is at `place`, and the first major version that has it.
            pub(crate) fn recognise(name: Mutf8, place: Place) -> Option<(&'static str, u16)> {
                $(if matches!(place, $(Place::$place)|+) && name.as_bytes() == stringify!($name).as_bytes() {
                    return Some((stringify!($name), $major));
                })*
                None
            }

            #[inline]
            fn parse(name: Mutf8, bytes: &'a [u8], place: Place, $cx: &Context) -> Parsed<'a, Self> {
                $(if matches!(place, $(Place::$place)|+) && name.as_bytes() == stringify!($name).as_bytes() {
                    let parser = attribute_kinds!(@first $($parse,)? <$ty>::parse);
                    return reading(stringify!($name), whole(parser.map(Self::$name).parse(bytes)));
                })*
                Ok((&[], Self::Unknown(bytes.into())))
            }
        }

        impl Emit for Attribute<'_> {
            fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
                match self {
                    $(Self::$name(value) => value.emit(out)?,)*
                    Self::Unknown(bytes) => out.extend_from_slice(bytes),
                }
                Ok(())
            }
        }

        $(
            impl<'a> From<$ty> for Attribute<'a> {
                fn from(value: $ty) -> Self {
                    Self::$name(value)
                }
            }

            impl<'r, 'a> TryFrom<&'r Attribute<'a>> for &'r $ty {
                type Error = ();

                #[inline]
                fn try_from(attribute: &'r Attribute<'a>) -> Result<Self, ()> {
                    if let Attribute::$name(value) = attribute { Ok(value) } else { Err(()) }
                }
            }
        )*
    };
    (@first $first:expr $(, $other:expr)?) => { $first };
}

attribute_kinds! { |cx|
    Code(Code<'a, Attributes<'a>>) since 45 in Method
        by |input| Code::parse_with(cx.pool.file, input, |input| Attributes::parse(input, Place::Code, cx));
    LineNumberTable(LineNumberTable<'a>) since 45 in Code;
    LocalVariableTable(LocalVariableTable<'a>) since 45 in Code;
    StackMapTable(StackMapTable) since 50 in Code;
    LocalVariableTypeTable(LocalVariableTypeTable<'a>) since 49 in Code;
    ConstantValue(ConstantValue) since 45 in Field;
    Exceptions(Exceptions<'a>) since 45 in Method;
    Signature(Signature) since 49 in Class | Field | Method | Component;
    SourceFile(SourceFile) since 45 in Class;
    InnerClasses(InnerClasses<'a>) since 45 in Class;
    EnclosingMethod(EnclosingMethod) since 49 in Class;
    NestHost(NestHost) since 55 in Class;
    NestMembers(NestMembers<'a>) since 55 in Class;
    BootstrapMethods(BootstrapMethods<'a>) since 51 in Class;
    PermittedSubclasses(PermittedSubclasses<'a>) since 61 in Class;
    Record(Record<Attributes<'a>>) since 60 in Class
        by |input| Record::parse_with(input, |input| Attributes::parse(input, Place::Component, cx));
    MethodParameters(MethodParameters<'a>) since 52 in Method;
    Synthetic(Synthetic) since 45 in Class | Field | Method;
    Deprecated(Deprecated) since 45 in Class | Field | Method;
    SourceDebugExtension(SourceDebugExtension<'a>) since 49 in Class;
    RuntimeVisibleAnnotations(RuntimeVisibleAnnotations) since 49 in Class | Field | Method | Component;
    RuntimeInvisibleAnnotations(RuntimeInvisibleAnnotations) since 49 in Class | Field | Method | Component;
    RuntimeVisibleParameterAnnotations(RuntimeVisibleParameterAnnotations) since 49 in Method;
    RuntimeInvisibleParameterAnnotations(RuntimeInvisibleParameterAnnotations) since 49 in Method;
    RuntimeVisibleTypeAnnotations(RuntimeVisibleTypeAnnotations<'a>) since 52
        in Class | Field | Method | Code | Component;
    RuntimeInvisibleTypeAnnotations(RuntimeInvisibleTypeAnnotations<'a>) since 52
        in Class | Field | Method | Code | Component;
    AnnotationDefault(AnnotationDefault) since 49 in Method;
    Module(Box<Module<'a>>) since 53 in Class;
    ModulePackages(ModulePackages<'a>) since 53 in Class;
    ModuleMainClass(ModuleMainClass) since 53 in Class;
}

// A module is boxed so that it does not make every other attribute twice as large.
impl<'a> Parse<'a> for Box<Module<'a>> {
    fn parse(input: &'a [u8]) -> Parsed<'a, Self> {
        Module::parse.map(Box::new).parse(input)
    }
}

impl<'a> From<Module<'a>> for Attribute<'a> {
    fn from(module: Module<'a>) -> Self {
        Self::Module(Box::new(module))
    }
}

impl<'r, 'a> TryFrom<&'r Attribute<'a>> for &'r Module<'a> {
    type Error = ();

    fn try_from(attribute: &'r Attribute<'a>) -> Result<Self, ()> {
        if let Attribute::Module(module) = attribute { Ok(module) } else { Err(()) }
    }
}

/// An attribute with its name.
#[derive(Clone, Debug)]
pub struct AttributeInfo<'a> {
    /// The name.
    pub name: Utf8Index,
    /// The contents.
    pub value: Attribute<'a>,
}

impl<'a> AttributeInfo<'a> {
    #[inline]
    fn parse(input: &'a [u8], place: Place, cx: &Context) -> Parsed<'a, Self> {
        let (rest, (name, bytes)) = reading("an attribute", parse_envelope(input))?;
        let text = cx.pool.utf8(name).map_err(|error| fail(input, error.within("an attribute's name")))?;
        let is_too_new =
            || Attribute::recognise(text, place).is_some_and(|(_, since)| cx.version.major < since);
        let value = match Attribute::parse(text, bytes, place, cx) {
            Ok((_, value)) => value,
            Err(_) if is_too_new() => Attribute::Unknown(bytes.into()),
            Err(error) => return Err(error),
        };
        Ok((rest, Self { name, value }))
    }
}

impl Emit for AttributeInfo<'_> {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        self.name.emit(out)?;
        0u32.emit(out)?;
        let start = out.len();
        self.value.emit(out)?;
        let len = u32::try_from(out.len() - start).map_err(|_| ErrorKind::TooLarge("an attribute"))?;
        out[start - 4..start].copy_from_slice(&len.to_be_bytes());
        Ok(())
    }
}

/// The decoded attributes of a class, field, method, `Code` or record component, in the file's order.
#[derive(Clone, Debug, Default)]
pub struct Attributes<'a>(pub Vec<AttributeInfo<'a>>);

impl<'a> Attributes<'a> {
    /// The attributes' contents.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Attribute<'a>> {
        self.0.iter().map(|attribute| &attribute.value)
    }

    /// The first attribute of type `T`.
    pub fn get<'r, T>(&'r self) -> Option<&'r T>
    where
        &'r T: TryFrom<&'r Attribute<'a>>,
    {
        self.iter().find_map(|attribute| attribute.try_into().ok())
    }

    /// Appends a standard attribute, adding its name to the pool. An unknown one gets the empty name.
    pub fn push(&mut self, pool: &mut ConstantPool, attribute: impl Into<Attribute<'a>>) {
        let value = attribute.into();
        self.0.push(AttributeInfo { name: pool.add_utf8(value.name().unwrap_or_default()), value });
    }

    pub(super) fn parse(input: &'a [u8], place: Place, cx: &Context) -> Parsed<'a, Self> {
        list(input, |input| AttributeInfo::parse(input, place, cx)).map(|(rest, list)| (rest, Self(list)))
    }
}

impl Emit for Attributes<'_> {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        self.0.emit(out)
    }
}

//! One entry of the constant pool (JVMS 4.4).

use nom::Parser;

use crate::wire::{Emit, Parse, Parsed, emit, emit_len, fail, take};
use crate::{ClassIndex, ErrorKind, MemberIndex, Mutf8, NameAndTypeIndex, Result, Utf8Index};

/// The tags of JVMS table 4.4-B.
pub(crate) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD_REF: u8 = 9;
    pub const METHOD_REF: u8 = 10;
    pub const INTERFACE_METHOD_REF: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}

/// A constant pool entry, with its indices not yet followed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant<'a> {
    /// `CONSTANT_Utf8`.
    Utf8(Mutf8<'a>),
    /// `CONSTANT_Integer`.
    Integer(i32),
    /// `CONSTANT_Float`. A NaN keeps its bits.
    Float(f32),
    /// `CONSTANT_Long`, which takes two indices.
    Long(i64),
    /// `CONSTANT_Double`, which takes two indices. A NaN keeps its bits.
    Double(f64),
    /// `CONSTANT_Class`: a class's name or an array's descriptor.
    Class(Utf8Index),
    /// `CONSTANT_String`.
    String(Utf8Index),
    /// `CONSTANT_Fieldref`, `CONSTANT_Methodref` or `CONSTANT_InterfaceMethodref`.
    Member {
        /// Which of the three it is.
        kind: MemberKind,
        /// Where the search for the member starts.
        class: ClassIndex,
        /// The member's name and descriptor.
        name_and_type: NameAndTypeIndex,
    },
    /// `CONSTANT_NameAndType`.
    NameAndType {
        /// A field's or method's name.
        name: Utf8Index,
        /// Its descriptor.
        descriptor: Utf8Index,
    },
    /// `CONSTANT_MethodHandle`.
    MethodHandle {
        /// What the handle does.
        kind: ReferenceKind,
        /// The field or method.
        member: MemberIndex,
    },
    /// `CONSTANT_MethodType`: a method descriptor.
    MethodType(Utf8Index),
    /// `CONSTANT_Dynamic`.
    Dynamic {
        /// A position in the `BootstrapMethods` attribute.
        bootstrap_method: u16,
        /// A name and a field descriptor.
        name_and_type: NameAndTypeIndex,
    },
    /// `CONSTANT_InvokeDynamic`.
    InvokeDynamic {
        /// A position in the `BootstrapMethods` attribute.
        bootstrap_method: u16,
        /// A name and a method descriptor.
        name_and_type: NameAndTypeIndex,
    },
    /// `CONSTANT_Module`.
    Module(Utf8Index),
    /// `CONSTANT_Package`.
    Package(Utf8Index),
}

/// The three kinds of reference to a member (JVMS 4.4.2).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum MemberKind {
    /// `CONSTANT_Fieldref`.
    Field = tag::FIELD_REF,
    /// `CONSTANT_Methodref`.
    Method = tag::METHOD_REF,
    /// `CONSTANT_InterfaceMethodref`.
    InterfaceMethod = tag::INTERFACE_METHOD_REF,
}

/// What a method handle does (JVMS table 5.4.3.5-A). `as u8` gives the specification's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum ReferenceKind {
    /// `REF_getField`.
    GetField = 1,
    /// `REF_getStatic`.
    GetStatic,
    /// `REF_putField`.
    PutField,
    /// `REF_putStatic`.
    PutStatic,
    /// `REF_invokeVirtual`.
    InvokeVirtual,
    /// `REF_invokeStatic`.
    InvokeStatic,
    /// `REF_invokeSpecial`.
    InvokeSpecial,
    /// `REF_newInvokeSpecial`.
    NewInvokeSpecial,
    /// `REF_invokeInterface`.
    InvokeInterface,
}

impl ReferenceKind {
    /// The kind with the specification's number, from 1 to 9.
    pub const fn from_u8(number: u8) -> Option<Self> {
        Some(match number {
            1 => Self::GetField,
            2 => Self::GetStatic,
            3 => Self::PutField,
            4 => Self::PutStatic,
            5 => Self::InvokeVirtual,
            6 => Self::InvokeStatic,
            7 => Self::InvokeSpecial,
            8 => Self::NewInvokeSpecial,
            9 => Self::InvokeInterface,
            _ => return None,
        })
    }
}

impl Constant<'_> {
    /// Its tag in a class file (JVMS table 4.4-B).
    pub const fn tag(&self) -> u8 {
        match *self {
            Self::Utf8(_) => tag::UTF8,
            Self::Integer(_) => tag::INTEGER,
            Self::Float(_) => tag::FLOAT,
            Self::Long(_) => tag::LONG,
            Self::Double(_) => tag::DOUBLE,
            Self::Class(_) => tag::CLASS,
            Self::String(_) => tag::STRING,
            Self::Member { kind, .. } => kind as u8,
            Self::NameAndType { .. } => tag::NAME_AND_TYPE,
            Self::MethodHandle { .. } => tag::METHOD_HANDLE,
            Self::MethodType(_) => tag::METHOD_TYPE,
            Self::Dynamic { .. } => tag::DYNAMIC,
            Self::InvokeDynamic { .. } => tag::INVOKE_DYNAMIC,
            Self::Module(_) => tag::MODULE,
            Self::Package(_) => tag::PACKAGE,
        }
    }

    /// The indices that the constant takes in a pool: two for `Long` and `Double`, otherwise one.
    #[inline]
    pub const fn slots(&self) -> u16 {
        if matches!(self, Self::Long(_) | Self::Double(_)) { 2 } else { 1 }
    }
}

impl<'a> Parse<'a> for Constant<'a> {
    #[inline(always)]
    fn parse(start: &'a [u8]) -> Parsed<'a, Self> {
        let (input, tag) = u8::parse(start)?;
        let member = |kind| {
            let (rest, (class, name_and_type)) = (ClassIndex::parse, NameAndTypeIndex::parse).parse(input)?;
            Ok((rest, Self::Member { kind, class, name_and_type }))
        };
        match tag {
            tag::UTF8 => {
                let (input, len) = u16::parse(input)?;
                take(input, len.into()).map(|(rest, bytes)| (rest, Self::Utf8(Mutf8::new(bytes))))
            }
            tag::INTEGER => i32::parse.map(Self::Integer).parse(input),
            tag::FLOAT => u32::parse.map(|bits| Self::Float(f32::from_bits(bits))).parse(input),
            tag::LONG => i64::parse.map(Self::Long).parse(input),
            tag::DOUBLE => u64::parse.map(|bits| Self::Double(f64::from_bits(bits))).parse(input),
            tag::CLASS => Utf8Index::parse.map(Self::Class).parse(input),
            tag::STRING => Utf8Index::parse.map(Self::String).parse(input),
            tag::FIELD_REF => member(MemberKind::Field),
            tag::METHOD_REF => member(MemberKind::Method),
            tag::INTERFACE_METHOD_REF => member(MemberKind::InterfaceMethod),
            tag::NAME_AND_TYPE => (Utf8Index::parse, Utf8Index::parse)
                .map(|(name, descriptor)| Self::NameAndType { name, descriptor })
                .parse(input),
            tag::METHOD_HANDLE => {
                let (rest, (number, member)) = (u8::parse, MemberIndex::parse).parse(input)?;
                let kind =
                    ReferenceKind::from_u8(number).ok_or_else(|| fail(input, ErrorKind::BadTag(number)))?;
                Ok((rest, Self::MethodHandle { kind, member }))
            }
            tag::METHOD_TYPE => Utf8Index::parse.map(Self::MethodType).parse(input),
            tag::DYNAMIC => (u16::parse, NameAndTypeIndex::parse)
                .map(|(bootstrap_method, name_and_type)| Self::Dynamic { bootstrap_method, name_and_type })
                .parse(input),
            tag::INVOKE_DYNAMIC => (u16::parse, NameAndTypeIndex::parse)
                .map(|(bootstrap_method, name_and_type)| Self::InvokeDynamic {
                    bootstrap_method,
                    name_and_type,
                })
                .parse(input),
            tag::MODULE => Utf8Index::parse.map(Self::Module).parse(input),
            tag::PACKAGE => Utf8Index::parse.map(Self::Package).parse(input),
            _ => Err(fail(start, ErrorKind::BadTag(tag))),
        }
    }
}

impl Emit for Constant<'_> {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        out.push(self.tag());
        match *self {
            Self::Utf8(text) => {
                emit_len::<u16>(text.len(), "a string", out).map(|()| out.extend_from_slice(text.as_bytes()))
            }
            Self::Integer(value) => emit!(out, value),
            Self::Float(value) => emit!(out, value.to_bits()),
            Self::Long(value) => emit!(out, value),
            Self::Double(value) => emit!(out, value.to_bits()),
            Self::Class(name) => emit!(out, name),
            Self::String(text) => emit!(out, text),
            Self::Member { class, name_and_type, .. } => emit!(out, class, name_and_type),
            Self::NameAndType { name, descriptor } => emit!(out, name, descriptor),
            Self::MethodHandle { kind, member } => emit!(out, kind as u8, member),
            Self::MethodType(descriptor) => emit!(out, descriptor),
            Self::Dynamic { bootstrap_method, name_and_type } => {
                emit!(out, bootstrap_method, name_and_type)
            }
            Self::InvokeDynamic { bootstrap_method, name_and_type } => {
                emit!(out, bootstrap_method, name_and_type)
            }
            Self::Module(name) => emit!(out, name),
            Self::Package(name) => emit!(out, name),
        }
    }
}

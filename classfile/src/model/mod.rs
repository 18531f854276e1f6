//! The full model: a class with every attribute decoded, which can be changed and written.

mod attributes;
mod pool;

pub(crate) use attributes::Place;
pub use attributes::{Attribute, AttributeInfo, Attributes};
pub use pool::ConstantPool;

use nom::Parser;

use crate::pool::parse_offsets;
use crate::version::MAGIC;
use crate::wire::{Emit, Fixed, Parse, Parsed, emit, finish, list, offset_in, reading};
use crate::{
    ClassFlags, ClassIndex, Code, FieldFlags, MethodFlags, Mutf8, Pool, Result, Table, Utf8Index, Version,
};
use attributes::Context;

/// A whole class file (JVMS 4.1), borrowing from its bytes.
///
/// Nothing is lost: [`to_bytes`](Self::to_bytes) gives back what was parsed.
#[derive(Clone, Debug)]
pub struct ClassFile<'a> {
    /// The version. Any is accepted here.
    pub version: Version,
    /// The constant pool.
    pub pool: ConstantPool<'a>,
    /// The access flags.
    pub flags: ClassFlags,
    /// The class itself.
    pub this_class: ClassIndex,
    /// The direct superclass, which `java/lang/Object` and modules lack.
    pub super_class: Option<ClassIndex>,
    /// The direct superinterfaces.
    pub interfaces: Table<'a, ClassIndex>,
    /// The fields.
    pub fields: Vec<Field<'a>>,
    /// The methods.
    pub methods: Vec<Method<'a>>,
    /// The class's own attributes.
    pub attributes: Attributes<'a>,
    /// Whatever follows the class. The format check allows nothing.
    pub trailing: &'a [u8],
}

/// A field (JVMS 4.5).
pub type Field<'a> = Member<'a, FieldFlags>;

/// A method (JVMS 4.6).
pub type Method<'a> = Member<'a, MethodFlags>;

/// A field or method.
#[derive(Clone, Debug)]
pub struct Member<'a, F> {
    /// The access flags.
    pub flags: F,
    /// The name.
    pub name: Utf8Index,
    /// The descriptor.
    pub descriptor: Utf8Index,
    /// The attributes.
    pub attributes: Attributes<'a>,
}

impl<'a> Method<'a> {
    /// The body, which abstract and native methods lack.
    pub fn code(&self) -> Option<&Code<'a, Attributes<'a>>> {
        self.attributes.get()
    }
}

fn parse_members<'a, F: Fixed>(
    input: &'a [u8],
    place: Place,
    cx: &Context,
) -> Parsed<'a, Vec<Member<'a, F>>> {
    list(input, |input| {
        let (input, (flags, name, descriptor)) =
            (F::parse, Utf8Index::parse, Utf8Index::parse).parse(input)?;
        let (input, attributes) = Attributes::parse(input, place, cx)?;
        Ok((input, Member { flags, name, descriptor, attributes }))
    })
}

impl<F: Fixed> Emit for Member<'_, F> {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        emit!(out, self.flags, self.name, self.descriptor, self.attributes)
    }
}

impl<'a> ClassFile<'a> {
    /// Parses a class and decodes its attributes. Instructions are decoded as they are iterated over.
    ///
    /// This checks the structure only, so that an odd class can be read. Annotation values may nest
    /// [`MAX_NESTING`](crate::attribute::MAX_NESTING) deep.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Ok(finish(bytes, Self::parse_file(bytes))?.1)
    }

    fn parse_file(file: &'a [u8]) -> Parsed<'a, Self> {
        let (input, version) = Version::parse_header(file)?;
        let (input, offsets) = reading("the constant pool", parse_offsets(file, input))?;
        let pool_end = offset_in(file, input);
        let cx = Context { pool: Pool { file, offsets: &offsets }, version };
        let header = (ClassFlags::parse, ClassIndex::parse, Parse::parse, Table::parse).parse(input);
        let (input, (flags, this_class, super_class, interfaces)) = reading("the class's header", header)?;
        let (input, fields) = reading("a field", parse_members(input, Place::Field, &cx))?;
        let (input, methods) = reading("a method", parse_members(input, Place::Method, &cx))?;
        let (trailing, attributes) =
            reading("the class's attributes", Attributes::parse(input, Place::Class, &cx))?;
        let pool = ConstantPool::borrowing(&file[..pool_end], offsets);
        let class = Self {
            version,
            pool,
            flags,
            this_class,
            super_class,
            interfaces,
            fields,
            methods,
            attributes,
            trailing,
        };
        Ok((&[], class))
    }

    /// The class's name, with slashes.
    pub fn name(&self) -> Result<Mutf8<'_>> {
        self.pool.class_name(self.this_class)
    }

    /// Writes the class. This fails only if some part cannot be expressed in the format.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let out = &mut bytes;
        emit!(out, MAGIC, self.version.minor, self.version.major, self.pool)?;
        emit!(out, self.flags, self.this_class, self.super_class, self.interfaces)?;
        emit!(out, self.fields, self.methods, self.attributes)?;
        bytes.extend_from_slice(self.trailing);
        Ok(bytes)
    }
}

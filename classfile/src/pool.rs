//! The constant pool, read in place.

use std::fmt;

use crate::constant::tag;
use crate::wire::{Parse, Parsed, fail, offset_in};
use crate::{
    ClassIndex, Constant, ConstantIndex, DynamicIndex, Error, ErrorKind, MemberIndex, MemberKind,
    MethodHandleIndex, ModuleIndex, Mutf8, NameAndTypeIndex, PackageIndex, ReferenceKind, Result, Utf8Index,
};

/// A `CONSTANT_NameAndType` with its indices followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NameAndType<'a> {
    /// The name.
    pub name: Mutf8<'a>,
    /// A field or method descriptor.
    pub descriptor: Mutf8<'a>,
}

/// A symbolic reference to a field or method, with its indices followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemberRef<'a> {
    /// The kind of constant.
    pub kind: MemberKind,
    /// The class in which the search starts.
    pub class: ClassIndex,
    /// That class's name.
    pub class_name: Mutf8<'a>,
    /// The member's name.
    pub name: Mutf8<'a>,
    /// The member's descriptor.
    pub descriptor: Mutf8<'a>,
}

/// A dynamically computed constant or call site, with its indices followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DynamicRef<'a> {
    /// A position in the `BootstrapMethods` attribute.
    pub bootstrap_method: u16,
    /// The name given to the bootstrap method.
    pub name: Mutf8<'a>,
    /// A field descriptor for a constant, a method descriptor for a call site.
    pub descriptor: Mutf8<'a>,
}

/// A view of the constant pool in a class file's bytes, from [`Outline::pool`](crate::Outline::pool).
///
/// Each getter takes constant time, and fails if an index on its way names the wrong kind of constant.
#[derive(Clone, Copy)]
pub struct Pool<'a> {
    /// The whole class file.
    pub(crate) file: &'a [u8],
    /// The offset of each entry's tag. An unusable index has 0, where the magic number matches no tag.
    pub(crate) offsets: &'a [u32],
}

#[cold]
pub(crate) fn bad_index(index: u16, expected: &'static str) -> Error {
    ErrorKind::BadIndex { index, expected }.into()
}

/// The getters that follow indices, for a pool that has `count`, `entry`, `reference` and `utf8`.
macro_rules! pool_getters {
    ($a:lifetime) => {
        /// The constant at an index of any type.
        #[inline]
        pub fn get(&self, index: impl Into<ConstantIndex>) -> Result<Constant<$a>> {
            let ConstantIndex(index) = index.into();
            self.entry(index).ok_or_else(|| bad_index(index, "a constant"))
        }

        /// Every constant with its index.
        #[inline]
        pub fn iter(&self) -> impl Iterator<Item = (ConstantIndex, Constant<$a>)> {
            let mut indices = 1..self.count();
            // Unlike `filter_map`, this is inlined, so that the caller's match joins the one on the tag.
            std::iter::from_fn(
                #[inline(always)]
                move || loop {
                    let index = indices.next()?;
                    if let Some(constant) = self.entry(index) {
                        return Some((ConstantIndex(index), constant));
                    }
                },
            )
        }

        /// A class's name, or an array class's descriptor.
        #[inline]
        pub fn class_name(&self, index: ClassIndex) -> Result<Mutf8<$a>> {
            let Some(Constant::Class(name)) = self.reference(index.0) else {
                return Err(bad_index(index.0, "a Class"));
            };
            self.utf8(name)
        }

        /// The text of a `CONSTANT_String`.
        pub fn string(&self, index: ConstantIndex) -> Result<Mutf8<$a>> {
            let Some(Constant::String(text)) = self.entry(index.0) else {
                return Err(bad_index(index.0, "a String"));
            };
            self.utf8(text)
        }

        /// A name and a descriptor.
        #[inline(always)]
        pub fn name_and_type(&self, index: NameAndTypeIndex) -> Result<NameAndType<$a>> {
            let Some(Constant::NameAndType { name, descriptor }) = self.reference(index.0) else {
                return Err(bad_index(index.0, "a NameAndType"));
            };
            Ok(NameAndType { name: self.utf8(name)?, descriptor: self.utf8(descriptor)? })
        }

        /// A reference to a field, method or interface method.
        pub fn member_ref(&self, index: MemberIndex) -> Result<MemberRef<$a>> {
            let Some(Constant::Member { kind, class, name_and_type }) = self.reference(index.0) else {
                return Err(bad_index(index.0, "a field or method reference"));
            };
            let NameAndType { name, descriptor } = self.name_and_type(name_and_type)?;
            Ok(MemberRef { kind, class, class_name: self.class_name(class)?, name, descriptor })
        }

        /// What a method handle does, and to which member.
        pub fn method_handle(&self, index: MethodHandleIndex) -> Result<(ReferenceKind, MemberIndex)> {
            match self.entry(index.0) {
                Some(Constant::MethodHandle { kind, member }) => Ok((kind, member)),
                _ => Err(bad_index(index.0, "a MethodHandle")),
            }
        }

        /// A dynamically computed constant.
        pub fn dynamic(&self, index: DynamicIndex) -> Result<DynamicRef<$a>> {
            let Some(Constant::Dynamic { bootstrap_method, name_and_type }) = self.entry(index.0) else {
                return Err(bad_index(index.0, "a Dynamic"));
            };
            let NameAndType { name, descriptor } = self.name_and_type(name_and_type)?;
            Ok(DynamicRef { bootstrap_method, name, descriptor })
        }

        /// A dynamically computed call site.
        pub fn invoke_dynamic(&self, index: DynamicIndex) -> Result<DynamicRef<$a>> {
            let Some(Constant::InvokeDynamic { bootstrap_method, name_and_type }) = self.entry(index.0)
            else {
                return Err(bad_index(index.0, "an InvokeDynamic"));
            };
            let NameAndType { name, descriptor } = self.name_and_type(name_and_type)?;
            Ok(DynamicRef { bootstrap_method, name, descriptor })
        }

        /// A module's name.
        pub fn module_name(&self, index: ModuleIndex) -> Result<Mutf8<$a>> {
            let Some(Constant::Module(name)) = self.entry(index.0) else {
                return Err(bad_index(index.0, "a Module"));
            };
            self.utf8(name)
        }

        /// A package's name, with slashes.
        pub fn package_name(&self, index: PackageIndex) -> Result<Mutf8<$a>> {
            let Some(Constant::Package(name)) = self.entry(index.0) else {
                return Err(bad_index(index.0, "a Package"));
            };
            self.utf8(name)
        }
    };
}
pub(crate) use pool_getters;

impl<'a> Pool<'a> {
    /// `constant_pool_count`: one more than the highest index.
    #[inline]
    pub fn count(&self) -> u16 {
        self.offsets.len() as u16
    }

    /// The text of a `CONSTANT_Utf8`.
    #[inline]
    pub fn utf8(&self, index: Utf8Index) -> Result<Mutf8<'a>> {
        if let Some(&[tag::UTF8, high, low, ref rest @ ..]) = self.bytes_from(index.0)
            && let Some(text) = rest.get(..u16::from_be_bytes([high, low]).into())
        {
            return Ok(Mutf8::new(text));
        }
        Err(bad_index(index.0, "a Utf8"))
    }

    pool_getters!('a);

    #[inline]
    fn bytes_from(&self, index: u16) -> Option<&'a [u8]> {
        self.file.get(*self.offsets.get(usize::from(index))? as usize..)
    }

    #[inline(always)]
    pub(crate) fn entry(&self, index: u16) -> Option<Constant<'a>> {
        let bytes = self.bytes_from(index).filter(|bytes| bytes.len() < self.file.len())?;
        Some(Constant::parse(bytes).ok()?.1)
    }

    /// The index and the bootstrap method of each dynamically computed constant and call site.
    pub(crate) fn dynamics(&self) -> impl Iterator<Item = (ConstantIndex, u16)> {
        (1..self.count()).filter_map(|index| match *self.bytes_from(index)? {
            [tag::DYNAMIC | tag::INVOKE_DYNAMIC, high, low, ..] => {
                Some((ConstantIndex(index), u16::from_be_bytes([high, low])))
            }
            _ => None,
        })
    }

    /// As `entry`, for only the constants of which references to classes and members are made.
    #[inline(always)]
    pub(crate) fn reference(&self, index: u16) -> Option<Constant<'a>> {
        let (&[tag, high, low], rest) = self.bytes_from(index)?.split_first_chunk()?;
        let (first, second) =
            (u16::from_be_bytes([high, low]), || Some(u16::from_be_bytes(*rest.first_chunk()?)));
        let kind = match tag {
            tag::CLASS => return Some(Constant::Class(Utf8Index(first))),
            tag::NAME_AND_TYPE => {
                return Some(Constant::NameAndType {
                    name: Utf8Index(first),
                    descriptor: Utf8Index(second()?),
                });
            }
            tag::FIELD_REF => MemberKind::Field,
            tag::METHOD_REF => MemberKind::Method,
            tag::INTERFACE_METHOD_REF => MemberKind::InterfaceMethod,
            _ => return None,
        };
        Some(Constant::Member { kind, class: ClassIndex(first), name_and_type: NameAndTypeIndex(second()?) })
    }
}

impl fmt::Debug for Pool<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().map(|(index, constant)| (index.0, constant))).finish()
    }
}

/// Parses a pool into the offsets that a [`Pool`] needs.
pub(crate) fn parse_offsets<'a>(file: &[u8], start: &'a [u8]) -> Parsed<'a, Vec<u32>> {
    if u32::try_from(file.len()).is_err() {
        return Err(fail(start, ErrorKind::TooLarge("the input")));
    }
    let (mut input, count) = u16::parse(start)?;
    let count = usize::from(count);
    let mut offsets = Vec::with_capacity(count.min(input.len()));
    offsets.push(0);
    while offsets.len() < count {
        if let Some(rest) = skip_common_constant(input) {
            offsets.push(offset_in(file, input) as u32);
            input = rest;
            continue;
        }
        let (rest, constant) = Constant::parse(input)?;
        offsets.push(offset_in(file, input) as u32);
        if constant.slots() == 2 {
            offsets.push(0);
        }
        input = rest;
    }
    if offsets.len() != count {
        return Err(fail(start, ErrorKind::Invalid(format!("illegal constant pool size {count}"))));
    }
    Ok((input, offsets))
}

/// Skips a constant that takes one index and needs no check. It does not branch on which kind that is, since
/// the kinds come in no predictable order.
#[inline(always)]
fn skip_common_constant(input: &[u8]) -> Option<&[u8]> {
    const SHORT: u64 = 1 << tag::UTF8 | 1 << tag::CLASS | 1 << tag::STRING;
    const LONG: u64 = 1 << tag::INTEGER
        | 1 << tag::FIELD_REF
        | 1 << tag::METHOD_REF
        | 1 << tag::INTERFACE_METHOD_REF
        | 1 << tag::NAME_AND_TYPE;
    let &[tag @ 0..64, high, low] = input.first_chunk()? else { return None };
    if (SHORT | LONG) >> tag & 1 == 0 {
        return None;
    }
    let text = usize::from(u16::from_be_bytes([high, low]));
    input.get(3 + std::hint::select_unpredictable(tag == tag::UTF8, text, 2 * (LONG >> tag & 1) as usize)..)
}

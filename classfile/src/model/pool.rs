//! A constant pool that can grow.

use std::borrow::Cow;
use std::fmt;

use rustc_hash::FxHashMap;

use crate::pool::{bad_index, pool_getters};
use crate::wire::Emit;
use crate::{
    ClassIndex, Constant, ConstantIndex, DynamicIndex, DynamicRef, Error, ErrorKind, MemberIndex, MemberKind,
    MemberRef, MethodHandleIndex, ModuleIndex, Mutf8, Mutf8Buf, NameAndType, NameAndTypeIndex, PackageIndex,
    Pool, ReferenceKind, Result, Utf8Index,
};

/// The constant pool of a [`ClassFile`](crate::ClassFile) or a [`ClassBuilder`](crate::ClassBuilder).
///
/// It has the getters of a [`Pool`]. Each `add` method gives the index of an equal constant if there is one.
/// If a constant does not fit, it gives index 0, and writing the class fails with the reason.
#[derive(Clone)]
pub struct ConstantPool<'a> {
    /// The encoded constants, after a header of at least one byte that is no tag.
    bytes: Cow<'a, [u8]>,
    offsets: Vec<u32>,
    /// Encoded constants to their indices; filled in when first needed.
    indices: FxHashMap<Vec<u8>, u16>,
    error: Option<Error>,
}

impl Default for ConstantPool<'_> {
    fn default() -> Self {
        Self::borrowing(&[0], vec![0])
    }
}

fn encode(constant: Constant) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    constant.emit(&mut bytes).map(|()| bytes)
}

impl<'a> ConstantPool<'a> {
    pub(super) fn borrowing(bytes: &'a [u8], offsets: Vec<u32>) -> Self {
        Self { bytes: Cow::Borrowed(bytes), offsets, indices: FxHashMap::default(), error: None }
    }

    /// The pool as a cheap, copyable view.
    #[inline]
    pub fn view(&self) -> Pool<'_> {
        Pool { file: &self.bytes, offsets: &self.offsets }
    }

    /// `constant_pool_count`: one more than the highest index.
    #[inline]
    pub fn count(&self) -> u16 {
        self.view().count()
    }

    /// The text of a `CONSTANT_Utf8`.
    #[inline]
    pub fn utf8(&self, index: Utf8Index) -> Result<Mutf8<'_>> {
        self.view().utf8(index)
    }

    pool_getters!('_);

    #[inline(always)]
    fn entry(&self, index: u16) -> Option<Constant<'_>> {
        self.view().entry(index)
    }

    #[inline(always)]
    fn reference(&self, index: u16) -> Option<Constant<'_>> {
        self.view().reference(index)
    }

    /// Replaces a constant, for all that refer to it, by one that takes as many indices.
    pub fn replace(&mut self, index: impl Into<ConstantIndex>, constant: Constant) -> Result<()> {
        let index = index.into();
        if self.get(index)?.slots() != constant.slots() {
            return Err(bad_index(index.0, "a constant of the same size"));
        }
        self.offsets[usize::from(index.0)] = self.append(&encode(constant)?)?;
        self.indices.clear();
        Ok(())
    }

    /// Adds any constant.
    pub fn add(&mut self, constant: Constant) -> ConstantIndex {
        ConstantIndex(self.intern(constant).unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            0
        }))
    }

    fn intern(&mut self, constant: Constant) -> Result<u16> {
        if self.indices.is_empty() {
            self.indices =
                self.iter().map(|(index, old)| Ok((encode(old)?, index.0))).collect::<Result<_>>()?;
        }
        let encoded = encode(constant)?;
        if let Some(&index) = self.indices.get(&encoded) {
            return Ok(index);
        }
        let index = self.count();
        let count = index.checked_add(constant.slots()).ok_or(ErrorKind::TooLarge("the constant pool"))?;
        let offset = self.append(&encoded)?;
        self.offsets.push(offset);
        self.offsets.resize(count.into(), 0);
        self.indices.insert(encoded, index);
        Ok(index)
    }

    fn append(&mut self, encoded: &[u8]) -> Result<u32> {
        let offset = u32::try_from(self.bytes.len()).map_err(|_| ErrorKind::TooLarge("the constant pool"))?;
        self.bytes.to_mut().extend_from_slice(encoded);
        Ok(offset)
    }

    /// Adds a `CONSTANT_Utf8`.
    pub fn add_utf8(&mut self, text: impl Into<Mutf8Buf>) -> Utf8Index {
        Utf8Index(self.add(Constant::Utf8(text.into().as_mutf8())).0)
    }

    /// Adds a `CONSTANT_Class`.
    pub fn add_class(&mut self, name: impl Into<Mutf8Buf>) -> ClassIndex {
        let name = self.add_utf8(name);
        ClassIndex(self.add(Constant::Class(name)).0)
    }

    /// Adds a `CONSTANT_String`.
    pub fn add_string(&mut self, text: impl Into<Mutf8Buf>) -> ConstantIndex {
        let text = self.add_utf8(text);
        self.add(Constant::String(text))
    }

    /// Adds a `CONSTANT_NameAndType`.
    pub fn add_name_and_type(
        &mut self,
        name: impl Into<Mutf8Buf>,
        descriptor: impl Into<Mutf8Buf>,
    ) -> NameAndTypeIndex {
        let (name, descriptor) = (self.add_utf8(name), self.add_utf8(descriptor));
        NameAndTypeIndex(self.add(Constant::NameAndType { name, descriptor }).0)
    }

    /// Adds a reference to a field, method or interface method.
    pub fn add_member(
        &mut self,
        kind: MemberKind,
        class: impl Into<Mutf8Buf>,
        name: impl Into<Mutf8Buf>,
        descriptor: impl Into<Mutf8Buf>,
    ) -> MemberIndex {
        let (class, name_and_type) = (self.add_class(class), self.add_name_and_type(name, descriptor));
        MemberIndex(self.add(Constant::Member { kind, class, name_and_type }).0)
    }

    /// Adds a `CONSTANT_MethodHandle`.
    pub fn add_method_handle(&mut self, kind: ReferenceKind, member: MemberIndex) -> MethodHandleIndex {
        MethodHandleIndex(self.add(Constant::MethodHandle { kind, member }).0)
    }

    /// Adds a `CONSTANT_MethodType`.
    pub fn add_method_type(&mut self, descriptor: impl Into<Mutf8Buf>) -> ConstantIndex {
        let descriptor = self.add_utf8(descriptor);
        self.add(Constant::MethodType(descriptor))
    }
}

impl Emit for ConstantPool<'_> {
    fn emit(&self, out: &mut Vec<u8>) -> Result<()> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        self.count().emit(out)?;
        self.iter().try_for_each(|(_, constant)| constant.emit(out))
    }
}

impl fmt::Debug for ConstantPool<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}

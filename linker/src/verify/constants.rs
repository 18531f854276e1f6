//! The constant pool as instructions see it. Each entry is turned into types once per class.

use bromo_classfile::{
    ClassIndex, Constant, ConstantIndex, FieldType, MemberKind, MethodDescriptor, Mutf8, NameAndType,
};

use super::types::{Reference, Slot};
use super::violation::{Result, Stop, Violation};
use super::{Dialect, Verifier};

/// What a descriptor says. A field's type is its `result`.
#[derive(Clone, Copy, Default)]
pub(super) struct Descriptor {
    /// Where the parameters lie in [`Constants::parameters`], one item each.
    pub start: u32,
    pub end: u32,
    pub parameter_slots: u16,
    pub result: Option<Slot>,
}

/// A field, a method or a call site.
#[derive(Clone, Copy)]
pub(super) struct Member<'c> {
    /// `None` for a call site.
    pub kind: Option<MemberKind>,
    pub class: Reference,
    pub signature: NameAndType<'c>,
    pub descriptor: Descriptor,
}

#[derive(Clone, Copy)]
enum Known {
    Nothing,
    Class(Reference),
    /// A position in [`Constants::members`].
    Member(u16),
}

pub(super) struct Constants<'c> {
    /// By index in the pool.
    known: Vec<Known>,
    members: Vec<Member<'c>>,
    pub parameters: Vec<Slot>,
}

impl Constants<'_> {
    pub fn new(count: u16) -> Self {
        let count = usize::from(count);
        let (members, parameters) = (Vec::with_capacity(count / 6), Vec::with_capacity(count / 4));
        Self { known: vec![Known::Nothing; count], members, parameters }
    }
}

impl<'c> Verifier<'c> {
    #[cold]
    pub(super) fn bad_constant(&self, index: u16) -> Stop {
        let is_in_pool = (1..self.pool.count()).contains(&index);
        self.violation(if is_in_pool { Violation::PoolType(index) } else { Violation::PoolIndex(index) })
    }

    pub(super) fn class_constant(&mut self, index: ClassIndex) -> Result<Reference> {
        if let Some(&Known::Class(class)) = self.constants.known.get(usize::from(index.0)) {
            return Ok(class);
        }
        let name = self.pool.class_name(index).map_err(|_| self.bad_constant(index.0))?;
        let class = if name.as_bytes().starts_with(b"[") {
            match FieldType::parse(name).map(|array| self.classes.slot(array)) {
                Ok(Slot::Reference(array)) => array,
                _ => return Err(self.bad_constant(index.0)),
            }
        } else if self.class.is_hidden() && name == self.class.name_in_pool() {
            self.classes.this
        } else {
            self.classes.named(name)
        };
        self.constants.known[usize::from(index.0)] = Known::Class(class);
        Ok(class)
    }

    #[inline]
    pub(super) fn member_constant(&mut self, index: u16) -> Result<Member<'c>> {
        match self.constants.known.get(usize::from(index)) {
            Some(&Known::Member(position)) => Ok(self.constants.members[usize::from(position)]),
            _ => self.read_member(index),
        }
    }

    fn read_member(&mut self, index: u16) -> Result<Member<'c>> {
        let (kind, class, name_and_type) = match self.pool.get(ConstantIndex(index)) {
            Ok(Constant::Member { kind, class, name_and_type }) => {
                (Some(kind), self.class_constant(class)?, name_and_type)
            }
            Ok(Constant::InvokeDynamic { name_and_type, .. }) => (None, Reference::OBJECT, name_and_type),
            _ => return Err(self.bad_constant(index)),
        };
        let signature = self.pool.name_and_type(name_and_type).map_err(|_| self.bad_constant(index))?;
        let descriptor = match kind {
            Some(MemberKind::Field) => FieldType::parse(signature.descriptor)
                .map(|ty| Descriptor { result: Some(self.classes.slot(ty)), ..Descriptor::default() }),
            _ => self.method_descriptor(signature.descriptor),
        };
        let member =
            Member { kind, class, signature, descriptor: descriptor.map_err(|_| self.bad_constant(index))? };
        self.constants.known[usize::from(index)] = Known::Member(self.constants.members.len() as u16);
        self.constants.members.push(member);
        Ok(member)
    }

    pub(super) fn method_descriptor(&mut self, text: Mutf8<'c>) -> bromo_classfile::Result<Descriptor> {
        let parsed = MethodDescriptor::parse(text)?;
        let parameters = &mut self.constants.parameters;
        let start = parameters.len() as u32;
        parameters.extend(parsed.parameters().iter().map(|&ty| self.classes.slot(ty)));
        Ok(Descriptor {
            start,
            end: parameters.len() as u32,
            parameter_slots: parsed.parameter_slots(),
            result: parsed.return_type().map(|ty| self.classes.slot(ty)),
        })
    }

    /// The type of what an `ldc` of this many slots pushes.
    pub(super) fn loadable_constant(&mut self, index: ConstantIndex, slots: u16) -> Result<Slot> {
        let has_class_literals = self.dialect == Dialect::Checking || self.class.version().major >= 49;
        let slot = match self.pool.get(index) {
            Ok(Constant::Integer(_)) => Some(Slot::Int),
            Ok(Constant::Float(_)) => Some(Slot::Float),
            Ok(Constant::Long(_)) => Some(Slot::Long),
            Ok(Constant::Double(_)) => Some(Slot::Double),
            Ok(Constant::String(_)) => Some(Reference::STRING.into()),
            Ok(Constant::Class(_)) if has_class_literals => Some(Reference::CLASS.into()),
            Ok(Constant::MethodType(_)) => Some(Reference::METHOD_TYPE.into()),
            Ok(Constant::MethodHandle { .. }) => Some(Reference::METHOD_HANDLE.into()),
            Ok(Constant::Dynamic { name_and_type, .. }) => {
                let ty =
                    self.pool.name_and_type(name_and_type).and_then(|it| FieldType::parse(it.descriptor));
                ty.ok().map(|ty| self.classes.slot(ty))
            }
            _ => None,
        };
        slot.filter(|slot| slot.second_half().is_some() == (slots == 2))
            .ok_or_else(|| self.bad_constant(index.0))
    }
}

//! The classes that one class's code names, and how they stand to each other.
//!
//! A class is loaded only when a question cannot be answered from names, and in the order in which HotSpot
//! asks: programs rely on absent optional classes staying absent.

use std::sync::Arc;

use bromo_classfile::{ArrayKind, FieldType, Mutf8, Mutf8Buf};
use rustc_hash::FxHashMap;

use super::types::{Element, Reference, Slot};
use super::violation::Result;
use super::{Dialect, Type};
use crate::Class;

/// Loads a class by name. `None` is a missing class, for which every question gets the favourable answer.
pub(super) type Load<'a> = &'a mut dyn FnMut(Mutf8<'_>) -> Result<Option<Arc<Class>>>;

enum Entry<'c> {
    Named(Mutf8<'c>),
    Missing(Mutf8<'c>),
    Loaded(Arc<Class>),
}

pub(super) struct Classes<'c> {
    /// By [`Element`].
    entries: Vec<Entry<'c>>,
    by_name: FxHashMap<Mutf8<'c>, Element>,
    load: Load<'c>,
    /// The class that is being verified.
    pub this: Reference,
}

impl<'c> Classes<'c> {
    pub fn new(class: &'c Class, load: Load<'c>) -> Self {
        let capacity = 16 + usize::from(class.pool().count()) / 8;
        let mut entries = Vec::with_capacity(capacity);
        entries.extend(Element::PRIMITIVES.chunks(1).map(|letter| Entry::Named(Mutf8::new(letter))));
        let by_name = FxHashMap::with_capacity_and_hasher(capacity, Default::default());
        let mut classes = Self { entries, by_name, load, this: Reference::OBJECT };
        for name in Element::WELL_KNOWN {
            classes.named(Mutf8::new(name.as_bytes()));
        }
        classes.this = classes.named(class.name());
        classes.entries[classes.this.element.0 as usize] = Entry::Loaded(class.to_arc());
        classes
    }

    /// The class or interface of this name.
    pub fn named(&mut self, name: Mutf8<'c>) -> Reference {
        let element = *self.by_name.entry(name).or_insert_with(|| {
            self.entries.push(Entry::Named(name));
            Element(self.entries.len() as u32 - 1)
        });
        Reference { dimensions: 0, element }
    }

    /// A superclass that a merge has found. It is kept apart from its name, which may mean another class here.
    fn found(&mut self, class: &Class) -> Reference {
        if class.super_class().is_none() {
            return Reference::OBJECT;
        }
        let known =
            self.entries.iter().position(|entry| matches!(entry, Entry::Loaded(c) if is_same(c, class)));
        let position = known.unwrap_or_else(|| {
            self.entries.push(Entry::Loaded(class.to_arc()));
            self.entries.len() - 1
        });
        Reference { dimensions: 0, element: Element(position as u32) }
    }

    /// The first slot of a value of this type.
    pub fn slot(&mut self, ty: FieldType<'c>) -> Slot {
        if ty.class_name().is_none() {
            return Slot::of(ty.kind());
        }
        let element = match ty.element() {
            FieldType::Object(name) | FieldType::Array(name) => self.named(name).element,
            FieldType::Boolean => Element::of(ArrayKind::Boolean),
            FieldType::Byte => Element::of(ArrayKind::Byte),
            FieldType::Char => Element::of(ArrayKind::Char),
            FieldType::Short => Element::of(ArrayKind::Short),
            FieldType::Int => Element::of(ArrayKind::Int),
            FieldType::Long => Element::of(ArrayKind::Long),
            FieldType::Float => Element::of(ArrayKind::Float),
            FieldType::Double => Element::of(ArrayKind::Double),
        };
        Slot::Reference(Reference { dimensions: ty.dimensions() as u8, element })
    }

    /// The name of a class, or the descriptor of a primitive type.
    pub fn name(&self, element: Element) -> Mutf8<'_> {
        match &self.entries[element.0 as usize] {
            Entry::Named(name) | Entry::Missing(name) => *name,
            Entry::Loaded(class) => class.name(),
        }
    }

    pub fn load(&mut self, element: Element) -> Result<Option<Arc<Class>>> {
        let entry = &mut self.entries[element.0 as usize];
        if let Entry::Named(name) = *entry {
            *entry = (self.load)(name)?.map_or(Entry::Missing(name), Entry::Loaded);
        }
        Ok(if let Entry::Loaded(class) = entry { Some(class.clone()) } else { None })
    }

    /// The class or the element type of a reference, if it has had to be loaded.
    pub fn loaded(&self, slot: Slot) -> Option<&Class> {
        let Slot::Reference(reference) = slot else { return None };
        if let Entry::Loaded(class) = &self.entries[reference.element.0 as usize] {
            Some(class)
        } else {
            None
        }
    }

    /// `isAssignable` of §4.10.1.2.
    #[inline]
    pub fn is_assignable(&mut self, from: Slot, to: Slot, dialect: Dialect) -> Result<bool> {
        match (from, to) {
            _ if from == to => Ok(true),
            (_, Slot::Top) | (Slot::Null, Slot::Reference(_)) => Ok(true),
            (Slot::Reference(from), Slot::Reference(to)) => self.is_subtype(from, to, dialect),
            _ => Ok(false),
        }
    }

    /// An interface accepts any class, because `invokeinterface` checks its receiver.
    fn is_subtype(&mut self, from: Reference, to: Reference, dialect: Dialect) -> Result<bool> {
        if to.element.is_primitive() || from.depth() < to.dimensions {
            return Ok(false);
        }
        let (mut from, to) = (from.with_dimensions(from.dimensions - to.dimensions), to.with_dimensions(0));
        if to == Reference::OBJECT {
            return Ok(true);
        }
        if dialect == Dialect::Inference && from.is_array() {
            if to.is_array_interface() || from.depth() > 0 {
                return Ok(to.is_array_interface());
            }
            from = Reference::OBJECT;
        }
        let Some(target) = self.load(to.element)? else { return Ok(true) };
        if from.is_array() {
            return Ok(to.is_array_interface());
        }
        if target.is_interface() || from == Reference::OBJECT {
            return Ok(target.is_interface());
        }
        Ok(self.load(from.element)?.is_none_or(|class| descends(&class, &target)))
    }

    /// What a slot holds where two paths meet (§4.10.2.2).
    pub fn merge(&mut self, a: Slot, b: Slot) -> Result<Slot> {
        Ok(match (a, b) {
            _ if a == b => a,
            (Slot::Null, other @ Slot::Reference(_)) | (other @ Slot::Reference(_), Slot::Null) => other,
            (Slot::Reference(a), Slot::Reference(b)) => self.common_supertype(a, b)?.into(),
            _ => Slot::Top,
        })
    }

    fn common_supertype(&mut self, a: Reference, b: Reference) -> Result<Reference> {
        let depth = a.depth().min(b.depth());
        let [a, b] = [a, b].map(|ty| ty.with_dimensions(ty.dimensions - depth));
        let common = if a == Reference::OBJECT || b == Reference::OBJECT {
            Reference::OBJECT
        } else if a.is_array() || b.is_array() {
            [a, b].into_iter().find(|ty| ty.is_array_interface()).unwrap_or(Reference::OBJECT)
        } else {
            self.common_superclass(a, b)?
        };
        Ok(common.with_dimensions(depth))
    }

    fn common_superclass(&mut self, a: Reference, b: Reference) -> Result<Reference> {
        let Some(second) = self.load(b.element)? else { return Ok(b) };
        if second.is_interface() {
            return Ok(Reference::OBJECT);
        }
        let Some(first) = self.load(a.element)? else { return Ok(a) };
        let common = first.ancestry().find(|ancestor| descends(&second, ancestor));
        Ok(common.map_or(Reference::OBJECT, |common| self.found(common)))
    }

    /// The public form of a slot.
    pub fn export(&self, slot: Slot) -> Type {
        match slot {
            Slot::Top => Type::Top,
            Slot::Int => Type::Int,
            Slot::Float => Type::Float,
            Slot::Long => Type::Long,
            Slot::Double => Type::Double,
            Slot::LongHalf | Slot::DoubleHalf => Type::SecondHalf,
            Slot::Null => Type::Null,
            Slot::UninitializedThis => Type::UninitializedThis,
            Slot::Uninitialized(offset) => Type::Uninitialized(offset.into()),
            Slot::ReturnAddress(offset) => Type::ReturnAddress(offset.into()),
            Slot::Reference(reference) => Type::Reference(self.full_name(reference)),
        }
    }

    /// The name as a `CONSTANT_Class` has it.
    pub fn full_name(&self, reference: Reference) -> Mutf8Buf {
        let name = self.name(reference.element).as_bytes();
        let brackets = &[b'['; 255][..reference.dimensions.into()];
        Mutf8Buf::from_bytes(if reference.is_array() && !reference.element.is_primitive() {
            [brackets, b"L", name, b";"].concat()
        } else {
            [brackets, name].concat()
        })
    }
}

/// The class at hand need not be the one that its loader has recorded under its name, if it is only being given
/// stack maps. It stands for that one.
fn is_same(a: &Class, b: &Class) -> bool {
    a.loader() == b.loader() && a.name() == b.name()
}

fn descends(class: &Class, from: &Class) -> bool {
    class.ancestry().any(|ancestor| is_same(ancestor, from))
}

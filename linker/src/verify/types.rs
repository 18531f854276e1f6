//! Verification types (§4.10.1.2), as small values that compare without looking at a string.

use bromo_classfile::{ArrayKind, Kind};

/// What one slot of a frame holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The slot after a `Long`.
    LongHalf,
    /// The slot after a `Double`.
    DoubleHalf,
    Null,
    UninitializedThis,
    /// The result of the `new` at this offset.
    Uninitialized(u16),
    /// A way back from the subroutine at this offset.
    ReturnAddress(u16),
    Reference(Reference),
}

impl Slot {
    /// A value of a computational type, with `Object` for a reference.
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::Int,
            Kind::Long => Self::Long,
            Kind::Float => Self::Float,
            Kind::Double => Self::Double,
            Kind::Reference => Reference::OBJECT.into(),
        }
    }

    /// What the next slot holds, for a value that takes two.
    pub fn second_half(self) -> Option<Self> {
        match self {
            Self::Long => Some(Self::LongHalf),
            Self::Double => Some(Self::DoubleHalf),
            _ => None,
        }
    }

    /// What the slot before holds, if this is a second half.
    pub fn first_half(self) -> Option<Self> {
        match self {
            Self::LongHalf => Some(Self::Long),
            Self::DoubleHalf => Some(Self::Double),
            _ => None,
        }
    }

    /// Whether it is `null` or an initialised object.
    pub fn is_object(self) -> bool {
        matches!(self, Self::Null | Self::Reference(_))
    }

    pub fn is_uninitialized(self) -> bool {
        matches!(self, Self::UninitializedThis | Self::Uninitialized(_))
    }

    /// Appends the one or two slots of a value.
    pub fn append_to(self, slots: &mut Vec<Self>) {
        slots.push(self);
        slots.extend(self.second_half());
    }
}

/// A primitive type, or a class in one verifier's [`Classes`](super::classes::Classes).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Element(pub u32);

impl Element {
    /// The descriptors of the first elements, in the order of [`ArrayKind`].
    pub const PRIMITIVES: &[u8] = b"ZCFDBSIJ";

    /// The names of the elements that follow, in the order of [`Reference`]'s constants.
    pub const WELL_KNOWN: [&str; 8] = [
        "java/lang/Object",
        "java/lang/Cloneable",
        "java/io/Serializable",
        "java/lang/Throwable",
        "java/lang/String",
        "java/lang/Class",
        "java/lang/invoke/MethodType",
        "java/lang/invoke/MethodHandle",
    ];

    /// A primitive type, or `Object`.
    pub const fn of(kind: ArrayKind) -> Self {
        Self(kind as u32 - ArrayKind::Boolean as u32)
    }

    pub fn is_primitive(self) -> bool {
        (self.0 as usize) < Self::PRIMITIVES.len()
    }
}

/// A class, interface or array type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reference {
    pub dimensions: u8,
    pub element: Element,
}

impl Reference {
    pub const OBJECT: Self = Self::well_known(0);
    pub const CLONEABLE: Self = Self::well_known(1);
    pub const SERIALIZABLE: Self = Self::well_known(2);
    pub const THROWABLE: Self = Self::well_known(3);
    pub const STRING: Self = Self::well_known(4);
    pub const CLASS: Self = Self::well_known(5);
    pub const METHOD_TYPE: Self = Self::well_known(6);
    pub const METHOD_HANDLE: Self = Self::well_known(7);

    const fn well_known(position: u32) -> Self {
        Self { dimensions: 0, element: Element(Element::PRIMITIVES.len() as u32 + position) }
    }

    pub fn is_array(self) -> bool {
        self.dimensions > 0
    }

    pub fn with_dimensions(self, dimensions: u8) -> Self {
        Self { dimensions, ..self }
    }

    /// How many times a component can be taken that is still a reference.
    pub fn depth(self) -> u8 {
        self.dimensions - u8::from(self.element.is_primitive())
    }

    /// Whether it is one of the two interfaces that arrays implement.
    pub fn is_array_interface(self) -> bool {
        self == Self::CLONEABLE || self == Self::SERIALIZABLE
    }

    /// Whether it is an array that an instruction for this kind of component may use.
    pub fn is_array_of(self, kind: ArrayKind) -> bool {
        let is_vector_of = |kind| self == Self { dimensions: 1, element: Element::of(kind) };
        match kind {
            ArrayKind::Reference => self.depth() > 0,
            ArrayKind::Byte => is_vector_of(ArrayKind::Byte) || is_vector_of(ArrayKind::Boolean),
            _ => is_vector_of(kind),
        }
    }
}

impl From<Reference> for Slot {
    fn from(reference: Reference) -> Self {
        Self::Reference(reference)
    }
}

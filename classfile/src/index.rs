//! Constant pool indices, typed by what they should name. Where zero is allowed, they are in an `Option`.

use std::fmt;

use crate::Row;
use crate::wire::Fixed;

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u16);

        impl Row for $name {}

        impl Fixed for $name {
            const SIZE: usize = 2;
            #[inline]
            fn read(bytes: &[u8]) -> Self {
                Self(u16::read(bytes))
            }
            fn put(self, out: &mut Vec<u8>) {
                self.0.put(out);
            }
        }

        impl Fixed for Option<$name> {
            const SIZE: usize = 2;
            #[inline]
            fn read(bytes: &[u8]) -> Self {
                Some($name::read(bytes)).filter(|index| index.0 != 0)
            }
            fn put(self, out: &mut Vec<u8>) {
                self.map_or(0, |index| index.0).put(out);
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "#{}", self.0)
            }
        }
    )*};
}

macro_rules! typed_indices {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        indices! { $($(#[$doc])* $name,)* }
        $(impl From<$name> for ConstantIndex {
            #[inline]
            fn from(index: $name) -> Self {
                Self(index.0)
            }
        })*
    };
}

indices! {
    /// The index of a constant of any kind.
    ConstantIndex,
}

typed_indices! {
    /// The index of a `CONSTANT_Utf8`.
    Utf8Index,
    /// The index of a `CONSTANT_Class`.
    ClassIndex,
    /// The index of a `CONSTANT_NameAndType`.
    NameAndTypeIndex,
    /// The index of a `CONSTANT_Fieldref`, `CONSTANT_Methodref` or `CONSTANT_InterfaceMethodref`.
    MemberIndex,
    /// The index of a `CONSTANT_MethodHandle`.
    MethodHandleIndex,
    /// The index of a `CONSTANT_Dynamic` or `CONSTANT_InvokeDynamic`.
    DynamicIndex,
    /// The index of a `CONSTANT_Module`.
    ModuleIndex,
    /// The index of a `CONSTANT_Package`.
    PackageIndex,
}

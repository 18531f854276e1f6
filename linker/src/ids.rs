//! Typed indices.

macro_rules! index {
    ($(#[$doc:meta])* $name:ident($int:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name($int);

        impl $name {
            /// Its position, counted from zero, for use in a dense table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// The inverse of [`index`](Self::index).
            ///
            /// # Panics
            /// If `index` does not fit the type.
            #[inline]
            pub const fn from_index(index: usize) -> Self {
                assert!(index <= <$int>::MAX as usize);
                Self(index as $int)
            }
        }
    };
}

index! {
    /// A class within its [`Linker`](crate::Linker). Ids are dense and never reused.
    ClassId(u32)
}
index! {
    /// A class loader within its [`Linker`](crate::Linker).
    LoaderId(u32)
}
index! {
    /// A run-time module, named or unnamed, within its [`Linker`](crate::Linker).
    ModuleId(u32)
}
index! {
    /// A field's position among those that its class declares.
    FieldIndex(u16)
}
index! {
    /// A method's position among those that its class declares.
    MethodIndex(u16)
}
index! {
    /// A position in a [`Vtable`](crate::Vtable).
    VtableIndex(u32)
}
index! {
    /// A method's position among the non-static, non-private methods of its interface.
    ItableIndex(u16)
}

impl LoaderId {
    /// The bootstrap class loader.
    pub const BOOT: Self = Self(0);
}

impl ModuleId {
    /// `java.base`, which has its id before it is defined.
    pub const JAVA_BASE: Self = Self(0);
}

/// A method, as a plain value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MethodId {
    /// The class that declares it.
    pub class: ClassId,
    /// Its position in that class.
    pub index: MethodIndex,
}

/// A field, as a plain value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldId {
    /// The class that declares it.
    pub class: ClassId,
    /// Its position in that class.
    pub index: FieldIndex,
}

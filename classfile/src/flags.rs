//! Access flags. Bits with no meaning are kept.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign};

use crate::wire::Fixed;

macro_rules! flags {
    ($(#[$doc:meta])* $name:ident { $($flag:ident = $bit:literal $test:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub u16);

        impl $name {
            /// No flag.
            pub const EMPTY: Self = Self(0);
            /// Every flag that the specification defines.
            pub const ALL: Self = Self(0 $(| $bit)*);
            $(
                #[doc = concat!("`ACC_", stringify!($flag), "`.")]
                pub const $flag: Self = Self($bit);

                #[doc = concat!("Whether `ACC_", stringify!($flag), "` is set.")]
                #[inline]
                pub const fn $test(self) -> bool {
                    self.0 & $bit != 0
                }
            )*

            /// The name of each flag that is set and defined, without its `ACC_`.
            pub fn names(self) -> impl Iterator<Item = &'static str> {
                [$(($bit, stringify!($flag))),*].into_iter().filter(move |flag| self.0 & flag.0 != 0).map(|flag| flag.1)
            }

            /// Whether all of `flags` are set.
            #[inline]
            pub const fn contains(self, flags: Self) -> bool {
                self.0 & flags.0 == flags.0
            }

            /// Whether any of `flags` is set.
            #[inline]
            pub const fn intersects(self, flags: Self) -> bool {
                self.0 & flags.0 != 0
            }
        }

        impl BitOr for $name {
            type Output = Self;
            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl BitOrAssign for $name {
            #[inline]
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }

        impl BitAnd for $name {
            type Output = Self;
            #[inline]
            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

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

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:#06x}", self.0)?;
                self.names().try_for_each(|name| write!(f, " {name}"))
            }
        }
    };
}

flags! {
    /// A class's access flags (JVMS 4.1).
    ClassFlags {
        PUBLIC = 0x0001 is_public,
        FINAL = 0x0010 is_final,
        SUPER = 0x0020 is_super,
        INTERFACE = 0x0200 is_interface,
        ABSTRACT = 0x0400 is_abstract,
        SYNTHETIC = 0x1000 is_synthetic,
        ANNOTATION = 0x2000 is_annotation,
        ENUM = 0x4000 is_enum,
        MODULE = 0x8000 is_module,
    }
}

flags! {
    /// A field's access flags (JVMS 4.5).
    FieldFlags {
        PUBLIC = 0x0001 is_public,
        PRIVATE = 0x0002 is_private,
        PROTECTED = 0x0004 is_protected,
        STATIC = 0x0008 is_static,
        FINAL = 0x0010 is_final,
        VOLATILE = 0x0040 is_volatile,
        TRANSIENT = 0x0080 is_transient,
        SYNTHETIC = 0x1000 is_synthetic,
        ENUM = 0x4000 is_enum,
    }
}

flags! {
    /// A method's access flags (JVMS 4.6).
    MethodFlags {
        PUBLIC = 0x0001 is_public,
        PRIVATE = 0x0002 is_private,
        PROTECTED = 0x0004 is_protected,
        STATIC = 0x0008 is_static,
        FINAL = 0x0010 is_final,
        SYNCHRONIZED = 0x0020 is_synchronized,
        BRIDGE = 0x0040 is_bridge,
        VARARGS = 0x0080 is_varargs,
        NATIVE = 0x0100 is_native,
        ABSTRACT = 0x0400 is_abstract,
        STRICT = 0x0800 is_strict,
        SYNTHETIC = 0x1000 is_synthetic,
    }
}

flags! {
    /// A nested class's flags as its source declared them (JVMS 4.7.6).
    InnerClassFlags {
        PUBLIC = 0x0001 is_public,
        PRIVATE = 0x0002 is_private,
        PROTECTED = 0x0004 is_protected,
        STATIC = 0x0008 is_static,
        FINAL = 0x0010 is_final,
        INTERFACE = 0x0200 is_interface,
        ABSTRACT = 0x0400 is_abstract,
        SYNTHETIC = 0x1000 is_synthetic,
        ANNOTATION = 0x2000 is_annotation,
        ENUM = 0x4000 is_enum,
    }
}

flags! {
    /// A method parameter's flags (JVMS 4.7.24).
    ParameterFlags {
        FINAL = 0x0010 is_final,
        SYNTHETIC = 0x1000 is_synthetic,
        MANDATED = 0x8000 is_mandated,
    }
}

flags! {
    /// A module's flags (JVMS 4.7.25).
    ModuleFlags {
        OPEN = 0x0020 is_open,
        SYNTHETIC = 0x1000 is_synthetic,
        MANDATED = 0x8000 is_mandated,
    }
}

flags! {
    /// The flags of a module's dependence (JVMS 4.7.25).
    RequiresFlags {
        TRANSITIVE = 0x0020 is_transitive,
        STATIC_PHASE = 0x0040 is_static_phase,
        SYNTHETIC = 0x1000 is_synthetic,
        MANDATED = 0x8000 is_mandated,
    }
}

flags! {
    /// The flags of an exported or opened package (JVMS 4.7.25).
    ExportFlags {
        SYNTHETIC = 0x1000 is_synthetic,
        MANDATED = 0x8000 is_mandated,
    }
}

//! The primitive types and `void`.

/// A primitive type, or `void`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Primitive {
    /// `boolean`
    Boolean,
    /// `byte`
    Byte,
    /// `char`
    Char,
    /// `short`
    Short,
    /// `int`
    Int,
    /// `long`
    Long,
    /// `float`
    Float,
    /// `double`
    Double,
    /// `void`
    Void,
}

impl Primitive {
    /// All of them, in the order of their [`ClassId`](crate::ClassId)s, which are the first nine.
    pub const ALL: [Self; 9] = {
        use Primitive::*;
        [Boolean, Byte, Char, Short, Int, Long, Float, Double, Void]
    };

    /// Its keyword.
    pub const fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "void"][self as usize]
    }

    /// Its letter in a descriptor.
    pub const fn descriptor(self) -> u8 {
        b"ZBCSIJFDV"[self as usize]
    }

    /// The bytes that a value takes in a field or an array.
    pub const fn size(self) -> u32 {
        [1, 1, 2, 2, 4, 8, 4, 8, 0][self as usize]
    }

    /// The inverse of [`descriptor`](Self::descriptor).
    pub fn from_descriptor(letter: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|primitive| primitive.descriptor() == letter)
    }
}

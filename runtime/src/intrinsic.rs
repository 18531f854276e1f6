//! The methods that a compiler may replace by code of its own, with identical behaviour.

use bromo_classfile::FieldType;

/// How a value lies in the heap.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[repr(u8)]
pub enum Width {
    /// A `byte` or a `boolean`.
    Byte,
    Char,
    Short,
    /// An `int` or a `float`.
    Word,
    /// A `long` or a `double`.
    Wide,
    Reference,
}

impl Width {
    pub const ALL: [Width; 6] =
        [Width::Byte, Width::Char, Width::Short, Width::Word, Width::Wide, Width::Reference];

    pub fn of(field: FieldType) -> Width {
        match field {
            FieldType::Boolean | FieldType::Byte => Width::Byte,
            FieldType::Char => Width::Char,
            FieldType::Short => Width::Short,
            FieldType::Int | FieldType::Float => Width::Word,
            FieldType::Long | FieldType::Double => Width::Wide,
            FieldType::Object(_) | FieldType::Array(_) => Width::Reference,
        }
    }

    /// The logarithm of the size in bytes.
    pub fn shift(self) -> u8 {
        match self {
            Width::Byte => 0,
            Width::Char | Width::Short => 1,
            Width::Word | Width::Reference => 2,
            Width::Wide => 3,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Rounding {
    Nearest,
    Down,
    Up,
}

/// Each names the Java method whose arguments it has. The method's own body remains the fall-back.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Intrinsic {
    /// `Object.getClass()`
    GetClass,
    /// `Object.hashCode()` and `System.identityHashCode(Object)`
    IdentityHash,
    /// `Thread.currentThread()`
    CurrentThread,
    /// `Reflection.getCallerClass()`
    CallerClass,
    /// `System.arraycopy`
    ArrayCopy,
    /// `Class.isInstance(Object)`
    IsInstance,
    /// `Class.isArray()`
    IsArray,
    /// `Class.isPrimitive()`
    IsPrimitive,
    /// `Class.isAssignableFrom(Class)`
    IsAssignableFrom,
    /// `Unsafe.allocateInstance(Class)`
    AllocateInstance,
    /// `Array.newArray(Class, int)`
    AllocateArray,
    /// `MethodHandleImpl.isCompileConstant(Object)`, which may give either answer
    IsConstant,
    /// `MethodHandleImpl.profileBoolean(boolean, int[])`, whose counts are for a compiler alone
    ProfileBoolean,
    /// `Preconditions.checkIndex(int, int, BiFunction)` and `String.checkIndex(int, int)`
    CheckIndex,
    /// `Math.abs(float)` for [`Width::Word`] and `Math.abs(double)` for [`Width::Wide`]
    FloatingAbs(Width),
    /// `Math.fma`, likewise
    MultiplyAdd(Width),
    /// `Math.rint(double)`, `floor` and `ceil`
    Round(Rounding),
    /// `Math.multiplyHigh(long, long)`
    MultiplyHigh,
    /// `Integer.reverseBytes(int)` and `Long.reverseBytes(long)`
    ReverseBytes(Width),
    /// `Float.floatToRawIntBits`, `Double.longBitsToDouble` and their inverses
    SameBits,
    /// `Math.sqrt(double)` and `StrictMath.sqrt(double)`
    SquareRoot,
    /// `Integer.bitCount(int)` for [`Width::Word`] and `Long.bitCount(long)` for [`Width::Wide`]
    BitCount(Width),
    /// `numberOfLeadingZeros`, likewise
    LeadingZeros(Width),
    /// `numberOfTrailingZeros`, likewise
    TrailingZeros(Width),
    /// `Math.min`, likewise
    Min(Width),
    /// `Math.max`, likewise
    Max(Width),
    /// `StringUTF16.getChar(byte[], int)`, which checks no bounds
    GetUtf16,
    /// `StringUTF16.putChar(byte[], int, int)`, which checks no bounds
    PutUtf16,
    /// `Unsafe.getInt(Object, long)` and its kin but for `boolean`
    UnsafeGet(Width),
    /// The same if it is volatile, acquiring or opaque
    UnsafeGetOrdered(Width),
    /// `Unsafe.getBoolean(Object, long)`, in any order
    UnsafeGetBoolean,
    /// `Unsafe.putInt(Object, long, int)` and its kin, also the releasing and opaque ones
    UnsafePut(Width),
    /// `Unsafe.putIntVolatile(Object, long, int)` and its kin
    UnsafePutVolatile(Width),
    /// `Unsafe.compareAndSetInt(Object, long, int, int)`, `-Long` and `-Reference`
    UnsafeCompareAndSet(Width),
    /// `Unsafe.compareAndExchangeInt(Object, long, int, int)`, `-Long` and `-Reference`
    UnsafeCompareAndExchange(Width),
    /// `Unsafe.getAndAddInt(Object, long, int)` and `-Long`
    UnsafeGetAndAdd(Width),
    /// `Unsafe.loadFence()` and `storeFence()`
    OrderingFence,
    /// `Unsafe.fullFence()`
    FullFence,
}

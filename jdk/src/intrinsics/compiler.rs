//! Which methods of the JDK are [`Intrinsic`]s.

use bromo_linker::{LoaderId, Method};
use bromo_runtime::Intrinsic::{self, *};
use bromo_runtime::{Rounding, Width};

pub fn of(method: Method) -> Option<Intrinsic> {
    let class = method.class();
    if class.loader() != LoaderId::BOOT {
        return None;
    }
    find(class.name().as_bytes(), method.name().as_bytes(), method.descriptor().as_bytes())
}

fn find(class: &[u8], name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    if class == b"jdk/internal/misc/Unsafe" {
        return of_unsafe(name, descriptor);
    }
    if (class, name) == (b"jdk/internal/util/Preconditions", b"checkIndex") {
        return descriptor.starts_with(b"(II").then_some(CheckIndex);
    }
    if (class, name) == (b"jdk/internal/reflect/Reflection", b"getCallerClass") {
        return Some(CallerClass);
    }
    let width = if matches!(descriptor, [_, b'J' | b'D', ..]) { Width::Wide } else { Width::Word };
    Some(match (class.strip_prefix(b"java/lang/")?, name, descriptor) {
        (b"Object", b"getClass", _) => GetClass,
        (b"Object", b"hashCode", _) | (b"System", b"identityHashCode", _) => IdentityHash,
        (b"System", b"arraycopy", _) => ArrayCopy,
        (b"Thread", b"currentThread", _) => CurrentThread,
        // Programs spin on plain fields with this, and count on those being read again.
        (b"Thread", b"onSpinWait", _) => OrderingFence,
        (b"Class", b"isInstance", _) => IsInstance,
        (b"Class", b"isArray", _) => IsArray,
        (b"Class", b"isPrimitive", _) => IsPrimitive,
        (b"Class", b"isAssignableFrom", _) => IsAssignableFrom,
        (b"reflect/Array", b"newArray", _) => AllocateArray,
        (b"invoke/MethodHandleImpl", b"isCompileConstant", _) => IsConstant,
        (b"invoke/MethodHandleImpl", b"profileBoolean", _) => ProfileBoolean,
        (b"String", b"checkIndex", b"(II)V") => CheckIndex,
        (b"Math" | b"StrictMath", b"abs", b"(F)F" | b"(D)D") => FloatingAbs(width),
        (b"Math" | b"StrictMath", b"fma", _) => MultiplyAdd(width),
        (b"Math" | b"StrictMath", b"rint", _) => Round(Rounding::Nearest),
        (b"Math" | b"StrictMath", b"floor", _) => Round(Rounding::Down),
        (b"Math" | b"StrictMath", b"ceil", _) => Round(Rounding::Up),
        (b"Math" | b"StrictMath", b"multiplyHigh", _) => MultiplyHigh,
        (b"Integer" | b"Long", b"reverseBytes", _) => ReverseBytes(width),
        (b"Float", b"floatToRawIntBits" | b"intBitsToFloat", _) => SameBits,
        (b"Double", b"doubleToRawLongBits" | b"longBitsToDouble", _) => SameBits,
        (b"Math" | b"StrictMath", b"sqrt", _) => SquareRoot,
        (b"Math" | b"StrictMath", b"min", b"(II)I" | b"(JJ)J") => Min(width),
        (b"Math" | b"StrictMath", b"max", b"(II)I" | b"(JJ)J") => Max(width),
        (b"Integer" | b"Long", b"bitCount", _) => BitCount(width),
        (b"Integer" | b"Long", b"numberOfLeadingZeros", _) => LeadingZeros(width),
        (b"Integer" | b"Long", b"numberOfTrailingZeros", _) => TrailingZeros(width),
        (b"StringUTF16", b"getChar", b"([BI)C") => GetUtf16,
        (b"StringUTF16", b"putChar", b"([BII)V") => PutUtf16,
        _ => return None,
    })
}

/// An accessor is named by an operation, a type and a memory order. Several orders share an intrinsic, so a compiler
/// must give each the strongest of them: every store releases, an ordered load is volatile, every atomic operation is a
/// full fence, and a plain access need not be aligned.
fn of_unsafe(name: &[u8], descriptor: &[u8]) -> Option<Intrinsic> {
    const TYPES: [(&str, Width); 9] = [
        ("Boolean", Width::Byte),
        ("Byte", Width::Byte),
        ("Char", Width::Char),
        ("Short", Width::Short),
        ("Int", Width::Word),
        ("Float", Width::Word),
        ("Long", Width::Wide),
        ("Double", Width::Wide),
        ("Reference", Width::Reference),
    ];
    let name = match std::str::from_utf8(name).ok()? {
        "loadFence" | "storeFence" | "storeStoreFence" => return Some(OrderingFence),
        "fullFence" => return Some(FullFence),
        "allocateInstance" => return Some(AllocateInstance),
        name => name,
    };
    let rest = descriptor.strip_prefix(b"(Ljava/lang/Object;J")?;
    let (type_name, width, (operation, order)) = TYPES
        .into_iter()
        .find_map(|(type_name, width)| Some((type_name, width, name.split_once(type_name)?)))?;
    match order {
        "" | "Plain" | "Opaque" | "Acquire" | "Release" | "Volatile" => {}
        // These have overloads that take a byte order.
        "Unaligned" if !rest.contains(&b'Z') => {}
        _ => return None,
    }
    Some(match (operation, type_name) {
        ("get", "Boolean") => UnsafeGetBoolean,
        ("get", _) if matches!(order, "" | "Unaligned") => UnsafeGet(width),
        ("get", _) => UnsafeGetOrdered(width),
        ("put", _) if order == "Volatile" => UnsafePutVolatile(width),
        ("put", _) => UnsafePut(width),
        ("compareAndSet" | "weakCompareAndSet", "Int" | "Long" | "Reference") => UnsafeCompareAndSet(width),
        ("compareAndExchange", "Int" | "Long" | "Reference") => UnsafeCompareAndExchange(width),
        ("getAndAdd", "Int" | "Long") => UnsafeGetAndAdd(width),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overloads_are_told_apart() {
        assert_eq!(find(b"java/lang/Math", b"min", b"(JJ)J"), Some(Min(Width::Wide)));
        assert_eq!(find(b"java/lang/Math", b"min", b"(FF)F"), None);
        assert_eq!(find(b"java/lang/Integer", b"bitCount", b"(I)I"), Some(BitCount(Width::Word)));
        assert_eq!(find(b"java/lang/String", b"hashCode", b"()I"), None);
    }

    #[test]
    fn accessors_of_unsafe_follow_their_names() {
        let check = |name: &str, rest: &str, expected| {
            let descriptor = format!("(Ljava/lang/Object;J{rest}");
            assert_eq!(of_unsafe(name.as_bytes(), descriptor.as_bytes()), expected, "{name}");
        };
        check("getCharAcquire", ")C", Some(UnsafeGetOrdered(Width::Char)));
        check("getLongUnaligned", ")J", Some(UnsafeGet(Width::Wide)));
        check("getLongUnaligned", "Z)J", None);
        check("getBoolean", ")Z", Some(UnsafeGetBoolean));
        check("putFloatRelease", "F)V", Some(UnsafePut(Width::Word)));
        check("putIntVolatile", "I)V", Some(UnsafePutVolatile(Width::Word)));
        check("putIntParts", "SS)V", None);
        check("weakCompareAndSetLongPlain", "JJ)Z", Some(UnsafeCompareAndSet(Width::Wide)));
        check("compareAndSetFloat", "FF)Z", None);
        check("getAndAddDouble", "D)D", None);
        check("getAndSetInt", "I)I", None);
        assert_eq!(of_unsafe(b"getInt", b"(J)I"), None);
    }
}

//! Primitive values in and out of their wrapper objects, and widening (JLS 5.1.2).

use bromo_linker::Primitive;
use bromo_runtime::{JResult, Obj, Thread, Value};

use super::known::known;

known! {
    boolean = "java/lang/Boolean" { fields { VALUE: bool = "value", } }
    byte = "java/lang/Byte" { fields { VALUE: i8 = "value", } }
    character = "java/lang/Character" { fields { VALUE: u16 = "value", } }
    short = "java/lang/Short" { fields { VALUE: i16 = "value", } }
    integer = "java/lang/Integer" { fields { VALUE: i32 = "value", } }
    long = "java/lang/Long" { fields { VALUE: i64 = "value", } }
    float = "java/lang/Float" { fields { VALUE: f32 = "value", } }
    double = "java/lang/Double" { fields { VALUE: f64 = "value", } }
}

/// A new wrapper for `value`, which is of the type `primitive`. For `void` it is null.
pub fn box_value<'t>(t: &'t Thread, primitive: Primitive, value: Value) -> JResult<Option<Obj<'t>>> {
    // The table is in the order of the primitive types.
    let Some(class) = CLASSES.get(primitive as usize) else { return Ok(None) };
    let wrapper = class.allocate(t)?;
    match (primitive, value) {
        (Primitive::Boolean, Value::Int(value)) => boolean::VALUE.set(t, wrapper, value & 1 != 0),
        (Primitive::Byte, Value::Int(value)) => byte::VALUE.set(t, wrapper, value as i8),
        (Primitive::Char, Value::Int(value)) => character::VALUE.set(t, wrapper, value as u16),
        (Primitive::Short, Value::Int(value)) => short::VALUE.set(t, wrapper, value as i16),
        (Primitive::Int, Value::Int(value)) => integer::VALUE.set(t, wrapper, value),
        (Primitive::Long, Value::Long(value)) => long::VALUE.set(t, wrapper, value),
        (Primitive::Float, Value::Float(value)) => float::VALUE.set(t, wrapper, value),
        (Primitive::Double, Value::Double(value)) => double::VALUE.set(t, wrapper, value),
        _ => panic!("{value:?} is not a {}", primitive.name()),
    }
    Ok(Some(wrapper))
}

/// The type and the value in a wrapper, or `None` for any other object.
pub fn unbox(t: &Thread, wrapper: Obj) -> Option<(Primitive, Value<'static>)> {
    let primitive = Primitive::ALL[CLASSES.iter().position(|class| class.is(wrapper.class()))?];
    let value = match primitive {
        Primitive::Boolean => boolean::VALUE.get(t, wrapper).into(),
        Primitive::Byte => byte::VALUE.get(t, wrapper).into(),
        Primitive::Char => character::VALUE.get(t, wrapper).into(),
        Primitive::Short => short::VALUE.get(t, wrapper).into(),
        Primitive::Int => integer::VALUE.get(t, wrapper).into(),
        Primitive::Long => long::VALUE.get(t, wrapper).into(),
        Primitive::Float => float::VALUE.get(t, wrapper).into(),
        Primitive::Double => double::VALUE.get(t, wrapper).into(),
        Primitive::Void => return None,
    };
    Some((primitive, value))
}

/// `value`, of the type `from`, as a `to`; `None` unless that is an identity or a widening conversion.
pub fn widen(value: Value<'_>, from: Primitive, to: Primitive) -> Option<Value<'_>> {
    use Primitive::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
    Some(match (from, to, value) {
        _ if from == to => value,
        (Boolean, ..) => return None,
        (Byte, Short, _) | (Byte | Char | Short, Int, _) => value,
        (_, Long, Value::Int(value)) => Value::Long(value.into()),
        (_, Float, Value::Int(value)) => Value::Float(value as f32),
        (_, Float, Value::Long(value)) => Value::Float(value as f32),
        (_, Double, Value::Int(value)) => Value::Double(value.into()),
        (_, Double, Value::Long(value)) => Value::Double(value as f64),
        (_, Double, Value::Float(value)) => Value::Double(value.into()),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use Primitive::*;

    use super::*;

    #[test]
    fn widens_only_as_the_language_does() {
        assert_eq!(widen(Value::Int(-1), Byte, Short), Some(Value::Int(-1)));
        assert_eq!(widen(Value::Int(65535), Char, Long), Some(Value::Long(65535)));
        assert_eq!(widen(Value::Long(1 << 40), Long, Float), Some(Value::Float(1.099_511_6e12)));
        for (from, to) in
            [(Byte, Char), (Char, Short), (Short, Char), (Int, Short), (Boolean, Int), (Int, Boolean)]
        {
            assert_eq!(widen(Value::Int(1), from, to), None);
        }
        assert_eq!(widen(Value::Double(1.0), Double, Float), None);
    }
}

//! Values on their way between Rust and Java.

use bromo_classfile::FieldType;
use bromo_jdk::embedding;
use bromo_runtime::object::allocate;
use bromo_runtime::{JResult, Obj, Thread, Value as Slot};

use super::{Class, Exception, Object, enter};

/// An argument or a result. `into()` makes one of a Rust value, and `try_into()` gets that back.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "these are Java's types")]
pub enum Value {
    Void,
    Boolean(bool),
    Byte(i8),
    Char(u16),
    Short(i16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Null,
    /// Every reference that comes from Java is this or `Null`.
    Object(Object),
    /// It becomes a new `String`.
    Text(String),
    /// It becomes a new `byte[]`.
    Bytes(Vec<u8>),
}

fn mismatch(value: &Value, wanted: &str) -> Exception {
    Exception::new("java.lang.IllegalArgumentException", format!("{} is not {wanted}", value.describe()))
}

macro_rules! conversions {
    ($($type:ty, $variant:ident, $name:literal;)*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Value {
                Value::$variant(value)
            }
        }

        impl TryFrom<Value> for $type {
            type Error = Exception;

            fn try_from(value: Value) -> Result<$type, Exception> {
                if let Value::$variant(inner) = value { Ok(inner) } else { Err(mismatch(&value, $name)) }
            }
        }
    )*};
}

conversions! {
    bool, Boolean, "a boolean";
    i8, Byte, "a byte";
    u16, Char, "a char";
    i16, Short, "a short";
    i32, Int, "an int";
    i64, Long, "a long";
    f32, Float, "a float";
    f64, Double, "a double";
    Object, Object, "an object";
}

macro_rules! arguments {
    ($($type:ty => |$value:pat_param| $result:expr;)*) => {$(
        impl From<$type> for Value {
            fn from($value: $type) -> Value {
                $result
            }
        }
    )*};
}

arguments! {
    () => |()| Value::Void;
    &str => |text| Value::Text(text.into());
    String => |text| Value::Text(text);
    &[u8] => |bytes| Value::Bytes(bytes.into());
    Vec<u8> => |bytes| Value::Bytes(bytes);
    &Object => |object| Value::Object(object.clone());
    Option<Object> => |object| object.map_or(Value::Null, Value::Object);
    &Class => |class| Value::Object(class.0.clone());
}

/// Any result may be dropped.
impl TryFrom<Value> for () {
    type Error = Exception;

    fn try_from(_: Value) -> Result<(), Exception> {
        Ok(())
    }
}

impl TryFrom<Value> for Option<Object> {
    type Error = Exception;

    fn try_from(value: Value) -> Result<Option<Object>, Exception> {
        if let Value::Null = value { Ok(None) } else { value.try_into().map(Some) }
    }
}

impl Value {
    /// For a message, in which contents of any length have no place.
    pub(super) fn describe(&self) -> String {
        match self {
            Value::Text(_) => "a String".into(),
            Value::Bytes(_) => "a byte[]".into(),
            _ => format!("{self:?}"),
        }
    }

    fn read<R>(
        &self,
        wanted: &str,
        read: impl FnOnce(&Thread, Obj) -> JResult<Option<R>>,
    ) -> Result<R, Exception> {
        let Value::Object(object) = self else { return Err(mismatch(self, wanted)) };
        enter(|t| read(t, object.0.get(t)))?.ok_or_else(|| mismatch(self, wanted))
    }
}

/// Half of a surrogate pair becomes U+FFFD.
impl TryFrom<Value> for String {
    type Error = Exception;

    fn try_from(value: Value) -> Result<String, Exception> {
        if let Value::Text(text) = value {
            Ok(text)
        } else {
            value.read("a String", |t, object| Ok(embedding::text_of(t, object)))
        }
    }
}

impl TryFrom<Value> for Vec<u8> {
    type Error = Exception;

    fn try_from(value: Value) -> Result<Vec<u8>, Exception> {
        let copy = |t: &Thread, array: Obj| {
            Ok((array.class() == embedding::byte_array_class(t)?).then(|| array.to_vec()))
        };
        if let Value::Bytes(bytes) = value { Ok(bytes) } else { value.read("a byte[]", copy) }
    }
}

/// A `java.lang.Class`, such as one from another class loader.
impl TryFrom<Value> for Class {
    type Error = Exception;

    fn try_from(value: Value) -> Result<Class, Exception> {
        value.read("a Class", |t, object| Ok(object.as_class().map(|_| Class(Object::of(t, object)))))
    }
}

impl Value {
    pub(super) fn from_slot(t: &Thread, declared: Option<FieldType>, slot: Slot) -> Value {
        match (declared, slot) {
            (Some(FieldType::Boolean), Slot::Int(value)) => Value::Boolean(value != 0),
            (Some(FieldType::Byte), Slot::Int(value)) => Value::Byte(value as i8),
            (Some(FieldType::Char), Slot::Int(value)) => Value::Char(value as u16),
            (Some(FieldType::Short), Slot::Int(value)) => Value::Short(value as i16),
            (_, Slot::Int(value)) => Value::Int(value),
            (_, Slot::Long(value)) => Value::Long(value),
            (_, Slot::Float(value)) => Value::Float(value),
            (_, Slot::Double(value)) => Value::Double(value),
            (_, Slot::Ref(object)) => object.map(|object| Object::of(t, object)).into(),
            (_, Slot::Void) => Value::Void,
        }
    }

    /// `None` if it is not of that type. The class of an object is the caller's to check.
    pub(super) fn to_slot<'t>(
        &self,
        t: &'t Thread,
        declared: Option<FieldType>,
    ) -> JResult<Option<Slot<'t>>> {
        let is_reference = matches!(declared, Some(FieldType::Object(_) | FieldType::Array(_)));
        Ok(Some(match (declared, self) {
            (None, Value::Void) => Slot::Void,
            (Some(FieldType::Boolean), &Value::Boolean(value)) => value.into(),
            (Some(FieldType::Byte), &Value::Byte(value)) => value.into(),
            (Some(FieldType::Char), &Value::Char(value)) => value.into(),
            (Some(FieldType::Short), &Value::Short(value)) => value.into(),
            (Some(FieldType::Int), &Value::Int(value)) => value.into(),
            (Some(FieldType::Long), &Value::Long(value)) => value.into(),
            (Some(FieldType::Float), &Value::Float(value)) => value.into(),
            (Some(FieldType::Double), &Value::Double(value)) => value.into(),
            (_, Value::Null) if is_reference => Slot::NULL,
            (_, Value::Object(object)) if is_reference => object.0.get(t).into(),
            (_, Value::Text(text)) if is_reference => embedding::new_string(t, text)?.into(),
            (_, Value::Bytes(bytes)) if is_reference => {
                allocate::array_of(t, embedding::byte_array_class(t)?, bytes)?.into()
            }
            _ => return Ok(None),
        }))
    }
}

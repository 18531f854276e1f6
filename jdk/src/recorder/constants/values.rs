//! The values of events and constants, and how they are written.

use bromo_runtime::{ClassRef, LoaderRef, MethodRef, Obj, Thread};

use super::Constants;
use crate::recorder::format::{Field, Form, NULL_STRING, Type, put_number, put_text};
use crate::recorder::traces::Trace;

/// Values by the names of their fields. One that the JDK's layout lacks is left out, and one that is not given is null or zero.
pub type Fields<'a> = &'a [(&'a str, Value<'a>)];

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Null,
    /// Also the id of a constant.
    Number(i64),
    Real(f64),
    /// Also a constant that is only a name.
    Text(&'a str),
    Class(ClassRef),
    Method(MethodRef),
    Loader(LoaderRef),
    /// The current thread, and the one that is meant.
    Thread(&'a Thread, Obj<'a>),
    /// The current OS thread, which has no `java.lang.Thread`.
    OsThread,
    Trace(&'a Trace),
    Record(Fields<'a>),
    List(&'a [Value<'a>]),
}

/// Makes an array for [`Fields`].
macro_rules! fields {
    ($($name:literal: $value:expr),* $(,)?) => {
        [$(($name, $crate::recorder::constants::Value::from($value))),*]
    };
}
pub(crate) use fields;

macro_rules! values {
    ($($($type:ty),* => |$value:ident| $convert:expr;)*) => {$(values!(@each [$($type),*] $value $convert);)*};
    (@each [$($type:ty),*] $value:ident $convert:expr) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from($value: $type) -> Value<'a> {
                $convert
            }
        }
    )*};
}

values! {
    bool, u16, i32, u32 => |number| Value::Number(number.into());
    i64 => |number| Value::Number(number);
    u64, usize => |number| Value::Number(number as i64);
    f64 => |real| Value::Real(real);
    &'a str => |text| Value::Text(text);
    ClassRef => |class| Value::Class(class);
    MethodRef => |method| Value::Method(method);
    LoaderRef => |loader| Value::Loader(loader);
    &'a Trace => |trace| Value::Trace(trace);
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Value<'a> {
        value.map_or(Value::Null, T::into)
    }
}

impl<'a> Value<'a> {
    pub fn thread(t: &'a Thread, thread: Option<Obj<'a>>) -> Value<'a> {
        thread.map_or(Value::Null, |thread| Value::Thread(t, thread))
    }

    fn number(self) -> i64 {
        if let Value::Number(number) = self { number } else { 0 }
    }

    fn real(self) -> f64 {
        if let Value::Real(real) = self { real } else { 0.0 }
    }
}

impl Constants {
    /// Of two values for one field, the first counts.
    pub fn put_record(&mut self, out: &mut Vec<u8>, layout: &Type, values: &[Fields]) {
        for field in &layout.fields {
            let given = values.iter().copied().flatten().find(|(name, _)| *name == field.name);
            match given.map_or(Value::Null, |(_, value)| *value) {
                Value::List(elements) if field.is_array => {
                    put_number(out, elements.len() as u64);
                    for &element in elements {
                        self.put(out, field, element);
                    }
                }
                _ if field.is_array => put_number(out, 0),
                value => self.put(out, field, value),
            }
        }
    }

    fn put(&mut self, out: &mut Vec<u8>, field: &Field, value: Value) {
        match (field.form, value) {
            (Form::Byte, _) => out.push(value.number() as u8),
            (Form::Short, _) => put_number(out, (value.number() as u16).into()),
            (Form::Int, _) => put_number(out, (value.number() as u32).into()),
            (Form::Long, _) => put_number(out, value.number() as u64),
            (Form::Float, _) => out.extend((value.real() as f32).to_be_bytes()),
            (Form::Double, _) => out.extend(value.real().to_be_bytes()),
            (Form::String, Value::Text(text)) => put_text(out, text),
            (Form::String, _) => out.push(NULL_STRING),
            (Form::Record, Value::Record(values)) => {
                self.put_record(out, self.types.named(&field.type_name), &[values]);
            }
            (Form::Record, _) => self.put_record(out, self.types.named(&field.type_name), &[]),
            (Form::Constant, _) => {
                let id = match value {
                    Value::Text(text) => self.name(self.types.named(&field.type_name), text),
                    Value::Class(class) => self.class(class),
                    Value::Method(method) => self.method(method),
                    Value::Loader(loader) => self.loader(loader),
                    Value::Thread(t, thread) => self.thread(t, thread),
                    Value::OsThread => self.os_thread(),
                    Value::Trace(trace) => self.trace(trace),
                    _ => value.number() as u64,
                };
                put_number(out, id);
            }
        }
    }
}

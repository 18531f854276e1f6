//! Evaluates the generated classes as JVMS chapter 6 words it, with an operand stack and typed values.
//!
//! All tiers run what the decoder has made, so they would agree on its mistakes. This shares nothing with them.

mod frame;
mod numbers;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use bromo_classfile::{ClassFile, InvokeKind, MemberRef};

#[derive(Clone, Debug)]
enum Value {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Rc<Object>>),
    ReturnAddress(u32),
    /// The second slot of a `long` or `double`, or a local that is not set.
    Filler,
}

#[derive(Debug, Default)]
struct Object {
    /// As in a `CONSTANT_Class`.
    class: String,
    /// By name and descriptor, or by index. What is absent is zero.
    contents: RefCell<HashMap<String, Value>>,
    length: i32,
    locks: Cell<u32>,
}

/// A value, or an exception.
type Outcome<T> = Result<T, Rc<Object>>;

pub struct Oracle<'a> {
    classes: Vec<ClassFile<'a>>,
    /// Only `T` has such fields.
    statics: Object,
}

fn throw<T>(name: &str) -> Outcome<T> {
    Err(Object::new(format!("java/lang/{name}Exception"), 0))
}

impl Value {
    fn zero(descriptor: &str) -> Value {
        match descriptor {
            "J" => Value::Long(0),
            "F" => Value::Float(0.0),
            "D" => Value::Double(0.0),
            "Z" | "B" | "C" | "S" | "I" => Value::Int(0),
            _ => Value::Reference(None),
        }
    }

    /// What is kept of it in a field, an element or a result of that type.
    fn narrowed(self, descriptor: &str) -> Value {
        match (self, descriptor) {
            (Value::Int(value), "Z") => Value::Int(value & 1),
            (Value::Int(value), "B") => Value::Int((value as i8).into()),
            (Value::Int(value), "C") => Value::Int((value as u16).into()),
            (Value::Int(value), "S") => Value::Int((value as i16).into()),
            (value, _) => value,
        }
    }

    fn is_wide(&self) -> bool {
        matches!(self, Value::Long(_) | Value::Double(_))
    }

    fn int(self) -> i32 {
        let Value::Int(value) = self else { panic!("{self:?} is no int") };
        value
    }

    fn reference(self) -> Option<Rc<Object>> {
        let Value::Reference(object) = self else { panic!("{self:?} is no reference") };
        object
    }

    fn object(self) -> Outcome<Rc<Object>> {
        self.reference().map_or_else(|| throw("NullPointer"), Ok)
    }
}

impl Object {
    fn new(class: String, length: i32) -> Rc<Object> {
        Rc::new(Object { class, length, ..Object::default() })
    }

    fn get(&self, key: &str, descriptor: &str) -> Value {
        self.contents.borrow().get(key).cloned().unwrap_or_else(|| Value::zero(descriptor))
    }

    fn set(&self, key: String, descriptor: &str, value: Value) {
        self.contents.borrow_mut().insert(key, value.narrowed(descriptor));
    }

    fn is_instance_of(&self, class: &str) -> bool {
        match (&*self.class, class) {
            ("T", "I") | ("U", "T" | "I") => true,
            (own, "java/lang/Throwable") => own.ends_with("Exception"),
            (own, _) => own == class,
        }
    }
}

impl<'a> Oracle<'a> {
    pub fn new(files: &'a [Vec<u8>]) -> Oracle<'a> {
        let classes = files.iter().map(|bytes| ClassFile::parse(bytes).unwrap()).collect();
        let oracle = Oracle { classes, statics: Object::default() };
        oracle.run("T", "<clinit>", "()V", Vec::new()).unwrap();
        oracle
    }

    /// Calls a static `(J)J` method of `T`. An exception is `None`.
    pub fn call(&self, name: &str, argument: i64) -> Option<i64> {
        let result = self.run("T", name, "(J)J", vec![Value::Long(argument), Value::Filler]);
        let Some(Value::Long(result)) = result.ok()? else { panic!("{name} gives no long") };
        Some(result)
    }

    fn invoke(&self, kind: InvokeKind, method: MemberRef, slots: Vec<Value>) -> Outcome<Option<Value>> {
        let class = match kind {
            InvokeKind::Static | InvokeKind::Special => method.class_name.to_string(),
            InvokeKind::Virtual | InvokeKind::Interface => slots[0].clone().object()?.class.clone(),
        };
        self.run(&class, &method.name.to_string(), &method.descriptor.to_string(), slots)
    }

    /// It takes no monitor: no synchronized method can tell, or leave a trace of it.
    fn run(&self, class: &str, name: &str, descriptor: &str, slots: Vec<Value>) -> Outcome<Option<Value>> {
        let Some(file) =
            self.classes.iter().find(|file| file.pool.class_name(file.this_class).unwrap() == class)
        else {
            assert_eq!(class, "java/lang/Object");
            return Ok(None);
        };
        let text = |index| file.pool.utf8(index).unwrap();
        let declared = file
            .methods
            .iter()
            .find(|method| text(method.name) == name && text(method.descriptor) == descriptor);
        let Some(method) = declared else {
            let parent = file.pool.class_name(file.super_class.unwrap()).unwrap();
            return self.run(&parent.to_string(), name, descriptor, slots);
        };
        // The natives have no effect that Java code can see.
        let Some(code) = method.code() else { return Ok(None) };
        let result = frame::Frame::new(self, file.pool.view(), slots, code.max_locals).run(code)?;
        Ok(result.map(|result| result.narrowed(descriptor.rsplit(')').next().unwrap())))
    }
}

//! Java's exceptions as Rust's errors.

use std::convert::Infallible;
use std::fmt;

use bromo_jdk::embedding;
use bromo_runtime::{JResult, Obj, Thread, Thrown, throw};

use super::{Object, Value, calls};

/// What Java code has thrown, or is to throw.
#[derive(Clone, Debug)]
pub struct Exception {
    class_name: String,
    message: Option<String>,
    object: Option<Object>,
}

impl Exception {
    /// One for a native method to return. The class, given by its binary name, needs a constructor that takes a `String`.
    pub fn new(class_name: impl Into<String>, message: impl Into<String>) -> Exception {
        Exception { class_name: class_name.into(), message: Some(message.into()), object: None }
    }

    /// The binary name of its class.
    pub fn class_name(&self) -> &str {
        &self.class_name
    }

    /// What `getMessage` gave.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }

    /// The `Throwable`, unless this was made in Rust.
    pub fn object(&self) -> Option<&Object> {
        self.object.as_ref()
    }

    pub(super) fn take(t: &Thread) -> Exception {
        let thrown = t.take_exception().expect("a failure leaves an exception");
        let message =
            match calls::call(t, thrown.class(), Some(thrown), "getMessage", "()Ljava/lang/String;", &[]) {
                Ok(Value::Object(message)) => embedding::text_of(t, message.0.get(t)),
                _ => t.take_exception().and(None),
            };
        Exception { class_name: thrown.class().java_name(), message, object: Some(Object::of(t, thrown)) }
    }

    fn make<'t>(&self, t: &'t Thread) -> JResult<Obj<'t>> {
        let class = embedding::class(t, &self.class_name)?;
        if !embedding::is_throwable(class) {
            return Err(throw::new(
                t,
                bromo_runtime::Exception::IllegalArgument,
                format!("{class} cannot be thrown"),
            ));
        }
        calls::construct(t, class, "(Ljava/lang/String;)V", &[self.message().unwrap_or_default().into()])
    }

    pub(super) fn throw(&self, t: &Thread) -> Thrown {
        let object = self.object.as_ref().map_or_else(|| self.make(t), |object| Ok(object.0.get(t)));
        object.map_or_else(|thrown| thrown, |object| t.throw(object))
    }
}

impl fmt::Display for Exception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.class_name)?;
        self.message().map_or(Ok(()), |message| write!(f, ": {message}"))
    }
}

impl std::error::Error for Exception {}

/// Lets a call give its result as a plain [`Value`].
impl From<Infallible> for Exception {
    fn from(never: Infallible) -> Exception {
        match never {}
    }
}

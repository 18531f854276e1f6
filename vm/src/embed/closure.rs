//! The program's own code, as the body of a native method.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Exception, Value};

type Body = dyn Fn(Vec<Value>) -> Result<Value, Exception> + Send + Sync;

pub struct Closure(Option<Box<Body>>);

impl Closure {
    pub fn new(body: Box<Body>) -> Closure {
        Closure(Some(body))
    }

    /// A panic gives its message.
    pub fn call(&self, arguments: Vec<Value>) -> Result<Result<Value, Exception>, String> {
        let body = self.0.as_ref().expect("only dropping takes it");
        catch_unwind(AssertUnwindSafe(|| body(arguments))).map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message").to_owned()
        })
    }
}

/// The collector drops it with its class, while the world is stopped. What it has captured may block or call Java when
/// it is dropped, so a thread of its own does that. With no thread to spare, it is leaked.
impl Drop for Closure {
    fn drop(&mut self) {
        let body = std::mem::ManuallyDrop::new(self.0.take());
        let _detached =
            std::thread::Builder::new().spawn(move || drop(std::mem::ManuallyDrop::into_inner(body)));
    }
}

//! A VM within a Rust program.

mod access;
mod calls;
mod closure;
mod exception;
mod value;

use std::fmt;
use std::sync::Arc;

use bromo_jdk::{embedding, invocation};
use bromo_runtime::{ClassRef, Global, JResult, Obj, Thread};

use closure::Closure;
pub use exception::Exception;
pub use value::Value;

use crate::assemble::assemble;
use crate::{Error, Options, failed};

/// The process's one virtual machine.
///
/// Any thread may use it, and all that comes from it. A thread becomes a Java daemon thread at its first call, until
/// it ends. It needs 256 KB of stack for that.
#[derive(Clone, Copy, Debug)]
pub struct Vm(());

/// Runs `work` as a Java thread, and takes what it throws.
fn enter<R>(work: impl for<'t> FnOnce(&'t Thread) -> JResult<R>) -> Result<R, Exception> {
    let gone = || {
        Err(Exception::new(
            "java.lang.IllegalStateException",
            "the VM has shut down, or this thread has too little stack or memory to enter it",
        ))
    };
    embedding::with_thread(|t| work(t).map_err(|_| Exception::take(t))).unwrap_or_else(gone)
}

impl Vm {
    /// Boots the class library, with the current thread as its `main`. A second VM is an error, also after the first
    /// has shut down.
    ///
    /// The VM takes over `SIGINT`, `SIGTERM`, `SIGHUP` and `SIGQUIT` unless it has the flag `-Xrs`, and ends the
    /// process if Java code calls `System.exit`.
    pub fn start(options: Options) -> Result<Vm, Error> {
        invocation::create(assemble(options)?).map_err(failed)?;
        invocation::attach_until_exit()
            .then_some(Vm(()))
            .ok_or_else(|| Error("the process has no thread-local key left".into()))
    }

    /// Loads a class by its binary name, such as `java.util.Map$Entry`, from the class path or the JDK.
    pub fn class(self, name: &str) -> Result<Class, Exception> {
        enter(|t| embedding::class(t, name).and_then(|class| Ok(Class(Object::of(t, class.mirror(t)?)))))
    }

    /// Waits for the Java threads that are not daemons, and runs the shutdown hooks. Every later call fails.
    ///
    /// The thread that started the VM is no daemon, so call this on it or once it has ended. Within a native method
    /// it is an error.
    pub fn shut_down(self) -> Result<(), Error> {
        if !invocation::destroy_current() {
            return Err(Error("the VM has shut down already, or is running a method on this thread".into()));
        }
        Ok(())
    }
}

/// A Java object, which lives for as long as a clone of this does. It is never null.
#[derive(Clone)]
pub struct Object(Arc<Global>, ClassRef);

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Object({})", self.1)
    }
}

impl Object {
    fn of(t: &Thread, object: Obj) -> Object {
        Object(Arc::new(Global::new(t, object)), object.class())
    }

    /// Calls an instance method, as `invokevirtual` would. `descriptor` is as `javap -s`
    /// prints it: `(ILjava/lang/String;)V`.
    ///
    /// Any method of the program's own classes may be called. Of the JDK's, one that is not public or not exported is
    /// an `IllegalAccessException`.
    ///
    /// An argument or a result of the wrong type is an `IllegalArgumentException`. A number is never converted.
    pub fn call<R: TryFrom<Value, Error: Into<Exception>>>(
        &self,
        name: &str,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<R, Exception> {
        enter(|t| calls::call(t, self.1, Some(self.0.get(t)), name, descriptor, arguments))?
            .try_into()
            .map_err(Into::into)
    }
}

/// A Java class or interface, which stays loaded for as long as a clone of this lives.
#[derive(Clone, Debug)]
pub struct Class(Object);

impl Class {
    fn get(&self, t: &Thread) -> ClassRef {
        self.0.0.get(t).as_class().expect("it is made from a mirror")
    }

    /// Calls a static method, as [`Object::call`] does another.
    pub fn call<R: TryFrom<Value, Error: Into<Exception>>>(
        &self,
        name: &str,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<R, Exception> {
        enter(|t| calls::call(t, self.get(t), None, name, descriptor, arguments))?
            .try_into()
            .map_err(Into::into)
    }

    /// Makes an instance with the constructor that has this descriptor, such as `(I)V`.
    pub fn construct(&self, descriptor: &str, arguments: &[Value]) -> Result<Object, Exception> {
        enter(|t| calls::construct(t, self.get(t), descriptor, arguments).map(|object| Object::of(t, object)))
    }

    /// Makes `body` the code of a `native` method that this class declares. The class must not be the JDK's.
    ///
    /// `body` gets the receiver, unless the method is static, and then the arguments. It may block, and call Java.
    /// Its error is thrown. If it panics, a `java.lang.Error` is. It is dropped once the class has been unloaded.
    pub fn define_native(
        &self,
        name: &str,
        descriptor: &str,
        body: impl Fn(Vec<Value>) -> Result<Value, Exception> + Send + Sync + 'static,
    ) -> Result<(), Exception> {
        let body = Closure::new(Box::new(body));
        enter(|t| calls::define_native(t, self.get(t), name, descriptor, body))
    }
}

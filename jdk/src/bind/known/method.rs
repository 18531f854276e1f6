//! A known method or constructor.

use super::Class;
use bromo_runtime::stack::upcall;
use bromo_runtime::{JResult, MethodRef, Obj, Thread, Value};
use std::sync::OnceLock;

/// A method or constructor that its class declares.
pub struct Method {
    class: &'static Class,
    name: &'static str,
    descriptor: &'static str,
    method: OnceLock<MethodRef>,
}

impl Method {
    pub const fn new(class: &'static Class, name: &'static str, descriptor: &'static str) -> Method {
        Method { class, name, descriptor, method: OnceLock::new() }
    }

    #[inline]
    pub fn get(&self, t: &Thread) -> JResult<MethodRef> {
        match self.method.get() {
            Some(&method) => Ok(method),
            None => self.find(t),
        }
    }

    #[cold]
    fn find(&self, t: &Thread) -> JResult<MethodRef> {
        let (class, name, descriptor) = (self.class.get(t)?, self.name, self.descriptor);
        let method = class.declared_method(name, descriptor);
        let method = method.unwrap_or_else(|| panic!("this JDK has no method {class}.{name}{descriptor}"));
        Ok(self.method.get_or_init(|| method))
    }

    /// Calls it as bytecode would: a static method's class is initialised, and a receiver selects.
    pub fn call<'t>(&self, t: &'t Thread, args: &[Value]) -> JResult<Value<'t>> {
        let method = self.get(t)?;
        if method.flags().is_static() {
            method.class().initialize(t)?;
            upcall::call(t, method, args)
        } else {
            upcall::call_virtual(t, method, args)
        }
    }

    /// Makes an instance with this constructor.
    pub fn construct<'t>(&self, t: &'t Thread, args: &[Value]) -> JResult<Obj<'t>> {
        upcall::construct(t, self.get(t)?, args)
    }
}

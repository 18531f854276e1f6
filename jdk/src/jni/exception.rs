//! Throwing, inspecting and clearing exceptions.

use std::ffi::c_char;
use std::io::Write;

use bromo_classfile::Mutf8;
use bromo_runtime::stack::upcall;
use bromo_runtime::{ClassRef, JResult, Obj, Thread};

use super::{OK, Utf, call, status};
use crate::bind::env::{Env, JObject};
use crate::bind::known::{thread, throwable};
use crate::bind::text;

pub fn throw(t: &Thread, exception: Obj) -> i32 {
    let _pending = t.throw(exception);
    OK
}

pub fn throw_new(t: &Thread, class: ClassRef, message: Utf) -> i32 {
    status(new_exception(t, class, message.0).map(|exception| t.throw(exception)))
}

fn new_exception<'t>(t: &'t Thread, class: ClassRef, message: Option<Mutf8>) -> JResult<Obj<'t>> {
    let constructor = |descriptor| call::find(t, class, Mutf8::new(b"<init>"), Mutf8::new(descriptor), false);
    match message {
        Some(message) => upcall::construct(
            t,
            constructor(b"(Ljava/lang/String;)V")?,
            &[text::from_mutf8(t, message)?.into()],
        ),
        None => upcall::construct(t, constructor(b"()V")?, &[]),
    }
}

pub unsafe extern "C" fn occurred(env: &Env) -> JObject {
    // SAFETY: C calls this on its own thread.
    unsafe { env.in_vm(|t| env.new_local(t.scope(|t| Obj::raw_or_null(t.exception())))) }
}

pub unsafe extern "C" fn check(env: &Env) -> u32 {
    // SAFETY: C calls this on its own thread.
    unsafe { env.in_vm(Thread::has_exception) }.into()
}

pub unsafe extern "C" fn clear(env: &Env) {
    // SAFETY: C calls this on its own thread.
    unsafe { env.in_vm(|t| t.scope(clear_exception)) }
}

pub unsafe extern "C" fn describe(env: &Env) {
    // SAFETY: C calls this on its own thread.
    unsafe { env.in_vm(|t| t.scope(print_exception)) }
}

fn clear_exception(t: &Thread) {
    t.take_exception();
}

fn print_exception(t: &Thread) {
    let Some(exception) = t.take_exception() else { return };
    if exception.class().extends_boot_class("java/lang/ThreadDeath") {
        return;
    }
    let name = t.object().and_then(|object| thread::NAME.get(t, object));
    let _nowhere_to_say = write!(
        std::io::stderr(),
        "Exception {}",
        name.map(|name| format!("in thread \"{}\" ", text::to_string(t, name))).unwrap_or_default()
    );
    if throwable::PRINT_STACK_TRACE.call(t, &[exception.into()]).is_err() {
        t.take_exception();
    }
}

pub unsafe extern "C" fn fatal_error(env: &Env, message: *const c_char) -> ! {
    // SAFETY: C calls this on its own thread, with a C string.
    unsafe {
        println!("FATAL ERROR in native method: {}", Utf::new(message).or_empty());
        env.in_vm(|t| {
            for frame in t.frames() {
                println!("\tat {}", frame.method());
            }
        });
    }
    crate::os::exit::abort()
}

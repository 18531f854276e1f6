//! The throwables that the VM makes.

use std::sync::OnceLock;

use bromo_runtime::metadata::loading;
use bromo_runtime::object::allocate;
use bromo_runtime::stack::upcall;
use bromo_runtime::{ClassRef, Exception, Global, JResult, Obj, Thread, Value};

use super::{backtrace, scoped_value};
use crate::bind::known::{out_of_memory_error, stack_overflow_error, thread, throwable};
use crate::bind::text;
use crate::natives::state::STATE;

struct Errors {
    out_of_memory: Global,
    stack_overflow: Global,
}

/// The errors that are thrown when there is no room to make one.
pub(crate) struct PreallocatedErrors {
    /// Set once exceptions can be made.
    errors: OnceLock<Errors>,
}

impl PreallocatedErrors {
    pub const fn new() -> PreallocatedErrors {
        PreallocatedErrors { errors: OnceLock::new() }
    }
}

/// Makes the errors that may be needed when there is no room to make them.
pub fn prepare(t: &Thread) -> JResult<()> {
    // With no stack trace and no list of suppressed exceptions, a throwable cannot be changed.
    let out_of_memory = out_of_memory_error::CLASS.allocate(t)?;
    throwable::MESSAGE.set(t, out_of_memory, Some(text::new_string(t, "Java heap space")?));
    let stack_overflow = stack_overflow_error::CLASS.allocate(t)?;
    let (out_of_memory, stack_overflow) = (Global::new(t, out_of_memory), Global::new(t, stack_overflow));
    STATE.preallocated_errors.errors.get_or_init(|| Errors { out_of_memory, stack_overflow });
    Ok(())
}

pub fn preallocated(t: &Thread, kind: Exception) -> Obj<'_> {
    let errors =
        STATE.preallocated_errors.errors.get().unwrap_or_else(|| abort_start(t, kind.class_name(), None));
    scoped_value::clear_bindings(t);
    if kind == Exception::OutOfMemory { &errors.out_of_memory } else { &errors.stack_overflow }.get(t)
}

pub fn new<'t>(t: &'t Thread, class: &str, message: Option<&str>, cause: Option<Obj>) -> JResult<Obj<'t>> {
    if STATE.preallocated_errors.errors.get().is_none() {
        abort_start(t, class, message);
    }
    let message = message.map(|message| text::new_string(t, message)).transpose()?;
    match [&stack_overflow_error::CLASS, &out_of_memory_error::CLASS]
        .iter()
        .find(|known| known.name() == class)
    {
        Some(known) => new_without_java(t, known.get(t)?, message),
        None => {
            let exception = construct(t, loading::boot_class(t, class)?, message, cause)?;
            Ok(exception.unwrap_or_else(|| panic!("{class} has no constructor for the VM to use")))
        }
    }
}

/// Does the work of `Throwable`'s constructor, for when there is no stack to run it on.
fn new_without_java<'t>(t: &'t Thread, class: ClassRef, message: Option<Obj>) -> JResult<Obj<'t>> {
    scoped_value::clear_bindings(t);
    let error = allocate::instance(t, class)?;
    throwable::MESSAGE.set(t, error, message);
    throwable::CAUSE.set(t, error, Some(error));
    throwable::STACK_TRACE.set(t, error, throwable::UNASSIGNED_STACK.get(t)?);
    throwable::SUPPRESSED.set(t, error, throwable::NO_SUPPRESSED.get(t)?);
    backtrace::record(t, error)?;
    Ok(error)
}

/// Gives `None` if the class has none of the usual constructors.
fn construct<'t>(
    t: &'t Thread,
    class: ClassRef,
    message: Option<Obj>,
    cause: Option<Obj>,
) -> JResult<Option<Obj<'t>>> {
    let find = |descriptor: &str| class.declared_method("<init>", descriptor);
    let (constructor, args): (_, &[Value]) = if message.is_none()
        && cause.is_some()
        && let Some(constructor) = find("(Ljava/lang/Throwable;)V")
    {
        (constructor, &[cause.into()])
    } else if message.is_none()
        && let Some(constructor) = find("()V")
    {
        (constructor, &[])
    } else if let Some(constructor) = find("(Ljava/lang/String;)V") {
        (constructor, &[message.into()])
    } else {
        return Ok(None);
    };
    let exception = upcall::construct(t, constructor, args)?;
    if cause.is_some() {
        throwable::CAUSE.set(t, exception, cause);
    }
    Ok(Some(exception))
}

/// A copy of `error` with a new stack trace, for a resolution that has failed before (JVMS 5.4.3).
pub fn repeat<'t>(t: &'t Thread, error: Obj) -> JResult<Obj<'t>> {
    let cause = throwable::CAUSE.get(t, error).filter(|&cause| cause != error);
    Ok(construct(t, error.class(), throwable::MESSAGE.get(t, error), cause)?
        .unwrap_or_else(|| t.local(error)))
}

/// For a linkage error that is recorded in a constant pool: its backtrace must not keep the callers' classes loaded.
pub fn prepare_to_keep(t: &Thread, error: Obj) {
    let is_missing_class =
        |cause: &Obj| cause.class().extends_boot_class(Exception::ClassNotFound.class_name());
    backtrace::release_classes(t, error);
    if let Some(cause) = throwable::CAUSE.get(t, error).filter(is_missing_class) {
        backtrace::release_classes(t, cause);
    }
}

/// The class and the message of a throwable, read without running Java code.
pub fn describe(t: &Thread, exception: Obj) -> String {
    match throwable::MESSAGE.get(t, exception) {
        Some(message) => format!("{}: {}", exception.class(), text::to_string(t, message)),
        None => exception.class().java_name(),
    }
}

/// An error with the description and the stack trace of `exception`, which keeps nothing else of it alive.
pub fn describe_failed_initializer<'t>(t: &'t Thread, exception: Obj) -> JResult<Obj<'t>> {
    let thread = t.object().and_then(|thread| thread::NAME.get(t, thread));
    let thread = thread.map(|name| text::to_string(t, name)).unwrap_or_default();
    let message = format!("Exception {} [in thread \"{thread}\"]", describe(t, exception));
    let error = new(t, Exception::ExceptionInInitializer.class_name(), Some(&message), None)?;
    for field in [&throwable::BACKTRACE, &throwable::STACK_TRACE] {
        field.set(t, error, field.get(t, exception));
    }
    throwable::DEPTH.set(t, error, throwable::DEPTH.get(t, exception));
    backtrace::release_classes(t, error);
    Ok(error)
}

pub const START_FAILURE: &str = "Error occurred during initialization of VM";

/// Ends the process, for an error that comes before exceptions can be made.
fn abort_start(t: &Thread, class: &str, message: Option<&str>) -> ! {
    let message = message.map(|message| format!(": {message}")).unwrap_or_default();
    bromo_runtime::complain!("{START_FAILURE}\n{}{message}", class.replace('/', "."));
    for place in backtrace::visible(t.frames()) {
        bromo_runtime::complain!("\tat {place}");
    }
    std::process::exit(1)
}

//! Making exceptions from Rust, and leaving them pending.

use bromo_linker::LinkError;

use crate::heap::Goal;
use crate::{ClassRef, Exception, Obj, Thread, Thrown, gc};

/// Throws a new instance of a boot class, named in internal form, or else what went wrong in making it.
#[cold]
pub fn named(t: &Thread, class: &str, message: Option<&str>, cause: Option<Obj>) -> Thrown {
    t.exception.set(None);
    t.scope(|t| {
        t.library()
            .throwables
            .new_exception(t, class, message, cause)
            .map_or_else(|thrown| thrown, |new| t.throw(new))
    })
}

#[cold]
pub fn new(t: &Thread, kind: Exception, message: impl AsRef<str>) -> Thrown {
    named(t, kind.class_name(), Some(message.as_ref()), None)
}

#[cold]
pub fn null_pointer(t: &Thread) -> Thrown {
    named(t, Exception::NullPointer.class_name(), None, None)
}

#[cold]
pub fn link_error(t: &Thread, error: &LinkError) -> Thrown {
    let thrown = named(t, error.kind().class_name(), Some(error.message()), None);
    t.library().throwables.has_thrown(t, error);
    thrown
}

/// A `ClassFormatError`, for the parts of a class file that are read only when they are needed.
#[cold]
pub fn malformed(t: &Thread, error: bromo_classfile::Error) -> Thrown {
    new(t, Exception::ClassFormat, error.to_string())
}

#[cold]
pub fn stack_overflow(t: &Thread) -> Thrown {
    if t.overflowing.replace(true) {
        return t.throw(t.library().throwables.spare_error(t, Exception::StackOverflow));
    }
    let thrown = t.with_spare_stack(|| named(t, Exception::StackOverflow.class_name(), None, None));
    t.overflowing.set(false);
    thrown
}

/// Clears soft references first, as `SoftReference` promises for every such error of the VM.
#[cold]
pub fn out_of_memory(t: &Thread, message: &str) -> Thrown {
    gc::collect(t, Goal::LastResort);
    out_of_memory_now(t, message)
}

/// For a caller whose collection has just cleared them.
#[cold]
pub(crate) fn out_of_memory_now(t: &Thread, message: &str) -> Thrown {
    if t.out_of_memory.replace(true) {
        return t.throw(t.library().throwables.spare_error(t, Exception::OutOfMemory));
    }
    let thrown = new(t, Exception::OutOfMemory, message);
    t.out_of_memory.set(false);
    thrown
}

#[cold]
pub fn class_cast(t: &Thread, from: ClassRef, to: ClassRef) -> Thrown {
    let whereabouts = t.runtime().linker().describe_classes(from, to);
    new(t, Exception::ClassCast, format!("class {from} cannot be cast to class {to} ({whereabouts})"))
}

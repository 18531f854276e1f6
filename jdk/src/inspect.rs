//! Looking into the library's objects without running Java code, for tools.

use bromo_runtime::{Obj, Thread};

pub use crate::bind::boxing::unbox;
use crate::bind::known::{known, string, thread};
use crate::bind::text;

known! {
    enumeration = "java/lang/Enum" { fields { NAME: Ref = "name", } }
}

/// The characters of a `String`, or `None` for any other object.
pub fn string(t: &Thread, object: Obj) -> Option<Vec<u16>> {
    string::CLASS.is(object.class()).then(|| text::to_utf16(t, object))
}

/// The name of an enum constant, or `None` for any other object.
pub fn constant_name(t: &Thread, object: Obj) -> Option<String> {
    object.class().superclasses().find(|&class| enumeration::CLASS.is(class))?;
    enumeration::NAME.get(t, object).map(|name| text::to_string(t, name))
}

/// The id and the name of the current `java.lang.Thread`.
pub fn current_thread(t: &Thread) -> Option<(i64, Option<Obj<'_>>)> {
    t.current().map(|object| (thread::ID.get(t, object), thread::NAME.get(t, object)))
}

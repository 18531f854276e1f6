//! The fields of a `Class` that the VM fills in. From JDK 25 the library reads more of them for itself.

use bromo_runtime::{ClassRef, JResult, Obj, Thread};

use crate::bind::known::{Field, Ref, class, known};
use crate::config::Release;
use crate::natives::lang::module;

known! {
    class_25 = "java/lang/Class" {
        fields {
            MODIFIERS: u16 = "modifiers",
            IS_PRIMITIVE: bool = "primitive",
            PROTECTION_DOMAIN: Ref = "protectionDomain",
        }
    }
}

pub fn init(t: &Thread, class: ClassRef, mirror: Obj) -> JResult<()> {
    let component = class.component().map(|class| class.mirror(t)).transpose()?;
    class::CLASS_LOADER.set(t, mirror, class.loader().object(t));
    class::MODULE.set(t, mirror, module::object_of(t, class));
    class::COMPONENT_TYPE.set(t, mirror, component);
    if Release::current() >= Release::Jdk25 {
        class_25::MODIFIERS.set(t, mirror, super::class::source_flags(t, class)?);
        class_25::IS_PRIMITIVE.set(t, mirror, class.primitive().is_some());
    }
    Ok(())
}

/// That of an array class stays empty.
pub fn protection_domain() -> &'static Field<Ref> {
    if Release::current() >= Release::Jdk25 {
        &class_25::PROTECTION_DOMAIN
    } else {
        &class::PROTECTION_DOMAIN
    }
}

/// Whether this field of `Class` has its last value by the time that Java code sees the object.
pub fn is_set_once(field: &[u8]) -> bool {
    matches!(field, b"modifiers" | b"primitive" | b"componentType" | b"classLoader")
}

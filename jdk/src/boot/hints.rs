//! What the JDK tells a VM about its methods and fields: by annotations, and by where they are declared.

use bromo_classfile::RawAttributes;
use bromo_classfile::attribute::RuntimeVisibleAnnotations;
use bromo_linker::{Class, LoaderId, Method};
use bromo_runtime::{FieldRef, Inlining, MethodTraits, Thread, Trust};

use crate::natives::lang::{loader, scoped_value};
use crate::natives::reflect;

/// The names of a member's annotations, if its class may use those of the VM.
fn annotations<'c>(class: &'c Class, attributes: RawAttributes<'c>) -> impl Iterator<Item = &'c [u8]> {
    let found = if loader::is_privileged_id(class.loader()) { attributes.get().ok().flatten() } else { None };
    found
        .into_iter()
        .flat_map(|RuntimeVisibleAnnotations(annotations)| annotations)
        .filter_map(|annotation| Some(class.pool().utf8(annotation.descriptor).ok()?.as_bytes()))
}

pub fn of_method(method: Method) -> MethodTraits {
    let class = method.class();
    let mut traits = MethodTraits {
        hidden: class.is_hidden(),
        is_constructor: method.is_constructor(),
        fills_in_trace: method.name() == "fillInStackTrace",
        ..MethodTraits::default()
    };
    for name in annotations(class, method.attributes()) {
        match name {
            b"Ljdk/internal/vm/annotation/Hidden;" => traits.hidden = true,
            b"Ljdk/internal/reflect/CallerSensitive;" => traits.caller_sensitive = true,
            b"Ljdk/internal/vm/annotation/ForceInline;" => traits.inlining = Inlining::Always,
            b"Ljdk/internal/vm/annotation/DontInline;" => traits.inlining = Inlining::Never,
            _ => {}
        }
    }
    if method.name() == "executePrivileged" && class.name() == "java/security/AccessController"
        || scoped_value::binds(method)
    {
        traits.inlining = Inlining::KeepsFrame;
    }
    if method.flags().is_native()
        && class.name() == "jdk/internal/vm/Continuation"
        && matches!(method.name().as_bytes(), b"doYield" | b"enterSpecial")
    {
        traits.hidden = true;
    }
    traits
}

pub fn is_referent(field: FieldRef) -> bool {
    field.class().name() == "java/lang/ref/Reference" && field.name() == "referent"
}

/// Whether a compiler may fold or reuse loads of `field`. The first rule that applies decides.
pub fn trust(t: &Thread, field: FieldRef) -> Trust {
    let (class, flags) = (field.class(), field.flags());
    let is_boot = class.linked().loader() == LoaderId::BOOT;
    let is_stable = |name: &[u8]| name == b"Ljdk/internal/vm/annotation/Stable;";
    match (class.name().as_bytes(), field.name().as_bytes()) {
        _ if is_referent(field) => Trust::Weak,
        // Natives write these (JLS 17.5.4).
        (b"java/lang/System", b"in" | b"out" | b"err") => Trust::Volatile,
        (b"java/lang/invoke/CallSite", b"target") => Trust::Settled,
        (b"java/lang/Class", name) if reflect::mirror::is_set_once(name) => Trust::Final,
        _ if !flags.is_volatile()
            && annotations(field.linked().class(), field.attributes()).any(is_stable) =>
        {
            Trust::Stable
        }
        _ if (reflect::is_trusted_final(t, field) || is_boot && has_trusted_finals(class))
            && field.is_set_once() =>
        {
            Trust::Final
        }
        _ => Trust::of(field),
    }
}

/// Whether the library counts on the final fields of a boot class being constants.
fn has_trusted_finals(class: &Class) -> bool {
    let name = class.name().as_bytes();
    match class.package().as_bytes() {
        // The VM fills these in after they are made.
        _ if matches!(name, b"java/lang/Class" | b"java/lang/StackFrameInfo" | b"java/lang/Module") => false,
        b"java/lang" | b"java/lang/invoke" | b"sun/invoke" | b"jdk/internal/reflect" => true,
        b"jdk/internal/foreign" | b"jdk/internal/foreign/layout" | b"jdk/internal/foreign/abi" => true,
        package => package == b"java/util/concurrent/atomic" && name.ends_with(b"FieldUpdaterImpl"),
    }
}

//! The members that each event class gets as it is loaded. `jdk.jfr` later gives the methods their bodies, which takes
//! only a plain retransformation.

use bromo_classfile::{Attributes, ClassFile, Code, FieldFlags, Member, MethodFlags, Opcode, Table};
use bromo_linker::{Class, Field, LoaderId};

use crate::config::Release;
use crate::recorder::has_module;

/// All events descend from this, and those of programs through [`PUBLIC_EVENT`].
const EVENT: &str = "jdk/internal/event/Event";
pub const PUBLIC_EVENT: &str = "jdk/jfr/Event";

const NOTHING: &[u8] = &[Opcode::RETURN.0];
const FALSE: &[u8] = &[Opcode::ICONST_0.0, Opcode::IRETURN.0];
const METHODS: [(&str, &str, &[u8]); 5] = [
    ("commit", "()V", NOTHING),
    ("begin", "()V", NOTHING),
    ("end", "()V", NOTHING),
    ("isEnabled", "()Z", FALSE),
    ("shouldCommit", "()Z", FALSE),
];

/// The name of the static field in which `jdk.jfr` keeps what it knows of an event.
fn configuration_name() -> &'static str {
    if Release::current() == Release::Jdk17 { "eventHandler" } else { "eventConfiguration" }
}

/// Its real type may not be visible to the class. But the code that JDK 21 writes for any other cannot be verified.
fn configuration_type() -> &'static str {
    if Release::current() == Release::Jdk21 && has_module() {
        "Ljdk/jfr/internal/event/EventConfiguration;"
    } else {
        "Ljava/lang/Object;"
    }
}

/// That field, if this is an event class which has been given its members.
#[inline]
pub fn configuration_field(class: &Class) -> Option<Field<'_>> {
    if !is_event(class) {
        return None;
    }
    class.fields().find(|field| field.flags().is_synthetic() && field.name() == configuration_name())
}

#[inline]
fn is_event(class: &Class) -> bool {
    class.ancestry().skip(1).any(|parent| parent.name() == EVENT && parent.loader() == LoaderId::BOOT)
}

#[inline]
pub fn is_recordable(class: &Class) -> bool {
    configuration_field(class).is_some()
}

/// Gives what is to stand for `bytes`, which are a class file for `class`.
#[inline]
pub fn amend(class: &Class, bytes: &[u8]) -> Option<Vec<u8>> {
    if !is_event(class) {
        return None;
    }
    let mut file = ClassFile::parse(bytes).ok()?;
    let is_boot = class.loader() == LoaderId::BOOT;
    if is_boot && class.name() == PUBLIC_EVENT {
        // Its methods are final only to keep programs from overriding them.
        for method in &mut file.methods {
            method.flags.0 &= !MethodFlags::FINAL.0;
        }
    } else if class.flags().is_abstract() || !add_members(&mut file, is_boot) {
        return None;
    }
    file.to_bytes().ok()
}

/// Says whether it could. Only the JDK's own events may declare some of them, and none the static field.
fn add_members(file: &mut ClassFile, is_boot: bool) -> bool {
    let times = FieldFlags::PRIVATE | FieldFlags::TRANSIENT | FieldFlags::SYNTHETIC;
    let fields = [
        (
            (configuration_name(), configuration_type()),
            FieldFlags::PRIVATE | FieldFlags::STATIC | FieldFlags::SYNTHETIC,
        ),
        (("startTime", "J"), times),
        (("duration", "J"), times),
    ];
    for ((name, descriptor), flags) in fields {
        if !declares(file, &file.fields, name, descriptor) {
            let (name, descriptor) = (file.pool.add_utf8(name), file.pool.add_utf8(descriptor));
            file.fields.push(Member { flags, name, descriptor, attributes: Attributes::default() });
        } else if !is_boot || flags.is_static() {
            return false;
        }
    }
    for (name, descriptor, code) in METHODS {
        if !declares(file, &file.methods, name, descriptor) {
            let (name, descriptor) = (file.pool.add_utf8(name), file.pool.add_utf8(descriptor));
            let mut attributes = Attributes::default();
            attributes.push(&mut file.pool, Code::new(1, 1, code, Table::default(), Attributes::default()));
            let flags = MethodFlags::PUBLIC | MethodFlags::SYNTHETIC;
            file.methods.push(Member { flags, name, descriptor, attributes });
        } else if !is_boot {
            return false;
        }
    }
    true
}

fn declares<F>(file: &ClassFile, members: &[Member<F>], name: &str, descriptor: &str) -> bool {
    let is = |index, text: &str| file.pool.utf8(index).is_ok_and(|found| found == text);
    members.iter().any(|member| is(member.name, name) && is(member.descriptor, descriptor))
}

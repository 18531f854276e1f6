//! Defining classes: formats, versions, supertypes, dictionaries, arrays and hidden classes.

use bromo_classfile::attribute::PermittedSubclasses;
use bromo_classfile::{ClassBuilder, ClassFlags, FieldFlags, MethodFlags, Mutf8, Version};
use bromo_linker::{Definition, ErrorKind, Hidden, LoaderId, Primitive, check_new};
use common::{World, class, fails, interface, source};

mod common;

const NONE: [ClassBuilder; 0] = [];
const NATIVE: MethodFlags = MethodFlags::NATIVE;

fn define_as_a(bytes: &[u8]) -> Result<std::sync::Arc<bromo_linker::Class>, bromo_linker::LinkError> {
    let world = World::new(NONE);
    let mut definition = Definition::new(world.app, bytes);
    definition.name = Some(Mutf8::new(b"A"));
    world.linker.define(&mut &world.env, definition)
}

#[test]
fn a_damaged_file_is_a_format_error() {
    let bytes = class("A").default_constructor().build().unwrap();
    for len in 0..bytes.len() {
        fails(define_as_a(&bytes[..len]), "ClassFormatError: Truncated class file");
    }
    fails(
        define_as_a(&[&bytes[..], &[0]].concat()),
        "ClassFormatError: Extra bytes at the end of class file A",
    );
    fails(
        define_as_a(b"class A {}"),
        "ClassFormatError: Incompatible magic value 1668047219 in class file A",
    );
}

#[test]
fn no_changed_byte_panics_even_in_a_trusted_class() {
    let mut original = class("A");
    original.implements("java/lang/Cloneable").field(FieldFlags::STATIC, "f", "J").default_constructor();
    let (bytes, world, mut refused) = (original.build().unwrap(), World::new(NONE), 0);
    for (at, value) in (0..bytes.len()).flat_map(|at| [0, 1, 2, b'[', 0xff].map(|value| (at, value))) {
        let mut bytes = bytes.clone();
        bytes[at] = value;
        let mut definition = Definition::new(world.app, bytes);
        definition.trusted = true;
        match world.linker.derive(&mut &world.env, definition) {
            Ok(class) => assert!(class.vtable().entries().len() >= 2),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100);
}

#[test]
fn only_an_untrusted_class_has_its_format_checked() {
    let bytes = class("A").field(FieldFlags::PUBLIC | FieldFlags::PRIVATE, "f", "I").build().unwrap();
    assert_eq!(define_as_a(&bytes).unwrap_err().kind(), ErrorKind::ClassFormat);
    let world = World::new(NONE);
    let mut definition = Definition::new(world.app, bytes);
    definition.trusted = true;
    assert_eq!(world.linker.define(&mut &world.env, definition).unwrap().fields().len(), 1);
}

#[test]
fn versions_are_checked() {
    let with_version = |major, minor| {
        let mut class = class("A");
        class.class_file().version = Version::new(major, minor);
        define_as_a(&class.build().unwrap())
    };
    for (major, minor) in [(45, 3), (55, 7), (61, 0)] {
        assert_eq!(with_version(major, minor).unwrap().version(), Version::new(major, minor));
    }
    fails(
        with_version(65, 0),
        "UnsupportedClassVersionError: A has been compiled by a more recent version of the Java Runtime (class file \
         version 65.0), this version of the Java Runtime only recognizes class file versions up to 61.0",
    );
    for (major, minor, part) in
        [(44, 0, "major"), (61, 1, "minor"), (60, 65535, "unsupported"), (61, 65535, "enabled")]
    {
        let error = with_version(major, minor).unwrap_err();
        assert!(
            error.kind() == ErrorKind::UnsupportedClassVersion && error.message().contains(part),
            "{error}"
        );
    }
}

#[test]
fn names_are_checked() {
    fails(define_as_a(&class("p/A").build().unwrap()), "NoClassDefFoundError: A (wrong name: p/A)");
    let world = World::new([class("B").extends("p/Gone"), &mut class("java/lang/Mine")]);
    fails(world.load("B"), "NoClassDefFoundError: p/Gone");
    assert_eq!(world.load("java/lang/Mine").unwrap_err().kind(), ErrorKind::Security);
}

#[test]
fn a_class_cannot_be_its_own_supertype() {
    let world =
        World::new([class("A").extends("B"), class("B").extends("A"), interface("I").implements("I")]);
    for name in ["A", "B", "I", "A"] {
        fails(world.load(name), &format!("ClassCircularityError: {name}"));
    }
}

#[test]
fn supertypes_must_be_of_the_right_sort() {
    let mut sealed = interface("Sealed");
    let permitted = sealed.pool().add_class("Permitted");
    let world = World::new([
        sealed.attribute(PermittedSubclasses([permitted].into_iter().collect())),
        class("Permitted").implements("Sealed"),
        class("Final").flags(ClassFlags::FINAL),
        class("Base").declare_method(NATIVE | MethodFlags::FINAL, "m", "()V"),
        class("Static").declare_method(NATIVE | MethodFlags::FINAL | MethodFlags::STATIC, "m", "()V"),
        class("Instance").extends("Static").declare_method(NATIVE, "m", "()V"),
        class("A").implements("Sealed"),
        class("B").extends("Sealed"),
        class("C").extends("Final"),
        class("D").implements("Base"),
        class("E").extends("Base").declare_method(NATIVE, "m", "()V"),
        class("p/OtherPackage").extends("Base").declare_method(NATIVE, "m", "()V"),
    ]);
    world.get(["Permitted", "Instance", "p/OtherPackage"]);
    for (name, message) in [
        ("A", "cannot implement sealed interface Sealed"),
        ("B", "has interface Sealed as super class"),
        ("C", "cannot inherit from final class Final"),
        (
            "D",
            "can not implement Base, because it is not an interface (Base is in unnamed module of loader 'app')",
        ),
        ("E", "overrides final method Base.m()V"),
    ] {
        fails(world.load(name), &format!("IncompatibleClassChangeError: class {name} {message}"));
    }
}

#[test]
fn supertypes_must_be_accessible() {
    let world = World::new([class("p/A").flags(ClassFlags::ABSTRACT), class("q/B").extends("p/A")]);
    fails(
        world.load("q/B"),
        "IllegalAccessError: class q.B cannot access its abstract superclass p.A (q.B and p.A are in unnamed module \
         of loader 'app')",
    );
    fails(check_new(&world.load("p/A").unwrap()), "InstantiationError: p.A");
}

#[test]
fn a_class_is_found_only_once_it_is_recorded_and_only_once() {
    let World { linker, env, app } = World::new(NONE);
    let derive = || linker.derive(&mut &env, Definition::new(app, class("A").build().unwrap())).unwrap();
    let (first, second) = (derive(), derive());
    assert!(linker.find_loaded(app, "A").is_none());
    linker.record(app, &first).unwrap();
    linker.record(app, &first).unwrap();
    assert_eq!(linker.find_loaded(app, "A"), Some(first.clone()));
    assert_eq!(linker.record(app, &second).unwrap_err().earlier_class(), Some(&first));
    fails(
        linker.record(app, &second),
        "LinkageError: loader 'app' attempted duplicate class definition for A. (A is in unnamed module of loader \
         'app', parent loader 'bootstrap')",
    );
    assert_eq!(linker.find_loaded(app, "java/lang/Object").unwrap().loader(), LoaderId::BOOT);
}

#[test]
fn unloading_frees_a_loaders_classes() {
    let mut world = World::new([class("A")]);
    let child = world.env.add(&world.linker, "child", world.app, source([class("B").extends("A")]));
    let array = world.linker.load(&mut world.env, child, "[[LB;").unwrap();
    let element = std::sync::Arc::downgrade(&array.element().to_arc());
    drop(array);
    world.linker.unload(child);
    assert!(element.upgrade().is_none());
    assert!(world.linker.find_loaded(world.app, "A").is_some());
}

#[test]
fn arrays_are_covariant_and_have_objects_methods() {
    let world = World::new([&mut class("p/A"), class("B").extends("p/A")]);
    let is_subtype = |a, b| world.load(a).unwrap().is_subtype_of(&world.load(b).unwrap());
    for other in ["[[Lp/A;", "[Ljava/lang/Cloneable;", "[[Ljava/lang/Object;", "java/io/Serializable"] {
        assert!(is_subtype("[[LB;", other), "{other}");
    }
    assert!(
        !is_subtype("[I", "[J") && !is_subtype("[I", "[Ljava/lang/Object;") && !is_subtype("[Lp/A;", "[LB;")
    );

    let [array, object] = world.get(["[[Lp/A;", "java/lang/Object"]);
    assert_eq!((array.to_string(), array.type_name()), ("[[Lp.A;".into(), "p.A[][]".into()));
    assert_eq!((array.loader(), array.package().to_string()), (world.app, "p".into()));
    assert_eq!(array.vtable().entries(), object.vtable().entries());
    assert_eq!(
        world.linker.array_of(world.linker.primitive(Primitive::Int)).unwrap(),
        world.load("[I").unwrap()
    );
    assert!(world.linker.array_of(world.linker.primitive(Primitive::Void)).is_err());
    assert!(world.linker.array_of(&world.load(&format!("{}I", "[".repeat(255))).unwrap()).is_err());
    for name in ["[", "[V", "[LGone;", "[L[I;", "[LB", "int"] {
        fails(world.load(name), &format!("NoClassDefFoundError: {name}"));
    }
}

#[test]
fn a_hidden_class_is_known_only_to_itself() {
    let world = World::new([class("p/Host").field(FieldFlags::PRIVATE, "secret", "I")]);
    let (linker, env, [host]) = (&world.linker, &mut &world.env, world.get(["p/Host"]));
    linker.load_array_supertypes(env).unwrap();
    for nest_host in [Some(host.clone()), None] {
        let mut definition = Definition::new(world.app, class("p/H").build().unwrap());
        definition.hidden = Some(Hidden::new(Mutf8::new(b"p/H+0x01"), nest_host.clone()));
        let hidden = linker.define(env, definition).unwrap();
        assert_eq!(hidden.to_string(), "p.H/0x01");
        assert_eq!(linker.array_of(&hidden).unwrap().to_string(), "[Lp.H/0x01;");
        assert_eq!(linker.resolve_class(env, &hidden, "p/H").unwrap(), hidden);
        assert!(world.load("p/H").is_err() && world.load("p/H+0x01").is_err());
        assert_eq!(
            linker.resolve_field(env, Some(&hidden), &host, "secret", "I").is_ok(),
            nest_host.is_some()
        );
    }
}

#[test]
fn an_injected_field_takes_room_but_does_not_resolve() {
    let World { linker, env, app } = World::new(NONE);
    let mut definition =
        Definition::new(app, class("A").field(FieldFlags::EMPTY, "flag", "Z").build().unwrap());
    definition.injected_fields = &[("handle", "J")];
    let class = linker.define(&mut &env, definition).unwrap();
    let fields: Vec<_> =
        class.fields().map(|f| (f.name().to_string(), f.offset(), f.is_injected())).collect();
    assert_eq!(fields, [("flag".into(), 16, false), ("handle".into(), 8, true)]);
    assert_eq!(class.find_field("handle", "J").unwrap().attributes().count(), 0);
    fails(linker.resolve_field(&mut &env, None, &class, "handle", "J"), "NoSuchFieldError: handle");
}

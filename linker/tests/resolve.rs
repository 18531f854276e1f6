//! Resolution, access control, modules and loader constraints.

use bromo_classfile::attribute::{NestHost, NestMembers};
use bromo_classfile::{ClassFlags, FieldFlags, FieldOp, InvokeKind, MethodFlags};
use bromo_linker::{
    Definition, ErrorKind, LoaderId, Module, ModuleId, ModuleTarget, check_field_op, check_invoke, select,
};
use common::{World, class, fails, interface, source};

mod common;

const NATIVE: MethodFlags = MethodFlags(MethodFlags::PUBLIC.0 | MethodFlags::NATIVE.0);
const ABSTRACT: MethodFlags = MethodFlags(MethodFlags::PUBLIC.0 | MethodFlags::ABSTRACT.0);
const CONSTANT: FieldFlags = FieldFlags(FieldFlags::PUBLIC.0 | FieldFlags::STATIC.0 | FieldFlags::FINAL.0);

#[test]
fn a_field_of_an_interface_comes_before_the_superclasss() {
    let world = World::new([
        interface("I").field(CONSTANT, "f", "I"),
        interface("J").implements("I"),
        class("A").field(FieldFlags::PUBLIC, "f", "I").field(FieldFlags::PUBLIC, "f", "J"),
        class("B").extends("A").implements("J"),
    ]);
    let [b] = world.get(["B"]);
    let resolve = |descriptor| world.linker.resolve_field(&mut &world.env, Some(&b), &b, "f", descriptor);
    assert_eq!(resolve("I").unwrap().to_string(), "I.f");
    assert_eq!(resolve("J").unwrap().to_string(), "A.f");
    fails(resolve("Z"), "NoSuchFieldError: f");
}

#[test]
fn interfaces_and_arrays_have_some_of_objects_methods() {
    let world = World::new([&mut interface("I"), class("A").implements("I")]);
    let (linker, env, [i, a, array]) = (&world.linker, &mut &world.env, world.get(["I", "A", "[I"]));
    let clone = "()Ljava/lang/Object;";
    let hash_code = linker.resolve_interface_method(env, Some(&a), &i, "hashCode", "()I").unwrap();
    assert_eq!(select(&a, hash_code).unwrap().to_string(), "int java.lang.Object.hashCode()");
    fails(
        linker.resolve_interface_method(env, Some(&a), &i, "clone", clone),
        "NoSuchMethodError: 'java.lang.Object I.clone()'",
    );
    assert!(linker.resolve_method(env, Some(&a), &array, "clone", clone).is_ok());
    fails(
        linker.resolve_method(env, None, &i, "hashCode", "()I"),
        "IncompatibleClassChangeError: Found interface I, but class was expected",
    );
    fails(
        linker.resolve_interface_method(env, None, &a, "hashCode", "()I"),
        "IncompatibleClassChangeError: Found class A, but interface was expected",
    );
}

#[test]
fn a_missing_body_names_the_receiver() {
    let world = World::new([
        interface("I").declare_method(ABSTRACT, "n", "()V").declare_method(ABSTRACT, "m", "([JLp/X;)V"),
        class("A").implements("I"),
    ]);
    let [i, a] = world.get(["I", "A"]);
    let method = i.methods().next_back().unwrap();
    assert_eq!((method.itable_index().unwrap().index(), method.vtable_index(), i.itable_len()), (1, None, 2));
    fails(
        select(&a, method),
        "AbstractMethodError: Receiver class A does not define or inherit an implementation of the resolved method \
         'abstract void m(long[], p.X)' of interface I.",
    );
}

#[test]
fn instructions_check_their_members() {
    let world = World::new([
        class("A")
            .field(FieldFlags::FINAL, "f", "I")
            .default_constructor()
            .declare_method(NATIVE, "m", "()V"),
        class("B").extends("A").declare_method(NATIVE, "m", "()V"),
    ]);
    let [a, b] = world.get(["A", "B"]);
    let (field, constructor) = (a.find_field("f", "I").unwrap(), a.find_method("<init>", "()V").unwrap());
    check_field_op(FieldOp::PutField, Some(constructor), &a, field).unwrap();
    check_field_op(FieldOp::GetField, b.find_method("m", "()V"), &a, field).unwrap();
    fails(
        check_field_op(FieldOp::GetStatic, None, &b, field),
        "IncompatibleClassChangeError: Expected static field B.f",
    );
    fails(
        check_field_op(FieldOp::PutField, b.find_method("m", "()V"), &a, field),
        "IllegalAccessError: Update to non-static final field A.f attempted from a different class (B) than the \
         field's declaring class",
    );
    fails(
        check_field_op(FieldOp::PutField, a.find_method("m", "()V"), &a, field),
        "IllegalAccessError: Update to non-static final field A.f attempted from a different method (m) than the \
         initializer method <init> ",
    );
    fails(
        check_invoke(InvokeKind::Special, Some(&b), &b, constructor),
        "NoSuchMethodError: B: method 'void <init>()' not found",
    );
}

#[test]
fn a_nest_needs_both_sides_to_agree() {
    let member = |name, host| {
        let mut class = class(name);
        let host = class.pool().add_class(host);
        class.attribute(NestHost(host)).clone()
    };
    let mut host = class("Host");
    let members = ["Member", "p/Foreign"].map(|name| host.pool().add_class(name));
    host.attribute(NestMembers(members.into_iter().collect())).field(FieldFlags::PRIVATE, "f", "I");
    let world = World::new([
        host,
        member("Member", "Host"),
        member("Unlisted", "Host"),
        member("p/Foreign", "Host"),
        member("Orphan", "Gone"),
    ]);
    let [member] = world.get(["Member"]);
    assert!(world.linker.find_loaded(world.app, "Host").is_none());
    let host = world.linker.nest_host(&mut &world.env, &member).unwrap();
    let access =
        |name| world.linker.resolve_field(&mut &world.env, Some(&world.load(name).unwrap()), host, "f", "I");
    access("Member").unwrap();
    for (name, reason) in [
        ("Unlisted", "current type is not listed as a nest member)"),
        ("p/Foreign", "types are in different packages)"),
        ("Orphan", "failed: java.lang.NoClassDefFoundError: Gone)"),
    ] {
        let error = access(name).unwrap_err();
        assert!(
            error.message().contains("tried to access private field Host.f")
                && error.message().ends_with(reason)
        );
    }
}

#[test]
fn a_package_of_another_loader_is_another_package() {
    let mut world = World::new([class("p/A").flags(ClassFlags::EMPTY)]);
    let child = world.env.add(&world.linker, "child", world.app, source([class("p/B")]));
    let b = world.linker.load(&mut world.env, child, "p/B").unwrap();
    fails(
        world.linker.resolve_class(&mut world.env, &b, "[Lp/A;"),
        "IllegalAccessError: failed to access class p.A from class p.B (p.A is in unnamed module of loader 'app'; p.B \
         is in unnamed module of loader 'child')",
    );
}

#[test]
fn only_a_definition_skips_access_checks() {
    let mut world = World::new([class("p/Secret").flags(ClassFlags::EMPTY)]);
    let mut magic = Definition::new(world.app, class("m/Magic").build().unwrap());
    magic.skip_access_checks = true;
    let magic = world.linker.define(&mut world.env, magic).unwrap();
    world.linker.resolve_class(&mut world.env, &magic, "p/Secret").unwrap();
    let child =
        world.env.add(&world.linker, "child", world.app, source([class("m/Thief").extends("m/Magic")]));
    let thief = world.linker.load(&mut world.env, child, "m/Thief").unwrap();
    assert!(!thief.skips_access_checks());
    let denied = world.linker.resolve_class(&mut world.env, &thief, "p/Secret").unwrap_err();
    assert_eq!(denied.kind(), ErrorKind::IllegalAccess);
}

#[test]
fn a_module_must_read_and_the_other_must_export() {
    let world = World::new([class("a/A"), class("b/c/B"), class("U")]);
    let (linker, env) = (&world.linker, &mut &world.env);
    let ma = linker.define_module(Module::named(world.app, "ma"), ["a"]).unwrap();
    let mb = linker.define_module(Module::named(world.app, "mb"), ["b.c"]).unwrap();
    let [a, u] = world.get(["a/A", "U"]);
    let refusal =
        "IllegalAccessError: class a.A (in module ma) cannot access class b.c.B (in module mb) because";
    fails(linker.resolve_class(env, &a, "b/c/B"), &format!("{refusal} module ma does not read module mb"));
    linker.add_reads(ma, ModuleTarget::One(mb));
    fails(
        linker.resolve_class(env, &a, "b/c/B"),
        &format!("{refusal} module mb does not export b.c to module ma"),
    );
    linker.add_exports(mb, "b.c", ModuleTarget::One(ma)).unwrap();
    linker.resolve_class(env, &a, "b/c/B").unwrap();

    linker.set_module_hash(u.module(), 0xab);
    let error = linker.resolve_class(env, &u, "b/c/B").unwrap_err();
    assert!(error.message().ends_with("does not export b.c to unnamed module @0xab"), "{error}");
    linker.add_exports(mb, "b/c", ModuleTarget::AllUnnamed).unwrap();
    linker.resolve_class(env, &u, "b/c/B").unwrap();
    assert!(linker.resolve_class(env, &a, "U").is_err());
    linker.add_reads(ma, ModuleTarget::AllUnnamed);
    linker.resolve_class(env, &a, "U").unwrap();
}

#[test]
fn modules_and_packages_are_defined_once() {
    let world = World::new([class("p/A")]);
    let (linker, [a, object]) = (&world.linker, world.get(["p/A", "java/lang/Object"]));
    let base =
        linker.define_module(Module::named(LoaderId::BOOT, "java.base"), ["java.lang", "java.io"]).unwrap();
    assert_eq!([base, object.module()], [ModuleId::JAVA_BASE; 2]);
    assert_eq!(linker.loaded_packages(LoaderId::BOOT), ["java/lang"]);
    assert_eq!(linker.module_of_package(LoaderId::BOOT, "extra"), linker.unnamed_module(LoaderId::BOOT));
    assert!(linker.check_class_access(&a, &object).is_err());
    linker.add_exports(base, "java.lang", ModuleTarget::All).unwrap();
    linker.check_class_access(&a, &object).unwrap();

    let define = |name, package| linker.define_module(Module::named(world.app, name), [package]);
    let module = define("m", "q").unwrap();
    fails(define("m", "r"), "IllegalStateException: Module m is already defined");
    assert!(define("n", "q").unwrap_err().message().contains("already in another module, m,"));
    assert!(define("n", "p").unwrap_err().message().contains("already in the unnamed module"));
    fails(
        linker.add_exports(module, "p", ModuleTarget::All),
        "IllegalArgumentException: Package p not found in from_module m",
    );
}

/// `Lib` and `Api` are the parent's and mention `T`. The child's classes use them.
fn two_loaders() -> (World, LoaderId) {
    let mut world = World::new([
        class("Lib").declare_method(NATIVE, "m", "([LT;)V").field(FieldFlags::PUBLIC, "f", "LT;"),
        interface("Api").declare_method(ABSTRACT, "m", "([LT;)V"),
        &mut class("T"),
    ]);
    let classes = source([
        &mut class("User"),
        class("Sub").extends("Lib").declare_method(NATIVE, "m", "([LT;)V"),
        class("Impl").implements("Api").declare_method(NATIVE, "m", "([LT;)V"),
    ]);
    let child = world.env.add(&world.linker, "child", world.app, classes);
    (world, child)
}

fn own_t(loader: LoaderId) -> Definition<'static> {
    Definition::new(loader, class("T").build().unwrap())
}

#[test]
fn loaders_that_disagree_cannot_share_a_signature() {
    let (world, child) = two_loaders();
    let (linker, env, [lib, _]) = (&world.linker, &mut &world.env, world.get(["Lib", "T"]));
    linker.define(env, own_t(child)).unwrap();
    let [user, sub, implementation] =
        ["User", "Sub", "Impl"].map(|name| linker.load(env, child, name).unwrap());
    for (error, part) in [
        (
            linker.resolve_method(env, Some(&user), &lib, "m", "([LT;)V").unwrap_err(),
            "resolving method 'void Lib.m(T[])'",
        ),
        (
            linker.resolve_field(env, Some(&user), &lib, "f", "LT;").unwrap_err(),
            "resolving field \"f\" of type T",
        ),
        (linker.link(env, &sub).unwrap_err(), "selecting overriding method 'void Sub.m(T[])'"),
        (linker.link(env, &implementation).unwrap_err(), "itable initialization for class Impl"),
    ] {
        assert!(error.kind() == ErrorKind::Linkage && error.message().contains(part), "{error}");
    }
}

#[test]
fn a_constraint_loads_nothing_and_binds_later_loading_transitively() {
    let (mut world, child) = two_loaders();
    let sibling = world.env.add(&world.linker, "sibling", world.app, source([class("User")]));
    let (linker, env, [lib]) = (&world.linker, &mut &world.env, world.get(["Lib"]));
    for loader in [child, sibling] {
        let user = linker.load(env, loader, "User").unwrap();
        linker.resolve_field(env, Some(&user), &lib, "f", "LT;").unwrap();
    }
    assert!(linker.find_loaded(world.app, "T").is_none());
    let t = linker.define(env, own_t(child)).unwrap();
    fails(
        linker.define(env, own_t(sibling)),
        "LinkageError: loader constraint violation: loader 'sibling' wants to load class T. A different class with the \
         same name was previously loaded by 'child'. (T is in unnamed module of loader 'child', parent loader 'app')",
    );
    linker.record(sibling, &t).unwrap();
}

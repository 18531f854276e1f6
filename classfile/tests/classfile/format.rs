//! The format check.

use bromo_classfile::attribute::*;
use bromo_classfile::*;

use crate::sample::{table, with_body};

const OK: &str = "";

/// Checks a class after `change`; `expected` is a part of the error, or `OK`.
#[track_caller]
fn check<T>(major: u16, expected: &str, change: impl FnOnce(&mut ClassBuilder) -> T) {
    let mut class = ClassBuilder::new(major, "A");
    change(&mut class);
    let bytes = class.build().unwrap();
    match Outline::parse(&bytes).unwrap().check_format(&bytes) {
        Ok(()) => assert_eq!(expected, OK),
        Err(error) => {
            assert!(expected != OK && error.to_string().contains(expected), "{error}");
            assert!(error.offset().is_some_and(|offset| offset <= bytes.len()), "{error}");
        }
    }
}

/// Checks a method that has two locals and starts with `nop; return`.
#[track_caller]
fn check_code(major: u16, expected: &str, body: impl FnOnce(&mut CodeBuilder)) {
    check(major, expected, |c| *c = with_body(major, |code| body(code.max_locals(2).bytes(&[0, 0xb1]))));
}

#[test]
fn versions_and_trailing_bytes() {
    check(69, OK, |_| ());
    check(70, "version 70.0", |_| ());
    check(44, "version 44.0", |_| ());
    check(55, OK, |c| c.class_file().version.minor = 7);
    check(56, "version 56.7", |c| c.class_file().version.minor = 7);
    check(61, "extra bytes", |c| c.class_file().trailing = &[0]);
}

#[test]
fn names() {
    for name in ["$plus$eq", "box-impl", "a b", "_STAR_?!", "中"] {
        check(52, OK, |c| {
            _ = c.declare_method(MethodFlags::NATIVE, name, "()V").field(FieldFlags::EMPTY, name, "I")
        });
    }
    for name in ["", "a.b", "a;", "a[", "a/b", "<a>"] {
        check(52, "illegal method name", |c| _ = c.declare_method(MethodFlags::NATIVE, name, "()V"));
    }
    check(52, OK, |c| _ = c.field(FieldFlags::EMPTY, "<a>", "I"));
    for name in ["", "/a", "a/", "a//b", "a.b", "La;", "[La.b;", "[V"] {
        check(52, "illegal class name", |c| c.pool().add_class(name));
    }
    check(48, OK, |c| c.pool().add_class("a/"));
    check(52, "illegal method descriptor", |c| c.pool().add_method_type("([La//b;)V"));
}

#[test]
fn constants() {
    check(47, OK, |c| c.pool().add_utf8(Mutf8::new(b"\xc1\x81")));
    check(48, "illegal UTF-8", |c| c.pool().add_utf8(Mutf8::new(b"\xc1\x81")));
    check(50, "needs class file version 51", |c| c.pool().add_method_type("()V"));
    check(61, "index 2 is not a Utf8", |c| c.pool().add(Constant::String(Utf8Index(2))));
    check(61, "not a module", |c| c.pool().add(Constant::Package(Utf8Index(1))));
    check(61, "illegal descriptor", |c| c.pool().add_member(MemberKind::Field, "B", "x", "()V"));
    check(61, "illegal descriptor", |c| c.pool().add_member(MemberKind::Method, "B", "<init>", "()I"));
    check(61, "names <clinit>", |c| c.pool().add_member(MemberKind::Method, "B", "<clinit>", "()V"));
    check(61, "bootstrap method 0", |c| {
        let name_and_type = c.pool().add_name_and_type("x", "I");
        c.pool().add(Constant::Dynamic { bootstrap_method: 0, name_and_type })
    });
    for (major, expected, kind, member, name) in [
        (51, "method handle", ReferenceKind::InvokeStatic, MemberKind::InterfaceMethod, "m"),
        (52, OK, ReferenceKind::InvokeStatic, MemberKind::InterfaceMethod, "m"),
        (52, "method handle", ReferenceKind::InvokeSpecial, MemberKind::Method, "<init>"),
        (52, "method handle", ReferenceKind::NewInvokeSpecial, MemberKind::Method, "m"),
        (52, "method handle", ReferenceKind::GetField, MemberKind::Method, "m"),
    ] {
        check(major, expected, |c| {
            let member = c.pool().add_member(member, "B", name, "()V");
            c.pool().add_method_handle(kind, member)
        });
    }
}

#[test]
fn supertypes_and_flags() {
    let interface = ClassFlags::INTERFACE | ClassFlags::ABSTRACT;
    check(61, "no superclass", |c| c.class_file().super_class = None);
    check(61, "is an array", |c| _ = c.extends("[I"));
    check(61, "duplicate interface", |c| {
        _ = c.implements("java/lang/Runnable").implements("java/lang/Runnable")
    });
    check(61, "superclass of interface", |c| _ = c.flags(interface).extends("java/lang/Number"));
    check(49, OK, |c| _ = c.flags(ClassFlags::INTERFACE));
    check(50, "class modifiers", |c| _ = c.flags(ClassFlags::INTERFACE));
    check(48, OK, |c| _ = c.flags(interface | ClassFlags::SUPER));
    check(49, "class modifiers", |c| _ = c.flags(interface | ClassFlags::SUPER));
    check(61, "illegal modifiers", |c| _ = c.flags(interface).field(FieldFlags::PUBLIC, "x", "I"));
    check(61, "illegal modifiers", |c| _ = c.field(FieldFlags::FINAL | FieldFlags::VOLATILE, "x", "I"));
    for (major, expected) in [(48, OK), (60, "illegal modifiers"), (61, OK)] {
        check(major, expected, |c| {
            _ = c.declare_method(MethodFlags::ABSTRACT | MethodFlags::STRICT, "m", "()V")
        });
    }
    for (major, expected) in [(50, OK), (51, "illegal modifiers")] {
        check(major, expected, |c| {
            _ = c.method(MethodFlags::NATIVE, "<clinit>", "()V", |code| _ = code.op(Opcode::RETURN))
        });
    }
}

#[test]
fn members() {
    check(61, OK, |c| _ = c.field(FieldFlags::EMPTY, "x", "I").field(FieldFlags::EMPTY, "x", "J"));
    check(61, "duplicate member", |c| {
        _ = c.field(FieldFlags::EMPTY, "x", "I").field(FieldFlags::STATIC, "x", "I")
    });
    let full = format!("({}I)V", "J".repeat(127));
    check(61, OK, |c| _ = c.declare_method(MethodFlags::NATIVE | MethodFlags::STATIC, "m", &full));
    check(61, "too many arguments", |c| _ = c.declare_method(MethodFlags::NATIVE, "m", &full));
    check(61, "has no Code", |c| _ = c.declare_method(MethodFlags::PUBLIC, "m", "()V"));
    check(61, "has a Code", |c| {
        _ = c.method(MethodFlags::NATIVE, "m", "()V", |code| _ = code.op(Opcode::RETURN))
    });
    for (flags, expected) in [(FieldFlags::STATIC, "initial value"), (FieldFlags::FINAL, OK)] {
        check(61, expected, |c| {
            let value = c.pool().add(Constant::Integer(1));
            c.field(flags, "x", "J").member_attribute(ConstantValue(value));
        });
    }
}

#[test]
fn code() {
    check(61, "code length 0", |c| *c = with_body(61, |_| ()));
    check(61, "do not fit", |c| {
        _ = c.method(MethodFlags::EMPTY, "m", "(J)V", |code| _ = code.max_locals(2).int(0))
    });
    check_code(61, "outside the code", |code| _ = code.line(1));
    check_code(61, "exception table range", |code| {
        let end = code.here();
        code.handler(end, end, end, None);
    });
    let variable = |code: &mut CodeBuilder, descriptor: &str, index| {
        let (name, descriptor) = (code.pool().add_utf8("x"), code.pool().add_utf8(descriptor));
        table([LocalVariable { start_pc: 0, length: 2, name, descriptor, index }])
    };
    check_code(61, "beyond max_locals", |code| {
        let long = variable(code, "J", 1);
        code.attribute(LocalVariableTable(long));
    });
    for (major, expected) in [(48, OK), (49, "duplicate local variable")] {
        check_code(major, expected, |code| {
            let twice = LocalVariableTable(variable(code, "I", 0));
            code.attribute(twice.clone()).attribute(twice);
        });
    }
    check_code(61, OK, |code| {
        let generic = variable(code, "TT;", 0);
        code.attribute(LocalVariableTypeTable(generic));
    });
    check_code(61, "no local variable", |code| {
        let (plain, generic) = (variable(code, "I", 1), variable(code, "TT;", 0));
        code.attribute(LocalVariableTable(plain)).attribute(LocalVariableTypeTable(generic));
    });
}

#[test]
fn attributes() {
    let (text, this) = (Utf8Index(1), ClassIndex(2));
    check(61, "multiple SourceFile", |c| _ = c.attribute(SourceFile(text)).attribute(SourceFile(text)));
    check(48, OK, |c| _ = c.raw_attribute("Signature", &[0]));
    check(49, "Signature", |c| _ = c.raw_attribute("Signature", &[0]));
    check(61, "extra bytes", |c| _ = c.raw_attribute("Deprecated", &[0]));
    check(61, OK, |c| _ = c.raw_attribute("RuntimeVisibleAnnotations", &[0, 1, 2]));
    check(48, OK, |c| _ = c.raw_attribute("InnerClasses", &[0, 0, 0]));
    check(49, "extra bytes", |c| _ = c.raw_attribute("InnerClasses", &[0, 0, 0]));
    check(55, "conflicting", |c| _ = c.attribute(NestHost(this)).attribute(NestMembers(table([]))));
    check(61, OK, |c| _ = c.attribute(PermittedSubclasses(table([]))));
    check(61, "final class", |c| {
        _ = c.flags(ClassFlags::FINAL).attribute(PermittedSubclasses(table([this])))
    });
    let entry =
        InnerClass { inner_class: this, outer_class: None, name: None, flags: InnerClassFlags::EMPTY };
    check(48, OK, |c| _ = c.attribute(InnerClasses(table([entry, entry]))));
    check(49, "duplicate entry", |c| _ = c.attribute(InnerClasses(table([entry, entry]))));
    check(61, "own outer class", |c| {
        _ = c.attribute(InnerClasses(table([InnerClass { outer_class: Some(this), ..entry }])))
    });
    let throws = Exceptions(table([this]));
    check(61, "multiple Exceptions", |c| {
        _ = c.default_constructor().member_attribute(throws.clone()).member_attribute(throws)
    });
}

//! One small method for each rule, under type checking and under inference.

use bromo_classfile::builder::FrameType;
use bromo_classfile::{
    ClassBuilder, CodeBuilder, FieldFlags, FieldOp, Instruction, InvokeKind, Kind, MethodFlags, Opcode as Op,
};
use bromo_linker::{Definition, Hidden, LinkError, Linker, Settings};

use crate::common::{World, class, interface};

/// The class `T`, which extends `p/Base`, with one method.
pub fn subject(major: u16, name: &str, descriptor: &str, body: impl FnOnce(&mut CodeBuilder)) -> Vec<u8> {
    let flags = if name == "<init>" { MethodFlags::PUBLIC } else { MethodFlags::STATIC };
    let mut subject = ClassBuilder::new(major, "T");
    subject.extends("p/Base").field(FieldFlags::EMPTY, "own", "I").method(flags, name, descriptor, body);
    subject.build().unwrap()
}

pub fn world() -> World {
    let mut base = class("p/Base");
    base.default_constructor().field(FieldFlags::PROTECTED, "guarded", "I");
    let [left, right] = ["Left", "Right"].map(|name| class(name).extends("p/Base").clone());
    World::new([base, left, right, interface("Face")])
}

fn link(world: &mut World, bytes: Vec<u8>) -> Result<(), LinkError> {
    let class = world.linker.define(&mut world.env, Definition::new(world.app, bytes))?;
    world.linker.link_with_supertypes(&mut world.env, &class)
}

/// `ok`, or the error's first line without the package and the method.
fn outcome(bytes: Vec<u8>) -> String {
    let Err(error) = link(&mut world(), bytes) else { return "ok".into() };
    let line = error.message().lines().next().unwrap();
    let words = if line.starts_with("(class: T, method: ") { line.split_once(") ").unwrap().1 } else { line };
    format!("{:?}: {words}", error.kind())
}

/// `expected` is what type checking and inference say, each `ok` or a `VerifyError`'s words.
#[track_caller]
fn check(name: &str, descriptor: &str, expected: [&str; 2], body: impl Fn(&mut CodeBuilder)) {
    let outcomes = [61, 49].map(|major| outcome(subject(major, name, descriptor, &body)));
    assert_eq!(outcomes.each_ref().map(|it| it.trim_start_matches("Verify: ")), expected);
}

#[track_caller]
fn check_ops(descriptor: &str, ops: &[Op], expected: [&str; 2]) {
    check("m", descriptor, expected, |code| _ = ops.iter().fold(code, |code, &op| code.op(op)));
}

const OK: [&str; 2] = ["ok"; 2];
const BAD_OPERAND: &str = "Bad type on operand stack";
const BAD_LOCAL: &str = "Bad local variable type";
const NOT_AN_OBJECT: &str = "Expecting to find object/array on stack";

#[test]
fn half_a_long_or_double_is_unusable() {
    let split = [BAD_OPERAND, "Attempt to split long or double on the stack"];
    check_ops("()V", &[Op::LCONST_0, Op::POP2, Op::RETURN], OK);
    check_ops("()V", &[Op::LCONST_0, Op::POP, Op::RETURN], split);
    check_ops("()V", &[Op::DCONST_0, Op::ICONST_0, Op::DUP2, Op::RETURN], split);
    check_ops("(J)I", &[Op::ILOAD_1, Op::IRETURN], [BAD_LOCAL, "Register 1 contains wrong type"]);
    let torn = [Op::ICONST_0, Op::ISTORE_1, Op::DLOAD_0, Op::DRETURN];
    check_ops("(D)D", &torn, [BAD_LOCAL, "Register pair 0/1 contains wrong type"]);
}

#[test]
fn a_local_must_be_assigned_and_within_max_locals() {
    check_ops(
        "()I",
        &[Op::ILOAD_0, Op::IRETURN],
        [BAD_LOCAL, "Accessing value from uninitialized register 0"],
    );
    check("m", "()V", ["Local variable table overflow", "Illegal local variable number"], |code| {
        code.max_locals(1).long(0).store(Kind::Long, 0).op(Op::RETURN);
    });
}

#[test]
fn the_stack_stays_within_its_bounds() {
    check_ops(
        "()V",
        &[Op::POP, Op::RETURN],
        ["Operand stack underflow", "Unable to pop operand off an empty stack"],
    );
    check("m", "()J", ["Operand stack overflow", "Stack size too large"], |code| {
        code.max_stack(1).long(0).op(Op::LRETURN);
    });
}

#[test]
fn an_object_is_constructed_once_before_use() {
    let construct =
        |code: &mut CodeBuilder, class| _ = code.invoke(InvokeKind::Special, class, "<init>", "()V");
    check("m", "()LLeft;", OK, |code| {
        construct(code.class_op(Op::NEW, "Left").op(Op::DUP), "Left");
        code.op(Op::ARETURN);
    });
    check("m", "()LLeft;", ["Bad return type", NOT_AN_OBJECT], |code| {
        code.class_op(Op::NEW, "Left").op(Op::ARETURN);
    });
    check("m", "()V", ["Call to wrong <init> method", "Call to wrong initialization method"], |code| {
        construct(code.class_op(Op::NEW, "Left"), "Right");
    });
    let again = ["Bad operand type when invoking <init>", "Expecting to find unitialized object on stack"];
    check("m", "(LLeft;)V", again, |code| construct(code.op(Op::ALOAD_0), "Left"));
}

#[test]
fn a_constructor_calls_another_and_may_first_set_only_its_own_fields() {
    let early =
        ["Constructor must call super() or this() before return", "Constructor must call super() or this()"];
    check("<init>", "()V", early, |code| _ = code.op(Op::RETURN));
    for (field, expected) in
        [("own", OK), ("guarded", ["Bad type on operand stack in putfield", NOT_AN_OBJECT])]
    {
        check("<init>", "()V", expected, |code| {
            code.op(Op::ALOAD_0).int(1).field(FieldOp::PutField, "T", field, "I");
            code.op(Op::ALOAD_0).invoke(InvokeKind::Special, "p/Base", "<init>", "()V").op(Op::RETURN);
        });
    }
}

#[test]
fn a_protected_member_of_another_package_needs_an_instance_of_this_class() {
    let read = |code: &mut CodeBuilder| {
        code.op(Op::ALOAD_0).field(FieldOp::GetField, "p/Base", "guarded", "I").op(Op::IRETURN);
    };
    check("m", "(LT;)I", OK, read);
    check(
        "m",
        "(LLeft;)I",
        ["Bad access to protected data in getfield", "Bad access to protected data"],
        read,
    );
    let clone = |code: &mut CodeBuilder| {
        code.op(Op::ALOAD_0).invoke(InvokeKind::Virtual, "java/lang/Object", "clone", "()Ljava/lang/Object;");
        code.op(Op::RETURN);
    };
    check("m", "([I)V", OK, clone);
    check(
        "m",
        "(LLeft;)V",
        ["Bad access to protected data in invokevirtual", "Bad access to protected data"],
        clone,
    );
}

#[test]
fn control_stays_on_instructions() {
    check_ops("()V", &[Op::NOP], ["Control flow falls through code end", "Falling off the end of the code"]);
    let raw =
        |bytes: &'static [u8]| move |code: &mut CodeBuilder| _ = code.max_stack(1).max_locals(0).bytes(bytes);
    let stray = "Illegal target of jump or branch";
    check("m", "()V", ["Expecting a stackmap frame at branch target 1", stray], raw(&[Op::GOTO.0, 0, 1]));
    check("m", "()V", ["Expecting a stackmap frame at branch target 9", stray], raw(&[Op::GOTO.0, 0, 9]));
    check("m", "()V", ["Bad instruction", "Illegal instruction found at offset 0"], raw(&[0xff]));
}

#[test]
fn an_operand_names_a_constant_of_the_right_kind() {
    let load = |index| move |code: &mut CodeBuilder| _ = code.bytes(&[Op::LDC.0, index]).op(Op::RETURN);
    let outside = ["Illegal constant pool index 200 in class T", "Illegal constant pool index"];
    check("m", "()V", outside, load(200));
    let text = ["Illegal type at constant pool entry 1 in class T", "Illegal type in constant pool"];
    check("m", "()V", text, load(1));
}

#[test]
fn a_switch_is_sorted_and_in_old_classes_padded_with_zeros() {
    check("m", "()V", ["Bad lookupswitch instruction", "Unsorted lookup switch"], |code| {
        let end = code.label();
        code.int(0).lookup_switch(&[(1, end), (1, end)], end).bind(end).frame(&[], &[]).op(Op::RETURN);
    });
    check("m", "()V", ["ok", "Non zero padding bytes in switch"], |code| {
        code.int(0)
            .bytes(&[Op::LOOKUPSWITCH.0, 7, 7, 0, 0, 0, 11, 0, 0, 0, 0])
            .frame(&[], &[])
            .op(Op::RETURN);
    });
}

#[test]
fn a_malformed_table_is_a_format_error() {
    let with_map = |map: &[u8]| {
        subject(61, "m", "()V", |code| _ = code.op(Op::RETURN).raw_attribute("StackMapTable", map))
    };
    assert_eq!(
        outcome(with_map(&[0, 1, 200, 0, 0])),
        "ClassFormat: StackMapTable format error: reserved frame type"
    );
    assert_eq!(outcome(with_map(&[0, 1, 5])), "Verify: StackMapTable error: bad offset");
}

#[test]
fn only_version_50_falls_back_to_inference() {
    let unmapped = |code: &mut CodeBuilder| {
        let end = code.label();
        code.jump(Op::GOTO, end).bind(end).op(Op::RETURN);
    };
    assert_eq!(outcome(subject(50, "m", "()V", unmapped)), "ok");
    assert_eq!(
        outcome(subject(51, "m", "()V", unmapped)),
        "Verify: Expecting a stackmap frame at branch target 3"
    );
}

#[test]
fn a_subroutine_keeps_the_types_of_the_locals_that_it_leaves_alone() {
    let with_body = |ops: &'static [Op]| {
        move |code: &mut CodeBuilder| {
            let entry = code.label();
            code.float(0.0).store(Kind::Float, 0).jump(Op::JSR, entry).op(Op::FLOAD_0).op(Op::POP);
            code.int(0).store(Kind::Int, 0).jump(Op::JSR, entry).op(Op::ILOAD_0).op(Op::IRETURN);
            code.bind(entry).store(Kind::Reference, 1);
            ops.iter().fold(code, |code, &op| code.op(op)).emit(Instruction::Ret(1));
        }
    };
    let refused = "Bad instruction: a8";
    check("m", "()I", [refused, "ok"], with_body(&[]));
    check("m", "()I", [refused, "Register 0 contains wrong type"], with_body(&[Op::FCONST_0, Op::FSTORE_0]));
    check("m", "()I", [refused, "Cannot load return address from register 1"], with_body(&[Op::ALOAD_1]));
    check("m", "()V", [refused, "Recursive call to jsr entry"], |code| {
        let entry = code.label();
        code.jump(Op::JSR, entry).bind(entry).op(Op::POP).jump(Op::JSR, entry);
    });
}

#[test]
fn only_the_classes_that_decide_a_question_are_loaded() {
    let pass = |descriptor, expected| check_ops(descriptor, &[Op::ALOAD_0, Op::ARETURN], expected);
    pass("(LAbsent;)LAbsent;", OK);
    pass("([LAbsent;)[Ljava/lang/Object;", OK);
    pass("(LAbsent;)LFace;", OK);
    pass("(LAbsent;)LLeft;", ["NoClassDefFound: Absent"; 2]);
    pass("(LRight;)LLeft;", ["Bad return type", "Wrong return type in function"]);
}

#[test]
fn a_branch_must_fit_the_declared_frame() {
    check("m", "(F)V", ["Inconsistent stackmap frames at branch target 3", "ok"], |code| {
        let end = code.label();
        code.jump(Op::GOTO, end).bind(end).frame(&[FrameType::Int], &[]).op(Op::RETURN);
    });
}

#[test]
fn a_hidden_class_is_named_by_its_class_constant() {
    let mut world = world();
    let bytes = subject(61, "<init>", "()V", |code| {
        code.op(Op::ALOAD_0).invoke(InvokeKind::Special, "p/Base", "<init>", "()V");
        code.op(Op::ALOAD_0).field(FieldOp::GetField, "T", "own", "I").op(Op::RETURN);
    });
    let mut definition = Definition::new(world.app, bytes);
    definition.hidden = Some(Hidden::new(bromo_classfile::Mutf8::new(b"T+0x01"), None));
    let hidden = world.linker.define(&mut world.env, definition).unwrap();
    world.linker.link_with_supertypes(&mut world.env, &hidden).unwrap();
}

#[test]
fn linking_spares_trusted_classes_and_all_if_told_to() {
    let broken = || subject(61, "m", "()V", |code| _ = code.op(Op::POP));
    for (trusted, skip_access_checks) in [(true, false), (false, true)] {
        let mut world = world();
        let mut definition = Definition::new(world.app, broken());
        (definition.trusted, definition.skip_access_checks) = (trusted, skip_access_checks);
        let class = world.linker.define(&mut world.env, definition).unwrap();
        world.linker.link_with_supertypes(&mut world.env, &class).unwrap();
    }
    let mut settings = Settings::default();
    settings.verify = false;
    let mut world = World { linker: Linker::with_settings(settings), ..world() };
    assert_eq!(world.linker.new_loader(), world.app);
    link(&mut world, broken()).unwrap();
}

//! What baseline code may not assume of the references that it keeps in registers.

use bromo_classfile::{
    ArrayKind, ClassBuilder, CodeBuilder, FieldFlags, FieldOp, Instruction, InvokeKind, Kind, MethodFlags,
    Opcode,
};
use bromo_interp::Interpreter;
use bromo_jit::{Jit, Options};
use bromo_runtime::{Value, testing};

/// Runs `body` as the method `int test(T other, int flag)` of a new `T`, which is also in the static field `last`.
/// It is linked with both flags and an object, and then compiled and called with null and a flag of zero.
fn with_null(calls: usize, body: fn(&mut CodeBuilder)) -> Vec<Result<i32, String>> {
    let mut class = ClassBuilder::new(49, "T");
    class
        .field(FieldFlags::EMPTY, "value", "I")
        .field(FieldFlags::STATIC, "last", "LT;")
        .default_constructor();
    class.method(MethodFlags::EMPTY, "test", "(LT;I)I", body);
    class.method(MethodFlags::STATIC, "run", "(II)I", |code| {
        let call = code.label();
        code.class_op(Opcode::NEW, "T").op(Opcode::DUP).invoke(InvokeKind::Special, "T", "<init>", "()V");
        code.op(Opcode::DUP).field(FieldOp::PutStatic, "T", "last", "LT;");
        code.op(Opcode::DUP)
            .load(Kind::Int, 0)
            .jump(Opcode::IFNE, call)
            .op(Opcode::POP)
            .op(Opcode::ACONST_NULL);
        code.bind(call)
            .load(Kind::Int, 1)
            .invoke(InvokeKind::Virtual, "T", "test", "(LT;I)I")
            .op(Opcode::IRETURN);
    });
    let runtime = testing::runtime(&Interpreter);
    Jit::install(runtime, Options { optimizes: false, ..Options::default() }).unwrap();
    let t = &*testing::attach(runtime);
    let class = testing::define(t, &[class.build().unwrap()])[0];
    let run = |has_other: i32, flag: i32| {
        testing::call(t, class, "run", &[has_other.into(), flag.into()]).map(Value::int)
    };
    assert_eq!((run(1, 0), run(1, 1)), (Ok(0), Ok(0)));
    assert!(runtime.compiler().unwrap().compile(testing::method(t, class, "test").decode().unwrap()));
    (0..calls).map(|_| run(0, 0)).collect()
}

fn get<'a, 'c>(code: &'a mut CodeBuilder<'c>, local: u16) -> &'a mut CodeBuilder<'c> {
    code.load(Kind::Reference, local).field(FieldOp::GetField, "T", "value", "I")
}

#[test]
fn a_null_check_on_one_path_does_not_count_after_a_join() {
    let results = with_null(1, |code| {
        let (unchecked, join) = (code.label(), code.label());
        code.load(Kind::Int, 2).jump(Opcode::IFEQ, unchecked);
        get(code, 1).op(Opcode::POP).jump(Opcode::GOTO, join);
        code.bind(unchecked).load(Kind::Reference, 1).class_op(Opcode::INSTANCEOF, "T").op(Opcode::POP);
        get(code.bind(join), 1).op(Opcode::IRETURN);
    });
    assert_eq!(results, [Err("NullPointerException".into())]);
}

#[test]
fn local_zero_may_be_null_once_it_is_overwritten() {
    let results = with_null(1, |code| {
        // Nothing stays in a register at the head of a loop.
        let head = code.load(Kind::Reference, 1).store(Kind::Reference, 0).here();
        get(code, 0).op(Opcode::DUP).store(Kind::Int, 2).jump(Opcode::IFNE, head).int(0).op(Opcode::IRETURN);
    });
    assert_eq!(results, [Err("NullPointerException".into())]);
}

#[test]
fn a_register_is_not_reloaded_from_a_slot_that_a_long_has_covered() {
    let results = with_null(100, |code| {
        let moved = code.label();
        get(code.load(Kind::Reference, 0).store(Kind::Reference, 4), 0).op(Opcode::POP);
        code.long(0).store(Kind::Long, 3);
        code.int(150_000).emit(Instruction::NewArray(ArrayKind::Byte)).op(Opcode::POP);
        code.load(Kind::Reference, 0)
            .field(FieldOp::GetStatic, "T", "last", "LT;")
            .jump(Opcode::IF_ACMPNE, moved);
        code.int(0).op(Opcode::IRETURN).bind(moved).int(1).op(Opcode::IRETURN);
    });
    assert_eq!(results, vec![Ok(0); 100]);
}

//! The classes that would be too long as source code, or that javac does not write.

use std::fs;
use std::path::Path;

use bromo_classfile::builder::CodeBuilder;
use bromo_classfile::{
    ArrayKind, ClassBuilder, FieldOp, Instruction, InvokeKind, Kind, MethodFlags, Mutf8Buf, Opcode,
};

/// Without stack maps.
const VERSION: u16 = 49;

/// An `IntConsumer` whose `accept` passes its argument to each of the static `callees` in turn, after `first`.
fn consumer(name: &str, first: impl Fn(&mut CodeBuilder), callees: &[&str]) -> ClassBuilder {
    let mut class = ClassBuilder::new(VERSION, name);
    class.implements("java/util/function/IntConsumer").default_constructor();
    class.method(MethodFlags::PUBLIC, "accept", "(I)V", |code| {
        code.load(Kind::Int, 1).store(Kind::Int, 0);
        first(code);
        for &callee in callees {
            call(code, name, callee);
        }
        code.op(Opcode::RETURN);
    });
    class
}

/// Each body has an `int` in local 0.
fn method(class: &mut ClassBuilder, name: &str, body: impl Fn(&mut CodeBuilder)) {
    class.method(MethodFlags::STATIC, name, "(I)V", |code| {
        body(code);
        code.op(Opcode::RETURN);
    });
}

fn call(code: &mut CodeBuilder, class: &str, name: &str) {
    code.load(Kind::Int, 0).invoke(InvokeKind::Static, class, name, "(I)V");
}

fn allocate(code: &mut CodeBuilder) {
    code.int(400).emit(Instruction::NewArray(ArrayKind::Byte));
    code.field(FieldOp::PutStatic, "Reasons", "sink", "Ljava/lang/Object;");
}

/// So many instructions that do not fold.
fn compute(code: &mut CodeBuilder, count: usize) {
    for step in 0..count {
        code.load(Kind::Int, 0)
            .op(Opcode::DUP)
            .op([Opcode::IMUL, Opcode::ISHL][step % 2])
            .store(Kind::Int, 0);
    }
    code.load(Kind::Int, 0).field(FieldOp::PutStatic, "Reasons", "number", "I");
}

fn widen(code: &mut CodeBuilder, local: u16) {
    code.int(0).store(Kind::Int, local);
    allocate(code);
}

/// Loops within loops, each of which can be entered at any of their heads.
fn tangle(code: &mut CodeBuilder) {
    let heads = Vec::from_iter((0..24).map(|_| code.label()));
    let end = code.label();
    code.load(Kind::Int, 0).int(15).op(Opcode::IAND).table_switch(0, &heads, end);
    for &head in &heads {
        code.bind(head).load(Kind::Int, 0).jump(Opcode::IFLT, end);
    }
    for &head in heads.iter().rev() {
        code.load(Kind::Int, 0).jump(Opcode::IFLT, head);
    }
    code.bind(end);
    allocate(code);
}

/// It enters the monitor of a new object on one path only, and never leaves it.
fn lock(code: &mut CodeBuilder) {
    let join = code.label();
    code.int(1).emit(Instruction::NewArray(ArrayKind::Int)).store(Kind::Reference, 2);
    code.load(Kind::Reference, 2).op(Opcode::MONITORENTER);
    code.load(Kind::Int, 0).int(1).op(Opcode::IAND).jump(Opcode::IFEQ, join);
    code.load(Kind::Reference, 2).op(Opcode::MONITORENTER).bind(join);
    allocate(code);
    let end = code.label();
    code.load(Kind::Reference, 2).op(Opcode::MONITOREXIT);
    code.load(Kind::Int, 0).int(1).op(Opcode::IAND).jump(Opcode::IFEQ, end);
    code.load(Kind::Reference, 2).op(Opcode::MONITOREXIT).bind(end);
}

/// Those of `Reasons.runGenerated`.
pub fn for_reasons(folder: &Path) {
    let write = |name: &str, class: ClassBuilder| {
        fs::write(folder.join(format!("{name}.class")), class.build().unwrap()).unwrap();
    };
    let large = |code: &mut CodeBuilder| {
        let end = code.label();
        allocate(code);
        code.load(Kind::Int, 0).jump(Opcode::IFLT, end).op(Opcode::RETURN).bind(end);
        compute(code, 12_100);
    };
    write("MadeLarge", consumer("MadeLarge", large, &[]));
    write("MadeWide", consumer("MadeWide", |code| widen(code, 1100), &[]));
    write("MadeTangled", consumer("MadeTangled", tangle, &[]));
    write("MadeLocking", consumer("MadeLocking", lock, &[]));

    // A callee that is called twice as often is optimised before its caller.
    let mut class = consumer("MadeCaller", |_| {}, &["large", "bulky", "bulky", "wide", "tangled"]);
    method(&mut class, "large", |code| {
        compute(code, 200);
        allocate(code);
    });
    method(&mut class, "bulky", |code| (0..60).for_each(|_| call(code, "MadeCaller", "small")));
    method(&mut class, "small", |code| {
        code.int(1).emit(Instruction::NewArray(ArrayKind::Byte));
        code.field(FieldOp::PutStatic, "Reasons", "sink", "Ljava/lang/Object;");
        compute(code, 10);
    });
    method(&mut class, "wide", |code| widen(code, 2100));
    method(&mut class, "tangled", tangle);
    write("MadeCaller", class);

    let mut class = consumer("MadeDeep", |_| {}, &["link1"]);
    for link in 1..=21 {
        method(&mut class, &format!("link{link}"), |code| match link {
            21 => allocate(code),
            _ => call(code, "MadeDeep", &format!("link{}", link + 1)),
        });
    }
    write("MadeDeep", class);

    let mut class = consumer("MadeFull", |_| {}, &[&["part"; 60][..], &["last"]].concat());
    method(&mut class, "part", |code| {
        code.field(FieldOp::GetStatic, "Reasons", "number", "I")
            .load(Kind::Int, 0)
            .op(Opcode::IADD)
            .store(Kind::Int, 0);
        compute(code, 50);
    });
    method(&mut class, "last", |code| {
        compute(code, 40);
        allocate(code);
    });
    write("MadeFull", class);
}

/// That of `Work.page`: a `Runnable` whose class is named by markup, and its method by an escape and a lone surrogate.
pub fn with_odd_names(folder: &Path) {
    let name = "</script><img src=x onerror=alert(2)>";
    let method = Mutf8Buf::from_utf16("\x1b]0:".encode_utf16().chain([0xd800]));
    let mut class = ClassBuilder::new(VERSION, name);
    class.implements("java/lang/Runnable").default_constructor();
    class.method(MethodFlags::PUBLIC, "run", "()V", |code| {
        code.invoke(InvokeKind::Static, name, method.clone(), "()V").op(Opcode::RETURN);
    });
    class.method(MethodFlags::STATIC, method, "()V", |code| {
        code.int(400_000).emit(Instruction::NewArray(ArrayKind::Byte));
        code.field(FieldOp::PutStatic, "Reasons", "sink", "Ljava/lang/Object;").op(Opcode::RETURN);
    });
    fs::write(folder.join("odd"), class.build().unwrap()).unwrap();
}

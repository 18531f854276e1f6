//! The class builder.

use bromo_classfile::*;

use crate::sample::with_body;

/// The code's bytes, `max_stack` and `max_locals`.
fn assemble(body: impl FnOnce(&mut CodeBuilder)) -> Result<(Vec<u8>, u16, u16), String> {
    let bytes = with_body(49, body).build().map_err(|error| error.to_string())?;
    let class = ClassFile::parse(&bytes).unwrap();
    let code = class.methods[0].code().unwrap();
    Ok((code.code.to_vec(), code.max_stack, code.max_locals))
}

#[test]
fn labels_work_forwards_and_backwards() {
    let built = assemble(|code| {
        let (top, end) = (code.here(), code.label());
        code.int(0).jump(Opcode::IFEQ, end).jump(Opcode::GOTO_W, top).bind(end).op(Opcode::RETURN);
    });
    assert_eq!(built, Ok((vec![0x03, 0x99, 0, 8, 0xc8, 0xff, 0xff, 0xff, 0xfc, 0xb1], 1, 0)));
}

#[test]
fn a_subroutine_takes_its_return_address_off_the_stack() {
    let built = assemble(|code| {
        let subroutine = code.label();
        code.jump(Opcode::JSR, subroutine).long(1).op(Opcode::RETURN);
        code.bind(subroutine).store(Kind::Reference, 256).emit(Instruction::Ret(256));
    });
    assert_eq!(built, Ok((vec![0xa8, 0, 5, 0x0a, 0xb1, 0xc4, 0x3a, 1, 0, 0xc4, 0xa9, 1, 0], 2, 257)));
}

#[test]
fn a_handler_starts_with_its_exception_on_the_stack() {
    let built = assemble(|code| {
        let start = code.here();
        let end = code.op(Opcode::RETURN).here();
        code.op(Opcode::DUP).op(Opcode::ATHROW).handler(start, end, end, None);
    });
    assert_eq!(built, Ok((vec![0xb1, 0x59, 0xbf], 2, 0)));
}

#[test]
fn numbers_with_no_opcode_share_a_constant() {
    let (code, max_stack, _) = assemble(|code| _ = code.int(1 << 20).int(1 << 20).double(-0.0)).unwrap();
    assert_eq!((code, max_stack), (vec![0x12, 7, 0x12, 7, 0x14, 0, 8], 4));
}

#[test]
fn given_limits_allow_any_bytes() {
    assert_eq!(assemble(|code| _ = code.max_stack(3).max_locals(4).bytes(&[0xff])), Ok((vec![0xff], 3, 4)));
}

#[test]
fn what_cannot_be_written_is_reported() {
    let fails = |message: &str, body: fn(&mut CodeBuilder)| assert_eq!(assemble(body).unwrap_err(), message);
    fails("a label is used but never bound", |code| {
        let nowhere = code.label();
        code.jump(Opcode::GOTO, nowhere);
    });
    fails("a branch's distance is too large for a class file", |code| {
        let top = code.here();
        code.bytes(&[0; 40_000]).jump(Opcode::GOTO, top);
    });
    fails("a method's code is too large for a class file", |code| _ = code.bytes(&[0; 65_536]));
    fails("a string is too large for a class file", |code| _ = code.string("x".repeat(65_536)));
    fails("the constant pool is too large for a class file", |code| {
        (0..40_000).for_each(|value| _ = code.pool().add(Constant::Long(value)));
    });
}

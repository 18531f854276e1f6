//! The interpreter on methods built in memory.

use std::sync::LazyLock;

use bromo_classfile::{ClassBuilder, CodeBuilder, Instruction, InvokeKind, Kind, MethodFlags, Opcode};
use bromo_interp::Interpreter;
use bromo_runtime::{Runtime, Value, testing};

const STATIC: MethodFlags = MethodFlags::STATIC;

static RUNTIME: LazyLock<&Runtime> = LazyLock::new(|| testing::runtime(&Interpreter));

/// Runs `body` as `static long run(int)`, which may call `gc()`. A failure is given as its text.
fn run(argument: i32, body: impl FnOnce(&mut CodeBuilder)) -> Result<i64, String> {
    let mut class = ClassBuilder::new(49, "T");
    class.declare_method(STATIC | MethodFlags::NATIVE, "gc", "()V").method(STATIC, "run", "(I)J", body);
    let t = &*testing::attach(&RUNTIME);
    testing::call(t, testing::define(t, &[class.build().unwrap()])[0], "run", &[argument.into()])
        .map(Value::long)
}

fn return_int(code: &mut CodeBuilder) {
    code.op(Opcode::I2L).op(Opcode::LRETURN);
}

/// Pushes digits, upper case ones as `long`s, and gives the digits on the stack after `opcode`.
fn shuffle(before: &str, opcode: Opcode, after: &str) {
    let digit = |letter: char| i64::from(letter.to_ascii_lowercase() as u8 - b'a' + 1);
    let result = run(0, |code| {
        code.long(0).store(Kind::Long, 1);
        for letter in before.chars() {
            // An addition puts the value in its own slot, where a constant would only be remembered.
            if letter.is_uppercase() {
                code.long(digit(letter)).load(Kind::Long, 1).op(Opcode::LADD)
            } else {
                code.int(digit(letter) as i32).load(Kind::Int, 0).op(Opcode::IADD)
            };
        }
        code.op(opcode);
        for letter in after.chars().rev() {
            if letter.is_lowercase() {
                code.op(Opcode::I2L);
            }
            code.load(Kind::Long, 1).long(10).op(Opcode::LMUL).op(Opcode::LADD).store(Kind::Long, 1);
        }
        code.load(Kind::Long, 1).op(Opcode::LRETURN);
    });
    assert_eq!(
        result,
        Ok(after.chars().rev().fold(0, |sum, letter| 10 * sum + digit(letter))),
        "{before} {opcode}"
    );
}

#[test]
fn every_form_of_the_stack_instructions() {
    for (before, opcode, after) in [
        ("ab", Opcode::POP, "a"),
        ("abc", Opcode::POP2, "a"),
        ("aB", Opcode::POP2, "a"),
        ("ab", Opcode::SWAP, "ba"),
        ("a", Opcode::DUP, "aa"),
        ("ab", Opcode::DUP_X1, "bab"),
        ("abc", Opcode::DUP_X2, "cabc"),
        ("Ab", Opcode::DUP_X2, "bAb"),
        ("ab", Opcode::DUP2, "abab"),
        ("A", Opcode::DUP2, "AA"),
        ("abc", Opcode::DUP2_X1, "bcabc"),
        ("aB", Opcode::DUP2_X1, "BaB"),
        ("abcd", Opcode::DUP2_X2, "cdabcd"),
        ("abC", Opcode::DUP2_X2, "CabC"),
        ("Abc", Opcode::DUP2_X2, "bcAbc"),
        ("AB", Opcode::DUP2_X2, "BAB"),
    ] {
        shuffle(before, opcode, after);
    }
}

#[test]
fn an_operand_keeps_the_value_that_its_local_had() {
    let result = run(5, |code| {
        code.load(Kind::Int, 0).emit(Instruction::Iinc { index: 0, delta: 10 }).load(Kind::Int, 0);
        code.load(Kind::Int, 0).int(2).op(Opcode::IMUL).store(Kind::Int, 0).load(Kind::Int, 0);
        return_int(code.op(Opcode::IADD).op(Opcode::IADD));
    });
    assert_eq!(result, Ok(5 + 15 + 30));
}

#[test]
fn a_subroutine_leaves_each_callers_locals_as_they_were() {
    // Local 300 is a reference at one `jsr` and a number at the other, and the subroutine collects.
    let result = run(3, |code| {
        let subroutine = code.label();
        code.load(Kind::Int, 0)
            .emit(Instruction::NewArray(bromo_classfile::ArrayKind::Int))
            .store(Kind::Reference, 300);
        code.jump(Opcode::JSR, subroutine)
            .load(Kind::Reference, 300)
            .op(Opcode::ARRAYLENGTH)
            .store(Kind::Int, 300);
        return_int(
            code.jump(Opcode::JSR, subroutine).load(Kind::Int, 300).load(Kind::Int, 0).op(Opcode::IADD),
        );
        code.bind(subroutine).store(Kind::Reference, 1).invoke(InvokeKind::Static, "T", "gc", "()V");
        code.emit(Instruction::Iinc { index: 0, delta: 1000 }).emit(Instruction::Ret(1));
    });
    assert_eq!(result, Ok(3 + 2003));
}

#[test]
fn an_inner_subroutine_may_return_from_the_outer_one() {
    let result = run(0, |code| {
        let (outer, inner) = (code.label(), code.label());
        return_int(code.jump(Opcode::JSR, outer).int(1));
        return_int(code.bind(outer).store(Kind::Reference, 1).jump(Opcode::JSR, inner).int(2));
        code.bind(inner).store(Kind::Reference, 2).emit(Instruction::Ret(1));
    });
    assert_eq!(result, Ok(1));
}

#[test]
fn the_first_handler_that_covers_and_matches_is_taken() {
    let divide = |divisor| {
        run(divisor, |code| {
            let start = code.here();
            return_int(code.int(12).load(Kind::Int, 0).op(Opcode::IDIV));
            let end = code.here();
            for (number, class) in
                [(-1, Some("java/lang/Error")), (-2, Some("java/lang/ArithmeticException")), (-3, None)]
            {
                let handler = code.here();
                return_int(code.handler(start, end, handler, class).int(number));
            }
        })
    };
    assert_eq!([divide(4), divide(0)], [Ok(3), Ok(-2)]);
}

#[test]
fn endless_recursion_is_an_error() {
    let result = run(0, |code| {
        code.load(Kind::Int, 0).invoke(InvokeKind::Static, "T", "run", "(I)J").op(Opcode::LRETURN);
    });
    assert_eq!(result, Err("StackOverflowError".into()));
}

#[test]
fn code_that_cannot_be_followed_is_refused_with_the_cause() {
    let refusal = |bytes: &[Opcode]| {
        let result = run(0, |code| {
            _ = bytes.iter().fold(code.max_stack(2).max_locals(1), |code, &opcode| code.op(opcode))
        });
        result.unwrap_err()
    };
    assert_eq!(
        refusal(&[Opcode::POP]),
        "VerifyError: Operand stack underflow at offset 0 in method T.run(I)J"
    );
    assert_eq!(
        refusal(&[Opcode::NOP]),
        "VerifyError: Control flow falls through code end in method T.run(I)J"
    );
    assert_eq!(
        refusal(&[Opcode::ILOAD_1]),
        "VerifyError: Illegal local variable number at offset 0 in method T.run(I)J"
    );
    assert_eq!(
        refusal(&[Opcode::LCONST_0, Opcode::POP]),
        "VerifyError: Attempt to split long or double on the stack at offset 1 in method T.run(I)J"
    );
}

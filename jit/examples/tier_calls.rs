//! Measures a call and its return between each pair of tiers, the caller's loop included.

use std::time::Instant;

use bromo_classfile::{ClassBuilder, Instruction, InvokeKind, Kind, MethodFlags, Opcode};
use bromo_interp::Interpreter;
use bromo_jit::{Jit, Options};
use bromo_runtime::testing;

const CALLS: i32 = 100_000_000;

fn class() -> Vec<u8> {
    let mut class = ClassBuilder::new(49, "T");
    class.method(MethodFlags::STATIC, "callee", "(I)I", |code| {
        code.load(Kind::Int, 0).int(1).op(Opcode::IADD).op(Opcode::IRETURN);
    });
    class.method(MethodFlags::STATIC, "caller", "(I)I", |code| {
        let head = code.int(0).here();
        code.invoke(InvokeKind::Static, "T", "callee", "(I)I")
            .emit(Instruction::Iinc { index: 0, delta: -1 });
        code.load(Kind::Int, 0).jump(Opcode::IFNE, head).op(Opcode::IRETURN);
    });
    class.build().unwrap()
}

fn main() {
    let tier = |compiled| if compiled { "compiled" } else { "interpreted" };
    for (caller, callee) in [(false, false), (false, true), (true, false), (true, true)] {
        let runtime = testing::runtime(&Interpreter);
        Jit::install(runtime, Options { optimizes: false, ..Options::default() }).unwrap();
        let t = &*testing::attach(runtime);
        let class = testing::define(t, &[class()])[0];
        testing::call(t, class, "caller", &[1.into()]).unwrap();
        for (name, compiled) in [("caller", caller), ("callee", callee)] {
            let code = testing::method(t, class, name).decode().unwrap();
            if compiled { assert!(runtime.compiler().unwrap().compile(code)) } else { code.cool(i32::MAX) }
        }
        let start = Instant::now();
        assert_eq!(testing::call(t, class, "caller", &[CALLS.into()]), Ok(CALLS.into()));
        println!(
            "{:11} to {:11} {:5.1} ns",
            tier(caller),
            tier(callee),
            start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS)
        );
    }
}

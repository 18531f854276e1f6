//! The compiler against the interpreter, on one generated method.

use std::sync::LazyLock;

use bromo_interp::Interpreter;
use bromo_jit::{Jit, Options};
use bromo_runtime::{Runtime, Value, testing};

const ARGUMENTS: [i64; 4] = [0, -1, 0x1234_5678_9abc_def1, 5];

/// One that only interprets, one that compiles before anything is linked, and one that compiles when hot.
static RUNTIMES: LazyLock<[&Runtime; 3]> = LazyLock::new(|| {
    [None, Some(true), Some(false)].map(|eager| {
        let runtime = testing::runtime(&Interpreter);
        eager.inspect(|&eager| Jit::install(runtime, Options { eager, ..Options::default() }).unwrap());
        runtime
    })
});

/// Panics if the method that `script` spells out gives another result in any tier.
pub fn check(script: &[u8]) {
    let Some(classes) = super::method::classes(script) else { return };
    let [interpreted, eager, mixed] = RUNTIMES.map(|runtime| {
        let t = &*testing::attach(runtime);
        let method = testing::method(t, testing::define(t, &classes)[1], "run");
        let run = || ARGUMENTS.map(|argument| t.call(method, &[argument.into()]).map(Value::long).unwrap());
        let cold = run();
        runtime.compiler().inspect(|compiler| assert!(compiler.compile(method.decode().unwrap())));
        [cold, run()]
    });
    assert_eq!(eager, interpreted, "compiled at the first call");
    assert_eq!(mixed, interpreted, "compiled once linked");
}

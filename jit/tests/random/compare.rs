//! The compilers against the interpreter, on one generated method.

use std::num::NonZeroU32;
use std::sync::LazyLock;

use bromo_interp::Interpreter;
use bromo_jit::{Jit, Options};
use bromo_runtime::{Runtime, Value, testing};

const ARGUMENTS: [i64; 4] = [0, -1, 0x1234_5678_9abc_def1, 5];

/// One that only interprets, one that compiles before anything is linked, one that compiles when hot, one that
/// optimises at once, and one that also leaves optimised code at random.
static RUNTIMES: LazyLock<[&Runtime; 5]> = LazyLock::new(|| {
    let baseline = |eager| Some(Options { eager, optimizes: false, ..Options::default() });
    let optimizing = |stress| {
        Some(Options {
            foreground: true,
            threshold: 2,
            deopt_stress: NonZeroU32::new(stress),
            ..Options::default()
        })
    };
    [None, baseline(true), baseline(false), optimizing(0), optimizing(5)].map(|options| {
        let runtime = testing::runtime(&Interpreter);
        options.into_iter().for_each(|options| Jit::install(runtime, options).unwrap());
        runtime
    })
});

/// Panics if the method that `script` spells out gives another result in any tier.
pub fn check(script: &[u8]) {
    let classes = super::method::classes(script);
    let [interpreted, eager, mixed, optimized, stressed] = RUNTIMES.map(|runtime| {
        let t = &*testing::attach(runtime);
        let method = testing::method(t, testing::define(t, &classes)[1], "run");
        let run = || ARGUMENTS.map(|argument| t.call(method, &[argument.into()]).map(Value::long).unwrap());
        let cold = run();
        runtime.compiler().inspect(|compiler| assert!(compiler.compile(method.decode().unwrap())));
        [cold, run()]
    });
    assert_eq!(eager, interpreted, "compiled at the first call");
    assert_eq!(mixed, interpreted, "compiled once linked");
    assert_eq!(optimized, interpreted, "optimised");
    assert_eq!(stressed, interpreted, "optimised and left");
}

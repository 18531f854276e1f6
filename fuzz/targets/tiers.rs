//! Compiled code gives the interpreter's result, on generated methods that pass verification.

#![no_main]

#[path = "../../jit/tests/random/compare.rs"]
mod compare;
#[path = "../../jit/tests/random/method.rs"]
mod method;

use bromo_fuzz::{AskBoot, with_loader};
use bromo_linker::Definition;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let classes = method::classes(script);
    with_loader(|linker, loader| {
        let define = |bytes| linker.define(&mut AskBoot, Definition::new(loader, bytes)).unwrap();
        let classes: Vec<_> = classes.into_iter().map(define).collect();
        classes.iter().for_each(|class| linker.link(&mut AskBoot, class).unwrap());
    });
    compare::check(script);
});

//! Compiled code gives the interpreter's result, on generated methods that pass verification.

#![no_main]

#[path = "../../jit/tests/random/compare.rs"]
mod compare;
#[path = "../../jit/tests/random/method/mod.rs"]
mod method;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    compare::check(script);
});

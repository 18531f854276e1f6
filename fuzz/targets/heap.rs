//! The heap holds what a plain graph holds, after any allocations, stores and collections.

#![no_main]

#[path = "../../runtime/tests/heap/model/mod.rs"]
mod model;

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    model::check(script);
});

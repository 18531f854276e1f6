//! Whatever the verifier accepts can be decoded, mapped for the collector and compiled.

#![no_main]

use std::sync::LazyLock;

use bromo_classfile::ClassFile;
use bromo_fuzz::{AskBoot, mutate_class, with_loader};
use bromo_interp::Interpreter;
use bromo_jit::{Jit, Options};
use bromo_linker::Definition;
use bromo_runtime::code::InsnIndex;
use bromo_runtime::{Runtime, testing};

static RUNTIME: LazyLock<&Runtime> = LazyLock::new(|| {
    let runtime = testing::runtime(&Interpreter);
    Jit::install(runtime, Options::default()).unwrap();
    runtime
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_class(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let verifies = with_loader(|linker, loader| {
        let class = linker.define(&mut AskBoot, Definition::new(loader, bytes));
        class.is_ok_and(|class| linker.link(&mut AskBoot, &class).is_ok())
    });
    if !verifies {
        return;
    }
    let Ok(mut class) = ClassFile::parse(bytes) else { return };
    // The stand-in library lacks the supertypes, and decoding needs none.
    class.this_class = class.pool.add_class("Fuzzed");
    class.super_class = Some(class.pool.add_class("java/lang/Object"));
    class.interfaces = Default::default();
    class.version.major = class.version.major.min(61);

    let t = &*testing::attach(&RUNTIME);
    let class = testing::define(t, &[class.to_bytes().unwrap()])[0];
    for method in class.methods().filter(|method| !method.flags().is_abstract()) {
        let code = class.method_at(method.index()).decode().unwrap();
        code.references_at(InsnIndex::ENTER).count();
        assert!(RUNTIME.compiler().unwrap().compile(code));
    }
});

//! Any class is derived, verified and resolved over the JDK with no panic, and the ways to verify it agree.

#![no_main]

use bromo_classfile::{Constant, MemberIndex, MemberKind, MemberRef};
use bromo_fuzz::{AskBoot, mutate_class, with_loader};
use bromo_linker::{Class, Definition, LinkError, Linker, select};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate_class(data, size, max_size, seed)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| with_loader(|linker, loader| {
    let env = &mut AskBoot;
    let Ok(class) = linker.define(env, Definition::new(loader, bytes)) else { return };
    let report = linker.verify(env, &class).unwrap();
    if linker.link(env, &class).is_ok() {
        assert!(report.failures.is_empty(), "it links, but: {report:?}");
    }
    if let Some(method) = class.methods().next_back() {
        linker.frames(env, method).unwrap();
    }
    linker.nest_host(env, &class).unwrap();
    for (index, constant) in class.pool().iter() {
        if let Constant::Member { .. } = constant {
            _ = resolve(linker, &class, &class.pool().member_ref(MemberIndex(index.0)).unwrap());
        }
    }
    _ = linker.add_stack_maps(env, loader, bytes);
}));

fn resolve(linker: &Linker, from: &Class, member: &MemberRef) -> Result<(), LinkError> {
    let env = &mut AskBoot;
    let owner = linker.resolve_class(env, from, member.class_name)?;
    if member.kind == MemberKind::Field {
        return linker.resolve_field(env, Some(from), &owner, member.name, member.descriptor).map(drop);
    }
    let resolved = linker.resolve_method_ref(env, Some(from), &owner, member)?;
    if resolved.is_virtual() && !from.is_interface() && from.is_subtype_of(&owner) {
        let selected = select(from, resolved)?;
        assert!(selected.name() == resolved.name() && selected.descriptor() == resolved.descriptor());
    }
    Ok(())
}

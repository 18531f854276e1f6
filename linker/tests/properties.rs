//! The tables against the model, on random hierarchies.

use std::collections::HashSet;

use bromo_classfile::{ClassBuilder, FieldFlags};
use bromo_linker::model::{Access, Hierarchy, hierarchies};
use bromo_linker::{Class, ErrorKind, HEADER_SIZE, Layout, Primitive, REFERENCE_SIZE, VtableIndex};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

mod common;

/// Each class with each of its proper superclasses.
fn ancestries(hierarchy: &Hierarchy) -> impl Iterator<Item = (usize, usize)> {
    (0..hierarchy.types.len()).flat_map(|class| {
        hierarchy.superclasses(class).into_iter().skip(1).map(move |ancestor| (class, ancestor))
    })
}

fn config() -> ProptestConfig {
    let default = ProptestConfig::default();
    let rng_seed = if default.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { default.rng_seed };
    ProptestConfig { cases: default.cases * 4, rng_seed, failure_persistence: None, ..default }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_call_has_the_models_outcome(hierarchy in hierarchies(9)) {
        let loaded = hierarchy.load()?;
        for call in hierarchy.calls() {
            let outcome = loaded.run(call).map_err(|error| error.kind());
            prop_assert_eq!(outcome, hierarchy.run(call), "{:?}", call);
        }
    }

    #[test]
    fn vtables_select_what_the_model_selects(hierarchy in hierarchies(14)) {
        let loaded = hierarchy.load()?;
        for (receiver, resolved) in ancestries(&hierarchy) {
            let Some(method) = loaded.method(resolved).filter(|method| method.is_virtual()) else { continue };
            let entry = method.vtable_index().map(|index| loaded.classes[receiver].vtable_method(index).unwrap());
            let selected = loaded.owner(entry.unwrap_or(method)).unwrap();
            prop_assert_eq!(Ok::<_, ErrorKind>(selected), hierarchy.select(receiver, resolved));
        }
    }

    #[test]
    fn an_override_keeps_its_parents_index(hierarchy in hierarchies(14)) {
        let loaded = hierarchy.load()?;
        for (class, ancestor) in ancestries(&hierarchy).filter(|&(c, a)| hierarchy.can_override(c, a)) {
            let (method, overridden) = (loaded.method(class).unwrap(), loaded.method(ancestor).unwrap());
            let vtable = loaded.classes[class].vtable();
            prop_assert_eq!(vtable.get(overridden.vtable_index().unwrap()), Some(method.id()));
            // Only a package-private method can need an entry of its own as well.
            if hierarchy.types[class].method.unwrap().access != Access::Package {
                let parent = loaded.classes[class].super_class().unwrap().vtable();
                prop_assert_eq!(vtable.entries().len(), parent.entries().len());
                prop_assert!(method.vtable_index().is_some());
            }
        }
    }

    #[test]
    fn an_inherited_entry_is_the_parents(hierarchy in hierarchies(14)) {
        for class in hierarchy.load()?.classes {
            let (vtable, parent) = (class.vtable(), class.super_class().unwrap().vtable());
            prop_assert!(vtable.entries().len() >= parent.entries().len());
            for (index, &entry) in vtable.entries().iter().enumerate() {
                let index = VtableIndex::from_index(index);
                if vtable.declared().contains(&index) {
                    prop_assert_eq!(entry.class, class.id());
                } else {
                    prop_assert_eq!(Some(entry), parent.get(index));
                }
            }
        }
    }

    #[test]
    fn subtyping_is_the_models(hierarchy in hierarchies(12)) {
        let classes = hierarchy.load()?.classes;
        for (i, j) in (0..classes.len()).flat_map(|i| (0..classes.len()).map(move |j| (i, j))) {
            prop_assert_eq!(classes[i].is_subtype_of(&classes[j]), hierarchy.is_subtype(i, j));
        }
    }

    #[test]
    fn fields_are_aligned_apart_and_dense(
        chain in vec(vec((prop::sample::select(&["Z", "C", "I", "J", "[B", "LA;"][..]), any::<bool>()), 0..8), 1..5)
    ) {
        let classes = chain.iter().enumerate().map(|(depth, fields)| {
            let mut class = ClassBuilder::new(61, &*format!("C{depth}"));
            if depth > 0 {
                class.extends(&*format!("C{}", depth - 1));
            }
            for (number, &(descriptor, is_static)) in fields.iter().enumerate() {
                let flags = if is_static { FieldFlags::STATIC } else { FieldFlags::EMPTY };
                class.field(flags, &*format!("f{number}"), descriptor);
            }
            class
        });
        let class = common::World::new(classes).load(&format!("C{}", chain.len() - 1))?;
        check_layout(class.instance_layout(), HEADER_SIZE, class.ancestry(), false)?;
        check_layout(class.static_layout(), 0, class.ancestry().take(1), true)?;
        let statics = class.static_layout();
        let packed: Vec<_> = (0..statics.reference_count()).map(|n| n * REFERENCE_SIZE).collect();
        prop_assert_eq!(statics.reference_offsets(), packed);
    }
}

fn check_layout<'c>(
    layout: &Layout,
    start: u32,
    classes: impl Iterator<Item = &'c Class>,
    statics: bool,
) -> Result<(), TestCaseError> {
    let (mut used, mut references) = (HashSet::new(), Vec::new());
    for field in classes.flat_map(Class::fields).filter(|field| field.flags().is_static() == statics) {
        let primitive = Primitive::from_descriptor(field.descriptor().as_bytes()[0]);
        let size = primitive.map_or(REFERENCE_SIZE, Primitive::size);
        prop_assert!(field.offset() >= start && field.offset() % size == 0);
        prop_assert!((field.offset()..field.offset() + size).all(|byte| used.insert(byte)));
        references.extend(primitive.is_none().then_some(field.offset()));
    }
    references.sort_unstable();
    prop_assert_eq!(layout.reference_offsets(), references);
    prop_assert_eq!(layout.size(), used.iter().max().map_or(start, |last| last + 1));
    prop_assert!(layout.size() - start - (used.len() as u32) < 8, "a whole word is wasted");
    Ok(())
}

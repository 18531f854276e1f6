//! Property-tests one rule of dispatch on random class hierarchies, with no VM:
//! a package-private method is overridden from another package only through a method in between.
//!
//! Change the rule to a false one, and proptest prints the smallest hierarchy that breaks it.

use std::cell::Cell;
use std::process::ExitCode;

use bromo_linker::model::{Access, Hierarchy, hierarchies};
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};

const HIERARCHIES: u32 = 2000;

/// Checks the rule for every method and receiver, and counts the overrides that crossed packages.
fn check(hierarchy: &Hierarchy) -> Result<usize, TestCaseError> {
    let loaded = hierarchy.load()?;
    let access = |ty: usize| hierarchy.types[ty].method.map(|method| method.access);
    let mut crossings = 0;
    for (receiver, class) in loaded.classes.iter().enumerate() {
        for declarer in
            hierarchy.superclasses(receiver).into_iter().filter(|&ty| access(ty) == Some(Access::Package))
        {
            // What a VM does for `invokevirtual`: take the method's entry in the receiver's vtable.
            let Some(index) = loaded.method(declarer).and_then(|method| method.vtable_index()) else {
                continue;
            };
            let selected = class.vtable_method(index).and_then(|method| loaded.owner(method)).unwrap();
            if !hierarchy.is_same_package(selected, declarer) {
                let mut between =
                    hierarchy.superclasses(selected).into_iter().take_while(|&ty| ty != declarer);
                prop_assert!(between.any(|ty| hierarchy.is_same_package(ty, declarer)
                    && matches!(access(ty), Some(Access::Public | Access::Protected))));
                crossings += 1;
            }
        }
    }
    Ok(crossings)
}

fn main() -> ExitCode {
    let crossings = Cell::new(0);
    let mut runner =
        TestRunner::new(Config { cases: HIERARCHIES, failure_persistence: None, ..Config::default() });
    let outcome = runner
        .run(&hierarchies(10), |hierarchy| check(&hierarchy).map(|n| crossings.set(crossings.get() + n)));
    if let Err(failure) = outcome {
        eprintln!("{failure}");
        return ExitCode::FAILURE;
    }
    println!(
        "In {HIERARCHIES} hierarchies, a package-private method was overridden from another package {} times, \
         always through a public or protected method of its own package.",
        crossings.get()
    );
    ExitCode::SUCCESS
}

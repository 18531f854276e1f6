//! The heap alone. `SEED` and `CASES` choose the generated scripts.

mod cycles;
mod floating;
mod growing;
mod large_heaps;
mod model;
mod pinning;
mod program;
mod soft_references;

use std::cell::RefCell;
use std::collections::BTreeMap;

use parking_lot::Mutex;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use model::Situation;

const DEFAULT_CASES: u64 = 64;

/// The largest heap takes all the addresses that a heap can have.
static ADDRESSES: Mutex<()> = Mutex::new(());

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("the setting is a number"))
}

#[test]
fn the_heap_holds_what_the_model_holds() {
    let _addresses = ADDRESSES.lock();
    let (seed, cases) = (setting("SEED", 1), setting("CASES", DEFAULT_CASES));
    let mut runner = TestRunner::new(ProptestConfig {
        cases: cases as u32,
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        max_shrink_iters: setting("PROPTEST_MAX_SHRINK_ITERS", 2000) as u32,
        ..ProptestConfig::default()
    });
    let tally = RefCell::new((0, BTreeMap::new()));
    let outcome = runner.run(&(any::<[u8; 4]>(), vec(any::<[u8; 4]>(), 0..300)), |(settings, steps)| {
        let reached = model::check(&[&settings, steps.as_flattened()].concat());
        let (ran, counts) = &mut *tally.borrow_mut();
        *ran += 1;
        for situation in reached {
            *counts.entry(situation).or_insert(0) += 1;
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| {
        panic!("with SEED={seed}: {}", failure.to_string().replace("\n    ", "").replace("    ", ""))
    });

    let (ran, counts) = tally.into_inner();
    println!("ran {ran} cases\nof which so many reached: {counts:?}");
    assert_eq!(ran, cases);
    let rare = |situation: &Situation| counts.get(situation).unwrap_or(&0) < &(cases / DEFAULT_CASES);
    assert_eq!(Vec::from_iter(Situation::all().filter(rare)), [], "too few scripts have reached these");
}

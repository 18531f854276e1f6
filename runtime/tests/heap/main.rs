//! The heap alone. `SEED` and `CASES` choose the generated scripts.

mod model;

use std::cell::RefCell;
use std::collections::BTreeMap;

use bromo_runtime::heap::{Buffer, Goal, Heap, MAX_HEAP, Roots};
use bromo_runtime::memory::{GB, MB};
use bromo_runtime::object::raw::{ELEMENTS_OFFSET, LENGTH_OFFSET};
use bromo_runtime::object::{Layout, RawRef, ShapePlan, ShapeSpace};
use parking_lot::Mutex;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use model::Situation::*;

const DEFAULT_CASES: u64 = 60;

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
        max_shrink_iters: 2000,
        ..ProptestConfig::default()
    });
    let tally = RefCell::new((0, BTreeMap::new()));
    let outcome = runner.run(&(any::<[u8; 4]>(), vec(any::<[u8; 4]>(), 0..300)), |(settings, steps)| {
        let reached = model::check(&[&settings, steps.as_flattened()].concat());
        let (ran, counts) = &mut *tally.borrow_mut();
        *ran += 1;
        reached.into_iter().for_each(|situation| *counts.entry(situation).or_insert(0) += 1);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| {
        panic!("with SEED={seed}: {}", failure.to_string().replace("\n    ", "").replace("    ", ""))
    });

    let (ran, counts) = tally.into_inner();
    println!("ran {ran} cases\nof which so many reached: {counts:?}");
    assert_eq!(ran, cases);
    let of_spaces = [NearlyFull, AllocationFailed, AboveMaximum, Overdrawn, LargeObjectMoved, GapsOfWorkers];
    for situation in
        of_spaces.into_iter().chain([SoftKept, SoftCleared, WeakCleared, Finalized, PhantomCleared])
    {
        assert!(
            counts.get(&situation).unwrap_or(&0) >= &(cases / DEFAULT_CASES),
            "too few reached {situation:?}"
        );
    }
}

struct Kept(Vec<RawRef>);

impl Roots for Kept {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        self.0.iter_mut().for_each(visit);
    }

    fn weak(&mut self, _: &mut dyn FnMut(&mut RawRef)) {}
}

/// It touches few pages.
#[test]
fn the_largest_heap_closes_its_holes() {
    let _addresses = ADDRESSES.lock();
    let (heap, shapes) = (Heap::new(MAX_HEAP, false).unwrap(), ShapeSpace::new(MB).unwrap());
    let longs = shapes.add(&ShapePlan { element_shift: 3, ..ShapePlan::plain(Layout::Primitives) }).unwrap();
    let (buffer, mut kept) = (Buffer::default(), Kept(Vec::new()));
    let keep = |kept: &mut Kept, bytes: usize| {
        let size = longs.array_size(bytes / 8);
        // SAFETY: there is one thread, the buffer is never filled, and the writes are to the new array.
        unsafe {
            assert!(heap.collect(kept, Goal::Room(size)));
            let at = heap.allocate(&buffer, size).expect("the collection has made room");
            at.write(longs.word());
            (at + LENGTH_OFFSET).write((bytes / 8) as u32);
            (at + ELEMENTS_OFFSET).write(bytes);
            kept.0.push(RawRef::at(at));
            heap.verify(kept, &shapes).unwrap();
        }
    };
    for bytes in [[9 * GB, 3 * MB]; 3].concat() {
        keep(&mut kept, bytes);
    }
    kept.0 = kept.0.iter().copied().skip(1).step_by(2).collect();
    keep(&mut kept, 15 * GB);
    // SAFETY: the arrays are roots.
    let firsts = kept.0.iter().map(|array| unsafe { (array.address() + ELEMENTS_OFFSET).read::<usize>() });
    assert_eq!(Vec::from_iter(firsts), [3 * MB, 3 * MB, 3 * MB, 15 * GB]);
}

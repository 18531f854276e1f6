//! How long a soft reference is kept, to the millisecond.

use std::time::Duration;

use bromo_runtime::heap::Goal;
use bromo_runtime::memory::{KB, MB};
use bromo_runtime::object::{RawRef, Strength};

use crate::ADDRESSES;
use crate::model::graph::Kind;
use crate::model::objects::{NOW, REFERENT_OFFSET, TIMESTAMP_OFFSET, read};
use crate::program::Program;

/// Whether a reference that was last used `age` milliseconds ago is kept by a heap with so many megabytes free.
fn is_kept(goal: Goal, life_per_mb: u64, free_mb: usize, age: i64) -> bool {
    let mut program = Program::new(32 * MB);
    program.heap.set_soft_life(Duration::from_millis(life_per_mb));
    let ballast = program.make(Kind::Bytes((32 - free_mb) * MB - 100 * KB), 0).unwrap();
    program.roots.kept.push(ballast);
    program.collect(Goal::Full);
    let [reference, referent] =
        [Kind::Reference(Strength::Soft), Kind::Instance].map(|kind| program.make(kind, 0).unwrap());
    // SAFETY: they are fields of a new reference.
    unsafe {
        (reference.address() + REFERENT_OFFSET).write(referent);
        (reference.address() + TIMESTAMP_OFFSET).write(NOW - age);
    }
    program.roots.kept.push(reference);
    program.collect(goal);
    !read::<RawRef>(program.roots.kept[1], REFERENT_OFFSET).is_null()
}

#[test]
fn a_soft_reference_lives_for_a_time_for_each_free_megabyte() {
    let _addresses = ADDRESSES.lock();
    for goal in [Goal::Young, Goal::Full] {
        for (per_mb, free, life) in [(1000, 31, 31_000), (1000, 10, 10_000), (7, 10, 70), (0, 31, 0)] {
            assert_eq!(
                [life, life + 1].map(|age| is_kept(goal, per_mb, free, age)),
                [true, false],
                "{life} ms"
            );
        }
        assert!(is_kept(goal, u64::MAX, 31, NOW));
    }
    assert!(!is_kept(Goal::LastResort, 1000, 31, 0));
}

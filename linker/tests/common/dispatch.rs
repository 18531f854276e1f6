//! Seeded calls for `Dispatch.java` to make, and the comparison of an outcome with HotSpot's.

use std::fmt::Write;
use std::rc::Rc;

use bromo_linker::model::{Call, Hierarchy, hierarchies};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};

pub struct Case {
    pub hierarchy: Rc<Hierarchy>,
    pub call: Call,
}

/// At least `count` cases, and the script that has `Dispatch.java` print a line for each.
pub fn generate(count: usize, seed: u64) -> (Vec<Case>, String) {
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    let (mut cases, mut script) = (Vec::new(), String::new());
    while cases.len() < count {
        let hierarchy = Rc::new(hierarchies(7).new_tree(&mut runner).unwrap().current());
        let mut calls = hierarchy.calls();
        calls.retain(|&call| !hierarchy.hotspot_may_differ(call));
        script += "hierarchy\n";
        for (index, ty) in hierarchy.types.iter().enumerate() {
            let hex: String =
                hierarchy.class_file(index, &calls).iter().map(|byte| format!("{byte:02x}")).collect();
            writeln!(script, "type {} {hex}", ty.loader).unwrap();
        }
        for (number, call) in calls.into_iter().enumerate() {
            writeln!(script, "call{number} {} {}", call.caller, call.receiver).unwrap();
            cases.push(Case { hierarchy: hierarchy.clone(), call });
        }
    }
    (cases, script)
}

impl Case {
    #[track_caller]
    pub fn compare(&self, who: &str, ours: &str, hotspot: &str) {
        let Case { hierarchy, call } = self;
        // HotSpot words a missing body differently on a site's first call, sometimes gives no message, and names
        // stand-ins of its own for the methods that a type inherits from interfaces.
        let is_inherited = |ty: usize| ty != call.referenced && hierarchy.types[ty].is_interface;
        let has_stable_message = !hotspot.contains("AbstractMethodError")
            && hotspot.contains(':')
            && !hierarchy.resolve(call.referenced).is_ok_and(is_inherited);
        let parts = if has_stable_message { usize::MAX } else { 1 };
        let [ours, hotspot] =
            [ours, hotspot].map(|outcome| outcome.split(':').take(parts).collect::<Vec<_>>());
        assert_eq!(ours, hotspot, "{who}: {call:?} in {hierarchy:?}");
    }
}

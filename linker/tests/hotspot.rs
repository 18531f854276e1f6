//! The linker against `java`, on seeded hierarchies.

use std::fmt::Write;
use std::process::Command;

use bromo_linker::model::hierarchies;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

mod common;

const CALLS: usize = 50_000;

#[test]
fn calls_have_hotspots_outcome() {
    let mut runner = TestRunner::deterministic();
    let (mut script, mut cases) = (String::new(), Vec::new());
    while cases.len() < CALLS {
        let hierarchy = std::rc::Rc::new(hierarchies(7).new_tree(&mut runner).unwrap().current());
        let mut calls = hierarchy.calls();
        calls.retain(|&call| !hierarchy.hotspot_may_differ(call));
        script += "hierarchy\n";
        for (index, ty) in hierarchy.types.iter().enumerate() {
            let hex: String =
                hierarchy.class_file(index, &calls).iter().map(|byte| format!("{byte:02x}")).collect();
            writeln!(script, "type {} {hex}", ty.loader).unwrap();
        }
        let loaded = hierarchy.load().unwrap();
        for (number, call) in calls.into_iter().enumerate() {
            writeln!(script, "call{number} {} {}", call.caller, call.receiver).unwrap();
            let outcome = loaded.run(call).map_or_else(|error| error.to_string(), |ty| ty.to_string());
            cases.push((hierarchy.clone(), call, outcome));
        }
    }

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("script"), script).unwrap();
    let output = Command::new(common::java_home().join("bin/java"))
        .args([
            "-XX:TieredStopAtLevel=1",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/Dispatch.java"),
            "script",
        ])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let output = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.lines().count(), cases.len());
    for ((hierarchy, call, ours), hotspot) in cases.iter().zip(output.lines()) {
        // HotSpot words a missing body differently on a site's first call, sometimes gives no message, and names
        // stand-ins of its own for the methods that a type inherits from interfaces.
        let is_inherited = |ty: usize| ty != call.referenced && hierarchy.types[ty].is_interface;
        let has_stable_message = !hotspot.contains("AbstractMethodError")
            && hotspot.contains(':')
            && !hierarchy.resolve(call.referenced).is_ok_and(is_inherited);
        let parts = if has_stable_message { usize::MAX } else { 1 };
        let [ours, hotspot] =
            [&**ours, hotspot].map(|outcome| outcome.split(':').take(parts).collect::<Vec<_>>());
        assert_eq!(ours, hotspot, "{call:?} in {hierarchy:?}");
    }
}

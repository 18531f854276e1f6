//! The linker against `java`, on seeded hierarchies.

use std::process::Command;
use std::rc::Rc;

mod common;
#[path = "common/dispatch.rs"]
mod dispatch;

#[test]
fn calls_have_hotspots_outcome() {
    let (cases, script) = dispatch::generate(50_000, 1);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("script"), script).unwrap();
    let output = Command::new(common::java_home().join("bin/java"))
        .args([
            "-XX:TieredStopAtLevel=1",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/Dispatch.java"),
            "script",
            "1",
        ])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let output = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.lines().count(), cases.len());
    let mut lines = output.lines();
    for related in cases.chunk_by(|a, b| Rc::ptr_eq(&a.hierarchy, &b.hierarchy)) {
        let loaded = related[0].hierarchy.load().unwrap();
        for (case, hotspot) in related.iter().zip(&mut lines) {
            let ours = loaded.run(case.call).map_or_else(|error| error.to_string(), |ty| ty.to_string());
            case.compare("the linker", &ours, hotspot);
        }
    }
}

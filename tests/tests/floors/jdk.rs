use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::imports::Crate;

const FLOORS: [&[&str]; 4] = [
    &["span", "arch", "config", "bind"],
    &["os", "sharing", "natives", "intrinsics"],
    &["jni", "foreign", "sampling", "recorder", "jvmti", "profiler", "management"],
    &["boot", "inspect"],
];

/// Within a floor, too, a module imports only those before it. So there is no cycle.
#[test]
fn the_floors_of_jdk_import_only_downward() {
    let names = FLOORS.concat();
    let order: Vec<&[&str]> = names.chunks(1).collect();
    Crate::read("jdk/src").within("").assert_floors(&order);
}

/// Every static of the crate that can change, apart from the rows of `known!`, which only cache a look-up.
/// New state belongs in a part of its module's `State`. What cannot be there says why in its comment.
const MUTABLE_STATICS: &[&str] = &[
    // The root of each module's state.
    "bind/state.rs STATE",
    "config/mod.rs CONFIG",
    "foreign/state.rs STATE",
    "jni/state.rs STATE",
    "jvmti/state.rs STATE",
    "management/state.rs STATE",
    "natives/state.rs STATE",
    "profiler/state.rs STATE",
    "recorder/state.rs STATE",
    "sampling/state.rs STATE",
    "sharing/ahead/mod.rs AHEAD",
    // The process's: for signal handlers, or needed before or after there is a VM.
    "os/counters_file.rs OWN",
    "os/crash.rs REPORT",
    "os/exit.rs HAS_BEGUN",
    "os/handlers.rs CHAIN",
    "os/machine.rs MACHINE",
    "os/sample_timers.rs TIMERS",
    "os/signal.rs PENDING",
    "os/thread_key.rs KEYS",
    "os/thread_locals.rs KEY",
    // Tables of functions, which are built once.
    "intrinsics/math.rs STRICT",
    "jvmti/table.rs FUNCTIONS",
    "management/mod.rs TABLE",
    "management/mod.rs TABLE_4",
    // Thread-locals.
    "bind/env.rs ENV",
    "jni/invocation/threads.rs ATTACHMENT",
    "natives/lang/loader/mod.rs IN_PROGRESS",
    "natives/linkage/mod.rs IS_WRITING",
    "natives/linkage/mod.rs LAUNCH_NOTE",
    "os/crash.rs IS_PART_OF_REPORT",
    "os/exit.rs RUNS_DESTRUCTORS",
    "os/fault.rs CURRENT",
    "os/thread_locals.rs DESTRUCTORS",
    "recorder/state.rs LOCAL",
];

/// How the types of constant tables and of known members begin. A static of any other type counts as mutable.
const CONSTANT_TYPES: &[&str] = &[
    "Natives =",
    "&[ClassIntrinsics]",
    "&[&[ClassIntrinsics]]",
    "&[Export]",
    "&[(&str, ",
    "[Function; ",
    "[[u32; ",
    "[[i8; ",
    "Class =",
    "&[&$crate::bind::known::Class]",
    "Executable =",
    "PlatformField<",
];

/// The name and the rest of the line, if it declares a static.
fn declared_static(line: &str) -> Option<(&str, &str)> {
    let (before, after) = line.split_once("static ")?;
    let (name, rest) = after.trim_start_matches("mut ").split_once(": ")?;
    let is_name = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    (is_name && !before.ends_with('\'') && !before.contains("//")).then_some((name, rest))
}

fn find_mutable_statics(root: &Path, folder: &Path, found: &mut BTreeSet<String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            find_mutable_statics(root, &path, found);
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let mut previous = "";
        for line in text.lines() {
            if let Some((name, rest)) = declared_static(line)
                && (line.contains("static mut ")
                    || !CONSTANT_TYPES.iter().any(|start| rest.starts_with(start)))
            {
                let place = format!("{} {name}", path.strip_prefix(root).unwrap().display());
                assert!(previous.trim_start().starts_with("//"), "{place} does not say why it is a static");
                found.insert(place);
            }
            previous = line;
        }
    }
}

#[test]
fn the_mutable_statics_of_jdk_are_the_listed_ones() {
    let root = bromo_tests::root().join("jdk/src");
    let mut found = BTreeSet::new();
    find_mutable_statics(&root, &root, &mut found);
    let listed: BTreeSet<_> = MUTABLE_STATICS.iter().map(|&place| place.to_owned()).collect();
    let differing: Vec<_> = found.symmetric_difference(&listed).collect();
    assert!(differing.is_empty(), "these are not listed, or are gone: {differing:?}");
}

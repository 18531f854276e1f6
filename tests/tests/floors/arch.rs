//! Code that is particular to a processor lies only in the `arch` module of its crate.

use std::fs;
use std::path::{Path, PathBuf};

const CRATES: [&str; 5] = ["runtime", "interp", "jit", "jdk", "vm"];

/// `asm!` is also the end of `global_asm!` and of `naked_asm!`.
const MARKS: [&str; 7] =
    ["asm!", "std::arch", "core::arch", "target_feature", "is_x86_feature_detected", "iced_x86", "REG_R"];

fn find_sources(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            find_sources(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
}

/// The lines, apart from comments, that have a mark.
fn marked_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(text.lines().map(str::trim));
    lines.filter(|(_, line)| !line.starts_with("//") && MARKS.iter().any(|mark| line.contains(mark)))
}

#[test]
fn only_arch_names_a_processor() {
    let root = bromo_tests::root();
    let mut misplaced = Vec::new();
    let mut in_arch = 0;
    for name in CRATES {
        let source = root.join(name).join("src");
        let mut files = Vec::new();
        find_sources(&source, &mut files);
        for file in files {
            let text = fs::read_to_string(&file).unwrap();
            let shown = file.strip_prefix(root).unwrap();
            if file.starts_with(source.join("arch")) || file == source.join("arch.rs") {
                in_arch += marked_lines(&text).count();
            } else {
                for (number, line) in marked_lines(&text) {
                    misplaced.push(format!("{}:{number}: {line}", shown.display()));
                }
            }
        }
    }
    assert!(misplaced.is_empty(), "these belong in `arch`:\n{}", misplaced.join("\n"));
    assert!(in_arch >= 50, "only {in_arch} lines in `arch` have a mark, so the search is broken");
}

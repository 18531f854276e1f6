//! Making a failing program small, by taking out members, statements and the blocks around statements.

use std::fs;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bromo_tests::generated::{self, Program, SUPPORT, lay_out};
use bromo_tests::{Javac, Outcome, command_line};

use super::Session;

const TIME: Duration = Duration::from_secs(300);
/// Taking out a statement can make a loop endless.
const JAVA_SECONDS: u64 = 5;
const BROMO_SECONDS: u64 = 30;

/// How a program fails. A smaller one must fail in the same way.
#[derive(PartialEq)]
enum Symptom {
    Output,
    Status(ExitStatus),
    Hang,
}

/// Saves a reduced program in a folder of its own, and says how to run it.
pub fn save(session: &Session, javac: &mut Javac, program: &Program, flags: &str) -> Result<String> {
    let (class, machines) = (program.class(), session.machines);
    let folder = session.folder.join(&class);
    let (file, classes) = (folder.join(format!("{class}.java")), folder.join("classes"));
    copy_support(&folder)?;
    if let Some(errors) = javac.compile(&classes, &SUPPORT.map(|name| folder.join(name)))? {
        bail!("{errors}");
    }
    let mut symptom_of = |source: &str| -> Result<Option<Symptom>> {
        fs::write(&file, source)?;
        // Or else a source without the class would run the last one.
        let _absent = fs::remove_file(classes.join(format!("{class}.class")));
        if javac.compile(&classes, &[&file])?.is_some() {
            return Ok(None);
        }
        let java = Outcome::within(machines.java(&classes).arg(&class), JAVA_SECONDS);
        let Some(java) = java.ok().filter(|java| java.status.success()) else { return Ok(None) };
        Ok(match Outcome::within(machines.bromo(flags, &classes).arg(&class), BROMO_SECONDS) {
            Err(_) => Some(Symptom::Hang),
            Ok(bromo) if !bromo.status.success() => Some(Symptom::Status(bromo.status)),
            Ok(bromo) => (bromo.stdout != java.stdout).then_some(Symptom::Output),
        })
    };
    let symptom = Some(symptom_of(&program.source)?.context("it does not fail every time")?);
    let deadline = Instant::now() + TIME;
    let small =
        reduce(&program.source, |source| Ok(Instant::now() < deadline && symptom_of(source)? == symptom))?;
    // This also leaves its source and classes in the folder.
    let is_steady = symptom_of(&small)? == symptom;

    let (java, bromo) = (machines.java(&classes), machines.bromo(flags, &classes));
    let script = format!("diff <({} {class}) <({} {class})\n", command_line(&java), command_line(&bromo));
    fs::write(folder.join("repeat.sh"), script)?;
    Ok(format!(
        "  reduced from {} lines to {}{}: {}\n  repeat: bash {}/repeat.sh\n",
        program.source.lines().count(),
        small.lines().count(),
        if is_steady { "" } else { ", which fail only at times" },
        file.display(),
        folder.display()
    ))
}

fn copy_support(folder: &Path) -> Result<()> {
    for name in SUPPORT {
        let copy = folder.join(name);
        fs::create_dir_all(copy.parent().expect("it is in the folder"))?;
        fs::copy(generated::folder().join(name), copy)?;
    }
    Ok(())
}

/// Works from the last line up, so that a use goes before its declaration and a block before its statements.
fn reduce(source: &str, mut fails: impl FnMut(&str) -> Result<bool>) -> Result<String> {
    let mut source = source.to_owned();
    loop {
        let mut lines: Vec<&str> = source.lines().collect();
        let (before, mut end) = (lines.len(), lines.len());
        while end > 0 {
            let mut next = end - 1;
            if let Some(start) = start_of(&lines[..end]) {
                for kept in remains(&lines[start..end]) {
                    let candidate = [&lines[..start], &kept, &lines[end..]].concat();
                    if fails(&lay_out(&candidate.join("\n")))? {
                        lines = candidate;
                        next = start + kept.len();
                        break;
                    }
                }
            }
            end = next;
        }
        if lines.len() == before {
            return Ok(source);
        }
        source = lay_out(&lines.join("\n"));
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The first line of the statement or member that the last of `lines` ends, if it ends one.
fn start_of(lines: &[&str]) -> Option<usize> {
    let last = lines.last().filter(|last| !last.ends_with('{'))?;
    lines
        .iter()
        .rposition(|line| indentation(line) <= indentation(last) && !line.trim_start().starts_with('}'))
}

/// What may stand in place of a statement: nothing, or the contents of one of its blocks.
fn remains<'a>(statement: &[&'a str]) -> Vec<Vec<&'a str>> {
    let blocks = statement.split(|line| indentation(line) == indentation(statement[0]));
    [Vec::new()].into_iter().chain(blocks.filter(|block| !block.is_empty()).map(<[_]>::to_vec)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_failure_needs_is_kept() -> Result<()> {
        let source = lay_out(
            "class A { int unused; void f() { a(); if (b) { c(); } else { for (;;) { d(); bug(); } } e(); } }",
        );
        let small =
            reduce(&source, |text| Ok(["class A", "void f", "bug"].iter().all(|it| text.contains(it))))?;
        assert_eq!(small, "class A {\n    void f() {\n        bug();\n    }\n}\n");
        Ok(())
    }
}

//! The turns of the tests that make their own cases from a seed.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bromo_tests::{Javac, Outcome, command_line, generated, publish, target_dir};

use super::schedule::Turn;
use super::{Findings, Part, Session};

/// Shrinking a failure takes much longer than finding it.
const TEST_SECONDS: u64 = 600;
/// The runs of a Java program take these in turn.
const TIERS: [&str; 4] = ["-Xbatch -XX:CompileThreshold=100", "", "-Xcomp", "-Xint"];
const SMALL_HEAPS: [&str; 3] = ["-Xmx16m", "-Xmx24m", "-Xmx32m"];

/// Runs a test binary, which prints `ran N cases` for each of its tests.
pub fn rust_test(session: &Session, turn: &Turn) -> Result<Findings> {
    let test = session.binaries.tests.iter().find(|test| test.part == turn.part).expect("it has been built");
    let prefix = if turn.part == Part::Dispatch { "DISPATCH_" } else { "" };
    let settings = [(format!("{prefix}SEED"), turn.seed), (format!("{prefix}CASES"), turn.size)];
    let mut command = session.machines.jdk.hosting(&test.binary);
    command.envs(settings.iter().map(|(name, value)| (name, value.to_string())));
    command.env("BROMO", session.machines.bromo).current_dir(&test.folder);
    command.args(["--nocapture", "--test-threads=1"]);
    if turn.part == Part::Properties {
        command.arg("properties");
    }
    if session.fail_fast {
        command.env("PROPTEST_MAX_SHRINK_ITERS", "0");
    }
    let outcome = Outcome::within(&mut command, TEST_SECONDS)?;
    let output = outcome.stdout + &outcome.stderr;
    let mut findings = Findings { cases: cases_in(&output), failures: Vec::new() };
    if !outcome.status.success() {
        let log = session.folder.join(format!("{}-{}.txt", turn.part.name(), turn.seed));
        let settings = settings.map(|(name, value)| format!("{name}={value}")).join(" ");
        let repeat =
            format!("{settings} BROMO={} {}", session.machines.bromo.display(), command_line(&command));
        fs::write(&log, format!("{repeat}\n{output}"))?;
        let panic = output.lines().skip_while(|line| !line.contains("panicked at")).take(3);
        findings.failures.push(format!(
            "{}\n{}  output: {}\n  repeat: {repeat}\n",
            outcome.status,
            panic.map(|line| format!("  {line:.300}\n")).collect::<String>(),
            log.display()
        ));
    }
    Ok(findings)
}

fn cases_in(output: &str) -> u64 {
    let count = |text: &str| text.split_once(" cases")?.0.parse::<u64>().ok();
    output.split("ran ").skip(1).filter_map(count).sum()
}

/// Runs a program of `tests/generated` that takes a seed, on Bromo and on `java`.
pub fn java_program(session: &Session, javac: &mut Javac, turn: &Turn) -> Result<Findings> {
    let (class, machines, seed) = (format!("{:?}", turn.part), session.machines, turn.seed.to_string());
    let classes = compiled(session, javac, &class)?;
    let heap = (turn.part == Part::Pressure).then(|| SMALL_HEAPS[turn.seed as usize % SMALL_HEAPS.len()]);
    let mut java = machines.jdk.tool("java");
    java.arg("-cp").arg(&classes).args(heap).args([&class, &seed]);
    let saved = classes.join(format!("{seed}.txt"));
    if !saved.exists() {
        let staged = tempfile::NamedTempFile::new_in(&classes)?;
        fs::write(&staged, Outcome::of_success(&mut java)?.stdout)?;
        staged.persist(&saved)?;
    }
    let expected =
        Outcome { status: Default::default(), stdout: fs::read_to_string(saved)?, stderr: String::new() };

    let tier = TIERS[turn.number as usize % TIERS.len()];
    let mut bromo = machines.bromo(&format!("{tier} {}", generated::CHECKERS), &classes);
    let verdict =
        Outcome::of(bromo.args(heap).args([&class, &seed])).and_then(|run| run.expect_result_of(&expected));
    let report =
        |error| format!("{error:#}\n  java:   {}\n  bromo:  {}\n", command_line(&java), command_line(&bromo));
    Ok(Findings { cases: 1, failures: verdict.err().map(report).into_iter().collect() })
}

/// The folder of a program's classes, which also keeps what it prints on `java`.
fn compiled(session: &Session, javac: &mut Javac, class: &str) -> Result<PathBuf> {
    let path = generated::folder().join(format!("{class}.java"));
    let source = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut hasher = DefaultHasher::new();
    (fs::read(session.machines.jdk.home().join("release"))?, source).hash(&mut hasher);
    let cache = target_dir().join("generated");
    let classes = cache.join(format!("{class}-{:08x}", hasher.finish() as u32));
    if !classes.exists() {
        fs::create_dir_all(&cache)?;
        let staged = tempfile::tempdir_in(cache)?;
        if let Some(errors) = javac.compile(staged.path(), &[path])? {
            bail!("{errors}");
        }
        publish(staged.path(), &classes)?;
    }
    Ok(classes)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_counts_of_all_tests_are_added() {
        assert_eq!(super::cases_in("test a ... ran 30 cases\nok\nit ran well\nran 4 cases of b\n"), 34);
    }
}

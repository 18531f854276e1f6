//! The turns of the tests that make their own cases from a seed.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bromo_tests::{Javac, Outcome, command_line, generated, publish, root, target_dir};

use super::schedule::Turn;
use super::{Findings, Part, Session};

/// Shrinking a failure takes much longer than finding it.
const TEST_SECONDS: u64 = 600;
/// The runs of a Java program take these in turn.
const TIERS: [&str; 4] = ["-Xbatch -XX:CompileThreshold=100", "", "-Xcomp", "-Xint"];
const SMALL_HEAPS: [&str; 3] = ["-Xmx16m", "-Xmx24m", "-Xmx32m"];
/// How `Cycles` is run, and whether with the checkers. Those leave it little time between pauses, and so get fewer rounds.
/// Their number has no factor in common with that of the tiers or the JDKs, so that all meet.
const CYCLES: [(&str, bool); 5] = [
    ("-Xmx48m", false),
    ("-Xmx16m -XX:MaxGCPauseMillis=1", true),
    ("-Xmx12m -XX:MaxGCPauseMillis=1", false),
    ("-Xmx48m", true),
    ("-Xmx24m -XX:ParallelGCThreads=8", false),
];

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

/// Runs a program that takes a seed, on Bromo and on `java`.
pub fn java_program(session: &Session, javac: &mut Javac, turn: &Turn) -> Result<Findings> {
    let (class, mut machines, number) = (format!("{:?}", turn.part), session.machines, turn.number as usize);
    let (mut folder, mut checkers) = (generated::folder(), generated::CHECKERS);
    let (mut arguments, mut heap, mut flags) = (vec![turn.seed.to_string()], None, String::new());
    match turn.part {
        Part::Pressure => heap = Some(SMALL_HEAPS[turn.seed as usize % SMALL_HEAPS.len()]),
        Part::Cycles => {
            let (own, is_checked) = CYCLES[number % CYCLES.len()];
            (folder, flags) = (root().join("tests/java/gc"), format!("-XX:+ConcurrentGCStress {own}"));
            checkers = if is_checked { checkers } else { "" };
            arguments.push(if is_checked { "100" } else { "1000" }.into());
        }
        _ => {}
    }
    let classes = compiled(session, javac, &folder, &class)?;
    let mut java = machines.jdk.tool("java");
    java.arg("-cp").arg(&classes).args(heap).arg(&class).args(&arguments);
    let saved = classes.join(format!("{}.txt", arguments.join("-")));
    if !saved.exists() {
        let staged = tempfile::NamedTempFile::new_in(&classes)?;
        fs::write(&staged, Outcome::of_success(&mut java)?.stdout)?;
        staged.persist(&saved)?;
    }
    let expected =
        Outcome { status: Default::default(), stdout: fs::read_to_string(saved)?, stderr: String::new() };

    if turn.part == Part::Cycles {
        // The later ones have virtual threads.
        let mut jdks = session.jdks.iter().filter(|jdk| jdk.release() >= machines.jdk.release()).cycle();
        machines.jdk = jdks.nth(number).unwrap_or(machines.jdk);
    }
    let mut bromo = machines.bromo(&format!("{} {checkers} {flags}", TIERS[number % TIERS.len()]), &classes);
    let verdict = Outcome::of(bromo.args(heap).arg(&class).args(&arguments))
        .and_then(|run| run.expect_result_of(&expected));
    let report =
        |error| format!("{error:#}\n  java:   {}\n  bromo:  {}\n", command_line(&java), command_line(&bromo));
    Ok(Findings { cases: 1, failures: verdict.err().map(report).into_iter().collect() })
}

/// The folder of a program's classes, which also keeps what it prints on `java`.
fn compiled(session: &Session, javac: &mut Javac, folder: &Path, class: &str) -> Result<PathBuf> {
    let path = folder.join(format!("{class}.java"));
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

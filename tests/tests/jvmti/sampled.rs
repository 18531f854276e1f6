//! The walker behind all samples, through `AsyncGetCallTrace`: at each instruction, and at a high rate under stress.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Result, ensure};
use bromo_tests::{Jdk, root};

use crate::program::Program;

const HAS_FRAMES: i32 = 1;
const UNKNOWN_CODE: i32 = -5;
const UNWALKABLE: i32 = -6;
const REBUILDING: i32 = -9;

/// `-` stands for no method: below the oldest frame, and above the newest.
#[derive(Debug)]
struct Call {
    caller: String,
    line: usize,
    callee: String,
    count: u64,
}

struct Samples {
    results: BTreeMap<i32, u64>,
    calls: Vec<Call>,
}

impl Samples {
    /// Also holds each sampled call to the program's source.
    fn of(jdk: &Jdk, flags: &str, arguments: &str) -> Result<Samples> {
        let words = |text| Vec::from_iter(str::split_whitespace(text));
        let outcome = Program::build(jdk, "Sampled")?.on_bromo(&words(flags), &words(arguments))?;
        ensure!(outcome.status.success(), "{flags}\n{outcome}");
        let mut samples = Samples { results: BTreeMap::new(), calls: Vec::new() };
        for line in outcome.stdout.lines() {
            match *line.split(' ').collect::<Vec<_>>() {
                ["result", code, count] => _ = samples.results.insert(code.parse()?, count.parse()?),
                ["call", caller, line, callee, count] => samples.calls.push(Call {
                    caller: caller.into(),
                    line: line.parse()?,
                    callee: callee.into(),
                    count: count.parse()?,
                }),
                _ => anyhow::bail!("{flags}: {line}"),
            }
        }
        let source = fs::read_to_string(root().join("tests/jvmti/Sampled.java"))?;
        let source = Vec::from_iter(source.lines());
        let wrong = Vec::from_iter(samples.calls.iter().filter(|call| !call.is_possible(&source)));
        ensure!(wrong.is_empty(), "{flags}: {wrong:#?}");
        ensure!(samples.results[&UNWALKABLE] == 0, "{flags}: {:?}", samples.results);
        Ok(samples)
    }

    fn count(&self, caller: &str, callee: &str) -> u64 {
        let calls = self.calls.iter().filter(|call| call.caller == caller && call.callee == callee);
        calls.map(|call| call.count).sum()
    }

    /// The share that had frames to show, and could not.
    fn lost(&self) -> f64 {
        let lost = self.results[&UNKNOWN_CODE] + self.results[&REBUILDING];
        lost as f64 / (lost + self.results[&HAS_FRAMES]) as f64
    }
}

impl Call {
    fn is_possible(&self, source: &[&str]) -> bool {
        const OLDEST: [&str; 3] = ["Sampled.main", "Continuation.enter", "ForkJoinWorkerThread.run"];
        let is_ours = |method: &str| method.starts_with("Sampled") && !method.contains("Lambda");
        let (class, name) = self.callee.rsplit_once('.').unwrap_or_default();
        match self.caller.as_str() {
            "-" => OLDEST.iter().any(|oldest| self.callee.ends_with(oldest)),
            _ if !is_ours(&self.callee) => true,
            "Sampled.throughC" => name == "fromC",
            caller if !is_ours(caller) => name.starts_with("lambda$") || class.contains("Fleeting"),
            // A constructor that the compiler has written calls that of its superclass.
            caller if name == "<init>" => {
                caller.ends_with("<init>")
                    || source[self.line - 1].contains(&class.replace("Sampled$", "new "))
            }
            _ => source[self.line - 1].contains(&format!("{name}(")),
        }
    }
}

#[test]
fn each_instruction_of_each_tier_has_its_frames() -> Result<()> {
    let jdk = Jdk::find()?;
    let optimized = "-Xbatch -XX:CompileThreshold=200";
    for (flags, rounds) in [
        ("-Xint", 12),
        ("-XX:TieredStopAtLevel=1", 3000),
        (optimized, 3000),
        (&format!("{optimized} -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Sampled*::*"), 3000),
        (&format!("{optimized} -XX:CompileCommand=quiet -XX:CompileCommand=exclude,Sampled::turn"), 3000),
    ] {
        let samples = Samples::of(&jdk, flags, &format!("step {rounds}"))?;
        // Without inlining, a catch deoptimises. That is 2% of the instructions in a release, whose Rust code has fewest.
        let [found, unknown] = [HAS_FRAMES, UNKNOWN_CODE].map(|result| samples.results[&result]);
        assert!(
            found > 5000 && unknown * 500 < found && samples.lost() < 0.04,
            "{flags}: {:?}",
            samples.results
        );
        for (caller, callee) in [
            ("Sampled$Square.area", "Sampled.leaf"),
            ("Sampled$Circle.area", "Sampled.wide"),
            ("Sampled.descend", "Sampled.descend"),
            ("Sampled.fail", "Sampled.fail"),
            ("Sampled.throughC", "Sampled.fromC"),
            ("Sampled.copy", "java/lang/Math.sin"),
            ("Sampled.leaf", "-"),
        ] {
            assert!(samples.count(caller, callee) > 0, "{flags}: {caller} never calls {callee}");
        }
    }
    Ok(())
}

#[test]
fn each_line_of_a_method_without_calls_gets_its_instructions() -> Result<()> {
    for flags in ["-Xint", "-XX:TieredStopAtLevel=1", "-Xbatch"] {
        let samples = Samples::of(&Jdk::find()?, flags, "lines 30000")?;
        let mut lines = BTreeMap::<usize, u64>::new();
        for call in samples.calls.iter().filter(|call| call.caller == "Sampled.most") {
            *lines.entry(call.line).or_default() += call.count;
        }
        // The lines are alike, but the first and the last also enter and leave.
        let counts = Vec::from_iter(lines.into_values());
        assert_eq!(counts.len(), 7, "{flags}: {counts:?}");
        assert!(
            counts[1..6].iter().all(|&count| count.abs_diff(counts[3]) * 2 <= counts[3]),
            "{flags}: {counts:?}"
        );
    }
    Ok(())
}

#[test]
fn samples_under_stress_show_only_calls_that_the_program_makes() -> Result<()> {
    let jdk = Jdk::find()?;
    for (flags, rounds) in [
        ("", 400),
        ("-XX:CompileThreshold=100 -XX:DeoptStress=300", 200),
        ("-XX:CompileThreshold=100 -XX:ReservedCodeCacheSize=128k -XX:ColdCodeAge=2", 200),
        ("-XX:CompileThreshold=100 -XX:GCStress=3000 -Xmx16m", 60),
    ] {
        let samples = Samples::of(&jdk, flags, &format!("churn {rounds}"))?;
        assert!(
            samples.results[&HAS_FRAMES] > 100 && samples.lost() < 0.05,
            "{flags}: {:?}",
            samples.results
        );
    }
    Ok(())
}

#[test]
fn a_virtual_thread_shows_its_own_frames_as_it_mounts_and_unmounts() -> Result<()> {
    for jdk in Jdk::all()?.iter().filter(|jdk| jdk.release() >= 21) {
        let samples = Samples::of(jdk, "-XX:CompileThreshold=500", "virtual 60")?;
        assert!(
            samples.count("Sampled.pause", "Sampled.pause") > 0 && samples.lost() < 0.05,
            "{:?}",
            samples.results
        );
        assert_eq!(
            samples.count("jdk/internal/vm/Continuation.enterSpecial", "jdk/internal/vm/Continuation.enter"),
            0
        );
    }
    Ok(())
}

#[test]
fn two_methods_that_are_inlined_into_one_loop_get_their_shares() -> Result<()> {
    let flags = "-Xbatch -XX:CompileCommand=quiet -XX:CompileCommand=inline,Sampled::*st";
    let samples = Samples::of(&Jdk::find()?, flags, "split 3000")?;
    let [most, least] =
        ["Sampled.most", "Sampled.least"].map(|callee| samples.count("Sampled.split", callee));
    let share = most as f64 / (most + least) as f64;
    assert!(most + least > 1000 && (0.65..0.75).contains(&share), "{most} and {least}");
    Ok(())
}

#[test]
fn a_signal_that_comes_together_with_another_is_not_lost() -> Result<()> {
    let samples = Samples::of(&Jdk::find()?, "", "twice 1500")?;
    assert!(
        samples.count("Sampled.main", "Sampled.split") > 3 && samples.lost() < 0.1,
        "{:?}",
        samples.results
    );
    Ok(())
}

#[test]
fn a_method_that_lies_where_an_unloaded_one_has_lain_has_a_valid_id() -> Result<()> {
    let samples = Samples::of(&Jdk::find()?, "-Xint", "heirs 500")?;
    let count = |name| samples.calls.iter().filter(|call| call.caller.contains(name)).count();
    assert!(count("Fleeting") > 20 && count("?") == 0, "{} and {}", count("Fleeting"), count("?"));
    Ok(())
}

//! Programs that share one run of javac, and one run of each virtual machine.

use std::ffi::OsStr;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, Outcome, bromo, files_under, target_dir};

use crate::program::Program;

/// C1 alone starts sooner, and always gives an exception its stack trace. Where HotSpot's interpreter fuses `iload`
/// and `caload`, a `NullPointerException` loses its message.
const JAVA_FLAGS: [&str; 3] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-RewriteFrequentPairs"];

pub struct Batch<'a> {
    jdk: &'a Jdk,
    programs: Vec<Program>,
    /// Holds the sources, the classes and, in `java`, what each program prints. It is kept between runs.
    folder: PathBuf,
}

impl<'a> Batch<'a> {
    /// Compiles the programs with the sources in `support` and runs them on `java`, unless that has been done.
    pub fn prepare(jdk: &'a Jdk, support: &Path, programs: Vec<Program>) -> Result<Self> {
        let mut sources = Vec::new();
        for path in files_under(support, "java")? {
            sources.push((path.strip_prefix(support)?.to_owned(), fs::read_to_string(&path)?));
        }
        let file = |program: &Program| (format!("{}.java", program.class()).into(), program.source.clone());
        sources.extend(programs.iter().map(file));
        let mut hasher = DefaultHasher::new();
        (fs::read(jdk.home().join("release"))?, JAVA_FLAGS, &sources).hash(&mut hasher);
        let folder =
            target_dir().join(format!("generated/{}-{:08x}", programs[0].seed, hasher.finish() as u32));

        let batch = Self { jdk, programs, folder };
        if !batch.folder.join("java").exists() {
            fs::create_dir_all(&batch.folder)?;
            sources.iter().try_for_each(|(name, text)| fs::write(batch.folder.join(name), text))?;
            let mut javac = jdk.tool("javac");
            javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"]).args([
                "-nowarn",
                "-proc:none",
                "-d",
                ".",
            ]);
            Outcome::of_success(javac.args(sources.iter().map(|(name, _)| name)).current_dir(&batch.folder))?;
            let outputs = tempfile::tempdir_in(&batch.folder)?;
            Outcome::of_success(batch.together(&mut batch.java(), outputs.path(), &batch.programs))?;
            fs::rename(outputs.keep(), batch.folder.join("java"))?;
        }
        Ok(batch)
    }

    /// Runs the programs on Bromo with these flags, and reports those that differ, up to `limit`.
    pub fn check(&self, flags: &str, limit: usize) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        let mut rest = &self.programs[..];
        while !rest.is_empty() && failures.len() < limit {
            let outputs = tempfile::tempdir()?;
            let mut vm = self.bromo(flags)?;
            let ending = Outcome::of_success(self.together(&mut vm, outputs.path(), rest));
            let started = rest;
            while let Some((program, later)) = rest.split_first().filter(|_| failures.len() < limit) {
                rest = later;
                let expected = fs::read_to_string(self.folder.join("java").join(program.class()))?;
                let found = fs::read_to_string(outputs.path().join(program.class())).ok();
                let has_died = found.is_none() || rest.is_empty() && ending.is_err();
                let fault = match &ending {
                    Err(error) if has_died => Some(format!("{error:#}")),
                    _ => first_difference(&expected, &found.unwrap_or_default()),
                };
                if let Some(fault) = fault {
                    let so_far = &started[..started.len() - rest.len()];
                    failures.push(self.report(flags, so_far, &expected, &fault)?);
                }
                if has_died {
                    break;
                }
            }
        }
        Ok(failures)
    }

    /// Says how to repeat the fault of the last of `programs`, which ran in one virtual machine.
    fn report(&self, flags: &str, programs: &[Program], expected: &str, fault: &str) -> Result<String> {
        let program = programs.last().context("no program ran")?;
        let class = program.class();
        let (mut java, mut alone) = (self.java(), self.bromo(flags)?);
        java.arg(&class);
        let passes_alone = Outcome::of_success(alone.arg(&class)).is_ok_and(|run| run.stdout == expected);
        let mut report = format!(
            "seed {}, flags [{flags}]: {fault}\n  source: {}/{class}.java\n  java:   {}\n  bromo:  {}\n",
            program.seed,
            self.folder.display(),
            line(&java),
            line(&alone),
        );
        if passes_alone {
            let together = line(self.together(&mut self.bromo(flags)?, Path::new("-"), programs));
            report += &format!("  It passed alone. After the programs before it: {together}\n");
        }
        Ok(report)
    }

    fn java(&self) -> Command {
        let mut java = self.jdk.tool("java");
        java.args(JAVA_FLAGS).arg("-cp").arg(&self.folder);
        java
    }

    fn bromo(&self, flags: &str) -> Result<Command> {
        let binary = bromo()?;
        ensure!(binary.is_file(), "there is no binary {}", binary.display());
        let mut vm = self.jdk.hosting(binary);
        vm.args(flags.split_whitespace()).arg("-cp").arg(&self.folder);
        Ok(vm)
    }

    fn together<'c>(&self, vm: &'c mut Command, outputs: &Path, programs: &[Program]) -> &'c mut Command {
        let seeds = [programs.first(), programs.last()].into_iter().flatten().map(|program| program.seed);
        vm.arg("Batch").arg(outputs).args(seeds.map(|seed| seed.to_string()))
    }
}

fn first_difference(java: &str, bromo: &str) -> Option<String> {
    let end = ["(the end)"];
    let mut pairs = java.lines().chain(end).zip(bromo.lines().chain(end));
    let (java, bromo) = pairs.find(|(java, bromo)| java != bromo)?;
    Some(format!("the output differs\n  - {java}\n  + {bromo}"))
}

fn line(command: &Command) -> String {
    let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
    words.join(OsStr::new(" ")).display().to_string()
}

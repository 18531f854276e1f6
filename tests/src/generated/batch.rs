//! Programs that share one run of javac, and one run of each virtual machine.

use std::fmt;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::Program;
use crate::{Javac, Jdk, Outcome, command_line, target_dir};

/// The sources that each program runs on.
pub const SUPPORT: [&str; 6] =
    ["Batch.java", "Box.java", "Harness.java", "Inputs.java", "foreign/Base.java", "foreign/Opened.java"];

/// C1 alone starts sooner, and always gives an exception its stack trace. Where HotSpot's interpreter fuses `iload`
/// and `caload`, a `NullPointerException` loses its message.
const JAVA_FLAGS: [&str; 3] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-RewriteFrequentPairs"];
/// Lets a kernel tell whether it runs in optimised code.
const OPEN_PROBE: &str = "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED";

/// The two virtual machines that are compared.
#[derive(Clone, Copy)]
pub struct Machines<'a> {
    pub jdk: &'a Jdk,
    pub bromo: &'a Path,
}

impl Machines<'_> {
    pub fn java(&self, classes: &Path) -> Command {
        let mut java = self.jdk.tool("java");
        java.args(JAVA_FLAGS).arg("-cp").arg(classes);
        java
    }

    pub fn bromo(&self, flags: &str, classes: &Path) -> Command {
        let mut vm = self.jdk.hosting(self.bromo);
        vm.args(flags.split_whitespace()).arg(OPEN_PROBE).arg("-cp").arg(classes);
        vm
    }
}

/// Calls of the programs' kernels.
#[derive(Clone, Copy, Default)]
pub struct Calls {
    pub all: u64,
    /// Those that reached their end in optimised code.
    pub optimised: u64,
}

impl AddAssign for Calls {
    fn add_assign(&mut self, other: Self) {
        self.all += other.all;
        self.optimised += other.optimised;
    }
}

impl fmt::Display for Calls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}% of {} calls ended in optimised code", 100 * self.optimised / self.all.max(1), self.all)
    }
}

pub struct Failure {
    pub seed: u64,
    /// What differs, and the commands that repeat it.
    pub report: String,
    /// Otherwise it needs the programs before it, or luck.
    pub fails_alone: bool,
}

#[derive(Default)]
pub struct Checked {
    pub programs: u64,
    pub calls: Calls,
    pub failures: Vec<Failure>,
}

pub struct Batch<'a> {
    machines: Machines<'a>,
    programs: Vec<Program>,
    /// Holds the sources, the classes and, in `java`, what each program prints. It is kept between runs.
    folder: PathBuf,
}

impl<'a> Batch<'a> {
    /// Compiles programs with consecutive seeds and runs them on `java`, unless that has been done.
    pub fn prepare(machines: Machines<'a>, javac: &mut Javac, programs: Vec<Program>) -> Result<Self> {
        ensure!(machines.bromo.is_file(), "there is no binary {}", machines.bromo.display());
        let mut sources = Vec::new();
        for name in SUPPORT {
            sources.push((name.to_owned(), fs::read_to_string(super::folder().join(name))?));
        }
        sources.extend(programs.iter().map(|it| (format!("{}.java", it.class()), it.source.clone())));
        let mut hasher = DefaultHasher::new();
        (fs::read(machines.jdk.home().join("release"))?, JAVA_FLAGS, &sources).hash(&mut hasher);
        let folder =
            target_dir().join(format!("generated/{}-{:08x}", programs[0].seed, hasher.finish() as u32));

        let batch = Self { machines, programs, folder };
        if !batch.folder.join("java").exists() {
            let mut arguments = vec![PathBuf::from("-proc:none")];
            for (name, text) in &sources {
                let path = batch.folder.join(name);
                fs::create_dir_all(path.parent().expect("it is in the folder"))?;
                fs::write(&path, text)?;
                arguments.push(path);
            }
            if let Some(errors) = javac.compile(&batch.folder, &arguments)? {
                bail!("javac refuses a generated program:\n{errors}");
            }
            let outputs = tempfile::tempdir_in(&batch.folder)?;
            let mut java = machines.java(&batch.folder);
            Outcome::of_success(together(&mut java, outputs.path(), &batch.programs))?;
            fs::rename(outputs.keep(), batch.folder.join("java"))?;
        }
        Ok(batch)
    }

    /// Runs the programs on Bromo with these flags, until `limit` of them have failed.
    pub fn check(&self, flags: &str, limit: usize) -> Result<Checked> {
        let mut checked = Checked::default();
        let mut rest = &self.programs[..];
        while !rest.is_empty() && checked.failures.len() < limit {
            let outputs = tempfile::tempdir()?;
            let mut vm = self.machines.bromo(flags, &self.folder);
            let ending =
                Outcome::of_success(together(&mut vm, outputs.path(), rest)).and_then(has_no_warning);
            let counts = fs::read_to_string(outputs.path().join("calls")).unwrap_or_default();
            if let Some((all, optimised)) = counts.split_once(' ') {
                checked.calls += Calls { all: all.parse()?, optimised: optimised.parse()? };
            }
            let started = rest;
            while let Some((program, later)) = rest.split_first().filter(|_| checked.failures.len() < limit) {
                rest = later;
                checked.programs += 1;
                let expected = fs::read_to_string(self.folder.join("java").join(program.class()))?;
                let found = fs::read_to_string(outputs.path().join(program.class())).ok();
                let has_died = found.is_none() || rest.is_empty() && ending.is_err();
                let difference = match &ending {
                    Err(error) if has_died => Some(format!("{error:#}")),
                    _ => first_difference(&expected, &found.unwrap_or_default()),
                };
                if let Some(difference) = difference {
                    let so_far = &started[..started.len() - rest.len()];
                    checked.failures.push(self.failure(flags, so_far, &expected, &difference)?);
                }
                if has_died {
                    break;
                }
            }
        }
        Ok(checked)
    }

    /// Says how to repeat the difference of the last of `programs`, which ran in one virtual machine.
    fn failure(
        &self,
        flags: &str,
        programs: &[Program],
        expected: &str,
        difference: &str,
    ) -> Result<Failure> {
        let program = programs.last().context("no program ran")?;
        let (class, bromo) = (program.class(), || self.machines.bromo(flags, &self.folder));
        let fails_alone = !Outcome::of_success(bromo().arg(&class)).is_ok_and(|run| run.stdout == expected);
        let mut report = format!(
            "seed {}, flags [{flags}]: {difference}\n  source: {}/{class}.java\n  java:   {}\n  bromo:  {}\n",
            program.seed,
            self.folder.display(),
            command_line(self.machines.java(&self.folder).arg(&class)),
            command_line(bromo().arg(&class)),
        );
        if !fails_alone {
            let together = command_line(together(&mut bromo(), Path::new("-"), programs));
            report += &format!("  It passed alone. After the programs before it: {together}\n");
        }
        Ok(Failure { seed: program.seed, report, fails_alone })
    }
}

fn together<'c>(vm: &'c mut Command, outputs: &Path, programs: &[Program]) -> &'c mut Command {
    let seeds = [programs.first(), programs.last()].into_iter().flatten().map(|program| program.seed);
    vm.arg("Batch").arg(outputs).args(seeds.map(|seed| seed.to_string()))
}

/// A panic on the optimiser's own thread does not end the program.
fn has_no_warning(outcome: Outcome) -> Result<()> {
    ensure!(!outcome.stderr.contains("internal error"), "{outcome}");
    Ok(())
}

fn first_difference(java: &str, bromo: &str) -> Option<String> {
    let end = ["(the end)"];
    let mut pairs = java.lines().chain(end).zip(bromo.lines().chain(end));
    let (java, bromo) = pairs.find(|(java, bromo)| java != bromo)?;
    Some(format!("the output differs\n  - {java}\n  + {bromo}"))
}

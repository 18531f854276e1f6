//! The class files of each case and its result on `java`, kept between runs.

use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, bail, ensure};

use crate::{Case, Javac, Jdk, Outcome, target_dir};

/// A folder per case, named after the case's text and the JDK. It is safe to delete.
pub struct Cache<'a> {
    jdk: &'a Jdk,
    release: String,
    folder: PathBuf,
}

impl<'a> Cache<'a> {
    pub fn open(jdk: &'a Jdk) -> Result<Self> {
        let release = fs::read_to_string(jdk.home().join("release")).context("the JDK's release file")?;
        let folder = target_dir().join("java-tests");
        fs::create_dir_all(&folder)?;
        Ok(Self { jdk, release, folder })
    }

    fn entry(&self, case: &Case) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (self.jdk.home(), &self.release, &case.source).hash(&mut hasher);
        self.folder.join(format!("{}-{:016x}", case.class(), hasher.finish()))
    }

    /// Compiles the cases that are new or changed. One that javac refuses fails later, when it is run.
    pub fn compile(&self, cases: &[&Case]) -> Result<()> {
        let stale: Vec<_> = cases.iter().filter(|case| !self.entry(case).exists()).collect();
        if stale.is_empty() {
            return Ok(());
        }
        let staging = tempfile::tempdir_in(&self.folder)?;
        let staged = |index: usize| staging.path().join(index.to_string());
        let mut javac = Javac::new(self.jdk);
        for (index, case) in stale.iter().enumerate() {
            let mut arguments: Vec<OsString> = case.javac_flags.iter().map(OsString::from).collect();
            if case.preview == Some(self.jdk.release()) {
                let release = self.jdk.release().to_string();
                arguments.extend(["--enable-preview", "--release", &release].map(OsString::from));
            }
            arguments.push(case.path.clone().into());
            if let Some(errors) = javac.compile(&staged(index).join("classes"), &arguments)? {
                fs::write(staged(index).join("errors"), errors)?;
            }
        }
        stale.iter().enumerate().try_for_each(|(index, case)| publish(&staged(index), &self.entry(case)))
    }

    /// Runs a compiled case in an empty folder. `vm` is `java` or Bromo, with any flags of its own.
    pub fn run(&self, case: &Case, vm: &mut Command) -> Result<Outcome> {
        let entry = self.entry(case);
        if let Ok(errors) = fs::read_to_string(entry.join("errors")) {
            bail!("javac refuses the case:\n{errors}");
        }
        let scratch = tempfile::tempdir()?;
        if case.preview == Some(self.jdk.release()) {
            vm.arg("--enable-preview");
        }
        vm.args(&case.flags).arg("-cp").arg(entry.join("classes")).arg(case.class());
        Outcome::of(vm.current_dir(&scratch))
    }

    /// What a compiled case does on `java`.
    pub fn reference(&self, case: &Case) -> Result<Outcome> {
        let saved = self.entry(case).join("java");
        if !saved.exists() {
            let outcome = self.run(case, &mut self.jdk.tool("java"))?;
            // A case that breaks in the same way on both machines would otherwise pass, and test nothing.
            let (code, silent) = (case.exit_code, outcome.stdout.is_empty());
            ensure!(
                outcome.status.code() == Some(code) && !silent,
                "on java, the case must print and exit with {code}\n{outcome}"
            );
            let staging = tempfile::tempdir_in(&self.folder)?;
            fs::write(staging.path().join("stdout"), outcome.stdout)?;
            fs::write(staging.path().join("stderr"), outcome.stderr)?;
            publish(staging.path(), &saved)?;
        }
        Ok(Outcome {
            // A wait status has the exit code in its second byte.
            status: ExitStatus::from_raw(case.exit_code << 8),
            stdout: fs::read_to_string(saved.join("stdout"))?,
            stderr: fs::read_to_string(saved.join("stderr"))?,
        })
    }
}

/// Moves a finished folder into place, unless another run has put an equal one there first.
pub fn publish(staged: &Path, place: &Path) -> Result<()> {
    match fs::rename(staged, place) {
        Err(_) if place.exists() => Ok(()),
        result => result.with_context(|| format!("cannot write {}", place.display())),
    }
}

//! Running a program, and comparing two runs.

use std::env;
use std::ffi::OsStr;
use std::fmt;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use similar::TextDiff;
use wait_timeout::ChildExt;

const DEFAULT_TIMEOUT_SECONDS: u64 = 120;
const LINES_SHOWN: usize = 60;

/// A command with a UTF-8 locale, no input, and none of the variables that give a JVM options.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("LC_ALL", "C.UTF-8").stdin(Stdio::null());
    for variable in ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
        command.env_remove(variable);
    }
    command
}

/// The program and its arguments, to be typed into a shell.
pub fn command_line(command: &Command) -> String {
    let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
    words.join(OsStr::new(" ")).display().to_string()
}

/// What a program did.
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Runs `command` to its end. If it takes too long, it is killed and that is an error.
    pub fn of(command: &mut Command) -> Result<Self> {
        let seconds = match env::var("BROMO_TEST_TIMEOUT") {
            Ok(text) => text.parse().context("BROMO_TEST_TIMEOUT must be a number of seconds")?,
            Err(_) => DEFAULT_TIMEOUT_SECONDS,
        };
        Self::within(command, seconds)
    }

    /// Like [`Outcome::of`], with this time limit.
    pub fn within(command: &mut Command, seconds: u64) -> Result<Self> {
        // Files, unlike pipes, neither fill up nor make us wait for a grandchild that holds them open.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut child = command.spawn().with_context(|| format!("cannot start {command:?}"))?;
        let timed_out = child.wait_timeout(Duration::from_secs(seconds))?.is_none();
        if timed_out {
            child.kill()?;
        }
        let outcome = Self { status: child.wait()?, stdout: text_of(stdout)?, stderr: text_of(stderr)? };
        ensure!(!timed_out, "killed after {seconds} s: {command:?}\n{outcome}");
        Ok(outcome)
    }

    /// Like [`Outcome::of`], for a program that must exit with 0.
    pub fn of_success(command: &mut Command) -> Result<Self> {
        let outcome = Self::of(command)?;
        ensure!(outcome.status.success(), "failed: {command:?}\n{outcome}");
        Ok(outcome)
    }

    /// Fails, with the differences, unless the status and standard output are those that `java` gave.
    pub fn expect_result_of(&self, java: &Self) -> Result<()> {
        if (self.status, &self.stdout) != (java.status, &java.stdout) {
            let (stdout, stderr) = (diff(&java.stdout, &self.stdout), shortened(&self.stderr));
            bail!("java: {}; bromo: {}\n{stdout}bromo's stderr:\n{stderr}", java.status, self.status);
        }
        Ok(())
    }

    /// Fails, with the differences, unless standard error is what `java` gave.
    pub fn expect_stderr_of(&self, java: &Self) -> Result<()> {
        ensure!(self.stderr == java.stderr, "stderr differs\n{}", diff(&java.stderr, &self.stderr));
        Ok(())
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\nstdout:\n{}stderr:\n{}", self.status, shortened(&self.stdout), shortened(&self.stderr))
    }
}

fn text_of(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn diff(java: &str, bromo: &str) -> String {
    shortened(&TextDiff::from_lines(java, bromo).unified_diff().header("java", "bromo").to_string())
}

fn shortened(text: &str) -> String {
    let mut lines = text.lines();
    let shown: String = lines.by_ref().take(LINES_SHOWN).flat_map(|line| [line, "\n"]).collect();
    match lines.count() {
        0 => shown,
        rest => format!("{shown}... and {rest} more lines\n"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str) -> Outcome {
        Outcome::of(command(Path::new("sh")).args(["-c", script])).unwrap()
    }

    #[test]
    fn each_kind_of_difference_is_shown() {
        let java = shell("echo one");
        let complaint = |script| shell(script).expect_result_of(&java).unwrap_err().to_string();
        assert!(complaint("echo two").contains("-one\n+two\n"));
        assert!(complaint("echo one; exit 3").contains("bromo: exit status: 3"));

        let noisy = shell("echo one; echo noise >&2");
        assert!(noisy.expect_result_of(&java).is_ok());
        assert!(noisy.expect_stderr_of(&java).unwrap_err().to_string().contains("+noise"));
    }
}

//! The binaries that the parts run.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bromo_tests::{bromo, root};

use super::{Part, coverage};

pub struct Binaries {
    pub bromo: PathBuf,
    pub tests: Vec<Test>,
}

pub struct Test {
    pub part: Part,
    pub binary: PathBuf,
    /// The folder of its package, where cargo would run it.
    pub folder: PathBuf,
}

/// The name of the target whose tests a part runs.
fn target_of(part: Part) -> Option<&'static str> {
    match part {
        Part::Random => Some("random"),
        Part::Properties => Some("bromo_jit"),
        Part::Heap => Some("heap"),
        Part::Dispatch => Some("dispatch"),
        Part::Programs | Part::Pressure | Part::Cycles | Part::Intrinsics => None,
    }
}

impl Binaries {
    pub fn build(parts: &[Part], counts: bool) -> Result<Self> {
        let targets: Vec<_> = parts.iter().filter_map(|&part| Some((part, target_of(part)?))).collect();
        let mut tests = Vec::new();
        if !targets.is_empty() {
            // With the whole workspace, the dependencies have the features that `cargo test --workspace` gave them.
            let mut arguments = vec!["test", "--no-run", "--workspace"];
            for &(part, name) in &targets {
                arguments.extend(if part == Part::Properties { vec!["--lib"] } else { vec!["--test", name] });
            }
            let built = cargo(&arguments, counts)?;
            for (part, name) in targets {
                let (binary, folder) = executable(&built, name)?;
                tests.push(Test { part, binary, folder });
            }
        }
        let bromo = if counts {
            // With a test among its targets, this shares the crates of the build above.
            let built = cargo(&["build", "--workspace", "--bin", "bromo", "--test", "heap"], counts)?;
            coverage::keep(&executable(&built, "bromo")?.0)?
        } else {
            bromo()?.to_owned()
        };
        Ok(Self { bromo, tests })
    }
}

/// Gives cargo's messages.
fn cargo(arguments: &[&str], counts: bool) -> Result<Vec<serde_json::Value>> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments).arg("--message-format=json-render-diagnostics").current_dir(root());
    if counts {
        coverage::instrument(&mut cargo);
    }
    let output = cargo.stderr(Stdio::inherit()).output().context("cannot start cargo")?;
    ensure!(output.status.success(), "the build failed");
    Ok(serde_json::Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>()?)
}

/// A target's binary, and the folder of its package.
fn executable(messages: &[serde_json::Value], target: &str) -> Result<(PathBuf, PathBuf)> {
    let paths = |message: &serde_json::Value| {
        let package = Path::new(message["manifest_path"].as_str()?).parent()?;
        Some((message["executable"].as_str()?.into(), package.to_owned()))
    };
    let mut candidates = messages.iter().filter(|message| message["target"]["name"] == target);
    candidates.find_map(paths).with_context(|| format!("cargo has built no `{target}`"))
}

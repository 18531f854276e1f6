//! A folder in `apps`, and the environment of its scripts.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bromo_tests::{command, root};

use super::{folder, maven};

const TIMEOUT: &str = "10m";
const PLATFORM_TIMEOUT: &str = "30m";

pub struct App {
    pub name: String,
    pub quick: bool,
    /// It has servers, whose memory is added up.
    pub platform: bool,
    /// The last release of the JDK that it runs on.
    pub last_release: Option<u16>,
}

impl App {
    /// The applications with these names, or all if none is named.
    pub fn named(names: &[String]) -> Result<Vec<Self>> {
        let mut apps = Vec::new();
        for entry in fs::read_dir(root().join("apps"))? {
            let entry = entry?;
            if entry.path().is_dir() {
                let path = entry.path().join("run.sh");
                let script = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
                let marked = |mark| script.lines().any(|line| line == mark);
                let last_release = script.lines().find_map(|line| line.strip_prefix("# up to JDK "));
                apps.push(Self {
                    name: entry.file_name().display().to_string(),
                    quick: marked("# quick"),
                    platform: marked("# platform"),
                    last_release: (last_release.map(str::parse).transpose())
                        .with_context(|| format!("{}: `# up to JDK` takes a number", path.display()))?,
                });
            }
        }
        apps.sort_by(|left, right| left.name.cmp(&right.name));

        let known: Vec<_> = apps.iter().map(|app| app.name.as_str()).collect();
        for name in names {
            ensure!(
                known.contains(&name.as_str()),
                "no application `{name}`; there are {}",
                known.join(", ")
            );
        }
        apps.retain(|app| names.is_empty() || names.contains(&app.name));
        Ok(apps)
    }

    pub fn sources(&self) -> PathBuf {
        root().join("apps").join(&self.name)
    }

    /// The build folder that `apps/pom.xml` gives it.
    pub fn built(&self) -> PathBuf {
        folder().join("built").join(&self.name)
    }

    /// Holds the last run on each virtual machine.
    pub fn runs(&self) -> PathBuf {
        folder().join("runs").join(&self.name)
    }

    /// A command for one of its scripts, in which `java` and the other tools are those of `home`.
    pub fn script(&self, name: &str, home: &Path) -> Result<Command> {
        let path = env::var_os("PATH").unwrap_or_default();
        let timeout = if self.platform { PLATFORM_TIMEOUT } else { TIMEOUT };
        // `timeout` ends the script's children too, so no server outlives a failure.
        let mut script = command(Path::new("timeout"));
        script
            .args(["--verbose", "--kill-after=10", timeout, "sh", "-eu"])
            .arg(self.sources().join(name))
            .env("JAVA_HOME", home)
            .env("PATH", env::join_paths([home.join("bin")].into_iter().chain(env::split_paths(&path)))?)
            .env("CLASSPATH", env::join_paths(["classes", "lib/*"].map(|part| self.built().join(part)))?)
            .env("APP", self.sources())
            .env("BUILT", self.built())
            .env("REPOSITORY", maven::repository());
        Ok(script)
    }
}

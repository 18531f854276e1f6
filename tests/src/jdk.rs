//! The JDKs that compile the programs, give the expected results and lend Bromo their class libraries.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::{command, skip, target_dir};

/// The feature releases that Bromo runs on.
pub const RELEASES: [u16; 3] = [17, 21, 25];

/// An installed JDK.
pub struct Jdk {
    home: PathBuf,
    release: u16,
}

impl Jdk {
    /// The JDK in `JAVA_HOME`, or else the one whose `java` is on the `PATH`.
    pub fn find() -> Result<Self> {
        let java = match env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
            Some(home) => Path::new(&home).join("bin/java"),
            None => env::split_paths(&env::var_os("PATH").unwrap_or_default())
                .map(|folder| folder.join("java"))
                .find(|java| java.is_file())
                .context("no JDK: JAVA_HOME is not set and there is no `java` on the PATH")?,
        };
        Self::of(&java)
    }

    /// That one first, and then one of each other release that is installed. A missing one is a [`skip`].
    ///
    /// They are looked for in `JDKS`, a list of homes like `PATH`, or else where JDKs are usually installed.
    pub fn all() -> Result<Vec<Self>> {
        let mut found = vec![Self::find()?];
        let mut others: Vec<_> = match env::var_os("JDKS") {
            Some(homes) => env::split_paths(&homes)
                .filter(|home| !home.as_os_str().is_empty())
                .map(|home| Self::of(&home.join("bin/java")))
                .collect::<Result<_>>()?,
            None => usual_homes().iter().filter_map(|home| Self::of(&home.join("bin/java")).ok()).collect(),
        };
        for release in RELEASES.into_iter().filter(|&release| release != found[0].release).collect::<Vec<_>>()
        {
            match others.iter().position(|jdk| jdk.release == release) {
                Some(index) => found.push(others.remove(index)),
                None => skip(&format!("JDK {release} was not found; name it in JDKS"))?,
            }
        }
        Ok(found)
    }

    fn of(java: &Path) -> Result<Self> {
        let mut home = java.canonicalize().with_context(|| format!("no JDK: {}", java.display()))?;
        home.pop();
        home.pop();
        ensure!(home.join("bin/javac").is_file(), "{} has no javac: install a whole JDK", home.display());
        let file = fs::read_to_string(home.join("release")).unwrap_or_default();
        let version = file.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""));
        let release = version.and_then(|version| version.split(['.', '-', '"']).next()?.parse().ok());
        let release = release.with_context(|| format!("{} does not tell its release", home.display()))?;
        Ok(Self { home, release })
    }

    /// The feature release, such as 21.
    pub fn release(&self) -> u16 {
        self.release
    }

    /// The folder that holds `bin` and `lib`.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// A command for one of the JDK's programs, such as `java` or `jar`.
    pub fn tool(&self, name: &str) -> Command {
        self.hosting(&self.home.join("bin").join(name))
    }

    /// A command for a program that is to use this JDK.
    pub fn hosting(&self, program: &Path) -> Command {
        let mut command = command(program);
        command.env("JAVA_HOME", &self.home);
        command
    }
}

/// A conda environment has its JDK in `lib/jvm`.
fn usual_homes() -> Vec<PathBuf> {
    let folders =
        [Path::new("/usr/lib/jvm"), Path::new("/opt"), &target_dir().join("jdks")].map(fs::read_dir);
    let entries = folders.into_iter().flatten().flatten().flatten();
    let mut homes: Vec<_> = entries.flat_map(|entry| [entry.path().join("lib/jvm"), entry.path()]).collect();
    homes.sort();
    homes
}

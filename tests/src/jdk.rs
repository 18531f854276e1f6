//! The JDK that compiles the programs, gives the expected results and lends Bromo its class library.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::command;

/// An installed JDK.
pub struct Jdk {
    home: PathBuf,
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
        let mut home = java.canonicalize().with_context(|| format!("no JDK: {}", java.display()))?;
        home.pop();
        home.pop();
        ensure!(home.join("bin/javac").is_file(), "{} has no javac: install a whole JDK", home.display());
        Ok(Self { home })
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

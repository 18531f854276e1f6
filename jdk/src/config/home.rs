//! Finding the JDK, and checking that it is one that Bromo can run.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::Release;

/// The folder of a JDK of a supported release.
#[derive(Clone, Debug)]
pub struct Home {
    path: PathBuf,
    release: Release,
    version: String,
    runtime_version: String,
    is_bromos: bool,
}

impl Home {
    /// The `IMPLEMENTOR` in the `release` file that `bromo home` writes.
    pub const IMPLEMENTOR: &str = "Bromo";

    /// The JDK that [`locate`](Self::locate) gives, if Bromo can run it.
    pub fn find(chosen: Option<&Path>) -> Result<Home, String> {
        let (path, source) = Home::locate(chosen)?;
        Home::check(&path).map_err(|reason| format!("{} (from {source}) {reason}", path.display()))
    }

    /// Takes `chosen`, or else `JAVA_HOME`, or else the JDK of the `java` on the `PATH`, and says which it was.
    pub fn locate(chosen: Option<&Path>) -> Result<(PathBuf, &'static str), String> {
        if let Some(path) = chosen {
            return Ok((path.to_owned(), "--java-home"));
        }
        if let Some(home) = env::var_os("JAVA_HOME")
            && !home.is_empty()
        {
            return Ok((home.into(), "JAVA_HOME"));
        }
        if let Some(home) = on_path() {
            return Ok((home, "the `java` on the PATH"));
        }
        let path = env::var_os("PATH").unwrap_or_default();
        Err(format!(
            "no JDK was found: there is no --java-home, JAVA_HOME is not set, and the PATH ({}) has no \
             `java`. Install JDK {}.",
            path.display(),
            Release::LIST
        ))
    }

    fn check(path: &Path) -> Result<Home, String> {
        let path = path.canonicalize().map_err(|error| format!("is not a JDK: {error}"))?;
        let release = fs::read(path.join("release"));
        let release =
            release.map_err(|error| format!("is not a JDK: its `release` file cannot be read: {error}"))?;
        let release = String::from_utf8_lossy(&release);
        let version =
            entry(&release, "JAVA_VERSION").ok_or("is not a JDK: its `release` file has no JAVA_VERSION")?;
        let runtime_version = entry(&release, "JAVA_RUNTIME_VERSION").unwrap_or(version).into();
        let is_bromos = entry(&release, "IMPLEMENTOR") == Some(Home::IMPLEMENTOR);
        let release = Release::of_version(version)
            .ok_or_else(|| format!("is JDK {version}, but Bromo needs JDK {}", Release::LIST))?;
        Ok(Home { path, release, version: version.into(), runtime_version, is_bromos })
    }

    /// As in the property `java.version`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Whether `bromo home` has made it.
    pub fn is_bromos(&self) -> bool {
        self.is_bromos
    }

    pub fn release(&self) -> Release {
        self.release
    }

    /// With the build's number, if the JDK tells it.
    pub fn runtime_version(&self) -> &str {
        &self.runtime_version
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where its image and its native libraries are.
    pub fn lib(&self) -> PathBuf {
        self.path.join("lib")
    }
}

fn on_path() -> Option<PathBuf> {
    let java =
        env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join("java")).find(|java| java.is_file());
    Some(java?.canonicalize().ok()?.parent()?.parent()?.to_owned())
}

fn entry<'a>(release: &'a str, name: &str) -> Option<&'a str> {
    let mut lines = release.trim_start_matches('\u{feff}').lines();
    Some(lines.find_map(|line| line.strip_prefix(name)?.strip_prefix('='))?.trim().trim_matches('"'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_version_however_the_file_was_saved() {
        let version_in = |release| entry(release, "JAVA_VERSION");
        assert_eq!(version_in("JAVA_VERSION_DATE=\"2021\"\nJAVA_VERSION=\"17.0.1\"\n"), Some("17.0.1"));
        assert_eq!(version_in("\u{feff}JAVA_VERSION=17\r\nOS_NAME=\"Linux\"\r\n"), Some("17"));
        assert_eq!(version_in("OS_NAME=\"Linux\""), None);
    }
}

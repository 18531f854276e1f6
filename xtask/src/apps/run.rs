//! One run of an application. Its result is what it prints and what it writes to `out`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use similar::TextDiff;
use walkdir::WalkDir;

use super::app::App;
use crate::measure::{Cost, measure};

pub struct Run {
    pub cost: Cost,
    folder: PathBuf,
}

impl Run {
    /// Runs `app` on the virtual machine of `home`, in an empty folder.
    pub fn new(app: &App, machine: &str, home: &Path) -> Result<Self> {
        let folder = app.runs().join(machine);
        remove(&folder)?;
        fs::create_dir_all(folder.join("out"))?;
        let (cost, stdout) = measure(app.script("run.sh", home)?.current_dir(&folder))?;
        fs::write(folder.join("stdout"), &stdout)?;
        let run = Self { cost, folder };
        ensure!(!stdout.is_empty() || !run.files()?.is_empty(), "it produced nothing");
        fs::write(run.folder.join("cost"), format!("{} {}", cost.seconds, cost.mebibytes))?;
        Ok(run)
    }

    /// The last run on `machine`, if it succeeded.
    pub fn last(app: &App, machine: &str) -> Option<Self> {
        let folder = app.runs().join(machine);
        let text = fs::read_to_string(folder.join("cost")).ok()?;
        let (seconds, mebibytes) = text.split_once(' ')?;
        Some(Self {
            cost: Cost { seconds: seconds.parse().ok()?, mebibytes: mebibytes.parse().ok()? },
            folder,
        })
    }

    /// Fails, with the first difference, unless the result is `java`'s byte for byte.
    pub fn expect(&self, java: &Self) -> Result<()> {
        let (expected, found) = (java.stdout()?, self.stdout()?);
        if expected != found {
            bail!("\n{}", TextDiff::from_lines(&expected, &found).unified_diff().header("java", "bromo"));
        }
        let (expected, found) = (java.files()?, self.files()?);
        match expected.keys().chain(found.keys()).find(|&path| expected.get(path) != found.get(path)) {
            Some(path) => bail!("{} differs", path.display()),
            None => Ok(()),
        }
    }

    fn stdout(&self) -> Result<String> {
        Ok(fs::read_to_string(self.folder.join("stdout"))?)
    }

    fn files(&self) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
        let mut files = BTreeMap::new();
        for entry in WalkDir::new(self.folder.join("out")) {
            let path = entry?.into_path();
            if path.is_file() {
                files.insert(path.strip_prefix(&self.folder)?.to_owned(), fs::read(&path)?);
            }
        }
        Ok(files)
    }
}

/// Removes a folder or a link, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        fs::remove_dir_all(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}

//! One run of an application. Its result is what it prints and what it writes to `out`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::app::App;
use super::platform;
use crate::measure::{Cost, Product, measure};

pub struct Run {
    pub cost: Cost,
    folder: PathBuf,
}

impl Run {
    /// Runs `app` on the virtual machine of `home`, in an empty folder. `cache` replaces the user's `XDG_CACHE_HOME`.
    pub fn new(
        app: &App,
        machine: &str,
        home: &Path,
        flags: &[String],
        cache: Option<&Path>,
    ) -> Result<Self> {
        let folder = app.runs().join(machine);
        remove(&folder)?;
        fs::create_dir_all(folder.join("out"))?;
        let mut script = app.script("run.sh", home)?;
        if !flags.is_empty() {
            script.env("JAVA_TOOL_OPTIONS", flags.join(" "));
        }
        if let Some(cache) = cache {
            script.env("XDG_CACHE_HOME", cache);
        }
        script.current_dir(&folder);
        let (cost, stdout) = if app.platform { platform::run(&mut script) } else { measure(&mut script) }?;
        fs::write(folder.join("stdout"), &stdout)?;
        let run = Self { cost, folder };
        run.product()?;
        if flags.is_empty() {
            fs::write(
                run.folder.join("cost"),
                format!("{} {} {}", cost.seconds, cost.cpu_seconds, cost.mebibytes),
            )?;
        }
        Ok(run)
    }

    /// The last run on `machine`, if it succeeded and had no flags.
    pub fn last(app: &App, machine: &str) -> Option<Self> {
        let folder = app.runs().join(machine);
        let text = fs::read_to_string(folder.join("cost")).ok()?;
        let mut figures = text.split(' ').map(|figure| figure.parse().ok());
        let cost =
            Cost { seconds: figures.next()??, cpu_seconds: figures.next()??, mebibytes: figures.next()?? };
        Some(Self { cost, folder })
    }

    pub fn product(&self) -> Result<Product> {
        Product::new(fs::read_to_string(self.folder.join("stdout"))?, &self.folder.join("out"))
    }
}

/// Removes a folder or a link, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        fs::remove_dir_all(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}

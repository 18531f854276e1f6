//! Downloading and building the applications, in one run of the user's `mvn`.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, root};
use walkdir::WalkDir;

use super::app::App;
use super::folder;
use super::run::remove;

/// Maven's local repository, which holds every download.
pub fn repository() -> PathBuf {
    folder().join("repository")
}

/// Builds the applications whose folders changed since they were last built.
pub fn build<'a>(jdk: &Jdk, apps: impl IntoIterator<Item = &'a App>) -> Result<()> {
    let mut stale = Vec::new();
    for app in apps {
        let fingerprint = fingerprint(jdk, app)?;
        if !fs::read_to_string(app.built().join("fingerprint")).is_ok_and(|last| last == fingerprint) {
            remove(&app.built())?;
            remove(&app.runs())?;
            stale.push((app, fingerprint));
        }
    }
    if stale.is_empty() {
        return Ok(());
    }
    let names: Vec<_> = stale.iter().map(|(app, _)| app.name.as_str()).collect();
    eprintln!("Building {}", names.join(", "));
    package(jdk, &names)?;
    for (app, fingerprint) in stale {
        if app.sources().join("prepare.sh").exists() {
            let output = app.script("prepare.sh", jdk.home())?.current_dir(app.built()).output()?;
            let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            ensure!(output.status.success(), "preparing {} failed:\n{text}", app.name);
        }
        fs::write(app.built().join("fingerprint"), fingerprint)?;
    }
    Ok(())
}

fn fingerprint(jdk: &Jdk, app: &App) -> Result<String> {
    let mut hasher = DefaultHasher::new();
    (jdk.home(), fs::read(root().join("apps/pom.xml"))?).hash(&mut hasher);
    for entry in WalkDir::new(app.sources()).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() {
            (&path, fs::read(&path)?).hash(&mut hasher);
        }
    }
    Ok(hasher.finish().to_string())
}

/// Writes a pom that has these applications as its modules, and packages it.
fn package(jdk: &Jdk, names: &[&str]) -> Result<()> {
    fs::create_dir_all(folder())?;
    // Maven takes a module's path as relative to the pom, and the build folder may be anywhere.
    let link = folder().join("sources");
    remove(&link)?;
    std::os::unix::fs::symlink(root().join("apps"), link)?;
    let modules: String = names.iter().map(|name| format!("<module>sources/{name}</module>")).collect();
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion>\
         <groupId>bromo.apps</groupId><artifactId>all</artifactId><version>0</version>\
         <packaging>pom</packaging><modules>{modules}</modules></project>"
    );
    fs::write(folder().join("pom.xml"), pom)?;
    let status = jdk
        .hosting(Path::new("mvn"))
        .args(["--batch-mode", "--quiet", "package"])
        .arg(format!("-Dmaven.repo.local={}", repository().display()))
        .arg(format!("-Dapps.build={}", folder().display()))
        .current_dir(folder())
        .status()
        .context("cannot start `mvn`: install Maven")?;
    ensure!(status.success(), "Maven could not build the applications");
    Ok(())
}

//! `bromo home`

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use bromo_jdk::Home;

use super::Result;
use crate::launcher::is_command;

/// The file that describes a home, and marks the folder as one that this command may write to again.
/// The home's `release` is a link to it.
const MARK: &str = "BROMO";

const AFTER_HELP: &str = "\
The JDK is never changed. Run the command again to bring a home up to date.

Example:
  bromo home ~/bromo-home && export JAVA_HOME=~/bromo-home";

/// Make a JAVA_HOME whose java, javac, jar and jshell run on Bromo
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// A new or empty folder, or a home that this command made
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// The JDK; otherwise JAVA_HOME, then `java` on the PATH
    #[arg(long, value_name = "DIR")]
    java_home: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<i32> {
    let mut jdk = Home::find(arguments.java_home.as_deref())?.path().to_owned();
    if jdk.join(MARK).exists() {
        let image = jdk.join("lib/modules");
        jdk = fs::read_link(&image).map_err(at(&image))?;
        jdk.pop();
        jdk.pop();
    }
    let home = resolve(&arguments.folder).map_err(at(&arguments.folder))?;
    if home.starts_with(&jdk) || jdk.starts_with(&home) {
        return Err(format!(
            "{} overlaps the JDK in {}, which is never changed",
            home.display(),
            jdk.display()
        )
        .into());
    }
    fs::create_dir_all(&home).map_err(at(&home))?;
    if !home.join(MARK).is_file() && fs::read_dir(&home).map_err(at(&home))?.next().is_some() {
        return Err(format!("{} is not empty, and `bromo home` did not make it", home.display()).into());
    }
    let release = jdk.join("release");
    let release = describe(&String::from_utf8_lossy(&fs::read(&release).map_err(at(&release))?));
    replace(&home.join(MARK), |mark| fs::write(mark, release))?;

    let binary = env::current_exe()?;
    mirror(&jdk, &home, |name| name == "bin" || name == "lib" || name == "release")?;
    replace(&home.join("release"), |link| symlink(MARK, link))?;
    mirror(&jdk.join("lib"), &home.join("lib"), |name| name == "server")?;
    // The rest of `server` is HotSpot. Without a library of our own, a C program finds none.
    let (ours, server) = (binary.with_file_name("libjvm.so"), home.join("lib/server"));
    mirror(&jdk.join("lib/server"), &server, |name| name != "libjsig.so")?;
    replace(
        &server.join("libjvm.so"),
        |copy| if ours.exists() { fs::copy(&ours, copy).map(drop) } else { Ok(()) },
    )?;

    // The kernel tells a program its own path with symbolic links resolved, so these are hard ones.
    let (bin, java) = (home.join("bin"), home.join("bin/java"));
    let commands = mirror(&jdk.join("bin"), &bin, is_command)?;
    replace(&java, |copy| fs::copy(&binary, copy).map(drop))?;
    for command in commands.iter().filter(|&command| *command != java) {
        replace(command, |link| fs::hard_link(&java, link))?;
    }
    Ok(0)
}

/// The `release` file of a home over a JDK that has this one.
fn describe(release: &str) -> String {
    let (implementor, version) = (Home::IMPLEMENTOR, env!("CARGO_PKG_VERSION"));
    let own = format!("IMPLEMENTOR=\"{implementor}\"\nIMPLEMENTOR_VERSION=\"{implementor}-{version}\"\n");
    // The entries that begin with `JVM_` describe HotSpot.
    let lines = release.trim_start_matches('\u{feff}').lines();
    let kept = lines.filter(|line| !line.starts_with("IMPLEMENTOR") && !line.starts_with("JVM_"));
    kept.fold(own, |text, line| text + line + "\n")
}

fn at(path: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("{}: {error}", path.display())
}

/// Where a path leads, or would lead once its folders were made.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    match (path.canonicalize(), std::path::absolute(path)?) {
        (Err(error), path) if error.kind() == io::ErrorKind::NotFound => {
            match path.parent().zip(path.file_name()) {
                Some((parent, name)) => Ok(resolve(parent)?.join(name)),
                None => Err(error),
            }
        }
        (resolved, _) => resolved,
    }
}

/// Makes `folder` a real one with a link to each entry of `original`. Returns the places of those left out.
fn mirror(original: &Path, folder: &Path, leave_out: impl Fn(&OsStr) -> bool) -> Result<Vec<PathBuf>> {
    if folder.is_symlink() || !folder.is_dir() {
        replace(folder, |folder| fs::create_dir(folder))?;
    }
    // An earlier JDK may have had entries that this one lacks.
    for entry in fs::read_dir(folder).map_err(at(folder))?.flatten() {
        if fs::read_link(entry.path())
            .is_ok_and(|target| target.is_absolute() && target.ends_with(entry.file_name()))
        {
            fs::remove_file(entry.path()).map_err(at(&entry.path()))?;
        }
    }
    let mut left_out = Vec::new();
    for entry in fs::read_dir(original).map_err(at(original))? {
        let entry = entry.map_err(at(original))?;
        let place = folder.join(entry.file_name());
        if leave_out(&entry.file_name()) {
            left_out.push(place);
        } else if !place.exists() {
            replace(&place, |link| symlink(entry.path(), link))?;
        }
    }
    Ok(left_out)
}

/// Removes what is there first, so that nothing is written through a link or into a running program.
fn replace(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let removed = if path.symlink_metadata().is_ok() { fs::remove_file(path) } else { Ok(()) };
    Ok(removed.and_then(|()| make(path)).map_err(at(path))?)
}

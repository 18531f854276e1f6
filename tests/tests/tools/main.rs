//! The JDK's own tools, against programs that run on Bromo. A module's programs are in its folder of `tests/tools`.

mod commands;
mod counters;
mod live;
mod native_memory;
mod profile;
mod recorder;
mod sampler;

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};

use bromo_tests::{Jdk, Outcome, files_under, publish, root, target_dir};
use live::Live;

fn jdks() -> &'static [Jdk] {
    static JDKS: LazyLock<Vec<Jdk>> = LazyLock::new(|| Jdk::all().unwrap());
    &JDKS
}

fn on_each_jdk(check: impl Fn(&'static Jdk)) {
    for jdk in jdks() {
        // This is shown with a failure.
        println!("on JDK {}", jdk.release());
        check(jdk);
    }
}

/// The class files of a folder of `tests/tools`, from the oldest JDK. A name such as `samples-21` needs that release.
fn classes(folder: &str) -> PathBuf {
    static COMPILED: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    compiled.entry(folder.into()).or_insert_with(|| compile(folder)).clone()
}

/// The result is kept between runs, under a hash of what it was made from.
fn compile(folder: &str) -> PathBuf {
    let least = folder.rsplit('-').next().and_then(|release| release.parse().ok()).unwrap_or(0);
    let jdk = jdks().iter().filter(|jdk| jdk.release() >= least).min_by_key(|jdk| jdk.release()).unwrap();
    let sources = files_under(&root().join("tests/tools").join(folder), "java").unwrap();
    let mut hasher = DefaultHasher::new();
    (jdk.home(), Vec::from_iter(sources.iter().map(|source| fs::read(source).unwrap()))).hash(&mut hasher);
    let all = target_dir().join("tool-tests");
    let place = all.join(format!("{folder}-{:016x}", hasher.finish()));
    if !place.exists() {
        fs::create_dir_all(&all).unwrap();
        let staged = tempfile::tempdir_in(&all).unwrap();
        stdout(tool(jdk, "javac").args(["-encoding", "UTF-8", "-d"]).arg(staged.path()).args(sources));
        publish(staged.path(), &place).unwrap();
    }
    place
}

/// Bromo on this JDK, with the [`classes`] of a folder as its class path.
fn bromo(jdk: &Jdk, folder: &str) -> Command {
    let mut command = jdk.hosting(bromo_tests::bromo().unwrap());
    command.arg("-cp").arg(classes(folder));
    command
}

/// One of the JDK's tools, which runs on HotSpot, set up to start soon and to bear with a busy machine.
fn tool(jdk: &Jdk, name: &str) -> Command {
    let mut command = jdk.tool(name);
    command.args([
        "-J-XX:TieredStopAtLevel=1",
        "-J-XX:+UseSerialGC",
        "-J-Dsun.tools.attach.attachTimeout=100000",
    ]);
    command
}

#[track_caller]
fn stdout(command: &mut Command) -> String {
    Outcome::of_success(command).unwrap().stdout
}

//! The programs that are measured, and what they produce.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use bromo_tests::{Jdk, Outcome, files_under, root, target_dir};

use crate::measure::{Cost, measure};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Hello world.
    StartUp,
    /// Any other class in `benchmarks`.
    Workload,
    /// javac, compiling `java.util` and its subpackages.
    Javac,
}

pub struct Program {
    pub name: String,
    pub kind: Kind,
    flags: &'static [&'static str],
    /// Set by `prepare`.
    arguments: Vec<OsString>,
}

impl Program {
    /// The programs with these names, or all if none is named, ready to run.
    pub fn prepare(jdk: &Jdk, names: &[String]) -> Result<Vec<Self>> {
        let sources = files_under(&root().join("benchmarks"), "java")?;
        let mut programs = Self::named(&sources, names)?;

        let folder = target_dir().join("bench");
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        let classes = folder.join("classes");
        Outcome::of_success(
            jdk.tool("javac").args(["-encoding", "UTF-8", "-d"]).arg(&classes).args(sources),
        )?;
        let needs_sources = programs.iter().any(|program| program.kind == Kind::Javac);
        let javac = if needs_sources { javac_arguments(jdk, &folder)? } else { Vec::new() };
        for program in &mut programs {
            program.arguments = match program.kind {
                Kind::Javac => javac.clone(),
                _ => vec!["-cp".into(), classes.clone().into(), program.name.clone().into()],
            };
        }
        Ok(programs)
    }

    fn named(sources: &[PathBuf], names: &[String]) -> Result<Vec<Self>> {
        let new =
            |name: &str, kind, flags| Self { name: name.to_owned(), kind, flags, arguments: Vec::new() };
        let mut programs = Vec::new();
        for class in sources.iter().filter_map(|path| path.file_stem()?.to_str()) {
            programs.push(new(
                class,
                if class.starts_with("Hello") { Kind::StartUp } else { Kind::Workload },
                &[],
            ));
        }
        programs.sort_by_key(|program| program.kind != Kind::Workload);
        programs.extend([new("javac", Kind::Javac, &[]), new("javac-256m", Kind::Javac, &["-Xmx256m"])]);

        let known: Vec<_> = programs.iter().map(|program| program.name.as_str()).collect();
        for name in names {
            let exists = known.iter().any(|known| known.eq_ignore_ascii_case(name));
            ensure!(exists, "no benchmark `{name}`; there are {}", known.join(", "));
        }
        programs.retain(|program| {
            names.is_empty() || names.iter().any(|name| name.eq_ignore_ascii_case(&program.name))
        });
        Ok(programs)
    }

    /// Runs the program once on `vm`, in an empty folder.
    pub fn run(&self, mut vm: Command) -> Result<(Cost, Product)> {
        let folder = tempfile::tempdir()?;
        let (cost, stdout) = measure(vm.args(self.flags).args(&self.arguments).current_dir(&folder))?;
        let mut class_files = BTreeMap::new();
        for path in files_under(folder.path(), "class")? {
            class_files.insert(path.strip_prefix(&folder)?.to_owned(), fs::read(&path)?);
        }
        ensure!(!stdout.is_empty() || !class_files.is_empty(), "it produced nothing");
        Ok((cost, Product { stdout, class_files }))
    }
}

/// Unpacks the sources of `java.util` into `folder`, and gives the arguments that compile them.
fn javac_arguments(jdk: &Jdk, folder: &Path) -> Result<Vec<OsString>> {
    let archive = jdk.home().join("lib/src.zip");
    ensure!(archive.exists(), "{} is missing; on Debian, install openjdk-17-source", archive.display());
    Outcome::of_success(
        jdk.tool("jar").arg("xf").arg(archive).arg("java.base/java/util/").current_dir(folder),
    )?;
    let module = folder.join("java.base");
    let mut patch = OsString::from("java.base=");
    patch.push(&module);
    let javac = ["-m", "jdk.compiler/com.sun.tools.javac.Main", "-d", "out", "--patch-module"];
    let sources = files_under(&module, "java")?.into_iter().map(OsString::from);
    Ok(javac.into_iter().map(OsString::from).chain([patch]).chain(sources).collect())
}

/// What a run printed and wrote.
pub struct Product {
    stdout: String,
    class_files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Product {
    /// Fails, naming the first difference, unless this is `expected` byte for byte.
    pub fn expect(&self, expected: &Self) -> Result<()> {
        ensure!(self.stdout == expected.stdout, "it printed {:?}, not {:?}", self.stdout, expected.stdout);
        let mut paths = expected.class_files.keys().chain(self.class_files.keys());
        match paths.find(|&path| self.class_files.get(path) != expected.class_files.get(path)) {
            Some(path) => bail!("{} differs", path.display()),
            None => Ok(()),
        }
    }
}

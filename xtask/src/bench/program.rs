//! The programs that are measured.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, Outcome, files_under, root, target_dir};

use super::machine::Machine;
use crate::apps::{self, App, Run};
use crate::measure::{Cost, Product, measure};

/// Opens a workload's source, and gives the size at which it takes about a second on `java -Xint`.
const SCALE_HEADER: &str = "// scale for -Xint: ";

/// A group of programs, with a table of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Workloads,
    Apps,
    StartUp,
    /// The same with an empty start-up cache.
    FirstStart,
    /// The workloads at a small size, with `-Xint` on both machines.
    Interpreted,
    /// javac, compiling `java.util` and its subpackages.
    Large,
    /// Virtual threads, which need JDK 21 or later.
    Virtual,
}

impl Part {
    fn name(self) -> &'static str {
        match self {
            Self::Workloads => "workloads",
            Self::Apps => "apps",
            Self::StartUp | Self::FirstStart => "start-up",
            Self::Interpreted => "xint",
            Self::Large => "large",
            Self::Virtual => "virtual",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Workloads => "long-running workloads",
            Self::Apps => "cold runs of the applications",
            Self::StartUp => "start-up",
            Self::FirstStart => "start-up, a first run",
            Self::Interpreted => "`-Xint` on both",
            Self::Large => "javac on `java.util`",
            Self::Virtual => "virtual threads",
        }
    }

    /// Whether its runs are so short that the start-up cache matters, and are meant to find it filled.
    pub fn depends_on_cache(self) -> bool {
        matches!(self, Self::StartUp | Self::Apps)
    }

    /// As many as let the default parts end within ten minutes.
    pub fn runs(self) -> usize {
        match self {
            Self::StartUp | Self::FirstStart => 21,
            Self::Workloads | Self::Large | Self::Virtual => 3,
            Self::Apps | Self::Interpreted => 1,
        }
    }
}

pub struct Program {
    pub name: String,
    pub part: Part,
    work: Work,
}

enum Work {
    /// A class in `benchmarks`, with the flags before it and the arguments after it.
    Class(Vec<String>),
    Javac {
        flags: &'static [&'static str],
    },
    App(App),
}

impl Program {
    /// The programs that have these names or are in these parts, in order of part.
    pub fn named(names: &[String], scale: f64) -> Result<Vec<Self>> {
        let mut programs = Self::all(scale)?;
        for name in names {
            let mut known: Vec<_> = programs.iter().map(|program| program.part.name()).collect();
            known.dedup();
            known.extend(programs.iter().map(|program| program.name.as_str()));
            let exists = programs.iter().any(|program| program.answers_to(name));
            ensure!(exists, "no part or program `{name}`; there are {}", known.join(", "));
        }
        programs.retain(|program| match names {
            [] => program.part < Part::Large,
            _ => names.iter().any(|name| program.answers_to(name)),
        });
        Ok(programs)
    }

    fn answers_to(&self, name: &str) -> bool {
        name.eq_ignore_ascii_case(&self.name) || name == self.part.name()
    }

    fn all(scale: f64) -> Result<Vec<Self>> {
        let mut programs = Vec::new();
        let mut add = |name: &str, part, work| programs.push(Self { name: name.to_owned(), part, work });
        for source in sources()? {
            let class = source.file_stem().unwrap_or_default().display().to_string();
            if class.starts_with("Hello") {
                add(&class, Part::StartUp, Work::Class(vec![class.clone()]));
                add(&format!("{class}-first"), Part::FirstStart, Work::Class(vec![class.clone()]));
                continue;
            }
            add(&class, Part::Workloads, Work::Class(vec![class.clone(), scale.to_string()]));
            let small = scale * interpreted_scale(&source)?;
            let words = vec!["-Xint".to_owned(), class.clone(), small.to_string()];
            add(&format!("{class}-Xint"), Part::Interpreted, Work::Class(words));
        }
        for app in App::named(&[])?.into_iter().filter(|app| !app.platform) {
            add(&app.name.clone(), Part::Apps, Work::App(app));
        }
        add("javac-util", Part::Large, Work::Javac { flags: &[] });
        add("javac-util-256m", Part::Large, Work::Javac { flags: &["-Xmx256m"] });
        for work in ["create", "switch", "sleep"] {
            add(
                &format!("virtual-{work}"),
                Part::Virtual,
                Work::Class(vec!["VirtualThreads".into(), scale.to_string(), work.into()]),
            );
        }
        programs.sort_by_key(|program| program.part);
        Ok(programs)
    }

    /// Runs the prepared program once, in an empty folder.
    pub fn run(&self, jdk: &Jdk, machine: &Machine) -> Result<(Cost, Product)> {
        let mut vm = jdk.hosting(&machine.binary);
        vm.args(machine.flags);
        match &self.work {
            Work::Class(words) => vm.arg("-cp").arg(folder().join("classes")).args(words),
            Work::Javac { flags } => {
                let module = folder().join("java.base");
                vm.args(*flags).args(["-m", "jdk.compiler/com.sun.tools.javac.Main", "-d", "out"]);
                vm.arg(format!("--patch-module=java.base={}", module.display()));
                vm.args(files_under(&module, "java")?)
            }
            Work::App(app) => {
                let run =
                    Run::new(app, machine.name, &machine.home, machine.flags, machine.cache.as_deref())?;
                return Ok((run.cost, run.product()?));
            }
        };
        let (scratch, cache) = (tempfile::tempdir()?, tempfile::tempdir()?);
        if self.part == Part::FirstStart {
            vm.env("XDG_CACHE_HOME", cache.path());
        } else if let Some(cache) = &machine.cache {
            vm.env("XDG_CACHE_HOME", cache);
        }
        let (cost, stdout) = measure(vm.current_dir(&scratch))?;
        Ok((cost, Product::new(stdout, scratch.path())?))
    }
}

/// Compiles, unpacks and downloads what these programs need.
pub fn prepare(jdk: &Jdk, programs: &[Program]) -> Result<()> {
    if folder().exists() {
        fs::remove_dir_all(folder())?;
    }
    fs::create_dir_all(folder())?;
    if programs.iter().any(|program| matches!(program.work, Work::Class(_))) {
        let mut javac = jdk.tool("javac");
        javac.args(["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-d", "classes"]).args(sources()?);
        if programs.iter().any(|program| program.part == Part::Virtual) {
            ensure!(jdk.release() >= 21, "virtual threads need JDK 21 or later in JAVA_HOME");
            javac.arg(root().join("benchmarks/virtual/VirtualThreads.java"));
        }
        Outcome::of_success(javac.current_dir(folder()))?;
    }
    if programs.iter().any(|program| matches!(program.work, Work::Javac { .. })) {
        let archive = jdk.home().join("lib/src.zip");
        ensure!(archive.exists(), "{} is missing; on Debian, install openjdk-17-source", archive.display());
        Outcome::of_success(
            jdk.tool("jar").arg("xf").arg(archive).arg("java.base/java/util/").current_dir(folder()),
        )?;
    }
    let apps = programs.iter().filter_map(|program| match &program.work {
        Work::App(app) => Some(app),
        _ => None,
    });
    apps::build(jdk, apps)
}

pub fn folder() -> PathBuf {
    target_dir().join("bench")
}

fn sources() -> Result<Vec<PathBuf>> {
    let folder = root().join("benchmarks");
    Ok(files_under(&folder, "java")?.into_iter().filter(|source| source.parent() == Some(&folder)).collect())
}

fn interpreted_scale(source: &Path) -> Result<f64> {
    let text = fs::read_to_string(source)?;
    let scale = text.lines().next().and_then(|line| line.strip_prefix(SCALE_HEADER)?.parse().ok());
    scale.with_context(|| format!("{} must begin with `{SCALE_HEADER}<number>`", source.display()))
}

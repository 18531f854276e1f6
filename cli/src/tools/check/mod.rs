//! `bromo check`: links every class on a class path, and then decides which of the errors matter.
//!
//! Each stage imports only those before it: `scope` lists the classes, `survey` links them, `reach` and `optional`
//! find what can run and what may be absent, `triage` gives each error a status, and `baseline` and `report` use that.

mod baseline;
mod duplicates;
mod handlers;
mod names;
mod optional;
mod reach;
mod report;
mod scope;
mod survey;
mod triage;

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use bromo_runtime::c_heap;

use self::baseline::{Baseline, Key};
use self::report::Report;
use self::scope::Scope;
use self::survey::Survey;
use self::triage::{Status, Triage};
use super::class_path::ClassPath;
use super::jdk::Jdk;
use super::program::{ModuleFlags, Program, Search};
use super::{Result, output};

/// Loading recurses through a class's supertypes.
const STACK_SIZE: usize = 256 << 20;

const AFTER_HELP: &str = "\
The application is the jar or folder of the main class, or else the first on the class path. A conflict between
two classes is reported if the application could use them at all, even by reflection. A missing class is reported
if calls lead to the code that needs it.

Exits with 0 if all is well, 1 for findings, and 2 for input that cannot be used.

Example:
  bromo check -cp 'app.jar:lib/*' --main com.example.App
  bromo check spring-boot-app.jar";

/// Find the linkage errors of a class path without running it
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// Jars and folders that come before those of -cp
    #[arg(value_name = "PATH", required_unless_present = "class_path")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    search: Search,

    /// Follow the calls from this class's `main`, and show the way to each finding
    #[arg(long, value_name = "CLASS")]
    main: Option<String>,

    /// Accept the findings that this file lists
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Accept all findings, and list them in this file
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,

    /// Check every class, shorten nothing, and show the errors that are not findings too
    #[arg(long)]
    all: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    modules: ModuleFlags,
}

pub fn run(arguments: Arguments) -> Result<i32> {
    // A large class path takes hundreds of megabytes, and page faults on small pages would be a fifth of the time.
    c_heap::take_over();
    let threads = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_SIZE)
        .start_handler(|_| c_heap::prefer_huge_pages_throughout());
    threads.build()?.install(|| check(arguments))
}

fn check(arguments: Arguments) -> Result<i32> {
    let mut baseline = arguments.baseline.as_deref().map(Baseline::read).transpose()?.unwrap_or_default();
    let jdk = Jdk::open(arguments.search.java_home.as_deref())?;
    let mut class_path = ClassPath::new(jdk.release());
    for path in &arguments.paths {
        class_path.push(path)?;
    }
    if let Some(entries) = &arguments.search.class_path {
        class_path.extend(entries)?;
    }
    // Freeing every class at the end would only take time.
    let program = ManuallyDrop::new(Program::new(&jdk, class_path, &arguments.modules)?);
    let lists = program.class_path.list()?;
    let main = arguments.main.as_deref().map(|name| program.spelling(name)).transpose()?;

    let scope = Scope::new(&program, &lists, main.as_deref())?;
    let survey = ManuallyDrop::new(Survey::take(&scope, arguments.all)?);
    let triage = Triage::new(&scope, &survey)?;
    let mut problems = triage.problems();
    let reported = problems.iter_mut().filter(|problem| problem.status == Status::Reported);
    let reported: Vec<_> = reported.map(|problem| (Key::of(problem), problem)).collect();
    let keys = reported.iter().map(|(key, _)| key.clone()).collect();
    if let Some(path) = &arguments.write_baseline {
        baseline = Baseline::write(path, &keys)?;
    }
    let stale = baseline.count_stale(&keys);
    for (_, problem) in reported.into_iter().filter(|(key, _)| baseline.accepts(key)) {
        problem.status = Status::Accepted;
    }

    let duplicates = duplicates::find(&program, &lists)?;
    let report = Report::new(&triage, &problems, duplicates, stale, arguments.all);
    output::print("bromo-check", &report, arguments.json)?;
    Ok(problems.iter().any(|problem| problem.status == Status::Reported).into())
}

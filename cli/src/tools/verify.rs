//! `bromo verify`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use bromo_linker::verify::Failure;
use bromo_linker::{Class, ErrorKind};

use super::class_path::ClassPath;
use super::inputs::{Universe, read_targets};
use super::jdk::Jdk;
use super::program::Search;
use super::{Result, UNUSABLE};

const AFTER_HELP: &str = "\
Exits with 0 if all is well, 1 for findings, and 2 for input that cannot be used.
A class that is missing from the class path is only a warning.

Example:
  bromo verify -cp 'lib/*' build/classes app.jar";

/// Verify classes without running them, and report every method that fails
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// Class files, folders and jars
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    search: Search,
}

pub fn run(Arguments { paths, search }: Arguments) -> Result<i32> {
    let jdk = Jdk::open(search.java_home.as_deref())?;
    let (mut targets, mut class_path) = (Vec::new(), ClassPath::new(jdk.release()));
    for path in &paths {
        targets.extend(read_targets(path, jdk.release())?);
    }
    if let Some(entries) = &search.class_path {
        class_path.extend(entries)?;
    }
    let mut universe = Universe::new(&jdk, &paths, &targets, class_path);
    let out = &mut io::stdout().lock();
    let (mut verified, mut skipped, mut findings, mut is_unusable) = (0, 0, 0, false);
    // Each with the first class that needs it.
    let mut missing = BTreeMap::new();
    for target in targets {
        let derived = target.and_then(|target| match universe.derive(&target) {
            Err(error) if error.kind() == ErrorKind::UnsupportedClassVersion => {
                Err(format!("{}: {}", target.place, error.message()).into())
            }
            derived => Ok((target.place, derived)),
        });
        match derived {
            Ok((place, Ok(class))) => {
                let report = universe.linker.verify(&mut universe.env, &class)?;
                report.failures.iter().try_for_each(|failure| print(out, &place, &class, failure))?;
                for absent in report.missing {
                    let name = absent.name.to_string().replace('/', ".");
                    missing.entry(name).or_insert_with(|| (class.to_string(), absent.reason));
                }
                universe.linker.discard(&class);
                verified += 1;
                findings += report.failures.len();
                continue;
            }
            Ok((place, Err(error))) if error.kind() == ErrorKind::NoClassDefFound => {
                let reason = match error.message() {
                    sentence if sentence.contains(' ') => sentence.to_owned(),
                    name => format!("its supertype {} is not on the class path", name.replace('/', ".")),
                };
                eprintln!("warning: {place} was not verified: {reason}");
            }
            Ok((place, Err(error))) => {
                writeln!(out, "{place}: {error}")?;
                findings += 1;
            }
            Err(error) => {
                eprintln!("bromo: {error}");
                is_unusable = true;
            }
        }
        skipped += 1;
    }
    for (name, (user, reason)) in missing {
        let problem =
            reason.map_or("is not on the class path".into(), |reason| format!("cannot be loaded ({reason})"));
        eprintln!("warning: {name} {problem}, so some checks of {user} were left out");
    }
    writeln!(out, "classes checked: {verified}, skipped: {skipped}, findings: {findings}")?;
    Ok(if is_unusable { UNUSABLE } else { (findings > 0).into() })
}

fn print(out: &mut impl Write, place: &str, class: &Class, failure: &Failure) -> io::Result<()> {
    writeln!(out, "{place}: {}: {}", class.method(failure.method), failure.message)?;
    if let Some((offset, opcode)) = failure.instruction {
        let source = failure.line.map(|line| match class.source_file() {
            Some(file) => format!(" ({file}:{line})"),
            None => format!(" (line {line})"),
        });
        writeln!(out, "    at {offset}: {opcode}{}", source.unwrap_or_default())?;
    }
    match (&failure.expected, &failure.found) {
        (Some(expected), Some(found)) => writeln!(out, "    expected {expected}, found {found}"),
        (Some(expected), None) => writeln!(out, "    expected {expected}, found nothing"),
        (None, _) => Ok(()),
    }
}

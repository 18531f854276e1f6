//! `bromo disasm`. Its listings are laid out as `javap -c -v -p` lays them out, which people know how to read.

mod annotations;
mod attributes;
mod code;
mod constants;
mod declarations;
mod listing;
mod signature;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use bromo_classfile::ClassFile;
use bromo_linker::{ClassSource, MethodIndex, Origin};
use indicatif::ProgressBar;
use rayon::prelude::*;

use self::listing::Listing;
use super::class_path::ClassPath;
use super::inputs::{Target, Universe, read_targets, target};
use super::jdk::Jdk;
use super::output::{plain, progress};
use super::program::{Search, spellings};
use super::{Result, UNUSABLE};

/// So many listings are made at once, and then printed in order.
const BATCH: usize = 256;

const AFTER_HELP: &str = "\
Exits with 0, or with 2 for input that cannot be used.

Example:
  bromo disasm --types java.lang.Integer
  bromo disasm app.jar | less";

/// List classes: constant pool, members, code and attributes
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// Class files, folders, jars, and names of classes on the class path or in the JDK
    #[arg(required = true, value_name = "PATH|CLASS")]
    inputs: Vec<PathBuf>,

    /// Show the types of the operand stack and the locals before each instruction
    #[arg(long)]
    types: bool,

    /// Show only the methods of this name, and no constant pool
    #[arg(long, value_name = "NAME")]
    method: Option<String>,

    #[command(flatten)]
    search: Search,
}

pub fn run(Arguments { inputs, types, method, search }: Arguments) -> Result<i32> {
    let jdk = Jdk::open(search.java_home.as_deref())?;
    let (mut targets, mut class_path) = (Vec::new(), ClassPath::new(jdk.release()));
    class_path.extend(&search.class_path_or_default())?;
    for input in &inputs {
        match find_by_name(input, &jdk, &class_path)? {
            Some(target) => targets.push(target),
            None if input.exists() => targets.extend(read_targets(input, jdk.release())?),
            None => {
                let input = input.display();
                return Err(
                    format!("{input} is no file, and no class on the class path or in the JDK").into()
                );
            }
        }
    }
    let universe = types.then(|| Universe::new(&jdk, &inputs, &targets, class_path));

    let bar =
        if io::stdout().is_terminal() { ProgressBar::hidden() } else { progress("Listing", targets.len()) };
    let (mut out, mut code, mut is_empty) = (io::stdout().lock(), 0, true);
    for batch in targets.chunks(BATCH) {
        let list = |target: &Result<Target>| match target {
            Ok(target) => list(target, universe.as_ref(), method.as_deref()),
            Err(error) => Err(error.to_string()),
        };
        for listing in batch.par_iter().map(list).collect::<Vec<_>>() {
            match listing {
                Ok(text) => {
                    out.write_all(text.as_bytes())?;
                    is_empty &= text.is_empty();
                }
                Err(error) => {
                    bar.suspend(|| eprintln!("bromo: {}", plain(error)));
                    code = UNUSABLE;
                }
            }
        }
        bar.inc(batch.len() as u64);
    }
    match method {
        Some(name) if is_empty => Err(format!("there is no method {name}").into()),
        _ => Ok(code),
    }
}

/// A file comes before a class of its name, but a folder after it: a package's folder may have any name.
fn find_by_name(input: &Path, jdk: &Jdk, class_path: &ClassPath) -> Result<Option<Result<Target>>> {
    let Some(input) = input.to_str().filter(|_| !input.is_file()) else { return Ok(None) };
    for name in spellings(input) {
        if let Some(found) =
            jdk.image.find(&name)?.map_or_else(|| class_path.find(&name), |found| Ok(Some(found)))?
        {
            let separator = if matches!(found.origin, Origin::Jar(_)) { "!/" } else { "/" };
            return Ok(Some(target(format!("{}{separator}{name}.class", found.origin), found.bytes)));
        }
    }
    Ok(None)
}

fn list(
    target: &Target,
    universe: Option<&Universe>,
    only: Option<&str>,
) -> std::result::Result<String, String> {
    let file = ClassFile::parse(&target.bytes).map_err(|error| format!("{}: {error}", target.place))?;
    let is_wanted = |name| only.is_none_or(|only| file.pool.utf8(name).is_ok_and(|name| name == only));
    let methods: Vec<_> =
        file.methods.iter().enumerate().filter(|(_, method)| is_wanted(method.name)).collect();
    if only.is_some() && methods.is_empty() {
        return Ok(String::new());
    }
    let class = universe.and_then(|universe| {
        let warn = |error: &_| eprintln!("warning: no types for {}: {}", plain(&target.place), plain(error));
        Some((universe, universe.derive(target).inspect_err(warn).ok()?))
    });

    let mut listing = Listing::new(&file, 8 * target.bytes.len());
    listing.header(&target.place, target.bytes.len());
    if only.is_none() {
        listing.version_and_pool();
    }
    listing.line(0, "{");
    if only.is_none() {
        for field in &file.fields {
            listing.field(field);
        }
    }
    for (index, method) in methods {
        let frames = class.as_ref().and_then(|(universe, class)| {
            universe.linker.frames(&mut &universe.env, class.method(MethodIndex::from_index(index))).ok()
        });
        listing.method(method, &frames.unwrap_or_default());
    }
    listing.line(0, "}");
    if only.is_none() {
        listing.attributes(0, &file.attributes);
    }
    if let Some((universe, class)) = &class {
        universe.linker.discard(class);
    }
    Ok(listing.finish())
}

//! `bromo trace`: runs a program under an observer, and shows its frames step by step.

mod arguments;
mod catalog;
mod choice;
mod compile;
mod listing;
mod model;
mod names;
mod output;
mod recording;
mod sources;
mod text;
mod tracer;
mod values;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::{env, process};

use bromo_vm::Program;
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::launcher::{self, Action, Words, mixed};
pub use arguments::Arguments;
use catalog::Catalog;
use model::Trace;
use output::{Form, Output};
use recording::Recording;
use sources::Sources;
use tracer::Tracer;

/// The exit code when there is no trace.
const UNUSABLE: i32 = 2;

// A program can end the process from any thread, so these must be within reach of a plain function.
static TRACER: OnceLock<Tracer> = OnceLock::new();
static CLASSES: Mutex<Option<TempDir>> = Mutex::new(None);

/// Takes the words behind `trace`, and returns the exit code.
pub fn run(words: impl Iterator<Item = OsString>) -> i32 {
    let (arguments, java) = mixed::parse(words);
    match launch(arguments, java) {
        Ok(code) => finish(code),
        Err(error) => {
            if let Some(tracer) = TRACER.get() {
                tracer.abandon();
            }
            say(&error.to_string());
            finish(UNUSABLE)
        }
    }
}

fn launch(arguments: Arguments, java: Vec<OsString>) -> Result<i32, Box<dyn Error>> {
    let Arguments { html, json, output, limit, choice, mut source_path } = arguments;
    let mut line = launcher::parse(Words::after_variable(java)?, env::var_os("CLASSPATH"))?;
    let Some((program, _)) = line.request.program.clone().filter(|_| line.action == Action::Launch) else {
        return Err(
            "name a program to trace, as in `bromo trace -cp classes Main`; see `bromo trace --help`".into(),
        );
    };
    if let Some(missing) = source_path.iter().find(|path| !path.exists()) {
        return Err(format!("--source-path names {}, which does not exist", missing.display()).into());
    }
    let form = match (&html, json) {
        (Some(_), _) => Form::Html,
        (None, true) => Form::Json,
        (None, false) => Form::Text,
    };
    let path = html.or(output);
    if let Some(path) = path.as_ref().filter(|path| mixed::is_program(path)) {
        return Err(
            format!("{} looks like a program; name the file for the trace first", path.display()).into()
        );
    }
    let name = match &program {
        Program::Class(name) | Program::Module(name) => name.display().to_string(),
        Program::Jar(path) => path.display().to_string(),
        Program::Source(path) => {
            source_path.insert(0, Path::new(".").join(path).with_file_name(""));
            *CLASSES.lock() = compile::with_names(&mut line, path);
            path.display().to_string()
        }
        _ => String::new(),
    };
    let options = bromo_vm::internal::read_flags(line.java_home, line.flags, false)?;
    let output = Output::open(form, path.clone())
        .map_err(|error| format!("cannot write {}: {error}", path.unwrap_or("the trace".into()).display()))?;
    if let Some(text) = choice.announcement().filter(|_| io::stderr().is_terminal()) {
        say(&text);
    }
    let choice = Box::leak(Box::new(choice));
    let trace = Trace { program: name, limit, ..Trace::default() };
    let recording = Recording::new(trace, choice, Catalog::new(Sources::new(source_path)));
    let tracer = TRACER.get_or_init(|| Tracer::new(choice, recording, output));
    Ok(bromo_vm::internal::launch_for_tool(options, line.request, Some(tracer), exit)?)
}

/// From the program's exit code to the command's.
fn finish(code: i32) -> i32 {
    let has_trace = TRACER.get().is_some_and(Tracer::finish);
    CLASSES.lock().take();
    if has_trace { code } else { UNUSABLE }
}

extern "C" fn exit(code: i32) {
    process::exit(finish(code))
}

fn say(message: &str) {
    let _nowhere_to_say = writeln!(io::stderr(), "bromo trace: {message}");
}

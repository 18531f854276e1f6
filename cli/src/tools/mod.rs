//! The commands that run no Java code.

mod check;
mod class_path;
mod disasm;
mod explain;
mod facts;
mod home;
mod inputs;
mod jdk;
mod output;
mod program;
mod references;
mod tables;
mod verify;

use std::error::Error;
use std::ffi::OsString;
use std::io;

use clap::{Parser, Subcommand};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// The exit code for input that cannot be used. It is also clap's for a bad command line.
const UNUSABLE: i32 = 2;

#[derive(Parser)]
#[command(name = "bromo", bin_name = "bromo", no_binary_name = true)]
pub enum Tool {
    Check(check::Arguments),
    Disasm(disasm::Arguments),
    Explain(explain::Arguments),
    Home(home::Arguments),
    Tables(tables::Arguments),
    Verify(verify::Arguments),
}

/// Runs the tool that the first argument names, if it names one, and returns its exit code.
pub fn run(arguments: impl Iterator<Item = OsString>) -> Option<i32> {
    let mut arguments = arguments.peekable();
    if !Tool::has_subcommand(arguments.peek()?.to_str()?) {
        return None;
    }
    // clap has no long options with one dash.
    let arguments = arguments
        .map(|word| if word == "-cp" || word == "-classpath" { "--class-path".into() } else { word });
    let outcome = match Tool::parse_from(arguments) {
        Tool::Check(arguments) => check::run(arguments),
        Tool::Disasm(arguments) => disasm::run(arguments),
        Tool::Explain(arguments) => explain::run(arguments),
        Tool::Home(arguments) => home::run(arguments),
        Tool::Tables(arguments) => tables::run(arguments),
        Tool::Verify(arguments) => verify::run(arguments),
    };
    Some(outcome.unwrap_or_else(|error| {
        // A reader such as `head` has seen enough.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            eprintln!("bromo: {error}");
        }
        UNUSABLE
    }))
}

//! The commands that run no Java code.

mod home;
mod inputs;
mod verify;

use std::error::Error;
use std::ffi::OsString;

use clap::{Parser, Subcommand};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The exit code for input that cannot be used. It is also clap's for a bad command line.
const UNUSABLE: i32 = 2;

#[derive(Parser)]
#[command(name = "bromo", bin_name = "bromo", no_binary_name = true)]
enum Tool {
    Home(home::Arguments),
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
        Tool::Home(arguments) => home::run(arguments),
        Tool::Verify(arguments) => verify::run(arguments),
    };
    Some(outcome.unwrap_or_else(|error| {
        eprintln!("bromo: {error}");
        UNUSABLE
    }))
}

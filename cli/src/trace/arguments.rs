//! The command line of `bromo trace`, on which its own options mix with those of `java`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, Parser};

use super::choice::Choice;
use crate::launcher::{self, Words};

/// Run a program, and record each bytecode instruction of your classes with the frame that it runs in
#[derive(Parser)]
#[command(name = "bromo trace", no_binary_name = true)]
#[command(
    override_usage = "bromo trace [OPTIONS] [JAVA OPTIONS] <CLASS | FILE.java | -jar JAR | -m MODULE> [ARGUMENTS]"
)]
#[command(after_help = "\
Options come before the program, and all those of `java` work, such as -cp. Locals have names if the classes were
compiled with `javac -g`, or if you give a source file. The exit code is the program's, or 2 if there is no trace.

Examples:
  bromo trace Hello.java
  bromo trace --html trace.html -cp classes com.example.Main")]
pub struct Arguments {
    /// Write one self-contained page, on which to step forward and back
    #[arg(long, value_name = "FILE", conflicts_with_all = ["json", "output"])]
    pub html: Option<PathBuf>,
    /// Write JSON in place of text. Without --output, what the program prints goes to standard error
    #[arg(long)]
    pub json: bool,
    /// Write the text or the JSON to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Stop recording after so many steps. The program runs on
    #[arg(long, value_name = "STEPS", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: u32,
    #[command(flatten)]
    pub choice: Choice,
    /// More folders and archives to look for source files in, separated by `:`
    #[arg(long, value_name = "PATH", value_delimiter = ':')]
    pub source_path: Vec<PathBuf>,
}

/// Gives the words that are left for the launcher, too. Ends the process for `--help` or a mistake.
pub fn parse(mut words: impl Iterator<Item = OsString>) -> (Arguments, Vec<OsString>) {
    let mut command = Arguments::command();
    command.build();
    let (mut own, mut java) = (Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        let (name, is_whole) = text.split_once('=').map_or((&*text, false), |(name, _)| (name, true));
        let option = command.get_arguments().find(|option| {
            option.get_long().is_some_and(|long| name == format!("--{long}"))
                || option.get_short().is_some_and(|short| name == format!("-{short}"))
        });
        match option.filter(|_| expects_option(&java)) {
            Some(option) => {
                own.push(word);
                own.extend((option.get_action().takes_values() && !is_whole).then(|| words.next()).flatten());
            }
            None => java.push(word),
        }
    }
    (Arguments::parse_from(own), java)
}

/// Whether the launcher would take the next word for an option, and not for a value or a program's argument.
fn expects_option(before: &[OsString]) -> bool {
    // With a word behind them, `-jar` is complete, and an option that lacks its value takes that word.
    let words = before.iter().cloned().chain(["Probe".into()]).collect();
    let line = launcher::parse(Words::new(words), None);
    line.is_ok_and(|line| {
        line.request.program.is_some_and(|(program, arguments)| {
            arguments.is_empty() && !matches!(program, bromo_vm::Program::Module(_))
        })
    })
}

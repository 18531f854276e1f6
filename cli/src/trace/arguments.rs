//! The command line of `bromo trace`.

use std::path::PathBuf;

use clap::Parser;

use super::choice::Choice;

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

//! What `java` and the JDK's other commands do: reading a command line and running a program.

mod argument_file;
mod command_line;
mod identity;
pub mod mixed;
pub mod wildcard;
mod words;

use std::env;
use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};

use bromo_jdk::Home;
use bromo_vm::internal::{answer_flags, launch, read_flags};
pub use command_line::{Action, CommandLine, parse};
pub use identity::{Identity, is_command};
pub use words::Words;

/// What `bromo --help` prints.
pub const USAGE: &str = include_str!("usage.txt");

/// Returns the exit code.
pub fn run(identity: Identity, arguments: Vec<OsString>) -> Result<i32, Box<dyn Error>> {
    let class_path = env::var_os("CLASSPATH");
    let line = match identity.tool {
        Some(tool) => command_line::parse(Words::new(tool.command_line(arguments, class_path)?), None)?,
        None => command_line::parse(Words::after_variable(arguments)?, class_path)?,
    };
    let CommandLine { java_home, flags, request, action } = line;
    let java_home = java_home.or(identity.home);
    match action {
        Action::Launch => Ok(launch(read_flags(java_home, flags, false)?, request)?),
        Action::Help { to_stderr } => print(USAGE, to_stderr, 0),
        Action::FullVersion { to_stderr } => {
            let version = Home::find(java_home.as_deref())?.runtime_version().to_owned();
            let text = if to_stderr { format!("full version \"{version}\"") } else { version };
            print(&format!("openjdk {text}\n"), to_stderr, 0)
        }
        Action::Nothing => {
            // A flag that is wrong is more use to hear of.
            answer_flags(read_flags(java_home, flags, false)?)?;
            print(USAGE, true, 1)
        }
    }
}

fn print(text: &str, to_stderr: bool, code: i32) -> Result<i32, Box<dyn Error>> {
    let stream: &mut dyn Write = if to_stderr { &mut io::stderr() } else { &mut io::stdout() };
    stream.write_all(text.as_bytes())?;
    Ok(code)
}

//! `bromo profile`: the hottest methods of a program or of a running process, and what the compilers say of them.

mod arguments;
mod attach;
mod html;
mod session;
mod table;

use std::error::Error;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;
use std::{env, process};

pub use arguments::Arguments;
use bromo_jdk::profiler::{Measure, Profile, take_profile};
use html::Destination;
use parking_lot::Mutex;

use crate::escape::plain;
use crate::launcher::{self, Action, Words, mixed};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The exit code when there is no profile.
const UNUSABLE: i32 = 2;
const DEFAULT_DURATION: Duration = Duration::from_secs(10);
/// Of a terminal that does not tell.
const DEFAULT_COLUMNS: usize = 100;

// A program can end the process from any thread, so this must be within reach of a plain function.
static OUTPUT: Mutex<Option<Output>> = Mutex::new(None);

/// It has its own copies of the streams, since a program may close them.
struct Output {
    table: File,
    messages: File,
    top: Option<u32>,
    page: Option<Destination>,
}

/// Takes the words behind `profile`, and returns the exit code.
pub fn run(words: impl Iterator<Item = OsString>) -> i32 {
    let (arguments, java) = mixed::parse::<Arguments>(words);
    let measure = if arguments.alloc { Measure::Allocation } else { Measure::Processor };
    let outcome = match arguments.pid {
        Some(_) if !java.is_empty() => {
            Err(format!("--pid takes no program and no options of `java`, such as {}", java[0].display())
                .into())
        }
        Some(pid) => attach(&arguments, pid, measure),
        None => launch(&arguments, java, measure),
    };
    outcome.unwrap_or_else(|error| {
        say(&mut io::stderr(), &error.to_string());
        UNUSABLE
    })
}

fn attach(arguments: &Arguments, pid: i32, measure: Measure) -> Result<i32> {
    let output = Output::open(arguments, io::stdout().as_fd())?;
    let duration = Some(arguments.duration.unwrap_or(DEFAULT_DURATION)).filter(|time| !time.is_zero());
    let profile = session::profile(pid, measure, duration)?;
    Ok(if output.write(&profile) { 0 } else { UNUSABLE })
}

fn launch(arguments: &Arguments, java: Vec<OsString>, measure: Measure) -> Result<i32> {
    let mut line = launcher::parse(Words::after_variable(java)?, env::var_os("CLASSPATH"))?;
    *OUTPUT.lock() = Some(Output::open(arguments, io::stderr().as_fd())?);
    if line.request.program.is_none() || line.action != Action::Launch {
        let example = "as in `bromo profile -cp classes Main`, or a process with --pid";
        return Err(format!("name a program to profile, {example}; see `bromo profile --help`").into());
    }
    line.request.profile = Some(measure);
    let options = bromo_vm::internal::read_flags(line.java_home, line.flags, false)?;
    Ok(finish(bromo_vm::internal::launch_for_tool(options, line.request, None, exit)?))
}

/// From the program's exit code to the command's.
fn finish(code: i32) -> i32 {
    let output = &mut *OUTPUT.lock();
    let is_written =
        output.take().zip(take_profile()).is_some_and(|(output, profile)| output.write(&profile));
    if is_written || code != 0 { code } else { UNUSABLE }
}

extern "C" fn exit(code: i32) {
    process::exit(finish(code))
}

impl Output {
    fn open(arguments: &Arguments, table: BorrowedFd) -> Result<Output> {
        let page =
            arguments.html.as_deref().map(|path| Destination::check(path, arguments.force)).transpose()?;
        let (table, messages) = (table.try_clone_to_owned()?, io::stderr().as_fd().try_clone_to_owned()?);
        Ok(Output { table: table.into(), messages: messages.into(), top: arguments.top, page })
    }

    /// Says whether all is written. A failure of one part does not cost the other.
    fn write(mut self, profile: &Profile) -> bool {
        let page = self.page.map(|page| page.write(profile));
        let columns =
            || env::var("COLUMNS").ok().and_then(|text| text.parse().ok()).unwrap_or(DEFAULT_COLUMNS);
        let text = table::render(profile, self.top, self.table.is_terminal().then(columns));
        // A reader such as `head` may have seen enough.
        let failure = self
            .table
            .write_all(text.as_bytes())
            .err()
            .filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
        if let Some(error) = &failure {
            say(&mut self.messages, &format!("cannot write the table: {error}"));
        }
        if let Some(Ok(message) | Err(message)) = &page {
            say(&mut self.messages, message);
        }
        failure.is_none() && page.is_none_or(|page| page.is_ok())
    }
}

fn say(stream: &mut impl Write, message: &str) {
    let _nowhere_to_say = writeln!(stream, "bromo profile: {}", plain(message));
}

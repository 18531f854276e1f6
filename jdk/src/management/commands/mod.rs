//! The registry of diagnostic commands, which serves the tools that attach and the `DiagnosticCommand` bean.
//!
//! A command is a [row](Command) in its subject's file. Several may run at once. What they print has the shape of
//! HotSpot's output, since scripts parse it.

mod agents;
mod arguments;
mod bean;
mod class_loaders;
mod heap;
mod help;
mod histogram;
mod logging;
mod native_memory;
pub mod output;
mod perf_map;
mod profile;
mod recording;
mod row;
mod thread_file;
mod threads;
mod vm;

use bromo_runtime::{JResult, Thread};

pub(super) use self::agents::{AgentTurn, load_agent};
pub use self::arguments::Arguments;
pub(super) use self::bean::{NATIVES, execute_for_c};
pub(super) use self::logging::set_verbose;
use self::row::Action;
pub use self::row::{Command, Failure, Kind, Outcome, Parameter, Permission, Source};
pub use self::threads::answer_quit;
use crate::bind::known::thread_group;
use crate::natives::lang::lifecycle;

const TABLES: &[&[Command]] = &[
    agents::COMMANDS,
    class_loaders::COMMANDS,
    heap::COMMANDS,
    help::COMMANDS,
    histogram::COMMANDS,
    logging::COMMANDS,
    native_memory::COMMANDS,
    profile::COMMANDS,
    recording::COMMANDS,
    perf_map::COMMANDS,
    thread_file::COMMANDS,
    threads::COMMANDS,
    vm::COMMANDS,
];

/// That of the threads that serve attached tools.
pub const THREAD_NAME: &str = "Attach Listener";

/// In the order of their names.
fn all(source: Source) -> Vec<&'static Command> {
    let rows = TABLES.iter().copied().flatten();
    let mut commands: Vec<_> =
        rows.filter(|command| source == Source::Attach || command.is_in_bean).collect();
    commands.sort_unstable_by_key(|command| command.name);
    commands
}

fn find(name: &str, source: Source) -> Result<&'static Command, String> {
    let commands = all(source);
    if let Some(command) = commands.iter().find(|command| command.name == name) {
        return Ok(command);
    }
    let hint = match commands.iter().find(|command| command.name.eq_ignore_ascii_case(name)) {
        Some(near) => format!("did you mean {}?", near.name),
        None => "`help` lists the commands".into(),
    };
    Err(format!("Unknown diagnostic command `{name}`; {hint}"))
}

/// Gives an attached tool's thread the object that it needs to run Java code.
pub fn prepare_for_java(t: &Thread) -> JResult<()> {
    if t.object().is_some() {
        return Ok(());
    }
    let system_group = thread_group::PARENT.get(t, lifecycle::main_group(t));
    lifecycle::adopt(t, system_group, Some(THREAD_NAME), true)
}

/// Runs one line. One that is empty, or a comment, does nothing.
pub fn execute(t: &Thread, line: &str, source: Source) -> Outcome {
    let line = line.trim();
    if line.is_empty() || line.starts_with('#') {
        return Ok(String::new());
    }
    let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let (command, rest) = (find(name, source)?, rest.trim_start());
    if matches!(rest, "-h" | "-help" | "--help") {
        return Ok(help::describe(t, command)?);
    }
    match command.action {
        Action::Parsed(_) => run_parsed(t, command, Arguments::parse(command.parameters, rest)),
        Action::Raw { run, .. } => {
            prepare_for_java(t)?;
            run(t, rest, source)
        }
    }
}

/// Runs a command for a tool that sends it values, and no line.
pub fn call(t: &Thread, name: &str, values: &[(&str, &str)]) -> Outcome {
    let command = find(name, Source::Attach)?;
    run_parsed(t, command, Arguments::of(command.parameters, values))
}

fn run_parsed(t: &Thread, command: &Command, arguments: Result<Arguments, String>) -> Outcome {
    let name = command.name;
    let Action::Parsed(run) = command.action else { panic!("{name} parses its own line") };
    let arguments = arguments.map_err(|why| format!("{name}: {why}; `help {name}` has the syntax"))?;
    if command.runs_java {
        prepare_for_java(t)?;
    }
    run(t, &arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_each_command_once() {
        let manual = std::fs::read_to_string(bromo_tests::root().join("docs/monitoring.md")).unwrap();
        let commands = all(Source::Attach);
        assert!(commands.windows(2).all(|pair| pair[0].name != pair[1].name));
        for command in commands {
            let family = command.name.split('.').next().unwrap();
            let spellings = [format!("`{}`", command.name), format!("`{family}.*`")];
            assert!(spellings.iter().any(|name| manual.contains(name)), "{}", command.name);
        }
    }
}

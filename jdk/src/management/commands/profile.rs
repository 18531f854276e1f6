//! What `bromo profile --pid` asks of a process. All of it works when the heap is full.

use bromo_runtime::Thread;

use super::{Arguments, Command, Failure, Kind, Outcome, Parameter};
use crate::profiler::Measure;
use crate::profiler::sessions::{self, SessionId};

const SESSION: &[Parameter] =
    &[Parameter::argument("session", Kind::Count, "What Profiler.start has printed.").required()];

pub(super) const COMMANDS: &[Command] = &[
    row("Profiler.start", "Begins a session of `bromo profile --pid`, and prints its number.", start).with(
        &[
            Parameter::option("-alloc", Kind::Switch, "Samples allocation in place of processor time."),
            Parameter::option(
                "lease",
                Kind::Count,
                "The session ends unless it is renewed within so many seconds.",
            )
            .default("10"),
        ],
    ),
    row("Profiler.renew", "Keeps a session going, and prints `ending` if the process waits to exit.", renew)
        .with(SESSION),
    row("Profiler.report", "Prints a session's profile so far, for `bromo profile` to read.", report)
        .with(SESSION),
    row("Profiler.stop", "Ends a session.", stop).with(SESSION),
];

const fn row(
    name: &'static str,
    description: &'static str,
    run: fn(&Thread, &Arguments) -> Outcome,
) -> Command {
    Command::new(name, description, "Low", run).without_java().for_attach_only()
}

fn start(t: &Thread, arguments: &Arguments) -> Outcome {
    let measure = if arguments.is_on("-alloc") { Measure::Allocation } else { Measure::Processor };
    let lease = arguments
        .count("lease")
        .filter(|&seconds| seconds > 0)
        .ok_or("the lease must be a second or more")?;
    let SessionId(id) =
        sessions::start(t, measure, lease).map_err(|error| format!("sampling cannot start: {error}"))?;
    Ok(format!("{id}\n"))
}

fn session(arguments: &Arguments) -> SessionId {
    SessionId(arguments.count("session").expect("it is required"))
}

fn unknown(arguments: &Arguments) -> Failure {
    format!("there is no session {}; one ends when it is not renewed in time", session(arguments).0).into()
}

fn renew(t: &Thread, arguments: &Arguments) -> Outcome {
    if !sessions::renew(t, session(arguments)) {
        return Err(unknown(arguments));
    }
    Ok(if sessions::is_ending() { "ending\n" } else { "sampling\n" }.into())
}

fn report(t: &Thread, arguments: &Arguments) -> Outcome {
    let profile = sessions::profile(t, session(arguments)).ok_or_else(|| unknown(arguments))?;
    let json = t.blocking(|| serde_json::to_string(&profile)).map_err(|error| error.to_string())?;
    Ok(json + "\n")
}

fn stop(t: &Thread, arguments: &Arguments) -> Outcome {
    if sessions::stop(t, session(arguments)) { Ok(String::new()) } else { Err(unknown(arguments)) }
}

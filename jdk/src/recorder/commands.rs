//! `JFR.*` and `-XX:StartFlightRecording`. The JDK's Java code parses their options, all but `overwrite`.

use std::path::Path;

use bromo_linker::LoaderId;
use bromo_runtime::metadata::loading;
use bromo_runtime::stack::upcall;
use bromo_runtime::{JResult, Thread, Value};

use super::options::{self, Options, split, switch, words};
use super::state::LOCAL;
use super::{destination, has_module, warn};
use crate::bind::known::{self, known};
use crate::bind::text;
use crate::config::config;
use crate::natives::lang::throwable;
use crate::os::with_process_id;

known! {
    command = "jdk/jfr/internal/dcmd/AbstractDCmd" {
        methods {
            EXECUTE = "execute" "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;",
        }
    }
}

/// What a command prints, or why it has failed.
pub type Reply = Result<String, String>;

/// Each is carried out by the class of its name, behind `DCmd`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Start,
    Stop,
    Dump,
    Check,
    View,
    Configure,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Flag,
    Attach,
    Bean,
}

/// The lines that a command has returned, or the message of its refusal.
pub(super) fn reply(t: &Thread, outcome: JResult<Value>) -> JResult<Reply> {
    match outcome {
        Ok(result) => {
            let lines = result
                .obj()
                .into_iter()
                .flat_map(|array| (0..array.length()).map(move |index| (array, index)));
            let line = |(array, index): (bromo_runtime::Obj, usize)| {
                t.scope(|t| array.ref_element(t, index).map(|line| text::to_string(t, line) + "\n"))
            };
            Ok(Ok(lines.filter_map(line).collect()))
        }
        Err(thrown) => {
            let refusal = t.catch("jdk/jfr/internal/dcmd/DCmdException").ok_or(thrown)?;
            let message =
                known::throwable::MESSAGE.get(t, refusal).map(|message| text::to_string(t, message));
            Ok(Err(Vec::from_iter(message.unwrap_or_default().split_whitespace()).join(" ")))
        }
    }
}

/// A program that was started without the module gets it now, if the JDK has it.
fn load_module(t: &Thread) -> JResult<Result<(), String>> {
    if t.runtime().linker().find_module(LoaderId::BOOT, "jdk.jfr").is_none() {
        if !has_module() {
            return Ok(Err("this JDK has no module jdk.jfr".into()));
        }
        known::modules::LOAD.call(t, &[text::new_string(t, "jdk.jfr")?.into()])?;
    }
    Ok(Ok(()))
}

fn prepare(t: &Thread) -> JResult<Reply> {
    match load_module(t)? {
        Ok(()) => options::apply(t),
        Err(why) => Ok(Err(why)),
    }
}

pub fn run(t: &Thread, verb: Verb, line: &str, caller: Caller) -> JResult<Reply> {
    if let Err(why) = prepare(t)? {
        return Ok(Err(why));
    }
    let (source, delimiter) = match caller {
        Caller::Flag => ("internal", ','),
        Caller::Attach => ("attach", ' '),
        Caller::Bean => ("mbean", ' '),
    };
    if verb == Verb::Configure {
        return Options::parse(line, delimiter).map_or_else(|why| Ok(Err(why)), |it| it.configure(t, true));
    }
    let (own, others): (Vec<_>, Vec<_>) =
        words(line, delimiter).partition(|word| split(word).0 == "overwrite");
    let overwrites = match own.last().map(|word| switch("overwrite", split(word).1)).transpose() {
        Ok(overwrites) => overwrites.unwrap_or(false),
        Err(why) => return Ok(Err(why)),
    };
    let mut others = Vec::from_iter(others.into_iter().map(String::from));
    if caller == Caller::Flag && !overwrites {
        others.iter_mut().for_each(spare_existing_file);
    }

    let name = format!("jdk/jfr/internal/dcmd/DCmd{verb:?}");
    let class = loading::try_load_class(t, t.runtime().boot_loader(), name)?;
    let Some(constructor) = class.and_then(|class| class.declared_method("<init>", "()V")) else {
        return Ok(Err("the flight recorder of this JDK does not have that command".into()));
    };
    constructor.class().initialize(t)?;
    let args = [
        upcall::construct(t, constructor, &[])?.into(),
        text::new_string(t, source)?.into(),
        text::new_string(t, &others.join(&delimiter.to_string()))?.into(),
        (delimiter as u16).into(),
    ];
    let outer = LOCAL.with(|local| local.command_overwrites.replace(Some(overwrites)));
    let outcome = command::EXECUTE.call(t, &args);
    LOCAL.with(|local| local.command_overwrites.set(outer));
    reply(t, outcome)
}

/// A service must start even if its last run has left a recording, so the new one gets a number in its name.
fn spare_existing_file(word: &mut String) {
    let ("filename", pattern) = split(word) else { return };
    let name = with_process_id(pattern);
    if !destination::is_occupied(Path::new(&name)) {
        return;
    }
    let (stem, extension) = pattern.strip_suffix(".jfr").map_or((pattern, ""), |stem| (stem, ".jfr"));
    let mut patterns = (1..).map(|number: u64| format!("{stem}.{number}{extension}"));
    if let Some(free) = patterns.find(|it| !destination::is_occupied(Path::new(&with_process_id(it)))) {
        warn(format_args!(
            "{name} exists, so this recording goes to {}; overwrite=true replaces it",
            with_process_id(&free)
        ));
        *word = format!("filename=\"{free}\"");
    }
}

/// Whether `-Xlog` has turned off the notice that a recording has started.
fn is_quiet() -> bool {
    let silences = |selection: &str| match selection.split_once('=') {
        Some(("jfr+startup" | "jfr*" | "jfr+startup*" | "all", level)) => {
            ["off", "error", "warning"].contains(&level)
        }
        _ => selection == "disable",
    };
    let requests = config().settings.arguments.iter().filter_map(|argument| argument.strip_prefix("-Xlog:"));
    requests.flat_map(|request| request.split(':').take(1)).flat_map(|list| list.split(',')).any(silences)
}

fn start_recordings(t: &Thread) -> JResult<Result<(), String>> {
    let early = match Options::of_flag() {
        // The JDK tries its usual folder before it makes the recorder.
        Ok(options) if options.has_repository() => prepare(t)?.map(drop),
        outcome => outcome.map(drop),
    };
    if let Err(why) = early {
        return Ok(Err(format!("-XX:FlightRecorderOptions: {why}")));
    }
    for line in &config().settings.recordings {
        let notice = match run(t, Verb::Start, line, Caller::Flag)? {
            Ok(notice) => notice,
            Err(why) => return Ok(Err(format!("-XX:StartFlightRecording: {why}"))),
        };
        let uptime = config().start.instant().elapsed().as_secs_f64();
        for line in notice.lines().filter(|_| !is_quiet()) {
            use std::io::Write as _;
            let _nowhere_to_say = writeln!(std::io::stdout(), "[{uptime:.3}s][info][jfr,startup] {line}");
        }
    }
    Ok(Ok(()))
}

/// Starts the recordings that the flags ask for. It fails with the cause reported.
pub fn start(t: &Thread) -> bool {
    let outcome = start_recordings(t).unwrap_or_else(|_| {
        let exception = t.take_exception().expect("a failure leaves an exception");
        Err(format!("the flight recorder cannot start: {}", throwable::describe(t, exception)))
    });
    outcome.map_err(|why| bromo_runtime::complain!("bromo: {why}")).is_ok()
}

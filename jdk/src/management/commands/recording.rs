//! `JFR.*`. The parameters here only describe them, so that `help` and the bean need not start the flight recorder.

use bromo_runtime::Thread;

use super::Kind::{Switch, Text};
use super::{Command, Outcome, Parameter, Source, help};
use crate::recorder::{self, Caller, Verb};

const NAME: Parameter = Parameter::option("name", Text, "The recording's name or number.");
const FILENAME: Parameter = Parameter::option(
    "filename",
    Text,
    "The file or folder to write to. %p is the process id, and %t the time.",
);
const OVERWRITE: Parameter = Parameter::option("overwrite", Switch, "Replace the file if it exists.");
const MAX_AGE: Parameter = Parameter::option("maxage", Text, "Leave out chunks older than this, as in 30m.");
const MAX_SIZE: Parameter =
    Parameter::option("maxsize", Text, "Leave out the oldest chunks beyond this, as in 100M.");

const START: &[Parameter] = &[
    NAME,
    Parameter::option(
        "settings",
        Text,
        "default, profile, none or a .jfc file. EVENT#SETTING=VALUE changes one.",
    )
    .default("default"),
    Parameter::option("delay", Text, "Wait so long first, as in 20s."),
    Parameter::option("duration", Text, "Stop after so long, and write the file."),
    Parameter::option("disk", Switch, "Keep the events in the repository, and not in memory.")
        .default("true"),
    Parameter::option("dumponexit", Switch, "Write the file at exit. A filename implies it."),
    FILENAME,
    OVERWRITE,
    MAX_AGE,
    MAX_SIZE,
];
const STOP: &[Parameter] = &[NAME.required(), FILENAME, OVERWRITE];
const DUMP: &[Parameter] = &[
    NAME,
    FILENAME,
    OVERWRITE,
    MAX_AGE,
    MAX_SIZE,
    Parameter::option("begin", Text, "Leave out chunks before this time, as in 13:15:00 or -10m."),
    Parameter::option("end", Text, "Leave out chunks after this time."),
];
const CHECK: &[Parameter] =
    &[NAME, Parameter::option("verbose", Switch, "Print the settings of all events.")];
const VIEW: &[Parameter] = &[
    Parameter::argument(
        "view",
        Text,
        "A view, such as hot-methods, or an event. With none, they are listed.",
    ),
    Parameter::option("width", Text, "The width of the table, in characters."),
    MAX_AGE.default("10m"),
    MAX_SIZE.default("32M"),
];
const CONFIGURE: &[Parameter] = &[
    Parameter::option("repositorypath", Text, "The folder in which the folder of chunks is made."),
    Parameter::option("preserve-repository", Switch, "Keep the chunks at exit. From JDK 21."),
    Parameter::option("stackdepth", Text, "The most frames in a stack trace.").default("64"),
    Parameter::option("memorysize", Text, "The memory for events that are not on disk.").default("10M"),
    Parameter::option("globalbuffersize", Text, "How much gathers before it is written.").default("512K"),
    Parameter::option("thread_buffer_size", Text, "Each thread's buffer.").default("8K"),
    Parameter::option("maxchunksize", Text, "The size at which a new chunk begins.").default("12M"),
];

macro_rules! command {
    ($name:literal, $verb:ident, $parameters:ident, $impact:literal, $description:literal) => {
        Command::raw(
            $name,
            $description,
            $impact,
            |t, line, source| run(t, Verb::$verb, line, source),
            |_| Ok(help::syntax($name, $parameters)),
        )
        .with($parameters)
    };
}

pub(super) const COMMANDS: &[Command] = &[
    command!("JFR.start", Start, START, "Medium: depends on the settings", "Starts a flight recording."),
    command!("JFR.stop", Stop, STOP, "Low", "Stops a flight recording, and writes its file if it has one."),
    command!("JFR.dump", Dump, DUMP, "Low", "Writes what has been recorded so far."),
    command!("JFR.check", Check, CHECK, "Low", "Lists the flight recordings."),
    command!("JFR.view", View, VIEW, "Medium: reads the recording", "Sums up recorded events. From JDK 21."),
    command!(
        "JFR.configure",
        Configure,
        CONFIGURE,
        "Low",
        "Prints or changes the flight recorder's options."
    ),
];

fn run(t: &Thread, verb: Verb, line: &str, source: Source) -> Outcome {
    let caller = if source == Source::Bean { Caller::Bean } else { Caller::Attach };
    Ok(recorder::run(t, verb, line, caller)??)
}

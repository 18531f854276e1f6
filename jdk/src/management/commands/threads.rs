//! `Thread.print`.

use std::time::SystemTime;

use bromo_runtime::Thread;

use super::{Arguments, Command, Kind, Outcome, Parameter};
use crate::management::thread_dump::{self, Extras};
use crate::os::calendar::{Zone, calendar};

pub(super) const COMMANDS: &[Command] = &[Command::new(
    "Thread.print",
    "Prints the stack and the locks of each platform thread, and any deadlocks.",
    "Medium: it stops the program",
    print,
)
.with(&[
    Parameter::option(
        "-l",
        Kind::Switch,
        "Add the java.util.concurrent locks that are held. It walks the heap.",
    ),
    Parameter::option("-e", Kind::Switch, "Add how much each thread has allocated."),
])
.without_java()];

fn print(t: &Thread, arguments: &Arguments) -> Outcome {
    let extras = Extras { synchronizers: arguments.is_on("-l"), allocation: arguments.is_on("-e") };
    let date = calendar(SystemTime::now(), Zone::Local, c"%F %T");
    Ok(format!("{date}\n{}", thread_dump::render(t, extras)?))
}

//! `Thread.print`, and what `SIGQUIT` prints.

use std::time::SystemTime;

use bromo_runtime::Thread;

use super::{Arguments, Command, Kind, Outcome, Parameter, call};
use crate::config::config;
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
    dump(t, Extras { synchronizers: arguments.is_on("-l"), allocation: arguments.is_on("-e") })
}

fn dump(t: &Thread, extras: Extras) -> Outcome {
    let date = calendar(SystemTime::now(), Zone::Local, c"%F %T");
    Ok(format!("{date}\n{}", thread_dump::render(t, extras)?))
}

/// It runs no Java code.
pub fn answer_quit(t: &Thread) -> Outcome {
    let is_on = |flag| config().options().get(flag).is_some_and(|option| option.value.is_on());
    let extras =
        Extras { synchronizers: is_on("PrintConcurrentLocks"), allocation: is_on("PrintExtendedThreadInfo") };
    let threads = dump(t, extras)?;
    Ok(if is_on("PrintClassHistogram") { threads + &call(t, "GC.class_histogram", &[])? } else { threads })
}

//! `VM.log`.

use bromo_runtime::Thread;

use super::{Arguments, Command, Kind, Outcome, Parameter, Permission};
use crate::config::{LogChange, Verbose, config};
use crate::sharing::ahead;

pub(super) const COMMANDS: &[Command] =
    &[Command::new("VM.log", "Shows or changes what -Xlog writes.", "Low", log)
        .with(&[
            Parameter::option("output", Kind::Text, "stdout, stderr, a file, or #N from the list."),
            Parameter::option(
                "output_options",
                Kind::Text,
                "As for -Xlog, such as filecount=3,filesize=10m.",
            ),
            Parameter::option("what", Kind::Text, "Selections, such as gc,class+load=off."),
            Parameter::option("decorators", Kind::Text, "What precedes each line, such as time,tags."),
            Parameter::option("disable", Kind::Switch, "End all logging, and close the files."),
            Parameter::option("list", Kind::Switch, "Print what can be logged, and what is."),
            Parameter::option("rotate", Kind::Switch, "Set each file aside, and begin a new one."),
        ])
        .needs(Permission::Control)
        .without_java()];

/// The parts act in the order of `disable`, a change, `rotate` and `list`.
fn log(t: &Thread, arguments: &Arguments) -> Outcome {
    let parts = ["what", "output", "decorators", "output_options"].map(|name| arguments.text(name));
    let changes = parts.iter().any(Option::is_some);
    let [disables, rotates, lists] = ["disable", "rotate", "list"].map(|name| arguments.is_on(name));
    if !(changes || disables || rotates || lists) {
        return Err("VM.log needs what=, output=, decorators=, disable, rotate or list".into());
    }
    let [selections, output, decorators, options] = parts.map(Option::unwrap_or_default);
    if changes {
        // The classes that are loaded ahead of need are not the program's to log.
        ahead::end();
    }
    // Opening a file may take long.
    t.blocking(|| {
        let (logs, mut text) = (config().logs(), String::new());
        if changes || disables {
            let change = changes.then_some(LogChange { selections, output, decorators, options });
            text.extend(logs.change(disables, change)?.iter().map(|warning| format!("Warning: {warning}\n")));
        }
        if rotates {
            logs.rotate()?;
        }
        Ok(if lists { text + &logs.describe() } else { text })
    })
}

/// For the beans' `setVerbose`.
pub fn set_verbose(t: &Thread, topic: Verbose, on: bool) -> Result<(), String> {
    ahead::end();
    t.blocking(|| config().logs().set_verbose(topic, on))
}

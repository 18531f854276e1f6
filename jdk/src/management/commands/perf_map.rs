//! Naming compiled code for Linux's `perf`.

use std::io::Write;

use bromo_runtime::{Thread, create_perf_map, perf_map_path};

use super::{Arguments, Command, Kind, Outcome, Parameter, Permission, output};
use crate::config::config;

pub(super) const COMMANDS: &[Command] =
    &[Command::new("Compiler.perfmap", "Writes the names of compiled code for Linux's perf.", "Low", write)
        .with(&[
            Parameter::option("-overwrite", Kind::Switch, "Replace a file of the name that is given."),
            Parameter::argument(
                "filename",
                Kind::File,
                "Another file than /tmp/perf-PID.map, which is always replaced.",
            ),
        ])
        .needs(Permission::Control)
        .without_java()];

fn write(t: &Thread, arguments: &Arguments) -> Outcome {
    let usual = perf_map_path();
    let path = arguments.text("filename").unwrap_or(&usual);
    let is_kept_current =
        || config().options().get("DumpPerfMapAtExit").is_some_and(|flag| flag.value.is_on());
    let code_map = t.runtime().code_map();
    // A new file would not get the code that is still to come.
    if path == usual && code_map.is_some() && is_kept_current() {
        return Ok(String::new());
    }
    let text = code_map.map(|code_map| code_map.perf_map()).unwrap_or_default();
    t.blocking(|| {
        let mut file = if path == usual {
            create_perf_map().map_err(|error| error.to_string())?
        } else {
            output::create(path, arguments.is_on("-overwrite"))?
        };
        file.write_all(text.as_bytes()).map_err(|error| format!("{path} cannot be written: {error}"))?;
        Ok(String::new())
    })
}

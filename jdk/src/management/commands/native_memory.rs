//! `VM.native_memory`.

use bromo_runtime::Thread;

use super::{Arguments, Command, Kind, Outcome, Parameter};
use crate::management::native_memory::{self, Scale, Snapshot};

const MODES: [&str; 4] = ["summary", "detail", "baseline", "summary.diff"];

pub(super) const COMMANDS: &[Command] = &[Command::new(
    "VM.native_memory",
    "Print the memory of the whole process, by purpose.",
    "Medium: Depends on the size of the process.",
    run,
)
.with(&[
    Parameter::option(
        "summary",
        Kind::Switch,
        "What is reserved, committed and resident. This is the default.",
    ),
    Parameter::option("detail", Kind::Switch, "The summary, and each mapping."),
    Parameter::option("baseline", Kind::Switch, "Remember the summary, for summary.diff."),
    Parameter::option("summary.diff", Kind::Switch, "The summary, with the changes since the baseline."),
    Parameter::option("scale", Kind::Text, "The unit: B, KB, MB or GB.").default("KB"),
])
.without_java()];

fn run(t: &Thread, arguments: &Arguments) -> Outcome {
    let unit = arguments.text("scale").unwrap_or_default();
    let scale = Scale::named(unit).ok_or_else(|| format!("the scale is B, KB, MB or GB, but not {unit}"))?;
    if MODES.iter().filter(|mode| arguments.is_on(mode)).count() > 1 {
        return Err(format!("give only one of {}", MODES.join(", ")).into());
    }
    let now = Snapshot::take(t).map_err(|error| format!("/proc/self/smaps cannot be read: {error}"))?;
    if arguments.is_on("baseline") {
        native_memory::set_baseline(now);
        Ok("Baseline taken\n".into())
    } else if arguments.is_on("summary.diff") {
        let baseline =
            native_memory::baseline().ok_or("there is no baseline: run `VM.native_memory baseline` first")?;
        Ok(native_memory::summary(&now, Some(&baseline), scale))
    } else if arguments.is_on("detail") {
        Ok(native_memory::detail(&now, scale))
    } else {
        Ok(native_memory::summary(&now, None, scale))
    }
}

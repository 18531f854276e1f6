//! `VM.native_memory`.

use bromo_runtime::Thread;

use super::{Arguments, Command, Kind, Outcome, Parameter};
use crate::management::native_memory::{self, Scale, Snapshot};

const MODES: [&str; 5] = ["summary", "detail", "baseline", "summary.diff", "detail.diff"];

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
    Parameter::option("baseline", Kind::Switch, "Remember the sizes, for later comparisons."),
    Parameter::option("summary.diff", Kind::Switch, "The summary, with the changes since the baseline."),
    Parameter::option("detail.diff", Kind::Switch, "The same, and each mapping that has changed."),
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
        return Ok("Baseline taken\n".into());
    }
    let baseline = if arguments.is_on("summary.diff") || arguments.is_on("detail.diff") {
        Some(native_memory::baseline().ok_or("there is no baseline: run `VM.native_memory baseline` first")?)
    } else {
        None
    };
    let is_detailed = arguments.is_on("detail") || arguments.is_on("detail.diff");
    let report = if is_detailed { native_memory::detail } else { native_memory::summary };
    Ok(report(&now, baseline.as_ref(), scale))
}

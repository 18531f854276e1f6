//! What `VM.log list` prints.

use bromo_runtime::memory::KB;
use tracing::level_filters::LevelFilter;

use super::decorate::DECORATORS;
use super::{LEVELS, Log, Logs, Output, TOPICS, tags};

pub fn describe(logs: &Logs) -> String {
    let outputs = logs.outputs().into_iter().enumerate().map(|(number, output)| {
        let log = logs.logs.iter().find(|log| log.output == output).cloned();
        format!(" #{number}: {}\n", configuration(&log.unwrap_or_else(|| Log::new(output))))
    });
    format!(
        "Available log levels: {}\nAvailable log decorators: {}\nAvailable log tags: {}\n\
         Bromo writes under: {}\nLog output configuration:\n{}",
        LEVELS.map(|(name, _)| name).join(", "),
        DECORATORS.map(|(_, name, short)| format!("{name} ({short})")).join(", "),
        tags::TAGS.replace(' ', ", "),
        TOPICS.map(|(_, tags, level)| selection(tags, level)).join(", "),
        outputs.collect::<String>(),
    )
}

fn selection(tags: &str, level: LevelFilter) -> String {
    let (name, _) = LEVELS.into_iter().find(|row| row.1 == level).expect("each level has a name");
    format!("{}={name}", tags.replace(',', "+"))
}

/// The output, the selections, the decorators and the options, each as `VM.log` takes it.
fn configuration(log: &Log) -> String {
    let (output, rotation) = match &log.output {
        Output::Stdout => ("stdout".into(), String::new()),
        Output::Stderr => ("stderr".into(), String::new()),
        Output::File(name) => {
            let size = log.rotation.size;
            let size = if size.is_multiple_of(KB) { format!("{}K", size / KB) } else { size.to_string() };
            (format!("file={name}"), format!(",filecount={},filesize={size}", log.rotation.count))
        }
    };
    let chosen = TOPICS.iter().zip(log.levels).filter(|&(_, level)| level != LevelFilter::OFF);
    let selections: String = chosen.map(|(topic, level)| format!(",{}", selection(topic.1, level))).collect();
    let decorators = Vec::from_iter(log.decorators.iter().map(|decorator| decorator.name())).join(",");
    let decorators = if decorators.is_empty() { "none" } else { &decorators };
    format!("{output} all=off{selections} {decorators} foldmultilines={}{rotation}", log.folds)
}

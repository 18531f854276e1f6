//! `-Xlog:[SELECTION,...][:[OUTPUT][:[DECORATOR,...][:OPTION,...]]]`: which events are written, where and how.

mod decorate;
mod listing;
mod logger;
mod sink;
mod subscriber;
mod tags;

use bromo_jdk::LogChange;
use bromo_runtime::memory::MB;
use decorate::Decorator;
use logger::Logger;
use tracing::level_filters::LevelFilter;

use crate::Error;
use crate::flags::parse_size;

/// The `tracing` targets that can be logged, each with its tags and the level of its lines.
const TOPICS: [(&str, &str, LevelFilter); 7] = [
    ("class", "class,load", LevelFilter::INFO),
    ("unload", "class,unload", LevelFilter::INFO),
    ("gc", "gc", LevelFilter::INFO),
    ("phases", "gc,phases", LevelFilter::INFO),
    ("jni", "jni,resolve", LevelFilter::DEBUG),
    ("jit", "jit,compilation", LevelFilter::DEBUG),
    ("graph", "jit,dump", LevelFilter::TRACE),
];

const LEVELS: [(&str, LevelFilter); 6] = [
    ("off", LevelFilter::OFF),
    ("trace", LevelFilter::TRACE),
    ("debug", LevelFilter::DEBUG),
    ("info", LevelFilter::INFO),
    ("warning", LevelFilter::WARN),
    ("error", LevelFilter::ERROR),
];

#[derive(Clone, Debug, Default)]
pub struct Logs {
    logs: Vec<Log>,
    /// `-XX:+PrintCompilation`.
    pub prints_compilations: bool,
    /// `-XX:PrintIR`.
    pub prints_graphs: bool,
    /// `-Xlog:help`.
    pub wants_help: bool,
    /// One for each request that will get no line at all.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
struct Log {
    output: Output,
    /// For each of [`TOPICS`].
    levels: [LevelFilter; TOPICS.len()],
    decorators: Vec<Decorator>,
    /// Whether a message of several lines is written as one.
    folds: bool,
    rotation: Rotation,
}

#[derive(Clone, Debug, PartialEq)]
enum Output {
    Stdout,
    Stderr,
    File(String),
}

/// A file that reaches `size` is renamed, and `count` of those are kept. Zero is no limit for either.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Rotation {
    count: usize,
    size: usize,
}

/// What comes of a selection.
#[derive(PartialEq)]
enum Yield {
    Lines,
    Nothing,
    /// It turns logging off, or wants only warnings, which go to standard error in any case.
    NotAskedFor,
}

pub fn help() -> String {
    let written = TOPICS.map(|(_, tags, _)| tags.replace(',', "+")).join(", ");
    let help = include_str!("help.txt");
    format!(
        "{help}\nBromo writes under:\n {written}\n\nAvailable log tags:\n {}\n",
        tags::TAGS.replace(' ', ", ")
    )
}

impl Logs {
    /// Takes what follows `-Xlog:`.
    pub fn add(&mut self, request: &str) -> Result<(), String> {
        match request {
            "disable" => {
                self.logs.clear();
                self.warnings.clear();
                self.wants_help = false;
            }
            "help" => self.wants_help = true,
            // Lines are still written at once, so none is ever dropped.
            "async" | "async:drop" | "async:stall" => {}
            _ => {
                let mut quoted = false;
                let mut parts = request.splitn(4, |c| {
                    quoted ^= c == '"';
                    c == ':' && !quoted
                });
                let [selections, output, decorators, options] =
                    [(); 4].map(|()| parts.next().unwrap_or_default());
                let selections = if selections.is_empty() { "all" } else { selections };
                self.apply(LogChange { selections, output, decorators, options })?;
            }
        }
        Ok(())
    }

    /// With no selections, an output that logs something goes on with that, and another logs all.
    fn apply(
        &mut self,
        LogChange { selections, output, decorators, options }: LogChange,
    ) -> Result<(), String> {
        let log = self.to(self.output(output)?);
        let selections = if selections.is_empty() && log.is_silent() { "all" } else { selections };
        let yields = selections.split_terminator(',').map(|selection| log.select(&selection.to_lowercase()));
        let yields = yields.collect::<Result<Vec<_>, _>>()?;
        if !decorators.is_empty() {
            log.decorators = Decorator::parse_list(decorators)?;
        }
        options.split_terminator(',').try_for_each(|option| log.set(option))?;
        if yields.contains(&Yield::Nothing) && !yields.contains(&Yield::Lines) {
            self.warnings.push(format!("nothing is logged under {selections}; -Xlog:help lists what is"));
        }
        Ok(())
    }

    /// In the order of their numbers, with the standard streams even if they are silent.
    fn outputs(&self) -> Vec<Output> {
        let files = self.logs.iter().map(|log| log.output.clone()).filter(|it| matches!(it, Output::File(_)));
        [Output::Stdout, Output::Stderr].into_iter().chain(files).collect()
    }

    fn output(&self, name: &str) -> Result<Output, String> {
        if let Some(number) = name.strip_prefix('#') {
            let output = number.parse().ok().and_then(|number| self.outputs().into_iter().nth(number));
            return output.ok_or_else(|| format!("there is no output {name}"));
        }
        let file = match (name, name.split_once('=')) {
            ("" | "stdout", _) => return Ok(Output::Stdout),
            ("stderr", _) => return Ok(Output::Stderr),
            (_, Some(("file", file))) => file,
            (_, Some((kind, _))) if !name.starts_with('"') => {
                return Err(format!("`{kind}` is no kind of output"));
            }
            _ => name,
        };
        Ok(Output::File(file.trim_matches('"').into()))
    }

    fn to(&mut self, output: Output) -> &mut Log {
        let index = self.logs.iter().position(|log| log.output == output).unwrap_or_else(|| {
            self.logs.push(Log::new(output));
            self.logs.len() - 1
        });
        &mut self.logs[index]
    }

    /// Opens the files. Until something is asked for, `tracing` is left to the program that embeds the VM.
    pub fn install(&self) -> Result<&'static Logger, Error> {
        let printed =
            subscriber::Printed { compilations: self.prints_compilations, graphs: self.prints_graphs };
        Logger::start(&self.logs, printed).map_err(Error)
    }
}

impl Log {
    fn new(output: Output) -> Log {
        let (levels, rotation) = ([LevelFilter::OFF; TOPICS.len()], Rotation { count: 5, size: 20 * MB });
        Log { output, levels, decorators: Decorator::USUAL.into(), folds: false, rotation }
    }

    fn is_silent(&self) -> bool {
        self.levels.iter().all(|&level| level == LevelFilter::OFF)
    }

    /// Takes `TAG[+TAG...][*][=LEVEL]`. With the star, a topic may have more tags than those.
    fn select(&mut self, selection: &str) -> Result<Yield, String> {
        let (tags, level) = selection.split_once('=').unwrap_or((selection, "info"));
        let known = LEVELS.into_iter().find(|row| row.0 == level);
        let (_, level) = known.ok_or_else(|| format!("there is no level `{level}`"))?;
        let is_open = tags == "all" || tags.ends_with('*');
        let tags: Vec<&str> = tags.trim_end_matches('*').split('+').filter(|&tag| tag != "all").collect();
        if let Some(tag) = tags.iter().find(|tag| !tags::exists(tag)) {
            return Err(format!("there is no tag `{tag}`"));
        }
        let mut is_written = false;
        for ((_, own, own_level), chosen) in TOPICS.iter().zip(&mut self.levels) {
            let shared = own.split(',').filter(|tag| tags.contains(tag)).count();
            if shared == tags.len() && (is_open || shared == own.split(',').count()) {
                *chosen = level;
                is_written |= level >= *own_level;
            }
        }
        if level < LevelFilter::INFO {
            return Ok(Yield::NotAskedFor);
        }
        Ok(if is_written { Yield::Lines } else { Yield::Nothing })
    }

    fn set(&mut self, option: &str) -> Result<(), String> {
        if let Some(value) = option.strip_prefix("foldmultilines=") {
            self.folds = value.parse().map_err(|_| format!("`{option}` needs true or false"))?;
            return Ok(());
        }
        match option.split_once('=').and_then(|(name, value)| Some((name, parse_size(value)?))) {
            Some(("filecount", count @ ..=1000)) => self.rotation.count = count,
            Some(("filesize", size)) => self.rotation.size = size,
            _ => {
                return Err(format!(
                    "`{option}` is not filecount=N, up to 1000, filesize=SIZE or foldmultilines=BOOLEAN"
                ));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(request: &str) -> Result<Log, String> {
        let mut logs = Logs::default();
        logs.add(request).map(|()| logs.logs.remove(0))
    }

    fn topics(request: &str) -> String {
        let chosen =
            TOPICS.iter().zip(parsed(request).unwrap().levels).filter(|pair| pair.1 >= LevelFilter::INFO);
        chosen.map(|pair| pair.0.0).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_selection_names_all_tags_unless_it_has_a_star() {
        assert_eq!(topics("gc*,safepoint,gc+age=trace"), "gc phases");
        assert_eq!(topics("class"), "");
        assert_eq!(topics("class*"), "class unload");
        assert_eq!(topics("LOAD+class=debug"), "class");
        assert_eq!(topics("all,class*=off,jni*=warning"), "gc phases jit graph");
    }

    #[test]
    fn a_quoted_file_may_have_a_colon() {
        let log = parsed("gc:file=\"a:b.log\":none:filecount=2,filesize=1k").unwrap();
        assert_eq!(log.output, Output::File("a:b.log".into()));
        assert_eq!((log.decorators.len(), log.rotation.count, log.rotation.size), (0, 2, 1024));
    }

    #[test]
    fn only_a_request_that_gives_no_line_is_warned_of() {
        let warns = |request| {
            let mut logs = Logs::default();
            logs.add(request).unwrap();
            !logs.warnings.is_empty()
        };
        assert!(["safepoint", "gc+age=trace,gc=off", "continuations*=debug:stderr"].into_iter().all(warns));
        assert!(warns("jit+compilation") && !warns("jit+compilation=debug"));
        assert!(!["gc*,safepoint", "all=warning", "os+container=off", "async:stall"].into_iter().any(warns));
    }

    #[test]
    fn a_typo_is_named() {
        for (request, typo) in
            [("cg", "cg"), ("gc=inof", "inof"), ("gc::tmie", "tmie"), ("gc:f::size=1", "size=1")]
        {
            assert!(parsed(request).unwrap_err().contains(typo), "{request}");
        }
    }
}

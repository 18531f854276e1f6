//! The options of the recorder as a whole: `-XX:FlightRecorderOptions` and `JFR.configure`.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use bromo_linker::Primitive;
use bromo_runtime::{JResult, Thread, Value};

use super::commands::{self, Reply};
use super::state::STATE;
use crate::bind::known::known;
use crate::bind::{boxing, text};
use crate::config::{Release, config};

known! {
    configure = "jdk/jfr/internal/dcmd/DCmdConfigure" {
        methods {
            NEW = "<init>" "()V",
            EXECUTE = "execute" "(ZLjava/lang/String;Ljava/lang/String;Ljava/lang/Integer;Ljava/lang/Long;\
                Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Boolean;)[Ljava/lang/String;",
        }
    }
}

/// Whether the flag's options have been given to `jdk.jfr`. That starts it, so it is put off until it is needed.
pub struct Startup(AtomicBool);

impl Startup {
    pub const fn new() -> Startup {
        Startup(AtomicBool::new(false))
    }
}

/// Splits a line at each `delimiter` outside quotes.
pub fn words(line: &str, delimiter: char) -> impl Iterator<Item = &str> {
    let mut quote = None;
    let is_end = move |letter| {
        match quote {
            None if letter == '"' || letter == '\'' => quote = Some(letter),
            Some(open) if letter == open => quote = None,
            _ => {}
        }
        letter == delimiter && quote.is_none()
    };
    line.split(is_end).filter(|word| !word.is_empty())
}

/// The name of an option, and its value without quotes.
pub fn split(word: &str) -> (&str, &str) {
    let (name, value) = word.split_once('=').unwrap_or((word, ""));
    let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
    (name, unquoted.unwrap_or(value))
}

pub fn switch(name: &str, value: &str) -> Result<bool, String> {
    match &*value.to_ascii_lowercase() {
        "" | "true" => Ok(true),
        "false" => Ok(false),
        _ => Err(format!("{name} is true or false, not `{value}`")),
    }
}

/// A number above zero, perhaps of kilobytes, megabytes or gigabytes.
fn size(name: &str, value: &str) -> Result<i64, String> {
    let units = [(['k', 'K'], 1 << 10), (['m', 'M'], 1 << 20), (['g', 'G'], 1 << 30)];
    let scaled = units.into_iter().find_map(|(letters, unit)| Some((value.strip_suffix(letters)?, unit)));
    let (digits, unit) = scaled.unwrap_or((value, 1));
    let size = digits.parse::<i64>().ok().and_then(|number| number.checked_mul(unit));
    size.filter(|&size| size > 0).ok_or_else(|| format!("{name} needs a number above zero, not `{value}`"))
}

#[derive(Default, PartialEq)]
pub struct Options {
    repository: Option<String>,
    dump_path: Option<String>,
    stack_depth: Option<i32>,
    buffer_count: Option<i64>,
    buffer_size: Option<i64>,
    thread_buffer_size: Option<i64>,
    memory_size: Option<i64>,
    chunk_size: Option<i64>,
    /// `samplethreads` on JDK 17, and later `preserve-repository`.
    last_switch: Option<bool>,
}

impl Options {
    /// The flag and the command have different names for some options. Each takes both.
    pub fn parse(line: &str, delimiter: char) -> Result<Options, String> {
        let (mut options, is_17) = (Options::default(), Release::current() == Release::Jdk17);
        for (name, value) in words(line, delimiter).map(split) {
            match name {
                "repository" | "repositorypath" => options.repository = Some(value.into()),
                "dumppath" => options.dump_path = Some(value.into()),
                "stackdepth" => options.stack_depth = Some(size(name, value)?.min(2048) as i32),
                "numglobalbuffers" | "globalbuffercount" => options.buffer_count = Some(size(name, value)?),
                "globalbuffersize" => options.buffer_size = Some(size(name, value)?),
                "threadbuffersize" | "thread_buffer_size" => {
                    options.thread_buffer_size = Some(size(name, value)?)
                }
                "memorysize" => options.memory_size = Some(size(name, value)?),
                "maxchunksize" => options.chunk_size = Some(size(name, value)?),
                "samplethreads" if is_17 => options.last_switch = Some(switch(name, value)?),
                "preserve-repository" if !is_17 => options.last_switch = Some(switch(name, value)?),
                "samplethreads" | "retransform" | "sampleprotection" => _ = switch(name, value)?,
                "old-object-queue-size" => {}
                _ => return Err(format!("the flight recorder of this JDK has no option `{name}`")),
            }
        }
        if options.chunk_size.is_some_and(|size| size < 1 << 20) {
            return Err("maxchunksize must be at least 1M".into());
        }
        if let (None, Some(count), Some(size)) =
            (options.memory_size, options.buffer_count, options.buffer_size)
        {
            options.memory_size = Some(count.saturating_mul(size));
        }
        Ok(options)
    }

    pub fn of_flag() -> Result<Options, String> {
        Options::parse(&config().settings.recorder_options, ',')
    }

    pub fn has_repository(&self) -> bool {
        self.repository.is_some()
    }

    /// With `is_verbose`, the reply tells what has changed, or else all options.
    pub fn configure(&self, t: &Thread, is_verbose: bool) -> JResult<Reply> {
        let string = |text: &Option<String>| text.as_ref().map(|text| text::new_string(t, text)).transpose();
        let boxed = |primitive, value: Option<Value>| match value {
            Some(value) => boxing::box_value(t, primitive, value),
            None => Ok(None),
        };
        let mut args = vec![configure::NEW.construct(t, &[])?.into(), is_verbose.into()];
        args.extend([string(&self.repository)?, string(&self.dump_path)?].map(Value::from));
        args.push(boxed(Primitive::Int, self.stack_depth.map(Value::Int))?.into());
        for size in
            [self.buffer_count, self.buffer_size, self.thread_buffer_size, self.memory_size, self.chunk_size]
        {
            args.push(boxed(Primitive::Long, size.map(Value::Long))?.into());
        }
        args.push(boxed(Primitive::Boolean, self.last_switch.map(Value::from))?.into());
        commands::reply(t, configure::EXECUTE.call(t, &args))
    }
}

/// Gives `jdk.jfr` the flag's options, unless that is done.
pub fn apply(t: &Thread) -> JResult<Reply> {
    match Options::of_flag() {
        Ok(options) if options != Options::default() && !STATE.startup.0.swap(true, SeqCst) => {
            options.configure(t, false)
        }
        outcome => Ok(outcome.map(|_| String::new())),
    }
}

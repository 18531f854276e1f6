//! Turning `tracing` events into the lines of logs.

use std::fmt::{Debug, Write as _};
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::Instant;

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use super::decorate::Occasion;
use super::{Log, TOPICS, sink};
use crate::Error;

/// What flags ask to have on standard output, with no decorators.
#[derive(Clone, Copy)]
pub struct Printed {
    pub compilations: bool,
    pub graphs: bool,
}

impl Printed {
    fn has(self, event: &Metadata) -> bool {
        match event.target() {
            "jit" => self.compilations,
            "graph" => self.graphs,
            _ => false,
        }
    }
}

struct Logger {
    start: Instant,
    logs: Vec<(Log, Mutex<Box<dyn Write + Send>>)>,
    printed: Printed,
}

pub fn install(logs: &[Log], printed: Printed) -> Result<(), Error> {
    let open = |log: &Log| Ok((log.clone(), Mutex::new(sink::open(&log.output, log.rotation)?)));
    let logger =
        Logger { start: Instant::now(), logs: logs.iter().map(open).collect::<Result<_, _>>()?, printed };
    match tracing::subscriber::set_global_default(logger) {
        Err(error) if !logs.is_empty() => Err(Error(format!("cannot log: {error}"))),
        // A host that has a subscriber of its own gets the compilers' events there.
        _ => Ok(()),
    }
}

fn message(event: &Event) -> String {
    let mut text = String::new();
    event.record(&mut |_: &Field, value: &dyn Debug| {
        let gap = if text.is_empty() { "" } else { " " };
        let _cannot_fail = write!(text, "{gap}{value:?}");
    });
    text
}

fn topic(event: &Metadata) -> Option<usize> {
    TOPICS.iter().position(|topic| topic.0 == event.target())
}

impl Subscriber for Logger {
    fn enabled(&self, event: &Metadata) -> bool {
        self.printed.has(event)
            || topic(event)
                .is_some_and(|topic| self.logs.iter().any(|(log, _)| *event.level() <= log.levels[topic]))
    }

    fn event(&self, event: &Event) {
        let Some(topic) = topic(event.metadata()) else { return };
        let level = *event.metadata().level();
        let occasion = Occasion { uptime: self.start.elapsed(), level, tags: TOPICS[topic].1 };
        let message = message(event);
        if self.printed.has(event.metadata()) {
            let line = match event.metadata().target() {
                "jit" => format!("{:7} {message}\n", occasion.uptime.as_millis()),
                _ => format!("{message}\n"),
            };
            let _lost = io::stdout().write_all(line.as_bytes());
        }
        for (log, sink) in self.logs.iter().filter(|(log, _)| level <= log.levels[topic]) {
            let mut line: String =
                log.decorators.iter().map(|part| format!("[{}]", part.text(&occasion))).collect();
            if !line.is_empty() {
                line.push(' ');
            }
            line.push_str(&message);
            if log.folds {
                line = line.replace('\\', "\\\\").replace('\n', "\\n");
            }
            line.push('\n');
            // A full disk or a closed pipe must not stop the program.
            let _lost = sink.lock().map(|mut sink| sink.write_all(line.as_bytes()));
        }
    }

    // Spans are not logged.
    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}

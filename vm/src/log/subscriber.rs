//! Turning `tracing` events into the lines of logs.

use std::fmt::{Debug, Write as _};
use std::io::{self, Write};

use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Event, Metadata, Subscriber};

use super::TOPICS;
use super::decorate::Occasion;
use super::logger::{Logger, OpenLog};

/// What flags ask to have on standard output, with no decorators.
#[derive(Clone, Copy)]
pub struct Printed {
    pub compilations: bool,
    pub graphs: bool,
}

impl Printed {
    pub fn has_any(self) -> bool {
        self.compilations || self.graphs
    }

    fn has(self, event: &Metadata) -> bool {
        match event.target() {
            "jit" => self.compilations,
            "graph" => self.graphs,
            _ => false,
        }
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

impl Subscriber for &'static Logger {
    /// The answer for a topic is not cached, since it may change.
    fn register_callsite(&self, event: &'static Metadata<'static>) -> Interest {
        if topic(event).is_some() { Interest::sometimes() } else { Interest::never() }
    }

    /// With this, an event costs one comparison once logging has ended.
    fn max_level_hint(&self) -> Option<LevelFilter> {
        let highest = self.open_logs().iter().flat_map(|open| open.log.levels).max();
        Some(if self.printed.has_any() { LevelFilter::TRACE } else { highest.unwrap_or(LevelFilter::OFF) })
    }

    fn enabled(&self, event: &Metadata) -> bool {
        self.printed.has(event)
            || topic(event).is_some_and(|topic| {
                self.open_logs().iter().any(|open| *event.level() <= open.log.levels[topic])
            })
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
        for OpenLog { log, sink } in self.open_logs().iter().filter(|open| level <= open.log.levels[topic]) {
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
            let _lost = sink.write(line.as_bytes());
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

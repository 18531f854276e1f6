//! The logs of a running VM, and changes to them.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};
use std::time::Instant;

use bromo_jdk::{LogChange, Verbose, VmLogs};

use super::sink::Sink;
use super::subscriber::Printed;
use super::{Log, Logs, Output, TOPICS, listing};

pub struct Logger {
    pub(super) start: Instant,
    pub(super) printed: Printed,
    /// A change replaces the list, so this lock is never held while a file is opened or written.
    open: RwLock<Arc<[OpenLog]>>,
    /// Held throughout a change.
    changing: Mutex<()>,
    /// Whether this is `tracing`'s subscriber, once it has tried to become it.
    is_subscriber: OnceLock<bool>,
}

pub(super) struct OpenLog {
    pub log: Log,
    pub sink: Arc<Sink>,
}

impl Logger {
    pub(super) fn start(logs: &[Log], printed: Printed) -> Result<&'static Logger, String> {
        let (open, changing, is_subscriber) = Default::default();
        let logger =
            &*Box::leak(Box::new(Logger { start: Instant::now(), printed, open, changing, is_subscriber }));
        if printed.has_any() {
            // A host that has a subscriber of its own gets the compilers' events there.
            logger.subscribe();
        }
        if !logs.is_empty() {
            logger.replace(logs)?;
        }
        Ok(logger)
    }

    pub(super) fn open_logs(&self) -> Arc<[OpenLog]> {
        self.open.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn current(&self) -> Logs {
        Logs { logs: self.open_logs().iter().map(|open| open.log.clone()).collect(), ..Logs::default() }
    }

    fn subscribe(&'static self) -> bool {
        *self.is_subscriber.get_or_init(|| tracing::subscriber::set_global_default(self).is_ok())
    }

    /// An output that is open stays so. One that is left out is closed after its last line.
    fn replace(&'static self, logs: &[Log]) -> Result<(), String> {
        if !logs.is_empty() && !self.subscribe() {
            return Err("cannot log: the host program has a subscriber of its own".into());
        }
        let former = self.open_logs();
        let open = |log: &Log| {
            let sink = match former.iter().find(|open| open.log.output == log.output) {
                None => Arc::new(Sink::open(&log.output, log.rotation)?),
                Some(open) if open.log.rotation == log.rotation => open.sink.clone(),
                Some(_) => return Err("an open output keeps its filecount and filesize".to_owned()),
            };
            Ok(OpenLog { log: log.clone(), sink })
        };
        let logs = logs.iter().map(open).collect::<Result<_, _>>()?;
        *self.open.write().unwrap_or_else(PoisonError::into_inner) = logs;
        tracing::callsite::rebuild_interest_cache();
        Ok(())
    }
}

/// Its first target in [`TOPICS`], and its selections.
fn topic_of(topic: Verbose) -> (&'static str, [&'static str; 2]) {
    match topic {
        Verbose::Gc => ("gc", ["gc=off", "gc"]),
        Verbose::Class => ("class", ["class+load=off,class+unload=off", "class+load,class+unload"]),
        Verbose::Jni => ("jni", ["jni+resolve=off", "jni+resolve=debug"]),
    }
}

impl VmLogs for &'static Logger {
    fn change(&self, afresh: bool, change: Option<LogChange>) -> Result<Vec<String>, String> {
        let _changing = self.changing.lock().unwrap_or_else(PoisonError::into_inner);
        let mut logs = if afresh { Logs::default() } else { self.current() };
        if let Some(change) = change {
            logs.apply(change)?;
        }
        // A standard stream remembers its decorators.
        logs.logs.retain(|log| !log.is_silent() || !matches!(log.output, Output::File(_)));
        self.replace(&logs.logs).map(|()| logs.warnings)
    }

    fn rotate(&self) -> Result<(), String> {
        let outcomes: Vec<_> = self.open_logs().iter().map(|open| open.sink.rotate()).collect();
        outcomes.into_iter().collect()
    }

    fn describe(&self) -> String {
        listing::describe(&self.current())
    }

    fn is_verbose(&self, topic: Verbose) -> bool {
        let index = TOPICS.iter().position(|row| row.0 == topic_of(topic).0).expect("each is a topic");
        let logs = self.open_logs();
        logs.iter().any(|open| open.log.output == Output::Stdout && open.log.levels[index] >= TOPICS[index].2)
    }

    fn set_verbose(&self, topic: Verbose, on: bool) -> Result<(), String> {
        if !on && !self.is_verbose(topic) {
            return Ok(());
        }
        let [turning_off, turning_on] = topic_of(topic).1;
        let selections = if on { turning_on } else { turning_off };
        self.change(false, Some(LogChange { selections, ..LogChange::default() })).map(drop)
    }
}

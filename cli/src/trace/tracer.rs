//! The observer: it starts a recording, hands it the events of all threads in one order, and ends it.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bromo_linker::MethodId;
use bromo_runtime::Thread;
use bromo_runtime::code::Code;
use bromo_runtime::observe::{Event, Observer, Point};
use bromo_runtime::stack::Frame;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashSet;

use super::choice::Choice;
use super::output::Output;
use super::recording::Recording;
use crate::numbers::grouped;

pub struct Tracer {
    choice: &'static Choice,
    /// The methods whose call starts the recording.
    starts: RwLock<FxHashSet<MethodId>>,
    has_started: AtomicBool,
    is_done: AtomicBool,
    has_failed: AtomicBool,
    /// Whoever holds this reaches no safepoint, so others may wait for it as running threads.
    work: Mutex<Option<(Recording, Output)>>,
}

impl Tracer {
    pub fn new(choice: &'static Choice, recording: Recording, output: Output) -> Tracer {
        let (starts, has_started, is_done, has_failed) = Default::default();
        Tracer {
            choice,
            starts,
            has_started,
            is_done,
            has_failed,
            work: Mutex::new(Some((recording, output))),
        }
    }

    /// Writes the trace unless that is done, and says whether there is one.
    pub fn finish(&self) -> bool {
        self.end(&mut self.work.lock(), Ok(()));
        !self.has_failed.load(Relaxed)
    }

    pub fn abandon(&self) {
        if let Some((_, output)) = self.work.lock().take() {
            output.abandon();
        }
    }

    fn end(&self, work: &mut Option<(Recording, Output)>, so_far: io::Result<()>) {
        let Some((Recording { trace, .. }, mut output)) = work.take() else { return };
        self.is_done.store(true, Relaxed);
        let fail = |message: String| {
            self.has_failed.store(true, Relaxed);
            super::say(&message);
        };
        if trace.steps.is_empty() {
            output.abandon();
            return fail(format!(
                "nothing was recorded: {}",
                self.choice.excuse(self.has_started.load(Relaxed))
            ));
        }
        let steps = grouped(trace.steps.len());
        match (so_far.and_then(|()| output.finish(&trace)), output.path()) {
            // The reader has seen enough.
            (Err(error), _) if error.kind() == io::ErrorKind::BrokenPipe => return,
            (Err(error), None) => return fail(format!("cannot write the trace: {error}")),
            (Err(error), Some(path)) => return fail(format!("cannot write {}: {error}", path.display())),
            (Ok(()), Some(path)) => super::say(&format!("wrote {steps} steps to {}", path.display())),
            (Ok(()), None) => {}
        }
        let mut bodies =
            trace.methods.iter().flat_map(|method| &method.body).filter(|body| body.max_locals > 0);
        if bodies.clone().next().is_some() && bodies.all(|body| body.variables.is_empty()) {
            super::say("for the names of locals, compile with `javac -g`");
        }
        if trace.truncated {
            super::say(&format!(
                "recording stopped at its limit of {steps} steps, and the program runs on; see --limit, --from and --only"
            ));
        }
    }
}

impl Observer for Tracer {
    fn observes(&self, _: bromo_runtime::ClassRef, method: bromo_linker::Method) -> bool {
        let is_start = !self.has_started.load(Relaxed) && self.choice.starts_at(method);
        if is_start {
            self.starts.write().insert(method.id());
        }
        is_start || self.choice.traces(method.class())
    }

    fn watches(&self, _: &Code, point: Point, _: u16) -> bool {
        matches!(point, Point::Enter | Point::Step | Point::Call)
    }

    fn notify(&self, t: &Thread, event: Event) {
        if !self.has_started.load(Relaxed) {
            let is_start = |frame: Frame| self.starts.read().contains(&frame.method().linked().id());
            if !matches!(event, Event::Enter) || !t.frames().next().is_some_and(is_start) {
                return;
            }
            self.has_started.store(true, Relaxed);
        }
        let work = &mut *self.work.lock();
        let Some((recording, output)) = work else { return };
        let mut written = Ok(());
        recording.record(t, event, |trace, added| written = output.add(trace, added));
        if recording.trace.truncated || written.is_err() {
            self.end(work, written);
        }
    }

    fn is_done(&self) -> bool {
        self.is_done.load(Relaxed)
    }
}

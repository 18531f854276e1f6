//! Beginning and ending a recording, and moving its events from the store into chunks.
//!
//! The recorder has no thread of its own. A thread that fills its buffer writes what has gathered, and the JDK's
//! periodic thread does so each second.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use bromo_runtime::thread::stop_the_world;
use bromo_runtime::{JResult, Thread};
use parking_lot::MutexGuard;

use super::constants::fields;
use super::format::{Chunk, Metadata, Moment, Segment};
use super::java::writer;
use super::settings::Kind;
use super::store::Destination;
use super::{Recorder, destination, warn};
use crate::natives::lang::activity::{self, Ticks};

/// A recording in memory is kept as about this many epochs, so that the constants of old events go with them.
const EPOCHS_IN_MEMORY: usize = 4;

#[derive(Default)]
pub struct Output {
    /// Where the current chunk is, or the first one will be.
    path: Option<PathBuf>,
    chunk: Option<Chunk>,
    metadata: Metadata,
    /// When the output last changed.
    start: Moment,
    has_failed: bool,
    /// Some constants of this epoch are lost, so its further events are of no use.
    is_spoilt: bool,
    reported_loss: u64,
}

impl Output {
    /// It is later than the start, even if the system's clock has been set back.
    fn now(&self) -> Moment {
        let nanos = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64;
        Moment { nanos: nanos.max(self.start.nanos + 1), ticks: activity::ticks() }
    }

    /// Warns once for each chunk.
    fn check<T>(&mut self, outcome: io::Result<T>) -> Option<T> {
        if let (Err(error), Some(path)) = (&outcome, &self.path)
            && !std::mem::replace(&mut self.has_failed, true)
        {
            warn(format_args!("events are lost, since {} cannot be written: {error}", path.display()));
        }
        outcome.ok()
    }
}

impl Recorder {
    fn output(&self, t: &Thread) -> MutexGuard<'_, Output> {
        t.blocking(|| self.output.lock())
    }

    pub(super) fn set_metadata(&self, t: &Thread, bytes: Vec<u8>) {
        let metadata = &mut self.output(t).metadata;
        *metadata = Metadata { version: metadata.version + 1, bytes };
    }

    pub(super) fn chunk_start(&self, t: &Thread) -> i64 {
        self.output(t).start.nanos
    }

    pub(super) fn mark_chunk_final(&self, t: &Thread) {
        if let Some(chunk) = &mut self.output(t).chunk {
            chunk.is_final = true;
        }
    }

    pub(super) fn begin(&self, t: &Thread) -> JResult<()> {
        let output = &mut *self.output(t);
        if !activity::is_recording() {
            let path = output.path.take();
            self.switch(t, output, path, true)?;
            activity::set_recording(true);
            self.begin_events(t);
        }
        Ok(())
    }

    pub(super) fn end(&self, t: &Thread) -> JResult<()> {
        self.stop_sampling(t);
        let output = &mut *self.output(t);
        activity::set_recording(false);
        self.switch(t, output, None, false)
    }

    /// Finishes the current chunk. With no `path`, the recording goes on in memory.
    pub(super) fn set_path(&self, t: &Thread, path: Option<PathBuf>) -> JResult<()> {
        self.flush_samples(t);
        let output = &mut *self.output(t);
        if !activity::is_recording() {
            output.path = path;
            return Ok(());
        }
        self.report_loss(output);
        self.switch(t, output, path, true)
    }

    fn switch(&self, t: &Thread, output: &mut Output, path: Option<PathBuf>, goes_on: bool) -> JResult<()> {
        let former = self.store.read().destination;
        let next = match path {
            _ if !goes_on => Destination::Nowhere,
            Some(_) => Destination::Disk,
            None => Destination::Memory,
        };
        let (now, mut segments) = self.end_epoch(t, || {
            let mut store = self.store.write();
            store.destination = next;
            let stays = former == Destination::Memory && next == Destination::Memory;
            (output.now(), if stays { Default::default() } else { store.take_earlier() })
        })?;
        t.blocking(|| {
            if former != Destination::Memory {
                for (_, segment) in segments.drain(..).filter(|_| former == Destination::Disk) {
                    self.append(output, &segment, now);
                }
            }
            if let Some(chunk) = output.chunk.take() {
                let outcome = chunk.finish(&output.metadata, now);
                output.check(outcome);
            }
            // What was in memory goes into the new chunk, which then begins as early as that.
            let age: Ticks = segments.front().map_or(0, |(began, _)| now.ticks - began);
            let start = Moment { nanos: now.nanos - age, ticks: now.ticks - age };
            (output.path, output.start, output.has_failed, output.is_spoilt) = (path, now, false, false);
            if let Some(path) = &output.path {
                let chunk = self.open(path, start);
                output.chunk = output.check(chunk);
                for (_, segment) in &segments {
                    self.append(output, segment, now);
                }
            }
        });
        Ok(())
    }

    fn open(&self, path: &Path, start: Moment) -> io::Result<Chunk> {
        Chunk::begin(destination::open_chunk(path)?, start, self.types)
    }

    /// `then` runs while the world is still stopped. The output must be locked.
    fn end_epoch<R>(&self, t: &Thread, mut then: impl FnMut() -> R) -> JResult<R> {
        let strings = writer::StringPool::find(t)?;
        let mut attempts = 0;
        loop {
            attempts += 1;
            let outcome = stop_the_world(t, |world| {
                if writer::should_wait(world, attempts) {
                    return None;
                }
                self.collect_buffers();
                let mut store = self.store.write();
                store.end_epoch(activity::ticks());
                self.epoch.store(store.constants.epoch(), Relaxed);
                drop(store);
                self.restart_writers(t, strings);
                Some(then())
            });
            match outcome {
                Some(result) => return Ok(result),
                None => t.blocking(std::thread::yield_now),
            }
        }
    }

    fn append(&self, output: &mut Output, segment: &Segment, now: Moment) {
        let chunk = output.chunk.as_mut().filter(|_| !output.is_spoilt);
        let outcome = chunk.map(|chunk| chunk.append(segment, now));
        if outcome.and_then(|outcome| output.check(outcome)).is_none() {
            output.is_spoilt = true;
            self.store.write().lost += segment.events_size() as u64;
        }
    }

    /// Begins an epoch within the chunk, in the hope that the disk has room again.
    fn recover(&self, t: &Thread, output: &mut Output) -> JResult<()> {
        for (_, segment) in self.end_epoch(t, || self.store.write().take_earlier())? {
            self.store.write().lost += segment.events_size() as u64;
        }
        output.is_spoilt = false;
        Ok(())
    }

    fn write_pending(&self, output: &mut Output) {
        let segment = self.store.write().take();
        self.append(output, &segment, output.now());
    }

    /// Lets streams see all events so far.
    pub(super) fn flush(&self, t: &Thread) {
        self.flush_samples(t);
        let output = &mut *self.output(t);
        if self.store.read().destination != Destination::Disk {
            return;
        }
        self.report_loss(output);
        self.collect_buffers();
        t.blocking(|| {
            self.write_pending(output);
            let now = output.now();
            if let Some(outcome) = output.chunk.as_mut().map(|chunk| chunk.flush(&output.metadata, now)) {
                output.check(outcome);
            }
        });
    }

    /// Keeps the store small. It waits for another thread's writing only once the memory is full. Says whether the
    /// chunk has just grown too large.
    pub(super) fn relieve(&self, t: &Thread) -> JResult<bool> {
        let memory = self.settings.memory_size.get();
        let due = || {
            let store = self.store.read();
            let least = match store.destination {
                Destination::Nowhere => usize::MAX,
                Destination::Memory => memory / EPOCHS_IN_MEMORY,
                Destination::Disk => self.settings.batch_size.get().min(memory / 4),
            };
            Some((store.destination, store.pending())).filter(|&(_, pending)| pending >= least)
        };
        let Some((_, pending)) = due() else { return Ok(false) };
        let output = if pending < memory / 2 { self.output.try_lock() } else { Some(self.output(t)) };
        let Some(mut output) = output else { return Ok(false) };
        let was_full = self.is_full(&output);
        match due() {
            Some((Destination::Disk, _)) => t.blocking(|| self.write_pending(&mut output)),
            Some(_) => self.end_epoch(t, || {})?,
            None => {}
        }
        Ok(!was_full && self.is_full(&output))
    }

    fn is_full(&self, output: &Output) -> bool {
        output.chunk.as_ref().is_some_and(|chunk| chunk.size() > self.settings.chunk_size.get() as u64)
    }

    /// The JDK asks at least once a second.
    pub(super) fn should_rotate(&self, t: &Thread) -> JResult<bool> {
        self.adapt_sampling(t);
        self.relieve(t)?;
        let output = &mut *self.output(t);
        if output.is_spoilt {
            self.recover(t, output)?;
        }
        Ok(self.is_full(output))
    }

    fn report_loss(&self, output: &mut Output) {
        let total = self.store.read().lost;
        // The event would be lost too.
        if output.is_spoilt {
            return;
        }
        let amount = total - std::mem::replace(&mut output.reported_loss, total);
        if let Some(event) = self.instant(Kind::DataLoss).filter(|_| amount > 0) {
            event.despite_the_limit().commit(&fields!["amount": amount, "total": total]);
        }
    }
}

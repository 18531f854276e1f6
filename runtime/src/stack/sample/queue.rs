//! The samples that signal handlers have taken and nobody has read yet.
//!
//! They are roots: each keeps its thread's object current, and the classes of its frames loaded.

use std::cell::UnsafeCell;
use std::io;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::time::{Duration, Instant};

use super::{Failure, MAX_DEPTH, Registers, SampledFrame, State, Walk, unstopped, walk};
use crate::memory::Reservation;
use crate::object::RawRef;
use crate::thread::Control;
use crate::{Obj, Runtime, Thread};

/// The first free record is used, so that only as many pages are touched as a backlog has needed.
const RECORDS: usize = 1024;

const FREE: u8 = 0;
const WRITING: u8 = 1;
const FULL: u8 = 2;

#[derive(Clone, Copy)]
struct Header {
    thread: RawRef,
    time: Instant,
    weight: Duration,
    walk: Walk,
}

#[repr(C)]
struct Record {
    header: MaybeUninit<Header>,
    frames: [MaybeUninit<SampledFrame>; MAX_DEPTH],
}

pub struct Queue {
    states: Box<[AtomicU8]>,
    records: Reservation,
    lost: AtomicU64,
    reader: Arc<Control>,
    /// Held while samples are read.
    reading: parking_lot::Mutex<()>,
}

/// A sample, for as long as it is being read.
pub struct Taken<'s> {
    /// What `Thread.currentThread()` gave.
    pub thread: Option<Obj<'s>>,
    pub time: Instant,
    /// The processor time that it stands for.
    pub weight: Duration,
    pub state: State,
    pub frames: &'s [SampledFrame],
    pub is_truncated: bool,
}

type Show<'s> = &'s mut dyn FnMut(usize, SampledFrame);

impl Runtime {
    /// Makes the queue at the first call.
    pub fn open_samples(&self) -> io::Result<&Queue> {
        if let Some(queue) = self.samples.get() {
            return Ok(queue);
        }
        let records = Reservation::anywhere(RECORDS * size_of::<Record>())?;
        records.commit(records.start()..records.end())?;
        Ok(self.samples.get_or_init(|| Queue {
            states: (0..RECORDS).map(|_| FREE.into()).collect(),
            records,
            lost: 0.into(),
            reader: Control::new(),
            reading: Default::default(),
        }))
    }

    /// A signal handler may ask.
    pub fn samples(&self) -> Option<&Queue> {
        self.samples.get()
    }
}

impl Queue {
    /// It is woken for each sample.
    pub fn reader(&self) -> &Arc<Control> {
        &self.reader
    }

    /// How many samples could not be walked, or have found no room.
    pub fn lost(&self) -> u64 {
        self.lost.load(Relaxed)
    }

    pub fn has_samples(&self) -> bool {
        self.full().next().is_some()
    }

    fn full(&self) -> impl Iterator<Item = usize> {
        (0..RECORDS).filter(|&index| self.states[index].load(Acquire) == FULL)
    }

    fn record(&self, index: usize) -> &UnsafeCell<Record> {
        // SAFETY: the reservation is committed and has that many records, for which any bits will do.
        unsafe { &*(self.records.start() + index * size_of::<Record>()).as_ptr() }
    }

    /// # Safety
    /// The record must be full, and stay so for as long as the frames are used.
    unsafe fn contents(&self, index: usize) -> (Header, &[SampledFrame]) {
        let record = self.record(index).get();
        // SAFETY: the header and that many frames were written before the record became full.
        unsafe {
            let header = (*record).header.assume_init();
            (header, std::slice::from_raw_parts((&raw const (*record).frames).cast(), header.walk.depth))
        }
    }

    /// Takes a sample that stands for `weight`, unless the thread has no frames.
    ///
    /// # Safety
    /// As for [`walk()`](super::walk()).
    pub unsafe fn take(&self, t: &Thread, registers: &Registers, weight: Duration) {
        let outcome = unstopped(t, registers, |state| {
            // SAFETY: the caller's promise, and the world is not stopped.
            self.fill(t, weight, &|show| unsafe { walk::interrupted(t, registers, state, MAX_DEPTH, show) });
            Ok(())
        });
        match outcome {
            Ok(()) => {}
            Err(Failure::Stopped) => _ = t.owed_sample.fetch_add(weight.as_nanos() as u64, Relaxed),
            Err(_) => _ = self.lost.fetch_add(1, Relaxed),
        }
    }

    /// No collection may be under way, or begin.
    fn fill(&self, t: &Thread, weight: Duration, walk: &dyn Fn(Show) -> Result<Walk, Failure>) {
        let claim = |state: &AtomicU8| {
            state.load(Relaxed) == FREE && state.compare_exchange(FREE, WRITING, Acquire, Relaxed).is_ok()
        };
        let Some(index) = self.states.iter().position(claim) else {
            self.lost.fetch_add(1, Relaxed);
            return;
        };
        // SAFETY: the record has just been claimed.
        let record = unsafe { &mut *self.record(index).get() };
        match walk(&mut |depth, frame| _ = record.frames[depth].write(frame)) {
            Ok(walk) if walk.depth > 0 => {
                let thread = t.current_unchecked();
                record.header.write(Header { thread, time: Instant::now(), weight, walk });
                self.states[index].store(FULL, Release);
                self.reader.wake();
            }
            outcome => {
                self.lost.fetch_add(outcome.is_err().into(), Relaxed);
                self.states[index].store(FREE, Release);
            }
        }
    }

    /// Shows the samples that have been taken so far, oldest first, and frees them.
    pub fn drain(&self, t: &Thread, mut read: impl FnMut(&Thread, &Taken)) {
        let _reading = t.blocking(|| self.reading.lock());
        let mut full = Vec::from_iter(self.full());
        // SAFETY: only the holder of the lock frees a record. This thread runs, so no collection changes the header.
        let contents = |index: usize| unsafe { self.contents(index) };
        full.sort_by_key(|&index| contents(index).0.time);
        for index in full {
            t.scope(|t| {
                let (Header { thread, time, weight, walk }, frames) = contents(index);
                // SAFETY: the collector keeps the reference of a full record current.
                let thread = unsafe { t.handle_unchecked(thread) };
                let Walk { state, is_truncated, .. } = walk;
                read(t, &Taken { thread, time, weight, state, frames, is_truncated });
            });
            self.states[index].store(FREE, Release);
            t.safepoint();
        }
    }

    /// Before a stop: what a thread still owes came too late for the last one, and its frames are gone.
    pub(crate) fn write_off(&self, thread: &Thread) {
        if thread.owed_sample.swap(0, Relaxed) != 0 {
            self.lost.fetch_add(1, Relaxed);
        }
    }

    /// At the end of a stop: takes the sample that a signal has asked for meanwhile.
    ///
    /// # Safety
    /// The world must be stopped.
    pub(crate) unsafe fn settle(&self, thread: &Thread) {
        let owed = Duration::from_nanos(thread.owed_sample.swap(0, Relaxed));
        if !owed.is_zero() {
            let state = if thread.is_in_c() { State::Native } else { State::Vm };
            // SAFETY: the caller's promise.
            self.fill(thread, owed, &|show| unsafe { walk::stopped(thread, state, MAX_DEPTH, show) });
        }
    }

    /// # Safety
    /// The world must be stopped.
    pub(crate) unsafe fn visit_threads(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        for index in self.full() {
            // SAFETY: the record is full, and a reader holds only a copy of its header.
            visit(unsafe { &mut (*self.record(index).get()).header.assume_init_mut().thread });
        }
    }

    /// # Safety
    /// The world must be stopped.
    pub(crate) unsafe fn mark_classes(&self) {
        // SAFETY: no record is freed while the world is stopped.
        for frame in self.full().flat_map(|index| unsafe { self.contents(index) }.1) {
            frame.method().class().shape().mark_in_use();
        }
    }
}

//! The buffers into which Java code writes its events, one for each OS thread, and their `EventWriter`s.
//!
//! The writer knows its buffer by address. It commits an event by moving the buffer's mark, and any thread may take
//! what lies before that. From JDK 21 the VM moves the mark, and refuses an event that was begun in another epoch.
//! On JDK 17 the writer moves it, unless it has been `notified`.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicUsize};

use bromo_runtime::memory::MB;
use bromo_runtime::thread::World;
use bromo_runtime::{Global, JResult, Obj, Thread};
use parking_lot::Mutex;

use crate::bind::known::{Field, known, thread};
use crate::config;
use crate::natives::lang::virtual_thread;
use crate::recorder::state::LOCAL;
use crate::recorder::{Recorder, recorder};

known! {
    writer = "jdk/jfr/internal/event/EventWriter" {
        fields {
            THREAD: i64 = "threadID",
            START: i64 = "startPosition",
            CURRENT: i64 = "currentPosition",
            END: i64 = "maxPosition",
            IS_VALID: bool = "valid",
            IS_EXCLUDED: bool = "excluded",
            /// From JDK 25.
            PINS: bool = "pinVirtualThread",
        }
    }
    writer_17 = "jdk/jfr/internal/EventWriter" {
        fields {
            THREAD: i64 = "threadID",
            START: i64 = "startPosition",
            CURRENT: i64 = "currentPosition",
            END: i64 = "maxPosition",
            IS_VALID: bool = "valid",
            MARK: i64 = "startPositionAddress",
            IS_NOTIFIED: bool = "notified",
        }
    }
    string_pool = "jdk/jfr/internal/StringPool" {
        fields {
            /// It is static. A string of another generation is given to the VM again.
            GENERATION: i16 = "generation",
        }
    }
}

/// The format has no room for the size of a larger event.
const LARGEST_EVENT: usize = 256 * MB;

fn is_17() -> bool {
    config::Release::current() == config::Release::Jdk17
}

struct Buffer {
    /// The address behind the last event that was committed.
    mark: AtomicUsize,
    /// The address behind its memory.
    end: AtomicUsize,
    memory: Mutex<Memory>,
    object: Global,
}

#[derive(Default)]
struct Memory {
    bytes: Box<[AtomicU8]>,
    /// How many of them have gone to the store.
    taken: usize,
}

impl Memory {
    fn address(&self) -> usize {
        self.bytes.as_ptr().expose_provenance()
    }

    fn copy(&self, start: usize, end: usize) -> Vec<u8> {
        self.bytes[start..end].iter().map(|byte| byte.load(Relaxed)).collect()
    }
}

#[derive(Default)]
pub struct Buffers(Mutex<Vec<Arc<Buffer>>>);

/// The current OS thread's.
pub struct Writer {
    buffer: Arc<Buffer>,
    /// That in which its newest event was begun.
    epoch: i32,
}

/// The class that keeps the ids of strings, from JDK 21.
#[derive(Clone, Copy)]
pub struct StringPool<'t>(Option<Obj<'t>>);

impl StringPool<'_> {
    /// The first call runs Java code.
    pub fn find(t: &Thread) -> JResult<StringPool<'_>> {
        Ok(StringPool(if is_17() { None } else { Some(string_pool::CLASS.initialized(t)?.mirror(t)?) }))
    }
}

/// Whether the epoch should not end just now. On JDK 17, a writer that has found itself not notified goes on to commit.
pub fn should_wait(world: &World, attempts: usize) -> bool {
    /// A thread may have been suspended there.
    const MOST_ATTEMPTS: usize = 200;
    is_17()
        && attempts < MOST_ATTEMPTS
        && world
            .threads()
            .flat_map(|thread| thread.frames().take(4))
            .any(|frame| frame.method().name() == "endEvent" && writer_17::CLASS.is(frame.method().class()))
}

impl Recorder {
    /// Gives the offset of the mark.
    fn take_committed(&self, buffer: &Buffer, memory: &mut Memory) -> usize {
        let mark = buffer.mark.load(Acquire) - memory.address();
        if mark > memory.taken {
            let events = memory.copy(memory.taken, mark);
            self.store.write().add(&events, self.settings.memory_size.get());
            memory.taken = mark;
        }
        mark
    }

    pub(in crate::recorder) fn collect_buffers(&self) {
        for buffer in self.buffers.0.lock().iter() {
            self.take_committed(buffer, &mut buffer.memory.lock());
        }
    }

    /// The world is stopped, and an epoch has begun.
    pub(in crate::recorder) fn restart_writers(&self, t: &Thread, strings: StringPool) {
        if let Some(class) = strings.0 {
            return string_pool::GENERATION.set(t, class, self.epoch.load(Relaxed) as i16);
        }
        for buffer in self.buffers.0.lock().iter() {
            t.scope(|t| writer_17::IS_NOTIFIED.set(t, buffer.object.get(t), true));
        }
    }

    pub(in crate::recorder) fn retire_writer(&self) {
        if let Some(Writer { buffer, .. }) = LOCAL.with(|local| local.writer.take()) {
            self.take_committed(&buffer, &mut buffer.memory.lock());
            self.buffers.0.lock().retain(|other| !Arc::ptr_eq(other, &buffer));
        }
    }

    /// Describes the thread, unless that is done.
    #[inline]
    pub(super) fn thread_id(&self, t: &Thread, object: Obj) -> i64 {
        if thread::DESCRIBED_IN.get(t, object) != self.epoch.load(Relaxed) {
            self.store.write().constants.thread(t, object);
        }
        thread::ID.get(t, object)
    }

    /// Empties the current thread's buffer but for the `begun` bytes of an event, and leaves room for `wanted` more.
    fn make_room(&self, t: &Thread, buffer: &Buffer, begun: usize, wanted: usize) {
        let memory = &mut *buffer.memory.lock();
        let mark = self.take_committed(buffer, memory);
        let kept = memory.copy(mark, mark + begun);
        let usual = self.settings.thread_buffer_size.get();
        let size = if begun + wanted <= usual { usual } else { begun + wanted + usual.max(begun / 2) };
        if size != memory.bytes.len() {
            memory.bytes = std::iter::repeat_with(AtomicU8::default).take(size).collect();
        }
        for (place, byte) in memory.bytes.iter().zip(kept) {
            place.store(byte, Relaxed);
        }
        memory.taken = 0;
        buffer.mark.store(memory.address(), Release);
        buffer.end.store(memory.address() + size, Relaxed);

        let positions: [&Field<i64>; 3] = if is_17() {
            [&writer_17::START, &writer_17::CURRENT, &writer_17::END]
        } else {
            [&writer::START, &writer::CURRENT, &writer::END]
        };
        for (field, offset) in positions.into_iter().zip([0, begun, size]) {
            field.set(t, buffer.object.get(t), (memory.address() + offset) as i64);
        }
    }
}

/// `JVM.getEventWriter`, with which each attempt to write an event begins.
pub fn current(t: &Thread) -> Option<Obj<'_>> {
    let recorder = recorder();
    let object = LOCAL.with(|local| {
        let mut writer = local.writer.borrow_mut();
        let writer = writer.as_mut()?;
        writer.epoch = recorder.epoch.load(Relaxed);
        Some(writer.buffer.object.get(t))
    })?;
    let thread = t.current();
    let is_excluded = thread.is_some_and(|thread| thread::IS_EXCLUDED.get(t, thread));
    let id = thread.filter(|_| !is_excluded).map_or(0, |thread| recorder.thread_id(t, thread));
    if is_17() {
        writer_17::THREAD.set(t, object, id);
        if is_excluded {
            // The writer drops the event, and is then valid again.
            writer_17::IS_VALID.set(t, object, false);
        }
    } else {
        writer::THREAD.set(t, object, id);
        writer::IS_EXCLUDED.set(t, object, is_excluded);
        if config::Release::current() >= config::Release::Jdk25 {
            writer::PINS.set(t, object, thread.is_some_and(virtual_thread::is_virtual));
        }
    }
    Some(object)
}

/// `JVM.newEventWriter`.
pub fn new(t: &Thread) -> JResult<Option<Obj<'_>>> {
    let recorder = recorder();
    let object = if is_17() { &writer_17::CLASS } else { &writer::CLASS }.allocate(t)?;
    let memory = Memory::default();
    let mark = memory.address().into();
    let buffer =
        Arc::new(Buffer { mark, end: 0.into(), memory: memory.into(), object: Global::new(t, object) });
    recorder.make_room(t, &buffer, 0, 0);
    if is_17() {
        writer_17::MARK.set(t, object, buffer.mark.as_ptr().expose_provenance() as i64);
        writer_17::IS_VALID.set(t, object, true);
        // The strings that the library remembers may be those of an earlier epoch.
        writer_17::IS_NOTIFIED.set(t, object, true);
    } else {
        writer::IS_VALID.set(t, object, true);
    }
    recorder.retire_writer();
    recorder.buffers.0.lock().push(buffer.clone());
    LOCAL.with(|local| local.writer.replace(Some(Writer { buffer, epoch: 0 })));
    Ok(current(t))
}

/// `JVM.commit`. To have the event written again, it gives the position at which that began.
pub fn commit(_: &Thread, end: i64) -> i64 {
    LOCAL.with(|local| {
        let writer = local.writer.borrow();
        // An agent's code in the writer could make a virtual thread change its carrier, and so its buffer.
        let holds_event = |writer: &&Writer| {
            (writer.buffer.mark.load(Relaxed)..=writer.buffer.end.load(Relaxed)).contains(&(end as usize))
        };
        let Some(writer) = writer.as_ref().filter(holds_event) else { return end };
        if writer.epoch != recorder().epoch.load(Relaxed) {
            return writer.buffer.mark.load(Relaxed) as i64;
        }
        writer.buffer.mark.store(end as usize, Release);
        end
    })
}

/// `JVM.flush`, for a writer whose buffer is full.
pub fn flush(t: &Thread, object: Obj, begun: i32, wanted: i32) -> JResult<()> {
    let (recorder, begun, wanted) = (recorder(), begun as u32 as usize, wanted as u32 as usize);
    let buffer = LOCAL.with(|local| local.writer.borrow().as_ref().map(|writer| writer.buffer.clone()));
    match buffer.filter(|buffer| buffer.object.get(t) == object && begun + wanted <= LARGEST_EVENT) {
        Some(buffer) => recorder.make_room(t, &buffer, begun, wanted),
        None => {
            if is_17() { &writer_17::IS_VALID } else { &writer::IS_VALID }.set(t, object, false);
            recorder.store.write().lost += (begun + wanted) as u64;
        }
    }
    if recorder.relieve(t)? {
        super::ask_for_rotation(t)?;
    }
    Ok(())
}

/// The result says that the writer need not flush again at the end of the event.
pub fn flush_17(t: &Thread, object: Obj, begun: i32, wanted: i32) -> JResult<bool> {
    flush(t, object, begun, wanted).map(|()| false)
}

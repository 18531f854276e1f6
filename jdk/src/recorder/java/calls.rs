//! The natives that only pass a call on, or answer at once.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bromo_runtime::{ClassRef, Exception, JResult, Obj, Thread, throw};

use super::{registration, writer};
use crate::bind::known::thread;
use crate::bind::{Ignored, text, unsupported};
use crate::config::{Release, config};
use crate::natives::lang::activity;
use crate::recorder::format::Types;
use crate::recorder::settings::Kind;
use crate::recorder::state::STATE;
use crate::recorder::traces::Exclusion;
use crate::recorder::{Recorder, destination, options, recorder, warn};
use crate::sharing::ahead;

pub fn yes(_: &Thread) -> bool {
    true
}

pub fn ignore_number(_: &Thread, _: i64) {}

pub fn ignore_switch(_: &Thread, _: bool) {}

pub fn prepare(t: &Thread) -> JResult<()> {
    let types = Types::read(&config().image, Release::current());
    let types = types.ok_or_else(|| unsupported(t, "the metadata of this JDK's flight recorder"))?;
    activity::set_listener(STATE.recorder.get_or_init(|| Recorder::new(t.runtime(), types)));
    Ok(())
}

pub fn create(t: &Thread, should_fail: bool) -> JResult<bool> {
    let refuse = |why: &str| throw::named(t, "java/lang/IllegalStateException", Some(why), None);
    if should_fail {
        return Err(refuse("Unable to start Jfr"));
    }
    options::apply(t)?.map_err(|why| refuse(&why))?;
    // The plan for the next start must not name the constants of classes that are then instrumented.
    ahead::end();
    destination::guard(t)?;
    writer::StringPool::find(t)?;
    registration::set_has_recorder(true);
    Ok(true)
}

pub fn destroy(_: &Thread) -> bool {
    registration::set_has_recorder(false)
}

pub fn begin_recording(t: &Thread) -> JResult<()> {
    recorder().begin(t)
}

pub fn is_recording(_: &Thread) -> bool {
    activity::is_recording()
}

pub fn end_recording(t: &Thread) -> JResult<()> {
    recorder().end(t)
}

pub fn set_repository(t: &Thread, path: Obj) -> JResult<()> {
    let path = text::to_string(t, path);
    t.blocking(|| destination::claim_repository(Path::new(&path)))
        .map_err(|error| throw::named(t, "java/io/IOException", Some(&error.to_string()), None))
}

pub fn set_output(t: &Thread, path: Option<Obj>) -> JResult<()> {
    recorder().set_path(t, path.map(|path| PathBuf::from(text::to_string(t, path))))
}

pub fn store_metadata(t: &Thread, bytes: Obj) {
    recorder().set_metadata(t, bytes.to_vec());
}

pub fn flush(t: &Thread) {
    recorder().flush(t);
}

pub fn should_rotate(t: &Thread) -> JResult<bool> {
    recorder().should_rotate(t)
}

pub fn mark_chunk_final(t: &Thread) {
    recorder().mark_chunk_final(t);
}

pub fn chunk_start(t: &Thread) -> i64 {
    recorder().chunk_start(t)
}

pub fn set_dump_path(_: &Thread, path: Option<Obj>) {
    if path.is_some() {
        warn("dumppath has no effect: after a crash, the chunks are in the repository");
    }
}

pub fn dump_path(t: &Thread) -> JResult<Obj<'_>> {
    text::new_string(t, "")
}

pub fn set_chunk_size(_: &Thread, size: i64) {
    recorder().settings.chunk_size.set(size);
}

pub fn set_memory_size(_: &Thread, size: i64) {
    recorder().settings.memory_size.set(size);
}

pub fn set_batch_size(_: &Thread, size: i64) {
    recorder().settings.batch_size.set(size);
}

pub fn set_thread_buffer_size(_: &Thread, size: i64) {
    recorder().settings.thread_buffer_size.set(size);
}

pub fn set_stack_depth(_: &Thread, depth: i32) {
    recorder().settings.stack_depth.set(depth.into());
}

pub fn set_compressed_integers(t: &Thread, is_on: bool) -> JResult<()> {
    if is_on { Ok(()) } else { Err(unsupported(t, "recordings without compressed integers")) }
}

pub fn set_sample_threads(t: &Thread, is_on: bool) {
    recorder().allow_sampling(t, is_on);
}

pub fn set_enabled(t: &Thread, id: i64, is_on: bool) {
    let Some(setting) = recorder().settings.with_id(id) else { return };
    setting.is_enabled.store(is_on, Relaxed);
    if setting.kind == Kind::ObjectAllocationSample {
        recorder().adapt_sampling(t);
    }
}

pub fn set_has_trace(_: &Thread, id: i64, is_on: bool) {
    if let Some(setting) = recorder().settings.with_id(id) {
        setting.has_trace.store(is_on, Relaxed);
    }
}

pub fn set_threshold(_: &Thread, id: i64, ticks: i64) -> bool {
    recorder().settings.with_id(id).map(|setting| setting.threshold.store(ticks, Relaxed)).is_some()
}

/// At most `count` events in so many milliseconds. A negative count is no limit.
pub fn set_throttle(t: &Thread, id: i64, count: i64, millis: i64) -> bool {
    let is_known = recorder().settings.with_id(id).is_some_and(|it| it.kind == Kind::ObjectAllocationSample);
    if is_known {
        let per_second = (count >= 0).then(|| count as f64 * 1e3 / millis.max(1) as f64);
        recorder().throttle_allocation_samples(t, per_second);
    }
    is_known
}

/// Zero ends the sampling.
pub fn set_sampling_period(t: &Thread, id: i64, millis: i64) {
    if let Some(setting) = recorder().settings.with_id(id) {
        setting.is_enabled.store(millis > 0, Relaxed);
        recorder().set_sampling_period(t, setting.kind, Duration::from_millis(millis.max(0) as u64));
    }
}

pub fn emit_periodic(t: &Thread, id: i64, time: i64, _occasion: i64) -> JResult<bool> {
    let Some(setting) = recorder().settings.with_id(id) else { return Ok(false) };
    recorder().emit_periodic(t, setting.kind, time).map(|()| true)
}

pub fn count_loss(_: &Thread, bytes: i64) {
    recorder().store.write().lost += bytes.max(0) as u64;
}

pub fn refuse_cutoff(_: &Thread, _id: i64, _ticks: i64) -> bool {
    false
}

pub fn ignore_setting(_: &Thread, _id: i64, _value: i64) {}

/// The default settings ask for these at each dump, but with no time to search for the roots.
pub fn emit_old_objects(_: &Thread, search_time: i64, _all: bool, _depth_first: bool) {
    if search_time > 0 {
        warn("Bromo does not record jdk.OldObjectSample or paths to roots: take a heap dump");
    }
}

pub fn set_cpu_rate(t: &Thread, per_second: f64) {
    set_cpu_period(t, (per_second > 0.0).into());
}

pub fn set_cpu_period(_: &Thread, nanos: i64) {
    if nanos > 0 {
        warn("Bromo does not record jdk.CPUTimeSample: its jdk.ExecutionSample follows processor time");
    }
}

pub fn set_method_filters<'t>(
    _: &'t Thread,
    classes: Obj,
    _: Ignored,
    _: Ignored,
    _: Ignored,
) -> Option<Obj<'t>> {
    if classes.length() > 0 {
        warn("Bromo does not record jdk.MethodTrace or jdk.MethodTiming: use `bromo trace`");
    }
    None
}

pub fn no_traced_methods(_: &Thread) -> Option<Obj<'_>> {
    None
}

pub fn type_id(_: &Thread, class: ClassRef) -> i64 {
    recorder().store.write().constants.class_id(class) as i64
}

pub fn type_id_by_name(t: &Thread, name: Obj) -> i64 {
    recorder().types.find(&text::to_string(t, name)).map_or(-1, |found| found.id.0 as i64)
}

pub fn class_id(_: &Thread, class: ClassRef) -> i64 {
    let store = &recorder().store;
    let known = store.read().constants.known_class(class);
    known.unwrap_or_else(|| store.write().constants.class(class)) as i64
}

pub fn thread_id(t: &Thread, thread: Obj) -> i64 {
    recorder().thread_id(t, thread)
}

pub fn trace_id(t: &Thread, skipped: i32) -> i64 {
    filtered_trace_id(t, skipped, -1)
}

pub fn filtered_trace_id(t: &Thread, skipped: i32, filter: i64) -> i64 {
    let recorder = recorder();
    recorder.trace_id(&recorder.trace(t, skipped.max(0) as usize, (filter >= 0).then_some(filter))) as i64
}

pub fn add_filter(t: &Thread, classes: Obj, methods: Obj) -> JResult<i64> {
    if classes.length() != methods.length() {
        return Err(throw::new(t, Exception::IllegalArgument, "a filter needs a method for each class"));
    }
    let name = |names: Obj, index| names.ref_element(t, index).map(|name| text::to_mutf8(t, name));
    let exclusion = |index| Exclusion { class: name(classes, index), method: name(methods, index) };
    Ok(recorder().filters.add((0..classes.length()).map(exclusion).collect()))
}

pub fn remove_filter(_: &Thread, id: i64) {
    recorder().filters.remove(id);
}

pub fn add_string(t: &Thread, id: i64, string: Obj) -> bool {
    let units = text::to_utf16(t, string);
    recorder().store.write().constants.add_string(id as u64, &units);
    true
}

pub fn exclude(t: &Thread, thread: Obj) {
    thread::IS_EXCLUDED.set(t, thread, true);
}

pub fn include(t: &Thread, thread: Obj) {
    thread::IS_EXCLUDED.set(t, thread, false);
}

pub fn is_excluded(t: &Thread, thread: Obj) -> bool {
    thread::IS_EXCLUDED.get(t, thread)
}

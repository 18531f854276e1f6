//! `System`, `Runtime`, and what the class library asks about the VM and its machine.

#![expect(unsafe_code)]

use std::time::{Duration, Instant, SystemTime};

use bromo_runtime::heap::{Cause, HeapUsage, Kind};
use bromo_runtime::object::copy_array;
use bromo_runtime::{JResult, Obj, Thread, gc};

use super::activity::{self, Activity};
use super::properties;
use crate::bind::env::Env;
use crate::bind::known::{string, system};
use crate::bind::{Ignored, Natives, natives, nothing_to_register, text};
use crate::config::{LateAgents, config};

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/System" {
        static "registerNatives" "()V" => nothing_to_register;
        static "setIn0" "(Ljava/io/InputStream;)V" => set_in;
        static "setOut0" "(Ljava/io/PrintStream;)V" => set_out;
        static "setErr0" "(Ljava/io/PrintStream;)V" => set_err;
        static "currentTimeMillis" "()J" => current_time_millis as JVM_CurrentTimeMillis;
        static "nanoTime" "()J" => nano_time as JVM_NanoTime;
        static "arraycopy" "(Ljava/lang/Object;ILjava/lang/Object;II)V" => array_copy as JVM_ArrayCopy;
    }
    class "java/lang/Runtime" {
        "availableProcessors" "()I" => available_processors;
    }
    class "jdk/internal/misc/VM" {
        static "initialize" "()V" => nothing_to_register;
        static "getNanoTimeAdjustment" "(J)J" => nanos_since as JVM_GetNanoTimeAdjustment;
        static "getRuntimeArguments" "()[Ljava/lang/String;" => vm_arguments;
    }
    class "jdk/internal/util/SystemProps$Raw" {
        static "vmProperties" "()[Ljava/lang/String;" => properties;
    }
    class "jdk/internal/misc/PreviewFeatures" {
        static "isPreviewEnabled" "()Z" => is_preview_enabled;
    }
    export JVM_GetVmArguments => vm_arguments;
    export JVM_GetTemporaryDirectory => temporary_directory;
    export JVM_GetProperties => properties;
    raw JVM_ActiveProcessorCount => processor_count;
    raw JVM_IsUseContainerSupport => follows_container_limits;
    raw JVM_IsContainerized => is_contained;
    raw JVM_IsStaticallyLinked => no;
    raw JVM_IsContinuationsSupported => has_continuations;
    raw JVM_PrintWarningAtDynamicAgentLoad => warns_of_late_agents;
    raw JVM_FreeMemory => free_memory;
    raw JVM_TotalMemory => total_memory;
    raw JVM_MaxMemory => max_memory;
    raw JVM_GC => collect;
    raw JVM_MaxObjectInspectionAge => millis_since_marking;
};

fn set_in(t: &Thread, stream: Option<Obj>) -> JResult<()> {
    system::IN.set(t, stream)
}

fn set_out(t: &Thread, stream: Option<Obj>) -> JResult<()> {
    system::OUT.set(t, stream)
}

fn set_err(t: &Thread, stream: Option<Obj>) -> JResult<()> {
    system::ERR.set(t, stream)
}

fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

pub fn current_time_millis(_: &Thread) -> i64 {
    since_epoch().as_millis() as i64
}

pub fn nano_time(_: &Thread) -> i64 {
    monotonic_nanos()
}

#[inline]
pub fn monotonic_nanos() -> i64 {
    clock_nanos(libc::CLOCK_MONOTONIC)
}

#[inline]
pub fn clock_nanos(clock: libc::clockid_t) -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only fills in `time`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// The nanoseconds from the given second of the epoch until now, or -1 if that is 2³² seconds or more away.
fn nanos_since(_: &Thread, second: i64) -> i64 {
    let now = since_epoch();
    let seconds =
        (now.as_secs() as i64).checked_sub(second).filter(|seconds| seconds.unsigned_abs() < 1 << 32);
    seconds.map_or(-1, |seconds| seconds * 1_000_000_000 + i64::from(now.subsec_nanos()))
}

fn array_copy(
    t: &Thread,
    from: Option<Obj>,
    start: i32,
    to: Option<Obj>,
    at: i32,
    count: i32,
) -> JResult<()> {
    copy_array(t, (from, start), (to, at), count)
}

pub extern "C" fn processor_count() -> i32 {
    crate::os::machine::processors().get() as i32
}

extern "C" fn follows_container_limits() -> bool {
    !config().settings.ignore_container
}

extern "C" fn is_contained() -> bool {
    config().settings.is_contained
}

extern "C" fn warns_of_late_agents() -> bool {
    config().settings.late_agents == LateAgents::Warn
}

extern "C" fn has_continuations() -> bool {
    !config().settings.disable_continuations
}

extern "C" fn no() -> bool {
    false
}

fn is_preview_enabled(t: &Thread) -> bool {
    t.runtime().linker().settings().enable_preview
}

fn available_processors(_: &Thread, _: Ignored) -> i32 {
    processor_count()
}

/// For the functions to which C code passes no `JNIEnv`.
fn in_vm<R>(work: impl FnOnce(&Thread) -> R) -> R {
    // SAFETY: the JDK's libraries call these only from native methods.
    unsafe { Env::current().in_vm(work) }
}

fn heap_usage() -> HeapUsage {
    in_vm(|t| t.runtime().heap().usage())
}

extern "C" fn free_memory() -> usize {
    let usage = heap_usage();
    usage.capacity.saturating_sub(usage.used)
}

extern "C" fn total_memory() -> usize {
    heap_usage().capacity
}

extern "C" fn max_memory() -> usize {
    heap_usage().max
}

extern "C" fn collect() {
    if !config().settings.disable_explicit_gc {
        in_vm(|t| {
            let began = activity::begin();
            let is_concurrent = gc::collect_all(t, Cause::Program, config().settings.concurrent_explicit_gc);
            activity::end(t, began, Activity::Collect { is_concurrent });
        });
    }
}

/// RMI asks for a collection when this grows too large. A cycle may keep what dies after its start.
extern "C" fn millis_since_marking() -> i64 {
    let [full, cycle] =
        in_vm(|t| [Kind::Full, Kind::Cycle].map(|kind| t.runtime().heap().last_collection(kind)));
    let last = full.map(|full| full.end).max(cycle.map(|cycle| cycle.start));
    let uptime_at = |time| config().start.uptime_at(time).as_millis() as i64;
    uptime_at(Instant::now()) - last.map_or(0, uptime_at)
}

fn vm_arguments(t: &Thread) -> JResult<Obj<'_>> {
    string::CLASS.array_of(t, &config().settings.arguments, |t, argument| text::new_string(t, argument))
}

/// Names and values in turn. Of two with the same name, the later counts.
fn properties(t: &Thread) -> JResult<Obj<'_>> {
    let texts: Vec<String> = properties::all().into_iter().flat_map(<[String; 2]>::from).collect();
    string::CLASS.array_of(t, texts, |t, text| text::new_string(t, &text))
}

/// Where tools look for the files of running VMs, whatever `java.io.tmpdir` says.
fn temporary_directory(t: &Thread) -> JResult<Obj<'_>> {
    text::new_string(t, "/tmp")
}

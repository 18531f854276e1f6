//! The flags that Bromo acts on. Those whose defaults depend on the machine get them in `assemble`.

use std::num::NonZeroU32;
use std::time::Duration;

use bromo_jdk::{CrashReport, LateAgents, LinkageNotes, OptionValue as Value};
use bromo_runtime::memory::{GB, KB, MB};

use super::Effect::{Adjusts, IsAsked, Sets, Tries};
use super::Kind::{Bool, Double, Int, Intx, List, Size, Text, Uint, Uint64, Uintx};
use super::{Row, row};
use crate::flags::{Outcome, Refusal};
use crate::{Mode, Options};

const LEAST_CODE_CACHE: usize = 64 * KB;
const MOST: i32 = i32::MAX;
/// A longer goal for pauses would change nothing.
const LONGEST_GOAL: Duration = Duration::from_secs(1000);

#[rustfmt::skip]
pub static WORKING: &[Row] = &[
    // Memory and processors.
    row(Size, "MaxHeapSize", Sets(|o, v| o.max_heap = chosen(v))),
    row(Size, "InitialHeapSize", Sets(|o, v| o.unstable.heap.initial = chosen(v))),
    row(Size, "MinHeapSize", Sets(|o, v| o.unstable.heap.initial = o.unstable.heap.initial.max(chosen(v)))),
    row(Intx, "ThreadStackSize=1024", Sets(|o, v| o.stack_size = chosen(v).map(|size| size * KB))).within(0, MOST),
    row(Uint64, "MaxRAM", Sets(|o, v| o.unstable.heap.memory = chosen(v))),
    row(Double, "MaxRAMPercentage=25", Sets(|o, v| o.unstable.heap.max_percentage = Some(v.real()))).within(0, 100),
    row(Double, "MinRAMPercentage=50", Sets(|o, v| o.unstable.heap.min_percentage = Some(v.real()))).within(0, 100),
    row(Double, "InitialRAMPercentage", Sets(|o, v| o.unstable.heap.initial_percentage = Some(v.real())))
        .within(0, 100),
    row(Uintx, "MaxRAMFraction=4", Sets(|o, v| {
        o.unstable.heap.max_percentage = Some(share(o, "MaxRAMPercentage", v));
    })).within(1, MOST),
    row(Uintx, "MinRAMFraction=2", Sets(|o, v| {
        o.unstable.heap.min_percentage = Some(share(o, "MinRAMPercentage", v));
    })).within(1, MOST),
    row(Uintx, "InitialRAMFraction", Sets(|o, v| {
        o.unstable.heap.initial_percentage = Some(share(o, "InitialRAMPercentage", v));
    })).within(1, MOST),
    row(Uint64, "MaxDirectMemorySize", IsAsked),
    row(Size, "MaxMetaspaceSize=18446744073709551615", Sets(|o, v| o.unstable.max_metaspace = Some(v.count()))),
    row(Size, "CompressedClassSpaceSize", Sets(|o, v| o.unstable.class_space = Some(v.count().clamp(MB, GB)))),
    row(Intx, "SoftRefLRUPolicyMSPerMB=1000", Sets(|o, v| o.unstable.soft_life_per_mb = Some(millis(v)))),
    row(Int, "ActiveProcessorCount=-1", Sets(|o, v| o.unstable.jdk.processors = positive(v))),
    row(Uint, "ParallelGCThreads", Sets(|o, v| o.unstable.collector_threads = threads(v))),
    row(Uint, "ConcGCThreads", Sets(|o, v| o.unstable.marking_threads = threads(v))),
    row(Uintx, "MaxGCPauseMillis=10", Sets(|o, v| o.unstable.pause_goal = Some(millis(v).min(LONGEST_GOAL))))
        .within(1, MOST),
    row(Bool, "UseContainerSupport=true", Sets(|o, v| o.unstable.jdk.ignore_container = !v.is_on())),
    row(Bool, "DisableExplicitGC", Sets(|o, v| o.unstable.jdk.disable_explicit_gc = v.is_on())),
    row(Bool, "ExplicitGCInvokesConcurrent", Sets(|o, v| o.unstable.jdk.concurrent_explicit_gc = Some(v.is_on()))),

    // Running out of memory.
    row(Bool, "ExitOnOutOfMemoryError CrashOnOutOfMemoryError", IsAsked),
    row(List, "OnOutOfMemoryError", Sets(|o, v| o.unstable.jdk.on_exhaustion.commands = v.text().into())),
    row(Bool, "HeapDumpOnOutOfMemoryError", Adjusts(|a, v| a.heap_dump.is_on = v.is_on())),
    row(Text, "HeapDumpPath", Adjusts(|a, v| a.heap_dump.path = v.text().into())),
    row(Intx, "HeapDumpGzipLevel", Adjusts(|a, v| a.heap_dump.gzip_level = positive(v))).within(0, 9),

    // The flight recorder.
    row(Text, "StartFlightRecording", Sets(|o, v| o.unstable.jdk.recordings.push(v.text().into()))),
    row(Text, "FlightRecorderOptions", Sets(|o, v| o.unstable.jdk.recorder_options = v.text().into())),

    // The process.
    row(List, "OnError", Sets(|o, v| o.unstable.jdk.process.on_crash.commands = text(v).into_iter().collect())),
    row(Text, "ErrorFile", Sets(|o, v| o.unstable.jdk.process.on_crash.file = text(v))),
    row(Bool, "ErrorFileToStdout", Sets(|o, v| report_to(o, CrashReport::Stdout, v))),
    row(Bool, "ErrorFileToStderr", Sets(|o, v| report_to(o, CrashReport::Stderr, v))),
    row(Bool, "SuppressFatalErrorMessage", Sets(|o, v| report_to(o, CrashReport::Nowhere, v))),
    row(Bool, "CreateCoredumpOnCrash=true", Sets(|o, v| {
        o.unstable.jdk.process.on_crash.disable_core_dump = !v.is_on();
    })),
    row(Bool, "MaxFDLimit=true", Sets(|o, v| o.unstable.jdk.process.keep_file_limit = !v.is_on())),
    row(Bool, "UseSignalChaining=true", Sets(|o, v| o.unstable.jdk.process.disable_signal_chaining = !v.is_on())),
    row(Bool, "ReduceSignalUsage", Sets(|o, v| o.unstable.jdk.reduce_signal_usage = v.is_on())),
    row(Bool, "StartAttachListener", Sets(|o, v| o.unstable.jdk.process.listen_from_start = v.is_on())),
    row(Bool, "DisableAttachMechanism", Sets(|o, v| o.unstable.jdk.disable_attach = v.is_on())),
    row(Bool, "EnableDynamicAgentLoading=true", Sets(|o, v| {
        o.unstable.jdk.late_agents = if v.is_on() { LateAgents::Allow } else { LateAgents::Refuse };
    })),
    row(Bool, "AllowEnhancedClassRedefinition", Sets(|o, v| o.unstable.jdk.enhanced_redefinition = v.is_on())),
    row(Bool, "AllowRedefinitionToAddDeleteMethods", Sets(|o, v| {
        o.unstable.jdk.redefinition_adds_and_deletes_methods = v.is_on();
    })),

    // Counters for tools.
    row(Bool, "UsePerfData=true", Sets(|o, v| o.unstable.jdk.counters.is_on = v.is_on())),
    row(Bool, "PerfDisableSharedMem", Sets(|o, v| o.unstable.jdk.counters.is_shared = !v.is_on())),
    row(Int, "PerfDataMemorySize=32768", Sets(|o, v| o.unstable.jdk.counters.size = v.count())).within(128, 2 << 20),
    row(Intx, "PerfMaxStringConstLength=1024", Sets(|o, v| o.unstable.jdk.counters.longest_text = v.count()))
        .within(32, 32 << 10),
    row(Intx, "PerfDataSamplingInterval=50", Sets(|o, v| o.unstable.jdk.counters.interval = millis(v))).within(1, MOST),

    // Classes and exceptions.
    row(Bool, "BytecodeVerificationRemote=true", Sets(|o, v| o.unstable.skip_verification = !v.is_on())),
    row(Bool, "BytecodeVerificationLocal", Sets(|o, v| o.unstable.jdk.verify_boot_classes = v.is_on())),
    row(Intx, "AutoBoxCacheMax=127", Sets(|o, v| o.set("java.lang.Integer.IntegerCache.high", &v.to_string())))
        .within(0, MOST),
    row(Intx, "MaxJavaStackTraceDepth=1024", Sets(|o, v| {
        o.unstable.jdk.traces.depth = chosen(v).unwrap_or(usize::MAX);
    })).within(0, MOST),
    row(Bool, "StackTraceInThrowable=true", Sets(|o, v| o.unstable.jdk.traces.in_throwables = v.is_on())),
    row(Bool, "ShowCodeDetailsInExceptionMessages=true", Adjusts(|a, v| a.plain_null_messages = !v.is_on())),
    row(Text, "LinkageNotes=uncaught", Tries(linkage_notes)),

    // Compilers.
    row(Bool, "UseCompiler=true", Sets(|o, v| leave_out(o, Mode::Interpreted, v))),
    row(Bool, "UseInterpreter=true", Sets(|o, v| leave_out(o, Mode::Compiled, v))),
    row(Intx, "TieredStopAtLevel=4", IsAsked).within(0, 4),
    row(Bool, "BackgroundCompilation=true", Sets(|o, v| o.unstable.jit.foreground = !v.is_on())),
    row(Intx, "CompileThreshold=10000", Sets(|o, v| o.unstable.jit.threshold = v.count().max(1) as u32))
        .within(0, MOST),
    row(Uintx, "ReservedCodeCacheSize=240m", Sets(|o, v| {
        o.unstable.jit.cache_size = v.count().clamp(LEAST_CODE_CACHE, 2 * GB - 1);
    })),
    row(Uint, "ColdCodeAge=120000", Sets(|o, v| o.unstable.jit.cold_age = millis(v))).within(1, MOST),
    row(List, "CompileCommand CompileOnly", IsAsked),
    row(Text, "CompileCommandFile", IsAsked),
    row(Bool, "UseIntrinsics=true", Sets(|o, v| o.unstable.jdk.disable_intrinsics = !v.is_on())),
    row(Bool, "VMContinuations=true", Sets(|o, v| o.unstable.jdk.disable_continuations = !v.is_on())),
    row(Bool, "ImplicitNullChecks=true", Sets(|o, v| o.unstable.explicit_null_checks = !v.is_on())),

    // Printing.
    row(Bool, "PrintFlagsFinal PrintFlagsInitial PrintCommandLineFlags PrintVMOptions PrintWarnings=true \
        IgnoreUnrecognizedVMOptions PrintGC PrintGCDetails", IsAsked),
    row(Bool, "PrintClassHistogram PrintConcurrentLocks PrintExtendedThreadInfo", IsAsked),
    row(Bool, "PrintCompilation", Sets(|o, v| o.unstable.logs.prints_compilations = v.is_on())),
    row(Text, "PrintIR", Sets(|o, v| {
o.unstable.jit.print_ir = Some(v.text().into());
o.unstable.logs.prints_graphs = true;
})),
    row(Bool, "DumpPerfMapAtExit", Sets(|o, v| o.unstable.jit.perf_map = v.is_on())),

    // Testing the VM.
    row(Bool, "VerifyCompilation", Sets(|o, v| o.unstable.jit.verify = v.is_on())),
    row(Bool, "VerifyAssumptions", Sets(|o, v| o.unstable.jit.verify_assumptions = v.is_on())),
    row(Bool, "VerifyReferenceMaps", Sets(|o, v| o.unstable.verify_reference_maps = v.is_on())),
    row(Bool, "VerifyBeforeGC", Sets(|o, v| o.unstable.heap_verification.before = v.is_on())),
    row(Bool, "VerifyAfterGC", Sets(|o, v| o.unstable.heap_verification.after = v.is_on())),
    row(Uint, "GCStress", Sets(|o, v| o.unstable.gc_stress = positive(v))).within(1, MOST),
    row(Bool, "ConcurrentGCStress", Sets(|o, v| o.unstable.concurrent_gc_stress = v.is_on())),
    row(Uint, "DeoptStress", Sets(|o, v| o.unstable.jit.deopt_stress = positive(v))).within(1, MOST),
];

/// Zero leaves the choice to the VM.
fn chosen(value: &Value) -> Option<usize> {
    Some(value.count()).filter(|&size| size != 0)
}

fn positive(value: &Value) -> Option<NonZeroU32> {
    NonZeroU32::new(value.count() as u32)
}

fn threads(value: &Value) -> Option<NonZeroU32> {
    NonZeroU32::new(value.count().min(256) as u32)
}

/// One part in so many, as a percentage, unless the newer flag has given that.
fn share(options: &Options, newer: &str, parts: &Value) -> f64 {
    options.unstable.values.given(newer).map_or(100.0 / parts.real(), |(percentage, _)| percentage.real())
}

fn millis(value: &Value) -> Duration {
    Duration::from_millis(value.count().min(MOST as usize) as u64)
}

fn text(value: &Value) -> Option<String> {
    Some(value.text()).filter(|text| !text.is_empty()).map(String::from)
}

/// For switches that each stand for one choice: turning one off undoes only its own.
fn choose<T: PartialEq>(place: &mut T, choice: T, usual: T, is_chosen: bool) {
    if is_chosen {
        *place = choice;
    } else if *place == choice {
        *place = usual;
    }
}

fn report_to(options: &mut Options, report: CrashReport, value: &Value) {
    choose(&mut options.unstable.jdk.process.on_crash.report, report, CrashReport::File, value.is_on());
}

/// `rest` is the mode that is left without the engine that the switch stands for.
fn leave_out(options: &mut Options, rest: Mode, value: &Value) {
    choose(&mut options.mode, rest, Mode::Mixed, !value.is_on());
}

fn linkage_notes(options: &mut Options, value: &Value) -> Outcome {
    options.unstable.jdk.linkage_notes = match value.text() {
        "none" => LinkageNotes::None,
        "uncaught" => LinkageNotes::Uncaught,
        "all" => LinkageNotes::All,
        _ => return Err(Refusal::Needs("none, uncaught or all")),
    };
    Ok(())
}

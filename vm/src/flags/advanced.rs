//! `-XX:+Name`, `-XX:-Name` and `-XX:Name=value`.

use std::num::NonZeroU32;
use std::time::Duration;

use bromo_jdk::{CrashReport, Ending, LateAgents, LinkageNotes};
use bromo_runtime::memory::{GB, KB};

use super::{Outcome, Refusal, ignored, size};
use crate::{Mode, Options};

const LEAST_CODE_CACHE: usize = 64 * KB;

impl Options {
    pub(super) fn apply_advanced(&mut self, flag: &str) -> Outcome {
        match flag.split_at_checked(1) {
            _ if flag.starts_with("StartFlightRecording") => Err(Refusal::Unsupported("flight recording")),
            Some((sign @ ("+" | "-"), name)) => self.switch(name, sign == "+"),
            _ => flag
                .split_once('=')
                .map_or(Err(Refusal::Unrecognized), |(name, value)| self.assign(name, value)),
        }
    }

    fn switch(&mut self, name: &str, on: bool) -> Outcome {
        let jdk = &mut self.unstable.jdk;
        match name {
            "IgnoreUnrecognizedVMOptions" => {}
            "DisableAttachMechanism" => jdk.disable_attach = on,
            "EnableDynamicAgentLoading" => {
                jdk.late_agents = if on { LateAgents::Allow } else { LateAgents::Refuse }
            }
            "DisableExplicitGC" => jdk.disable_explicit_gc = on,
            "UseIntrinsics" => jdk.disable_intrinsics = !on,
            "UseContainerSupport" => jdk.ignore_container = !on,
            "ReduceSignalUsage" => jdk.reduce_signal_usage = on,
            "ExitOnOutOfMemoryError" | "CrashOnOutOfMemoryError" => {
                let named = Some(if name.starts_with("Exit") { Ending::Exit } else { Ending::Abort });
                let ending = &mut jdk.on_exhaustion.ending;
                *ending = if on { named } else { ending.filter(|_| *ending != named) };
            }
            "MaxFDLimit" => jdk.process.keep_file_limit = !on,
            "UseSignalChaining" => jdk.process.disable_signal_chaining = !on,
            "StartAttachListener" => jdk.process.listen_from_start = on,
            "CreateCoredumpOnCrash" => jdk.process.on_crash.disable_core_dump = !on,
            "ErrorFileToStdout" if on => jdk.process.on_crash.report = CrashReport::Stdout,
            "ErrorFileToStderr" if on => jdk.process.on_crash.report = CrashReport::Stderr,
            "SuppressFatalErrorMessage" if on => jdk.process.on_crash.report = CrashReport::Nowhere,
            "HeapDumpOnOutOfMemoryError" => jdk.on_exhaustion.dumps_heap = on,
            "BytecodeVerificationRemote" => self.unstable.skip_verification = !on,
            "PrintCompilation" => self.unstable.jit.print = on,
            "VerifyCompilation" => self.unstable.jit.verify = on,
            "VerifyReferenceMaps" => self.unstable.verify_reference_maps = on,
            "VerifyBeforeGC" => self.unstable.heap_verification.before = on,
            "VerifyAfterGC" => self.unstable.heap_verification.after = on,
            "VerifyAssumptions" => self.unstable.jit.verify_assumptions = on,
            "BackgroundCompilation" => self.unstable.jit.foreground = !on,
            "DumpPerfMapAtExit" => self.unstable.jit.perf_map = on,
            "ImplicitNullChecks" => self.unstable.explicit_null_checks = !on,
            "PrintGC" | "PrintGCDetails" if on => self.unstable.logs.add("gc").map_err(Refusal::Invalid)?,
            "PrintFlagsFinal" | "PrintFlagsInitial" if on => {
                return Err(Refusal::Unsupported("HotSpot's table of flags"));
            }
            "PrintGC" | "PrintGCDetails" | "PrintFlagsFinal" | "PrintFlagsInitial" => {}
            _ if ignored::is_switch(name) => {}
            _ => return Err(Refusal::Unrecognized),
        }
        Ok(())
    }

    fn assign(&mut self, name: &str, value: &str) -> Outcome {
        let (jdk, heap, jit) = (&mut self.unstable.jdk, &mut self.unstable.heap, &mut self.unstable.jit);
        let chosen_size = || size(value).map(|size| Some(size).filter(|&size| size != 0));
        let number = || value.parse::<i32>().map_err(|_| Refusal::Needs("a number"));
        let positive = || value.parse::<NonZeroU32>().map_err(|_| Refusal::Needs("a positive number"));
        let fraction = || positive().map(|parts| Some(100.0 / f64::from(parts.get())));
        let percentage = || {
            let percentage = value.parse().ok().filter(|number| (0.0..=100.0).contains(number));
            percentage.map(Some).ok_or(Refusal::Needs("a number from 0 to 100"))
        };
        match name {
            "MaxHeapSize" => self.max_heap = chosen_size()?,
            "InitialHeapSize" | "MinHeapSize" => heap.initial = chosen_size()?,
            "ThreadStackSize" => self.stack_size = chosen_size()?.map(|size| size.saturating_mul(KB)),
            "MaxRAM" => heap.memory = chosen_size()?,
            "MaxRAMPercentage" => heap.max_percentage = percentage()?,
            "MinRAMPercentage" => heap.min_percentage = percentage()?,
            "InitialRAMPercentage" => heap.initial_percentage = percentage()?,
            "MaxRAMFraction" => heap.max_percentage = fraction()?,
            "MinRAMFraction" => heap.min_percentage = fraction()?,
            "InitialRAMFraction" => heap.initial_percentage = fraction()?,
            "ActiveProcessorCount" => jdk.processors = NonZeroU32::new(number()?.max(0) as u32),
            "MaxDirectMemorySize" => {
                self.set("sun.nio.MaxDirectMemorySize", &size(value)?.min(i64::MAX as usize).to_string());
            }
            "AutoBoxCacheMax" => self.set("java.lang.Integer.IntegerCache.high", &number()?.to_string()),
            "OnOutOfMemoryError" => jdk.on_exhaustion.command = Some(value.into()),
            "OnError" => jdk.process.on_crash.commands.push(value.into()),
            "ErrorFile" => jdk.process.on_crash.file = Some(value.into()),
            "MaxMetaspaceSize" => self.unstable.max_metaspace = Some(size(value)?),
            "CompressedClassSpaceSize" => self.unstable.class_space = Some(size(value)?.clamp(KB * KB, GB)),
            "SoftRefLRUPolicyMSPerMB" => {
                self.unstable.soft_life_per_mb = Some(Duration::from_millis(number()?.max(0) as u64))
            }
            "LinkageNotes" => {
                jdk.linkage_notes = match value {
                    "none" => LinkageNotes::None,
                    "uncaught" => LinkageNotes::Uncaught,
                    "all" => LinkageNotes::All,
                    _ => return Err(Refusal::Needs("none, uncaught or all")),
                }
            }
            "TieredStopAtLevel" if number()? == 0 => self.mode = Mode::Interpreted,
            "TieredStopAtLevel" => jit.optimizes = number()? > 3,
            "CompileThreshold" => jit.threshold = number()?.max(1) as u32,
            "ReservedCodeCacheSize" => jit.cache_size = size(value)?.clamp(LEAST_CODE_CACHE, 2 * GB - 1),
            "ColdCodeAge" => jit.cold_age = Duration::from_millis(positive()?.get().into()),
            "PrintIR" => jit.print_ir = Some(value.into()),
            "DeoptStress" => jit.deopt_stress = Some(positive()?),
            "ParallelGCThreads" => {
                self.unstable.collector_threads = NonZeroU32::new(number()?.clamp(0, 256) as u32)
            }
            "HeapDumpPath" => jdk.on_exhaustion.dump_path = Some(value.into()),
            "GCStress" => self.unstable.gc_stress = Some(positive()?),
            _ if ignored::is_setting(name) => {}
            _ => return Err(Refusal::Unrecognized),
        }
        Ok(())
    }
}

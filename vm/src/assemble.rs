//! Putting the layers together.

use std::process;

use bromo_jdk::{Ending, Jdk, OptionValue, Settings};
use bromo_linker::Linker;
use bromo_runtime::heap::{Restless, Workers, address_share};
use bromo_runtime::memory::{KB, MB};
use bromo_runtime::{Config, Runtime};

use crate::flags::{Values, commands, print};
use crate::sizing::{Container, HeapFlags, Machine};
use crate::{Error, Mode, Options, failed};

const DIRECT_MEMORY: &str = "sun.nio.MaxDirectMemorySize";

/// Makes a VM in which no Java code has run yet.
pub fn assemble(options: Options) -> Result<&'static Runtime, Error> {
    let Options { java_home, mut properties, max_heap, stack_size, mode, unstable } = reconciled(options);
    let mut values = unstable.values;
    if values.is_on("PrintFlagsInitial") {
        print(&Values::default().table());
        process::exit(0);
    }
    if unstable.logs.wants_help {
        print(&crate::log::help());
        process::exit(0);
    }
    values.warn_of_what_is_lacking();
    for warning in unstable.logs.warnings.iter() {
        values.warn(warning);
    }
    let commands = commands::read(&values);

    let machine = Machine::get(!unstable.jdk.ignore_container);
    let memory = unstable.heap.memory.unwrap_or_else(|| machine.memory());
    let direct = properties.iter().rfind(|property| property.0 == DIRECT_MEMORY);
    let direct = direct.and_then(|property| property.1.parse().ok());
    let container = machine.memory_limit().filter(|_| max_heap.is_none());
    let container = container.map(|limit| Container { limit, direct });
    let heap = unstable.heap.sizes(max_heap, memory, container)?;
    if let Some(size) = container.and_then(|container| container.lowered_direct_memory(heap.max)) {
        properties.push((DIRECT_MEMORY.into(), size.to_string()));
        values.settle("MaxDirectMemorySize", size);
    }
    let mut config = Config::with_heap(heap.max);
    config.max_metaspace = unstable.max_metaspace;
    if let Some(size) = unstable.class_space {
        config.class_space = size.min(address_share(heap.max));
        if config.class_space < size {
            values.warn(&format!("the class space is limited to {} MB by the heap", config.class_space / MB));
        }
    }
    config.memory_limit = container.map(|container| container.limit);
    config.marking_threads = unstable.marking_threads;
    config.soft_life_per_mb = unstable.soft_life_per_mb.unwrap_or(config.soft_life_per_mb);
    config.stress = unstable.gc_stress;
    config.verify_reference_maps = unstable.verify_reference_maps;
    config.verification = unstable.heap_verification;
    let logger = unstable.logs.install()?;

    let info = match mode {
        Mode::Mixed => "mixed mode",
        Mode::Interpreted => "interpreted mode",
        Mode::Compiled => "compiled mode",
    };
    properties.insert(0, ("java.vm.info".into(), info.into()));
    if mode != Mode::Interpreted {
        properties.insert(0, ("sun.management.compiler".into(), "Bromo 64-Bit Compiler".into()));
    }
    let processors = unstable.jdk.processors.unwrap_or_else(|| machine.processors());
    let is_contained = machine.is_limited();
    let verifies = !unstable.skip_verification || unstable.jdk.verify_boot_classes;
    let has_intrinsics = !unstable.jdk.disable_intrinsics;
    let jdk = Jdk::open(Settings { java_home, properties, stack_size, is_contained, ..unstable.jdk })
        .map_err(failed)?;

    let mut linking = bromo_linker::Settings::default();
    linking.max_version = jdk.release().class_version();
    (linking.enable_preview, linking.verify) = (unstable.enable_preview, verifies);
    let runtime = Runtime::new(
        &config,
        Linker::with_settings(linking),
        bromo_runtime::Library::of(jdk),
        &bromo_interp::Interpreter,
    )
    .map_err(|error| Error(format!("the VM's memory cannot be reserved: {error}")))?;
    if let Some(goal) = unstable.pause_goal {
        runtime.heap().set_pause_goal(goal);
    }
    if unstable.concurrent_gc_stress || runtime.is_stressed() {
        runtime.heap().set_restless(Restless::default());
    }
    runtime.heap().set_least_capacity(heap.initial);
    let workers = Workers::of(unstable.collector_threads.unwrap_or(processors).get() as usize);
    // Under stress, small collections are shared too.
    runtime.heap().set_workers(if runtime.is_stressed() && workers.threads > 1 {
        Workers { serial_steps: 64, ..workers }
    } else {
        workers
    });

    let usage = runtime.heap().usage();
    let initial = if heap.initial == 0 { usage.capacity } else { heap.initial }.min(usage.max);
    values.settle("MaxHeapSize", usage.max);
    values.settle("InitialHeapSize", initial);
    let least = values.given("MinHeapSize").map_or(initial, |(size, _)| size.count().min(initial));
    values.settle("MinHeapSize", least);
    let HeapFlags { max_percentage, min_percentage, initial_percentage, .. } = unstable.heap;
    for (name, percentage) in [
        ("MaxRAMPercentage", max_percentage),
        ("MinRAMPercentage", min_percentage),
        ("InitialRAMPercentage", initial_percentage),
    ] {
        if let Some(percentage) = percentage {
            values.settle(name, OptionValue::Real(percentage));
        }
    }
    values.suggest("SoftMaxHeapSize", usage.max);
    values.settle("MaxRAM", memory);
    values.settle("CompressedClassSpaceSize", config.class_space);
    values.settle("ParallelGCThreads", workers.threads);
    values.settle("ConcGCThreads", runtime.marking_threads());
    values.settle("BytecodeVerificationRemote", verifies);
    if let Some(size) = stack_size {
        values.settle("ThreadStackSize", size.div_ceil(KB));
    }
    describe_compilers(&mut values, mode, &unstable.jit, has_intrinsics);
    values.print_final();
    values.share_with(jdk);
    jdk.set_logs(Box::new(logger));

    if mode != Mode::Interpreted {
        let implicit_null_checks = !unstable.explicit_null_checks;
        let options = bromo_jit::Options {
            eager: mode == Mode::Compiled,
            implicit_null_checks,
            commands,
            ..unstable.jit
        };
        bromo_jit::Jit::install(runtime, options).map_err(failed)?;
    }
    if unstable.concurrent_gc_stress {
        bromo_runtime::gc::start_collector(runtime);
    }
    Ok(runtime)
}

/// Applies the flags that count for more than another, whichever comes first.
fn reconciled(mut options: Options) -> Options {
    let values = &options.unstable.values;
    let count = |name| values.given(name).map(|(value, _)| value.count());
    let endings = [("CrashOnOutOfMemoryError", Ending::Abort), ("ExitOnOutOfMemoryError", Ending::Exit)];
    options.unstable.jdk.on_exhaustion.ending =
        endings.into_iter().find(|row| values.is_on(row.0)).map(|row| row.1);
    match count("TieredStopAtLevel") {
        Some(0) => options.mode = Mode::Interpreted,
        Some(level) => options.unstable.jit.optimizes = level > 3,
        None => {}
    }
    if let Some(size) = count("MaxDirectMemorySize") {
        options.set(DIRECT_MEMORY, &size.min(i64::MAX as usize).to_string());
    }
    options
}

fn describe_compilers(values: &mut Values, mode: Mode, jit: &bromo_jit::Options, has_intrinsics: bool) {
    let optimizes = mode != Mode::Interpreted && jit.optimizes && bromo_jit::can_optimize();
    values.settle("UseCompiler", mode != Mode::Interpreted);
    values.settle("UseInterpreter", mode != Mode::Compiled);
    values.settle("ReservedCodeCacheSize", jit.cache_size);
    values.settle("VerifyCompilation", jit.verify);
    // Libraries choose their arithmetic by these: without the instruction, `Math.fma` is very slow.
    values.settle("UseFMA", optimizes && has_intrinsics);
    if optimizes {
        if values.given("UseAVX").is_some_and(|(level, _)| level.count() < 2) {
            values.warn("-XX:UseAVX has no effect: AVX2 is used where the processor has it");
        }
        values.settle("UseAVX", 2);
        values.settle("MaxVectorSize", 32);
    } else {
        values.suggest("TieredStopAtLevel", usize::from(mode != Mode::Interpreted));
    }
}

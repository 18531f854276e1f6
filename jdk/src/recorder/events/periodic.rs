//! The events that `jdk.jfr` asks for from time to time, and at either end of a chunk. These are about the VM.

use bromo_runtime::thread::stop_the_world;
use bromo_runtime::{JResult, Thread};

use super::collections::{CYCLE_COLLECTOR, YOUNG_COLLECTOR};
use crate::config::{OptionValue, Origin, VM_NAME, config};
use crate::natives::lang::activity::Ticks;
use crate::natives::lang::{lifecycle, properties};
use crate::recorder::constants::{Fields, Value, fields};
use crate::recorder::settings::Kind;
use crate::recorder::{Recorder, services};

/// Commits one event of the kind that was asked for.
pub type Emit<'a> = &'a dyn Fn(Fields);

impl Recorder {
    pub(in crate::recorder) fn emit_periodic(&self, t: &Thread, kind: Kind, time: Ticks) -> JResult<()> {
        let emit = &|values: Fields| {
            if let Some(event) = self.at(kind, time) {
                event.commit(values);
            }
        };
        match kind {
            Kind::JVMInformation => describe_vm(emit),
            Kind::InitialSystemProperty => describe_properties(emit),
            Kind::BooleanFlag
            | Kind::LongFlag
            | Kind::UnsignedLongFlag
            | Kind::DoubleFlag
            | Kind::StringFlag => {
                describe_flags(kind, emit);
            }
            Kind::ThreadDump => emit(&fields!["result": &*(services().thread_dump)(t)?]),
            Kind::JavaThreadStatistics => {
                let counts = lifecycle::counts();
                emit(&fields![
                    "activeCount": counts.live,
                    "daemonCount": counts.daemons,
                    "accumulatedCount": counts.started,
                    "peakCount": counts.peak,
                ]);
            }
            Kind::ThreadAllocationStatistics => {
                let threads = stop_the_world(t, |world| {
                    Vec::from_iter(
                        world.threads().filter_map(|it| Some((it.object()?, it.allocated_bytes()))),
                    )
                });
                for (thread, allocated) in threads {
                    emit(&fields!["allocated": allocated, "thread": Value::Thread(t, thread)]);
                }
            }
            Kind::ClassLoadingStatistics => {
                let classes = self.runtime.class_totals();
                emit(&fields!["loadedClassCount": classes.loaded, "unloadedClassCount": classes.unloaded]);
            }
            Kind::GCConfiguration => emit(&fields![
                "youngCollector": YOUNG_COLLECTOR,
                "oldCollector": CYCLE_COLLECTOR,
                "parallelGCThreads": flag("ParallelGCThreads"),
                "concurrentGCThreads": self.runtime.marking_threads(),
                "isExplicitGCConcurrent": config().settings.concurrent_explicit_gc == Some(true),
                "usesDynamicGCThreads": true,
                "isExplicitGCDisabled": config().settings.disable_explicit_gc,
                "pauseTarget": self.runtime.heap().pause_goal().as_millis() as i64,
            ]),
            Kind::GCHeapConfiguration => emit(&fields![
                "minSize": flag("MinHeapSize"),
                "maxSize": self.runtime.heap().usage().max,
                "initialSize": flag("InitialHeapSize"),
                "usesCompressedOops": true,
                "compressedOopsMode": "Zero based",
                "objectAlignment": bromo_runtime::object::raw::OBJECT_ALIGNMENT,
                "heapAddressBits": u32::BITS,
            ]),
            Kind::GCHeapMemoryUsage => {
                let heap = self.runtime.heap().usage();
                emit(&fields!["used": heap.used, "committed": heap.capacity, "max": heap.max]);
            }
            Kind::GCHeapMemoryPoolUsage => {
                for (name, pool) in ["Eden Space", "Survivor Space", "Tenured Gen"]
                    .into_iter()
                    .zip(self.runtime.heap().pools())
                {
                    emit(
                        &fields!["name": name, "used": pool.used, "committed": pool.capacity, "max": pool.max],
                    );
                }
            }
            _ => self.describe_system(t, kind, emit),
        }
        Ok(())
    }
}

fn flag(name: &str) -> Option<usize> {
    config().options().get(name).map(|option| option.value.count())
}

fn describe_vm(emit: Emit) {
    let config = config();
    let version = format!("{VM_NAME} ({})", config.vm_version());
    emit(&fields![
        "jvmName": VM_NAME,
        "jvmVersion": &*version,
        "jvmArguments": &*config.settings.arguments.join(" "),
        "javaArguments": properties::get("sun.java.command").as_deref(),
        "jvmStartTime": config.start.date_at(config.start.instant()).as_millis() as i64,
        "pid": std::process::id(),
    ]);
}

/// The module system's own are not the program's to see.
fn describe_properties(emit: Emit) {
    let properties = std::collections::BTreeMap::from_iter(properties::all());
    for (key, value) in properties.iter().filter(|(key, _)| !key.starts_with("jdk.module.")) {
        emit(&fields!["key": &**key, "value": &**value]);
    }
}

fn describe_flags(wanted: Kind, emit: Emit) {
    for option in config().options().all() {
        let (kind, value) = match option.value {
            OptionValue::Switch(is_on) => (Kind::BooleanFlag, is_on.into()),
            OptionValue::Number(number @ ..0) => (Kind::LongFlag, Value::Number(number as i64)),
            OptionValue::Number(number) => (Kind::UnsignedLongFlag, Value::Number(number as i64)),
            OptionValue::Real(real) => (Kind::DoubleFlag, real.into()),
            OptionValue::Text(ref text) => (Kind::StringFlag, Value::Text(text)),
        };
        let origin = match option.origin {
            Origin::Default => "Default",
            Origin::Ergonomic => "Ergonomic",
            Origin::Image => "JImage resource",
            Origin::File => "Config file",
            Origin::Environment => "Environment variable",
            Origin::CommandLine => "Command line",
            Origin::Management => "Management",
            Origin::Attach => "Attach on demand",
        };
        if kind == wanted {
            emit(&fields!["name": option.name, "value": value, "origin": origin]);
        }
    }
}

//! Putting the layers together.

use bromo_jdk::{Jdk, Settings};
use bromo_linker::Linker;
use bromo_runtime::heap::Gang;
use bromo_runtime::{Config, Runtime};

use crate::sizing::Machine;
use crate::{Error, Mode, Options, failed};

/// Makes a VM in which no Java code has run yet.
pub fn assemble(options: Options) -> Result<&'static Runtime, Error> {
    let Options { java_home, mut properties, max_heap, stack_size, mode, unstable } = options;
    let machine = Machine::get(!unstable.jdk.ignore_container);
    let heap = unstable.heap.sizes(max_heap, || machine.memory())?;
    let mut config = Config::with_heap(heap.max);
    config.max_metaspace = unstable.max_metaspace;
    config.class_space = unstable.class_space.unwrap_or(config.class_space);
    config.soft_life_per_mb = unstable.soft_life_per_mb.unwrap_or(config.soft_life_per_mb);
    config.stress = unstable.gc_stress;
    config.verify_reference_maps = unstable.verify_reference_maps;
    config.verification = unstable.heap_verification;
    unstable.logs.install()?;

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
    let jdk = Jdk::open(Settings { java_home, properties, stack_size, is_contained, ..unstable.jdk })
        .map_err(failed)?;

    let mut linking = bromo_linker::Settings::default();
    linking.max_version = jdk.release().class_version();
    (linking.enable_preview, linking.verify) = (unstable.enable_preview, !unstable.skip_verification);
    let runtime = Runtime::new(&config, Linker::with_settings(linking), jdk, &bromo_interp::Interpreter)
        .map_err(|error| Error(format!("the VM's memory cannot be reserved: {error}")))?;
    runtime.heap().set_least_capacity(heap.initial);
    let gang = Gang::of(unstable.collector_threads.unwrap_or(processors).get() as usize);
    // Under stress, small collections are shared too.
    runtime.heap().set_gang(if runtime.is_stressed() && gang.threads > 1 {
        Gang { patience: 64, ..gang }
    } else {
        gang
    });
    if mode != Mode::Interpreted {
        let implicit_null_checks = !unstable.explicit_null_checks;
        let options =
            bromo_jit::Options { eager: mode == Mode::Compiled, implicit_null_checks, ..unstable.jit };
        bromo_jit::Jit::install(runtime, options).map_err(failed)?;
    }
    Ok(runtime)
}

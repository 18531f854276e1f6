//! `GC.*`: collecting, and describing or dumping the heap.

use std::num::NonZeroU32;
use std::time::Instant;

use bromo_runtime::heap::Cause;
use bromo_runtime::memory::{KB, Occupancy};
use bromo_runtime::{Thread, gc};

use super::{Arguments, Command, Kind, Outcome, Parameter, output};
use crate::bind::known::known;
use crate::bind::text;
use crate::config::config;
use crate::management::heap_dump::{self, Extent};

known! {
    system = "java/lang/System" {
        methods {
            RUN_FINALIZATION = "runFinalization" "()V",
        }
    }
    finalizer_histogram = "java/lang/ref/FinalizerHistogram" {
        methods {
            ENTRIES = "getFinalizerHistogram" "()[Ljava/lang/ref/FinalizerHistogram$Entry;",
        }
    }
    entry = "java/lang/ref/FinalizerHistogram$Entry" {
        fields {
            COUNT: i32 = "instanceCount",
            CLASS_NAME: Ref = "className",
        }
    }
}

pub(super) const ALL: Parameter =
    Parameter::option("-all", Kind::Switch, "Do not collect first, and include unreachable objects.");
pub(super) const PARALLEL: Parameter =
    Parameter::option("-parallel", Kind::Count, "No effect: one thread works.");

pub(super) const COMMANDS: &[Command] = &[
    Command::new("GC.run", "Runs a full collection.", "Medium: it stops the program", collect).without_java(),
    Command::new(
        "GC.run_finalization",
        "Runs the finalizers that are due.",
        "Medium: it runs Java code",
        finalize,
    ),
    Command::new(
        "GC.finalizer_info",
        "Counts the objects that wait for their finalizers.",
        "Medium",
        finalizers,
    ),
    Command::new("GC.heap_info", "Prints how full the heap and Metaspace are.", "Low", describe)
        .without_java(),
    Command::new("GC.heap_dump", "Writes the heap to an HPROF file.", "High: it stops the program", dump)
        .with(&[
            Parameter::argument("filename", Kind::File, "The file, with %p for the process id.").required(),
            ALL,
            Parameter::option("-gz", Kind::Count, "Compress with gzip, at a level from 1 to 9."),
            Parameter::option("-overwrite", Kind::Switch, "Replace the file if it exists."),
            PARALLEL,
        ])
        .without_java()
        .for_attach_only(),
];

/// `-XX:+DisableExplicitGC` restrains the program, not its operator.
fn collect(t: &Thread, _: &Arguments) -> Outcome {
    gc::collect_fully(t, Cause::Command);
    Ok(String::new())
}

fn finalize(t: &Thread, _: &Arguments) -> Outcome {
    system::RUN_FINALIZATION.call(t, &[])?;
    Ok(String::new())
}

fn finalizers(t: &Thread, _: &Arguments) -> Outcome {
    if config().settings.disable_finalization {
        return Ok("Finalization is disabled\n".into());
    }
    let entries = finalizer_histogram::ENTRIES.call(t, &[])?.obj();
    let Some(entries) = entries.filter(|entries| entries.length() > 0) else {
        return Ok("No instances waiting for finalization\n".into());
    };
    let lines = (0..entries.length()).filter_map(|index| {
        let row = entries.ref_element(t, index)?;
        let name = text::to_string(t, entry::CLASS_NAME.get(t, row)?);
        Some(format!("{:>10}  {name}\n", entry::COUNT.get(t, row)))
    });
    let lines: String = lines.collect();
    Ok(format!("Instances waiting for finalization\n#instances  class name\n{}\n{lines}", "-".repeat(23)))
}

/// With the names of HotSpot's serial collector, as the memory pools have.
fn describe(t: &Thread, _: &Arguments) -> Outcome {
    let [eden, survivors, tenured] = t.runtime().heap().pools();
    let generation =
        |name, total: usize, used: usize| format!(" {name:<20} total {}K, used {}K\n", total / KB, used / KB);
    let space = |name, Occupancy { used, capacity, .. }| {
        format!("  {name} space {}K, {:>3}% used\n", capacity / KB, used * 100 / capacity.max(1))
    };
    let metadata = |name, Occupancy { used, capacity, max }| {
        // With no bound, nothing is reserved beyond what is used.
        let reserved = if max == usize::MAX { capacity } else { max };
        format!(
            " {name:<15} used {}K, committed {}K, reserved {}K\n",
            used / KB,
            capacity / KB,
            reserved / KB
        )
    };
    Ok([
        generation("def new generation", eden.capacity + survivors.capacity, eden.used + survivors.used),
        space("eden", eden),
        space("from", survivors),
        generation("tenured generation", tenured.capacity, tenured.used),
        space(" the", tenured),
        metadata("Metaspace", t.runtime().metaspace()),
        metadata(" class space", t.runtime().class_space()),
    ]
    .concat())
}

/// For a command that has [`ALL`].
pub(super) fn extent(arguments: &Arguments) -> Extent {
    if arguments.is_on("-all") { Extent::All } else { Extent::Live }
}

fn dump(t: &Thread, arguments: &Arguments) -> Outcome {
    let (path, start) = (output::absolute(arguments.value("filename")), Instant::now());
    let gzip_level = match arguments.count("-gz") {
        None => None,
        Some(level @ 1..=9) => NonZeroU32::new(level as u32),
        Some(level) => {
            return Err(format!("the level of compression must be from 1 to 9, not {level}").into());
        }
    };
    let file = output::create(&path, arguments.is_on("-overwrite"))?;
    let size = heap_dump::write_into(t, &file, extent(arguments), gzip_level)
        .map_err(|error| format!("the dump in {path} is incomplete: {error}"))?;
    let seconds = start.elapsed().as_secs_f64();
    Ok(format!("Dumping heap to {path} ...\nHeap dump file created [{size} bytes in {seconds:.3} secs]\n"))
}

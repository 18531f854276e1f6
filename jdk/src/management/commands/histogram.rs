//! `GC.class_histogram`.

use std::cmp::Reverse;
use std::convert::Infallible;

use bromo_runtime::heap::Cause;
use bromo_runtime::{ClassRef, Thread};
use rustc_hash::FxHashMap;

use super::heap::{ALL, PARALLEL, extent};
use super::{Arguments, Command, Outcome};

pub(super) const COMMANDS: &[Command] = &[Command::new(
    "GC.class_histogram",
    "Prints the number and the size of each class's objects, the largest first.",
    "High: it stops the program",
    print,
)
.with(&[ALL, PARALLEL])
.without_java()];

struct Row {
    class: ClassRef,
    instances: usize,
    bytes: usize,
}

fn name_with_module(t: &Thread, class: ClassRef) -> String {
    let module = t.runtime().linker().module(class.module());
    match (&module.name, &module.version) {
        (Some(name), Some(version)) => format!("{class} ({name}@{version})"),
        (Some(name), None) => format!("{class} ({name})"),
        (None, _) => class.java_name(),
    }
}

fn print(t: &Thread, arguments: &Arguments) -> Outcome {
    let extent = extent(arguments);
    // The classes are named while the world is stopped, since a later collection may unload them.
    let mut rows = extent.inspect(t, Cause::Inspection, |world| {
        let mut rows = FxHashMap::<u32, Row>::default();
        let Ok(()) = extent.try_for_each(world, |object| {
            let empty = || Row { class: object.class(), instances: 0, bytes: 0 };
            let row = rows.entry(object.shape().word()).or_insert_with(empty);
            row.instances += 1;
            row.bytes += object.size();
            Ok::<_, Infallible>(())
        });
        Vec::from_iter(
            rows.values().map(|row| (Reverse(row.bytes), name_with_module(t, row.class), row.instances)),
        )
    });
    rows.sort_unstable();
    let mut text = format!(" num     #instances         #bytes  class name (module)\n{}\n", "-".repeat(55));
    let (mut all_instances, mut all_bytes) = (0, 0);
    for (rank, (Reverse(bytes), name, instances)) in (1..).zip(rows) {
        text += &format!("{rank:>4}: {instances:>13} {bytes:>14}  {name}\n");
        all_instances += instances;
        all_bytes += bytes;
    }
    Ok(text + &format!("Total {all_instances:>13} {all_bytes:>14}\n"))
}

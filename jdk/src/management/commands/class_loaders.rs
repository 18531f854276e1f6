//! `VM.classloader_stats`.

use std::collections::BTreeMap;
use std::iter::successors;

use bromo_runtime::{ClassRef, Obj, Thread};
use rustc_hash::FxHashSet;

use super::{Arguments, Command, Outcome};
use crate::bind::known::class_loader;
use crate::sharing::ahead;

pub(super) const COMMANDS: &[Command] = &[Command::new(
    "VM.classloader_stats",
    "Prints how many classes each loader has, and the size of their metadata.",
    "Low",
    print,
)
.without_java()];

#[derive(Clone, Copy, Default)]
struct Tally {
    classes: usize,
    bytes: usize,
}

#[derive(Default)]
struct Row {
    parent: usize,
    /// The address of the loader's metadata.
    owner: usize,
    class_name: String,
    own: Tally,
    /// The hidden classes that can be unloaded without their loader.
    hidden: Tally,
}

/// The command starts no collection and lets none start, so an address names a loader.
fn address(loader: Option<Obj>) -> usize {
    Obj::raw_or_null(loader).address().0
}

/// Also makes rows for the loader's ancestors, which may have no classes.
fn row_of<'r>(t: &Thread, rows: &'r mut BTreeMap<usize, Row>, class: ClassRef) -> &'r mut Row {
    let own = t.scope(|t| {
        let loader = class.loader().object(t);
        for object in successors(loader, |&child| class_loader::PARENT.get(t, child)) {
            if rows.contains_key(&address(Some(object))) {
                break;
            }
            let (parent, class_name) =
                (address(class_loader::PARENT.get(t, object)), object.class().java_name());
            rows.insert(address(Some(object)), Row { parent, class_name, ..Row::default() });
        }
        address(loader)
    });
    rows.entry(own).or_insert_with(|| Row { class_name: "<boot class loader>".into(), ..Row::default() })
}

fn print(t: &Thread, _: &Arguments) -> Outcome {
    ahead::end();
    let (mut rows, mut owners) = (BTreeMap::new(), FxHashSet::default());
    for class in t.runtime().loaded_classes() {
        let row = row_of(t, &mut rows, class);
        let owner = std::ptr::from_ref(class.owner()).addr();
        row.owner = std::ptr::from_ref(class.loader().owner()).addr();
        let tally = if owner == row.owner { &mut row.own } else { &mut row.hidden };
        if class.bytes().is_some() {
            tally.classes += 1;
        }
        if owners.insert(owner) {
            tally.bytes += class.owner().metadata_size();
        }
    }
    // HotSpot has a column for what it has set aside, and one for what it uses. Here they are the same.
    let line = |start: &str, Tally { classes, bytes }, end: &str| {
        format!("{start:<58} {classes:>7} {bytes:>9} {bytes:>9}  {end}\n")
    };
    let mut text =
        format!("{:<20}{:<20}{:<19}Classes   ChunkSz   BlockSz  Type\n", "ClassLoader", "Parent", "CLD*");
    let mut total = Tally::default();
    for (loader, Row { parent, owner, class_name, own, hidden }) in &rows {
        text += &line(&format!("{loader:#018x}  {parent:#018x}  {owner:#018x}"), *own, class_name);
        if hidden.classes > 0 {
            text += &line("", *hidden, " + hidden classes");
        }
        total.classes += own.classes + hidden.classes;
        total.bytes += own.bytes + hidden.bytes;
    }
    text += &line(&format!("Total = {}", rows.len()), total, "");
    Ok(
        text + "ChunkSz: the bytes that count towards Metaspace\nBlockSz: the same, since none are taken in advance\n"
    )
}

//! The text of `VM.native_memory`. The reserved and committed sizes have the form that scripts know from HotSpot.

use std::collections::BTreeMap;
use std::fmt::Write;

use bromo_runtime::memory::{GB, KB, MB};

use super::{PURPOSES, Piece, Purpose, Sizes, Snapshot};

/// In the order of the variants.
const PARTS: [(&str, &str); PURPOSES] = [
    ("Java Heap", "objects"),
    ("GC", "the collector's tables of cards and of objects' starts"),
    ("References", "global and weak references, and those of classes and code"),
    ("Class", "metadata of classes, with their constants and dispatch tables"),
    ("Decoded Code", "methods as the interpreter runs them"),
    ("Code", "compiled code, which is mapped twice and counts twice"),
    ("Compiler", "profiles, and the tables of compiled code"),
    ("Thread", "Java stacks, native stacks and local references"),
    ("Unsafe", "direct buffers, arenas and Unsafe.allocateMemory"),
    ("C Heap", "all other blocks of malloc, the VM's and native libraries'"),
    ("C Heap Free", "what malloc keeps for reuse"),
    ("JDK Image", "the JDK's classes, mapped from lib/modules"),
    ("Libraries", "the code and data of the VM and of native libraries"),
    ("Mapped Files", "jars, and the files that the program has mapped"),
    ("Other", "what native code has mapped, and addresses that malloc has reserved"),
];

#[derive(Clone, Copy)]
pub struct Scale {
    name: &'static str,
    bytes: usize,
}

impl Scale {
    pub fn named(name: &str) -> Option<Scale> {
        let (name, bytes) = match &*name.to_ascii_uppercase() {
            "1" | "B" => ("", 1),
            "K" | "KB" => ("KB", KB),
            "M" | "MB" => ("MB", MB),
            "G" | "GB" => ("GB", GB),
            _ => return None,
        };
        Some(Scale { name, bytes })
    }

    /// With the change from `before`, if that shows.
    fn show(self, now: usize, before: usize) -> String {
        let (name, units) = (self.name, |bytes: usize| (bytes + self.bytes / 2) / self.bytes);
        match units(now.abs_diff(before)) {
            0 => format!("{}{name}", units(now)),
            change => format!("{}{name} {}{change}{name}", units(now), if now > before { '+' } else { '-' }),
        }
    }

    fn show_all(self, now: Sizes, before: Sizes) -> [String; 3] {
        [(now.reserved, before.reserved), (now.committed, before.committed), (now.resident, before.resident)]
            .map(|(now, before)| self.show(now, before))
    }
}

pub fn summary(now: &Snapshot, baseline: Option<&Snapshot>, scale: Scale) -> String {
    let before = baseline.unwrap_or(now);
    let [reserved, committed, resident] = scale.show_all(now.total(), before.total());
    let mut text = format!(
        "Native Memory Tracking:\n\nTotal: reserved={reserved}, committed={committed}\n       resident={resident}\n"
    );
    for (index, (name, contents)) in PARTS.into_iter().enumerate() {
        let [reserved, committed, resident] = scale.show_all(now.by_purpose[index], before.by_purpose[index]);
        let _ =
            writeln!(text, "\n-{name:>26} (reserved={reserved}, committed={committed}) resident={resident}");
        let _ = writeln!(text, "{:28}{contents}", "");
    }
    text
}

/// The summary, and each mapping whose resident size differs from that in the baseline, or else from zero.
pub fn detail(now: &Snapshot, baseline: Option<&Snapshot>, scale: Scale) -> String {
    let mut changes = BTreeMap::<_, (&Piece, [Sizes; 2])>::new();
    for (index, snapshot) in [Some(now), baseline].into_iter().enumerate() {
        for piece in snapshot.iter().flat_map(|snapshot| &snapshot.pieces) {
            let key = (piece.addresses.start, piece.purpose as usize, &piece.name);
            changes.entry(key).or_insert((piece, Default::default())).1[index] = piece.sizes;
        }
    }
    let mut text = summary(now, baseline, scale) + "\nVirtual memory map:\n\n";
    for (piece, [now, before]) in
        changes.into_values().filter(|(_, [now, before])| now.resident != before.resident)
    {
        let owner = match piece.purpose {
            Purpose::Unknown => "C Heap or Other",
            purpose => PARTS[purpose as usize].0,
        };
        let [size, _, resident] = scale.show_all(now, if baseline.is_some() { before } else { now });
        let (start, end, name) = (piece.addresses.start.0, piece.addresses.end.0, &piece.name);
        let line =
            format!("[{start:#018x} - {end:#018x}] size={size}, resident={resident} for {owner} {name}");
        let _ = writeln!(text, "{}", line.trim_end());
    }
    text
}

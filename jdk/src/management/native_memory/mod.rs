//! The process's memory by purpose, for `VM.native_memory`.
//!
//! Nothing is tracked as it is mapped. The kernel's list of mappings is the whole, and this divides it up: first by the
//! addresses that each part of the VM says are its own, and then by the files that are mapped. What is left is mostly
//! the C heap, whose blocks lie mixed. That is divided by the bytes that each part has taken. So the parts always add
//! up to the kernel's figures.

mod kernel;
mod report;

use std::collections::BTreeSet;
use std::io;
use std::ops::{AddAssign, Range, SubAssign};

use bromo_runtime::memory::{Address, KB, PAGE};
use bromo_runtime::{Footprint, MemoryUse, Thread};
use parking_lot::Mutex;

use self::kernel::{CHeap, Mapping};
pub use self::report::{Scale, detail, summary};
use super::state::STATE;
use crate::config::config;
use crate::natives::unsafe_api::blocks;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Purpose {
    Heap,
    Collector,
    References,
    Classes,
    DecodedCode,
    CompiledCode,
    Compilers,
    Stacks,
    Unsafe,
    CHeap,
    FreeCHeap,
    Image,
    Libraries,
    Files,
    /// It is the last.
    Unknown,
}

const PURPOSES: usize = Purpose::Unknown as usize + 1;

impl From<MemoryUse> for Purpose {
    fn from(purpose: MemoryUse) -> Purpose {
        match purpose {
            MemoryUse::Heap => Purpose::Heap,
            MemoryUse::CollectorTables => Purpose::Collector,
            MemoryUse::References => Purpose::References,
            MemoryUse::Classes => Purpose::Classes,
            MemoryUse::DecodedCode => Purpose::DecodedCode,
            MemoryUse::CompiledCode => Purpose::CompiledCode,
            MemoryUse::Compilers => Purpose::Compilers,
            MemoryUse::Stacks => Purpose::Stacks,
        }
    }
}

/// In bytes, which make whole kilobytes. Each is a part of the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Sizes {
    reserved: usize,
    /// What may be read or written.
    committed: usize,
    resident: usize,
}

impl AddAssign for Sizes {
    fn add_assign(&mut self, other: Sizes) {
        self.reserved += other.reserved;
        self.committed += other.committed;
        self.resident += other.resident;
    }
}

impl SubAssign for Sizes {
    fn sub_assign(&mut self, other: Sizes) {
        self.reserved -= other.reserved;
        self.committed -= other.committed;
        self.resident -= other.resident;
    }
}

/// A mapping or a part of one.
#[derive(Clone)]
struct Piece {
    addresses: Range<Address>,
    purpose: Purpose,
    name: String,
    sizes: Sizes,
}

#[derive(Clone)]
pub struct Snapshot {
    by_purpose: [Sizes; PURPOSES],
    /// Here the C heap is not divided up, and counts as unknown.
    pieces: Vec<Piece>,
}

/// What later snapshots are compared with.
pub(crate) struct Baseline(Mutex<Option<Snapshot>>);

impl Baseline {
    pub const fn new() -> Baseline {
        Baseline(Mutex::new(None))
    }
}

pub fn set_baseline(snapshot: Snapshot) {
    *STATE.baseline.0.lock() = Some(snapshot);
}

pub fn baseline() -> Option<Snapshot> {
    STATE.baseline.0.lock().clone()
}

impl Snapshot {
    pub fn take(t: &Thread) -> io::Result<Snapshot> {
        let Footprint { mapped, allocated } = Footprint::of_vm(t);
        t.blocking(|| {
            let (small_blocks, large_blocks) = blocks::in_use();
            let mut c_heap = kernel::c_heap();
            let mut claims = Vec::from_iter(mapped.into_iter().map(|(owner, range)| (owner.into(), range)));
            for block in large_blocks {
                c_heap.used = c_heap.used.saturating_sub(block.end - block.start);
                claims.push((Purpose::Unsafe, block));
            }
            let image = config().home.lib().join("modules");
            let image = image.canonicalize().unwrap_or(image);
            let pieces = divide(&kernel::mappings()?, claims, &image.to_string_lossy(), kernel::in_memory);
            let allocated = allocated.into_iter().map(|(owner, bytes)| (owner.into(), bytes));
            Ok(Snapshot::of(pieces, allocated.chain([(Purpose::Unsafe, small_blocks)]), c_heap))
        })
    }

    fn of(pieces: Vec<Piece>, allocated: impl Iterator<Item = (Purpose, usize)>, c_heap: CHeap) -> Snapshot {
        let mut by_purpose = [Sizes::default(); PURPOSES];
        for piece in &pieces {
            by_purpose[piece.purpose as usize] += piece.sizes;
        }
        // Blocks in use are taken to be resident, as far as that is possible, before any that are free.
        let mut assign = |purpose: Purpose, bytes: usize| {
            let rest = by_purpose[Purpose::Unknown as usize];
            let committed = bytes.next_multiple_of(KB).min(rest.committed);
            let part = Sizes { reserved: committed, committed, resident: committed.min(rest.resident) };
            by_purpose[Purpose::Unknown as usize] -= part;
            by_purpose[purpose as usize] += part;
        };
        let mut unexplained = c_heap.used;
        for (purpose, bytes) in allocated {
            unexplained = unexplained.saturating_sub(bytes);
            assign(purpose, bytes);
        }
        assign(Purpose::CHeap, unexplained);
        assign(Purpose::FreeCHeap, c_heap.free);
        Snapshot { by_purpose, pieces }
    }

    fn total(&self) -> Sizes {
        let mut total = Sizes::default();
        for &sizes in &self.by_purpose {
            total += sizes;
        }
        total
    }
}

/// The kernel joins neighbouring mappings, so a claim may be for only a part of one. `in_memory` tells what is resident
/// in such a part.
fn divide(
    mappings: &[Mapping],
    mut claims: Vec<(Purpose, Range<Address>)>,
    image: &str,
    in_memory: impl Fn(Range<Address>) -> usize,
) -> Vec<Piece> {
    for (_, range) in &mut claims {
        *range = range.start.align_up(PAGE)..range.end.align_up(PAGE);
    }
    claims.sort_by_key(|(_, range)| range.start);
    let mut claims = claims.into_iter().peekable();
    let libraries = BTreeSet::from_iter(mappings.iter().filter(|it| it.is_executable).map(|it| &*it.name));
    let mut pieces = Vec::new();
    for (index, mapping) in mappings.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| &mappings[before]);
        let default = purpose_of(mapping, before, image, &libraries);
        let (mut at, end, mut resident) = (mapping.addresses.start, mapping.addresses.end, mapping.resident);
        while at < end {
            while claims.next_if(|(_, range)| range.end <= at).is_some() {}
            let (purpose, until) = match claims.peek() {
                Some((purpose, range)) if range.start <= at => (*purpose, range.end.min(end)),
                Some((_, range)) => (default, range.start.min(end)),
                None => (default, end),
            };
            // The last part gets what the others have left, so each must leave no more than that can hold.
            let own = if until == end || resident == 0 { resident } else { in_memory(at..until) };
            let own = own.clamp(resident.saturating_sub(end - until), resident);
            let committed = if mapping.is_accessible { until - at } else { own };
            let sizes = Sizes { reserved: until - at, committed, resident: own };
            pieces.push(Piece { addresses: at..until, purpose, name: mapping.name.clone(), sizes });
            (at, resident) = (until, resident - own);
        }
    }
    pieces
}

/// For what no part of the VM claims.
fn purpose_of(
    mapping: &Mapping,
    before: Option<&Mapping>,
    image: &str,
    libraries: &BTreeSet<&str>,
) -> Purpose {
    // This finds the stacks of native threads, and those that glibc keeps for reuse.
    let is_guard = |page: &Mapping| {
        let is_next = page.addresses.end == mapping.addresses.start;
        is_next && page.name.is_empty() && !page.is_accessible && page.size() == PAGE
    };
    match &*mapping.name {
        "" if before.is_some_and(is_guard) => Purpose::Stacks,
        "[stack]" => Purpose::Stacks,
        name if name.starts_with("[v") => Purpose::Libraries,
        name if !name.starts_with('/') || name.starts_with("/dev/zero") => Purpose::Unknown,
        name if name.trim_end_matches(" (deleted)") == image => Purpose::Image,
        name if libraries.contains(name) => Purpose::Libraries,
        _ => Purpose::Files,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pages(range: Range<usize>) -> Range<Address> {
        Address(range.start * PAGE)..Address(range.end * PAGE)
    }

    fn mapping(range: Range<usize>, access: &str, name: &str, resident: usize) -> Mapping {
        let (is_accessible, is_executable) = (!access.is_empty(), access.contains('x'));
        Mapping {
            addresses: pages(range),
            is_accessible,
            is_executable,
            name: name.into(),
            resident: resident * PAGE,
        }
    }

    /// In pages.
    fn sizes(snapshot: &Snapshot, purpose: Purpose) -> [usize; 3] {
        let Sizes { reserved, committed, resident } = snapshot.by_purpose[purpose as usize];
        [reserved, committed, resident].map(|bytes| bytes / PAGE)
    }

    #[test]
    fn the_parts_add_up_whatever_the_estimates_say() {
        let mappings = [
            mapping(0..100, "rw", "", 50),
            mapping(100..200, "", "", 0),
            mapping(200..210, "r", "/lib/a.so", 3),
            mapping(210..220, "rx", "/lib/a.so", 4),
            mapping(220..230, "r", "/jdk/lib/modules", 5),
            mapping(230..240, "r", "/data", 6),
            mapping(240..241, "", "", 0),
            mapping(241..250, "rw", "", 2),
        ];
        let snapshot = |in_memory: usize, used: usize| {
            let claims = vec![(Purpose::Heap, pages(80..150)), (Purpose::Unsafe, pages(0..20))];
            let pieces = divide(&mappings, claims, "/jdk/lib/modules", |_| in_memory * PAGE);
            let c_heap = CHeap { used: used * PAGE, free: 30 * PAGE };
            let snapshot = Snapshot::of(pieces, [(Purpose::Classes, 5 * PAGE)].into_iter(), c_heap);
            assert_eq!(
                snapshot.total(),
                Sizes { reserved: 250 * PAGE, committed: 149 * PAGE, resident: 70 * PAGE }
            );
            assert!(
                snapshot
                    .by_purpose
                    .iter()
                    .all(|it| it.resident <= it.committed && it.committed <= it.reserved)
            );
            snapshot
        };
        let usual = snapshot(18, 15);
        for (purpose, expected) in [
            (Purpose::Unsafe, [20, 20, 18]),
            (Purpose::Heap, [70, 20, 14]),
            (Purpose::Classes, [5, 5, 5]),
            (Purpose::CHeap, [10, 10, 10]),
            (Purpose::FreeCHeap, [30, 30, 3]),
            (Purpose::Libraries, [20, 20, 7]),
            (Purpose::Image, [10, 10, 5]),
            (Purpose::Files, [10, 10, 6]),
            (Purpose::Stacks, [9, 9, 2]),
        ] {
            assert_eq!(sizes(&usual, purpose), expected, "{purpose:?}");
        }
        snapshot(0, 0);
        snapshot(20, 1000);
    }
}

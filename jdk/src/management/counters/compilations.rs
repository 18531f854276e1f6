//! The counters of the compilers, for `jstat -compiler` and `-printcompilation`.

use bromo_runtime::decisions::Compilation;

use super::region::{Number, Region, Text, Units, ticks};
use super::table::Group;

const METHOD_ROOM: usize = 160;

/// Of the compilations that have given code, either for calls or for a loop.
#[derive(Clone, Copy)]
struct Sums {
    count: u64,
    bytecode: u64,
    ticks: u64,
}

/// They are kept from the start, since the first methods are compiled while the file is still being made.
pub struct Totals {
    ticks: u64,
    installed: [Sums; 2],
    code_bytes: u64,
    refused: u64,
    /// Their code was out of date as soon as it was made, or found no room.
    dropped: u64,
}

impl Totals {
    pub const fn new() -> Totals {
        let installed = [Sums { count: 0, bytecode: 0, ticks: 0 }; 2];
        Totals { ticks: 0, installed, code_bytes: 0, refused: 0, dropped: 0 }
    }

    pub fn add(&mut self, compilation: &Compilation) {
        self.ticks += ticks(compilation.time);
        if compilation.number != 0 {
            let sums = &mut self.installed[usize::from(compilation.is_osr)];
            sums.count += 1;
            sums.bytecode += bytecode_size(compilation) as u64;
            sums.ticks += ticks(compilation.time);
            self.code_bytes += compilation.code_size as u64;
        } else if compilation.refusal.is_some() {
            self.refused += 1;
        } else {
            self.dropped += 1;
        }
    }
}

fn bytecode_size(compilation: &Compilation) -> usize {
    compilation.own_bytes + compilation.inlined_bytes
}

/// The newest compilation with some outcome.
struct Last {
    method: Text,
    kind: Number,
}

pub struct Compilations {
    time: Number,
    count: Number,
    installed: [[Number; 3]; 2],
    code_bytes: Number,
    refused: Number,
    dropped: Number,
    last_size: Number,
    /// Installed, refused and dropped.
    last: [Last; 3],
}

impl Compilations {
    pub fn new(region: &Region) -> Compilations {
        let group = Group::new(region, "sun.ci");
        let sums = |kind: &str| {
            [("Compiles", Units::Events), ("Bytes", Units::Bytes), ("Time", Units::Ticks)]
                .map(|(name, units)| group.total(&[kind, name].concat(), units))
        };
        let last = |name: &str| Last {
            method: group.text(&[name, "Method"].concat(), "", METHOD_ROOM),
            kind: group.gauge(&[name, "Type"].concat(), Units::None),
        };
        Compilations {
            time: Group::new(region, "java.ci").total("totalTime", Units::Ticks),
            count: group.total("totalCompiles", Units::Events),
            installed: ["standard", "osr"].map(sums),
            code_bytes: group.total("nmethodCodeSize", Units::Bytes),
            refused: group.total("totalBailouts", Units::Events),
            dropped: group.total("totalInvalidates", Units::Events),
            last_size: group.gauge("lastSize", Units::Bytes),
            last: ["last", "lastFailed", "lastInvalidated"].map(last),
        }
    }

    pub fn update(&self, totals: &Totals) {
        self.time.set(totals.ticks);
        self.count.set(totals.installed.iter().map(|sums| sums.count).sum::<u64>());
        for ([count, bytecode, time], sums) in self.installed.iter().zip(totals.installed) {
            count.set(sums.count);
            bytecode.set(sums.bytecode);
            time.set(sums.ticks);
        }
        self.code_bytes.set(totals.code_bytes);
        self.refused.set(totals.refused);
        self.dropped.set(totals.dropped);
    }

    pub fn note_last(&self, compilation: &Compilation) {
        const FOR_CALLS: u8 = 1;
        const FOR_A_LOOP: u8 = 2;
        let [installed, refused, dropped] = &self.last;
        let last = if compilation.number != 0 {
            self.last_size.set(bytecode_size(compilation));
            installed
        } else if compilation.refusal.is_some() {
            refused
        } else {
            dropped
        };
        let method = compilation.method;
        last.method.set(&[method.class().name().as_bytes(), b" ", method.name().as_bytes()]);
        last.kind.set(if compilation.is_osr { FOR_A_LOOP } else { FOR_CALLS });
    }
}

//! Where the VM's memory lies and what it is for. It is gathered only when a tool asks.

use std::ops::Range;

use crate::Thread;
use crate::memory::Address;
use crate::thread::stop_the_world;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryUse {
    Heap,
    /// Cards and the starts of objects.
    CollectorTables,
    /// The cells of global references.
    References,
    Classes,
    DecodedCode,
    CompiledCode,
    /// Profiles, and the side tables of compiled code.
    Compilers,
    Stacks,
}

#[derive(Default)]
pub struct Footprint {
    /// The addresses that are reserved for each use.
    pub mapped: Vec<(MemoryUse, Range<Address>)>,
    /// The bytes that each use has taken from the C heap.
    pub allocated: Vec<(MemoryUse, usize)>,
}

impl Footprint {
    /// This stops the world for a moment.
    pub fn of_vm(t: &Thread) -> Footprint {
        let runtime = t.runtime();
        let mut footprint = Footprint::default();
        runtime.heap().add_footprint(&mut footprint);
        runtime.add_metadata_footprint(&mut footprint);
        let globals = runtime.heap().handles().all();
        footprint.mapped.extend(globals.map(|globals| (MemoryUse::References, globals.addresses())));
        if let Some(compiler) = runtime.compiler() {
            compiler.add_footprint(&mut footprint);
        }
        stop_the_world(t, |world| {
            let stacks = world.threads().flat_map(|stopped| stopped.thread.stacks());
            footprint.mapped.extend(stacks.map(|stack| (MemoryUse::Stacks, stack)));
        });
        footprint
    }
}

//! The baseline compiler of the Bromo JVM.
//!
//! This crate is internal to Bromo: its API may change in any release. Compiled code keeps its values in
//! the interpreter's slots, so a frame can change tier at any loop, handler or unlinked instruction.

mod blob;
mod cache;
mod helpers;
mod x64;

use std::io::{self, Write};
use std::time::{Duration, Instant};

use bromo_runtime::code::{CALL_HEAT, Code, InsnIndex};
use bromo_runtime::heap::Cards;
use bromo_runtime::memory::{Address, MB, Occupancy};
use bromo_runtime::{ClassRef, Compiler, Runtime};
use parking_lot::Mutex;

use blob::Blob;
use cache::{BlobMap, CodeCache};

const CODE_CACHE_SIZE: usize = 512 * MB;
const CALLS_BEFORE_COMPILING: i32 = 100;

#[derive(Clone, Copy, Default, Debug)]
pub struct Options {
    /// Compile each method at its first call.
    pub eager: bool,
    /// Print a line on standard output for each compilation.
    pub print: bool,
}

pub struct Baseline {
    options: Options,
    started: Instant,
    cards: Cards,
    blobs: BlobMap,
    /// Held while a method is compiled, in which no thread passes a safepoint.
    state: Mutex<State>,
}

struct State {
    cache: CodeCache,
    stubs: Option<x64::Stubs>,
    compilations: u32,
    /// The blobs that a redefinition of another method can make wrong.
    dependent: Vec<&'static Blob>,
    time: Duration,
}

impl Baseline {
    /// Makes this the runtime's compiler.
    pub fn install(runtime: &'static Runtime, options: Options) -> io::Result<()> {
        let (cache, blobs) = CodeCache::new(CODE_CACHE_SIZE)?;
        let state = Mutex::new(State {
            cache,
            stubs: None,
            compilations: 0,
            dependent: Vec::new(),
            time: Duration::ZERO,
        });
        let baseline: &'static Baseline = Box::leak(Box::new(Baseline {
            options,
            started: Instant::now(),
            cards: runtime.heap().cards(),
            blobs,
            state,
        }));
        let state = &mut *baseline.state.lock();
        let (stubs, bytes) = x64::Stubs::generate(state.cache.next_address(), baseline);
        state.cache.add(&baseline.blobs, &bytes, None);
        state.stubs = Some(stubs);
        runtime.set_compiler(baseline);
        Ok(())
    }

    /// Compiles `code` if its newest blob is still `outdated`. Says whether there is a newer one then.
    fn replace(&self, code: &'static Code, outdated: Option<&Blob>) -> bool {
        let state = &mut *self.state.lock();
        if Blob::newest(code).map(std::ptr::from_ref) != outdated.map(std::ptr::from_ref) {
            return true;
        }
        if !state.cache.has_room_for(0) {
            return false;
        }
        let start = Instant::now();
        let stubs = state.stubs.as_ref().expect("the stubs are made first");
        let (blob, bytes) = x64::compile(code, state.cache.next_address(), stubs, self.cards);
        if !state.cache.has_room_for(bytes.len()) {
            return false;
        }
        let blob: &'static Blob = Box::leak(Box::new(blob));
        state.cache.add(&self.blobs, &bytes, Some(blob));
        blob.publish();
        if !blob.inlined().is_empty() {
            state.dependent.push(blob);
        }

        state.compilations += 1;
        state.time += start.elapsed();
        if self.options.print {
            let (method, time) = (code.method(), self.started.elapsed().as_millis());
            let again = if outdated.is_some() { " again" } else { "" };
            let line = format!(
                "{time:7} {:5}  {}::{} ({} bytes){again}\n",
                state.compilations,
                method.class(),
                method.name(),
                bytes.len()
            );
            // A closed pipe is no reason to stop the program.
            let _ignored = io::stdout().write_all(line.as_bytes());
        }
        true
    }
}

impl Compiler for Baseline {
    fn threshold(&self) -> i32 {
        if self.options.eager { 0 } else { CALLS_BEFORE_COMPILING * CALL_HEAT }
    }

    fn compile(&self, code: &'static Code) -> bool {
        Blob::newest(code).is_some() || self.replace(code, None)
    }

    fn entry(&self, code: &'static Code, index: InsnIndex) -> Option<Address> {
        Blob::newest(code)?.entry(index)
    }

    fn locate(&self, return_address: Address) -> (&'static Code, InsnIndex) {
        let blob = self.blobs.containing(return_address);
        (blob.code(), blob.instruction_at(return_address))
    }

    fn discard(&self, is_redefined: &dyn Fn(ClassRef) -> bool) {
        let dependent = &mut self.state.lock().dependent;
        dependent
            .extract_if(.., |blob| blob.inlined().iter().any(|class| is_redefined(class)))
            .for_each(Blob::discard);
    }

    fn is_discarded(&self, return_address: Address) -> bool {
        self.blobs.containing(return_address).is_discarded()
    }

    fn time(&self) -> Duration {
        self.state.lock().time
    }

    fn occupancy(&self) -> Occupancy {
        self.state.lock().cache.occupancy()
    }
}

//! The constant pools: classes, methods, threads, stack traces and names, each written once in an epoch.
//!
//! A reader keeps what an id stood for in the chunk before, so no id is used for two things. Zero is null. Those of classes,
//! loaders and threads last, and all others are new in each epoch.

mod classes;
mod threads;
mod values;

use bromo_linker::{LoaderId, ModuleId};
use bromo_runtime::Runtime;
use rustc_hash::FxHashMap;
pub(crate) use values::fields;
pub use values::{Fields, Value};

use super::format::{Pools, Type, TypeId, Types, put_text, put_utf16};
use super::traces::{Frame, FrameType, Trace};

/// Zero is that of a thread which was never described.
pub const FIRST_EPOCH: i32 = 1;

/// The id of an event class is that of its type, and `jdk.jfr` takes the low ones for the VM's own types.
const FIRST_ID: u64 = 1000;

pub struct Constants {
    types: &'static Types,
    runtime: &'static Runtime,
    epoch: i32,
    next_id: u64,
    /// The ids below it are of earlier epochs.
    first_id: u64,
    /// What has yet to be taken.
    pools: Pools,
    /// By their shapes.
    classes: FxHashMap<u32, Lasting>,
    loaders: FxHashMap<LoaderId, classes::Loader>,
    of_code: OfCode,
    of_epoch: OfEpoch,
}

#[derive(Clone, Copy)]
struct Lasting {
    id: u64,
    described_in: i32,
}

/// Its keys hold only until a class is unloaded.
#[derive(Default)]
struct OfCode {
    methods: FxHashMap<u64, u64>,
    /// The whole ones, and those that are cut off.
    traces: [FxHashMap<Box<[Frame]>, u64>; 2],
    modules: FxHashMap<ModuleId, u64>,
    packages: FxHashMap<(ModuleId, String), u64>,
}

#[derive(Default)]
struct OfEpoch {
    names: FxHashMap<TypeId, FxHashMap<String, u64>>,
    /// By parent and name.
    groups: FxHashMap<(u64, String), u64>,
    os_threads: FxHashMap<i32, u64>,
}

impl Constants {
    pub fn new(types: &'static Types, runtime: &'static Runtime) -> Constants {
        Constants {
            types,
            runtime,
            epoch: FIRST_EPOCH,
            next_id: FIRST_ID,
            first_id: FIRST_ID,
            pools: Pools::default(),
            classes: FxHashMap::default(),
            loaders: FxHashMap::default(),
            of_code: OfCode::default(),
            of_epoch: OfEpoch::default(),
        }
    }

    pub fn epoch(&self) -> i32 {
        self.epoch
    }

    /// The pools must have been taken.
    pub fn begin_epoch(&mut self) {
        self.epoch = self.epoch % i32::MAX + 1;
        self.first_id = self.next_id;
        (self.of_code, self.of_epoch) = Default::default();
        for (id, name) in (0..).zip(FrameType::NAMES) {
            self.add_name(self.types.named("jdk.types.FrameType"), id, name);
        }
    }

    pub fn is_of_this_epoch(&self, id: u64) -> bool {
        id >= self.first_id
    }

    pub fn take(&mut self) -> Pools {
        std::mem::take(&mut self.pools)
    }

    pub fn size(&self) -> usize {
        self.pools.size()
    }

    fn new_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }

    fn add(&mut self, type_name: &str, id: u64, values: Fields) {
        let (layout, mut encoded) = (self.types.named(type_name), Vec::new());
        self.put_record(&mut encoded, layout, &[values]);
        self.pools.add(layout.id, id, &encoded);
    }

    fn add_new(&mut self, type_name: &str, values: Fields) -> u64 {
        let id = self.new_id();
        self.add(type_name, id, values);
        id
    }

    /// Java code chooses the ids of its strings.
    pub fn add_string(&mut self, id: u64, units: &[u16]) {
        let mut encoded = Vec::new();
        put_utf16(&mut encoded, units);
        self.pools.add(self.types.named("java.lang.String").id, id, &encoded);
    }

    fn add_name(&mut self, of: &Type, id: u64, text: &str) {
        let mut encoded = Vec::new();
        put_text(&mut encoded, text);
        self.pools.add(of.id, id, &encoded);
    }

    /// For a type whose one field is a string.
    fn name(&mut self, of: &Type, text: &str) -> u64 {
        if let Some(&id) = self.of_epoch.names.get(&of.id).and_then(|names| names.get(text)) {
            return id;
        }
        let id = self.new_id();
        self.add_name(of, id, text);
        self.of_epoch.names.entry(of.id).or_default().insert(text.into(), id);
        id
    }

    #[inline]
    pub fn known_trace(&self, trace: &Trace) -> Option<u64> {
        if trace.frames.is_empty() {
            return Some(0);
        }
        self.of_code.traces[usize::from(trace.is_truncated)].get(&trace.frames[..]).copied()
    }

    pub fn trace(&mut self, trace: &Trace) -> u64 {
        if let Some(id) = self.known_trace(trace) {
            return id;
        }
        let describe = |frame: &Frame| {
            fields![
                "method": frame.method,
                "lineNumber": frame.line().map_or(-1, i32::from),
                "bytecodeIndex": frame.bci,
                "type": frame.kind as u32,
            ]
        };
        let frames = Vec::from_iter(trace.frames.iter().map(describe));
        let frames = Vec::from_iter(frames.iter().map(|frame| Value::Record(frame)));
        let values = fields!["truncated": trace.is_truncated, "frames": Value::List(&frames)];
        let id = self.add_new("jdk.types.StackTrace", &values);
        self.of_code.traces[usize::from(trace.is_truncated)].insert(trace.frames[..].into(), id);
        id
    }
}

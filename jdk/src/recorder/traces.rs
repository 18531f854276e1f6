//! Stack traces, as the recorder tells them apart.

use std::hash::{Hash, Hasher};
use std::ptr;

use bromo_classfile::Mutf8Buf;
use bromo_runtime::code::Code;
use bromo_runtime::{MethodRef, Thread, stack};
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Recorder;

/// Some readers know these by their numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FrameType {
    Interpreted,
    Compiled,
    Inlined,
    Native,
}

impl FrameType {
    pub const NAMES: [&str; 4] = ["Interpreted", "JIT compiled", "Inlined", "Native"];
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub method: MethodRef,
    /// It has the line numbers, which a redefinition may change.
    pub body: Option<&'static Code>,
    pub bci: u16,
    pub kind: FrameType,
}

impl Frame {
    fn of(frame: stack::Frame) -> Frame {
        let method = frame.method();
        let kind = if method.flags().is_native() {
            FrameType::Native
        } else if frame.is_inlined() {
            FrameType::Inlined
        } else if frame.is_compiled() {
            FrameType::Compiled
        } else {
            FrameType::Interpreted
        };
        Frame { method, body: Some(frame.code()), bci: frame.bci(), kind }
    }

    pub fn line(&self) -> Option<u16> {
        self.body?.linked().line_at(self.bci.into())
    }

    fn key(&self) -> (usize, u32) {
        let address = self.body.map_or(ptr::from_ref(self.method).addr(), |body| ptr::from_ref(body).addr());
        (address, u32::from(self.bci) << 2 | self.kind as u32)
    }
}

impl PartialEq for Frame {
    fn eq(&self, other: &Frame) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Frame {}

impl Hash for Frame {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key().hash(hasher);
    }
}

/// It is valid until the next safepoint.
#[derive(Default)]
pub struct Trace {
    /// The newest first.
    pub frames: SmallVec<[Frame; 64]>,
    pub is_truncated: bool,
}

impl Trace {
    pub fn of(mut frames: impl Iterator<Item = Frame>, depth: usize) -> Trace {
        Trace { frames: frames.by_ref().take(depth).collect(), is_truncated: frames.next().is_some() }
    }
}

/// Methods to leave out of a trace. A missing name stands for any.
pub struct Exclusion {
    pub class: Option<Mutf8Buf>,
    pub method: Option<Mutf8Buf>,
}

impl Exclusion {
    fn covers(&self, method: MethodRef) -> bool {
        self.class.as_ref().is_none_or(|name| name.as_mutf8() == method.class().name())
            && self.method.as_ref().is_none_or(|name| name.as_mutf8() == method.name())
    }
}

/// What the events of JDK 25 ask for by `@StackFilter`.
#[derive(Default)]
pub struct Filters(RwLock<(i64, FxHashMap<i64, Vec<Exclusion>>)>);

impl Filters {
    pub fn add(&self, filter: Vec<Exclusion>) -> i64 {
        let (count, filters) = &mut *self.0.write();
        *count += 1;
        filters.insert(*count, filter);
        *count
    }

    pub fn remove(&self, id: i64) {
        self.0.write().1.remove(&id);
    }
}

impl Recorder {
    /// The stack of the current Java thread, but for the `skipped` newest frames and those that a filter covers.
    pub(super) fn trace(&self, t: &Thread, skipped: usize, filter: Option<i64>) -> Trace {
        let (frames, depth) = (t.frames().skip(skipped).map(Frame::of), self.settings.stack_depth.get());
        let Some(filter) = filter else { return Trace::of(frames, depth) };
        let filters = self.filters.0.read();
        let filter = filters.1.get(&filter).map_or(&[][..], Vec::as_slice);
        Trace::of(frames.filter(|frame| !filter.iter().any(|it| it.covers(frame.method))), depth)
    }

    pub(super) fn trace_id(&self, trace: &Trace) -> u64 {
        let known = self.store.read().constants.known_trace(trace);
        known.unwrap_or_else(|| self.store.write().constants.trace(trace))
    }
}

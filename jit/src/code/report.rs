//! What the compilers tell the user, through `tracing`, and what they tell profilers.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};

use bromo_runtime::code::InsnIndex;
use bromo_runtime::decisions::Refusal;
use bromo_runtime::stack::Position;
use bromo_runtime::{CodeListener, CompiledMethod, MethodRef, Stub};

use crate::Options;
use crate::code::blob::{Blob, CodeOffset, Tier};
use crate::code::perf_map;
use crate::lock::Mutex;

pub struct Report {
    perf_map: Option<File>,
    warnings: Mutex<Vec<String>>,
    pub listener: &'static dyn CodeListener,
    stubs: Mutex<Vec<Stub>>,
}

/// Reports a graph, which is text of several lines.
pub fn print(text: &str) {
    tracing::trace!(target: "graph", "{}", text.strip_suffix('\n').unwrap_or(text));
}

pub fn name(method: MethodRef) -> String {
    format!("{}::{}", method.class(), method.name())
}

pub(super) fn title(blob: &Blob) -> String {
    let tier = if blob.optimized().is_some() { "optimised" } else { "baseline " };
    match blob.entry_index() {
        InsnIndex::ENTER => format!("{tier} {}", name(blob.code().method())),
        index => format!("{tier} {} @ {}", name(blob.code().method()), blob.code().origin(index).bci),
    }
}

/// The places are the calls. The code from one return address up to the next counts for the later call's instruction.
pub fn describe(blob: &Blob) -> CompiledMethod {
    let outermost = |position: &Position| {
        std::iter::successors(Some(position), |inner| inner.caller).last().unwrap_or(position).index
    };
    let calls: Vec<(CodeOffset, InsnIndex)> = match &blob.tier {
        Tier::Baseline(tables) => tables.calls.to_vec(),
        Tier::Optimized(tables) => {
            let sites = tables.sites.sites.iter().map(|site| outermost(&site.position));
            tables.sites.offsets.iter().copied().zip(sites).collect()
        }
    };
    let starts = [blob.start].into_iter().chain(calls.iter().map(|(end, _)| blob.start + end.0 as usize));
    let mut places: Vec<_> =
        starts.zip(calls.iter().map(|&(_, index)| blob.code().origin(index).bci)).collect();
    places.dedup_by_key(|(_, bci)| *bci);
    CompiledMethod { method: blob.code().method(), start: blob.start, size: blob.size, places }
}

impl Report {
    pub fn new(options: &Options, listener: &'static dyn CodeListener) -> io::Result<Report> {
        let perf_map = options.perf_map.then(bromo_runtime::create_perf_map).transpose()?;
        Ok(Report { perf_map, warnings: Mutex::default(), listener, stubs: Mutex::default() })
    }

    pub fn warn_once(&self, warning: String) {
        let mut warnings = self.warnings.lock();
        if !warnings.contains(&warning) {
            bromo_runtime::complain!("bromo: warning: {warning}");
            warnings.push(warning);
        }
    }

    fn code(&self, line: impl FnOnce() -> String) {
        if let Some(mut file) = self.perf_map.as_ref() {
            let _ignored = file.write_all(line().as_bytes());
        }
    }

    pub fn stub(&self, stub: Stub) {
        self.code(|| perf_map::of_stub(&stub));
        self.stubs.lock().push(stub);
    }

    pub fn stubs(&self) -> Vec<Stub> {
        self.stubs.lock().clone()
    }

    pub fn freed(&self, blob: &Blob) {
        self.listener.will_unload(blob.code().method(), blob.start);
        self.event(blob, "freed");
    }

    pub fn compiled(&self, blob: &Blob) {
        self.listener.has_loaded(&|| describe(blob));
        self.code(|| perf_map::of_blob(blob));
        tracing::debug!(target: "jit", "{:>5}  {} ({} bytes)", blob.number, title(blob), blob.size);
    }

    pub fn event(&self, blob: &Blob, what: impl Display) {
        tracing::debug!(target: "jit", "{:>5}  {}: {what}", blob.number, title(blob));
    }

    pub fn refused(&self, method: MethodRef, why: Refusal) {
        tracing::debug!(target: "jit", "{:>5}  baseline  {}: not optimised, since {why}", "", name(method));
    }
}

//! What the compilers tell the user, through `tracing`, and what they tell profilers.

use std::fs::File;
use std::io::{self, Write};

use bromo_runtime::MethodRef;
use bromo_runtime::code::InsnIndex;
use bromo_runtime::memory::Address;

use crate::Options;
use crate::code::blob::Blob;
use crate::lock::Mutex;

pub struct Report {
    perf_map: Option<File>,
    warnings: Mutex<Vec<String>>,
}

/// Reports a graph, which is text of several lines.
pub fn print(text: &str) {
    tracing::trace!(target: "graph", "{}", text.strip_suffix('\n').unwrap_or(text));
}

pub fn name(method: MethodRef) -> String {
    format!("{}::{}", method.class(), method.name())
}

fn title(blob: &Blob) -> String {
    let tier = if blob.optimized().is_some() { "optimised" } else { "baseline " };
    match blob.entry_index() {
        InsnIndex::ENTER => format!("{tier} {}", name(blob.code().method())),
        index => format!("{tier} {} @ {}", name(blob.code().method()), blob.code().origin(index).bci),
    }
}

impl Report {
    pub fn new(options: &Options) -> io::Result<Report> {
        // This is where `perf` looks. In a shared folder, a name that is taken may be somebody's link.
        let create = || {
            let path = format!("/tmp/perf-{}.map", std::process::id());
            let _absent = std::fs::remove_file(&path);
            File::create_new(&path)
                .map_err(|error| io::Error::other(format!("{path} cannot be written: {error}")))
        };
        Ok(Report { perf_map: options.perf_map.then(create).transpose()?, warnings: Mutex::default() })
    }

    pub fn warn_once(&self, warning: String) {
        let mut warnings = self.warnings.lock();
        if !warnings.contains(&warning) {
            bromo_runtime::complain!("bromo: warning: {warning}");
            warnings.push(warning);
        }
    }

    pub fn code(&self, start: Address, size: usize, title: impl FnOnce() -> String) {
        if let Some(mut file) = self.perf_map.as_ref() {
            let _ignored = file.write_all(format!("{:x} {size:x} {}\n", start.0, title()).as_bytes());
        }
    }

    pub fn compiled(&self, blob: &Blob) {
        self.code(blob.start, blob.size, || title(blob));
        tracing::debug!(target: "jit", "{:>5}  {} ({} bytes)", blob.number, title(blob), blob.size);
    }

    pub fn event(&self, blob: &Blob, what: &str) {
        tracing::debug!(target: "jit", "{:>5}  {}: {what}", blob.number, title(blob));
    }

    pub fn refused(&self, method: MethodRef, why: &str) {
        tracing::debug!(target: "jit", "{:>5}  baseline  {}: not optimised, since {why}", "", name(method));
    }
}

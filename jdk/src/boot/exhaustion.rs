//! What is done, besides throwing, when the VM runs out of memory.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;
use std::{process, slice};

use bromo_runtime::Thread;

use crate::config::{Ending, HeapDump, OnExhaustion, config};
use crate::management::heap_dump::{self, Extent};
use crate::os::crash::run_commands;
use crate::os::with_process_id;

/// The messages of the errors that trigger the `OnOutOfMemoryError` flags. A lack of threads or of C memory does not,
/// nor does an error that a program throws.
const CAUSES: [&str; 4] =
    ["Java heap space", "Metaspace", "Compressed class space", "Requested array size exceeds VM limit"];

const EXIT_CODE: i32 = 3;

/// Which of the actions have been taken. Each happens once in a process.
pub(super) struct Exhaustion {
    actions_run: Once,
    is_dumped: AtomicBool,
}

impl Exhaustion {
    pub const fn new() -> Exhaustion {
        Exhaustion { actions_run: Once::new(), is_dumped: AtomicBool::new(false) }
    }

    /// Acts on the first `OutOfMemoryError` with one of the [`CAUSES`].
    pub fn react(&self, t: &Thread, message: &str) {
        if !CAUSES.contains(&message) {
            return;
        }
        let dump = config().adjustable().heap_dump.clone();
        if dump.is_on && !self.is_dumped.swap(true, Ordering::SeqCst) {
            dump_heap(t, &dump, message);
        }
        t.blocking(|| self.actions_run.call_once(|| run_actions(&config().settings.on_exhaustion, message)));
    }
}

fn run_actions(settings: &OnExhaustion, message: &str) {
    run_commands(slice::from_ref(&settings.commands));
    let Some(ending) = settings.ending else { return };
    let verb = if ending == Ending::Exit { "Terminating" } else { "Aborting" };
    let _nowhere_to_say = writeln!(io::stdout(), "{verb} due to java.lang.OutOfMemoryError: {message}");
    match ending {
        Ending::Exit => crate::os::exit::at_once(EXIT_CODE),
        Ending::Abort => crate::os::crash::report_fatal_error(&format!("OutOfMemoryError: {message}")),
    }
}

fn dump_heap(t: &Thread, dump: &HeapDump, message: &str) {
    let id = process::id();
    let start = Instant::now();
    let path = PathBuf::from(with_process_id(&dump.path));
    let path = if path.as_os_str().is_empty() || path.is_dir() {
        let suffix = if dump.gzip_level.is_some() { ".gz" } else { "" };
        path.join(format!("java_pid{id}.hprof{suffix}"))
    } else {
        path
    };
    let outcome = match heap_dump::write(t, &path, Extent::Reachable, dump.gzip_level) {
        Ok(size) => {
            format!("Heap dump file created [{size} bytes in {:.3} secs]", start.elapsed().as_secs_f64())
        }
        Err(error) => format!("Unable to create {}: {error}", path.display()),
    };
    let _nowhere_to_say = writeln!(
        io::stdout(),
        "java.lang.OutOfMemoryError: {message}\nDumping heap to {} ...\n{outcome}",
        path.display()
    );
}

//! What is done, besides throwing, when the VM runs out of memory.

use std::io::{self, Write};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;
use std::{process, slice};

use bromo_runtime::Thread;

use crate::library::jdk;
use crate::management::heap_dump;
use crate::os::crash::run_commands;

/// The errors that count. A lack of threads or of C memory does not, nor does an error that a program throws.
const CAUSES: [&str; 4] =
    ["Java heap space", "Metaspace", "Compressed class space", "Requested array size exceeds VM limit"];

const EXIT_CODE: i32 = 3;

#[derive(Clone, Default, Debug)]
pub struct OnExhaustion {
    /// For the shell, separated by `;`, with `%p` for the id of this process.
    pub commands: String,
    pub ending: Option<Ending>,
}

#[derive(Clone, Default, Debug)]
pub struct HeapDump {
    pub is_on: bool,
    /// A file or a folder, with `%p` for the id of this process.
    pub path: String,
    pub gzip_level: Option<NonZeroU32>,
}

/// How the process ends. No shutdown hook is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit,
    Abort,
}

impl OnExhaustion {
    /// Acts on the first `OutOfMemoryError` that counts.
    pub(crate) fn react(&self, t: &Thread, message: &str) {
        static FIRST: Once = Once::new();
        static IS_DUMPED: AtomicBool = AtomicBool::new(false);
        if !CAUSES.contains(&message) {
            return;
        }
        let dump = jdk().adjustable.read().heap_dump.clone();
        if dump.is_on && !IS_DUMPED.swap(true, Ordering::SeqCst) {
            dump.write(t, message);
        }
        t.blocking(|| FIRST.call_once(|| self.act(message)));
    }

    fn act(&self, message: &str) {
        run_commands(slice::from_ref(&self.commands));
        let Some(ending) = self.ending else { return };
        let verb = if ending == Ending::Exit { "Terminating" } else { "Aborting" };
        let _nowhere_to_say = writeln!(io::stdout(), "{verb} due to java.lang.OutOfMemoryError: {message}");
        match ending {
            Ending::Exit => crate::os::exit::at_once(EXIT_CODE),
            Ending::Abort => crate::os::crash::report_fatal_error(&format!("OutOfMemoryError: {message}")),
        }
    }
}

impl HeapDump {
    fn write(&self, t: &Thread, message: &str) {
        let (id, start) = (process::id().to_string(), Instant::now());
        let path = PathBuf::from(self.path.replace("%p", &id));
        let path = if path.as_os_str().is_empty() || path.is_dir() {
            let suffix = if self.gzip_level.is_some() { ".gz" } else { "" };
            path.join(format!("java_pid{id}.hprof{suffix}"))
        } else {
            path
        };
        let outcome = match heap_dump::write(t, &path, self.gzip_level) {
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
}

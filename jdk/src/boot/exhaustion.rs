//! What is done, besides throwing, when the VM runs out of memory.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{self, Command};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use bromo_runtime::Thread;

use crate::management::heap_dump;

/// The errors that count. A lack of threads or of C memory does not, nor does an error that a program throws.
const CAUSES: [&str; 3] =
    ["Java heap space", "Compressed class space", "Requested array size exceeds VM limit"];

const EXIT_CODE: i32 = 3;

#[derive(Clone, Default, Debug)]
pub struct OnExhaustion {
    pub dumps_heap: bool,
    /// A file or a folder, with `%p` for the id of this process.
    pub dump_path: Option<String>,
    /// For the shell, with `%p` for the id of this process.
    pub command: Option<String>,
    pub ending: Option<Ending>,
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
        if self.dumps_heap && !IS_DUMPED.swap(true, Ordering::SeqCst) {
            self.dump(t, message);
        }
        t.blocking(|| FIRST.call_once(|| self.act(message)));
    }

    fn dump(&self, t: &Thread, message: &str) {
        let (id, start) = (process::id().to_string(), Instant::now());
        let path = PathBuf::from(self.dump_path.as_deref().unwrap_or_default().replace("%p", &id));
        let path = if path.as_os_str().is_empty() || path.is_dir() {
            path.join(format!("java_pid{id}.hprof"))
        } else {
            path
        };
        let outcome = match heap_dump::write(t, &path) {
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

    fn act(&self, message: &str) {
        if let Some(command) = &self.command {
            let command = command.replace("%p", &process::id().to_string());
            if let Err(error) = Command::new("/bin/sh").arg("-c").arg(&command).status() {
                eprintln!("bromo: cannot run `{command}`: {error}");
            }
        }
        let Some(ending) = self.ending else { return };
        let verb = if ending == Ending::Exit { "Terminating" } else { "Aborting" };
        let _nowhere_to_say = writeln!(io::stdout(), "{verb} due to java.lang.OutOfMemoryError: {message}");
        match ending {
            Ending::Exit => process::exit(EXIT_CODE),
            Ending::Abort => process::abort(),
        }
    }
}

//! What is done, besides throwing, when the VM runs out of memory.

use std::io::{self, Write};
use std::process::{self, Command};
use std::sync::Once;

use bromo_runtime::Thread;

/// The errors that count. A lack of threads or of C memory does not, nor does an error that a program throws.
const CAUSES: [&str; 3] =
    ["Java heap space", "Compressed class space", "Requested array size exceeds VM limit"];

const EXIT_CODE: i32 = 3;

#[derive(Clone, Default, Debug)]
pub struct OnExhaustion {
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
        if CAUSES.contains(&message) && (self.command.is_some() || self.ending.is_some()) {
            t.blocking(|| FIRST.call_once(|| self.act(message)));
        }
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

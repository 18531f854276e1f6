//! For Bromo's own launcher and `libjvm.so`. This may change in any release.

use std::ffi::{OsStr, OsString};

use bromo_jdk::invocation::{self, Created};
use bromo_jdk::profiler::Measure;
use bromo_jdk::{Entry, Home, Main, Task};
pub use bromo_jdk::{
    Report, guard_streams, register_thread_locals_without_the_loader, report_internal_error,
};
use bromo_runtime::observe::{Observer, Purpose};

use crate::assemble::assemble;
pub use crate::flags::locale::decode;
pub use crate::flags::read_for as read_flags;
pub use crate::flags::words::{split_words, text_of};
use crate::{Error, Options, Program, failed};

/// What is asked of a VM: the settings, the reports and then the program.
#[derive(Default, Debug, PartialEq)]
pub struct Request {
    /// The whole of `-XshowSettings[:WHAT]`.
    pub show_settings: Option<String>,
    pub reports: Vec<Report>,
    pub program: Option<(Program, Vec<OsString>)>,
    pub dry_run: bool,
    /// [`bromo_jdk::profiler::take_profile`] gives the result.
    pub profile: Option<Measure>,
}

/// Prints what flags such as `-XX:+PrintFlagsFinal` ask for, where there is no program to run.
pub fn answer_flags(options: Options) -> Result<(), Error> {
    // An agent prints its own help, once it is loaded.
    if options.unstable.jdk.agents.iter().any(|agent| agent.options.as_deref() == Some("help")) {
        return launch(options, Request::default()).map(drop);
    }
    let is_asked = options.unstable.values.are_printed() || options.unstable.logs.wants_help;
    if is_asked { assemble(options).map(drop) } else { Ok(()) }
}

/// Returns the exit code.
pub fn launch(options: Options, request: Request) -> Result<i32, Error> {
    launch_with(options, request, None)
}

/// As [`launch`]. `exit_hook` is called if the program ends the process itself.
pub fn launch_for_tool(
    mut options: Options,
    request: Request,
    observer: Option<&'static dyn Observer>,
    exit_hook: extern "C" fn(i32),
) -> Result<i32, Error> {
    options.unstable.jdk.exit_hook = Some(exit_hook);
    launch_with(options, request, observer)
}

fn launch_with(
    mut options: Options,
    request: Request,
    observer: Option<&'static dyn Observer>,
) -> Result<i32, Error> {
    let Request { show_settings, mut reports, mut program, dry_run, profile } = request;
    if let Some(flag) = show_settings {
        let initial_heap = options.unstable.heap.initial.unwrap_or(0);
        let [max_heap, stack_size] = [options.max_heap, options.stack_size].map(Option::unwrap_or_default);
        reports.insert(0, Report::Settings { flag, initial_heap, max_heap, stack_size });
    }
    let main = match &mut program {
        Some((program, arguments)) => {
            let (entry, name) = prepare(&mut options, program, arguments)?;
            Some(Main { entry, name, arguments, dry_run, profile })
        }
        None => None,
    };
    let runtime = assemble(options)?;
    if let Some(observer) = observer {
        assert!(runtime.set_observer(observer, Purpose::Tracer), "the runtime is new");
    }
    bromo_jdk::launch(runtime, Task { reports: &reports, main }).map_err(failed)
}

/// Starts a VM on the current thread, and leaves that thread to C.
pub fn create(mut options: Options, exit_hook: Option<extern "C" fn(i32)>) -> Result<Created, Error> {
    options.unstable.jdk.exit_hook = exit_hook;
    invocation::create(assemble(options)?).map_err(failed)
}

/// Sets the properties that follow from the program.
fn prepare<'a>(
    options: &mut Options,
    program: &'a Program,
    arguments: &mut Vec<OsString>,
) -> Result<(Entry, &'a OsStr), Error> {
    let (entry, name) = match program {
        Program::Class(name) => (Entry::Class, name.as_os_str()),
        Program::Jar(path) => {
            std::fs::File::open(path)
                .map_err(|error| Error(format!("unable to access jarfile {}: {error}", path.display())))?;
            options.set("java.class.path", &decode(path.as_os_str()));
            (Entry::Jar, path.as_os_str())
        }
        Program::Module(name) => {
            let text = decode(name);
            options.set("jdk.module.main", text.split_once('/').map_or(&text, |(module, _)| module));
            (Entry::Module, name.as_os_str())
        }
        Program::Source(path) => {
            // The source launcher passes the module flags that it sees on to the compiler.
            options.unstable.jdk.arguments.push("--add-modules=ALL-DEFAULT".into());
            options.add_module("ALL-DEFAULT");
            arguments.insert(0, path.into());
            let home = Home::find(options.java_home.as_deref()).map_err(Error)?;
            (Entry::Source, home.release().source_launcher().as_ref())
        }
    };
    let words = std::iter::once(name).chain(arguments.iter().map(OsString::as_os_str));
    options.set("sun.java.command", &words.map(decode).collect::<Vec<_>>().join(" "));
    Ok((entry, name))
}

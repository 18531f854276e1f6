//! What is done when the VM or native code has failed. It is a best effort, since anything may be damaged.
//!
//! Each step runs on a thread of its own. So it has a stack, and if it faults or hangs the next one is still taken.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::fmt::Arguments;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::{self, Command};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{cell::Cell, env, thread};

use bromo_runtime::Thread;
use bromo_runtime::memory::Address;
use bromo_runtime::stack::{Frames, frames_at_fault};

use super::signal::{name_of, swap_handler};
use super::{exit, fault, handlers, with_process_id};
use crate::arch::signal::Context;
use crate::bind::{Place, known, text};
use crate::config::{CrashReport, MAX_DEPTH, OnCrash, try_config};

const DEFAULT_FILE: &str = "hs_err_pid%p.log";
/// Each step has this long, but for the user's commands.
const STEP_TIMEOUT: Duration = Duration::from_secs(10);

/// The one report that a process writes.
struct Report {
    has_begun: AtomicBool,
    is_step_over: AtomicBool,
    file: OnceLock<File>,
}

/// A signal handler starts it, perhaps before there is a VM.
static REPORT: Report =
    Report { has_begun: AtomicBool::new(false), is_step_over: AtomicBool::new(false), file: OnceLock::new() };

thread_local! {
    /// Tells a failure within the report from one of another thread.
    static IS_PART_OF_REPORT: Cell<Option<Part>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
enum Part {
    Leader,
    Step,
}

/// To standard error and the file. Each line is written at once, in case the next one faults.
fn say(line: Arguments) {
    // No lock is taken, since a thread that has faulted may hold it.
    let line = format!("{line}\n");
    let _nowhere_to_say = rustix::io::write(rustix::stdio::stderr(), line.as_bytes());
    note(format_args!("{}", line.trim_end()));
}

/// To the file alone.
fn note(line: Arguments) {
    if let Some(mut file) = REPORT.file.get() {
        let _nowhere_to_say = writeln!(file, "{line}");
    }
}

fn print_frames(t: &Thread, frames: Frames) {
    let name =
        t.object().and_then(|object| known::thread::NAME.get(t, object)).map(|name| text::to_string(t, name));
    say(format_args!("Java stack of thread \"{}\":", name.unwrap_or_default()));
    for frame in frames.take(MAX_DEPTH) {
        say(format_args!("\tat {}", Place::of(frame).with_source(t)));
    }
}

/// The Java stack of the current thread, if it has one.
pub fn print_java_stack() {
    fault::with_current(|t| print_frames(t, t.frames()));
}

/// What the dynamic loader knows of an address in native code.
struct NativePlace(libc::Dl_info);

impl NativePlace {
    /// This takes the loader's lock, which a thread that has faulted in a library's constructor holds.
    fn of(pc: Address) -> Option<NativePlace> {
        // SAFETY: the call fills in the record.
        unsafe {
            let mut info = std::mem::zeroed();
            (libc::dladdr(pc.as_ptr(), &mut info) != 0).then_some(NativePlace(info))
        }
    }

    fn describe(&self, pc: Address) -> Option<String> {
        let text = |text: *const libc::c_char| {
            // SAFETY: the strings are null, or last as long as their library.
            (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy())
        };
        let symbol = text(self.0.dli_sname).map(|symbol| format!("{symbol}, ")).unwrap_or_default();
        Some(format!("{symbol}{}+{:#x}", text(self.0.dli_fname)?, pc - Address::of(self.0.dli_fbase)))
    }
}

pub(super) fn report_signal(signal: c_int, info: &libc::siginfo_t, context: &Context) -> ! {
    let pc = context.pc();
    let place = NativePlace::of(pc);
    let headline = || {
        // SAFETY: the field is only a number.
        let address = unsafe { info.si_addr() } as usize;
        // A signal that a process has sent has none.
        let address = if info.si_code > 0 { format!(" at address {address:#x}") } else { String::new() };
        let place = place
            .as_ref()
            .and_then(|place| place.describe(pc))
            .unwrap_or_else(|| format!("the code at {:#x}", pc.0));
        say(format_args!("bromo: fatal error: {}{address} in {place}", name_of(signal)));
        for (name, value) in context.registers() {
            note(format_args!("{name:>3} = {value:#018x}"));
        }
    };
    // SAFETY: the thread has faulted there.
    report(&headline, &|t| print_frames(t, unsafe { frames_at_fault(t, pc, context.sp()) }));
    abort()
}

/// For a failure that native code or a flag makes fatal.
pub fn report_fatal_error(message: &str) -> ! {
    report(&|| say(format_args!("bromo: fatal error: {message}")), &|t| print_frames(t, t.frames()));
    abort()
}

/// For a panic.
pub fn report_internal_error(message: &str, status: i32) -> ! {
    report(&|| say(format_args!("{message}")), &|t| print_frames(t, t.frames()));
    exit::at_once(status)
}

/// Keeps the process from ending in the middle of a report.
pub(super) fn await_report() {
    while REPORT.has_begun.load(SeqCst) {
        thread::park();
    }
}

fn settings() -> Option<&'static OnCrash> {
    try_config().map(|config| &config.settings.process.on_crash)
}

fn abort() -> ! {
    if settings().is_some_and(|settings| settings.disable_core_dump) {
        exit::at_once(1);
    }
    swap_handler(libc::SIGABRT, Some(libc::SIG_DFL));
    process::abort()
}

/// Writes the report. Only the first thread that fails does so and returns, and any other waits for ever.
fn report(headline: &dyn Fn(), stack: &dyn Fn(&Thread)) {
    match IS_PART_OF_REPORT.get() {
        Some(Part::Leader) => abort(),
        Some(Part::Step) => REPORT.is_step_over.store(true, SeqCst),
        None => {}
    }
    if REPORT.has_begun.swap(true, SeqCst) {
        loop {
            thread::sleep(Duration::MAX);
        }
    }
    IS_PART_OF_REPORT.set(Some(Part::Leader));
    handlers::unblock(handlers::FAULTS);
    let Some(settings) = settings() else {
        headline();
        return;
    };
    // Starting a thread allocates, which never returns after a fault within `malloc`.
    abort_after(5 * STEP_TIMEOUT);
    step(STEP_TIMEOUT, &|| exit::remove_files());
    if settings.report == CrashReport::Nowhere {
        return;
    }
    let path = OnceLock::new();
    step(STEP_TIMEOUT, &|| {
        path.get_or_init(|| open_file(settings));
        headline();
    });
    fault::with_current(|t| step(STEP_TIMEOUT, &|| stack(t)));
    step(STEP_TIMEOUT, &|| {
        describe_process();
        if let Some(Some(path)) = path.get() {
            say(format_args!("The full report is in {}", path.display()));
        }
    });
    step(Duration::MAX, &|| {
        abort_after(Duration::ZERO);
        run_commands(&settings.commands);
    });
}

/// Aborts the process when that time has passed. Zero cancels an earlier call.
fn abort_after(time: Duration) {
    extern "C" fn give_up(_: c_int) {
        abort()
    }
    swap_handler(libc::SIGALRM, Some(give_up as *const () as usize));
    // SAFETY: `alarm` has no precondition.
    unsafe { libc::alarm(time.as_secs() as u32) };
}

/// Runs `work` while the current thread waits, until it ends, fails or has taken too long.
fn step(timeout: Duration, work: &dyn Fn()) {
    struct Lent(*const (dyn Fn() + 'static));
    // SAFETY: the lender only waits, and never returns from the failure to which `work` refers.
    unsafe impl Send for Lent {}
    // SAFETY: as above. Only a step that has hung and then goes on could outlive what it has borrowed.
    let lent = Lent(unsafe { std::mem::transmute::<&dyn Fn(), &'static dyn Fn()>(work) });
    let run = move || {
        let lent = { lent };
        IS_PART_OF_REPORT.set(Some(Part::Step));
        // SAFETY: see above.
        unsafe { (*lent.0)() };
        REPORT.is_step_over.store(true, SeqCst);
    };
    REPORT.is_step_over.store(false, SeqCst);
    if thread::Builder::new().name("Crash report".into()).spawn(run).is_err() {
        work();
        return;
    }
    let start = Instant::now();
    while !REPORT.is_step_over.load(SeqCst) && start.elapsed() < timeout {
        thread::sleep(Duration::from_millis(1));
    }
}

/// Opens the report's file, and gives its path. A standard stream has none.
fn open_file(settings: &OnCrash) -> Option<PathBuf> {
    let stream = match settings.report {
        CrashReport::Stdout => Some(io::stdout().as_fd().try_clone_to_owned()),
        CrashReport::Stderr => Some(io::stderr().as_fd().try_clone_to_owned()),
        _ => None,
    };
    if let Some(stream) = stream {
        let _nowhere_to_say = stream.map(|stream| REPORT.file.set(stream.into()));
        return None;
    }
    let default = PathBuf::from(with_process_id(DEFAULT_FILE));
    let chosen = settings.file.as_deref().map(|file| (with_process_id(file).into(), false));
    // In a folder that others can write, a name that can be guessed must not lead through their link.
    let fallbacks = [(default.clone(), true), (env::temp_dir().join(default), true)];
    chosen.into_iter().chain(fallbacks).find_map(|(path, must_be_new): (PathBuf, bool)| {
        let file = if must_be_new { File::create_new(&path) } else { File::create(&path) };
        REPORT.file.set(file.ok()?).ok()?;
        std::path::absolute(path).ok()
    })
}

fn describe_process() {
    let Some(config) = try_config() else { return };
    note(format_args!("\nBromo {} on {}", env!("CARGO_PKG_VERSION"), config.home.path().display()));
    note(format_args!("Flags: {}", config.settings.arguments.join(" ")));
    for file in ["/proc/self/status", "/proc/self/limits", "/proc/self/maps"] {
        note(format_args!(
            "\n{file}:\n{}",
            String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).trim_end()
        ));
    }
}

/// Runs them in a shell. Each string may hold several commands, with `;` between them.
pub fn run_commands(commands: &[String]) {
    for command in commands.iter().flat_map(|list| list.split([';', '\n'])).map(str::trim) {
        if command.is_empty() {
            continue;
        }
        let command = with_process_id(command);
        if let Err(error) = Command::new("/bin/sh").arg("-c").arg(&command).status() {
            say(format_args!("bromo: cannot run `{command}`: {error}"));
        }
    }
}

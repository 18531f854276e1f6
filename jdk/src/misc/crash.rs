//! What is printed when the VM or native code faults. It is a best effort, since anything may be damaged.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_runtime::Thread;
use bromo_runtime::memory::Address;
use bromo_runtime::stack::Frames;

use super::fault;
use crate::known::thread;
use crate::lang::backtrace::{self, Place};
use crate::text;

/// Each line is written at once, in case the next one faults.
fn say(line: std::fmt::Arguments) {
    let _nowhere_to_say = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

fn print_frames(t: &Thread, frames: Frames) {
    let name = t.object().and_then(|object| thread::NAME.get(t, object)).map(|name| text::to_string(t, name));
    say(format_args!("Java stack of thread \"{}\":", name.unwrap_or_default()));
    frames
        .take(backtrace::MAX_DEPTH)
        .for_each(|frame| say(format_args!("\tat {}", Place::of(frame).with_source(t))));
}

/// For a panic: the Java stack of the current thread, if it has one.
pub fn print_java_stack() {
    fault::with_current(|t| print_frames(t, t.frames()));
}

/// The file and the symbol of an address in native code.
fn place_of(pc: Address) -> Option<String> {
    // SAFETY: the call fills in the record, whose strings are null or last as long as their library.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(pc.as_ptr(), &mut info) != 0).then_some(())?;
        let text =
            |text: *const libc::c_char| (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy());
        let symbol = text(info.dli_sname).map(|symbol| format!("{symbol}, ")).unwrap_or_default();
        Some(format!("{symbol}{}+{:#x}", text(info.dli_fname)?, pc - Address::of(info.dli_fbase)))
    }
}

/// Reports a signal, and then lets it end the process.
pub(super) fn report(signal: c_int, info: &libc::siginfo_t, context: &libc::ucontext_t) {
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    // SAFETY: this only changes what the signal does.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
    if !IS_REPORTED.swap(true, Ordering::SeqCst) {
        let [pc, sp] = [libc::REG_RIP, libc::REG_RSP]
            .map(|register| Address(context.uc_mcontext.gregs[register as usize] as usize));
        let name = [
            (libc::SIGSEGV, "SIGSEGV"),
            (libc::SIGBUS, "SIGBUS"),
            (libc::SIGILL, "SIGILL"),
            (libc::SIGFPE, "SIGFPE"),
        ];
        let name = name.iter().find(|known| known.0 == signal).map_or("a signal", |known| known.1);
        // SAFETY: the field is only a number.
        let address = unsafe { info.si_addr() } as usize;
        // A signal that a process has sent has none.
        let address = if info.si_code > 0 { format!(" at address {address:#x}") } else { String::new() };
        say(format_args!(
            "bromo: fatal error: {name}{address} in {}",
            place_of(pc).unwrap_or_else(|| format!("the code at {:#x}", pc.0))
        ));
        // SAFETY: the thread has faulted there.
        fault::with_current(|t| print_frames(t, unsafe { t.frames_at_fault(pc, sp) }));
    }
    // SAFETY: the signal is delivered once the handler has returned.
    unsafe { libc::raise(signal) };
}

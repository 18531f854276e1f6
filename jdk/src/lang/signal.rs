//! `jdk.internal.misc.Signal`: running Java handlers for the signals of the process.

#![expect(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::io::{self, Read, Write};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering};

use bromo_runtime::{Runtime, Thread};

use super::{lifecycle, thread_dump};
use crate::known::known;
use crate::native::{Natives, natives};

known! {
    signal = "jdk/internal/misc/Signal" {
        methods {
            DISPATCH = "dispatch" "(I)V",
        }
    }
}

pub(super) static NATIVES: Natives = natives! {
    raw JVM_FindSignal => find;
    raw JVM_RegisterSignal => handle;
    raw JVM_RaiseSignal => raise;
};

macro_rules! signals {
    ($($name:ident)*) => { &[$((stringify!($name), libc::$name)),*] };
}

const SIGNALS: &[(&str, c_int)] = signals! {
    SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGIOT SIGKILL SIGPIPE SIGPOLL SIGPROF
    SIGPWR SIGQUIT SIGSEGV SIGSTKFLT SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1 SIGUSR2
    SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ
};

/// How `Signal` names the handler that leads to Java code. Other numbers are those of `sigaction`.
const JAVA_HANDLER: i64 = 2;
const REFUSED: i64 = -1;

/// The pipe through which a signal handler wakes the dispatcher.
static PIPE: AtomicI32 = AtomicI32::new(-1);

extern "C" fn forward(signal: c_int) {
    // SAFETY: `write` may be called in a signal handler, and the interrupted code gets its `errno` back.
    unsafe {
        let errno = *libc::__errno_location();
        libc::write(PIPE.load(Ordering::Relaxed), [signal as u8].as_ptr().cast(), 1);
        *libc::__errno_location() = errno;
    }
}

extern "C" fn disregard(_: c_int) {}

/// Installs `handler` unless it is `None`, and returns the one that was there.
fn swap_handler(signal: c_int, handler: Option<libc::sighandler_t>) -> Option<libc::sighandler_t> {
    // SAFETY: zero is a valid `sigaction`. A handler is one of ours, or one that was installed before.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = (handler.unwrap_or_default(), libc::SA_RESTART);
        let new = if handler.is_some() { &raw const new } else { std::ptr::null() };
        (libc::sigaction(signal, new, &mut old) == 0).then_some(old.sa_sigaction)
    }
}

/// The current thread gets no object, so that this works even when the heap is full.
fn print_threads(runtime: &'static Runtime) -> io::Result<()> {
    let t = lifecycle::attach(runtime, lifecycle::DEFAULT_STACK, lifecycle::new_control())?;
    let dump = thread_dump::render(&t);
    t.take_exception();
    lifecycle::detach(t);
    io::stdout().write_all(dump.map_err(|_| io::Error::other("a class of the JDK is missing"))?.as_bytes())
}

/// Starts the thread that runs Java handlers. It joins the VM only for as long as it has a signal to pass on.
pub fn start_dispatcher(runtime: &'static Runtime) -> io::Result<()> {
    const NAME: &str = "Signal Dispatcher";
    // Failed writes are to be exceptions. Unlike ignoring the signals, this is not inherited by children.
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        swap_handler(signal, Some(disregard as *const () as usize));
    }
    crate::misc::fault::install_handler();
    let (mut reader, writer) = io::pipe()?;
    PIPE.store(writer.into_raw_fd(), Ordering::Relaxed);
    if !crate::library::jdk().settings.reduce_signal_usage {
        swap_handler(libc::SIGQUIT, Some(forward as *const () as usize));
    }
    let dispatch = move || {
        crate::agent::attach::remove_socket();
        let mut number = [0];
        while reader.read_exact(&mut number).is_ok() {
            if c_int::from(number[0]) == libc::SIGQUIT {
                if !crate::agent::attach::answer_signal(runtime)
                    && let Err(error) = print_threads(runtime)
                {
                    eprintln!("bromo: the threads could not be printed: {error}");
                }
                continue;
            }
            let dispatch = |t: &Thread| signal::DISPATCH.call(t, &[i32::from(number[0]).into()]).map(drop);
            if let Err(error) = lifecycle::serve(runtime, NAME, dispatch) {
                eprintln!("bromo: signal {} could not be handled: {error}", number[0]);
            }
        }
    };
    lifecycle::os_thread(lifecycle::DEFAULT_STACK).name(NAME.into()).spawn(dispatch).map(drop)
}

unsafe extern "C" fn find(name: *const c_char) -> i32 {
    // SAFETY: libjava passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    SIGNALS.iter().find(|signal| signal.0["SIG".len()..] == name).map_or(-1, |signal| signal.1)
}

extern "C" fn handle(signal: i32, handler: i64) -> i64 {
    let ours = forward as *const () as usize;
    match signal {
        libc::SIGFPE | libc::SIGILL | libc::SIGSEGV | libc::SIGBUS | libc::SIGQUIT => REFUSED,
        libc::SIGHUP | libc::SIGINT | libc::SIGTERM if crate::library::jdk().settings.reduce_signal_usage => {
            REFUSED
        }
        // As under `nohup`: whoever started the process does not want it to end by this signal.
        libc::SIGHUP | libc::SIGINT | libc::SIGTERM if swap_handler(signal, None) == Some(libc::SIG_IGN) => {
            libc::SIG_IGN as i64
        }
        _ => {
            match swap_handler(signal, Some(if handler == JAVA_HANDLER { ours } else { handler as usize })) {
                Some(old) if old == ours => JAVA_HANDLER,
                old => old.map_or(REFUSED, |old| old as i64),
            }
        }
    }
}

extern "C" fn raise(signal: i32) -> bool {
    // SAFETY: `raise` has no precondition.
    unsafe { libc::raise(signal) == 0 }
}

//! The thread that acts on queued signals: it runs Java handlers, prints thread dumps and lets tools attach.

use std::io::{self, Write};

use bromo_runtime::{Runtime, Thread};

use crate::bind::known::known;
use crate::config::config;
use crate::jvmti::agents;
use crate::management::{attach, commands};
use crate::natives::lang::lifecycle;
use crate::os::attach_socket::remove_socket;
use crate::os::signal::{next_signal, open_queue, unblock_for_dispatcher};
use crate::os::thread::{DEFAULT_STACK, os_thread};

known! {
    signal = "jdk/internal/misc/Signal" {
        methods {
            DISPATCH = "dispatch" "(I)V",
        }
    }
}

const NAME: &str = "Signal Dispatcher";

/// The thread joins the VM only for as long as it has a signal to pass on.
pub fn start(runtime: &'static Runtime) -> io::Result<()> {
    let settings = &config().settings;
    open_queue();
    // Under `-Xrs` no signal can start the attach listener, so it starts now.
    let listens = settings.reduce_signal_usage || settings.process.listen_from_start;
    if listens {
        attach::start_listener(runtime);
    }
    let run = move || {
        if !listens {
            remove_socket();
        }
        unblock_for_dispatcher();
        loop {
            dispatch(runtime, next_signal());
        }
    };
    os_thread(DEFAULT_STACK).name(NAME.into()).spawn(run).map(drop)
}

fn dispatch(runtime: &'static Runtime, number: i32) {
    if number != libc::SIGQUIT {
        let call_handler = |t: &Thread| signal::DISPATCH.call(t, &[number.into()]).map(drop);
        if let Err(error) = lifecycle::serve(runtime, NAME, call_handler) {
            bromo_runtime::complain!("bromo: signal {number} could not be handled: {error}");
        }
    } else if !attach::answer_signal(runtime)
        && let Err(error) = print_threads(runtime).and_then(|()| ask_agents_for_data(runtime))
    {
        bromo_runtime::complain!("bromo: the threads could not be printed: {error}");
    }
}

fn ask_agents_for_data(runtime: &'static Runtime) -> io::Result<()> {
    if !agents::want_data_dump() {
        return Ok(());
    }
    lifecycle::serve(runtime, NAME, |t| {
        agents::request_data_dump(t);
        Ok(())
    })
}

/// The current thread gets no object, so that this works even when the heap is full.
fn print_threads(runtime: &'static Runtime) -> io::Result<()> {
    let t = lifecycle::attach(runtime, DEFAULT_STACK, lifecycle::new_control())?;
    let dump = commands::answer_quit(&t);
    t.take_exception();
    lifecycle::detach(t);
    io::stdout().write_all(dump.map_err(|_| io::Error::other("a class of the JDK is missing"))?.as_bytes())
}

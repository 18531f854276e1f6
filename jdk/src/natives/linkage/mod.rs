//! Notes on standard error that say which jars are behind a linkage error.
//!
//! Throwing only pairs the exception with the linker's facts. The searching is left until a note is wanted.

mod note;
mod resources;

use std::cell::{Cell, RefCell};
use std::io::{self, Write};

use bromo_linker::LinkError;
use bromo_runtime::{Obj, Thread, WeakGlobal};
use parking_lot::Mutex;

use super::state::STATE;
use crate::bind::known::throwable;
use crate::config::{LinkageNotes, config};

/// Causes can form a cycle.
const MAX_CAUSES: usize = 64;

thread_local! {
    /// Writing a note runs Java code, whose own errors get none.
    static IS_WRITING: Cell<bool> = const { Cell::new(false) };
    /// While the main class is being loaded, the note for the latest error.
    static LAUNCH_NOTE: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// The linker's facts about the linkage errors that are still reachable.
pub(crate) struct LinkErrors {
    /// The exceptions that the linker's errors have become, oldest first.
    thrown: Mutex<Vec<(WeakGlobal, LinkError)>>,
}

impl LinkErrors {
    pub const fn new() -> LinkErrors {
        LinkErrors { thrown: Mutex::new(Vec::new()) }
    }
}

fn setting() -> LinkageNotes {
    if IS_WRITING.get() { LinkageNotes::None } else { config().settings.linkage_notes }
}

/// The pending exception has just been made for `error`, unless making it has failed.
pub fn on_throw(t: &Thread, error: &LinkError) {
    if error.parties().is_empty() || setting() == LinkageNotes::None {
        return;
    }
    t.scope(|t| {
        let Some(exception) = t.catch(error.kind().class_name()) else { return };
        if setting() == LinkageNotes::All {
            print(&write(t, exception, error));
        } else if LAUNCH_NOTE.with_borrow(Option::is_some) {
            LAUNCH_NOTE.set(Some(write(t, exception, error)));
        }
        remember(t, exception, error.clone());
        let _still_pending = t.throw(exception);
    });
}

/// `repeated` is thrown for a reference whose resolution has failed with `first`.
pub fn on_repeat(t: &Thread, first: Obj, repeated: Obj) {
    if let Some(error) = recall(first) {
        remember(t, repeated, error);
    }
}

/// `uncaught` has ended the current thread.
pub fn on_uncaught(t: &Thread, uncaught: Obj) {
    let cause = |&exception: &Obj| throwable::CAUSE.get(t, exception).filter(|&cause| cause != exception);
    let chain = std::iter::successors(Some(t.local(uncaught)), cause).take(MAX_CAUSES);
    let mut notes: Vec<String> = Vec::new();
    for exception in chain {
        if setting() == LinkageNotes::Uncaught
            && let Some(error) = recall(exception)
        {
            let note = write(t, exception, &error);
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    print(&notes.concat());
}

/// Runs the JDK's loading of the main class, which catches a linkage error, prints it and halts.
pub fn during_launch<T>(load: impl FnOnce() -> T) -> T {
    LAUNCH_NOTE.set(Some(String::new()));
    let loaded = load();
    LAUNCH_NOTE.set(None);
    loaded
}

pub fn on_halt() {
    if let Some(note) = LAUNCH_NOTE.take() {
        print(&note);
    }
}

fn write(t: &Thread, exception: Obj, error: &LinkError) -> String {
    IS_WRITING.set(true);
    let note = t.scope(|t| note::write(t, exception, error));
    IS_WRITING.set(false);
    note
}

fn print(note: &str) {
    // There is nobody to tell if standard error is closed.
    let _ = io::stderr().write_all(note.as_bytes());
}

fn remember(t: &Thread, exception: Obj, error: LinkError) {
    let mut thrown = STATE.link_errors.thrown.lock();
    // Sweeping only when the list is full, and then leaving as much room as is in use, takes amortised constant time.
    if thrown.len() == thrown.capacity() {
        thrown.retain(|(exception, _)| !exception.is_cleared(t));
        let live = thrown.len();
        thrown.reserve(live);
    }
    thrown.push((WeakGlobal::new(t, exception), error));
}

fn recall(exception: Obj) -> Option<LinkError> {
    let thrown = STATE.link_errors.thrown.lock();
    let found = thrown.iter().find(|(known, _)| known.refers_to(exception));
    found.map(|(_, error)| error.clone())
}

//! The profile of a whole program, from the initialiser of its main class to the end of its shutdown hooks.

use bromo_runtime::{Exception, JResult, Thread, throw};
use parking_lot::Mutex;

use super::model::{Measure, Profile};
use super::run::{Rate, Run};
use super::state::STATE;
use crate::sampling::{Sample, SampledFrame};

pub(super) struct Launch {
    /// With whether the program is a source file. Its holder may pass a safepoint, so it is awaited as a blocked thread.
    run: Mutex<Option<(Run, bool)>>,
    profile: Mutex<Option<Profile>>,
}

impl Launch {
    pub const fn new() -> Launch {
        Launch { run: Mutex::new(None), profile: Mutex::new(None) }
    }
}

pub(crate) fn begin(t: &Thread, measure: Measure, is_source: bool) -> JResult<()> {
    let keeps: fn(&Sample) -> bool = if is_source { |sample| !compiles_source(sample) } else { |_| true };
    let run = Run::start(t, measure, Rate::High, keeps)
        .map_err(|error| throw::new(t, Exception::Internal, format!("sampling cannot start: {error}")))?;
    *t.blocking(|| STATE.launch.run.lock()) = Some((run, is_source));
    Ok(())
}

/// The source launcher of each release calls the program from a method named `execute`.
fn compiles_source(sample: &Sample) -> bool {
    let is_launcher = |frame: &&SampledFrame| {
        frame.method().class().name().as_bytes().starts_with(b"com/sun/tools/javac/launcher/")
    };
    let mut oldest = sample.frames.iter().rev().take_while(is_launcher).peekable();
    oldest.peek().is_some() && oldest.all(|frame| frame.method().name() != "execute")
}

/// A second thread that ends the process waits for the first to finish the profile.
pub(super) fn end(t: &Thread) {
    let mut slot = t.blocking(|| STATE.launch.run.lock());
    let Some((run, is_source)) = slot.take() else { return };
    let mut profile = run.profile(t);
    run.end(t);
    if is_source {
        profile.remarks.push("Compiling the source file is left out.".into());
    }
    *STATE.launch.profile.lock() = Some(profile);
}

/// The profile that the launch has asked for, once the VM has ended. There is none if the main class was not reached.
pub fn take_profile() -> Option<Profile> {
    STATE.launch.profile.lock().take()
}

//! The events that an environment has chosen, and their callbacks.

use rustc_hash::FxHashMap;

use super::kinds::Scope;
use super::{Callback, Event, ThreadKey, refresh};
use crate::jvmti::environment::Environment;
use crate::jvmti::pointers::{Array, Reference};
use crate::jvmti::threads::Target;
use crate::jvmti::transform::LoadHooks;
use crate::jvmti::{Error, Outcome, enter, phase};
use crate::natives::lang::transform::set_transformer;

#[derive(Default)]
pub struct Choices {
    callbacks: FxHashMap<u64, Callback>,
    /// The bits of the events that are on for all threads.
    global: u64,
    /// No entry is zero.
    by_thread: FxHashMap<ThreadKey, u64>,
}

impl Choices {
    /// The callback, if the event is on for all threads or for this one.
    pub(super) fn callback(&self, event: Event, thread: Option<ThreadKey>) -> Option<Callback> {
        let own = thread.and_then(|thread| self.by_thread.get(&thread)).copied().unwrap_or(0);
        if (self.global | own) & event.bit() == 0 { None } else { self.callbacks.get(&event.bit()).copied() }
    }

    /// The bits of the events that have a callback and are on for some thread.
    pub(super) fn anywhere(&self) -> u64 {
        let chosen = self.by_thread.values().fold(self.global, |all, bits| all | bits);
        self.callbacks.keys().fold(0, |all, bit| all | bit) & chosen
    }

    /// Says whether there was anything to forget.
    pub(super) fn forget(&mut self, thread: ThreadKey) -> bool {
        self.by_thread.remove(&thread).is_some()
    }

    pub fn set_callback(&mut self, event: Event, callback: Option<Callback>) {
        match callback {
            Some(callback) => self.callbacks.insert(event.bit(), callback),
            None => self.callbacks.remove(&event.bit()),
        };
    }

    pub fn set_mode(&mut self, event: Event, thread: Option<ThreadKey>, is_on: bool) {
        let bits = match thread {
            Some(thread) => self.by_thread.entry(thread).or_default(),
            None => &mut self.global,
        };
        *bits = if is_on { *bits | event.bit() } else { *bits & !event.bit() };
        if let (0, Some(thread)) = (*bits, thread) {
            self.by_thread.remove(&thread);
        }
    }
}

/// The callbacks are in the order of their events' numbers, from `VMInit`.
pub unsafe extern "C" fn set_callbacks(
    env: &Environment,
    callbacks: Array<Option<Callback>>,
    size: i32,
) -> Outcome {
    enter(phase::ON_LOAD_OR_LIVE, |t| {
        let count = usize::try_from(size).map_err(|_| Error::ILLEGAL_ARGUMENT)? / size_of::<Callback>();
        // SAFETY: C passes the size of its table.
        let callbacks = if callbacks.is_null() { &[] } else { unsafe { callbacks.get(count as i32)? } };
        let mut state = env.state.lock();
        for &event in Event::ALL {
            if let Some(index) = (event as usize).checked_sub(Event::VmInit as usize) {
                state.events.set_callback(event, callbacks.get(index).copied().flatten());
            }
        }
        drop(state);
        refresh(t);
        Ok(())
    })
}

pub extern "C" fn set_mode(env: &Environment, mode: u32, event: i32, thread: Reference) -> Outcome {
    const ENABLE: u32 = 1;
    enter(phase::ON_LOAD_OR_LIVE, |t| {
        let thread = if thread.is_null() {
            None
        } else {
            Some(t.scope(|t| Target::of(t, &thread).map(Target::key_to_keep))?)
        };
        let event = Event::numbered(event).ok_or(Error::INVALID_EVENT_TYPE)?;
        if mode > ENABLE || thread.is_some() && event.scope() == Scope::Global {
            return Err(Error::ILLEGAL_ARGUMENT);
        }
        if mode == ENABLE {
            event.capability().map_or(Ok(()), |capability| env.require(capability))?;
            if matches!(event, Event::ClassLoad | Event::ClassFileLoadHook) {
                t.blocking(crate::sharing::ahead::end_and_wait);
            }
            if event == Event::ClassFileLoadHook {
                set_transformer(&LoadHooks);
            }
        }
        if event == Event::ObjectFree {
            crate::jvmti::heap::collection::post_freed(t, env);
        }
        env.state.lock().events.set_mode(event, thread, mode == ENABLE);
        refresh(t);
        Ok(())
    })
}

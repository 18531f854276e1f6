//! What the compilers keep about one body of a method.

#![expect(unsafe_code)]

use std::sync::atomic::Ordering;

use bromo_runtime::code::{Code, InsnIndex, Op};
use bromo_runtime::decisions::Refusal;
use bromo_runtime::memory::Address;
use bromo_runtime::metadata::{Link, Owner};
use smallvec::SmallVec;

use crate::code::blob::Blob;
use crate::code::decisions::Setbacks;
use crate::code::profile::{Counter, Profile};
use crate::code::sites::Trap;
use crate::lock::Mutex;

/// After so many failures the optimiser guesses no more about branches.
pub const CAUTIOUS_AFTER: u32 = 5;
/// A call site that has cost a method its code so often is no longer taken to be constant there.
pub const MOST_RETARGETS: usize = 2;

pub struct Unit {
    pub code: &'static Code,
    /// `None` if the method is never to be optimised.
    pub profile: Option<Profile>,
    /// This and `optimized` change only under the lock of the installed code.
    pub baseline: Link<Blob>,
    pub history: Mutex<History>,
}

#[derive(Default)]
pub struct History {
    /// The code for calls, and that for frames which are at a loop.
    pub optimized: SmallVec<[&'static Blob; 1]>,
    /// The entries that wait for the optimiser, or that it has refused.
    pub requested: SmallVec<[InsnIndex; 2]>,
    pub traps: Traps,
    /// For each time that code was given up for a call site's new target, the site's identity hash.
    pub retargeted: Vec<i32>,
    /// How often optimised code has turned out to be wrong.
    pub failures: u32,
    /// Calls go to the interpreter, to show whether there still are any.
    pub is_watched: bool,
    /// These three are only for profilers. A refusal is kept until its entry gets code.
    pub refusal: Option<(InsnIndex, Refusal)>,
    pub has_lacked_room: bool,
    pub setbacks: Setbacks,
}

impl History {
    pub fn optimized_at(&self, entry: InsnIndex) -> Option<&'static Blob> {
        self.optimized.iter().copied().find(|blob| blob.entry_index() == entry)
    }
}

/// Where optimised code was left, and why.
#[derive(Default, Clone)]
pub struct Traps(Vec<(InsnIndex, Trap)>);

impl Traps {
    pub fn has(&self, index: InsnIndex, trap: Trap) -> bool {
        self.0.contains(&(index, trap))
    }

    pub fn of(&self, trap: Trap) -> impl Iterator<Item = InsnIndex> {
        self.0.iter().filter(move |entry| entry.1 == trap).map(|entry| entry.0)
    }

    pub fn add(&mut self, index: InsnIndex, trap: Trap) {
        if !self.has(index, trap) {
            self.0.push((index, trap));
        }
    }
}

impl Unit {
    pub fn of(code: &Code) -> Option<&'static Unit> {
        // SAFETY: this word is zero, or `create` wrote it. A unit is freed only with its body.
        unsafe { Address(code.compiled.load(Ordering::Acquire)).as_ptr::<Unit>().as_ref() }
    }

    /// A unit lasts as long as its body.
    pub fn create(code: &'static Code, profile: Option<Profile>) -> &'static Unit {
        let unit = Unit { code, profile, baseline: Link::default(), history: Mutex::default() };
        let unit = &*Box::leak(Box::new(unit));
        code.compiled.store(Address::of(unit).0, Ordering::Release);
        unit
    }

    pub fn owner(&self) -> &'static Owner {
        self.code.method().class().owner()
    }

    pub fn is_current_body(&self) -> bool {
        is_current_body(self.code)
    }

    /// The counters of calls and of each loop.
    pub fn counters(&self) -> impl Iterator<Item = (InsnIndex, Counter)> {
        let insns = (0..).map(InsnIndex).zip(self.code.insns());
        insns
            .filter(|(_, insn)| matches!(insn.op(), Op::Enter | Op::Loop))
            .filter_map(|(index, _)| Some((index, self.profile.as_ref()?.counter(index))))
    }

    /// Sends calls to the best code that there is.
    pub fn publish(&self) {
        let mut history = self.history.lock();
        history.is_watched = false;
        // The frames of a body that was redefined may still get new code, but calls do not.
        match history.optimized_at(InsnIndex::ENTER).or(self.baseline.get()) {
            _ if !self.is_current_body() || self.code.method().is_observed() => {}
            Some(blob) => self.code.method().entry.store(blob.start.0, Ordering::Release),
            None => self.code.method().forget_compiled_code(),
        }
    }
}

pub fn is_current_body(code: &'static Code) -> bool {
    code.method().decoded().is_some_and(|current| std::ptr::eq(current, code))
}

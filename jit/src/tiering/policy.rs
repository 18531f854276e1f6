//! When a method is optimised, and when it is optimised again.
//!
//! Baseline code reports when a counter reaches its limit. Each deoptimisation records its place and reason, so that
//! the same guess is not made again, and spends from the code's budget. Code whose budget is gone is retired, which counts
//! as a failure of its method. Failures lengthen the wait and end the guessing, so recompilation always comes to an end.

use bromo_runtime::Thread;
use bromo_runtime::code::{CALL_HEAT, InsnIndex};
use bromo_runtime::memory::Address;
use bromo_runtime::stack::Position;

use crate::code::blob::Blob;
use crate::code::report::name;
use crate::code::sites::Trap;
use crate::code::unit::{CAUTIOUS_AFTER, Unit};
use crate::{Jit, opt};

/// After so many failures, the method stays in the baseline tier.
const HOPELESS_AFTER: u32 = 24;

impl Jit {
    /// Lets baseline code run for so many calls, or as many turns of a loop as weigh the same.
    pub(crate) fn warm_up(&self, unit: &Unit, calls: u32) {
        for (index, counter) in unit.counters() {
            counter.postpone(if index == InsnIndex::ENTER {
                calls
            } else {
                calls.saturating_mul(CALL_HEAT as u32)
            });
        }
    }

    /// Optimised code has turned out to be wrong. Each failure doubles the wait for the next attempt.
    pub(crate) fn start_over(&self, unit: &Unit) {
        let failures = {
            let mut history = unit.history.lock();
            history.failures += 1;
            history.failures
        };
        self.warm_up(unit, (self.options.threshold / 8).max(1).saturating_mul(1 << failures.min(16)));
    }

    /// Baseline code has reached the limit of the counter at `index`. Gives code for on-stack replacement of its frame.
    pub(crate) fn became_hot(
        &'static self,
        t: &Thread,
        unit: &'static Unit,
        index: InsnIndex,
    ) -> Option<Address> {
        let profile = unit.profile.as_ref()?;
        let mut history = unit.history.lock();
        let is_loop = index != InsnIndex::ENTER;
        let ready = history.optimized_at(index).filter(|_| is_loop);
        // Code for calls serves a loop too, unless the frame stays in it.
        let is_called = !is_loop || profile.counter(InsnIndex::ENTER).count.get() > 1;
        let entry = if is_called && history.optimized_at(InsnIndex::ENTER).is_none() {
            InsnIndex::ENTER
        } else {
            index
        };
        let is_due = history.optimized_at(entry).is_none() && !history.requested.contains(&entry);
        if ready.is_none() {
            profile.counter(index).postpone(self.options.threshold.max(1));
        }
        if is_due && history.failures < HOPELESS_AFTER {
            history.requested.push(entry);
            drop(history);
            self.worker.request(self, t, unit, entry);
            // The request may have waited, and the world have changed.
            return unit.history.lock().optimized_at(index).filter(|_| is_loop).map(|blob| blob.start);
        }
        ready.map(|blob| blob.start)
    }

    /// Optimised code is left at `position`.
    pub(crate) fn trapped(&self, blob: &Blob, position: Position, trap: Trap) {
        let is_needless = matches!(trap, Trap::Rare | Trap::Null)
            && blob.count_exception()
            && blob.unit.history.lock().failures < CAUTIOUS_AFTER - 1
            && opt::handler_ignores_exception(self.runtime, position);
        if is_needless {
            self.unit_of(position.code).history.lock().traps.add(position.index, Trap::Rare);
        }
        match trap {
            Trap::Rare if !is_needless => return,
            Trap::Stress => {
                self.stress.rearm();
                return;
            }
            Trap::Retargeted(_) => {}
            _ => self.unit_of(position.code).history.lock().traps.add(position.index, trap),
        }
        if blob.spend_budget() {
            let what = match trap {
                Trap::Unreached => "new code was reached",
                Trap::Rare => "an exception was thrown",
                Trap::Null => "null was met",
                Trap::Hoisted(_) => "a check before a loop failed",
                Trap::Retargeted(_) => "a call site was changed",
                _ => "a guess was wrong",
            };
            let (method, bci) = (name(position.code.method()), position.code.origin(position.index).bci);
            if self.installed.lock().retire(self, blob, &format!("{what} in {method} @ {bci}")) {
                if let Trap::Retargeted(site) = trap {
                    blob.unit.history.lock().retargeted.push(site);
                }
                self.start_over(blob.unit);
            }
        }
    }
}

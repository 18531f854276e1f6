//! When a method is optimised, and when it is optimised again.
//!
//! Baseline code reports when a counter reaches its limit. Each deoptimisation records its place and reason, so that
//! the same guess is not made again, and spends from the code's budget. Code whose budget is gone is retired, which counts
//! as a failure of its method. Failures lengthen the wait and end the guessing, so recompilation always comes to an end.

use bromo_runtime::Thread;
use bromo_runtime::code::{CALL_HEAT, InsnIndex, Op};
use bromo_runtime::decisions::{Cause, Deoptimization, Setback};
use bromo_runtime::memory::Address;
use bromo_runtime::stack::Position;

use super::installed::{place_of, units_concerned};
use crate::code::blob::Blob;
use crate::code::sites::Trap;
use crate::code::unit::{CAUTIOUS_AFTER, Unit};
use crate::{Jit, opt};

/// After so many failures, the method stays in the baseline tier.
pub(super) const HOPELESS_AFTER: u32 = 24;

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
    pub(crate) fn trapped(&self, t: &Thread, blob: &Blob, position: Position, trap: Trap) {
        let (cause, (method, bci)) = (cause_of(trap, position), place_of(position));
        let retires = self.learn_from(blob, position, trap)
            && blob.spend_budget()
            && self.installed.lock().retire(self, blob, cause, Some(position));
        if retires {
            if let Trap::Retargeted(site) = trap {
                blob.unit.history.lock().retargeted.push(site);
            }
            self.start_over(blob.unit);
        }
        count_exit(blob, position, cause);
        let (compiled, number) = (blob.code().method(), blob.number);
        self.report
            .listener
            .has_deoptimized(t, &Deoptimization { compiled, number, method, bci, cause, retires });
    }

    /// Says whether new code would do better.
    fn learn_from(&self, blob: &Blob, position: Position, trap: Trap) -> bool {
        let is_needless = matches!(trap, Trap::Rare | Trap::Null)
            && blob.count_exception()
            && blob.unit.history.lock().failures < CAUTIOUS_AFTER - 1
            && opt::handler_ignores_exception(self.runtime, position);
        if is_needless {
            self.unit_of(position.code).history.lock().traps.add(position.index, Trap::Rare);
        }
        match trap {
            Trap::Rare if !is_needless => return false,
            Trap::Stress => {
                self.stress.rearm();
                return false;
            }
            Trap::Retargeted(_) => {}
            _ => self.unit_of(position.code).history.lock().traps.add(position.index, trap),
        }
        true
    }
}

/// Threads that throw often must not wait for each other here, so they may lose counts.
pub(crate) fn count_exit(blob: &Blob, position: Position, cause: Cause) {
    let setback = Setback { cause, place: Some(place_of(position)), exits: 1, retirements: 0 };
    for mut history in units_concerned(blob, Some(position)).filter_map(|unit| unit.history.try_lock()) {
        history.setbacks.add(setback);
    }
}

fn cause_of(trap: Trap, position: Position) -> Cause {
    let op = position.code.insn(position.index).op();
    match trap {
        Trap::Rare if op == Op::Construct => Cause::Finalizer,
        Trap::Rare if op.is_call() => Cause::RareCall,
        Trap::Rare => Cause::Throws,
        Trap::Null => Cause::Null,
        Trap::Unreached => Cause::Unreached,
        Trap::Mispredicted if op.is_call() => Cause::NewReceiver,
        Trap::Mispredicted if op == Op::StoreRef => Cause::NewArrayClass,
        Trap::Mispredicted => Cause::NewTestedClass,
        Trap::Retargeted(_) => Cause::Retargeted,
        Trap::Hoisted(_) => Cause::Hoisted,
        Trap::Stress => Cause::Stress,
    }
}

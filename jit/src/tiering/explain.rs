//! Answering a profiler: where a method stands, and what has become of a call. The asking thread must be running.

use bromo_runtime::Inlining;
use bromo_runtime::code::Code;
use bromo_runtime::decisions::{CallHistory, CallPlace, MethodHistory, Standing};

use super::policy::HOPELESS_AFTER;
use crate::arch::x64;
use crate::code::unit::Unit;
use crate::{Jit, Order};

impl Jit {
    pub(crate) fn explain_method(&self, code: &'static Code) -> MethodHistory {
        let setbacks = Unit::of(code).map(|unit| {
            let setbacks = &mut unit.history.lock().setbacks;
            setbacks.forget_dead_classes();
            setbacks.to_vec()
        });
        MethodHistory { standing: self.standing(code), setbacks: setbacks.unwrap_or_default() }
    }

    fn standing(&self, code: &'static Code) -> Standing {
        let (method, commands) = (code.method(), &self.options.commands);
        match Unit::of(code) {
            _ if method.is_observed() => Standing::Observed,
            _ if commands.orders(Order::Exclude, method) => Standing::Excluded,
            _ if !commands.may_compile(method) => Standing::NotChosen,
            _ if !self.options.optimizes => Standing::OptimizerOff,
            _ if !x64::can_optimize() => Standing::OldProcessor,
            _ if method.traits().inlining == Inlining::KeepsFrame => Standing::KeepsFrame,
            None => Standing::Warming,
            Some(unit) => standing_of(unit),
        }
    }

    pub(crate) fn explain_call(&self, place: CallPlace) -> Option<CallHistory> {
        let (mut call, (code, index)) = place.unoptimized().zip(place.instruction())?;
        if place.is_optimized {
            // The newest code first.
            let history = Unit::of(place.path[0].0)?.history.lock();
            let tables = history.optimized.iter().rev().filter_map(|blob| blob.optimized());
            call.ways = tables.map(|tables| tables.decisions.ways(place)).find(|ways| !ways.is_empty())?;
        }
        if let Some(profile) = Unit::of(code).and_then(|unit| unit.profile.as_ref())
            && code.origin(index).may_select()
        {
            let types = profile.types(index);
            call.receivers = types.rows.iter().map(|&(shape, count)| (shape.class(), count)).collect();
            call.other_receivers = types.others;
        }
        Some(call)
    }
}

fn standing_of(unit: &Unit) -> Standing {
    let history = unit.history.lock();
    match history.refusal {
        Some((_, refusal)) => Standing::Refused(refusal),
        None if history.has_lacked_room || unit.profile.is_none() => Standing::NoRoom,
        None if !history.optimized.is_empty() => Standing::Optimized,
        None if history.failures >= HOPELESS_AFTER => Standing::GivenUp(history.failures),
        None if !history.requested.is_empty() => Standing::Queued,
        None => Standing::Warming,
    }
}

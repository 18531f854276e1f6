//! `MemoryUsage` objects: the current and peak sizes of pools, and those after a collection.

use super::Pool;
use super::collections::last_of;
use crate::bind::known::known;
use crate::config::config;
use bromo_runtime::heap::Pools;
use bromo_runtime::memory::Occupancy;
use bromo_runtime::{JResult, Obj, Thread};

known! {
    memory_usage = "java/lang/management/MemoryUsage" {
        methods {
            NEW = "<init>" "(JJJJ)V",
        }
    }
}

/// Outside the heap no memory is set aside before it is needed, so the initial size is zero there.
pub fn new_usage(t: &Thread, pool: Pool, occupancy: Occupancy) -> JResult<Obj<'_>> {
    let initial = if pool.is_heap() { t.runtime().heap().first_pools()[pool as usize].capacity } else { 0 };
    // Dashboards add up the pools' maxima, and the tenured pool's is the whole heap's already.
    let max = if matches!(pool, Pool::Eden | Pool::Survivors) { usize::MAX } else { occupancy.max };
    usage_from(t, initial, Occupancy { max, ..occupancy })
}

/// A maximum of `usize::MAX` becomes -1, which means that there is no limit.
fn usage_from(t: &Thread, initial: usize, Occupancy { used, capacity, max }: Occupancy) -> JResult<Obj<'_>> {
    memory_usage::NEW
        .construct(t, &[initial, used, capacity, max.max(capacity)].map(|size| (size as i64).into()))
}

pub fn total_usage(t: &Thread, of_heap: bool) -> JResult<Obj<'_>> {
    let heap = t.runtime().heap();
    if of_heap {
        let sizes = heap.usage();
        let initial = config().options().get("InitialHeapSize").map_or(0, |option| option.value.count());
        return usage_from(
            t,
            initial,
            Occupancy { used: sizes.used, capacity: sizes.capacity, max: sizes.max },
        );
    }
    // As on HotSpot it is the sum of the pools, although Metaspace includes the class space.
    let mut total = Occupancy::default();
    for pool in Pool::ALL.into_iter().filter(|pool| !pool.is_heap()) {
        let Occupancy { used, capacity, max } = pool.occupancy(t, &Pools::default());
        total = Occupancy {
            used: total.used + used,
            capacity: total.capacity + capacity,
            max: total.max.saturating_add(max),
        };
    }
    usage_from(t, 0, total)
}

pub fn pool_usage<'t>(t: &'t Thread, pool: Obj) -> JResult<Obj<'t>> {
    let pool = Pool::of(t, pool)?;
    new_usage(t, pool, pool.occupancy(t, &t.runtime().heap().pools()))
}

/// The class space and the code cache keep no peak, and give what they hold now.
pub fn peak_usage<'t>(t: &'t Thread, pool: Obj) -> JResult<Obj<'t>> {
    match Pool::of(t, pool)? {
        Pool::Metaspace => new_usage(t, Pool::Metaspace, t.runtime().metaspace_peak()),
        pool => new_usage(t, pool, pool.occupancy(t, &t.runtime().heap().peaks())),
    }
}

pub fn reset_peak(t: &Thread, pool: Obj) -> JResult<()> {
    let pool = Pool::of(t, pool)?;
    if pool.is_heap() {
        t.runtime().heap().reset_peak(pool as usize);
    } else if pool == Pool::Metaspace {
        t.runtime().reset_metaspace_peak();
    }
    Ok(())
}

pub fn usage_after_collection<'t>(t: &'t Thread, pool: Obj) -> JResult<Option<Obj<'t>>> {
    let pool = Pool::of(t, pool)?;
    if !pool.is_heap() {
        return Ok(None);
    }
    let last = pool.managers().iter().filter_map(|&manager| last_of(t, manager)).max_by_key(|last| last.end);
    let untouched =
        Occupancy { max: pool.occupancy(t, &t.runtime().heap().pools()).max, ..Occupancy::default() };
    new_usage(t, pool, last.map_or(untouched, |last| pool.occupancy(t, &last.after))).map(Some)
}

/// A `MemoryUsage[]` with an element for each pool.
pub fn new_usages<'t>(t: &'t Thread, heap: &Pools) -> JResult<Obj<'t>> {
    memory_usage::CLASS.array_of(t, Pool::ALL, |t, pool| new_usage(t, pool, pool.occupancy(t, heap)))
}

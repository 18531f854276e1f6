//! Memory pools and their managers.
//!
//! They have the names of their counterparts under HotSpot's serial collector, which monitoring tools know.

#![expect(unsafe_code)]

use std::ffi::c_char;
use std::sync::OnceLock;

use bromo_runtime::heap::{Collection, Pools, Tally};
use bromo_runtime::memory::Occupancy;
use bromo_runtime::object::copy_array;
use bromo_runtime::{Exception, Global, JResult, Obj, Thread, throw};

use super::attributes::uptime_at;
use super::state::STATE;
use crate::bind::env::{JObject, resolve};
use crate::bind::known::known;
use crate::bind::{Ignored, text};
use crate::config::config;

known! {
    pool_bean = "java/lang/management/MemoryPoolMXBean" {}
    manager_bean = "java/lang/management/MemoryManagerMXBean" {}
    usage = "java/lang/management/MemoryUsage" {
        methods {
            NEW = "<init>" "(JJJJ)V",
        }
    }
    pool = "sun/management/MemoryPoolImpl" {
        methods {
            NEW = "<init>" "(Ljava/lang/String;ZJJ)V",
        }
    }
    manager = "sun/management/MemoryManagerImpl" {
        methods {
            NEW = "<init>" "(Ljava/lang/String;)V",
        }
    }
    collector = "sun/management/GarbageCollectorImpl" {
        methods {
            NEW = "<init>" "(Ljava/lang/String;)V",
        }
    }
    extended_collector = "com/sun/management/internal/GarbageCollectorExtImpl" {
        methods {
            NEW = "<init>" "(Ljava/lang/String;)V",
        }
    }
}

/// The first three are the heap's [`Pools`].
#[derive(Clone, Copy, PartialEq)]
pub enum Pool {
    Eden,
    Survivors,
    Tenured,
    Metaspace,
    Classes,
    Code,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Manager {
    Young,
    Full,
    Classes,
    Code,
}

/// The beans of the pools and managers, which are made when they are first asked for.
pub(crate) struct MemoryBeans {
    beans: OnceLock<Beans>,
}

impl MemoryBeans {
    pub const fn new() -> MemoryBeans {
        MemoryBeans { beans: OnceLock::new() }
    }
}

impl Pool {
    pub const ALL: [Pool; 6] =
        [Pool::Eden, Pool::Survivors, Pool::Tenured, Pool::Metaspace, Pool::Classes, Pool::Code];

    fn name(self) -> &'static str {
        match self {
            Pool::Eden => "Eden Space",
            Pool::Survivors => "Survivor Space",
            Pool::Tenured => "Tenured Gen",
            Pool::Metaspace => "Metaspace",
            Pool::Classes => "Compressed Class Space",
            Pool::Code => "CodeCache",
        }
    }

    fn is_heap(self) -> bool {
        matches!(self, Pool::Eden | Pool::Survivors | Pool::Tenured)
    }

    /// The young pools fill up all the time, so a threshold would tell nothing.
    pub fn has_threshold(self) -> bool {
        !matches!(self, Pool::Eden | Pool::Survivors)
    }

    pub fn managers(self) -> &'static [Manager] {
        match self {
            Pool::Eden | Pool::Survivors => &[Manager::Young, Manager::Full],
            Pool::Tenured => &[Manager::Full],
            Pool::Metaspace | Pool::Classes => &[Manager::Classes],
            Pool::Code => &[Manager::Code],
        }
    }

    /// With the heap as `heap` describes it.
    pub fn occupancy(self, t: &Thread, heap: &Pools) -> Occupancy {
        match self {
            Pool::Metaspace => t.runtime().metaspace(),
            Pool::Classes => t.runtime().class_space(),
            Pool::Code => t.runtime().compiler().map(|compiler| compiler.occupancy()).unwrap_or_default(),
            _ => heap[self as usize],
        }
    }

    pub fn of(t: &Thread, bean: Obj) -> JResult<Pool> {
        Ok(Pool::ALL[index_of(t, &beans(t)?.pools, bean)?])
    }
}

impl Manager {
    const ALL: [Manager; 4] = [Manager::Young, Manager::Full, Manager::Classes, Manager::Code];

    pub fn name(self) -> &'static str {
        match self {
            Manager::Young => "Copy",
            Manager::Full => "MarkSweepCompact",
            Manager::Classes => "Metaspace Manager",
            Manager::Code => "CodeCacheManager",
        }
    }

    pub fn of(t: &Thread, bean: Obj) -> JResult<Manager> {
        Ok(Manager::ALL[index_of(t, &beans(t)?.managers, bean)?])
    }

    pub fn bean(self, t: &Thread) -> JResult<Obj<'_>> {
        Ok(beans(t)?.managers[self as usize].get(t))
    }
}

struct Beans {
    pools: Vec<Global>,
    managers: Vec<Global>,
}

fn beans(t: &Thread) -> JResult<&'static Beans> {
    if let Some(beans) = STATE.memory.beans.get() {
        return Ok(beans);
    }
    let new_pool = |pool: Pool| {
        let threshold = |supported: bool| if supported { 0i64 } else { -1 }.into();
        let name = text::new_string(t, pool.name())?.into();
        let args = [name, pool.is_heap().into(), threshold(pool.has_threshold()), threshold(pool.is_heap())];
        Ok(Global::new(t, pool::NEW.construct(t, &args)?))
    };
    let new_manager = |manager: Manager| {
        let constructor = match manager {
            Manager::Classes | Manager::Code => &manager::NEW,
            _ if extended_collector::CLASS.get(t).is_ok() => &extended_collector::NEW,
            // The program runs without the module `jdk.management`.
            _ => {
                t.take_exception();
                &collector::NEW
            }
        };
        Ok(Global::new(t, constructor.construct(t, &[text::new_string(t, manager.name())?.into()])?))
    };
    let pools = Pool::ALL.into_iter().map(new_pool).collect::<JResult<_>>()?;
    let managers = Manager::ALL.into_iter().map(new_manager).collect::<JResult<_>>()?;
    Ok(STATE.memory.beans.get_or_init(|| Beans { pools, managers }))
}

fn index_of(t: &Thread, beans: &[Global], bean: Obj) -> JResult<usize> {
    let index = beans.iter().position(|known| known.get(t) == bean);
    index.ok_or_else(|| throw::new(t, Exception::IllegalArgument, "the bean is not one of the VM's"))
}

/// With no `manager`, all of them.
pub fn pools<'t>(t: &'t Thread, manager: Option<Obj>) -> JResult<Obj<'t>> {
    let manager = manager.map(|bean| Manager::of(t, bean)).transpose()?;
    let mut pools = Pool::ALL.to_vec();
    pools.retain(|pool| manager.is_none_or(|manager| pool.managers().contains(&manager)));
    pool_bean::CLASS.array_of(t, pools, |t, pool| Ok(beans(t)?.pools[pool as usize].get(t)))
}

/// With no `pool`, all of them.
pub fn managers<'t>(t: &'t Thread, pool: Option<Obj>) -> JResult<Obj<'t>> {
    let managers = pool.map_or(Ok(&Manager::ALL[..]), |bean| Pool::of(t, bean).map(Pool::managers))?;
    manager_bean::CLASS.array_of(t, managers, |t, manager| manager.bean(t))
}

/// A pool's `MemoryUsage`. No memory is taken before it is needed, so the initial size is zero. The largest
/// maximum becomes -1, which says that there is none.
pub fn new_usage(t: &Thread, Occupancy { used, capacity, max }: Occupancy) -> JResult<Obj<'_>> {
    usage::NEW.construct(t, &[0, used, capacity, max.max(capacity)].map(|size| (size as i64).into()))
}

pub fn total_usage(t: &Thread, of_heap: bool) -> JResult<Obj<'_>> {
    let heap = t.runtime().heap();
    if of_heap {
        let sizes = heap.usage();
        let initial = config().options().get("InitialHeapSize").map_or(0, |option| option.value.count());
        let sizes = [initial, sizes.used, sizes.capacity, sizes.max.max(sizes.capacity)];
        return usage::NEW.construct(t, &sizes.map(|size| (size as i64).into()));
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
    new_usage(t, total)
}

pub fn pool_usage<'t>(t: &'t Thread, pool: Obj) -> JResult<Obj<'t>> {
    new_usage(t, Pool::of(t, pool)?.occupancy(t, &t.runtime().heap().pools()))
}

/// The class space and the code cache keep no peak, and give what they hold now.
pub fn peak_usage<'t>(t: &'t Thread, pool: Obj) -> JResult<Obj<'t>> {
    match Pool::of(t, pool)? {
        Pool::Metaspace => new_usage(t, t.runtime().metaspace_peak()),
        pool => new_usage(t, pool.occupancy(t, &t.runtime().heap().peaks())),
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

fn last_of(t: &Thread, collector: Manager) -> Option<Collection> {
    t.runtime().heap().last_collection(collector == Manager::Full)
}

pub fn usage_after_collection<'t>(t: &'t Thread, pool: Obj) -> JResult<Option<Obj<'t>>> {
    let pool = Pool::of(t, pool)?;
    let usage = || {
        let last =
            pool.managers().iter().filter_map(|&manager| last_of(t, manager)).max_by_key(|last| last.start);
        let untouched =
            Occupancy { max: pool.occupancy(t, &t.runtime().heap().pools()).max, ..Occupancy::default() };
        new_usage(t, last.map_or(untouched, |last| pool.occupancy(t, &last.after)))
    };
    pool.is_heap().then(usage).transpose()
}

pub fn tally(t: &Thread, collector: Obj) -> JResult<Tally> {
    let (manager, usage) = (Manager::of(t, collector)?, t.runtime().heap().usage());
    Ok(if manager == Manager::Full { usage.full } else { usage.young })
}

/// A `GcInfo` must have an attribute beyond the standard ones. Ours is the number of collecting threads.
pub const EXTRA_ATTRIBUTES: i32 = 1;
pub const COLLECTING_THREADS: i32 = 1;

#[repr(C)]
pub struct AttributeInfo {
    name: *const c_char,
    descriptor: u8,
    description: *const c_char,
}

pub fn describe_extra_attribute(_: &Thread, _collector: Ignored, info: *mut AttributeInfo) -> i32 {
    let (name, description) = (c"GcThreadCount".as_ptr(), c"How many threads collected".as_ptr());
    // SAFETY: the library has room for as many as it was told of.
    unsafe { info.write(AttributeInfo { name, descriptor: b'I', description }) };
    EXTRA_ATTRIBUTES
}

/// A `MemoryUsage[]` with an element for each pool.
pub fn new_usages<'t>(t: &'t Thread, heap: &Pools) -> JResult<Obj<'t>> {
    usage::CLASS.array_of(t, Pool::ALL, |t, pool| new_usage(t, pool.occupancy(t, heap)))
}

#[repr(C)]
pub struct CollectionInfo {
    /// Zero if there has been no collection.
    number: i64,
    start: i64,
    end: i64,
    before: JObject,
    after: JObject,
    extra_count: i32,
    extra: *mut i64,
    threads: i32,
}

pub fn last_collection(t: &Thread, collector: Obj, info: *mut CollectionInfo) -> JResult<()> {
    // SAFETY: the library passes a record with two arrays for the pools, and room for the extra attribute.
    unsafe {
        (*info).number = 0;
        let Some(last) = last_of(t, Manager::of(t, collector)?) else { return Ok(()) };
        for (array, pools) in [((*info).before, &last.before), ((*info).after, &last.after)] {
            copy_array(t, (Some(new_usages(t, pools)?), 0), (resolve(t, array), 0), Pool::ALL.len() as i32)?;
        }
        ((*info).start, (*info).end) = (uptime_at(last.start), uptime_at(last.start + last.time));
        ((*info).number, (*info).threads) = (last.number as i64, COLLECTING_THREADS);
        (*info).extra.write(COLLECTING_THREADS.into());
    }
    Ok(())
}

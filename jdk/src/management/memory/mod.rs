//! Memory pools and their managers.
//!
//! They have the names of their counterparts under HotSpot's serial collector, which monitoring tools know. The manager of
//! cycles has none there.

mod collections;
mod usage;

use std::sync::OnceLock;

use bromo_runtime::heap::{Kind, Pools};
use bromo_runtime::memory::Occupancy;
use bromo_runtime::{Exception, Global, JResult, Obj, Thread, throw};

use crate::bind::known::known;
use crate::bind::text;
use crate::management::state::STATE;

pub use collections::{
    EXTRA_ATTRIBUTES, collecting_threads, describe_extra_attribute, last_collection, total,
};
pub use usage::{
    new_usage, new_usages, peak_usage, pool_usage, reset_peak, total_usage, usage_after_collection,
};

known! {
    pool_bean = "java/lang/management/MemoryPoolMXBean" {}
    manager_bean = "java/lang/management/MemoryManagerMXBean" {}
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
    Cycles,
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
            Pool::Tenured => &[Manager::Full, Manager::Cycles],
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
    const ALL: [Manager; 5] =
        [Manager::Young, Manager::Full, Manager::Cycles, Manager::Classes, Manager::Code];

    pub fn of_kind(kind: Kind) -> Manager {
        match kind {
            Kind::Young => Manager::Young,
            Kind::Full => Manager::Full,
            Kind::Cycle => Manager::Cycles,
        }
    }

    /// `None` if it is no collector.
    fn kind(self) -> Option<Kind> {
        [Kind::Young, Kind::Full, Kind::Cycle].into_iter().find(|&kind| Manager::of_kind(kind) == self)
    }

    pub fn name(self) -> &'static str {
        match self {
            Manager::Young => "Copy",
            Manager::Full => "MarkSweepCompact",
            // The library lists the beans in the order of their names' hashes. This one comes last, so that programs
            // still find the young and the full collector first.
            Manager::Cycles => "Concurrent Marking Cycles",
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
    let managers = match pool {
        Some(bean) => Pool::of(t, bean)?.managers(),
        None => &Manager::ALL,
    };
    manager_bean::CLASS.array_of(t, managers, |t, manager| manager.bean(t))
}

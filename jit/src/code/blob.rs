//! One compilation of a method, and its side tables.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, Ordering::Relaxed};

use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::memory::Address;
use bromo_runtime::metadata::loading;
use bromo_runtime::object::{OwnedGlobal, allocate};
use bromo_runtime::stack::sample::{self, SampledFrame};
use bromo_runtime::stack::{Location, Position, Slot};
use bromo_runtime::{ClassRef, JResult, Obj, Thread, WeakGlobal};

use crate::code::decisions::Decisions;
use crate::code::hierarchy::Assumption;
use crate::code::places::{Places, Scopes};
use crate::code::sites::{Site, Sites};
use crate::code::unit::Unit;

/// How often optimised code may be left by a wrong guess before it is replaced. A rare event costs less
/// than a compilation.
const DEOPTIMIZATION_BUDGET: i32 = 8;

/// Only a blob's first exceptions are examined for a handler that ignores them, since that is slow.
const EXAMINED_EXCEPTIONS: u32 = 200;

/// A distance from the start of a blob's machine code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct CodeOffset(pub u32);

/// Machine code that can run anywhere.
#[derive(Default)]
pub struct Assembly {
    pub bytes: Vec<u8>,
    /// The end of each 32-bit distance to a stub, and that stub.
    pub stubs: Vec<(CodeOffset, Address)>,
    pub places: Places,
}

pub struct Blob {
    pub unit: &'static Unit,
    pub start: Address,
    pub size: usize,
    /// Its place in the order of compilations.
    pub number: u32,
    /// The classes of the methods whose bodies it stands in for.
    pub inlined: Box<[ClassRef]>,
    pub tier: Tier,
    places: Places,
    /// How many more deoptimisations, or slow paths for instructions that are linked by now, cost as much as compiling again.
    budget: AtomicI32,
    /// How many more of its exceptions are examined.
    exceptions_left: AtomicU32,
    /// No frame may go on in it.
    is_discarded: AtomicBool,
    /// What the frames in the heap hold, if they run this code.
    keeper: OnceLock<WeakGlobal>,
    /// A frame may not go on in it if this has changed while the frame was in the runtime.
    evictions: AtomicU32,
}

pub enum Tier {
    Baseline(BaselineTables),
    Optimized(Box<OptimizedTables>),
}

pub struct BaselineTables {
    /// The instruction of each return address, ascending.
    pub calls: Box<[(CodeOffset, InsnIndex)]>,
    /// Where an interpreted frame can enter with nothing in registers, ascending.
    pub entries: Box<[(InsnIndex, CodeOffset)]>,
}

pub struct OptimizedTables {
    /// The start of the method, or the loop at which a baseline frame enters by on-stack replacement.
    pub entry: InsnIndex,
    pub sites: Sites,
    pub scopes: Scopes,
    pub constants: Box<[OwnedGlobal]>,
    pub assumptions: Box<[Assumption]>,
    /// It goes to some handler without telling the runtime.
    pub throws_silently: bool,
    pub decisions: Decisions,
}

/// What a compiler makes.
pub struct Compilation {
    pub assembly: Assembly,
    pub inlined: Vec<ClassRef>,
    pub tier: Tier,
}

impl Blob {
    pub fn new(unit: &'static Unit, start: Address, number: u32, compilation: Compilation) -> Blob {
        let Compilation { assembly, inlined, tier } = compilation;
        let budget = match tier {
            Tier::Baseline(_) => 32 + 4 * unit.code.insns().len() as i32,
            Tier::Optimized(_) => DEOPTIMIZATION_BUDGET,
        };
        let (size, inlined) = (assembly.bytes.len(), inlined.into());
        Blob {
            unit,
            start,
            size,
            number,
            inlined,
            tier,
            places: assembly.places,
            budget: budget.into(),
            exceptions_left: EXAMINED_EXCEPTIONS.into(),
            is_discarded: false.into(),
            keeper: OnceLock::new(),
            evictions: 0.into(),
        }
    }

    pub fn code(&self) -> &'static Code {
        self.unit.code
    }

    pub fn optimized(&self) -> Option<&OptimizedTables> {
        if let Tier::Optimized(tables) = &self.tier { Some(tables) } else { None }
    }

    pub fn entry_index(&self) -> InsnIndex {
        self.optimized().map_or(InsnIndex::ENTER, |tables| tables.entry)
    }

    /// Says whether it was not discarded before.
    pub fn mark_discarded(&self) -> bool {
        !self.is_discarded.swap(true, Relaxed)
    }

    pub fn is_discarded(&self) -> bool {
        self.is_discarded.load(Relaxed)
    }

    /// An array of the objects that the code names, and of what keeps its class. A frame of `t` must run it.
    pub fn keeper<'t>(&self, t: &'t Thread) -> JResult<Obj<'t>> {
        if let Some(keeper) = self.keeper.get().and_then(|keeper| keeper.get(t)) {
            return Ok(keeper);
        }
        let constants = self.optimized().map_or(&[][..], |tables| &tables.constants);
        let own = self.code().method().class().keeper(t);
        let objects: Vec<Obj> = constants.iter().filter_map(|constant| constant.get(t)).chain(own).collect();
        let array = allocate::array(
            t,
            loading::boot_class(t, "java/lang/Object")?.array_class(t)?,
            objects.len() as i32,
        )?;
        for (index, object) in objects.into_iter().enumerate() {
            array.set_ref_element(t, index, Some(object));
        }
        Ok(self.keeper.get_or_init(|| WeakGlobal::new(t, array)).get_or_set(t, array))
    }

    pub fn may_be_frozen(&self, t: &Thread) -> bool {
        t.scope(|t| self.keeper.get().is_some_and(|keeper| keeper.get(t).is_some()))
    }

    /// A frame that waits for a Java callee stays, since it loads everything anew after a call.
    pub fn evict_frames(&self) {
        self.evictions.fetch_add(1, Relaxed);
    }

    pub fn evictions(&self) -> u32 {
        self.evictions.load(Relaxed)
    }

    /// Where an interpreted frame enters baseline code.
    pub fn entry(&self, index: InsnIndex) -> Option<Address> {
        let Tier::Baseline(BaselineTables { entries, .. }) = &self.tier else { return None };
        let found = entries.binary_search_by_key(&index, |entry| entry.0).ok()?;
        Some(self.start + entries[found].1.0 as usize)
    }

    fn offset_of(&self, address: Address) -> CodeOffset {
        CodeOffset(address.0.wrapping_sub(self.start.0) as u32)
    }

    #[inline]
    pub fn site_at(&self, return_address: Address) -> (&Sites, &Site) {
        let sites = &self.optimized().expect("only optimised code has sites").sites;
        (sites, sites.at(self.offset_of(return_address)))
    }

    pub fn after_null_fault(&self, pc: Address) -> Option<Address> {
        let faults = &self.optimized()?.sites.faults;
        let found = faults.binary_search_by_key(&self.offset_of(pc), |fault| fault.0).ok()?;
        Some(self.start + faults[found].1.0 as usize)
    }

    #[inline]
    pub fn locate(&'static self, return_address: Address) -> Location {
        self.try_locate(return_address).expect("every call is listed")
    }

    #[inline(always)]
    pub fn try_locate(&'static self, return_address: Address) -> Option<Location> {
        let offset = self.offset_of(return_address);
        Some(match &self.tier {
            Tier::Baseline(BaselineTables { calls, .. }) => {
                let index = calls[calls.binary_search_by_key(&offset, |call| call.0).ok()?].1;
                Location { position: Position { code: self.code(), index, caller: None }, map: None }
            }
            Tier::Optimized(tables) => {
                let site = &tables.sites.sites[tables.sites.offsets.binary_search(&offset).ok()?];
                Location { position: site.position, map: Some(tables.sites.map_of(site)) }
            }
        })
    }

    /// As [`bromo_runtime::CodeMap::frames_at`].
    pub fn frames_at(&self, pc: Address, show: &mut dyn FnMut(SampledFrame)) -> Option<Slot> {
        let mut offset = self.offset_of(pc);
        if offset.0 as usize >= self.size {
            return None;
        }
        let Some(OptimizedTables { sites, scopes, .. }) = self.optimized() else {
            let (point, lifted) = self.places.at(offset);
            show(SampledFrame::Body(self.code(), InsnIndex(point.0), sample::Tier::Baseline));
            return Some(Slot(self.code().floor().0 + lifted));
        };
        // All that still runs of discarded code are the calls that have been put at its sites, over whatever was there.
        if self.is_discarded() {
            let passed = sites.offsets.partition_point(|site| site.0 <= offset.0 + 1);
            offset = CodeOffset(sites.offsets[passed.checked_sub(1)?].0 - 1);
        }
        let (point, lifted) = self.places.at(offset);
        for (code, index, is_inlined) in scopes.frames(point) {
            let tier = if is_inlined { sample::Tier::Inlined } else { sample::Tier::Optimized };
            show(SampledFrame::Body(code, index, tier));
        }
        Some(Slot(sites.floor.0 + lifted))
    }

    /// Counts an exit for an exception, and says whether to examine it.
    pub fn count_exception(&self) -> bool {
        self.exceptions_left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok()
    }

    /// Takes one from the budget, and says whether it is time for new code. Threads may lose each other's counts.
    pub fn spend_budget(&self) -> bool {
        let left = self.budget.load(Relaxed);
        self.budget.store((left - 1).max(0), Relaxed);
        left == 0
    }
}

//! What the runtime asks of the compilers, passed on to the modules that know.

use std::time::Duration;

use bromo_runtime::code::{CALL_HEAT, Code, InsnIndex};
use bromo_runtime::decisions::{CallHistory, CallPlace, Cause, MethodHistory};
use bromo_runtime::memory::{Address, Occupancy};
use bromo_runtime::object::RawRef;
use bromo_runtime::stack::sample::SampledFrame;
use bromo_runtime::stack::{FramePointer, Location, Slot};
use bromo_runtime::thread::stop_the_world;
use bromo_runtime::{
    ClassRef, CodeMap, Compiler, Deoptimizer, Invalidation, JResult, Obj, Obstacle, SlotValue, Thread,
};
use bromo_runtime::{Footprint, MemoryUse};

use crate::Jit;
use crate::arch::x64::decode;
use crate::code::blob::{Blob, OptimizedTables};
use crate::code::deopt::{Resume, Stop};
use crate::code::footprint;
use crate::code::perf_map;
use crate::code::unit::Unit;
use crate::tiering::policy::count_exit;

/// Calls in the interpreter before a method gets baseline code.
const CALLS_BEFORE_COMPILING: u32 = 100;

impl Compiler for Jit {
    fn threshold(&self) -> i32 {
        if self.options.eager {
            0
        } else {
            CALLS_BEFORE_COMPILING.min(self.options.threshold) as i32 * CALL_HEAT
        }
    }

    fn compile(&self, code: &'static Code) -> bool {
        let is_ready = |unit: &Unit| unit.baseline.get().is_some() && !unit.history.lock().is_watched;
        Unit::of(code).is_some_and(is_ready)
            || self.options.commands.may_compile(code.method()) && self.replace(code, None)
    }

    fn entry(&self, code: &'static Code, index: InsnIndex) -> Option<Address> {
        Unit::of(code)?.baseline.get()?.entry(index)
    }

    fn add_footprint(&self, footprint: &mut Footprint) {
        let installed = self.installed.lock();
        footprint.mapped.extend(installed.cache.views().map(|view| (MemoryUse::CompiledCode, view)));
        let tables = installed.profiles.iter().map(|space| space.addresses()).chain([self.blobs.addresses()]);
        footprint.mapped.extend(tables.map(|table| (MemoryUse::Compilers, table)));
        let units = installed.units.iter().map(|unit| footprint::of_unit(unit));
        let blobs = installed.blobs.values().map(|blob| footprint::of_blob(blob));
        footprint.allocated.push((MemoryUse::Compilers, units.chain(blobs).sum()));
    }

    fn time(&self) -> Duration {
        self.installed.lock().time
    }

    fn occupancy(&self) -> Occupancy {
        self.installed.lock().cache.occupancy()
    }

    fn method_history(&self, code: &'static Code) -> MethodHistory {
        self.explain_method(code)
    }

    fn call_history(&self, place: CallPlace) -> Option<CallHistory> {
        self.explain_call(place)
    }
}

impl CodeMap for Jit {
    fn locate(&self, return_address: Address) -> Location {
        self.blobs.containing(return_address).locate(return_address)
    }

    fn try_locate(&self, return_address: Address) -> Option<Location> {
        self.blobs.find(return_address)?.try_locate(return_address)
    }

    fn frames_at(&self, pc: Address, show: &mut dyn FnMut(SampledFrame)) -> Option<Slot> {
        self.blobs.find(pc)?.frames_at(pc, show)
    }

    fn return_address_in_stub(&self, pc: Address, sp: Address) -> Option<Address> {
        self.stubs().return_address(pc, sp)
    }

    fn after_null_fault(&self, pc: Address) -> Option<Address> {
        self.blobs.find(pc)?.after_null_fault(pc)
    }

    #[expect(unsafe_code)]
    unsafe fn after_memory_fault(&self, pc: Address) -> Option<(Address, Option<u8>)> {
        self.blobs.find(pc)?;
        // SAFETY: this thread is running that instruction, and only its bytes are read.
        let access = decode::access(|index| unsafe { (pc + index).read() })?;
        Some((pc + access.length, access.loaded_register))
    }

    fn frame_at(&self, pc: Address) -> Option<(&'static Code, Slot)> {
        let blob = self.blobs.find(pc)?;
        Some((blob.code(), blob.optimized().map_or(blob.code().floor(), |tables| tables.sites.floor)))
    }

    fn constants(&self, return_address: Address, visit: &mut dyn FnMut(RawRef)) {
        let tables = self.blobs.containing(return_address).optimized();
        for constant in tables.iter().flat_map(|tables| &tables.constants) {
            visit(constant.raw_unchecked());
        }
    }

    fn keeper<'t>(&self, t: &'t Thread, return_address: Address) -> JResult<Obj<'t>> {
        self.blobs.containing(return_address).keeper(t)
    }

    fn is_discarded(&self, return_address: Address) -> bool {
        self.blobs.containing(return_address).is_discarded()
    }

    fn compiled_methods(&self) -> Vec<bromo_runtime::CompiledMethod> {
        self.installed.lock().live_blobs().map(crate::code::report::describe).collect()
    }

    fn shared_stubs(&self) -> Vec<bromo_runtime::Stub> {
        self.report.stubs()
    }

    fn perf_map(&self) -> String {
        let stubs = self.report.stubs().into_iter().map(|stub| perf_map::of_stub(&stub));
        stubs.chain(self.installed.lock().live_blobs().map(perf_map::of_blob)).collect()
    }
}

impl Deoptimizer for Jit {
    #[expect(unsafe_code)]
    unsafe fn deoptimize(&self, t: &Thread, popped: usize) -> FramePointer {
        let anchor = t.anchor();
        let blob = self.blobs.containing(anchor.pc);
        let (sites, site) = blob.site_at(anchor.pc);
        let newest = std::iter::successors(Some(site.position), |at| at.caller.copied()).nth(popped);
        if let Some(at) =
            newest.filter(|at| t.has_exception() && at.code.handlers_at(at.index).next().is_some())
        {
            count_exit(blob, at, Cause::Caught);
        }
        // SAFETY: the caller's promise.
        unsafe { Stop { frame: anchor.frame, sites, site }.rebuild(t, Resume::Unwinding(popped)) }
    }

    fn virtual_monitors(&self, pc: Address) -> Option<usize> {
        let (_, site) = self.blobs.containing(pc).site_at(pc);
        (!site.virtuals.is_empty())
            .then(|| site.virtuals.iter().map(|object| object.locks.count_ones() as usize).sum())
    }

    #[expect(unsafe_code)]
    unsafe fn slot(&self, frame: FramePointer, pc: Address, depth: usize, number: u32) -> SlotValue {
        let (sites, site) = self.blobs.containing(pc).site_at(pc);
        // SAFETY: the caller's promise.
        unsafe { Stop { frame, sites, site }.slot(depth, number) }
    }

    #[expect(unsafe_code)]
    unsafe fn make_virtual_objects(&self, t: &Thread, frame: FramePointer, pc: Address) -> Vec<RawRef> {
        let (sites, site) = self.blobs.containing(pc).site_at(pc);
        // SAFETY: the caller's promise.
        unsafe { Stop { frame, sites, site }.make_virtual_objects(t).into_vec() }
    }
}

impl Invalidation for Jit {
    fn admit(&self, t: &Thread, class: ClassRef) {
        if !self.options.optimizes || class.super_class().and_then(|parent| parent.super_class()).is_none() {
            return;
        }
        // Another thread that admits this class must not get on before the code is discarded.
        if !self.installed.lock().hierarchy.try_admit(class) {
            stop_the_world(t, |_| {
                let installed = &mut *self.installed.lock();
                let broken = installed.hierarchy.admit(class);
                installed.discard(self, Cause::ClassLoaded(Some(class)), |blob| {
                    blob.optimized()
                        .is_some_and(|tables| tables.assumptions.iter().any(|made| broken.contains(made)))
                });
            });
        }
    }

    fn retire_dying_code(&self, marking: u64, is_complete: bool) -> bool {
        self.weed(marking, is_complete)
    }

    fn forget_the_dead(&self, classes: &[ClassRef]) -> bool {
        self.purge(classes)
    }

    #[expect(unsafe_code)]
    unsafe fn free_the_dead(&self) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.free_purged() }
    }

    fn discard(&self, is_redefined: &dyn Fn(ClassRef) -> bool) {
        let is_wrong = |blob: &Blob| blob.inlined.iter().any(|class| is_redefined(class));
        self.installed.lock().discard(self, Cause::Redefined, is_wrong);
    }

    fn clear(&self, obstacle: Obstacle) {
        let is_in_the_way = |blob: &Blob| match obstacle {
            Obstacle::Frames(frames) => {
                frames.iter().any(|&pc| std::ptr::eq(self.blobs.containing(pc), blob))
            }
            Obstacle::Methods(methods) => methods
                .iter()
                .any(|&method| blob.code().method() == method || blob.inlined.contains(&method.class())),
            Obstacle::SilentThrows => blob.optimized().is_some_and(|tables| tables.throws_silently),
        };
        let restart = |unit: &Unit| self.warm_up(unit, self.options.threshold);
        self.installed.lock().discard_and(self, Cause::Debugger, is_in_the_way, restart);
    }

    fn discard_all(&self) {
        let installed = &mut *self.installed.lock();
        installed.hierarchy.forget_assumptions();
        let restart = |unit: &Unit| self.warm_up(unit, self.options.threshold);
        installed.discard_and(self, Cause::MembersChanged, |_| true, restart);
    }

    fn discard_code_with_virtual_objects(&self) {
        let has_virtuals =
            |tables: &OptimizedTables| tables.sites.sites.iter().any(|site| !site.virtuals.is_empty());
        self.installed
            .lock()
            .discard(self, Cause::HeapFull, |blob| blob.optimized().is_some_and(has_virtuals));
    }

    fn evict_frames(&self, return_address: Address, class: ClassRef) {
        let blob = self.blobs.containing(return_address);
        if blob.inlined.contains(&class) {
            blob.evict_frames();
        }
    }
}

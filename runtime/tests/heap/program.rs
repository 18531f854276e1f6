//! A heap with a list of roots, for the tests that each play one scenario.

use bromo_runtime::heap::{Addresses, Cause, Effort, Goal, Heap, Phase, Progress, Roots, Tlab};
use bromo_runtime::memory::Address;
use bromo_runtime::object::RawRef;

use crate::model::graph::{Id, Kind};
use crate::model::objects::{NOW, SHAPES};

#[derive(Default)]
pub struct RootLists {
    pub kept: Vec<RawRef>,
    pub pinned: Vec<RawRef>,
    pub weak: Vec<RawRef>,
}

impl Roots for RootLists {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        self.kept.iter_mut().chain(&mut self.pinned).for_each(visit);
    }

    fn pinned(&mut self) -> Vec<RawRef> {
        self.pinned.clone()
    }

    fn soft_clock(&mut self) -> i64 {
        NOW
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        self.weak.iter_mut().for_each(visit);
    }
}

pub struct Program {
    pub heap: Heap,
    pub tlab: Tlab,
    pub roots: RootLists,
}

impl Program {
    pub fn new(max: usize) -> Program {
        Program::with_spare_addresses(max, Addresses::usual(max).spare)
    }

    pub fn with_spare_addresses(max: usize, spare: usize) -> Program {
        let heap = Heap::new(max, Addresses { spare, ..Addresses::usual(max) }, false).unwrap();
        Program { heap, tlab: Tlab::default(), roots: RootLists::default() }
    }

    pub fn collect(&mut self, goal: Goal) -> bool {
        self.tlab.retire();
        let pinned = self.roots.pinned.clone();
        // SAFETY: there is one thread and one TLAB, and these are all the roots.
        unsafe {
            let reached = self.heap.collect(&mut self.roots, goal);
            self.heap.verify(&mut self.roots, &SHAPES.space).unwrap();
            assert_eq!(self.roots.pinned, pinned, "a pinned array has moved");
            reached
        }
    }

    /// Works, with the pauses that this needs, until that holds or nothing is left to do.
    pub fn work_until(&mut self, is_over: impl Fn(&Heap) -> bool) {
        while !is_over(&self.heap) {
            // SAFETY: there is one thread.
            match unsafe { self.heap.work(&mut |_| Vec::new()) } {
                Progress::Done => return,
                Progress::NeedsPause(_) => _ = self.collect(Goal::YoungRoom(0)),
                _ => {}
            }
        }
    }

    /// Runs a new cycle until it is in that phase, or in a later one.
    pub fn enter(&mut self, phase: Phase, effort: Effort) {
        let last = self.heap.current_cycle();
        self.heap.request_cycle(Cause::Program, effort);
        self.work_until(|heap| heap.current_cycle() != last && heap.phase() >= phase);
    }

    pub fn run_cycle(&mut self, effort: Effort) {
        self.heap.request_cycle(Cause::Program, effort);
        self.work_until(|_| false);
    }

    pub fn store(&self, object: RawRef, offset: usize, value: RawRef) {
        // SAFETY: the tests name reference fields of current objects.
        unsafe { self.heap.barrier().store(object.address() + offset, value) };
    }

    pub fn take(&mut self, size: usize) -> Option<Address> {
        if let Some(at) = self.tlab.take(size).or_else(|| self.heap.allocate(&self.tlab, size)) {
            return Some(at);
        }
        self.collect(Goal::Room(size)).then(|| self.heap.allocate(&self.tlab, size).expect("there is room"))
    }

    pub fn make(&mut self, kind: Kind, id: Id) -> Option<RawRef> {
        // SAFETY: the memory was just taken.
        self.take(kind.size()).map(|at| unsafe { kind.initialize(at, id) })
    }
}

//! The model's roots and handles. Each has its twin in the graph.

use bromo_runtime::heap::{Heap, Roots, Watch};
use bromo_runtime::memory::Address;
use bromo_runtime::object::RawRef;

use super::graph::{ROOTS, SLEEPERS};
use super::objects::NOW;

/// The root of a thread that seldom runs.
#[derive(Clone, Copy, Default)]
pub struct Sleeper {
    pub root: RawRef,
    /// The cycle in which it was last shown, if it may be left out since.
    pub settled_in: Option<u64>,
}

#[derive(Default)]
pub struct RootSet {
    pub strong: [RawRef; ROOTS],
    pub pinned: Vec<RawRef>,
    pub weak: RawRef,
    first_tenured: RawRef,
    pub sleepers: [Sleeper; SLEEPERS],
    pub strong_handles: Vec<Address>,
    pub weak_handles: Vec<Address>,
    /// The owned handles of a loader, and of what its classes hold.
    pub of_classes: [Address; 2],
    pub is_loader_traced: bool,
    pub has_passed_over: bool,
    pub has_put_off: bool,
}

impl RootSet {
    pub fn of(heap: &Heap) -> RootSet {
        // SAFETY: null is current.
        let of_classes = [(); 2].map(|()| unsafe { heap.handles().owned.add(RawRef::NULL) });
        RootSet { of_classes, first_tenured: heap.tables().first_tenured, ..RootSet::default() }
    }
}

impl Roots for RootSet {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        let sleepers = self.sleepers.iter_mut().map(|sleeper| &mut sleeper.root);
        self.strong.iter_mut().chain(&mut self.pinned).chain(sleepers).for_each(visit);
    }

    /// Each call shows one settled sleeper again.
    fn changed(&mut self, watch: Watch, visit: &mut dyn FnMut(&mut RawRef) -> bool) -> bool {
        self.strong.iter_mut().chain(&mut self.pinned).for_each(|root| _ = visit(root));
        let (mut has_shown, mut is_complete) = (false, true);
        for sleeper in self.sleepers.iter_mut().filter(|sleeper| !sleeper.root.is_null()) {
            match sleeper.settled_in {
                Some(cycle) if cycle == watch.cycle || !watch.is_marking => self.has_passed_over = true,
                Some(_) if std::mem::replace(&mut has_shown, true) => is_complete = false,
                _ => sleeper.settled_in = (!visit(&mut sleeper.root)).then_some(watch.cycle),
            }
        }
        self.has_put_off |= !is_complete;
        is_complete
    }

    fn pinned(&mut self) -> Vec<RawRef> {
        self.pinned.clone()
    }

    fn soft_clock(&mut self) -> i64 {
        NOW
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        visit(&mut self.weak);
    }

    fn weak_young(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        if self.weak.0 < self.first_tenured.0 {
            visit(&mut self.weak);
        }
    }

    fn mark_running_classes(&mut self, _: &mut dyn FnMut(RawRef)) {
        assert!(!self.is_loader_traced, "the last marking has neither ended nor been given up");
    }

    fn held_by_live_classes(&mut self, is_reached: &dyn Fn(RawRef) -> bool) -> Vec<RawRef> {
        // SAFETY: the cells are in use for as long as the heap.
        let [loader, held]: [RawRef; 2] = self.of_classes.map(|cell| unsafe { cell.read() });
        if self.is_loader_traced || loader.is_null() || !is_reached(loader) {
            return Vec::new();
        }
        self.is_loader_traced = true;
        vec![held]
    }

    fn unload_classes(&mut self) {
        self.is_loader_traced = false;
    }

    fn forget_marking(&mut self) {
        self.is_loader_traced = false;
    }
}

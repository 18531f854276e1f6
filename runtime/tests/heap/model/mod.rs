//! The heap on a made-up root set, beside a plain graph that says what it should hold.

mod collection;
pub mod graph;
pub mod objects;
mod pins;
mod steps;

use std::collections::{BTreeSet, HashMap};

use bromo_runtime::heap::{Goal, Heap, Tlab, Workers};
use bromo_runtime::memory::{Address, KB, MB};
use bromo_runtime::object::{RawRef, Strength};

use graph::{Graph, Id, Kind, Node, ROOTS};
use objects::{NOW, REFERENT_OFFSET, RootSet, SHAPES, TIMESTAMP_OFFSET, read};

/// The root that holds a new object until it is stored. Scripts name the others.
const NEW: usize = ROOTS - 1;

/// What is hard for the heap, and so should be reached by some scripts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Situation {
    NearlyFull,
    AllocationFailed,
    AboveMaximum,
    Overdrawn,
    LargeObjectMoved,
    PlabGaps,
    SoftKept,
    SoftCleared,
    SoftAged,
    WeakCleared,
    Finalized,
    PhantomCleared,
    YoungArrayPinned,
    UnpinnedArrayMoved,
    EdenPinned,
}

struct Model {
    heap: Heap,
    max: usize,
    /// Whether the heap has so many addresses that pinned arrays cannot leave it short.
    is_spacious: bool,
    tlab: Tlab,
    roots: RootSet,
    graph: Graph,
    /// Where the objects that were made outside the nursery were last seen.
    swept_places: HashMap<Id, RawRef>,
    /// Where the arrays were that have been unpinned since the last collection.
    unpinned_places: HashMap<Id, RawRef>,
    /// The bytes in use after the last full collection, and after the last of any kind.
    live: usize,
    left_by_collection: usize,
    reached: BTreeSet<Situation>,
}

impl Model {
    fn new([size, addresses, workers, mode]: [u8; 4]) -> Model {
        let max = (1 + usize::from(size % 3)) * 2 * MB;
        let stress = mode % 8 == 7;
        // The largest heaps have hardly more addresses than bytes.
        let spare = [0, 0, 2 * MB, 32 * MB][usize::from(addresses % 4)];
        let heap = Heap::with_spare_addresses(max, spare, stress).unwrap();
        if workers % 3 == 2 {
            heap.set_workers(Workers { threads: 3, serial_steps: [2, 50][usize::from(workers % 2)] });
        }

        Model {
            heap,
            max,
            is_spacious: spare > 2 * MB,
            tlab: Tlab::default(),
            roots: RootSet::default(),
            graph: Graph::default(),
            swept_places: HashMap::new(),
            unpinned_places: HashMap::new(),
            live: 0,
            left_by_collection: 0,
            reached: BTreeSet::new(),
        }
    }

    fn note(&mut self, situation: Situation, is_reached: bool) {
        if is_reached {
            self.reached.insert(situation);
        }
    }

    fn verify(&mut self) {
        // SAFETY: there is one thread.
        unsafe { self.heap.verify(&mut self.roots, &SHAPES.space) }.unwrap();
    }

    fn take(&self, size: usize) -> Option<Address> {
        self.tlab.take(size).or_else(|| self.heap.allocate(&self.tlab, size))
    }

    /// Puts a new object in [`NEW`], and says whether there was room for it.
    fn allocate(&mut self, kind: Kind) -> bool {
        let size = kind.size();
        let mut tenured = self.heap.pools()[2].used;
        let mut at = self.take(size);
        if at.is_none() && self.collect(&[Goal::Room(size)]) {
            tenured = self.heap.pools()[2].used;
            at = Some(self.take(size).expect("the collection has made room"));
        }
        let Some(at) = at else {
            self.note(
                if size > self.max { Situation::AboveMaximum } else { Situation::AllocationFailed },
                true,
            );
            return false;
        };
        self.adopt(at, kind);
        if self.heap.pools()[2].used > tenured {
            self.swept_places.insert(self.graph.nodes.len() as Id - 1, RawRef::at(at));
        }
        true
    }

    /// As [`Model::allocate`], the way of mirrors and rebuilt objects: the collection comes afterwards.
    fn allocate_regardless(&mut self, kind: Kind) -> bool {
        // A program that goes on in this way after its OutOfMemoryError would pass the maximum.
        if self.left_by_collection + 32 * KB > self.max {
            return false;
        }
        let at = match kind {
            Kind::Mirror(statics) => self.heap.allocate_mirror(kind.size(), objects::mirror_prefix(statics)),
            _ => self.take(kind.size()).or_else(|| self.heap.allocate_beyond_limit(kind.size())),
        };
        self.adopt(at.expect("there are addresses"), kind);
        if let Kind::Mirror(_) = kind {
            self.swept_places.insert(self.graph.nodes.len() as Id - 1, self.roots.strong[NEW]);
        }
        let is_overdrawn = self.heap.is_overdrawn();
        self.note(Situation::Overdrawn, is_overdrawn);
        !is_overdrawn || self.collect(&[Goal::Room(0)])
    }

    fn adopt(&mut self, at: Address, kind: Kind) {
        let id = self.graph.nodes.len() as Id;
        // SAFETY: the memory was just taken.
        self.set_root(NEW, (unsafe { kind.initialize(at, id) }, Some(id)));
        self.graph.nodes.push(Node {
            kind,
            size: kind.size(),
            edges: Default::default(),
            referent: None,
            is_stale: false,
        });
        assert!(self.heap.usage().used <= self.max, "the heap has passed its maximum");
    }

    fn root(&self, root: usize) -> (RawRef, Option<Id>) {
        (self.roots.strong[root], self.graph.roots[root])
    }

    fn set_root(&mut self, root: usize, value: (RawRef, Option<Id>)) {
        (self.roots.strong[root], self.graph.roots[root]) = value;
    }

    fn write(&self, object: RawRef, offset: usize, value: RawRef) {
        let slot = object.address() + offset;
        // SAFETY: the model writes only reference fields of objects that it has just reached from a root.
        unsafe { self.heap.barrier().store(slot, value) };
    }

    fn store(&mut self, holder: usize, choice: u8, value: usize) {
        let ((object, Some(id)), (value, target)) = (self.root(holder), self.root(value)) else { return };
        let Some(offset) = self.graph[id].kind.edge(choice) else { return };
        self.write(object, offset, value);
        match target {
            Some(target) => self.graph[id].edges.insert(offset, target),
            None => self.graph[id].edges.remove(&offset),
        };
    }

    fn load(&mut self, holder: usize, choice: u8, root: usize) {
        let (object, Some(id)) = self.root(holder) else { return };
        let node = &self.graph[id];
        if matches!(node.kind, Kind::Reference(Strength::Soft | Strength::Weak)) && choice < 128 {
            self.set_root(root, (read(object, REFERENT_OFFSET), node.referent));
            self.stamp(object, id, NOW);
        } else if let Some(offset) = node.kind.edge(choice) {
            self.set_root(root, (read(object, offset), node.edges.get(&offset).copied()));
        }
    }

    /// Sets when a reference was last used, which only matters for a soft one.
    fn stamp(&mut self, reference: RawRef, id: Id, time: i64) {
        // SAFETY: the caller has just reached the reference from a root.
        unsafe { (reference.address() + TIMESTAMP_OFFSET).write(time) };
        self.graph[id].is_stale = time != NOW && self.graph[id].kind == Kind::Reference(Strength::Soft);
    }

    fn make(&mut self, root: usize, kind: Kind) {
        self.make_by(root, |model| model.allocate(kind));
    }

    fn make_by(&mut self, root: usize, allocate: impl FnOnce(&mut Model) -> bool) {
        if allocate(self) {
            self.set_root(root, self.root(NEW));
        }
    }

    /// Puts a new reference in [`NEW`].
    fn refer_to(&mut self, referent: usize, strength: Strength) -> bool {
        let is_made = self.allocate(Kind::Reference(strength));
        if is_made {
            self.write(self.roots.strong[NEW], REFERENT_OFFSET, self.roots.strong[referent]);
            self.graph.nodes.last_mut().expect("it is made").referent = self.graph.roots[referent];
            let id = self.graph.nodes.len() as Id - 1;
            self.stamp(self.roots.strong[NEW], id, if id.is_multiple_of(3) { 0 } else { NOW });
        }
        is_made
    }
}

/// Performs the allocations, stores and collections that `script` spells out, and panics on a difference.
/// Its first four bytes choose the heap, and each four after them are a step.
pub fn check(script: &[u8]) -> BTreeSet<Situation> {
    let Some((&settings, steps)) = script.as_chunks().0.split_first() else { return BTreeSet::new() };
    let mut model = Model::new(settings);
    for &step in steps {
        model.step(step);
    }
    model.collect(&[Goal::Young]);
    model.collect(&[Goal::Full]);
    model.reached
}

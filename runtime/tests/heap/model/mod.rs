//! The heap on a made-up root set, beside a plain graph that says what it should hold.

mod collection;
mod comparison;
mod cycles;
pub mod graph;
mod handles;
pub mod objects;
mod pins;
mod references;
mod roots;
pub mod situation;
mod steps;
mod stores;
mod thorough;

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use bromo_runtime::heap::{Addresses, Barrier, Goal, Heap, Restless, Ticket, Tlab, Workers};
use bromo_runtime::memory::{Address, KB, MB};
use bromo_runtime::object::{RawRef, Strength};

pub use situation::Situation;

use comparison::Places;
use graph::{Graph, Id, Kind, Node, ROOTS};
use objects::{NOW, REFERENT_OFFSET, SHAPES, TIMESTAMP_OFFSET};
use references::Verdicts;
use roots::RootSet;
use thorough::Promise;

/// The root that holds a new object until it is stored.
const NEW: usize = ROOTS - 1;
/// The root that holds an object on its way from one place to another.
const CARRIED: usize = ROOTS - 2;
/// The root in which a finaliser keeps its object.
const FINALIZED: usize = ROOTS - 3;
/// Scripts name the roots before those.
const NAMED: usize = ROOTS - 3;

/// An object in the heap and in the graph.
type Value = (RawRef, Option<Id>);
const NULL: Value = (RawRef::NULL, None);

struct Model {
    heap: Heap,
    max: usize,
    /// Whether the heap has so many addresses that pinned arrays cannot leave it short.
    is_spacious: bool,
    /// Whether the script has steps for cycles, and waits for one when it has no room.
    has_cycles: bool,
    tlab: Tlab,
    barrier: Barrier,
    roots: RootSet,
    graph: Graph,
    places: Places,
    /// Where the objects that were made outside the nursery were last seen.
    swept_places: HashMap<Id, RawRef>,
    /// Where the arrays were that have been unpinned since the last collection.
    unpinned_places: HashMap<Id, RawRef>,
    /// The bytes in use after the last full collection or sweep, and after the last collection of any kind.
    live: usize,
    left_by_collection: usize,
    /// Whether the heap was nearly full as the last cycle began.
    cycle_may_clear_soft: bool,
    /// The references that read as cleared, and have yet to be enqueued.
    owed: BTreeSet<Id>,
    verdicts: Option<Verdicts>,
    /// A thorough cycle that was asked for, and one that has begun.
    awaited: Option<Ticket>,
    promise: Option<Promise>,
    reached: BTreeSet<Situation>,
}

impl Model {
    fn new([size, addresses, workers, mode]: [u8; 4]) -> Model {
        let max = (1 + usize::from(size % 3)) * 2 * MB;
        let stress = mode % 8 == 7;
        // The largest heaps have hardly more addresses than bytes.
        let spare = [0, 0, 2 * MB, 32 * MB][usize::from(addresses % 4)];
        let heap = Heap::new(max, Addresses { spare, ..Addresses::usual(max) }, stress).unwrap();
        if workers % 3 == 2 {
            heap.set_workers(Workers { threads: 3, serial_steps: [2, 50][usize::from(workers % 2)] });
        }

        let has_cycles = mode >= 128;
        match mode / 8 % 4 {
            _ if !has_cycles => {}
            // With this goal a pause does little of a cycle's work.
            0 => heap.set_pause_goal(Duration::from_micros(500)),
            choice => heap.set_restless(Restless { slice_steps: [1, 7, 100][usize::from(choice - 1)] }),
        }

        Model {
            max,
            is_spacious: spare > 2 * MB,
            has_cycles,
            tlab: Tlab::default(),
            barrier: heap.barrier(),
            roots: RootSet::of(&heap),
            graph: Graph::default(),
            places: Places::default(),
            swept_places: HashMap::new(),
            unpinned_places: HashMap::new(),
            live: 0,
            left_by_collection: 0,
            cycle_may_clear_soft: false,
            owed: BTreeSet::new(),
            verdicts: None,
            awaited: None,
            promise: None,
            reached: BTreeSet::new(),
            heap,
        }
    }

    fn note(&mut self, situation: Situation, is_reached: bool) {
        if is_reached {
            self.reached.insert(situation);
        }
    }

    fn verify(&mut self) {
        // SAFETY: there is one thread.
        let verdict = unsafe { self.heap.verify(&mut self.roots, &SHAPES.space) };
        verdict.unwrap_or_else(|error| panic!("{error}, in {:?}", self.heap.phase()));
    }

    fn take(&self, size: usize) -> Option<Address> {
        self.tlab.take(size).or_else(|| self.heap.allocate(&self.tlab, size))
    }

    /// Puts a new object in [`NEW`], and says whether there was room for it.
    fn allocate(&mut self, kind: Kind) -> bool {
        let size = kind.size();
        let mut tenured = self.heap.pools()[2].used;
        let mut at = self.take(size);
        if at.is_none() && (self.has_cycles && self.stall(size) || self.collect(&[Goal::Room(size)])) {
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
            self.note(Situation::MadeTenured(self.heap.phase()), true);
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
            was_stale: false,
        });
        assert!(self.heap.usage().used <= self.max, "the heap has passed its maximum");
    }

    fn root(&self, root: usize) -> Value {
        (self.roots.strong[root], self.graph.roots[root])
    }

    fn set_root(&mut self, root: usize, value: Value) {
        (self.roots.strong[root], self.graph.roots[root]) = value;
    }

    /// Sets when a reference was last used, which only matters for a soft one.
    fn stamp(&mut self, reference: RawRef, id: Id, time: i64) {
        // SAFETY: the caller has just reached the reference from a root.
        unsafe { (reference.address() + TIMESTAMP_OFFSET).write(time) };
        let node = &mut self.graph[id];
        node.was_stale |= node.is_stale && !self.heap.phase().is_between_cycles();
        node.is_stale = time != NOW && node.kind == Kind::Reference(Strength::Soft);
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
    if model.has_cycles {
        model.build(0, 60, 5);
    }
    for &step in steps {
        model.step(step);
    }
    if model.has_cycles {
        model.run_thorough_cycle();
    }
    model.collect(&[Goal::Young]);
    model.collect(&[Goal::Full]);
    model.reached
}

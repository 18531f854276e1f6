//! The heap on a made-up root set, beside a plain graph that says what it should hold.

mod collection;
pub mod graph;
pub mod objects;
mod pins;

use std::collections::{BTreeSet, HashMap};

use bromo_runtime::heap::{Gang, Goal, Heap, Tlab};
use bromo_runtime::memory::{Address, KB, MB};
use bromo_runtime::object::{RawRef, Strength};

use graph::{Graph, Id, Kind, Node, ROOTS};
use objects::{NOW, REFERENT_OFFSET, RootSet, SHAPES, STRENGTHS, TIMESTAMP_OFFSET, read};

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
    GapsOfWorkers,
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
    fixed_places: HashMap<Id, RawRef>,
    /// Where the arrays were that have been unpinned since the last collection.
    unpinned_places: HashMap<Id, RawRef>,
    /// The bytes in use after the last full collection, and after the last of any kind.
    live: usize,
    left_by_collection: usize,
    reached: BTreeSet<Situation>,
}

impl Model {
    fn new([size, addresses, workers, mode]: [u8; 4]) -> Model {
        let (max, stress) = ((1 + usize::from(size % 3)) * 2 * MB, mode % 8 == 7);
        // The largest heaps have hardly more addresses than bytes.
        let spare = [0, 0, 2 * MB, 32 * MB][usize::from(addresses % 4)];
        let heap = Heap::with_spare_addresses(max, spare, stress).unwrap();
        if workers % 3 == 2 {
            heap.set_gang(Gang { threads: 3, patience: [2, 50][usize::from(workers % 2)] });
        }
        let (tlab, roots, graph, fixed_places, unpinned_places, reached) = Default::default();
        Model {
            heap,
            max,
            is_spacious: spare > 2 * MB,
            tlab,
            roots,
            graph,
            fixed_places,
            unpinned_places,
            live: 0,
            left_by_collection: 0,
            reached,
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
            self.fixed_places.insert(self.graph.nodes.len() as Id - 1, RawRef::at(at));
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
            self.fixed_places.insert(self.graph.nodes.len() as Id - 1, self.roots.strong[NEW]);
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

    /// Puts a link before the list in `root`, and a new object in that.
    fn push(&mut self, root: usize, allocate: impl FnOnce(&mut Model) -> bool) -> bool {
        if !self.allocate(Kind::Instance) {
            return false;
        }
        self.store(NEW, 0, root);
        self.set_root(root, self.root(NEW));
        let is_made = allocate(self);
        if is_made {
            self.store(root, 1, NEW);
        }
        is_made
    }

    /// Pushes up to so many objects, while there is room.
    fn grow(&mut self, root: usize, count: usize, allocate: impl Fn(&mut Model, usize) -> bool) {
        for index in 0..count {
            if !self.push(root, |model| allocate(model, index)) {
                break;
            }
        }
    }

    /// They refer to each other, and have garbage between them.
    fn link_large_arrays(&mut self, root: usize, count: usize) {
        for _ in 0..count {
            if self.allocate(Kind::Bytes(self.max / 15)) && self.allocate(Kind::Array(self.max / 60)) {
                self.store(NEW, 0, root);
                self.set_root(root, self.root(NEW));
            }
        }
    }

    /// Dirties many cards of one object.
    fn populate(&mut self, root: usize, count: usize) {
        for choice in 0..count as u8 {
            if !self.allocate(Kind::Instance) {
                break;
            }
            self.store(root, choice, NEW);
        }
    }

    /// A list that is too long for the survivor space, and whose links all refer to one young object.
    fn overflow(&mut self, root: usize, shared: usize, strength: Strength) {
        self.make(shared, Kind::Instance);
        for _ in 0..6000 {
            if strength == Strength::Weak {
                if !self.refer_to(shared, strength) {
                    break;
                }
            } else if self.allocate(Kind::Instance) {
                self.store(NEW, 1, shared);
            } else {
                break;
            }
            self.store(NEW, 0, root);
            self.set_root(root, self.root(NEW));
        }
        self.collect(&[Goal::Young]);
        self.set_root(root, (RawRef::NULL, None));
    }

    fn step(&mut self, [action, first, second, choice]: [u8; 4]) {
        let (amount, variant) = (usize::from(choice), usize::from(second));
        let (first, second, max) = (usize::from(first) % NEW, variant % NEW, self.max);
        let strength = STRENGTHS[amount % 4];
        match action % 80 {
            0..=3 => self.make(first, Kind::Instance),
            4..=5 => self.make(first, Kind::Array(amount << (variant % 4))),
            6..=7 => self.make(first, Kind::Array(amount * max / 4096)),
            8..=9 => self.make(first, Kind::Bytes(amount % 80)),
            10 => self.make(first, Kind::Bytes(amount * max / 200)),
            11..=12 => self.make_by(first, |model| model.allocate_regardless(Kind::Mirror(amount))),
            13..=15 => self.make_by(first, |model| model.refer_to(second, strength)),
            16..=19 => {
                for strength in [strength, STRENGTHS[amount / 4 % 4]] {
                    self.push(first, |model| model.refer_to(second, strength));
                }
                self.set_root(second, (RawRef::NULL, None));
            }
            20..=31 => self.store(first, choice, second),
            32..=37 => self.load(first, choice, second),
            38..=39 => self.set_root(first, (RawRef::NULL, None)),
            40 => (self.roots.weak, self.graph.weak_root) = self.root(first),
            41 => {
                self.roots.of_classes = [first, second].map(|root| self.roots.strong[root]);
                self.graph.class_roots = [first, second].map(|root| self.graph.roots[root]);
                if amount < 128 {
                    self.push(second, |model| model.refer_to(first, strength));
                    self.set_root(first, (RawRef::NULL, None));
                }
            }
            // Many small objects; then fewer that fill the heap; then ones that cannot wait for a collection.
            42 => {
                self.grow(first, amount, |model, index| model.allocate(Kind::Bytes(index * variant % 1500)))
            }
            43..=45 => self.grow(first, amount / 4, |model, index| {
                model.allocate(Kind::Bytes(max / 100 + index * variant))
            }),
            46..=47 => {
                self.set_root(first, (RawRef::NULL, None));
                for _ in 0..amount {
                    if !self.allocate_regardless(Kind::Array(4 * variant)) {
                        break;
                    }
                    self.store(NEW, 0, first);
                    self.set_root(first, self.root(NEW));
                }
            }
            // Large objects, of which only the last may stay.
            48..=51 => {
                self.grow(first, amount % 16, |model, _| {
                    model.allocate(Kind::Bytes(max / 16 + variant * max / 2048))
                });
                self.load(first, 1, second);
                if amount < 192 {
                    self.set_root(first, (RawRef::NULL, None));
                }
            }
            52..=53 => _ = self.push(first, |model| model.allocate(Kind::Array(max / 60 + amount))),
            54..=59 => _ = self.collect(&[Goal::Young]),
            60..=61 => _ = self.collect(&[Goal::Full]),
            62 => _ = self.collect(&[amount, variant].map(|which| [Goal::Young, Goal::Full][which % 2])),
            63 if amount < 64 => _ = self.collect(&[Goal::LastResort]),
            63..=65 => {
                let kind = Kind::Bytes(amount * max / 1024);
                if self.collect(&[Goal::Room(kind.size())]) {
                    let at = self.take(kind.size()).expect("the collection has made room");
                    self.adopt(at, kind);
                }
            }
            66 => {
                self.grow(first, amount / 2, |model, _| model.allocate_regardless(Kind::Mirror(8 * variant)))
            }
            67..=68 => self.link_large_arrays(first, amount % 8),
            69..=70 => self.populate(first, amount),
            72..=73 => self.pin(first),
            74..=75 => self.pin_new(
                first,
                Kind::Bytes((amount << (variant % 10)) * (max / MB) / 2),
                variant / 10 % 6,
            ),
            76 => self.pin_behind_garbage(first, Kind::Bytes(amount << (variant % 8))),
            77 if amount < 48 => self.pin_all_of_eden(),
            77..=79 => self.unpin(amount, second),
            _ if amount < 64 && first != second => self.overflow(first, second, strength),
            _ => {}
        }
        self.set_root(NEW, (RawRef::NULL, None));
    }
}

/// Performs the allocations, stores and collections that `script` spells out, and panics on a difference.
/// Its first four bytes choose the heap, and each four after them are a step.
pub fn check(script: &[u8]) -> BTreeSet<Situation> {
    let Some((&settings, steps)) = script.as_chunks().0.split_first() else { return BTreeSet::new() };
    let mut model = Model::new(settings);
    steps.iter().for_each(|&step| model.step(step));
    model.collect(&[Goal::Young]);
    model.collect(&[Goal::Full]);
    model.reached
}

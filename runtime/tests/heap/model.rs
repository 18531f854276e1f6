//! The heap on a made-up root set, beside a plain graph that says what it should hold.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use bromo_runtime::heap::{Buffer, Gang, Goal, Heap, Roots};
use bromo_runtime::memory::{Address, MB};
use bromo_runtime::object::raw::{ELEMENTS_OFFSET, LENGTH_OFFSET, REF_SIZE};
use bromo_runtime::object::{Layout, RawRef, Shape, ShapePlan, ShapeSpace, Strength, WeakFields};

const ROOTS: usize = 8;
/// Where every object of the model has its number. In an array it is the padding behind the length.
const ID_OFFSET: usize = 12;
const REFERENT_OFFSET: u32 = 16;
const FIELDS: [u32; 3] = [8, 20, 24];

struct Shapes {
    space: ShapeSpace,
    node: &'static Shape,
    weak: &'static Shape,
    array: &'static Shape,
}

static SHAPES: LazyLock<Shapes> = LazyLock::new(|| {
    let space = ShapeSpace::new(MB).unwrap();
    let instance = |layout| ShapePlan { instance_size: 32, references: &FIELDS, ..ShapePlan::plain(layout) };
    let weak = Some(WeakFields { strength: Strength::Weak, referent: REFERENT_OFFSET, next: FIELDS[0] });
    Shapes {
        node: space.add(&instance(Layout::Instance)).unwrap(),
        weak: space.add(&ShapePlan { weak, ..instance(Layout::Weak) }).unwrap(),
        array: space.add(&ShapePlan { element_shift: 2, ..ShapePlan::plain(Layout::References) }).unwrap(),
        space,
    }
});

type Id = u32;

#[derive(Default)]
struct Node {
    /// By offset.
    edges: HashMap<usize, Id>,
    referent: Option<Id>,
}

#[derive(Default)]
struct RootSet {
    strong: [RawRef; ROOTS],
    weak: RawRef,
}

impl Roots for RootSet {
    fn strong(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        self.strong.iter_mut().for_each(visit);
    }

    fn weak(&mut self, visit: &mut dyn FnMut(&mut RawRef)) {
        visit(&mut self.weak);
    }
}

struct Model {
    heap: Heap,
    buffer: Buffer,
    roots: RootSet,
    nodes: Vec<Node>,
    root_ids: [Option<Id>; ROOTS],
    weak_id: Option<Id>,
}

fn read<T: Copy>(object: RawRef, offset: usize) -> T {
    // SAFETY: the model reads only fields of objects that it has just reached from a root.
    unsafe { (object.address() + offset).read() }
}

fn id(object: RawRef) -> Option<Id> {
    (!object.is_null()).then(|| read(object, ID_OFFSET))
}

/// The offset of one of the object's strong references.
fn edge(object: RawRef, choice: u8) -> usize {
    if read::<u32>(object, 0) != SHAPES.array.word() {
        return FIELDS[usize::from(choice) % FIELDS.len()] as usize;
    }
    ELEMENTS_OFFSET + usize::from(choice) * read::<u32>(object, LENGTH_OFFSET) as usize / 256 * REF_SIZE
}

impl Model {
    fn write(&self, at: Address, value: RawRef) {
        // SAFETY: the model writes only reference fields of objects that it has just reached from a root.
        unsafe {
            at.write(value);
            self.heap.cards().mark(at);
        }
    }

    fn allocate(&mut self, root: usize, shape: &Shape, length: Option<usize>) -> Option<RawRef> {
        let size = length.map_or(shape.instance_size as usize, |length| shape.array_size(length));
        let take =
            |model: &Model| model.buffer.take(size).or_else(|| model.heap.allocate(&model.buffer, size));
        let at = take(self).or_else(|| self.collect(Goal::Room(size)).then(|| take(self))?)?;
        // SAFETY: the memory was just taken.
        unsafe {
            assert!(std::slice::from_raw_parts(at.as_ptr::<u8>(), size).iter().all(|&byte| byte == 0));
            at.write(shape.word());
            (at + LENGTH_OFFSET).write(length.unwrap_or(0) as u32);
            (at + ID_OFFSET).write(self.nodes.len() as Id);
        }
        (self.roots.strong[root], self.root_ids[root]) = (RawRef::at(at), Some(self.nodes.len() as Id));
        self.nodes.push(Node::default());
        Some(RawRef::at(at))
    }

    fn collect(&mut self, goal: Goal) -> bool {
        self.buffer.retire();
        // SAFETY: there is one thread and one buffer, and these are all the roots.
        let reached = unsafe { self.heap.collect(&mut self.roots, goal) };
        // SAFETY: as above.
        unsafe { self.heap.verify(&mut self.roots, &SHAPES.space) }.unwrap();
        self.compare(goal == Goal::Full);
        reached
    }

    fn compare(&mut self, is_exact: bool) {
        let mut pending = self.heap.take_pending_references().into_iter().map(id).collect::<BTreeSet<_>>();
        let (mut live, mut weak) = (HashMap::new(), Vec::new());
        let mut work: Vec<(RawRef, Option<Id>)> = self.roots.strong.into_iter().zip(self.root_ids).collect();
        while let Some((object, expected)) = work.pop() {
            assert_eq!(id(object), expected);
            let Some(number) = expected else { continue };
            if let Some(earlier) = live.insert(number, object) {
                assert_eq!(earlier, object, "object {number} was copied twice");
                continue;
            }
            let node = &self.nodes[number as usize];
            work.extend(node.edges.iter().map(|(&offset, &target)| (read(object, offset), Some(target))));
            weak.extend(
                node.referent.map(|referent| (number, read(object, REFERENT_OFFSET as usize), referent)),
            );
        }

        // A young collection may keep a dead referent, but no collection may clear a live one.
        let is_cleared = |found: RawRef, referent: Id| {
            match live.get(&referent) {
                Some(&object) => assert_eq!(found, object),
                None => assert!(found.is_null() || !is_exact && id(found) == Some(referent)),
            }
            found.is_null()
        };
        for (reference, found, referent) in weak {
            let cleared = is_cleared(found, referent);
            assert_eq!(pending.remove(&Some(reference)), cleared);
            self.nodes[reference as usize].referent.take_if(|_| cleared);
        }
        self.weak_id.take_if(|&mut referent| is_cleared(self.roots.weak, referent));
    }

    fn step(&mut self, [action, first, second, choice]: [u8; 4]) {
        let (first, second) = (usize::from(first) % ROOTS, usize::from(second) % ROOTS);
        let (holder, value) = (self.roots.strong[first], self.roots.strong[second]);
        match action % 32 {
            0..=4 => _ = self.allocate(first, SHAPES.node, None),
            5..=6 => _ = self.allocate(first, SHAPES.array, Some(1 + 7 * usize::from(choice))),
            7 => _ = self.allocate(first, SHAPES.array, Some(1 + 500 * usize::from(choice))),
            8..=10 if first != second => {
                if let Some(reference) = self.allocate(first, SHAPES.weak, None) {
                    self.write(reference.address() + REFERENT_OFFSET as usize, self.roots.strong[second]);
                    self.nodes.last_mut().unwrap().referent = self.root_ids[second];
                }
            }
            11..=21 if !holder.is_null() => {
                let offset = edge(holder, choice);
                self.write(holder.address() + offset, value);
                let edges = &mut self.nodes[self.root_ids[first].unwrap() as usize].edges;
                edges.remove(&offset);
                edges.extend(self.root_ids[second].map(|target| (offset, target)));
            }
            22..=25 if !holder.is_null() => {
                let offset = edge(holder, choice);
                self.roots.strong[second] = read(holder, offset);
                self.root_ids[second] =
                    self.nodes[self.root_ids[first].unwrap() as usize].edges.get(&offset).copied();
            }
            26 => (self.roots.strong[first], self.root_ids[first]) = (RawRef::NULL, None),
            27 => (self.roots.weak, self.weak_id) = (holder, self.root_ids[first]),
            28..=30 => _ = self.collect(Goal::Young),
            31 => _ = self.collect(Goal::Full),
            _ => {}
        }
    }
}

/// Performs the allocations, stores and collections that `script` spells out, and panics on a difference.
pub fn check(script: &[u8]) {
    let heap = Heap::new(4 * MB, false).unwrap();
    // Half of the scripts have every collection shared.
    heap.set_gang(if script.len().is_multiple_of(2) {
        Gang::ALONE
    } else {
        Gang { threads: 3, patience: 2 }
    });
    let mut model = Model {
        heap,
        buffer: Buffer::default(),
        roots: RootSet::default(),
        nodes: Vec::new(),
        root_ids: [None; ROOTS],
        weak_id: None,
    };
    script.as_chunks().0.iter().for_each(|&step| model.step(step));
    model.collect(Goal::Young);
    model.collect(Goal::Full);
}

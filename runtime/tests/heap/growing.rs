//! Instances that grow stay what they were to all that refers to them, and a heap with no room stays as it was.

use bromo_runtime::heap::{Effort, Goal, Growth, NoRoom, Phase, Restless};
use bromo_runtime::memory::{Address, KB, MB};
use bromo_runtime::object::raw::{AGE_MASK, ELEMENTS_OFFSET, HASH_SHIFT, MARK_OFFSET, REF_SIZE};
use bromo_runtime::object::{Layout, RawRef, Shape, ShapePlan, Strength};

use crate::ADDRESSES;
use crate::model::graph::Kind;
use crate::model::objects::{REFERENT_OFFSET, SHAPES, read};
use crate::model::situation::PHASES;
use crate::program::Program;

const MAX: usize = 8 * MB;
/// A node has a reference to the one before it, and its number. It gains a reference at its old end.
const PREVIOUS: usize = 8;
const NUMBER: usize = 12;
const SIZE: usize = 16;
const PINNED: Kind = Kind::Bytes(3 * KB);

fn node_shape() -> &'static Shape {
    let plan = ShapePlan::plain(Layout::Instance);
    SHAPES.space.add(&ShapePlan { instance_size: SIZE, references: &[PREVIOUS as u32], ..plan }).unwrap()
}

/// A hash, and both lock bits.
fn mark(number: u32) -> u32 {
    number << HASH_SHIFT | number & 3
}

impl Program {
    /// Makes the node that follows the one in the first root, and puts it there.
    fn add_node(&mut self, shape: &Shape, at: Address, number: u32) {
        // SAFETY: the memory was just taken.
        unsafe {
            at.write(shape.word());
            (at + MARK_OFFSET).write(mark(number));
            (at + NUMBER).write(number);
        }
        self.store(RawRef::at(at), PREVIOUS, self.roots.kept[0]);
        self.roots.kept[0] = RawRef::at(at);
    }

    fn add_nodes(&mut self, shape: &Shape, numbers: std::ops::Range<u32>) {
        for number in numbers {
            let at = self.take(SIZE).unwrap();
            self.add_node(shape, at, number);
        }
    }

    /// Checks the chain, and gives its nodes by their numbers.
    fn nodes(&self, shape: &Shape) -> Vec<RawRef> {
        let previous = |&node: &RawRef| Some(read::<RawRef>(node, PREVIOUS)).filter(|node| !node.is_null());
        let mut nodes = Vec::from_iter(std::iter::successors(Some(self.roots.kept[0]), previous));
        nodes.reverse();
        for (&node, number) in nodes.iter().zip(0..) {
            assert_eq!((read(node, 0), read(node, NUMBER)), (shape.word(), number));
            assert_eq!(read::<u32>(node, MARK_OFFSET) & !AGE_MASK, mark(number));
        }
        nodes
    }

    fn grow(&mut self, shape: &'static Shape, size: usize) -> Result<(), NoRoom> {
        self.collect(Goal::Full);
        let growth = Growth { shape, instance_size: size as u32 };
        // SAFETY: there is one thread, which has just collected. The new reference lies in the new part.
        unsafe {
            let outcome = self.heap.grow_instances(&mut self.roots, &[growth], || {
                shape.grow(size as u32, &[PREVIOUS as u32, SIZE as u32]);
            });
            self.heap.verify(&mut self.roots, &SHAPES.space).unwrap();
            outcome
        }
    }
}

#[test]
fn instances_of_every_space_grow_among_pinned_arrays() {
    let _addresses = ADDRESSES.lock();
    let (mut program, shape) = (Program::new(MAX), node_shape());
    program.roots.kept.push(RawRef::NULL);
    program.add_nodes(shape, 0..1000);
    // Once the array before it has died, the pinned one lies behind a hole.
    for kind in [Kind::Bytes(100 * KB), PINNED] {
        let array = program.make(kind, 0).unwrap();
        program.roots.kept.push(array);
        program.collect(Goal::Full);
    }
    program.roots.pinned = program.roots.kept.drain(1..).skip(1).collect();
    program.add_nodes(shape, 1000..1010);
    program.add_node(shape, program.heap.allocate_beyond_limit(SIZE).unwrap(), 1010);
    program.collect(Goal::Young);
    program.add_nodes(shape, 1011..1020);
    let young = program.make(PINNED, 0).unwrap();
    program.roots.pinned.push(young);
    // The nodes are also held by a large array and by weak roots. A plain object has the young island.
    let holders = [Kind::Array(MB / 4), Kind::Instance];
    for (kind, id) in holders.into_iter().zip(1..) {
        let holder = program.make(kind, id).unwrap();
        program.roots.kept.push(holder);
    }
    let nodes = program.nodes(shape);
    for (index, &node) in nodes.iter().enumerate() {
        program.store(program.roots.kept[1], ELEMENTS_OFFSET + index * REF_SIZE, node);
    }
    program.store(program.roots.kept[2], 8, young);
    program.roots.weak = vec![nodes[5], nodes[1010]];

    assert_eq!(program.grow(shape, 40), Ok(()));

    let nodes = program.nodes(shape);
    assert_eq!(nodes.len(), 1020);
    for (index, &node) in nodes.iter().enumerate() {
        assert_eq!(read::<RawRef>(program.roots.kept[1], ELEMENTS_OFFSET + index * REF_SIZE), node);
        assert_eq!(read::<[u64; 3]>(node, SIZE), [0; 3]);
    }
    assert_eq!(program.roots.weak, [nodes[5], nodes[1010]]);
    let sizes = 1020 * 40 + 2 * PINNED.size() + holders.map(Kind::size).iter().sum::<usize>();
    assert!((sizes..sizes + 64).contains(&program.heap.usage().used), "the old copies still count");

    // The new field is a reference to both collectors.
    let added = program.make(Kind::Instance, 7).unwrap();
    program.store(nodes[3], SIZE, added);
    for goal in [Goal::Young, Goal::Full] {
        program.collect(goal);
        Kind::Instance.check(read(program.nodes(shape)[3], SIZE), 7);
    }
    program.roots.pinned.iter().for_each(|&array| PINNED.check(array, 0));
}

#[test]
fn growth_is_refused_only_if_the_bytes_or_the_addresses_run_out() {
    let _addresses = ADDRESSES.lock();
    const COUNT: u32 = (2 * MB / SIZE) as u32;
    // The copies need addresses beside the originals, but only what is added takes bytes.
    for (spare, size, fits) in [(MAX, 56, true), (MAX, 64, false), (0, 40, true), (0, 56, false)] {
        let (mut program, shape) = (Program::with_spare_addresses(MAX, spare), node_shape());
        program.roots.kept.push(RawRef::NULL);
        program.add_nodes(shape, 0..COUNT);
        program.collect(Goal::Full);
        let before = program.nodes(shape);

        assert_eq!(program.grow(shape, size).is_ok(), fits, "{size} bytes, with {spare} to spare");

        assert_eq!(shape.instance_size as usize, if fits { size } else { SIZE });
        assert_eq!(program.nodes(shape) == before, !fits);
        for _ in 0..3000 {
            program.make(Kind::Bytes(KB), 0).unwrap();
        }
        assert_eq!(program.nodes(shape).len(), COUNT as usize);
    }
}

#[test]
fn instances_grow_in_any_phase_and_later_cycles_free_their_old_places() {
    let _addresses = ADDRESSES.lock();
    const COUNT: u32 = 40_000;
    for phase in PHASES.into_iter().skip(1) {
        let (mut program, shape) = (Program::new(MAX), node_shape());
        program.roots.kept.push(RawRef::NULL);
        program.add_nodes(shape, 0..COUNT);
        let [reference, referent] =
            [Kind::Reference(Strength::Final), Kind::Instance].map(|kind| program.make(kind, 0).unwrap());
        program.store(reference, REFERENT_OFFSET, referent);
        program.roots.kept.push(reference);
        program.heap.set_restless(Restless { slice_steps: 50 });
        program.enter(phase, Effort::Thorough);
        assert_eq!(program.heap.phase(), phase);

        assert_eq!(program.grow(shape, 24), Ok(()));

        let occupied = program.heap.occupied();
        program.enter(Phase::Unmarking, Effort::Thorough);
        assert!(program.heap.occupied() < occupied);
        program.enter(Phase::Marking, Effort::Thorough);
        assert_eq!(program.nodes(shape).len(), COUNT as usize);
    }
}

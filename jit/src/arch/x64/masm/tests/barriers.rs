use bromo_runtime::gc;
use bromo_runtime::heap::tables::{CARD_SHIFT, card, filter, mode, region};
use bromo_runtime::heap::{Goal, StoreFacts, Tables};
use bromo_runtime::object::RawRef;
use bromo_runtime::object::raw::{ELEMENTS_OFFSET, REF_SIZE};
use bromo_runtime::thread::offsets::{CARDS_LEFT, POLL};

use super::*;
use crate::arch::x64::asm::operands::{Mem, Operand};

/// Enough to reach the next card, and bits in both halves of a bitmap's word.
const LENGTH: usize = 200;
const INDICES: [usize; 3] = [0, 37, LENGTH - 1];
/// Of all values, modes and cards: any value with no mode, the young one with the others, and the tenured ones that are
/// watched. Each comes with three counts.
const DIRTYING_CASES: usize = (40 + 16 + 56) * 3;

/// Writes to the VM's memory, which are undone when this is dropped.
#[derive(Default)]
struct Changes(Vec<(Address, u8)>);

impl Changes {
    fn set_bytes(&mut self, at: Address, bytes: &[u8]) {
        for (index, &byte) in bytes.iter().enumerate() {
            // SAFETY: the tests name their own objects, their thread and the tables, and no other thread runs.
            unsafe {
                self.0.push((at + index, (at + index).read()));
                (at + index).write(byte);
            }
        }
    }

    fn set_bit(&mut self, bitmap: Address, bit: usize, value: bool) {
        // The other bits of its word get the other value, so that reading one of those is noticed.
        let only = 1u64 << (bit % 64);
        let word = if value { only } else { !only };
        self.set_bytes(Address(bitmap.0.wrapping_add(bit / 64 * 8)), &word.to_ne_bytes());
    }

    /// What is now in all the places that have been set.
    fn contents(&self) -> Vec<u8> {
        // SAFETY: as for `set_bytes`.
        self.0.iter().map(|&(at, _)| unsafe { at.read() }).collect()
    }
}

impl Drop for Changes {
    fn drop(&mut self) {
        for &(at, byte) in self.0.iter().rev() {
            // SAFETY: as for `set_bytes`.
            unsafe { at.write(byte) };
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Value {
    object: RawRef,
    is_marked: bool,
    region: u8,
}

struct Scene<'r> {
    rig: &'r Rig,
    tables: Tables,
    /// A tenured and a young one.
    arrays: [RawRef; 2],
    values: Vec<Value>,
}

impl Scene<'_> {
    fn new(rig: &Rig) -> Scene<'_> {
        let class = rig.root().array_class(&rig.t).unwrap();
        let array = || allocate::array(&rig.t, class, LENGTH as i32).unwrap();
        let (first, old_array, second) = (rig.object(), array(), rig.object());
        gc::collect(&rig.t, Goal::Full);
        let tables = rig.t.runtime().heap().tables();
        let arrays = [old_array, array()].map(Obj::raw_unchecked);
        assert_eq!(arrays.map(|array| tables.is_tenured(array)), [true, false]);
        let plain = |object| Value { object, is_marked: false, region: region::STAYS };
        let mut values = vec![plain(RawRef::NULL), plain(rig.object().raw_unchecked())];
        for object in [first, second].map(Obj::raw_unchecked) {
            for (is_marked, region) in pairs([false, true], [region::STAYS, region::CANDIDATE]) {
                values.push(Value { object, is_marked, region });
            }
        }
        Scene { rig, tables, arrays, values }
    }

    fn changes_for(&self, value: Value) -> Changes {
        let mut changes = Changes::default();
        if self.tables.is_tenured(value.object) {
            changes.set_bit(self.tables.marks.0, value.object.0 as usize, value.is_marked);
            // SAFETY: the object is in the heap.
            changes.set_bytes(
                Address::of(unsafe { self.tables.region(value.object.address()) }),
                &[value.region],
            );
        }
        changes
    }

    /// The routine takes its slow path if `access` changes a register other than `rax`.
    fn routine(&self, access: impl FnOnce(&mut MacroAssembler)) -> Routine<'_> {
        let others = [RCX, RDX, RBX, Register(9), Register(10), Register(11)];
        let pattern = |register: Register| -1000 - i32::from(register.0);
        self.rig.routine(|asm, slow| {
            for register in others {
                asm.mov(Size::Wide, register, pattern(register));
            }
            access(asm);
            for register in others {
                asm.alu(Alu::Cmp, Size::Wide, register, pattern(register));
                asm.jump_if(Cond::NotEqual, slow);
            }
        })
    }

    /// Holds two ways to store `value` in a slot of the tenured array together, in every state of the barrier. The slot
    /// holds the array first. Gives in how many of the states its card has changed.
    fn compare_stores<R: PartialEq + std::fmt::Debug>(
        &self,
        slot: Address,
        value: Value,
        emitted: impl Fn() -> R,
        in_rust: impl Fn() -> R,
    ) -> usize {
        let (tables, thread) = (self.tables, Address::of(&*self.rig.t));
        let cards = subsets([card::YOUNG, card::RESCAN, card::QUIET]);
        let modes = subsets([mode::STRICT, mode::MARKING, mode::CANDIDATES]);
        let mut dirtied = 0;
        for ((mode, card), left) in pairs(pairs(modes, cards), [-1i32, 0, 1]) {
            let outcome = |store: &dyn Fn() -> R| {
                let mut changes = self.changes_for(value);
                let at = tables.cards + (slot.0 >> CARD_SHIFT);
                changes.set_bytes(at, &[card, 0]);
                changes.set_bytes(Address::of(&tables.control().mode), &[mode]);
                // SAFETY: the slot is in the heap.
                changes.set_bytes(Address::of(unsafe { tables.summary(slot) }), &[0]);
                changes.set_bytes(thread + CARDS_LEFT, &left.to_ne_bytes());
                changes.set_bytes(thread + POLL, &0usize.to_ne_bytes());
                changes.set_bytes(slot, &self.arrays[0].0.to_ne_bytes());
                // SAFETY: the card has just been written.
                (store(), changes.contents(), unsafe { at.read::<u8>() })
            };
            let found = outcome(&emitted);
            assert_eq!(found, outcome(&in_rust), "{value:?}, mode {mode}, card {card}, {left} left");
            dirtied += usize::from(found.2 != card);
        }
        dirtied
    }
}

fn pairs<A: Copy, B>(
    left: impl IntoIterator<Item = A>,
    right: impl IntoIterator<Item = B> + Copy,
) -> impl Iterator<Item = (A, B)> {
    left.into_iter().flat_map(move |a| right.into_iter().map(move |b| (a, b)))
}

fn subsets(bits: [u8; 3]) -> [u8; 8] {
    std::array::from_fn(|subset| (0..3).filter(|bit| subset >> bit & 1 != 0).map(|bit| bits[bit]).sum())
}

/// An element of the array that is the first argument, and its address.
fn element(array: RawRef, index: usize) -> (Mem, Address) {
    let offset = ELEMENTS_OFFSET + index * REF_SIZE;
    (Mem::field(ARGUMENTS[0], offset as i32), array.address() + offset)
}

#[test]
fn a_store_does_what_the_runtime_does() {
    let rig = Rig::new();
    let (scene, stubs) = (Scene::new(&rig), rig.jit.stubs());
    let (array, mut dirtied) = (scene.arrays[0], 0);
    for (index, &value) in pairs(INDICES, &scene.values) {
        let (slot, address) = element(array, index);
        for operand in [Operand::from(ARGUMENTS[1]), Operand::Immediate(value.object.0.into())] {
            let store = scene.routine(|asm| asm.store_reference(slot, operand, StoreFacts::default(), stubs));
            let emitted = || _ = store.run(&[array.0, value.object.0]).unwrap();
            // SAFETY: the slot is an element, and the value is current.
            let in_rust = || unsafe { rig.t.barrier().store(address, value.object) };
            dirtied += scene.compare_stores(address, value, emitted, in_rust);
        }
    }
    assert_eq!(dirtied, INDICES.len() * 2 * DIRTYING_CASES);
}

#[test]
fn a_fact_spares_the_barrier() {
    let rig = Rig::new();
    let (scene, plain) = (Scene::new(&rig), StoreFacts::default());
    let (array, value) = (scene.arrays[0], scene.values[1]);
    let (slot, address) = element(array, 0);
    for facts in [StoreFacts { object_is_new: true, ..plain }, StoreFacts { value_is_null: true, ..plain }] {
        let store =
            scene.routine(|asm| asm.store_reference(slot, ARGUMENTS[1].into(), facts, rig.jit.stubs()));
        let emitted = || _ = store.run(&[array.0, value.object.0]).unwrap();
        // SAFETY: the slot is an element, and it is put back.
        let bare = || unsafe { address.write(value.object) };
        assert_eq!(scene.compare_stores(address, value, emitted, bare), 0);
    }
}

#[test]
fn an_exchange_does_what_the_runtime_does_whether_or_not_it_stores() {
    let rig = Rig::new();
    let scene = Scene::new(&rig);
    let (array, mut dirtied) = (scene.arrays[0], 0);
    let (slot, address) = element(array, LENGTH - 1);
    let exchange = |asm: &mut MacroAssembler| {
        asm.compare_exchange_reference(slot, ARGUMENTS[1].into(), ARGUMENTS[2], rig.jit.stubs());
    };
    let (witness, has_stored) = (scene.routine(exchange), rig.predicate(exchange));
    for (expected, &value) in pairs([array, RawRef::NULL], &scene.values) {
        let arguments = [array.0, expected.0, value.object.0];
        // SAFETY: the slot is an element, and the value is current.
        let held = || unsafe { rig.t.barrier().compare_exchange(address, expected, value.object) };
        dirtied += scene.compare_stores(address, value, || witness.run(&arguments), || Some(held().0.into()));
        scene.compare_stores(address, value, || has_stored.holds(&arguments), || held() == expected);
    }
    assert_eq!(dirtied, 2 * DIRTYING_CASES);
}

#[test]
fn a_weak_load_does_what_the_runtime_does() {
    let rig = Rig::new();
    let (scene, mut cleared) = (Scene::new(&rig), 0);
    let (tables, filters) = (scene.tables, [filter::NONE, filter::DISCOVERED, filter::ALL]);
    for (array, index) in pairs(scene.arrays, INDICES) {
        let (slot, address) = element(array, index);
        // The result takes the place of the array.
        let load = scene.routine(|asm| {
            asm.load_weak_reference(ARGUMENTS[0], slot, rig.jit.stubs());
            asm.copy(RAX, ARGUMENTS[0]);
        });
        for ((filter, is_discovered), &value) in pairs(pairs(filters, [false, true]), &scene.values) {
            let mut changes = scene.changes_for(value);
            changes.set_bytes(address, &value.object.0.to_ne_bytes());
            if tables.is_tenured(array) {
                changes.set_bit(tables.discovered.0, address.0 / REF_SIZE, is_discovered);
            }
            changes.set_bytes(Address::of(&tables.control().filter), &[filter]);
            // SAFETY: the slot is an element.
            let expected = unsafe { rig.t.barrier().load_weak(address) };
            let found = load.run(&[array.0]);
            assert_eq!(found, Some(expected.0.into()), "{value:?}, filter {filter}, {is_discovered}");
            cleared += usize::from(expected != value.object);
        }
    }
    // Four values are white. `ALL` clears them in twelve cases, and `DISCOVERED` in three.
    assert_eq!(cleared, 4 * (12 + 3));
}

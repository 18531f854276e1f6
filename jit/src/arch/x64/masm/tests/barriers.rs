use bromo_runtime::heap::{Barrier, BarrierCode, StoreFacts};
use bromo_runtime::object::RawRef;
use bromo_runtime::object::raw::{ELEMENTS_OFFSET, REF_SIZE};

use super::*;
use crate::arch::x64::asm::operands::Mem;

/// Enough elements to span several cards.
const LENGTH: usize = 400;

/// Learns from the barrier where its table is.
#[derive(Default)]
struct Table(Option<(Address, u32)>);

impl BarrierCode for Table {
    fn access(&mut self) {}

    fn set_table_byte(&mut self, table: Address, shift: u32, _: u8) {
        self.0 = Some((table, shift));
    }
}

/// What `access` gives, and then the element and the array's cards. The element holds `old` and the cards are clean first.
fn outcome<R>(
    barrier: Barrier,
    array: Obj,
    offset: usize,
    old: RawRef,
    access: impl FnOnce(Address) -> R,
) -> (R, RawRef, Vec<u8>) {
    let mut table = Table::default();
    barrier.emit_store(StoreFacts::default(), &mut table);
    let (table, shift) = table.0.unwrap();
    let start = array.raw_unchecked().address();
    let cards = (start.0 >> shift..=(start + array.size()).0 >> shift).map(|card| table + card);
    // SAFETY: the element is in the array, the table covers the heap, and nothing collects in these tests.
    unsafe {
        (start + offset).write(old);
        for card in cards.clone() {
            card.write(0u8);
        }
        let result = access(start + offset);
        (result, (start + offset).read(), cards.map(|card| card.read()).collect())
    }
}

/// Calls `check` with an array, the offset of an element, and two other objects.
fn for_some_elements(check: impl Fn(&Rig, Barrier, Obj, usize, [RawRef; 2])) {
    let rig = Rig::new();
    let array = allocate::array(&rig.t, rig.root().array_class(&rig.t).unwrap(), LENGTH as i32).unwrap();
    let values = [rig.object(), rig.object()].map(Obj::raw_unchecked);
    for index in [0, LENGTH / 2, LENGTH - 1] {
        check(&rig, rig.t.runtime().heap().barrier(), array, ELEMENTS_OFFSET + index * REF_SIZE, values);
    }
}

#[test]
fn a_store_marks_the_card_of_its_slot_unless_a_fact_spares_that() {
    for_some_elements(|rig, barrier, array, offset, [old, new]| {
        let emitted = |facts: StoreFacts| {
            let slot = Mem::field(ARGUMENTS[0], offset as i32);
            let store = rig.routine(|asm, _| asm.store_reference(barrier, slot, ARGUMENTS[1].into(), facts));
            outcome(barrier, array, offset, old, |_| _ = store.run(&[reference(array), new.0]))
        };
        // SAFETY: the slot is an element, and the value is current.
        let marked = outcome(barrier, array, offset, old, |slot| unsafe { barrier.store(slot, new) });
        let unmarked = outcome(barrier, array, offset, new, |_| ());
        assert_ne!(marked, unmarked);
        assert_eq!(emitted(StoreFacts::default()), marked);
        assert_eq!(emitted(StoreFacts { object_is_new: true, ..StoreFacts::default() }), unmarked);
        assert_eq!(emitted(StoreFacts { value_is_never_young: true, ..StoreFacts::default() }), unmarked);
    });
}

#[test]
fn an_exchange_does_what_the_runtime_does_whether_or_not_it_stores() {
    for_some_elements(|rig, barrier, array, offset, [old, new]| {
        let exchange = |asm: &mut MacroAssembler| {
            let slot = Mem::field(ARGUMENTS[0], offset as i32);
            asm.compare_exchange_reference(barrier, slot, ARGUMENTS[1].into(), ARGUMENTS[2]);
        };
        let (witness, has_stored) = (rig.routine(|asm, _| exchange(asm)), rig.predicate(exchange));
        for expected in [old, RawRef::NULL] {
            let arguments = [reference(array), expected.0, new.0];
            // SAFETY: the slot is an element, and the value is current.
            let in_rust = |slot| Some(u64::from(unsafe { barrier.compare_exchange(slot, expected, new) }.0));
            assert_eq!(
                outcome(barrier, array, offset, old, |_| witness.run(&arguments)),
                outcome(barrier, array, offset, old, in_rust)
            );
            assert_eq!(
                outcome(barrier, array, offset, old, |_| has_stored.holds(&arguments)).0,
                expected == old
            );
        }
    });
}

#[test]
fn a_weak_load_does_what_the_runtime_does() {
    for_some_elements(|rig, barrier, array, offset, [old, _]| {
        let slot = Mem::field(ARGUMENTS[0], offset as i32);
        let load = rig.routine(|asm, _| asm.load_weak_reference(barrier, RAX, slot));
        // SAFETY: the slot is an element.
        let in_rust = |slot| Some(u64::from(unsafe { barrier.load_weak(slot) }.0));
        assert_eq!(
            outcome(barrier, array, offset, old, |_| load.run(&[reference(array)])),
            outcome(barrier, array, offset, old, in_rust)
        );
    });
}

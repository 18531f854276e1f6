//! A heap of a few objects with two slots each, and the collector's own tables and barrier for it.

#[allow(dead_code)]
#[path = "../../src/heap/barrier.rs"]
pub mod barrier;
#[allow(dead_code)]
#[path = "../../src/heap/tables.rs"]
pub mod tables;

use std::sync::atomic::Ordering::Relaxed;

use barrier::Barrier;
use bitmap::Bitmap;
use cards::CARD_SIZE;
use tables::{Tables, card};

use crate::atomic::{self, declare};
use crate::memory::Address;
use crate::object::RawRef;
use crate::object::raw::REF_SIZE;

mod cards {
    pub const CARD_SIZE: usize = 1 << super::tables::CARD_SHIFT;
}

mod bitmap {
    use std::sync::atomic::Ordering::Relaxed;

    use crate::atomic::word;
    use crate::memory::Address;

    /// As the collector's, whose accesses order nothing.
    #[derive(Clone, Copy)]
    pub struct Bitmap(pub Address);

    impl Bitmap {
        pub fn address(self, bit: usize) -> Address {
            self.0 + bit / 64 * size_of::<u64>()
        }

        pub unsafe fn get(self, bit: usize) -> bool {
            word(self.address(bit)).load(Relaxed) >> (bit % 64) & 1 != 0
        }

        /// Says whether it was clear.
        pub fn set(self, bit: usize) -> bool {
            word(self.address(bit)).fetch_or(1 << (bit % 64), Relaxed) >> (bit % 64) & 1 == 0
        }

        pub fn clear(self, bit: usize) {
            word(self.address(bit)).fetch_and(!(1 << (bit % 64)), Relaxed);
        }
    }
}

/// Each object has a card to itself. The first two are young.
const OBJECTS: usize = 6;
pub const YOUNG: [RawRef; 2] = [object(0), object(1)];
pub const OLD: [RawRef; 4] = [object(2), object(3), object(4), object(5)];

const fn object(number: usize) -> RawRef {
    RawRef(((number + 1) * CARD_SIZE / 8) as u32)
}

pub fn slots(object: RawRef) -> [Address; 2] {
    [0, 1].map(|number| object.address() + 8 + number * REF_SIZE)
}

pub fn load(slot: Address) -> RawRef {
    RawRef(atomic::word(slot).load(Relaxed) as u32)
}

/// With no barrier.
pub fn store(slot: Address, value: RawRef) {
    atomic::word(slot).store(value.0.into(), Relaxed);
}

/// Begins a run with null in every slot, no marks and clean cards, as a pause has left them.
pub fn start(mode: u8, filter: u8) -> Tables {
    // It only gives the bytes their addresses.
    static BYTES: [u8; 32] = [0; 32];
    let byte = |index: usize| Address::of(&BYTES[index]);
    let tables = Tables {
        control: byte(0),
        summary: byte(2),
        regions: byte(3),
        cards: byte(4),
        marks: Bitmap(Address(1 << 20)),
        discovered: Bitmap(Address(2 << 20)),
        first_tenured: OLD[0],
    };
    atomic::forget_words();
    declare(Address::of(&tables.control().mode), mode.into());
    declare(Address::of(&tables.control().filter), filter.into());
    declare(tables.summary, 0);
    declare(tables.regions, 0);
    for object in (0..OBJECTS).map(object) {
        let card = if tables.is_young(object) { card::QUIET } else { 0 };
        declare(tables.cards + object.address().0 / CARD_SIZE, card.into());
        declare(tables.marks.address(object.0 as usize), 0);
        declare(tables.discovered.address(slots(object)[0].0 / REF_SIZE), 0);
        for slot in slots(object) {
            declare(slot, 0);
        }
    }
    tables
}

/// Runs `work` on a thread that has a barrier of its own.
pub fn mutator<R: 'static>(
    tables: Tables,
    work: impl FnOnce(&Barrier) -> R + 'static,
) -> loom::thread::JoinHandle<R> {
    loom::thread::spawn(move || work(&Barrier::new(tables)))
}

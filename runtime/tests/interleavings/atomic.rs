//! Stands in for `std::sync::atomic`. The collector makes its atomics from addresses, which `loom` cannot. So each of
//! these looks up, by its address, the word that `loom` has for it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
pub use std::sync::atomic::Ordering;

use loom::sync::atomic::AtomicU64 as Word;

use crate::memory::Address;

// The threads of a model take turns on the thread of its test.
thread_local! {
    static WORDS: RefCell<Vec<(Address, Rc<Word>)>> = const { RefCell::new(Vec::new()) };
    /// A deliberate fault: `fetch_or` is a load and a store.
    pub static OR_IS_TORN: Cell<bool> = const { Cell::new(false) };
}

pub fn forget_words() {
    WORDS.take();
}

/// Each word must be declared before the threads start.
pub fn declare(at: Address, value: u64) {
    WORDS.with_borrow_mut(|words| words.push((at, Rc::new(Word::new(value)))));
}

pub fn word(at: Address) -> Rc<Word> {
    let found = WORDS.with_borrow(|words| words.iter().find(|word| word.0 == at).map(|word| word.1.clone()));
    found.unwrap_or_else(|| panic!("no word has been declared at {at:?}"))
}

pub fn fence(order: Ordering) {
    loom::sync::atomic::fence(order);
}

macro_rules! atomic {
    ($name:ident, $number:ty, $room:ty) => {
        #[derive(Default)]
        #[repr(transparent)]
        pub struct $name($room);

        #[allow(dead_code, reason = "not every width has every use")]
        impl $name {
            pub unsafe fn from_ptr<'a>(at: *mut $number) -> &'a $name {
                // SAFETY: the caller's promise, or the type takes no room.
                unsafe { &*at.cast() }
            }

            pub fn load(&self, order: Ordering) -> $number {
                word(Address::of(self)).load(order) as $number
            }

            pub fn store(&self, value: $number, order: Ordering) {
                word(Address::of(self)).store(value as u64, order);
            }

            pub fn fetch_or(&self, bits: $number, order: Ordering) -> $number {
                if !OR_IS_TORN.get() {
                    return word(Address::of(self)).fetch_or(bits as u64, order) as $number;
                }
                let old = self.load(Ordering::Relaxed);
                self.store(old | bits, Ordering::Relaxed);
                old
            }

            pub fn compare_exchange(
                &self,
                expected: $number,
                value: $number,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$number, $number> {
                let result =
                    word(Address::of(self)).compare_exchange(expected as u64, value as u64, success, failure);
                result.map(|held| held as $number).map_err(|held| held as $number)
            }
        }
    };
}

// Only bytes are fields of a structure. The others take no room, so their addresses need no memory.
atomic!(AtomicU8, u8, u8);
atomic!(AtomicU32, u32, ());
atomic!(AtomicUsize, usize, ());

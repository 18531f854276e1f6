//! The memory of the counters, in the format that the JDK's `jvmstat` reads: version 2.0.
//!
//! A prologue is followed by entries, each with a header, a name and a value. Readers take no lock, so an entry's
//! length is stored last, and a number is one aligned word. A text that is changing can be read torn.

#![expect(unsafe_code)]

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU8};
use std::time::Duration;

use memmap2::MmapRaw;
use parking_lot::Mutex;

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
const VERSION: [u8; 2] = [2, 0];

// Offsets in the prologue.
const IS_ACCESSIBLE: usize = 7;
const USED: usize = 8;
const OVERFLOW: usize = 12;
const CHANGED_AT: usize = 16;
const FIRST_ENTRY: usize = 24;
const ENTRY_COUNT: usize = 28;
const PROLOGUE: usize = 32;

const HEADER: usize = 20;
const WORD: usize = size_of::<i64>();

#[derive(Clone, Copy, PartialEq)]
pub enum Variability {
    Constant = 1,
    Monotonic = 2,
    Variable = 3,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Units {
    None = 1,
    Bytes = 2,
    Ticks = 3,
    Events = 4,
    Text = 5,
    Hertz = 6,
}

impl Variability {
    pub fn numbered(number: i32) -> Option<Variability> {
        use Variability::*;
        [Constant, Monotonic, Variable].into_iter().find(|&kind| kind as i32 == number)
    }
}

impl Units {
    pub fn numbered(number: i32) -> Option<Units> {
        use Units::*;
        [None, Bytes, Ticks, Events, Text, Hertz].into_iter().find(|&units| units as i32 == number)
    }
}

/// A tick is a nanosecond.
pub fn ticks(time: Duration) -> u64 {
    time.as_nanos() as u64
}

#[derive(Clone, Copy)]
pub struct Number(&'static AtomicI64);

impl Number {
    /// A value that stays the same dirties no page, and so is not written to the disk again.
    pub fn set(self, value: impl TryInto<i64>) {
        let value = value.try_into().unwrap_or(i64::MAX);
        if self.0.load(Relaxed) != value {
            self.0.store(value, Relaxed);
        }
    }

    /// For a total that threads race to store.
    pub fn raise(self, value: u64) {
        if self.0.load(Relaxed) < value as i64 {
            self.0.fetch_max(value as i64, Relaxed);
        }
    }

    pub fn address(self) -> *mut u8 {
        self.0.as_ptr().cast()
    }
}

/// Bytes that end with a zero.
#[derive(Clone, Copy)]
pub struct Text(&'static [AtomicU8]);

impl Text {
    /// The parts are joined, and cut off where the room ends.
    pub fn set(self, parts: &[&[u8]]) {
        let bytes = parts.iter().copied().flatten().copied().take(self.0.len().saturating_sub(1));
        for (cell, byte) in self.0.iter().zip(bytes.chain([0])) {
            cell.store(byte, Relaxed);
        }
    }

    pub fn address(self) -> *mut u8 {
        self.0.as_ptr().cast_mut().cast()
    }
}

pub struct Region {
    bytes: &'static [AtomicU8],
    /// Held while an entry is added.
    used: Mutex<usize>,
}

impl Region {
    /// The memory must be writable and zero.
    pub fn over(memory: &'static MmapRaw) -> Region {
        // SAFETY: the mapping lasts for ever, and Rust code touches it in no other way.
        let bytes = unsafe { std::slice::from_raw_parts(memory.as_ptr().cast(), memory.len()) };
        let region = Region { bytes, used: Mutex::new(PROLOGUE) };
        region.write(0, &[&MAGIC[..], &[cfg!(target_endian = "little").into()], &VERSION].concat());
        region.int(FIRST_ENTRY).store(PROLOGUE as i32, Relaxed);
        region
    }

    /// Tools wait for this, and then take a missing counter to be one that the VM does not have.
    pub fn open_to_readers(&self) {
        self.bytes[IS_ACCESSIBLE].store(1, Release);
    }

    pub fn start_and_size(&self) -> (*const u8, usize) {
        (self.bytes.as_ptr().cast(), self.bytes.len())
    }

    /// Notes when an entry was last added.
    pub fn stamp(&self, uptime: Duration) {
        word(&self.bytes[CHANGED_AT..]).set(ticks(uptime));
    }

    pub fn number(&self, name: &str, variability: Variability, units: Units, value: i64) -> Number {
        word(self.add(name, (b'J', 0), variability, units, &value.to_ne_bytes()))
    }

    /// `room` counts the closing zero.
    pub fn text(&self, name: &str, variability: Variability, value: &[u8], room: usize) -> Text {
        let mut value = value[..value.len().min(room.saturating_sub(1))].to_vec();
        value.resize(room.max(1), 0);
        Text(self.add(name, (b'B', value.len()), variability, Units::Text, &value))
    }

    fn write(&self, at: usize, bytes: &[u8]) {
        for (cell, &byte) in self.bytes[at..][..bytes.len()].iter().zip(bytes) {
            cell.store(byte, Relaxed);
        }
    }

    fn int(&self, at: usize) -> &AtomicI32 {
        let cell = self.bytes[at..][..size_of::<i32>()].as_ptr().cast::<AtomicI32>();
        assert!(cell.is_aligned());
        // SAFETY: the bytes are aligned, in bounds and atomic, and only ever used as this number.
        unsafe { &*cell }
    }

    /// Gives the value's bytes. A counter for which there is no room works, but no tool sees it.
    fn add(
        &self,
        name: &str,
        (descriptor, elements): (u8, usize),
        variability: Variability,
        units: Units,
        value: &[u8],
    ) -> &'static [AtomicU8] {
        let value_offset = (HEADER + name.len() + 1).next_multiple_of(WORD);
        let length = (value_offset + value.len()).next_multiple_of(WORD);
        let mut used = self.used.lock();
        let at = *used;
        if length > self.bytes.len() - at {
            self.int(OVERFLOW).fetch_add(length as i32, Relaxed);
            return hidden(value);
        }
        let is_supported = name.starts_with("java.") || name.starts_with("com.sun.");
        let kinds = [descriptor, is_supported.into(), units as u8, variability as u8];
        let [name_offset, elements, offset] =
            [HEADER, elements, value_offset].map(|n| (n as i32).to_ne_bytes());
        self.write(at + size_of::<i32>(), [name_offset, elements, kinds, offset].as_flattened());
        self.write(at + HEADER, name.as_bytes());
        self.write(at + value_offset, value);
        *used += length;
        self.int(at).store(length as i32, Release);
        self.int(USED).store(*used as i32, Release);
        self.int(ENTRY_COUNT).fetch_add(1, Release);
        &self.bytes[at + value_offset..][..value.len()]
    }
}

fn word(bytes: &'static [AtomicU8]) -> Number {
    let cell = bytes[..WORD].as_ptr().cast::<AtomicI64>();
    assert!(cell.is_aligned());
    // SAFETY: the bytes are aligned, in bounds and atomic, and from now on only used as this number.
    Number(unsafe { &*cell })
}

/// A lasting copy that is aligned as in a region.
fn hidden(value: &[u8]) -> &'static [AtomicU8] {
    let room = Vec::from_iter((0..value.len() + WORD).map(|_| AtomicU8::new(0))).leak();
    let skipped = room.as_ptr().align_offset(WORD);
    let cells = &room[skipped..][..value.len()];
    for (cell, &byte) in cells.iter().zip(value) {
        cell.store(byte, Relaxed);
    }
    cells
}

/// Where the library's counters live if the VM keeps none.
pub fn hidden_number(value: i64) -> Number {
    word(hidden(&value.to_ne_bytes()))
}

pub fn hidden_text(value: &[u8], room: usize) -> Text {
    let text = Text(hidden(&vec![0; room]));
    text.set(&[value]);
    text
}

//! The format of recordings, as the JDK's `jdk.jfr.internal.consumer` reads it.

mod chunk;
mod types;

use std::collections::{BTreeMap, VecDeque};

pub use chunk::{Chunk, Metadata, Moment};
pub use types::{Field, Form, Type, TypeId, Types};

/// The first byte of a string.
pub const NULL_STRING: u8 = 0;
const UTF8_STRING: u8 = 3;
const UTF16_STRING: u8 = 4;

/// Seven bits in each byte, the lowest first. A ninth byte has the last eight.
pub fn put_number(out: &mut Vec<u8>, mut number: u64) {
    for _ in 0..8 {
        if number < 0x80 {
            break;
        }
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub fn put_text(out: &mut Vec<u8>, text: &str) {
    out.push(UTF8_STRING);
    put_number(out, text.len() as u64);
    out.extend_from_slice(text.as_bytes());
}

/// For a Java string, whose surrogates need not be paired.
pub fn put_utf16(out: &mut Vec<u8>, units: &[u16]) {
    out.push(UTF16_STRING);
    put_number(out, units.len() as u64);
    for &unit in units {
        put_number(out, unit.into());
    }
}

/// An event is its size, which counts its own bytes too, and then `body`.
pub fn put_event(out: &mut Vec<u8>, body: &[u8]) {
    let mut width = 1;
    while (body.len() + width) >> (7 * width) != 0 {
        width += 1;
    }
    put_number(out, (body.len() + width) as u64);
    out.extend_from_slice(body);
}

/// Encoded constants, by their types.
#[derive(Clone, Default)]
pub struct Pools(BTreeMap<TypeId, Pool>);

#[derive(Clone, Default)]
struct Pool {
    count: u64,
    entries: Vec<u8>,
}

impl Pools {
    pub fn add(&mut self, of: TypeId, id: u64, value: &[u8]) {
        let pool = self.0.entry(of).or_default();
        pool.count += 1;
        put_number(&mut pool.entries, id);
        pool.entries.extend_from_slice(value);
    }

    /// Adds all that `other` has of one type.
    fn add_from(&mut self, other: &Pools, of: TypeId) {
        if let Some(more) = other.0.get(&of) {
            let pool = self.0.entry(of).or_default();
            pool.count += more.count;
            pool.entries.extend_from_slice(&more.entries);
        }
    }

    pub fn size(&self) -> usize {
        self.0.values().map(|pool| pool.entries.len()).sum()
    }

    fn put(&self, out: &mut Vec<u8>) {
        put_number(out, self.0.len() as u64);
        for (of, pool) in &self.0 {
            put_number(out, of.0);
            put_number(out, pool.count);
            out.extend_from_slice(&pool.entries);
        }
    }
}

/// Events, and the constants that they were the first of their epoch to name.
#[derive(Default)]
pub struct Segment {
    /// Each holds whole events.
    pub blocks: VecDeque<Vec<u8>>,
    pub pools: Pools,
}

impl Segment {
    pub fn events_size(&self) -> usize {
        self.blocks.iter().map(Vec::len).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_takes_at_most_nine_bytes() {
        let encoded = |number| {
            let mut out = Vec::new();
            put_number(&mut out, number);
            out
        };
        assert_eq!(encoded(127), [0x7f]);
        assert_eq!(encoded(128), [0x80, 1]);
        assert_eq!(encoded(u64::MAX), [0xff; 9]);
    }

    #[test]
    fn the_size_of_an_event_counts_itself() {
        for (body, whole) in [(126, 127), (127, 129), (16_381, 16_383), (16_382, 16_385)] {
            let (mut out, mut size) = (Vec::new(), Vec::new());
            put_event(&mut out, &vec![0; body]);
            put_number(&mut size, whole as u64);
            assert!(out.len() == whole && out.starts_with(&size), "{body}");
        }
    }
}

//! Which parts of a range of memory are in use.

use std::collections::{BTreeMap, BTreeSet};

use crate::memory::{Address, Occupancy};

/// Hands out the smallest free piece that fits. It never touches the memory.
pub struct Extents {
    start: Address,
    end: Address,
    /// Nothing from here on is in use.
    top: Address,
    /// The size of each free piece below the top. No two touch.
    holes: BTreeMap<Address, usize>,
    by_size: BTreeSet<(usize, Address)>,
    used: usize,
}

impl Extents {
    pub fn new(start: Address, size: usize) -> Extents {
        let (holes, by_size) = Default::default();
        Extents { start, end: start + size, top: start, holes, by_size, used: 0 }
    }

    pub fn occupancy(&self) -> Occupancy {
        Occupancy { used: self.used, capacity: self.top - self.start, max: self.end - self.start }
    }

    /// The piece is as well aligned as all sizes are.
    pub fn take(&mut self, size: usize) -> Option<Address> {
        let at = match self.by_size.range((size, Address::NULL)..).next() {
            Some(&(room, at)) => {
                self.remove_hole(at);
                self.add_hole(at + size, room - size);
                at
            }
            None if size <= self.end - self.top => {
                self.top = self.top + size;
                self.top - size
            }
            None => return None,
        };
        self.used += size;
        Some(at)
    }

    pub fn give_back(&mut self, mut at: Address, size: usize) {
        if size == 0 {
            return;
        }
        self.used -= size;
        let end = at + size + self.remove_hole(at + size);
        if let Some((&before, &room)) = self.holes.range(..at).next_back()
            && before + room == at
        {
            self.remove_hole(before);
            at = before;
        }
        if end == self.top { self.top = at } else { self.add_hole(at, end - at) }
    }

    fn add_hole(&mut self, at: Address, size: usize) {
        if size > 0 {
            self.holes.insert(at, size);
            self.by_size.insert((size, at));
        }
    }

    /// Gives its size, or zero if there is none.
    fn remove_hole(&mut self, at: Address) -> usize {
        let Some(size) = self.holes.remove(&at) else { return 0 };
        self.by_size.remove(&(size, at));
        size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_neighbours_make_one_hole() {
        let mut extents = Extents::new(Address(4096), 400);
        let pieces = [100; 4].map(|size| extents.take(size).unwrap());
        assert_eq!(extents.take(1), None);
        for index in [0, 2] {
            extents.give_back(pieces[index], 100);
        }
        assert_eq!(extents.take(300), None);
        extents.give_back(pieces[1], 100);
        assert_eq!(extents.take(290), Some(pieces[0]));
        extents.give_back(pieces[3], 100);
        assert_eq!((extents.occupancy().used, extents.occupancy().capacity), (290, 290));
    }

    #[test]
    fn the_smallest_hole_that_fits_is_taken() {
        let mut extents = Extents::new(Address(4096), 400);
        let [large, _, small, _] = [200, 10, 50, 10].map(|size| extents.take(size).unwrap());
        extents.give_back(large, 200);
        extents.give_back(small, 50);
        assert_eq!([40, 40].map(|size| extents.take(size)), [Some(small), Some(large)]);
    }
}

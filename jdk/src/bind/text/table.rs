//! A hash table of weak entries in which no step takes longer as it grows.
//!
//! It has shards of a few thousand entries, and gains or loses one at a time (linear hashing; Litwin, 1980). Dead entries are
//! swept a shard at a time, in turn, so that a round ends before the table has doubled.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The mean size at which a shard is added. Sweeping or rehashing twice as many takes about a tenth of a millisecond.
const SHARD: usize = 2048;

/// Each entry has the number of its addition, and they are in that order.
type Shard<T> = FxHashMap<u64, SmallVec<[(u64, T); 1]>>;

pub struct Table<T> {
    /// Never empty.
    shards: Vec<Shard<T>>,
    /// The hashes in all shards.
    len: usize,
    additions: u64,
    next_to_sweep: usize,
    /// The additions since the last sweep.
    unswept: usize,
}

impl<T> Default for Table<T> {
    fn default() -> Table<T> {
        Table { shards: vec![Shard::default()], len: 0, additions: 0, next_to_sweep: 0, unswept: 0 }
    }
}

/// The shard of a hash, among so many. One more shard takes its hashes from just one other.
fn index(hash: u64, shards: usize) -> usize {
    let all = shards.next_power_of_two();
    let index = hash as usize & (all - 1);
    if index < shards { index } else { index - all / 2 }
}

impl<T> Table<T> {
    /// The entries with this hash and a greater number, each with its own. The numbers rise from one on.
    pub fn after(&self, hash: u64, number: u64) -> impl Iterator<Item = (u64, &T)> {
        let entries =
            self.shards[index(hash, self.shards.len())].get(&hash).map_or(&[][..], |entries| entries);
        entries[entries.partition_point(|entry| entry.0 <= number)..].iter().map(|entry| (entry.0, &entry.1))
    }

    pub fn add(&mut self, hash: u64, entry: T, is_dead: impl Fn(&T) -> bool) {
        let shard = index(hash, self.shards.len());
        let entries = self.shards[shard].entry(hash).or_default();
        self.len += usize::from(entries.is_empty());
        self.additions += 1;
        entries.retain(|entry| !is_dead(&entry.1));
        entries.push((self.additions, entry));

        self.unswept += 1;
        if 2 * self.unswept >= self.shards[self.next_to_sweep].len().max(SHARD / 2) {
            self.sweep_one(is_dead);
        } else if self.len > SHARD * self.shards.len() {
            self.split();
        } else if self.shards.len() > 1 && self.len < SHARD / 4 * self.shards.len() {
            self.merge();
        }
    }

    fn sweep_one(&mut self, is_dead: impl Fn(&T) -> bool) {
        let shard = &mut self.shards[self.next_to_sweep];
        self.len -= shard.len();
        shard.retain(|_, entries| {
            entries.retain(|entry| !is_dead(&entry.1));
            !entries.is_empty()
        });
        self.len += shard.len();
        shard.shrink_to(2 * shard.len());
        self.next_to_sweep = (self.next_to_sweep + 1) % self.shards.len();
        self.unswept = 0;
    }

    fn split(&mut self) {
        let new = self.shards.len();
        let parent = &mut self.shards[index(new as u64, new)];
        let moved = parent.extract_if(|&hash, _| index(hash, new + 1) == new).collect();
        parent.shrink_to_fit();
        self.shards.push(moved);
    }

    fn merge(&mut self) {
        let last = self.shards.pop().expect("there are several");
        let count = self.shards.len();
        self.shards[index(count as u64, count)].extend(last);
        self.next_to_sweep %= count;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    fn hash(entry: u64) -> u64 {
        entry.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26)
    }

    #[test]
    fn it_grows_and_shrinks_in_short_steps_and_loses_no_live_entry() {
        const PEAK: u64 = 40 * SHARD as u64;
        let mut table = Table::default();
        let has = |table: &Table<u64>, entry| table.after(hash(entry), 0).any(|found| *found.1 == entry);
        let add = |table: &mut Table<u64>, entry, is_dead: &dyn Fn(u64) -> bool| {
            let asked = Cell::new(0);
            table.add(hash(entry), entry, |&entry| {
                asked.update(|asked| asked + 1);
                is_dead(entry)
            });
            assert!(asked.get() < 4 * SHARD && table.shards.iter().all(|shard| shard.len() < 4 * SHARD));
        };
        (0..PEAK).for_each(|entry| add(&mut table, entry, &|_| false));
        assert!((0..PEAK).all(|entry| has(&table, entry)));

        let is_dead = |entry: u64| !entry.is_multiple_of(100);
        (PEAK..3 * PEAK).for_each(|entry| add(&mut table, entry, &is_dead));
        assert!((0..3 * PEAK).all(|entry| is_dead(entry) || has(&table, entry)));
        assert_eq!(table.len, table.shards.iter().map(Shard::len).sum::<usize>());
        assert!(table.len < PEAK as usize / 10 && table.shards.len() < 16, "{} are left", table.len);
    }

    #[test]
    fn a_search_can_go_on_after_entries_have_come_and_gone() {
        let mut table = Table::default();
        "abc".chars().for_each(|entry| table.add(7, entry, |_| false));
        let (seen, _) = table.after(7, 0).nth(1).unwrap();
        table.add(7, 'd', |&entry| entry == 'a');
        assert_eq!(table.after(7, seen).map(|entry| entry.1).collect::<String>(), "cd");
    }
}

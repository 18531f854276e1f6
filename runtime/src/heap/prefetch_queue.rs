//! A short queue between prefetching an object and reading it, so that cache misses overlap.

/// About as many misses as a core can have outstanding.
const LENGTH: usize = 16;

#[derive(Default)]
pub struct PrefetchQueue<T> {
    items: [T; LENGTH],
    taken: usize,
    added: usize,
}

impl<T: Copy> PrefetchQueue<T> {
    /// Gives the oldest item if the queue was full.
    #[inline(always)]
    pub fn push(&mut self, item: T) -> Option<T> {
        let oldest = if self.added - self.taken == LENGTH { self.pop() } else { None };
        self.items[self.added % LENGTH] = item;
        self.added += 1;
        oldest
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        if self.taken == self.added {
            return None;
        }
        self.taken += 1;
        Some(self.items[(self.taken - 1) % LENGTH])
    }
}

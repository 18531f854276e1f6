//! The steps that pin arrays, in each of the spaces.

use bromo_runtime::heap::Goal;
use bromo_runtime::memory::KB;

use super::graph::Kind;
use super::{Model, NEW, NULL, Situation};

impl Model {
    pub(super) fn pin(&mut self, root: usize) {
        if let (array, Some(id)) = self.root(root)
            && let Kind::Bytes(_) = self.graph[id].kind
        {
            self.roots.pinned.push(array);
            self.graph.pinned.push(id);
            self.unpinned_places.remove(&id);
            self.note(Situation::Pinned(self.heap.phase()), true);
        }
    }

    /// Takes back one pin and leaves its array in `root`, or takes back all.
    pub(super) fn unpin(&mut self, choice: usize, root: usize) {
        let count = self.graph.pinned.len();
        for _ in 0..if choice < 96 { count } else { count.min(1) } {
            let index = choice % self.graph.pinned.len();
            let (array, id) = (self.roots.pinned.remove(index), self.graph.pinned.remove(index));
            self.unpinned_places.insert(id, array);
            self.set_root(root, (array, Some(id)));
        }
    }

    /// Pins an array once it has come through so many young collections. A link in `root` refers to it.
    pub(super) fn pin_new(&mut self, root: usize, kind: Kind, collections: usize) {
        if !self.push(root, |model| model.allocate(kind)) {
            return;
        }
        for _ in 0..collections {
            self.collect(&[Goal::Young]);
        }
        self.pin(NEW);
        if collections == 0 && kind.size() < 16 * KB {
            self.collect(&[Goal::Young]);
            self.note(Situation::YoungArrayPinned, true);
        }
    }

    /// Pins an old array, before which a list then dies. What is promoted later goes before it and behind it.
    pub(super) fn pin_behind_garbage(&mut self, root: usize, kind: Kind) {
        self.grow(root, 12, |model, index| model.allocate(Kind::Bytes(index * KB)));
        self.collect(&[Goal::Full]);
        if self.allocate(kind) {
            self.collect(&[Goal::Full]);
            self.pin(NEW);
            self.set_root(root, NULL);
            self.collect(&[Goal::Full]);
        }
    }

    /// Leaves no long stretch of eden's addresses free.
    pub(super) fn pin_all_of_eden(&mut self) {
        for _ in 0..400 {
            if self.heap.pools()[0].capacity == 0 {
                self.note(Situation::EdenPinned, self.left_by_collection < self.max / 2);
                return;
            }
            if !self.allocate(Kind::Bytes(8)) {
                return;
            }
            self.pin(NEW);
            self.allocate(Kind::Bytes(15 * KB));
        }
    }
}

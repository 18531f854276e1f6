//! The steps that change and load handles, the roots of classes, and those of sleeping threads.

use bromo_runtime::object::RawRef;

use super::graph::SLEEPERS;
use super::roots::Sleeper;
use super::{Model, Situation};

/// With more, the oldest are dropped.
const MOST_HANDLES: usize = 24;

impl Model {
    pub(super) fn add_strong_handle(&mut self, root: usize) {
        let (object, Some(id)) = self.root(root) else { return };
        // SAFETY: a root is current.
        self.roots.strong_handles.push(unsafe { self.heap.handles().strong.add(object) });
        self.graph.strong_handles.push(id);
        self.note(Situation::HandleChanged(self.heap.phase()), true);
    }

    /// Leaves its object in the root.
    pub(super) fn drop_strong_handle(&mut self, choice: usize, root: usize) {
        let Some(index) = choice.checked_rem(self.graph.strong_handles.len()) else { return };
        let (cell, id) = (self.roots.strong_handles.remove(index), self.graph.strong_handles.remove(index));
        let table = &self.heap.handles().strong;
        // SAFETY: the cell is in use, and is forgotten now.
        let object = unsafe { (table.get(cell), table.remove(cell)).0 };
        self.set_root(root, (object, Some(id)));
        self.note(Situation::HandleChanged(self.heap.phase()), true);
    }

    pub(super) fn add_weak_handle(&mut self, root: usize) {
        let ((object, id), table) = (self.root(root), &self.heap.handles().weak);
        // SAFETY: a root is current, and the cell that is removed is forgotten.
        unsafe {
            if self.graph.weak_handles.len() == MOST_HANDLES {
                table.remove(self.roots.weak_handles.remove(0));
                self.graph.weak_handles.remove(0);
            }
            self.roots.weak_handles.push(table.add(object));
        }
        self.graph.weak_handles.push(id);
        self.note(Situation::HandleChanged(self.heap.phase()), true);
    }

    /// Loads a weak handle into the root. One that has been cleared may get the root's object instead.
    pub(super) fn load_weak_handle(&mut self, choice: usize, root: usize, may_set: bool) {
        // Those whose objects the cycle has not marked are the hardest.
        let (cells, tables) = (&self.roots.weak_handles, self.heap.tables());
        // SAFETY: the cells are in use, and a cycle is under way.
        let is_white = |index: &usize| unsafe { tables.is_white(cells[*index].read()) };
        let order = (choice..choice + cells.len()).map(|index| index % cells.len());
        let white = order.clone().find(|index| !self.heap.phase().is_between_cycles() && is_white(index));
        let Some(index) = white.or(order.clone().next()) else { return };
        let (cell, (value, id), table) = (cells[index], self.root(root), &self.heap.handles().weak);
        // SAFETY: the cell is in use, and a root is current.
        let (is_filtered, object) = unsafe {
            let is_filtered = table.get(cell) != cell.read::<RawRef>();
            (is_filtered, if may_set { table.get_or_set(cell, value) } else { table.get(cell) })
        };
        let expected = &mut self.graph.weak_handles[index];
        *expected = expected.or(id.filter(|_| may_set));
        self.keep(root, (object, self.graph.weak_handles[index]));
        self.note(Situation::HandleFiltered, is_filtered);
    }

    pub(super) fn define_classes(&mut self, loader: usize, held: usize) {
        let table = &self.heap.handles().owned;
        for (cell, root) in self.roots.of_classes.iter_mut().zip([loader, held]) {
            // SAFETY: the cell is in use and is forgotten now, and a root is current.
            unsafe {
                table.remove(*cell);
                *cell = table.add(self.roots.strong[root]);
            }
        }
        self.graph.class_roots = [loader, held].map(|root| self.graph.roots[root]);
        self.roots.is_loader_traced = false;
    }

    pub(super) fn load_loader(&mut self, root: usize) {
        // SAFETY: the cell is in use.
        let loader = unsafe { self.heap.handles().owned.get(self.roots.of_classes[0]) };
        self.keep(root, (loader, self.graph.class_roots[0]));
    }

    /// A thread runs for a moment, and swaps what it holds for the root's object.
    pub(super) fn wake(&mut self, choice: usize, root: usize) {
        let (index, (object, id)) = (choice % SLEEPERS, self.root(root));
        let held =
            std::mem::replace(&mut self.roots.sleepers[index], Sleeper { root: object, settled_in: None });
        let held_id = std::mem::replace(&mut self.graph.sleepers[index], id);
        self.set_root(root, (held.root, held_id));
    }
}

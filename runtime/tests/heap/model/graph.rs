//! The plain graph that says what the heap should hold. It knows no address.

use std::collections::BTreeMap;

use bromo_runtime::object::Strength;

pub const ROOTS: usize = 10;
pub const SLEEPERS: usize = 4;

/// An index into [`Graph::nodes`].
pub type Id = u32;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Instance,
    Reference(Strength),
    /// With so many elements.
    Array(usize),
    Bytes(usize),
    /// With so many static references.
    Mirror(usize),
}

pub struct Node {
    pub kind: Kind,
    pub size: usize,
    /// By offset.
    pub edges: BTreeMap<usize, Id>,
    pub referent: Option<Id>,
    /// It is a soft reference that has not been used for too long, and so holds no more than a weak one.
    pub is_stale: bool,
    /// It was stale at some time of this cycle, which may have discovered it then.
    pub was_stale: bool,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub roots: [Option<Id>; ROOTS],
    pub pinned: Vec<Id>,
    pub sleepers: [Option<Id>; SLEEPERS],
    pub strong_handles: Vec<Id>,
    pub weak_handles: Vec<Option<Id>>,
    pub weak_root: Option<Id>,
    /// A class loader, and an object that its classes hold for as long as it lives.
    pub class_roots: [Option<Id>; 2],
}

#[derive(Clone)]
pub struct Set(Vec<bool>);

impl Set {
    /// An object that is newer than the set counts as one of it.
    pub fn contains(&self, id: Id) -> bool {
        self.0.get(id as usize).is_none_or(|&is_in| is_in)
    }

    pub fn add_all(&mut self, other: &Set) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }

    pub fn keep_only(&mut self, other: &Set) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own &= other);
    }

    pub fn iter(&self) -> impl Iterator<Item = Id> {
        (0..self.0.len() as Id).filter(|&id| self.contains(id))
    }
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }
}

impl std::ops::IndexMut<Id> for Graph {
    fn index_mut(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id as usize]
    }
}

impl Graph {
    /// What the strong roots and `more` lead to, over edges and over the referents of these strengths.
    pub fn reachable(&self, more: &[Id], strengths: &[Strength]) -> Set {
        let mut set = vec![false; self.nodes.len()];
        let roots = self.roots.iter().chain(&self.sleepers).flatten();
        let mut work =
            Vec::from_iter(roots.chain(&self.pinned).chain(&self.strong_handles).chain(more).copied());
        while let Some(id) = work.pop() {
            if std::mem::replace(&mut set[id as usize], true) {
                continue;
            }
            work.extend(self[id].edges.values());
            if matches!(self[id].kind, Kind::Reference(strength) if strengths.contains(&strength))
                && !self[id].is_stale
            {
                work.extend(self[id].referent);
            }
            if self.class_roots[0] == Some(id) {
                work.extend(self.class_roots[1]);
            }
        }
        Set(set)
    }

    pub fn set_edge(&mut self, holder: Id, offset: usize, target: Option<Id>) {
        match target {
            Some(target) => self[holder].edges.insert(offset, target),
            None => self[holder].edges.remove(&offset),
        };
    }

    /// How many objects the set has, and their bytes.
    pub fn measure(&self, set: &Set) -> (usize, usize) {
        let ids = (0..self.nodes.len() as Id).filter(|&id| set.contains(id));
        ids.fold((0, 0), |(count, bytes), id| (count + 1, bytes + self[id].size))
    }
}

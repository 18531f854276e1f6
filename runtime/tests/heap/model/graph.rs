//! The plain graph that says what the heap should hold. It knows no address.

use std::collections::BTreeMap;

use bromo_runtime::object::Strength;

pub const ROOTS: usize = 8;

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
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub roots: [Option<Id>; ROOTS],
    pub pinned: Vec<Id>,
    pub weak_root: Option<Id>,
    /// A class loader, and an object that its classes hold for as long as it lives.
    pub class_roots: [Option<Id>; 2],
}

pub struct Set(Vec<bool>);

impl Set {
    pub fn contains(&self, id: Id) -> bool {
        self.0[id as usize]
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
        let mut work = Vec::from_iter(self.roots.iter().flatten().chain(&self.pinned).chain(more).copied());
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

    pub fn size_of(&self, set: &Set) -> usize {
        set.iter().map(|id| self[id].size).sum()
    }
}

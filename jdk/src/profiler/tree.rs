//! The tree of stacks.

use rustc_hash::FxHashMap;

use super::model::{FrameId, Node, NodeId};

/// It bounds the memory of a long profile, and the size of its page.
pub const MAX_NODES: usize = 500_000;

/// A frame and its tier.
pub type Step = (FrameId, Option<u8>);

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    children: FxHashMap<(Option<NodeId>, Step), NodeId>,
    /// The weight of the stacks that were cut short for want of room.
    pub cut: u64,
}

impl Tree {
    pub fn is_full(&self) -> bool {
        self.nodes.len() >= MAX_NODES
    }

    /// The oldest frame comes first. In a full tree, `rest` stands for the part of a stack that is new.
    pub fn add(&mut self, stack: &[Step], weight: u64, rest: FrameId) {
        let mut at = None;
        for &step in stack {
            if self.is_full() && !self.children.contains_key(&(at, step)) {
                at = Some(self.child(at, (rest, None)));
                self.cut += weight;
                break;
            }
            at = Some(self.child(at, step));
        }
        if let Some(NodeId(index)) = at {
            self.nodes[index as usize].3 += weight;
        }
    }

    fn child(&mut self, parent: Option<NodeId>, step: Step) -> NodeId {
        *self.children.entry((parent, step)).or_insert_with(|| {
            self.nodes.push(Node(parent, step.0, step.1, 0));
            NodeId(self.nodes.len() as u32 - 1)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_tree_stays_bounded_and_loses_no_weight() {
        let (mut tree, step) = (Tree::default(), |number| (FrameId(number), None));
        for number in 0..MAX_NODES as u32 + 1000 {
            tree.add(&[step(0), step(number + 2)], 3, FrameId(1));
        }
        let total: u64 = tree.nodes.iter().map(|node| node.3).sum();
        assert_eq!(
            (tree.nodes.len(), total, tree.cut),
            (MAX_NODES + 1, 3 * (MAX_NODES as u64 + 1000), 3 * 1001)
        );
    }
}

//! The natural loops of a graph.
//!
//! A loop is its header and every block that reaches the back edge without passing the header. That finds all cycles,
//! because the builder gives each loop one entry and one back edge, and the verifier holds the passes to that.

use smallvec::SmallVec;

use crate::opt::bits::BitSet;
use crate::opt::ir::{BlockId, Graph, Value};
use crate::opt::op::Effect;

pub struct Loop {
    pub header: BlockId,
    /// The block that ends with the back edge.
    pub latch: BlockId,
    /// Ascending, with those of inner loops.
    pub blocks: Vec<BlockId>,
    members: BitSet,
    /// What its nodes may change, each once.
    pub effects: SmallVec<[Effect; 4]>,
    pub is_innermost: bool,
}

impl Loop {
    fn headed_by(graph: &Graph, header: BlockId) -> Loop {
        let latch = graph[header].predecessors[1];
        let mut members = BitSet::new(graph.blocks.len());
        members.insert(header.index());
        let mut work = vec![latch];
        while let Some(block) = work.pop() {
            if members.insert(block.index()) {
                work.extend(&graph[block].predecessors);
            }
        }
        let blocks: Vec<BlockId> = members.iter().map(|block| BlockId(block as u32)).collect();
        let mut effects = SmallVec::new();
        for &node in blocks.iter().flat_map(|&block| &graph[block].nodes) {
            let effect = graph[node].op.effect();
            if effect != Effect::Nothing && !effects.contains(&effect) {
                effects.push(effect);
            }
        }
        Loop { header, latch, blocks, members, effects, is_innermost: true }
    }

    pub fn contains(&self, block: BlockId) -> bool {
        self.members.has(block.index())
    }

    pub fn defines(&self, graph: &Graph, value: Value) -> bool {
        graph[value].block.is_some_and(|block| self.contains(block))
    }

    pub fn nodes<'g>(&'g self, graph: &'g Graph) -> impl Iterator<Item = Value> + Clone {
        self.blocks.iter().flat_map(|&block| &graph[block].nodes).copied()
    }

    /// Where a phi stands among those of the header.
    pub fn position_of(&self, graph: &Graph, phi: Value) -> usize {
        graph[self.header].phis.iter().position(|&other| other == phi).expect("the phi is the loop's")
    }

    /// The block from which it is entered.
    pub fn preheader(&self, graph: &Graph) -> BlockId {
        graph[self.header].predecessors[0]
    }

    /// How many edges lead out of it.
    pub fn exits(&self, graph: &Graph) -> usize {
        let successors = self.blocks.iter().flat_map(|&block| &graph[block].successors);
        successors.filter(|&&to| !self.contains(to)).count()
    }

    /// How often the header runs for each entry, by the profile.
    pub fn trip_count(&self, graph: &Graph) -> f32 {
        graph[self.header].frequency / graph[self.preheader(graph)].frequency.max(f32::MIN_POSITIVE)
    }
}

pub struct Loops {
    /// By ascending header, so that each comes after those around it.
    pub all: Vec<Loop>,
    /// For each block, an index into `all`.
    innermost: Vec<Option<u32>>,
}

impl Loops {
    pub fn of(graph: &Graph) -> Loops {
        let mut loops = Loops { all: Vec::new(), innermost: vec![None; graph.blocks.len()] };
        for header in graph.block_ids().filter(|&block| graph.is_header(block)) {
            let lp = Loop::headed_by(graph, header);
            if let Some(outer) = loops.innermost[header.index()] {
                loops.all[outer as usize].is_innermost = false;
            }
            for block in &lp.blocks {
                loops.innermost[block.index()] = Some(loops.all.len() as u32);
            }
            loops.all.push(lp);
        }
        loops
    }

    /// The innermost one.
    pub fn around(&self, block: BlockId) -> Option<&Loop> {
        Some(&self.all[self.innermost[block.index()]? as usize])
    }

    pub fn headed_by(&self, block: BlockId) -> Option<&Loop> {
        self.around(block).filter(|lp| lp.header == block)
    }
}

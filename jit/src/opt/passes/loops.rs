//! The loops of a graph.

use smallvec::SmallVec;

use crate::opt::bits::Bits;
use crate::opt::ir::{BlockId, Graph, Value};
use crate::opt::op::Effect;

pub struct Loop {
    pub header: BlockId,
    pub latch: BlockId,
    /// Ascending, with those of inner loops.
    pub blocks: Vec<BlockId>,
    members: Bits,
    pub effects: SmallVec<[Effect; 4]>,
    pub is_innermost: bool,
}

impl Loop {
    pub fn contains(&self, block: BlockId) -> bool {
        self.members.has(block.index())
    }

    pub fn defines(&self, graph: &Graph, value: Value) -> bool {
        graph[value].block.is_some_and(|block| self.contains(block))
    }

    pub fn nodes<'g>(&'g self, graph: &'g Graph) -> impl Iterator<Item = Value> + Clone {
        self.blocks.iter().flat_map(|&block| &graph[block].nodes).copied()
    }

    /// How many edges lead out of it.
    pub fn exits(&self, graph: &Graph) -> usize {
        self.blocks
            .iter()
            .flat_map(|&block| &graph[block].successors)
            .filter(|&&to| !self.contains(to))
            .count()
    }

    /// How often the header runs for each entry.
    pub fn turns(&self, graph: &Graph) -> f32 {
        graph[self.header].frequency
            / graph[graph[self.header].predecessors[0]].frequency.max(f32::MIN_POSITIVE)
    }
}

pub struct Loops {
    /// By ascending header, so that each comes after those around it.
    pub all: Vec<Loop>,
    innermost: Vec<Option<u32>>,
}

impl Loops {
    pub fn of(graph: &Graph) -> Loops {
        let mut loops = Loops { all: Vec::new(), innermost: vec![None; graph.blocks.len()] };
        for header in graph.block_ids().filter(|&block| graph.is_header(block)) {
            let (latch, mut members) = (graph[header].predecessors[1], Bits::new(graph.blocks.len()));
            members.insert(header.index());
            let mut work = vec![latch];
            while let Some(block) = work.pop() {
                if members.insert(block.index()) {
                    work.extend(&graph[block].predecessors);
                }
            }
            if let Some(outer) = loops.innermost[header.index()] {
                loops.all[outer as usize].is_innermost = false;
            }
            members.iter().for_each(|block| loops.innermost[block] = Some(loops.all.len() as u32));
            let blocks: Vec<BlockId> = members.iter().map(|block| BlockId(block as u32)).collect();
            let mut effects = SmallVec::new();
            for effect in
                blocks.iter().flat_map(|&block| &graph[block].nodes).map(|&node| graph[node].op.effect())
            {
                if effect != Effect::Nothing && !effects.contains(&effect) {
                    effects.push(effect);
                }
            }
            loops.all.push(Loop { header, latch, blocks, members, effects, is_innermost: true });
        }
        loops
    }

    /// The innermost one.
    pub fn around(&self, block: BlockId) -> Option<&Loop> {
        Some(&self.all[self.innermost[block.index()]? as usize])
    }

    pub fn headed_by(&self, block: BlockId) -> Option<&Loop> {
        self.around(block).filter(|its| its.header == block)
    }
}

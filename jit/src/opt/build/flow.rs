//! A method's basic blocks and loops, in the order in which they are translated.
//!
//! A depth-first search gives the blocks in reverse postorder. An edge to an earlier block is a back edge, and its loop is
//! the blocks that reach it from the header. If one of those was not found by way of the header, the loop has a second
//! entry: it is irreducible, or on-stack replacement begins inside it.
//!
//! The graph allows a loop only one entry. So the search is then made again over copies of the blocks, one for each set of
//! enclosing loops that control has entered by their headers. That peels off the rest of the iteration in which a loop was
//! entered in its middle. The result is checked once more, and given up if it has grown too much.

use bromo_runtime::code::{Code, InsnIndex, Op};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::slots::{slot_count, written};
use crate::code::profile::Profile;
use crate::code::sites::Trap;
use crate::code::unit::Traps;
use crate::opt::bits::BitSet;

/// Where an instruction goes on if it does not throw. A jump's target comes first.
pub fn successors(code: &Code, index: InsnIndex) -> SmallVec<[InsnIndex; 2]> {
    let (op, bc) = (code.insn(index).op(), code.insn(index).bc());
    match op {
        Op::Goto => smallvec![index.jump(bc.c())],
        _ if op.is_jump() => smallvec![index.jump(bc.c()), index.next()],
        Op::Switch => {
            let table = code.switch(bc);
            let mut targets: SmallVec<[InsnIndex; 2]> =
                table.targets.iter().copied().filter(|&to| to != table.default).collect();
            targets.sort_unstable();
            targets.dedup();
            targets.push(table.default);
            targets
        }
        _ if op.falls_through() => smallvec![index.next()],
        _ => smallvec![],
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BasicBlockId(pub usize);

/// A basic block. A call ends one.
pub struct BasicBlock {
    pub first: InsnIndex,
    pub last: InsnIndex,
    /// With the handlers of a call, a throw or an instruction that has thrown, but for those that would close a loop.
    successors: SmallVec<[(InsnIndex, BasicBlockId); 2]>,
    /// Its descendants in the search tree are the blocks from itself up to this one.
    beyond: BasicBlockId,
    /// The header of the innermost loop around it, which may be itself.
    within: Option<BasicBlockId>,
    /// The loop whose header it is.
    pub heads: Option<Loop>,
}

pub struct Loop {
    blocks: BitSet,
    /// The slots that it writes.
    pub assigned: BitSet,
    /// How often the header runs for each entry.
    pub trip_count: f32,
}

/// Each block comes after those that lead to it, but for jumps back to a header.
pub struct Flow {
    pub blocks: Vec<BasicBlock>,
    /// How many instructions the profile has seen run.
    pub live_size: usize,
}

/// Peeling may add so many blocks for each that there is, and so many in any case. Nested loops could double them at
/// each level.
const MAX_COPIES_PER_BLOCK: usize = 3;
const MAX_EXTRA_COPIES: usize = 64;
/// For a loop that has no profile.
const DEFAULT_TRIP_COUNT: f32 = 4.0;

/// A block, and a bit for each loop around it, outermost first, that control has entered by its header.
type BlockCopy = (InsnIndex, u64);

/// The headers of the loops around each block, outermost first.
#[derive(Default)]
struct Nest(FxHashMap<InsnIndex, SmallVec<[InsnIndex; 4]>>);

impl Nest {
    /// The copy of `to` that an edge from this copy leads to.
    fn step(&self, (from, entered): BlockCopy, to: InsnIndex) -> BlockCopy {
        let headers = |block| self.0.get(&block).map_or(&[][..], |headers| headers);
        let is_entered = |&(depth, header): &(usize, &InsnIndex)| {
            *header == to || headers(from).get(depth) == Some(header) && entered >> depth & 1 != 0
        };
        let loops = headers(to).iter().take(u64::BITS as usize).enumerate();
        (to, loops.filter(is_entered).map(|(depth, _)| 1 << depth).sum())
    }
}

fn last_of_block(code: &Code, mut index: InsnIndex) -> InsnIndex {
    loop {
        let op = code.insn(index).op();
        if op.is_jump() || op.is_call() || !op.falls_through() || code.origin(index.next()).is_label {
            return index;
        }
        index = index.next();
    }
}

impl Flow {
    /// `None` if it takes too many copies to give each loop one entry.
    pub fn of(code: &Code, profile: Option<&Profile>, traps: &Traps, entry: InsnIndex) -> Option<Flow> {
        let mut plain = Flow::search(code, traps, InsnIndex::ENTER, &Nest::default(), usize::MAX)?;
        let is_reducible = plain.find_loops(code);
        if let Some(profile) = profile {
            plain.weigh(code, profile);
        }
        if is_reducible && entry == InsnIndex::ENTER {
            return Some(plain);
        }
        let mut nest = Nest::default();
        let mut trip_counts = FxHashMap::default();
        for (header, lp) in plain.blocks.iter().filter_map(|block| Some((block.first, block.heads.as_ref()?)))
        {
            trip_counts.insert(header, lp.trip_count);
            for member in lp.blocks.iter() {
                nest.0.entry(plain.blocks[member].first).or_default().push(header);
            }
        }
        let max_blocks = (1 + MAX_COPIES_PER_BLOCK) * plain.blocks.len() + MAX_EXTRA_COPIES;
        let mut flow = Flow::search(code, traps, entry, &nest, max_blocks)?;
        if !flow.find_loops(code) {
            return None;
        }
        for block in &mut flow.blocks {
            if let Some(lp) = &mut block.heads
                && let Some(&trip_count) = trip_counts.get(&block.first)
            {
                lp.trip_count = trip_count;
            }
        }
        Some(Flow { live_size: plain.live_size, ..flow })
    }

    fn search(code: &Code, traps: &Traps, entry: InsnIndex, nest: &Nest, max_blocks: usize) -> Option<Flow> {
        struct Visit {
            copy: BlockCopy,
            last: InsnIndex,
            /// Each with whether it is a handler.
            unseen: SmallVec<[(InsnIndex, bool); 2]>,
            edges: SmallVec<[BlockCopy; 2]>,
            /// How many visits were over when it began.
            earlier: usize,
        }
        let begin = |copy: BlockCopy, earlier: usize| {
            let last = last_of_block(code, copy.0);
            let can_throw = code.insn(last).op().is_call() || code.insn(last).op() == Op::Throw;
            let have_thrown = traps.of(Trap::Rare).filter(|index| (copy.0..=last).contains(index));
            let throwing = have_thrown.chain(can_throw.then_some(last));
            let handlers =
                throwing.flat_map(|index| code.handlers_at(index)).map(|handler| (handler.target, true));
            let unseen =
                successors(code, last).into_iter().rev().map(|to| (to, false)).chain(handlers).collect();
            Visit { copy, last, unseen, edges: SmallVec::new(), earlier }
        };
        // A depth-first search. What is still on its stack has no number.
        let entry = nest.step((entry, 0), entry);
        let mut numbers = FxHashMap::<BlockCopy, Option<usize>>::from_iter([(entry, None)]);
        let mut stack = vec![begin(entry, 0)];
        let mut done = Vec::new();
        while let Some(visit) = stack.last_mut() {
            let Some((to, is_handler)) = visit.unseen.pop() else {
                numbers.insert(visit.copy, Some(done.len()));
                done.extend(stack.pop());
                continue;
            };
            let to = nest.step(visit.copy, to);
            let found = numbers.get(&to).copied();
            let is_back_edge = found == Some(None);
            if !(is_handler && is_back_edge) {
                visit.edges.push(to);
            }
            if found.is_none() {
                numbers.insert(to, None);
                if numbers.len() > max_blocks {
                    return None;
                }
                stack.push(begin(to, done.len()));
            }
        }
        let id = |copy: &BlockCopy| BasicBlockId(done.len() - 1 - numbers[copy].expect("the search is over"));
        let blocks = done.iter().rev().map(|visit| {
            let successors = visit.edges.iter().map(|to| (to.0, id(to))).collect();
            let beyond = BasicBlockId(done.len() - visit.earlier);
            BasicBlock {
                first: visit.copy.0,
                last: visit.last,
                successors,
                beyond,
                within: None,
                heads: None,
            }
        });
        Some(Flow { blocks: blocks.collect(), live_size: code.insns().len() })
    }

    /// Says whether each is entered only by its header.
    fn find_loops(&mut self, code: &Code) -> bool {
        let mut is_reducible = true;
        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); self.blocks.len()];
        for (from, block) in self.blocks.iter().enumerate() {
            for &(_, to) in &block.successors {
                predecessors[to.0].push(from);
            }
        }
        for header in 0..self.blocks.len() {
            let mut work: Vec<usize> =
                predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            if work.is_empty() {
                continue;
            }
            let mut blocks = BitSet::new(self.blocks.len());
            let mut assigned = BitSet::new(slot_count(code));
            blocks.insert(header);
            while let Some(member) = work.pop() {
                if !(header..self.blocks[header].beyond.0).contains(&member) {
                    is_reducible = false;
                } else if blocks.insert(member) {
                    work.extend(&predecessors[member]);
                }
            }
            for member in blocks.iter() {
                let block = &mut self.blocks[member];
                block.within = Some(BasicBlockId(header));
                let slots = (block.first.0..=block.last.0).flat_map(|index| written(code, InsnIndex(index)));
                for number in slots {
                    assigned.insert(number);
                }
            }
            // A handler finds its exception there.
            assigned.insert(code.first_operand().number(code.arguments()) as usize);
            self.blocks[header].heads = Some(Loop { blocks, assigned, trip_count: DEFAULT_TRIP_COUNT });
        }
        is_reducible
    }

    /// Works out the trip counts and the size of what has run, from the counts of branches.
    fn weigh(&mut self, code: &Code, profile: &Profile) {
        let mut back = vec![0.0; self.blocks.len()];
        // The second round has the counts of the jumps back.
        for _ in 0..2 {
            let mut forward = vec![0.0f32; self.blocks.len()];
            let previous = std::mem::replace(&mut back, forward.clone());
            forward[0] = profile.counter(InsnIndex::ENTER).count.get().max(1) as f32;
            self.live_size = 0;
            for (from, block) in self.blocks.iter_mut().enumerate() {
                let count = forward[from] + previous[from];
                let op = code.insn(block.last).op();
                if let Some(lp) = &mut block.heads {
                    lp.trip_count = (count / forward[from].max(1.0)).max(1.0);
                }
                if count > 0.0 {
                    self.live_size += (block.last.0 - block.first.0) as usize + 1;
                }
                for (side, to) in successors(code, block.last).into_iter().enumerate() {
                    let count = match op {
                        Op::Switch => profile.arrivals(to).map_or(0, |cell| cell.get()) as f32,
                        _ if op.is_jump() && op != Op::Goto => profile.branch(block.last)[side].get() as f32,
                        _ => count,
                    };
                    let to = block.successor(to).expect("only handlers are left out").0;
                    if to > from {
                        forward[to] += count;
                    } else {
                        back[to] += count;
                    }
                }
            }
        }
    }

    pub fn leaves_loop(&self, from: BasicBlockId, to: InsnIndex) -> bool {
        let block = &self.blocks[from.0];
        let around = block.within.and_then(|header| self.blocks[header.0].heads.as_ref());
        around.zip(block.successor(to)).is_some_and(|(around, to)| !around.blocks.has(to.0))
    }

    pub fn has_loops(&self) -> bool {
        self.blocks.iter().any(|block| block.heads.is_some())
    }
}

impl BasicBlock {
    pub fn successor(&self, first: InsnIndex) -> Option<BasicBlockId> {
        self.successors.iter().find(|(index, _)| *index == first).map(|&(_, id)| id)
    }
}

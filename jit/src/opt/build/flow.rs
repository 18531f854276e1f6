//! A method's basic blocks and loops, in the order in which they are translated.

use bromo_runtime::code::{Code, InsnIndex, Op};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::slots::{slot_count, written};
use crate::code::sites::Trap;
use crate::opt::bits::Bits;
use crate::tiering::profile::Profile;
use crate::tiering::unit::Traps;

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
pub struct PartId(pub usize);

/// A basic block. A call ends one.
pub struct Part {
    pub first: InsnIndex,
    pub last: InsnIndex,
    /// With the handlers of a call, a throw or a known fault, but for those that lie behind.
    successors: SmallVec<[(InsnIndex, PartId); 2]>,
    /// The search has come to the parts from this one up to there by way of this one.
    beyond: PartId,
    /// The header of the innermost loop around it, which may be itself.
    within: Option<PartId>,
    pub heads: Option<Loop>,
}

pub struct Loop {
    parts: Bits,
    pub assigned: Bits,
    /// How often the header runs for each entry.
    pub turns: f32,
}

/// Each part comes after those that lead to it, but for jumps back to a header.
pub struct Flow {
    pub parts: Vec<Part>,
    /// How many instructions the profile has seen run.
    pub live_size: usize,
}

/// The most parts that copying may add, for each one that there is and in any case.
const MOST_COPIES: (usize, usize) = (3, 64);

/// A part, and a bit for each loop around it, outermost first, that control has entered by its header.
type Copy = (InsnIndex, u64);

/// The headers of the loops around each part, outermost first.
#[derive(Default)]
struct Nest(FxHashMap<InsnIndex, SmallVec<[InsnIndex; 4]>>);

impl Nest {
    fn step(&self, (from, entered): Copy, to: InsnIndex) -> Copy {
        let headers = |part| self.0.get(&part).map_or(&[][..], |headers| headers);
        let is_entered = |&(depth, header): &(usize, &InsnIndex)| {
            *header == to || headers(from).get(depth) == Some(header) && entered >> depth & 1 != 0
        };
        let loops = headers(to).iter().take(u64::BITS as usize).enumerate();
        (to, loops.filter(is_entered).map(|(depth, _)| 1 << depth).sum())
    }
}

fn last_of_part(code: &Code, mut index: InsnIndex) -> InsnIndex {
    loop {
        let op = code.insn(index).op();
        if op.is_jump() || op.is_call() || !op.falls_through() || code.origin(index.next()).is_label {
            return index;
        }
        index = index.next();
    }
}

impl Flow {
    /// Where a loop is entered in its middle, what is left of that turn is copied, so that the loop has one way in.
    /// `None` if that takes too many copies.
    pub fn of(code: &Code, profile: Option<&Profile>, traps: &Traps, entry: InsnIndex) -> Option<Flow> {
        let mut plain = Flow::from(code, traps, InsnIndex::ENTER, &Nest::default(), usize::MAX)?;
        let is_regular = plain.find_loops(code);
        profile.inspect(|profile| plain.weigh(code, profile));
        if is_regular && entry == InsnIndex::ENTER {
            return Some(plain);
        }
        let (mut nest, mut turns) = (Nest::default(), FxHashMap::default());
        for (header, its) in plain.parts.iter().filter_map(|part| Some((part.first, part.heads.as_ref()?))) {
            turns.insert(header, its.turns);
            its.parts
                .iter()
                .for_each(|member| nest.0.entry(plain.parts[member].first).or_default().push(header));
        }
        let mut flow =
            Flow::from(code, traps, entry, &nest, (1 + MOST_COPIES.0) * plain.parts.len() + MOST_COPIES.1)?;
        flow.find_loops(code).then_some(())?;
        for part in &mut flow.parts {
            part.heads.iter_mut().zip(turns.get(&part.first)).for_each(|(its, &turns)| its.turns = turns);
        }
        Some(Flow { live_size: plain.live_size, ..flow })
    }

    fn from(code: &Code, traps: &Traps, entry: InsnIndex, nest: &Nest, most_parts: usize) -> Option<Flow> {
        struct Visit {
            copy: Copy,
            last: InsnIndex,
            /// Each with whether it is a handler.
            unseen: SmallVec<[(InsnIndex, bool); 2]>,
            edges: SmallVec<[Copy; 2]>,
            /// How many visits were over when it began.
            earlier: usize,
        }
        let begin = |copy: Copy, earlier: usize| {
            let last = last_of_part(code, copy.0);
            let can_throw = code.insn(last).op().is_call() || code.insn(last).op() == Op::Throw;
            let faults = traps.of(Trap::Rare).filter(|index| (copy.0..=last).contains(index));
            let throwing = faults.chain(can_throw.then_some(last));
            let handlers =
                throwing.flat_map(|index| code.handlers_at(index)).map(|handler| (handler.target, true));
            let unseen =
                successors(code, last).into_iter().rev().map(|to| (to, false)).chain(handlers).collect();
            Visit { copy, last, unseen, edges: SmallVec::new(), earlier }
        };
        // A depth-first search. What is still on its stack has no number.
        let entry = nest.step((entry, 0), entry);
        let mut numbers = FxHashMap::<Copy, Option<usize>>::from_iter([(entry, None)]);
        let (mut stack, mut done) = (vec![begin(entry, 0)], Vec::new());
        while let Some(visit) = stack.last_mut() {
            let Some((to, is_handler)) = visit.unseen.pop() else {
                numbers.insert(visit.copy, Some(done.len()));
                done.extend(stack.pop());
                continue;
            };
            let to = nest.step(visit.copy, to);
            let found = numbers.get(&to).copied();
            visit.edges.extend((found != Some(None) || !is_handler).then_some(to));
            if found.is_none() {
                numbers.insert(to, None);
                (numbers.len() <= most_parts).then_some(())?;
                stack.push(begin(to, done.len()));
            }
        }
        let id = |copy: &Copy| PartId(done.len() - 1 - numbers[copy].expect("the search is over"));
        let parts = done.iter().rev().map(|visit| {
            let successors = visit.edges.iter().map(|to| (to.0, id(to))).collect();
            let beyond = PartId(done.len() - visit.earlier);
            Part { first: visit.copy.0, last: visit.last, successors, beyond, within: None, heads: None }
        });
        Some(Flow { parts: parts.collect(), live_size: code.insns().len() })
    }

    /// Says whether each is entered only by its header.
    fn find_loops(&mut self, code: &Code) -> bool {
        let mut is_regular = true;
        let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); self.parts.len()];
        for (from, part) in self.parts.iter().enumerate() {
            part.successors.iter().for_each(|&(_, to)| predecessors[to.0].push(from));
        }
        for header in 0..self.parts.len() {
            let mut work: Vec<usize> =
                predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            if work.is_empty() {
                continue;
            }
            let (mut parts, mut assigned) = (Bits::new(self.parts.len()), Bits::new(slot_count(code)));
            parts.insert(header);
            while let Some(member) = work.pop() {
                if !(header..self.parts[header].beyond.0).contains(&member) {
                    is_regular = false;
                } else if parts.insert(member) {
                    work.extend(&predecessors[member]);
                }
            }
            for member in parts.iter() {
                let part = &mut self.parts[member];
                part.within = Some(PartId(header));
                let slots = (part.first.0..=part.last.0).flat_map(|index| written(code, InsnIndex(index)));
                slots.for_each(|number| _ = assigned.insert(number));
            }
            // A handler finds its exception there.
            assigned.insert(code.first_operand().number(code.arguments()) as usize);
            self.parts[header].heads = Some(Loop { parts, assigned, turns: 4.0 });
        }
        is_regular
    }

    fn weigh(&mut self, code: &Code, profile: &Profile) {
        let mut back = vec![0.0; self.parts.len()];
        // The second round has the counts of the jumps back.
        for _ in 0..2 {
            let mut forward = vec![0.0f32; self.parts.len()];
            let previous = std::mem::replace(&mut back, forward.clone());
            forward[0] = profile.counter(InsnIndex::ENTER).count.get().max(1) as f32;
            self.live_size = 0;
            for (from, part) in self.parts.iter_mut().enumerate() {
                let (count, op) = (forward[from] + previous[from], code.insn(part.last).op());
                part.heads.iter_mut().for_each(|its| its.turns = (count / forward[from].max(1.0)).max(1.0));
                self.live_size += if count > 0.0 { (part.last.0 - part.first.0) as usize + 1 } else { 0 };
                for (side, to) in successors(code, part.last).into_iter().enumerate() {
                    let count = match op {
                        Op::Switch => profile.arrivals(to).map_or(0, |cell| cell.get()) as f32,
                        _ if op.is_jump() && op != Op::Goto => profile.branch(part.last)[side].get() as f32,
                        _ => count,
                    };
                    let to = part.successor(to).expect("only handlers are left out").0;
                    *if to > from { &mut forward[to] } else { &mut back[to] } += count;
                }
            }
        }
    }

    pub fn leaves_loop(&self, from: PartId, to: InsnIndex) -> bool {
        let part = &self.parts[from.0];
        let around = part.within.and_then(|header| self.parts[header.0].heads.as_ref());
        around.zip(part.successor(to)).is_some_and(|(around, to)| !around.parts.has(to.0))
    }

    pub fn has_loops(&self) -> bool {
        self.parts.iter().any(|part| part.heads.is_some())
    }
}

impl Part {
    pub fn successor(&self, first: InsnIndex) -> Option<PartId> {
        self.successors.iter().find(|(index, _)| *index == first).map(|&(_, id)| id)
    }
}

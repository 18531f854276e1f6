//! Where a local's return address may still be used: liveness, searched backward from each `ret`.

use bromo_classfile::Instruction;
use rustc_hash::{FxHashMap, FxHashSet};

use super::DecodeError;

/// The pairs of a local and an offset from which a `ret` on that local can be reached with no store to it.
///
/// A `jsr` leads both to its subroutine and to the next instruction, and a `ret` leads nowhere. So within a
/// subroutine this says nothing of what its caller needs afterwards.
#[derive(Default)]
pub struct LiveReturns(FxHashSet<(u16, u32)>);

impl LiveReturns {
    #[cold]
    pub fn of(body: &bromo_classfile::Code, table: &[bromo_classfile::Handler]) -> Result<Self, DecodeError> {
        // For each offset, the instructions that lead to it, each with the local that it overwrites.
        let mut predecessors: FxHashMap<u32, Vec<(u32, Option<u16>)>> = FxHashMap::default();
        let mut offsets = Vec::new();
        let mut work = Vec::new();
        let mut bci = 0;
        while (bci as usize) < body.code.len() {
            let (instruction, next) = body.instruction_at(bci)?;
            let mut edge = |to, stored| predecessors.entry(to).or_default().push((bci, stored));
            match instruction {
                Instruction::Ret(local) => work.push((local, bci)),
                Instruction::Store { index, .. } => edge(next, Some(index)),
                Instruction::Goto(target) => edge(target, None),
                Instruction::Branch { target, .. } | Instruction::Jsr(target) => {
                    edge(target, None);
                    edge(next, None);
                }
                Instruction::TableSwitch(switch) | Instruction::LookupSwitch(switch) => {
                    for target in switch.targets().chain([switch.default()]) {
                        edge(target, None);
                    }
                }
                _ if instruction.falls_through() => edge(next, None),
                _ => {}
            }
            offsets.push(bci);
            bci = next;
        }
        let mut live = FxHashSet::default();
        while let Some((local, bci)) = work.pop() {
            if !live.insert((local, bci)) {
                continue;
            }
            let edges = predecessors.get(&bci).into_iter().flatten();
            work.extend(edges.filter(|(_, stored)| *stored != Some(local)).map(|&(from, _)| (local, from)));
            for row in table.iter().filter(|row| u32::from(row.handler_pc) == bci) {
                let first = offsets.partition_point(|&offset| offset < row.start_pc.into());
                let covered = offsets[first..].iter().take_while(|&&offset| offset < row.end_pc.into());
                work.extend(covered.map(|&from| (local, from)).filter(|pair| !live.contains(pair)));
            }
        }
        Ok(LiveReturns(live))
    }

    pub fn has(&self, local: u16, bci: u32) -> bool {
        self.0.contains(&(local, bci))
    }
}

//! A run's chores as bytes: their number, and then the steps.
//!
//! A step is a tag and two 16-bit numbers: a class and an index, or the length of the name that follows and zero.

use std::iter;

use bromo_classfile::{ClassIndex, MemberIndex};
use bromo_linker::MethodIndex;
use bromo_runtime::ClassRef;
use bromo_runtime::metadata::Chore;
use rustc_hash::FxHashMap;

/// A class, by the order of the steps that load one.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ClassNumber(u16);

impl ClassNumber {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Step<'a> {
    Load(&'a [u8]),
    Do(ClassNumber, Chore),
}

impl Step<'_> {
    fn write(self, plan: &mut Vec<u8>) {
        let (tag, first, second, name) = match self {
            Step::Load(name) => (0, name.len() as u16, 0, name),
            Step::Do(ClassNumber(class), chore) => {
                let (tag, index) = match chore {
                    Chore::Decode(index) => (1, index.index() as u16),
                    Chore::ResolveClass(index) => (2, index.0),
                    Chore::ResolveField(index) => (3, index.0),
                    Chore::ResolveMethod(index) => (4, index.0),
                };
                (tag, class, index, &[][..])
            }
        };
        plan.push(tag);
        plan.extend([first.to_le_bytes(), second.to_le_bytes()].as_flattened());
        plan.extend(name);
    }
}

pub fn encode(chores: &[(ClassRef, Chore)]) -> Vec<u8> {
    let (mut plan, mut numbers) = (Vec::from((chores.len() as u32).to_le_bytes()), FxHashMap::default());
    for &(class, chore) in chores {
        let Ok(next) = numbers.len().try_into() else { break };
        let number = *numbers.entry(class.id()).or_insert_with(|| {
            Step::Load(class.name().as_bytes()).write(&mut plan);
            ClassNumber(next)
        });
        Step::Do(number, chore).write(&mut plan);
    }
    plan
}

/// The number of chores.
pub fn length(plan: &[u8]) -> usize {
    plan.first_chunk().map_or(0, |&length| u32::from_le_bytes(length) as usize)
}

/// They end at the first that cannot be read.
pub fn steps(plan: &[u8]) -> impl Iterator<Item = Step<'_>> {
    let mut rest = plan.get(size_of::<u32>()..).unwrap_or_default();
    iter::from_fn(move || {
        let &[tag, a, b, c, d] = rest.split_off(..5)? else { return None };
        let [first, index] = [[a, b], [c, d]].map(u16::from_le_bytes);
        let chore = match tag {
            0 => return rest.split_off(..usize::from(first)).map(Step::Load),
            1 => Chore::Decode(MethodIndex::from_index(index.into())),
            2 => Chore::ResolveClass(ClassIndex(index)),
            3 => Chore::ResolveField(MemberIndex(index)),
            4 => Chore::ResolveMethod(MemberIndex(index)),
            _ => return None,
        };
        Some(Step::Do(ClassNumber(first), chore))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_read_back_as_far_as_they_are_whole() {
        let written = [
            Step::Load(b"java/lang/Object"),
            Step::Do(ClassNumber(0), Chore::Decode(MethodIndex::from_index(300))),
            Step::Do(ClassNumber(700), Chore::ResolveClass(ClassIndex(1))),
            Step::Do(ClassNumber(1), Chore::ResolveField(MemberIndex(2))),
            Step::Do(ClassNumber(2), Chore::ResolveMethod(MemberIndex(u16::MAX))),
        ];
        let mut plan = encode(&[]);
        for step in written {
            step.write(&mut plan);
        }
        assert_eq!(Vec::from_iter(steps(&plan)), written);
        for length in 0..plan.len() {
            let read = Vec::from_iter(steps(&plan[..length]));
            assert!(read.len() < written.len() && written.starts_with(&read));
        }
    }
}

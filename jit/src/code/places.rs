//! What each instruction of compiled code stands for, and where the stack pointer is there. Samples ask.
//!
//! Every blob has this table, since sampling may begin at any time. It takes about two bytes for each decoded instruction,
//! and is read from its start.

use bromo_runtime::code::{Code, InsnIndex};

use crate::code::blob::CodeOffset;

/// A decoded instruction among all the bodies of one compilation. Each time that a body is inlined, its instructions
/// get the next numbers. The compiled method's own come first, so for them it is the index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub struct Point(pub u32);

/// What holds from some offset on, until the next mark of its kind.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mark {
    At(Point),
    /// The same from the next byte on. An interrupt waits for a slow instruction, and then shows the address behind it.
    Behind(Point),
    /// The stack pointer is so many bytes above the frame's lowest slot.
    Lifted(i32),
}

/// Pairs of numbers in LEB128: a mark's distance from the one before, and its value with its kind in the lowest two bits.
/// A point is given as the difference from the one before.
#[derive(Default)]
pub struct Places(Box<[u8]>);

const AT: u64 = 0;
const BEHIND: u64 = 1;
const LIFTED: u64 = 2;
const KIND_BITS: u32 = 2;

fn write(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

fn read(bytes: &mut std::slice::Iter<u8>) -> Option<u64> {
    let (mut number, mut shift) = (0, 0);
    loop {
        let byte = *bytes.next()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}

impl Places {
    /// The offsets must ascend.
    pub fn new(marks: impl ExactSizeIterator<Item = (CodeOffset, Mark)>) -> Places {
        let mut bytes = Vec::with_capacity(3 * marks.len());
        let (mut last_offset, mut last_point) = (0, 0);
        for (CodeOffset(offset), mark) in marks {
            let mut step =
                |Point(point)| point.wrapping_sub(std::mem::replace(&mut last_point, point)) as i32;
            let (kind, value) = match mark {
                Mark::At(point) => (AT, step(point)),
                Mark::Behind(point) => (BEHIND, step(point)),
                Mark::Lifted(bytes) => (LIFTED, bytes),
            };
            write(&mut bytes, (offset - std::mem::replace(&mut last_offset, offset)).into());
            // The sign goes to the lowest bit, so that small values of either sign are short.
            write(&mut bytes, u64::from((value << 1 ^ value >> 31) as u32) << KIND_BITS | kind);
        }
        Places(bytes.as_slice().into())
    }

    fn marks(&self) -> impl Iterator<Item = (CodeOffset, Mark)> {
        let (mut bytes, mut offset, mut point) = (self.0.iter(), 0, 0u32);
        std::iter::from_fn(move || {
            offset += read(&mut bytes)? as u32;
            let word = read(&mut bytes)?;
            let (kind, folded) = (word & ((1 << KIND_BITS) - 1), (word >> KIND_BITS) as u32);
            let value = (folded >> 1) as i32 ^ -((folded & 1) as i32);
            if kind == LIFTED {
                return Some((CodeOffset(offset), Mark::Lifted(value)));
            }
            point = point.wrapping_add_signed(value);
            Some((
                CodeOffset(offset),
                if kind == AT { Mark::At(Point(point)) } else { Mark::Behind(Point(point)) },
            ))
        })
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        self.marks().filter_map(|(_, mark)| match mark {
            Mark::At(point) | Mark::Behind(point) => Some(point),
            Mark::Lifted(_) => None,
        })
    }

    /// The point at an offset, and how far the stack pointer is lifted there.
    pub fn at(&self, wanted: CodeOffset) -> (Point, i32) {
        let (mut point, mut lifted) = (Point(0), 0);
        for (offset, mark) in self.marks().take_while(|&(offset, _)| offset <= wanted) {
            match mark {
                Mark::Behind(_) if offset == wanted => {}
                Mark::At(new) | Mark::Behind(new) => point = new,
                Mark::Lifted(bytes) => lifted = bytes,
            }
        }
        (point, lifted)
    }
}

/// One copy of a body in optimised code.
#[derive(Clone, Copy)]
struct Scope {
    code: &'static Code,
    first: Point,
    /// Where it is inlined. The first scope has none.
    call: Point,
}

/// The bodies that points lie in, by ascending points.
#[derive(Default)]
pub struct Scopes(Vec<Scope>);

impl Scopes {
    /// Gives the point of the body's first instruction.
    pub fn open(&mut self, code: &'static Code, call: Point) -> Point {
        let first = Point(self.0.last().map_or(0, |last| last.first.0 + last.code.insns().len() as u32));
        self.0.push(Scope { code, first, call });
        first
    }

    fn index_of(&self, point: Point) -> usize {
        self.0.partition_point(|scope| scope.first <= point).saturating_sub(1)
    }

    /// Only the scopes that these points need. Most inlined bodies leave no instruction.
    pub fn needed_by(&self, points: impl Iterator<Item = Point>) -> Scopes {
        let mut is_needed = vec![false; self.0.len()];
        for point in points.chain([Point(0)]) {
            let mut index = self.index_of(point);
            while is_needed.get(index) == Some(&false) {
                is_needed[index] = true;
                index = self.index_of(self.0[index].call);
            }
        }
        let mut needed = Vec::from_iter(self.0.iter().zip(is_needed).filter(|it| it.1).map(|it| *it.0));
        needed.shrink_to_fit();
        Scopes(needed)
    }

    /// The instruction at `point` and the calls that it is inlined at, each with whether it is inlined itself.
    pub fn frames(&self, point: Point) -> impl Iterator<Item = (&'static Code, InsnIndex, bool)> {
        let with_scope = |point: Point| Some((point, self.0.get(self.index_of(point))?));
        let chain = std::iter::successors(with_scope(point), move |(_, scope)| {
            if scope.first == Point(0) { None } else { with_scope(scope.call) }
        });
        chain.map(|(point, scope)| (scope.code, InsnIndex(point.0 - scope.first.0), scope.first != Point(0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_offset_has_the_last_marks_before_it() {
        let marks = [
            (0, Mark::Lifted(70_000)),
            (7, Mark::Lifted(0)),
            (7, Mark::At(Point(3))),
            (20, Mark::Behind(Point(200_000))),
            (20, Mark::Lifted(-8)),
            (300, Mark::At(Point(5))),
            (300, Mark::At(Point(1))),
        ];
        let places = Places::new(marks.into_iter().map(|(offset, mark)| (CodeOffset(offset), mark)));
        let found = [0, 6, 7, 19, 20, 21, 299, 300, 9000].map(|offset| places.at(CodeOffset(offset)));
        let expected = [
            (0, 70_000),
            (0, 70_000),
            (3, 0),
            (3, 0),
            (3, -8),
            (200_000, -8),
            (200_000, -8),
            (1, -8),
            (1, -8),
        ];
        assert_eq!(found, expected.map(|(point, lifted)| (Point(point), lifted)));
    }

    #[test]
    fn a_short_step_takes_two_bytes() {
        let marks = (0..100).map(|number| (CodeOffset(100 * number), Mark::At(Point(15 * number))));
        assert_eq!(Places::new(marks).0.len(), 200);
    }
}

//! Putting moves in an order in which they act as if all were made at once.
//!
//! A move is made when no other still reads its destination. If none is ready, only cycles are left, and one source is
//! moved aside. No two moves may have one destination, so that cycle is then undone before the next one is broken.

use crate::backend::allocation::{Move, Place};
use crate::backend::target::Register;

pub fn sequence(mut moves: Vec<Move>, cycle_breaker: Register, mut make: impl FnMut(Move)) {
    moves.retain(|step| step.to != step.from);
    while let Some(&first) = moves.first() {
        if let Some(ready) = moves.iter().position(|step| moves.iter().all(|other| other.from != step.to)) {
            make(moves.remove(ready));
            continue;
        }
        let aside = Place::Register(cycle_breaker);
        make(Move { to: aside, ..first });
        for step in moves.iter_mut().filter(|step| step.from == first.from) {
            step.from = aside;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::lir::Kind;

    #[test]
    fn every_assignment_among_four_registers_is_made() {
        let place = |number: usize| Place::Register(Register(number as u8));
        let mut with_cycles = 0;
        for code in 0..4usize.pow(4) {
            let sources: [usize; 4] = std::array::from_fn(|to| code >> (2 * to) & 3);
            let moves = (0..4).map(|to| Move { kind: Kind::Word, to: place(to), from: place(sources[to]) });
            let mut contents = [0, 1, 2, 3, usize::MAX];
            sequence(moves.collect(), Register(4), |Move { to, from, .. }| {
                assert_ne!(to, from);
                contents[to.register().unwrap().index()] = contents[from.register().unwrap().index()];
            });
            assert_eq!(contents[..4], sources);
            with_cycles += usize::from(contents[4] != usize::MAX);
        }
        // The others are the 5³ forests of four labelled nodes.
        assert_eq!(with_cycles, 256 - 125);
    }
}

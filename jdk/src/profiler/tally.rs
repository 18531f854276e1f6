//! Adding up samples.

use std::cmp::Reverse;

use super::model::FrameId;

/// One sample: its place among all, from one, and its weight.
#[derive(Clone, Copy)]
pub struct Hit {
    pub number: u64,
    pub weight: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub samples: u64,
    pub weight: u64,
    last: u64,
}

impl Tally {
    /// A sample counts once, however often recursion brings it here. Says whether this was that once.
    pub fn add(&mut self, hit: Hit) -> bool {
        if self.last == hit.number {
            return false;
        }
        *self = Tally { samples: self.samples + 1, weight: self.weight + hit.weight, last: hit.number };
        true
    }

    /// Whether to ask the compilers again. That is done ever more seldom, but always within the last eighth of the samples.
    pub fn is_due(&self) -> bool {
        self.samples.trailing_zeros() + 3 >= self.samples.ilog2()
    }
}

/// The weight of each of a few frames.
#[derive(Default)]
pub struct Shares(Vec<(FrameId, u64)>);

impl Shares {
    pub fn add(&mut self, frame: FrameId, hit: Hit) {
        match self.0.iter_mut().find(|share| share.0 == frame) {
            Some(share) => share.1 += hit.weight,
            None => self.0.push((frame, hit.weight)),
        }
    }

    pub fn heaviest_first(&self) -> Vec<(FrameId, u64)> {
        let mut shares = self.0.clone();
        shares.sort_by_key(|share| Reverse(share.1));
        shares
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_answer_is_recent_and_answers_are_few() {
        let (mut tally, mut answers) = (Tally::default(), Vec::new());
        for number in 1..=100_000 {
            assert!(tally.add(Hit { number, weight: 2 }) && !tally.add(Hit { number, weight: 2 }));
            if tally.is_due() {
                answers.push(number);
            }
            assert!(number - answers[answers.len() - 1] <= number / 8);
        }
        assert_eq!((tally.weight, answers.len()), (200_000, 116));
    }
}

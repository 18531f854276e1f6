//! What the optimiser remembers for profilers: what became of each call, and why code was left or given up.

use bromo_runtime::MethodRef;
use bromo_runtime::decisions::{Binding, CallPlace, Cause, Outcome, Setback, Way};

/// A method's setbacks of so many kinds are remembered.
const MOST_SETBACKS: usize = 8;

/// One way of a call in optimised code. The code depends on the callee's class, so it is freed no later than that.
#[derive(Clone, Copy)]
pub struct Decision {
    pub callee: Option<MethodRef>,
    /// How many inlined frames lie around the call.
    pub depth: u16,
    pub bci: u16,
    pub binding: Binding,
    pub outcome: Outcome,
}

/// Those of one compilation. The calls of an inlined method follow the call that it was inlined at.
#[derive(Default)]
pub struct Decisions(pub Box<[Decision]>);

impl Decisions {
    /// Empty if the code has no such call.
    pub fn ways(&self, place: CallPlace) -> Vec<Way> {
        let mut ways: Vec<Way> = Vec::new();
        // How many calls of the path lie around the current one.
        let mut matched = 0;
        for &Decision { callee, depth, bci, binding, outcome } in &self.0 {
            if usize::from(depth) > matched {
                continue;
            }
            matched = depth.into();
            if bci != place.path[matched].1 {
                continue;
            }
            if let Some((inner, _)) = place.path.get(matched + 1) {
                if outcome == Outcome::Inlined && callee == Some(inner.method()) {
                    matched += 1;
                }
                continue;
            }
            // Peeling copies a call, and the copies may fare differently.
            let way = Way { callee, binding, outcome };
            match ways.iter_mut().find(|known| known.callee == callee) {
                Some(known) if (outcome == Outcome::Inlined) == place.inlines => *known = way,
                Some(_) => {}
                None => ways.push(way),
            }
        }
        let agrees = ways.iter().any(|way| (way.outcome == Outcome::Inlined) == place.inlines);
        if agrees { ways } else { Vec::new() }
    }
}

/// The latest last. It keeps no class loaded.
#[derive(Default)]
pub struct Setbacks(Vec<Setback>);

impl Setbacks {
    pub fn add(&mut self, setback: Setback) {
        let is_same = |known: &Setback| (known.cause, known.place) == (setback.cause, setback.place);
        if let Some(index) = self.0.iter().rposition(is_same) {
            let known = &mut self.0[index];
            known.exits = known.exits.saturating_add(setback.exits);
            known.retirements = known.retirements.saturating_add(setback.retirements);
            for later in index + 1..self.0.len() {
                self.0.swap(later - 1, later);
            }
            return;
        }
        if self.0.len() == MOST_SETBACKS {
            // An exit that was taken once or twice has cost nothing.
            let is_trifle = |known: &Setback| known.retirements == 0 && known.exits <= 2;
            self.0.remove(self.0.iter().position(is_trifle).unwrap_or(0));
        } else {
            self.0.reserve_exact(1);
        }
        self.0.push(setback);
    }

    pub fn to_vec(&self) -> Vec<Setback> {
        self.0.clone()
    }

    pub fn forget_dead_classes(&mut self) {
        for setback in &mut self.0 {
            setback.place.take_if(|(method, _)| method.class().owner().is_dead());
            if let Cause::ClassLoaded(class) = &mut setback.cause {
                class.take_if(|class| class.owner().is_dead());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use Cause::*;

    use super::*;

    #[test]
    fn a_decision_takes_two_words() {
        assert_eq!(size_of::<Decision>(), 16);
    }

    #[test]
    fn setbacks_add_up_and_trifles_are_forgotten_first() {
        let mut setbacks = Setbacks::default();
        let mut add =
            |cause, retirements| setbacks.add(Setback { cause, place: None, exits: 1, retirements });
        add(Redefined, 1);
        add(Redefined, 1);
        for cause in [Null, Throws, RareCall, Caught, Finalizer, Hoisted, Retargeted, Unreached, Stress] {
            add(cause, 0);
        }
        let kept = setbacks.to_vec();
        assert_eq!((kept[0].cause, kept[0].exits, kept[0].retirements), (Redefined, 2, 2));
        assert_eq!((kept.len(), kept[MOST_SETBACKS - 1].cause), (MOST_SETBACKS, Stress));
    }
}

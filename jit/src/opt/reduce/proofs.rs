//! Proving a node's needs from what is known on the way to it.
//!
//! Each need is spelt out as tests, and is proved if the reducer decides them all in its favour. A test about a class
//! that stays open may become a guard instead, if the caller has a state to deoptimise to.

use super::{Condition, Reducer};
use crate::code::sites::Trap;
use crate::opt::ir::{Graph, StateId, Value};
use crate::opt::needs::{Checker, Need, Needs, Proof};
use crate::opt::op::{Kind, Op, Test};

/// Why a guard deoptimises, and to which state.
pub type Speculation = (Trap, StateId);

struct Prover<'r, 'c, 't> {
    r: &'r mut Reducer<'c, 't>,
    speculation: Option<Speculation>,
}

impl Checker for Prover<'_, '_, '_> {
    fn graph(&self) -> &Graph {
        &self.r.graph
    }

    fn constant(&mut self, kind: Kind, bits: i64) -> Value {
        self.r.constant(kind, bits)
    }

    fn word(&mut self, op: Op, args: &[Value]) -> Value {
        self.r.make(op, Kind::Word, args)
    }

    fn require(&mut self, test: Test, args: &[Value], expected: bool) -> bool {
        match (self.r.test(test, args).is(expected), self.speculation) {
            (Condition::Known(holds), _) => holds,
            (_, None) => false,
            (condition, Some((trap, state))) => {
                self.r.guard(condition, trap, |_| state);
                true
            }
        }
    }
}

impl Reducer<'_, '_> {
    /// Says whether all the needs are met here. With a speculation, a class that is not known gets a guard.
    pub fn prove(&mut self, needs: &[Need], speculation: Option<Speculation>) -> bool {
        needs.iter().all(|need| {
            need.check(&mut Prover { r: self, speculation: speculation.filter(|_| need.is_about_class()) })
        })
    }

    /// Whatever `add` adds runs only where a node of the graph before did, and touches what that touched.
    pub fn inheriting<R>(&mut self, add: impl FnOnce(&mut Self) -> R) -> R {
        let before = self.given.replace(Proof::Inherited);
        let result = add(self);
        self.given = before;
        result
    }

    /// The proof for a node that is about to be added. Only the verifier reads it, so only then is it sought.
    pub(super) fn find_proof(&mut self, needs: impl FnOnce(&Graph) -> Needs) -> Option<Proof> {
        if !self.verifies {
            return None;
        }
        let mut needs = needs(&self.graph);
        match self.given {
            Some(Proof::Inherited) => return self.given,
            Some(Proof::Verified) => {
                needs.retain(|need| !need.is_about_class() && !matches!(need, Need::Unstated))
            }
            _ => {}
        }
        self.prove(&needs, None).then_some(self.given.unwrap_or(Proof::Derived))
    }
}

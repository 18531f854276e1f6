//! A thorough cycle clears and frees all that was dead at its start, unless the program brings it back.

use bromo_runtime::heap::Ticket;
use bromo_runtime::object::Strength;

use super::collection::{OVERHEAD, Round};
use super::graph::{Graph, Id, Kind, Set};
use super::{Model, Situation};

const KEEPING: [Strength; 2] = [Strength::Soft, Strength::Final];

pub struct Promise {
    cycle: Ticket,
    /// What may be marked before the finalisers are found, and what may be marked at all.
    live: Set,
    kept: Set,
    /// What has been strongly reachable all along, and so is marked.
    steady: Set,
    used: usize,
}

impl Promise {
    pub fn spare(&mut self, graph: &Graph, id: Id) {
        if !self.live.contains(id) {
            self.live.add_all(&graph.reachable(&[id], &[Strength::Soft]));
            self.kept.add_all(&graph.reachable(&[id], &KEEPING));
        }
    }
}

impl Model {
    /// Ends a round.
    pub(super) fn check_thorough_cycle(&mut self, pending: &[Id], round: &Round) {
        let begun = self.awaited.take_if(|&mut cycle| self.heap.current_cycle() >= cycle);
        if round.has_full {
            self.promise = None;
            return;
        }
        self.check_promise();
        if let Some(cycle) = begun {
            let reachable = |strengths| self.graph.reachable(pending, strengths);
            let (live, kept) = (reachable(&[Strength::Soft]), reachable(&KEEPING));
            let (steady, used) = (self.graph.reachable(&[], &[]), self.heap.usage().used);
            self.promise = Some(Promise { cycle, live, kept, steady, used });
            self.check_promise();
        }
    }

    fn check_promise(&mut self) {
        let Some(promise) = &mut self.promise else { return };
        promise.steady.keep_only(&self.graph.reachable(&[], &[]));
        let Some(Promise { live, kept, steady, used, .. }) =
            self.promise.take_if(|promise| self.heap.has_swept(promise.cycle))
        else {
            return;
        };
        for reference in steady.iter() {
            let node = &self.graph[reference];
            let spared = if node.kind == Kind::Reference(Strength::Phantom) { &kept } else { &live };
            let dead = node.referent.filter(|&referent| !spared.contains(referent));
            assert_eq!(dead, None, "a thorough cycle has left {:?} {reference} its referent", node.kind);
        }
        let dead = self.weakly_held().find(|&id| !kept.contains(id));
        assert_eq!(dead, None, "a thorough cycle has left a root its dead object");
        let ((count, size), tenured) = (self.graph.measure(&kept), self.heap.pools()[2].used);
        assert!(tenured <= size + OVERHEAD * count, "a thorough cycle has left {tenured} bytes for {size}");
        self.note(Situation::ThoroughCycleFreed, tenured < used);
    }
}

//! Copying control flow: joins, loops and the ends of blocks.

use super::Copier;
use crate::opt::ir::{Args, BlockId, Value};
use crate::opt::op::Op;
use crate::opt::passes::analysis::{Induction, Loop};
use crate::opt::reduce::Path;

/// An edge to a block that has not been copied yet, with an input for each of its phis.
pub struct Edge {
    path: Path,
    inputs: Args,
}

/// The copy of a loop's header, which still lacks its back edge.
pub struct OpenLoop {
    pub header: BlockId,
    /// For each new phi, the position of the old one among its header's phis.
    pub phis: Vec<usize>,
}

impl OpenLoop {
    /// The inputs for the new phis, out of those for all the old ones.
    pub fn pick(&self, inputs: &[Value]) -> Args {
        self.phis.iter().map(|&position| inputs[position]).collect()
    }
}

impl Copier<'_, '_, '_> {
    /// Joins the edges that have reached a block, which is not a loop's header.
    pub fn enter(&mut self, block: BlockId) {
        let edges = std::mem::take(&mut self.edges[block.index()]);
        let (paths, inputs): (Vec<Path>, Vec<Args>) =
            edges.into_iter().map(|edge| (edge.path, edge.inputs)).unzip();
        self.r.join(paths);
        for (position, &phi) in self.old[block].phis.iter().enumerate() {
            if self.live.has(phi) {
                let copy = self.r.phi(&inputs.iter().map(|inputs| inputs[position]).collect::<Args>());
                self.set_value(phi, copy);
            }
        }
    }

    pub(super) fn enter_loop(&mut self, lp: &Loop) {
        let Some(Edge { path, mut inputs }) = self.edges[lp.header.index()].pop() else { return };
        self.r.resume(Some(path));
        self.stand_for(self.old[lp.header].nodes[0]);
        let trip_count = self.ask(|pass, c| pass.before_loop(c, lp, &mut inputs));
        if let Some(open) = self.open_loop(lp, &inputs, trip_count.unwrap_or(lp.trip_count(self.old))) {
            self.tell(|pass, c| pass.loop_opened(c, lp));
            self.open_loops.insert(lp.header, open);
        }
    }

    /// Begins a copy of a loop, unless control cannot be here. The counter's phi gets its range at once, so that
    /// the checks in the body can fold.
    pub fn open_loop(&mut self, lp: &Loop, inputs: &[Value], trip_count: f32) -> Option<OpenLoop> {
        let induction = Induction::of(self.old, self.loops, lp);
        let mut open = OpenLoop { header: self.open_header(lp, trip_count)?, phis: Vec::new() };
        for (position, &phi) in self.old[lp.header].phis.iter().enumerate() {
            if !self.live.has(phi) {
                continue;
            }
            let first = inputs[position];
            if self.redundant_phis.has(phi.index()) || self.old[phi].args[1] == phi {
                self.set_value(phi, first);
                continue;
            }
            let range = induction
                .filter(|induction| induction.phi == phi)
                .and_then(|induction| induction.range(self.old, self.r.stamp(first)));
            let copy = self.r.loop_phi(first, range.unwrap_or(self.old[phi].stamp));
            self.set_value(phi, copy);
            open.phis.push(position);
        }
        Some(open)
    }

    /// Goes on in a new header with no phis yet, where nothing is known of the memory that `lp` changes.
    pub fn open_header(&mut self, lp: &Loop, trip_count: f32) -> Option<BlockId> {
        let header = self.r.open_loop(trip_count)?;
        for &effect in &lp.effects {
            self.r.forget(effect);
        }
        Some(header)
    }

    /// The inputs for the phis that follow a block which ends in a `Goto`.
    pub fn inputs_from(&mut self, block: BlockId) -> Args {
        let inputs = self.old.phi_inputs(block);
        inputs.map(|(phi, input)| if self.live.has(phi) { self.value(input) } else { Value::NONE }).collect()
    }

    /// Ends the current path with an edge to a block that is yet to be copied.
    pub fn jump_to(&mut self, block: BlockId, inputs: Args) {
        if let Some(path) = self.r.suspend() {
            self.edges[block.index()].push(Edge { path, inputs });
        }
    }

    /// Copies the last node of a block.
    pub fn leave(&mut self, block: BlockId) {
        if self.r.is_dead() {
            return;
        }
        let old = self.old;
        let last = *old[block].nodes.last().expect("every block is ended");
        if old[last].op != Op::Goto {
            self.stand_for(last);
        }
        let successors = &old[block].successors;
        let total: f32 = successors.iter().map(|&to| old[to].frequency).sum();
        let share =
            |to: BlockId| if total > 0.0 { old[to].frequency / total } else { 1.0 / successors.len() as f32 };
        match old[last].op {
            Op::Goto => self.copy_goto(block, successors[0]),
            Op::If => {
                let condition = self.condition(old[last].args[0]);
                let probability = share(successors[0]);
                if !self.convert_to_selects(block, condition, probability) {
                    let paths = self.r.branch(condition, probability);
                    self.add_edges(successors, paths);
                }
            }
            Op::Switch(cases) => {
                let key = self.value(old[last].args[0]);
                let shares: Vec<f32> = successors.iter().map(|&to| share(to)).collect();
                let paths = self.r.switch(key, old[cases].clone(), &shares);
                self.add_edges(successors, paths);
            }
            _ => self.copy_node(last),
        }
    }

    fn copy_goto(&mut self, from: BlockId, to: BlockId) {
        let inputs = self.inputs_from(from);
        match self.open_loops.remove(&to) {
            Some(open) => {
                let mut inputs = open.pick(&inputs);
                self.tell(|pass, c| pass.loop_closing(c, to, &mut inputs));
                self.r.close_loop(open.header, &inputs);
            }
            None => self.jump_to(to, inputs),
        }
    }

    /// For the successors of a branch, which have no phis.
    fn add_edges(&mut self, successors: &[BlockId], paths: impl IntoIterator<Item = Option<Path>>) {
        for (&to, path) in successors.iter().zip(paths) {
            if let Some(path) = path {
                self.edges[to.index()].push(Edge { path, inputs: Args::new() });
            }
        }
    }
}

//! Machine code for the optimiser's graph. One pass over the blocks chooses instructions and registers.
//!
//! The upper half of a register that holds a `Word` is zero. `rsp` stays at the frame's lowest slot, where the
//! arguments of calls are put.

mod check;
mod conditions;
mod control;
mod distances;
mod edges;
mod floats;
mod homes;
mod integers;
mod layout;
mod memory;
mod objects;
mod registers;
mod states;
mod vectors;

use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::stack::{OVERHANG, Slot};
use rustc_hash::FxHashMap;

use crate::arch::x64::asm::operands::Register;

use crate::Jit;
use crate::arch::x64::asm::listing::{Item, Label, Listing, put};
use crate::arch::x64::asm::operands::{Mask, Size};
use crate::code::blob::Assembly;
use crate::code::sites::Sites;
use crate::opt::Refusal;
use crate::opt::constants::Namings;
use crate::opt::ir::{BlockId, Graph, Value};
use crate::opt::op::{Kind, Op};
use crate::opt::passes::{Liveness, Loops};
use check::{Program, Trace};
use distances::{DEAD, Distance, Distances, Schedule, Use};
use homes::Homes;
use registers::Held;
use states::Tables;

/// A larger frame might not fit below the stack's limit when it takes over from baseline code.
const LARGEST_FRAME: i32 = OVERHANG as i32;

struct Generator<'g> {
    jit: &'static Jit,
    graph: &'g Graph,
    namings: &'g Namings,
    loops: &'g Loops,
    distances: Distances<'g>,
    homes: Homes<'g>,
    out: Listing,
    tables: Tables,
    /// The code of each block that has been written, and what is in the registers at its end.
    blocks: Vec<Vec<Item>>,
    leaving: Vec<Held>,
    headers: FxHashMap<BlockId, Held>,
    /// The most slots that a call passes.
    outgoing: usize,
    /// For the checker, if that is on.
    trace: Option<Trace>,

    // These are about the node that is being written.
    node: Value,
    schedule: Schedule,
    clock: Distance,
    held: Held,
    /// The registers that the node has asked for.
    pinned: Mask,
    /// Those that the loop needs back.
    reserved: Mask,
    next: Vec<Distance>,
    /// The live references and pointers, and perhaps some that have died.
    references: Vec<Value>,
    /// A value that the last node has loaded with one instruction, and how many items the block had then.
    last_load: Option<(Value, usize)>,
}

struct Generated {
    assembly: Assembly,
    sites: Sites,
    /// For the checker, if that is on.
    program: Option<Program>,
}

pub fn compile(
    jit: &'static Jit,
    graph: &Graph,
    namings: &Namings,
    code: &'static Code,
    entry: InsnIndex,
) -> Result<(Assembly, Sites), Refusal> {
    let Generated { assembly, sites, program } = generate(jit, graph, namings, code, entry)?;
    if let Some(program) = program
        && let Err(why) = check::check(graph, namings, jit.stubs(), &program, &sites)
    {
        panic!("the register allocation of {} is wrong: {why}", crate::tiering::report::name(code.method()));
    }
    Ok((assembly, sites))
}

fn generate(
    jit: &'static Jit,
    graph: &Graph,
    namings: &Namings,
    code: &'static Code,
    entry: InsnIndex,
) -> Result<Generated, Refusal> {
    let (live, loops) = (Liveness::of(graph), Loops::of(graph));
    let distances = Distances::of(graph, &live, &loops);
    let taken = if entry == InsnIndex::ENTER { Slot::LINK } else { code.floor() };
    let mut g = Generator {
        jit,
        graph,
        namings,
        loops: &loops,
        homes: Homes::new(graph, &live, &distances, taken),
        distances,
        out: Listing { labels: graph.blocks.len() as u32, ..Listing::default() },
        tables: Tables::default(),
        blocks: Vec::new(),
        leaving: Vec::new(),
        headers: FxHashMap::default(),
        outgoing: 0,
        trace: jit.options.verify.then(Trace::default),
        node: Value::NONE,
        schedule: Schedule::default(),
        clock: 0,
        held: Held::default(),
        pinned: 0,
        reserved: 0,
        next: vec![DEAD; graph.nodes.len()],
        references: Vec::new(),
        last_load: None,
    };
    graph.block_ids().for_each(|block| g.block(block));
    if g.homes.lowest.0 < taken.0 - LARGEST_FRAME {
        return Err(Refusal::Lasting("its frame is too large"));
    }
    let floor = g.make_frame(code, entry);
    let mut program = g.trace.map(|trace| Program::new(trace, &g.blocks, &g.out));
    layout::lay_out(graph, g.blocks, &mut g.out);
    let encoded = crate::arch::x64::asm::encode::encode(g.out, floor);
    if let Some(program) = &mut program {
        program.renumber_sites(&encoded.sites);
    }
    let (assembly, sites) = g.tables.finish(encoded, floor);
    Ok(Generated { assembly, sites, program })
}

impl Generator<'_> {
    fn label_of(block: BlockId) -> Label {
        Label(block.0)
    }

    fn uses(&self) -> &[Use] {
        &self.schedule.uses[self.schedule.steps.last().expect("a node is being written").uses.clone()]
    }

    fn block(&mut self, block: BlockId) {
        self.enter(block);
        if let Some(trace) = &mut self.trace {
            trace.begin_block();
        }
        self.distances.schedule(block, &mut self.schedule);
        while let Some(step) = self.schedule.steps.last() {
            let (node, next, uses) = (step.node, step.next, step.uses.clone());
            (self.node, self.clock, self.pinned) = (node, step.clock, 0);
            // A constant has no distance until its first use in the block.
            self.schedule.uses[uses.clone()]
                .iter()
                .filter(|known| !known.is_in_state)
                .for_each(|known| self.next[known.value.index()] = step.clock);
            self.node(block);
            if let Some(trace) = &mut self.trace {
                trace.end_node(node, self.held.find(node), self.out.items.len());
            }
            self.last_load = self.last_load.filter(|load| load.0 == node);
            self.references
                .extend(matches!(self.graph[node].kind, Kind::Ref | Kind::Pointer).then_some(node));
            for (value, next) in
                self.schedule.uses[uses].iter().map(|known| (known.value, known.next)).chain([(node, next)])
            {
                self.next[value.index()] = next;
                if let Some(register) = (next == DEAD).then(|| self.held.find(value)).flatten() {
                    self.held.clear(register);
                }
            }
            self.schedule.steps.pop();
        }
        self.blocks.push(std::mem::take(&mut self.out.items));
        self.leaving.push(std::mem::take(&mut self.held));
        if let Some((&header, wanted)) =
            self.graph[block].successors.first().and_then(|to| self.headers.get_key_value(to))
        {
            self.connect(block, header, &wanted.clone());
        }
    }

    fn node(&mut self, block: BlockId) {
        let node = &self.graph[self.node];
        match (node.op, &*node.args) {
            (Op::Param(_) | Op::LoopEntry | Op::Goto, _) => {}
            (Op::Int(op), &[a, b]) => self.int(op, a, b),
            (Op::Unary(op), &[a]) => self.unary(op, a),
            (Op::Float(op), args) => self.float(op, args),
            (Op::Compare, &[a, b]) => self.three_way(a, b),
            (Op::FloatCompare(nan), &[a, b]) => self.floating_three_way(nan, a, b),
            (Op::Select, &[test, then, otherwise]) => self.select(test, then, otherwise),
            (Op::Lanes(op, lane), args) => self.lanes(op, lane, args),
            (Op::EndVectors, _) => put!(self.out, Size::Vector, VEX_Vzeroupper),
            (Op::Meta(meta), &[of]) => self.meta(meta, of),
            (Op::New(shape), _) => self.new_instance(shape),
            (Op::NewArray(shape), lengths) => self.new_array(shape, lengths),
            (Op::Lock, &[object]) => self.lock(object),
            (Op::Unlock, &[object]) => self.unlock(object),
            (Op::IdentityHash, &[object]) => self.identity_hash(object),
            (Op::Guard(expected, trap), &[test]) => self.guard(test, expected, trap),
            (Op::Assert(expected), &[test]) => self.assert(test, expected),
            (Op::Consume, &[value]) => _ = self.register_in(self.homes.class(value), value),
            (Op::Call(_) | Op::Selection | Op::Poll | Op::Stress, _) => self.control(block),
            (Op::If | Op::Switch(_) | Op::Return | Op::Throw | Op::Exit(_), _) => self.control(block),
            (op, args) => self.access(op, args),
        }
    }
}

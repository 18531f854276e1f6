//! The optimising compiler, but for what is particular to the machine.

pub mod bits;
mod build;
pub mod constants;
pub mod ir;
pub mod op;
pub mod passes;
mod print;
mod reduce;
pub mod stamp;

use bromo_runtime::Thread;
use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::memory::Address;
use bromo_runtime::stack::Position;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::blob::{Compilation, OptimizedTables, Tier};
use crate::unit::Unit;
use crate::{Jit, report, x64};
pub use build::faults::may_be_ignored;
use constants::Constants;
use ir::Graph;

/// Why a method is not optimised.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    Lasting(&'static str),
    ForNow(&'static str),
}

/// The calls at which methods have been inlined. They are shared by all code, and last as their bodies do.
#[derive(Default)]
pub struct Positions(Mutex<FxHashMap<(Address, InsnIndex, Address), &'static Position>>);

impl Positions {
    pub fn keep(&self, position: Position) -> &'static Position {
        let key = (
            Address::of(position.code),
            position.index,
            position.caller.map_or(Address::NULL, |at| Address::of(at)),
        );
        self.0.lock().entry(key).or_insert_with(|| Box::leak(Box::new(position)))
    }

    /// # Safety
    /// All code that has inlined from a dead class must have been freed.
    pub unsafe fn forget_dead_classes(&self) {
        let is_dead = |position: &Position| {
            let mut chain = std::iter::successors(Some(position), |position| position.caller);
            chain.any(|position| position.code.method().class().owner().is_dead())
        };
        let dead = Vec::from_iter(self.0.lock().extract_if(|_, position| is_dead(position)));
        for (_, position) in dead {
            // SAFETY: it came from a box, and only freed code and other dead positions lead to it.
            drop(unsafe { Box::from_raw(Address::of(position).as_ptr::<Position>()) });
        }
    }
}

/// Also gives the bodies that the code was made from.
pub fn compile(
    jit: &'static Jit,
    t: &Thread,
    unit: &'static Unit,
    entry: InsnIndex,
) -> Result<(Compilation, Vec<&'static Code>), Refusal> {
    let name = jit.options.print_ir.as_ref().map(|wanted| (report::name(unit.code.method()), wanted));
    let name = name.filter(|(name, wanted)| name.contains(*wanted)).map(|(name, _)| name);
    let show = |stage: &dyn std::fmt::Debug, graph: &Graph, constants: &Constants| {
        if let Some(name) = &name {
            report::print(&format!("{name} after {stage:?}\n{}\n", print::text(graph, constants, true)));
        }
    };
    let mut constants = Constants::default();
    let (graph, dependencies) = build::build(jit, t, &mut constants, unit, entry)?;
    show(&format_args!("Build"), &graph, &constants);
    let graph =
        passes::run(t, &mut constants, graph, |pass, graph, constants| show(&pass, graph, constants))?;

    let (namings, cells) = constants.into_cells(t);
    let (assembly, sites) = t.blocking(|| x64::compile_graph(jit, &graph, &namings, unit.code, entry))?;
    let methods = dependencies.bodies.iter().map(|code| code.method()).chain(dependencies.replaced);
    let mut inlined: Vec<_> = methods.map(|method| method.class()).collect();
    inlined.sort_unstable_by_key(|class| class.shape().word());
    inlined.dedup();
    let tables =
        OptimizedTables { entry, sites, constants: cells, assumptions: dependencies.assumptions.into() };
    Ok((Compilation { assembly, inlined, tier: Tier::Optimized(Box::new(tables)) }, dependencies.bodies))
}

//! The optimising compiler, but for what is particular to the machine.

mod behavior;
pub mod bits;
mod build;
pub mod constants;
pub mod ir;
pub mod lower;
mod needs;
pub mod op;
pub mod passes;
mod positions;
mod print;
mod reduce;
pub mod stamp;
mod verify;

use bromo_runtime::code::InsnIndex;
use bromo_runtime::decisions::Refusal;
use bromo_runtime::{ClassRef, MethodRef, Thread};

pub use positions::Positions;

use crate::Options;
use crate::code::decisions::Decision;
use crate::code::hierarchy::Assumption;
use crate::code::report::{self, Report};
use crate::code::unit::Unit;
pub use build::exceptions::handler_ignores_exception;
use constants::Constants;
use ir::Graph;

/// What the optimiser is given by the rest of the compilers.
#[derive(Clone, Copy)]
pub struct Context {
    pub options: &'static Options,
    pub report: &'static Report,
    pub hierarchy: &'static dyn ClassHierarchy,
}

pub trait ClassHierarchy {
    /// What a call of `resolved` on an instance of `class` runs, if the classes so far agree on that.
    fn sole_selection(&self, class: ClassRef, resolved: MethodRef) -> Option<Assumption>;
}

/// A graph that is ready for [lower], and what it relies on.
pub struct Optimized<'t> {
    pub graph: Graph,
    pub constants: Constants<'t>,
    pub dependencies: build::Dependencies,
    pub decisions: Vec<Decision>,
}

/// Builds the graph and runs the passes.
pub fn optimize<'t>(
    context: Context,
    t: &'t Thread,
    unit: &'static Unit,
    entry: InsnIndex,
) -> Result<Optimized<'t>, Refusal> {
    let name = context.options.print_ir.as_ref().map(|wanted| (report::name(unit.code.method()), wanted));
    let name = name.filter(|(name, wanted)| name.contains(*wanted)).map(|(name, _)| name);
    let observe = |stage: &str, graph: &Graph, constants: &Constants| {
        if let Some(name) = &name {
            report::print(&format!("{name} after {stage}\n{}\n", print::text(graph, constants, true)));
        }
        if context.options.verify
            && let Err(why) = verify::verify(graph)
        {
            let name = report::name(unit.code.method());
            let graph = print::text(graph, constants, true);
            panic!("the graph of {name} is wrong after {stage}: {why}\n{graph}");
        }
    };
    let mut constants = Constants::default();
    let (graph, dependencies, decisions) = build::build(context, t, &mut constants, unit, entry)?;
    observe("Build", &graph, &constants);
    let mut graph = passes::run(t, &mut constants, graph, context.options.verify, observe)?;
    if context.options.verify_assumptions {
        passes::assertions::insert(&mut graph);
    }

    Ok(Optimized { graph, constants, dependencies, decisions })
}

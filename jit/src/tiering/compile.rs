//! The stages of one optimising compilation: the graph and its passes, lowering, register allocation and emission.

use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::decisions::{Outcome, Refusal};
use bromo_runtime::stack::Slot;
use bromo_runtime::{ClassRef, MethodRef, Thread};

use crate::Jit;
use crate::arch::x64::emit::{self, Allocated, Entry, TARGET};
use crate::backend::allocate::{FrameTooLarge, allocate};
use crate::backend::block_order::BlockOrder;
use crate::backend::check;
use crate::code::blob::{Assembly, Compilation, OptimizedTables, Tier};
use crate::code::decisions::Decisions;
use crate::code::hierarchy::Assumption;
use crate::code::report;
use crate::code::sites::{Sites, Trap};
use crate::code::unit::Unit;
use crate::opt::constants::ObjectLocations;
use crate::opt::ir::Graph;
use crate::opt::lower::{self, lower};
use crate::opt::{self, Optimized};

impl opt::ClassHierarchy for Jit {
    fn sole_selection(&self, class: ClassRef, resolved: MethodRef) -> Option<Assumption> {
        self.installed.lock().hierarchy.sole_selection(class, resolved)
    }
}

/// Optimised code that is not installed yet.
pub struct Made {
    pub compilation: Compilation,
    /// Those that it was made from.
    pub bodies: Vec<&'static Code>,
    pub inlined_bytes: usize,
}

pub fn compile(
    jit: &'static Jit,
    t: &Thread,
    unit: &'static Unit,
    entry: InsnIndex,
) -> Result<Made, Refusal> {
    let context = opt::Context { options: &jit.options, report: &jit.report, hierarchy: jit };
    let Optimized { graph, constants, dependencies, decisions } = opt::optimize(context, t, unit, entry)?;
    let (locations, cells) = constants.into_cells(t);
    // The back end looks at no object, so no collection has to wait for it.
    let (assembly, sites) = t.blocking(|| generate_code(jit, &graph, &locations, unit.code, entry))?;

    let methods = dependencies.bodies.iter().map(|code| code.method()).chain(dependencies.replaced);
    let mut inlined: Vec<_> = methods.map(|method| method.class()).collect();
    inlined.sort_unstable_by_key(|class| class.shape().word());
    inlined.dedup();
    let inlined_calls = decisions.iter().filter(|decision| decision.outcome == Outcome::Inlined);
    let inlined_bytes =
        inlined_calls.filter_map(|decision| decision.callee?.decoded()).map(Code::bytecode_size).sum();
    let tables = OptimizedTables {
        entry,
        sites,
        scopes: dependencies.scopes.needed_by(assembly.places.points()),
        constants: cells,
        assumptions: dependencies.assumptions.into(),
        throws_silently: dependencies.throws_silently,
        decisions: Decisions(decisions.into()),
    };
    let compilation = Compilation { assembly, inlined, tier: Tier::Optimized(Box::new(tables)) };
    Ok(Made { compilation, bodies: dependencies.bodies, inlined_bytes })
}

/// A signal costs so much that a test is cheaper wherever null has come often.
fn has_met_null(code: &Code, index: InsnIndex) -> bool {
    Unit::of(code).is_some_and(|unit| unit.history.lock().traps.has(index, Trap::Null))
}

fn generate_code(
    jit: &'static Jit,
    graph: &Graph,
    locations: &ObjectLocations,
    code: &'static Code,
    entry: InsnIndex,
) -> Result<(Assembly, Sites), Refusal> {
    let (entry, entry_floor) = if entry == InsnIndex::ENTER {
        (Entry::Call(code.method()), Slot::LINK)
    } else {
        (Entry::Osr, code.floor())
    };
    let context = lower::Context {
        target: &TARGET,
        locations,
        positions: &jit.positions,
        entry_floor,
        allows_implicit_null_check: &|code, index| {
            jit.options.implicit_null_checks && !has_met_null(code, index)
        },
        stress_counter: jit.stress.countdown().map(|counter| counter.address()),
        verify: jit.options.verify,
    };
    let function = lower(graph, &context);

    let allocation =
        allocate(&function, &TARGET.registers).map_err(|FrameTooLarge| Refusal::FrameTooLarge)?;
    if jit.options.verify
        && let Err(why) = check::check(&function, &TARGET.registers, &allocation)
    {
        panic!("the register allocation of {} is wrong: {why}", report::name(code.method()));
    }

    let allocated = Allocated {
        function: &function,
        allocation: &allocation,
        order: &BlockOrder::of(&function, &allocation),
        entry,
        stubs: jit.stubs(),
    };
    let emitted = emit::emit(&allocated);
    if jit.options.verify
        && let Err(why) = emit::check::check(&allocated, &emitted)
    {
        panic!("the machine code of {} is wrong: {why}", report::name(code.method()));
    }
    let (assembly, positions) = emitted.encode();
    Ok((assembly, allocation.tables.finish(positions)))
}

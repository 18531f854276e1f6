//! Loading and linking every class, and noting what each instruction leads to.

use std::sync::Arc;

use bromo_classfile::{Constant, Instruction, InvokeKind};
use bromo_linker::{
    Binding, Class, ClassId, ClassSource, Invocation, LinkError, LoaderId, Method, MethodId, MethodIndex,
    select,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::handlers;
use super::scope::{File, FileIndex, Scope};
use crate::tools::Result;
use crate::tools::class_path::Entry;
use crate::tools::output::progress;
use crate::tools::program::Program;
use crate::tools::references::{Linked, References};

/// The classes of a class path, in its order.
pub struct Survey<'p> {
    pub program: &'p Program,
    pub units: Vec<Unit<'p>>,
    positions: FxHashMap<ClassId, usize>,
}

/// One class file.
pub struct Unit<'p> {
    pub name: &'p str,
    pub entry: &'p Entry,
    /// Whether it is in scope.
    pub is_named: bool,
    pub class: Option<Arc<Class>>,
    /// Why it cannot be loaded or linked.
    pub failure: Option<LinkError>,
    /// In the order of the methods.
    pub uses: Vec<Use>,
    /// The methods for which a call on an instance of it would find nothing to run.
    pub unselectable: Vec<MethodId>,
    /// The absent classes that its strings name, as for `Class.forName`.
    pub probes: Vec<String>,
}

/// An instruction's effect.
pub struct Use {
    pub method: MethodIndex,
    pub offset: u32,
    /// Whether it runs whenever its method returns.
    pub is_certain: bool,
    /// Whether a handler around it expects a class to be missing.
    pub is_probe: bool,
    pub effect: Effect,
}

/// Whatever stays within the JDK is left out.
pub enum Effect {
    Call(MethodId),
    Dispatch(Dispatch),
    New(ClassId),
    Initialize(ClassId),
    Literal(ClassId),
    Throw(LinkError),
}

/// A call that the receiver decides.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dispatch {
    pub kind: InvokeKind,
    pub referenced: ClassId,
    pub resolved: MethodId,
}

impl<'p> Survey<'p> {
    /// Takes the classes that are in scope, and with `takes_all` the others too.
    pub fn take(scope: &'p Scope, takes_all: bool) -> Result<Survey<'p>> {
        let (program, bar) = (scope.program, progress("Linking", scope.files.len()));
        let examine = |index: FileIndex, is_named| -> Result<_> {
            let unit = Unit::new(program, scope.files[index.0], is_named)?;
            bar.inc(1);
            Ok((index, unit.class.as_ref().map(|class| scope.named_by(class)).unwrap_or_default(), unit))
        };
        // Breadth first: each wave is examined in parallel, and the classes that it names are the next.
        let mut taken = Vec::new();
        let mut is_taken = vec![false; scope.files.len()];
        let mut next = scope.roots()?;
        while !next.is_empty() {
            next.retain(|index| !std::mem::replace(&mut is_taken[index.0], true));
            // In order, so that the threads read different jars.
            next.sort_unstable();
            let wave: Vec<_> = next.par_drain(..).map(|index| examine(index, true)).collect::<Result<_>>()?;
            for (index, named, unit) in wave {
                next.extend(named);
                taken.push((index, unit));
            }
        }
        let others = (0..is_taken.len()).into_par_iter().filter(|&index| takes_all && !is_taken[index]);
        let others: Vec<_> = others.map(|index| examine(FileIndex(index), false)).collect::<Result<_>>()?;
        taken.extend(others.into_iter().map(|(index, _, unit)| (index, unit)));
        taken.sort_by_cached_key(|(index, _)| *index);
        let units: Vec<Unit> = taken.into_iter().map(|(_, unit)| unit).collect();
        let ids = units
            .iter()
            .enumerate()
            .filter_map(|(position, unit)| Some((unit.class.as_ref()?.id(), position)));
        Ok(Survey { program, positions: ids.collect(), units })
    }

    /// A class of the JDK has none.
    pub fn unit(&self, class: ClassId) -> Option<&Unit<'p>> {
        Some(&self.units[*self.positions.get(&class)?])
    }

    /// What the call runs on an instance of `receiver`, if it can be made on one.
    pub fn select(
        &self,
        call: Dispatch,
        receiver: &Class,
    ) -> Option<std::result::Result<MethodId, LinkError>> {
        let [referenced, owner] =
            [call.referenced, call.resolved.class].map(|id| self.program.linker.class(id));
        let resolved = owner.method(call.resolved.index);
        // Only `invokespecial` looks at the caller.
        let invocation = Invocation { kind: call.kind, caller: receiver, referenced: &referenced, resolved };
        receiver.is_subtype_of(&referenced).then(|| invocation.select(receiver).map(Method::id))
    }
}

impl<'p> Unit<'p> {
    fn new(program: &Program, File { name, entry }: File<'p>, is_named: bool) -> Result<Unit<'p>> {
        let mut unit = Unit {
            name,
            entry,
            is_named,
            class: None,
            failure: None,
            uses: Vec::new(),
            unselectable: Vec::new(),
            probes: Vec::new(),
        };
        match program.load(name) {
            Ok(class) => {
                unit.failure = program.linker.link_with_supertypes(&mut &program.env, &class).err();
                References::of(program, &class, |references| {
                    for method in class.methods() {
                        scan(references, method, &mut unit.uses);
                    }
                });
                unit.unselectable = find_unselectable(&class);
                unit.probes = find_probes(program, &class);
                unit.class = Some(class);
            }
            Err(error) => {
                // A damaged jar is bad input, and no finding.
                if error.parties().is_empty() {
                    entry.find(name)?;
                }
                unit.failure = Some(error);
            }
        }
        Ok(unit)
    }

    pub fn uses_in(&self, method: MethodIndex) -> &[Use] {
        let rest = &self.uses[self.uses.partition_point(|other| other.method < method)..];
        &rest[..rest.partition_point(|other| other.method == method)]
    }
}

fn scan(references: &mut References, method: Method, uses: &mut Vec<Use>) {
    let Ok(Some(code)) = method.code() else { return };
    let probed = handlers::probed_ranges(method, &code);
    // A branch or a return that has been passed may skip all before this offset.
    let mut certain_from = 0;
    for (offset, instruction) in code.instructions().flatten() {
        let mut add = |effect| {
            let is_probe = probed.iter().any(|range| range.contains(&offset));
            uses.push(Use {
                method: method.index(),
                offset,
                is_certain: offset >= certain_from,
                is_probe,
                effect,
            });
        };
        let linked =
            references.link(method, instruction, &mut |linked| effects(method.class(), linked, &mut add));
        if let Err(error) = linked {
            add(Effect::Throw(error));
        }
        certain_from = match instruction {
            Instruction::Return(_) => u32::MAX,
            _ => instruction.targets().fold(certain_from, u32::max),
        };
    }
}

fn effects(user: &Class, linked: Linked, add: &mut impl FnMut(Effect)) {
    let is_ours = |class: &Class| class.loader() != LoaderId::BOOT;
    let initialized = match linked {
        Linked::Literal(class) => {
            add(Effect::Literal(class.id()));
            None
        }
        Linked::Field(field) => field.flags().is_static().then_some(field.class()),
        Linked::New(class) => {
            if is_ours(class) {
                add(Effect::New(class.id()));
            }
            Some(class)
        }
        Linked::Call(call) if call.binding() == Binding::Direct => {
            match call.select(call.referenced) {
                Ok(selected) if is_ours(selected.class()) => add(Effect::Call(selected.id())),
                Ok(_) => {}
                Err(error) => add(Effect::Throw(error)),
            }
            (call.kind == InvokeKind::Static).then_some(call.resolved.class())
        }
        Linked::Call(Invocation { kind, referenced, resolved, .. }) => {
            add(Effect::Dispatch(Dispatch { kind, referenced: referenced.id(), resolved: resolved.id() }));
            None
        }
    };
    if let Some(class) = initialized.filter(|&class| is_ours(class) && !user.is_subclass_of(class)) {
        add(Effect::Initialize(class.id()));
    }
}

fn find_unselectable(class: &Class) -> Vec<MethodId> {
    if class.flags().is_abstract() {
        return Vec::new();
    }
    let is_abstract = |method: Method| method.flags().is_abstract();
    let has_abstract = class.ancestry().any(|class| class.methods().any(is_abstract));
    let owners = class.supertypes().filter(|owner| has_abstract || owner.is_interface());
    let methods = owners.flat_map(Class::methods).filter(|method| method.is_virtual());
    methods.filter(|&method| select(class, method).is_err()).map(Method::id).collect()
}

fn find_probes(program: &Program, class: &Class) -> Vec<String> {
    let pool = class.pool();
    let probe = |(_, constant)| {
        let Constant::String(text) = constant else { return None };
        let text = str::from_utf8(pool.utf8(text).ok()?.as_bytes()).ok()?;
        let is_name = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._$".contains(&byte))
            && text.starts_with(char::is_lowercase)
            && text.rsplit_once('.')?.1.starts_with(char::is_uppercase);
        if !is_name {
            return None;
        }
        let name = text.replace('.', "/");
        let is_absent =
            program.class_path.holders(&name).next().is_none() && program.copies(&name).is_empty();
        is_absent.then_some(name)
    };
    pool.iter().filter_map(probe).collect()
}

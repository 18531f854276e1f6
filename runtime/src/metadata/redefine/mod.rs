//! Giving classes new code and new members while they run. A frame finishes in the version that it began in.
//!
//! All that can fail or run Java code comes first. Then the world stops once, and nothing can fail after the instances
//! have grown. What keeps that safe:
//!
//! - A class keeps its shape and its mirror, a member its index, and a field its offset. No other member ever gets
//!   them. So whatever still names a removed member reads its own field, or runs a body that throws.
//! - Vtables and itables only remember selections. They are emptied, and the methods get new indices.
//! - So the instructions that hold an index or a size are unlinked, in old bodies too, and all compiled code is discarded.

mod annex;
mod fields;
mod history;
mod relink;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use bromo_linker::{Latitude, Revision, RevisionError};

use self::annex::Annex;
pub(super) use self::history::History;
use super::{Class, ClassRef, loading};
use crate::code::ChangingFinals;
use crate::thread::{World, stop_the_world};
use crate::{Exception, Obj, Thread, Thrown};

pub enum RedefineError {
    /// The class file cannot be a version of its class.
    Refused(RevisionError),
    /// Verification has failed, or loading a class for it.
    Thrown(Thrown),
    /// The instances of this class have no place for more fields: arrays and mirrors go on behind them.
    FixedLayout(ClassRef),
    /// The heap has no room for the new fields.
    NoRoom,
}

/// A version of a class that nothing leads to yet.
struct Draft<'t> {
    version: ClassRef,
    annex: Option<Annex<'t>>,
}

/// Redefines all of the classes or none. Of two files for one class the later counts.
pub fn redefine_classes(
    t: &Thread,
    classes: &[(ClassRef, Vec<u8>)],
    latitude: Latitude,
) -> Result<(), RedefineError> {
    loop {
        let outcome = t.scope(|t| {
            let mut drafts: Vec<Draft> = Vec::new();
            for (class, bytes) in classes {
                let draft = draft(t, class, bytes, latitude)?;
                drafts.retain(|earlier| earlier.version != *class);
                drafts.push(draft);
            }
            let versions = Vec::from_iter(drafts.iter().map(|draft| draft.version.linked().clone()));
            loading::with_linker(t, |linker, env| linker.link_versions(env, &versions))
                .map_err(RedefineError::Thrown)?;
            stop_the_world(t, |world| install(world, &drafts, &versions))
        });
        // A loader that verification has called may have redefined one of the classes.
        if !matches!(outcome, Err(RedefineError::Refused(RevisionError::Outdated))) {
            return outcome;
        }
    }
}

fn draft<'t>(
    t: &'t Thread,
    class: ClassRef,
    bytes: &[u8],
    latitude: Latitude,
) -> Result<Draft<'t>, RedefineError> {
    let statics = class.static_layout();
    let linked =
        t.runtime().linker().revise_within(class, bytes, latitude).map_err(RedefineError::Refused)?;
    class.link(t).map_err(RedefineError::Thrown)?;
    let version = class.owner().arenas.class(Class::version_of(class, linked));
    // A mirror has room for the static fields that its class has when it is made.
    let annex =
        class.mirror(t).and_then(|_| Annex::for_new_fields(t, version, statics)).map_err(|thrown| {
            t.catch(Exception::OutOfMemory.class_name())
                .map_or(RedefineError::Thrown(thrown), |_| RedefineError::NoRoom)
        })?;
    Ok(Draft { version, annex })
}

fn install(
    world: &World,
    drafts: &[Draft],
    versions: &[Arc<bromo_linker::Class>],
) -> Result<(), RedefineError> {
    let (t, runtime) = (world.current, world.current.runtime());
    // The linker would count dead classes among the subtypes.
    world.finish_unloading();
    let revision = runtime.linker().plan_revision(versions).map_err(RedefineError::Refused)?;
    let changes_members = revision.changes_members();
    let affected = affected_classes(t, &revision);
    // Growing may collect.
    let _keepers: Vec<Obj> = affected.iter().filter_map(|(class, _)| class.keeper(t)).collect();
    fields::grow_instances(world, &affected)?;

    let finals = Vec::from_iter(drafts.iter().map(|draft| ChangingFinals::before(draft.version)));
    let removed = Vec::from_iter(drafts.iter().flat_map(|draft| fields::removed_by(draft.version)));
    for (class, _) in &affected {
        class.note_table_room();
    }
    revision.install();
    for draft in drafts {
        draft.version.make_current();
        if let Some(annex) = &draft.annex {
            annex.install(t, draft.version);
        }
    }
    if changes_members {
        relink::relink(runtime, affected.iter().map(|(class, _)| *class));
        fields::clear(world, &removed);
    }
    let mut spoils_constants = false;
    for (draft, earlier) in drafts.iter().zip(finals) {
        spoils_constants |= ChangingFinals::carry_over(draft.version, &earlier);
    }

    runtime.redefinitions.fetch_add(1, Ordering::Relaxed);
    if let Some((invalidation, code_map)) = runtime.invalidation().zip(runtime.code_map()) {
        if changes_members {
            invalidation.discard_all();
        } else {
            // Optimised code does not list the classes whose final fields it has folded.
            invalidation
                .discard(&|class| spoils_constants || drafts.iter().any(|draft| draft.version == class));
        }
        world.deoptimize(|pc| code_map.is_discarded(pc));
    }
    Ok(())
}

/// The classes whose members or tables change, each with what it becomes. One that has no shape yet gets a new one.
fn affected_classes(t: &Thread, revision: &Revision) -> Vec<(ClassRef, Arc<bromo_linker::Class>)> {
    let classes = if revision.changes_members() { revision.classes() } else { &[] };
    classes.iter().filter_map(|new| Some((t.runtime().adopted(new)?, new.clone()))).collect()
}

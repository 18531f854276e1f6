//! Giving classes new code while they run. A frame finishes in the version that it began in.

use bromo_linker::RevisionError;

use super::{Class, ClassRef};
use crate::code::ChangingFinals;
use crate::metadata::loading;
use crate::thread::stop_the_world;
use crate::{Thread, Thrown};

pub enum RedefineError {
    /// The class file cannot be a version of its class.
    Refused(RevisionError),
    /// Verification has failed, or loading a class for it.
    Thrown(Thrown),
}

/// Redefines all of the classes or none.
pub fn redefine_classes(t: &Thread, classes: &[(ClassRef, Vec<u8>)]) -> Result<(), RedefineError> {
    let runtime = t.runtime();
    let mut versions = Vec::new();
    for (class, bytes) in classes {
        let linked = runtime.linker().revise(class, bytes.clone()).map_err(RedefineError::Refused)?;
        class
            .link(t)
            .and_then(|()| loading::with_linker(t, |linker, env| linker.link(env, &linked)))
            .map_err(RedefineError::Thrown)?;
        versions.push(class.owner().arenas.class(Class::version_of(class, linked)));
    }
    stop_the_world(t, |world| {
        let mut spoils_constants = false;
        for version in &versions {
            spoils_constants |= ChangingFinals::carry_over(version, || version.make_current());
        }
        runtime.redefinitions.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        if let Some((invalidation, code_map)) = runtime.invalidation().zip(runtime.code_map()) {
            // Optimised code does not list the classes whose final fields it has folded.
            invalidation.discard(&|class| spoils_constants || versions.contains(&class));
            world.deoptimize(|pc| code_map.is_discarded(pc));
        }
    });
    Ok(())
}

//! Loading and defining classes (JVMS 5.3): the linker's way out to the class library.

use std::sync::Arc;

use bromo_classfile::Mutf8;
use bromo_linker::{Definition, LinkError, Linker, LoaderId};

use super::{ClassRef, Lifetime, LoaderRef};
use crate::heap::{Cause, Goal};
use crate::thread::stop_the_world;
use crate::{Exception, JResult, Obj, Thread, Thrown, gc, throw};

/// About the memory that a large class takes.
const USUAL_CLASS: usize = 64 * crate::memory::KB;

/// What goes wrong in a call to the linker.
pub enum LinkFailure {
    Link(LinkError),
    Thrown(Thrown),
}

impl From<LinkError> for LinkFailure {
    fn from(error: LinkError) -> LinkFailure {
        LinkFailure::Link(error)
    }
}

impl From<Thrown> for LinkFailure {
    fn from(thrown: Thrown) -> LinkFailure {
        LinkFailure::Thrown(thrown)
    }
}

/// Lets the linker load classes on a thread.
pub struct LinkEnv<'t> {
    thread: &'t Thread,
    /// The `ClassNotFoundException` behind the last class that was missing.
    not_found: Option<Obj<'t>>,
}

impl bromo_linker::Loader for LinkEnv<'_> {
    type Error = LinkFailure;

    fn load(
        &mut self,
        _: &Linker,
        loader: LoaderId,
        name: Mutf8,
    ) -> Result<Option<Arc<bromo_linker::Class>>, LinkFailure> {
        let t = self.thread;
        self.not_found = None;
        if t.native_stack_overflows() {
            return Err(throw::stack_overflow(t).into());
        }
        match t.scope(|t| t.library().classes.load_class(t, t.runtime().loader(loader), name)) {
            Ok(class) => {
                if let Some(class) = class {
                    t.runtime().loader(loader).owner().depend_on(class.owner());
                }
                Ok(class.map(|class| class.linked().clone()))
            }
            Err(thrown) => {
                self.not_found = Some(t.catch(Exception::ClassNotFound.class_name()).ok_or(thrown)?);
                Ok(None)
            }
        }
    }

    fn not_found(&mut self, _: LoaderId, name: Mutf8) -> LinkFailure {
        let class = Exception::NoClassDefFound.class_name();
        throw::named(self.thread, class, Some(&name.to_str_lossy()), self.not_found.take()).into()
    }

    fn not_found_for(&mut self, loader: LoaderId, name: Mutf8, error: LinkError) -> LinkFailure {
        let thrown = self.not_found(loader, name);
        self.thread.library().throwables.has_thrown(self.thread, &error);
        thrown
    }

    fn between_methods(&mut self) {
        crate::pieces::stop_if_asked(self.thread);
    }

    fn ignore(&mut self, error: LinkFailure) -> Result<String, LinkFailure> {
        let t = self.thread;
        match error {
            LinkFailure::Link(error) => Ok(error.to_string()),
            _ if t
                .exception()
                .is_some_and(|e| e.class().extends_boot_class("java/lang/VirtualMachineError")) =>
            {
                Err(error)
            }
            _ => Ok(t
                .take_exception()
                .map(|thrown| t.library().throwables.describe_exception(t, thrown))
                .unwrap_or_default()),
        }
    }
}

/// Calls the linker, and throws its error.
pub fn with_linker<T>(
    t: &Thread,
    work: impl FnOnce(&'static Linker, &mut LinkEnv) -> Result<T, LinkFailure>,
) -> JResult<T> {
    work(t.runtime().linker(), &mut LinkEnv { thread: t, not_found: None }).map_err(|failure| match failure {
        LinkFailure::Link(error) => throw::link_error(t, &error),
        LinkFailure::Thrown(thrown) => thrown,
    })
}

/// Loads a class or an array class by its internal name. A missing one is a `NoClassDefFoundError`.
pub fn load_class(t: &Thread, loader: LoaderRef, name: impl AsRef<[u8]>) -> JResult<ClassRef> {
    let class = with_linker(t, |linker, env| linker.load(env, loader.id(), name))?;
    Ok(t.runtime().class_of(&class))
}

/// As [`load_class`], but a missing class is the loader's own `ClassNotFoundException` if it
/// threw one, and otherwise `None`.
pub fn try_load_class(t: &Thread, loader: LoaderRef, name: impl AsRef<[u8]>) -> JResult<Option<ClassRef>> {
    with_linker(t, |linker, env| match (linker.try_load(env, loader.id(), name)?, env.not_found) {
        (None, Some(exception)) => Err(t.throw(exception).into()),
        (class, _) => Ok(class.map(|class| t.runtime().class_of(&class))),
    })
}

pub fn boot_class(t: &Thread, name: impl AsRef<[u8]>) -> JResult<ClassRef> {
    load_class(t, t.runtime().boot_loader(), name)
}

/// `java.lang.Class`.
pub fn mirror_class(t: &Thread) -> JResult<ClassRef> {
    let known = &t.runtime().classes.mirror_class;
    match known.get() {
        Some(class) => Ok(class),
        None => boot_class(t, "java/lang/Class").map(|class| *known.get_or_init(|| class)),
    }
}

/// The more there is, the more a thread that adds to it must help.
fn work_off_metadata(t: &Thread) {
    let metaspace = t.runtime().classes.owners.metaspace;
    // What is dead already may be all that is too much.
    if super::unload_some(t) {
        return;
    }
    if metaspace.is_far_overdue() {
        return gc::run_cycle(t, Cause::Metadata);
    }
    gc::collector::start_cycle(t, Cause::Metadata);
    if metaspace.is_overdue() {
        gc::collector::help_briefly(t);
    }
}

fn make_room_for_class(t: &Thread) -> JResult<()> {
    let (shapes, metaspace) = (&t.runtime().shapes, t.runtime().classes.owners.metaspace);
    let shortage = || {
        if metaspace.is_full() {
            Some("Metaspace")
        } else {
            shapes.is_full().then_some("Compressed class space")
        }
    };
    if shortage().is_none() {
        if metaspace.wants_collection() {
            work_off_metadata(t);
        }
        return Ok(());
    }
    // All in one stop, so that no other thread can take the room that is made before it is seen.
    let lacking = stop_the_world(t, |world| {
        world.finish_unloading();
        if shortage().is_some() {
            world.collect_for(Cause::Metadata, Goal::Full);
        }
        // Soft references may be all that keeps some loaders.
        if shortage().is_some() {
            world.collect_for(Cause::Metadata, Goal::LastResort);
        }
        shortage()
    });
    lacking.map_or(Ok(()), |space| Err(throw::out_of_memory_now(t, space)))
}

/// Derives a class, lets `prepare` finish it while no other thread can find it, and records it unless
/// it is hidden. If the loader has a class of that name, `on_duplicate` decides. Only a hidden class may
/// have a `lifetime` of its own, and `prepare` must then take its mirror.
pub fn define_class(
    t: &Thread,
    definition: Definition,
    on_duplicate: OnDuplicate,
    lifetime: Lifetime,
    prepare: impl FnOnce(ClassRef) -> JResult<()>,
) -> JResult<ClassRef> {
    let runtime = t.runtime();
    // The VM loads boot classes where it cannot collect, and in order to throw. Those may pass the bounds.
    if definition.loader != LoaderId::BOOT || definition.hidden.is_some() {
        make_room_for_class(t)?;
        if !gc::ceiling::admits(t, USUAL_CLASS) {
            return Err(throw::out_of_memory_now(t, "Metaspace"));
        }
    }
    let define = |linker: &'static Linker, env: &mut LinkEnv| {
        let host = definition.hidden.as_ref().and_then(|hidden| hidden.nest_host.as_ref());
        let host = host.map(|host| runtime.class_of(host));
        let class = runtime.adopt(derive(env, linker, definition)?, lifetime);
        // No loader is asked for this host, which may be a weak hidden class itself.
        if let Some(host) = host {
            class.owner().depend_on(host.owner());
        }
        prepare(class)?;
        if !class.is_hidden()
            && let Err(error) = linker.record(class.loader().id(), class)
        {
            let earlier = error.earlier_class().filter(|_| on_duplicate == OnDuplicate::UseEarlier);
            // With no mirror, nothing but the list of all classes leads to the one that has lost.
            if earlier.is_some() && class.existing_mirror(t).is_none() {
                runtime.classes.remove(class);
            }
            return earlier.map(|earlier| runtime.class_of(earlier)).ok_or(error.into());
        }
        runtime.classes.totals.loaded.add(class);
        t.library().classes.has_defined(t, class);
        Ok(class)
    };
    runtime.classes.totals.timing(t, || with_linker(t, define))
}

/// Derives a class, and does so once more if the class library amends its class file.
fn derive(
    env: &mut LinkEnv,
    linker: &Linker,
    definition: Definition,
) -> Result<Arc<bromo_linker::Class>, LinkFailure> {
    let (injected_fields, skip_access_checks) = (definition.injected_fields, definition.skip_access_checks);
    let class = linker.derive(env, definition)?;
    let amended = if class.is_hidden() { None } else { env.thread.library().classes.amend(&class) };
    let Some(bytes) = amended else { return Ok(class) };
    linker.discard(&class);
    let mut definition = Definition::new(class.loader(), bytes);
    definition.origin = class.origin().clone();
    definition.trusted = class.is_trusted();
    definition.skip_access_checks = skip_access_checks;
    definition.injected_fields = injected_fields;
    linker.derive(env, definition)
}

/// What defining a class does if its loader has one of that name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnDuplicate {
    /// Throws `LinkageError`.
    Fail,
    /// For the boot loader, in which threads race.
    UseEarlier,
}

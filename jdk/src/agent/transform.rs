//! Passing class files through the agents' transformers.

use bromo_classfile::Outline;
use bromo_linker::{ClassBytes, Definition, LoaderId, ModuleTarget};
use bromo_runtime::object::allocate;
use bromo_runtime::{ClassRef, JResult, Obj, Thread};

use super::jvmti::{self, Subject};
use crate::known::{self, known};
use crate::lang::{loader, module};
use crate::{Release, text};

known! {
    modules = "jdk/internal/module/Modules" {
        methods {
            TRANSFORMED_BY_AGENT = "transformedByAgent" "(Ljava/lang/Module;)V",
        }
    }
    class_loaders = "jdk/internal/loader/ClassLoaders" {
        statics {
            APP_LOADER: Ref = "APP_LOADER",
        }
    }
}

/// What the transformers have done to a class file.
#[derive(Default)]
pub(crate) struct Changes {
    any: bool,
    /// What the transformers that can retransform were given, if they changed it.
    original: Option<ClassBytes>,
}

/// Lets agents change a class that is about to be derived. [`Changes::apply`] finishes the job.
#[inline]
pub(crate) fn on_load(t: &Thread, definition: &mut Definition, protection_domain: Option<Obj>) -> Changes {
    // A transformer is Java code, which a thread cannot run before it has its object or after.
    if !jvmti::may_have_hooks() || definition.hidden.is_some() || t.object().is_none() {
        return Changes::default();
    }
    let loader = t.runtime().loader(definition.loader);
    let subject = Subject { loader, name: definition.name, protection_domain, redefined: None };
    let changes = transform(t, &subject, &mut definition.bytes, Occasion::NewBytes);
    if changes.any && definition.trusted {
        // Before JDK 25 a boot class is not verified even now, but a damaged one is left for the linker to describe.
        let bytes = &definition.bytes;
        definition.trusted = Release::current() < Release::Jdk25
            && Outline::parse(bytes).is_ok_and(|outline| outline.check_format(bytes).is_ok());
    }
    changes
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    /// Loading or redefinition.
    NewBytes,
    Retransformation,
}

/// The environments that cannot retransform come first, and their changes are made once and for all
/// (JVMTI, "Class File Load Hook").
pub(super) fn transform(
    t: &Thread,
    subject: &Subject,
    bytes: &mut ClassBytes,
    occasion: Occasion,
) -> Changes {
    let (repeated, once): (Vec<_>, Vec<_>) = jvmti::hooks().into_iter().partition(|hook| hook.retransforms);
    let run = |hooks: &[jvmti::Hook], bytes: &mut ClassBytes| {
        let mut changed = false;
        for hook in hooks {
            if let Some(new) = hook.call(t, subject, bytes) {
                (*bytes, changed) = (new, true);
            }
        }
        changed
    };
    let changed_once = occasion == Occasion::NewBytes && run(&once, bytes);
    let original = Some(bytes.clone()).filter(|_| run(&repeated, bytes));
    Changes { any: changed_once || original.is_some(), original }
}

impl Changes {
    /// For a class that has been derived, and that no other thread can find yet.
    #[inline]
    pub(crate) fn apply(&self, t: &Thread, class: ClassRef) -> JResult<()> {
        if self.any {
            known::class::ORIGINAL_BYTES.set(t, class.mirror(t)?, self.original_array(t)?);
        }
        self.add_reads(t, class)
    }

    pub(super) fn original_array<'t>(&self, t: &'t Thread) -> JResult<Option<Obj<'t>>> {
        self.original
            .as_ref()
            .map(|bytes| allocate::array_of(t, text::byte_array_class(t)?, bytes))
            .transpose()
    }

    /// Lets the module of a changed class read the two unnamed modules in which agents have their classes.
    pub(super) fn add_reads(&self, t: &Thread, class: ClassRef) -> JResult<()> {
        let object = self.any.then(|| module::named_object(t, class.module())).flatten();
        let Some(object) = object.filter(|&object| !known::module::READS_AGENTS.get(t, object)) else {
            return Ok(());
        };
        // The linker is told first, because the Java code below may itself need transformed classes.
        let linker = t.runtime().linker();
        for loader in [LoaderId::BOOT, loader::loader_of(t, class_loaders::APP_LOADER.get(t)?).id()] {
            linker.add_reads(class.module(), ModuleTarget::One(linker.unnamed_module(loader)));
        }
        known::module::READS_AGENTS.set(t, object, true);
        modules::TRANSFORMED_BY_AGENT.call(t, &[object.into()]).map(drop)
    }
}

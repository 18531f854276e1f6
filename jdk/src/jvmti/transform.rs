//! Passing class files through the agents' transformers.

use bromo_linker::ClassBytes;
use bromo_runtime::Thread;

use super::events::{Hook, hooks};
use crate::natives::lang::transform::{Changes, ClassTransformer, Subject};

/// The `ClassFileLoadHook`s of all environments.
pub(super) struct LoadHooks;

impl ClassTransformer for LoadHooks {
    fn transform(&self, t: &Thread, subject: &Subject, bytes: &mut ClassBytes) -> Changes {
        transform(t, subject, bytes, Occasion::NewBytes)
    }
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
    let (repeated, once): (Vec<_>, Vec<_>) = hooks().into_iter().partition(|hook| hook.retransforms);
    let run = |hooks: &[Hook], bytes: &mut ClassBytes| {
        let mut changed = false;
        for hook in hooks {
            if let Some(new) = hook.call(t, subject, bytes) {
                *bytes = new;
                changed = true;
            }
        }
        changed
    };
    let changed_once = occasion == Occasion::NewBytes && run(&once, bytes);
    let before = bytes.clone();
    let original = if run(&repeated, bytes) { Some(before) } else { None };
    Changes { any: changed_once || original.is_some(), original }
}

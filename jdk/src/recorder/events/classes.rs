//! Classes that are loaded, defined and unloaded.

use bromo_runtime::metadata::Owner;
use bromo_runtime::{ClassRef, LoaderRef, Thread};

use super::with_current_thread;
use crate::natives::lang::activity::Ticks;
use crate::recorder::constants::fields;
use crate::recorder::java::registration;
use crate::recorder::settings::Kind;
use crate::recorder::state::STATE;
use crate::recorder::{Recorder, recorder, recording};

impl Recorder {
    /// While a recording runs, the constants know the loader of every class.
    pub(super) fn meet_loaders(&self, t: &Thread) {
        let classes = self.runtime.loaded_classes();
        let constants = &mut self.store.write().constants;
        for class in classes {
            constants.meet(t, class.loader());
        }
    }

    fn meet(&self, t: &Thread, loader: LoaderRef) {
        let has_met = self.store.read().constants.has_met(loader);
        if !has_met {
            self.store.write().constants.meet(t, loader);
        }
    }
}

#[inline]
pub fn has_defined(t: &Thread, class: ClassRef) {
    let Some(recorder) = recording() else { return };
    recorder.meet(t, class.loader());
    if let Some(event) = recorder.instant(Kind::ClassDefine) {
        event.on(t).commit(&fields!["definedClass": class, "definingClassLoader": class.loader()]);
    }
}

/// The VM has asked `initiator` for the class.
pub fn has_loaded(t: &Thread, began: Ticks, class: ClassRef, initiator: LoaderRef) {
    if let Some(event) = recorder().since(Kind::ClassLoad, began) {
        recorder().meet(t, initiator);
        event.on(t).commit(&fields![
            "loadedClass": class,
            "definingClassLoader": class.loader(),
            "initiatingClassLoader": initiator,
        ]);
    }
}

pub fn has_unloaded(classes: &[ClassRef]) {
    registration::forget_unloaded(classes);
    let Some(recorder) = STATE.recorder.get() else { return };
    with_current_thread(|t| {
        for &class in classes.iter().filter(|class| !class.is_array()) {
            if let Some(event) = recorder.instant(Kind::ClassUnload) {
                event.on(t).commit(&fields!["unloadedClass": class, "definingClassLoader": class.loader()]);
            }
        }
    });
}

/// It follows the events of all dead classes, each of which may name another as the class of its loader.
pub fn will_free(owner: &Owner) {
    let Some(recorder) = STATE.recorder.get() else { return };
    let constants = &mut recorder.store.write().constants;
    constants.forget_unloaded(&owner.classes());
    if let Some(loader) = owner.loader_id() {
        constants.forget_loader(loader);
    }
}

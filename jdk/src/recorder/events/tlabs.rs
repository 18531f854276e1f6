//! The objects that did not fit in their thread's TLAB. These are not samples: each has its event.

use bromo_runtime::object::allocate::Supply;
use bromo_runtime::{Obj, Thread};

use crate::recorder::constants::fields;
use crate::recorder::recording;
use crate::recorder::settings::Kind;

#[inline]
pub fn watches_supply() -> bool {
    let kinds = [Kind::ObjectAllocationInNewTLAB, Kind::ObjectAllocationOutsideTLAB];
    recording().is_some_and(|recorder| kinds.into_iter().any(|kind| recorder.settings.is_enabled(kind)))
}

#[inline]
pub fn has_supplied(t: &Thread, object: Obj, supply: Supply) {
    let Some(recorder) = recording() else { return };
    let (kind, tlab_size) = match supply {
        Supply::SameTlab => return,
        Supply::NewTlab(size) => (Kind::ObjectAllocationInNewTLAB, Some(size)),
        Supply::OutsideTlab => (Kind::ObjectAllocationOutsideTLAB, None),
    };
    if let Some(event) = recorder.instant(kind) {
        let (class, size) = (object.class(), object.size());
        event.on(t).commit(&fields!["objectClass": class, "allocationSize": size, "tlabSize": tlab_size]);
    }
}

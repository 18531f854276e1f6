//! Redefining and retransforming loaded classes.
//!
//! The caller first claims its classes, all at once, so that two threads cannot each hold a part. Every class file
//! then goes through the transformers, and the runtime installs the results together. Last, `classRedefinedCount` is
//! raised in each class and its subtypes, which makes reflection drop its caches.

use bromo_linker::{ClassBytes, ClassId, Latitude, RevisionError};
use bromo_runtime::metadata::{RedefineError, redefine_classes};
use bromo_runtime::{ClassRef, Thread};
use parking_lot::{Condvar, Mutex};

use super::state::STATE;
use super::transform::{Occasion, transform};
use super::{Error, Outcome, execution};
use crate::bind::known::class;
use crate::config::config;
use crate::natives::lang::transform::Subject;
use crate::recorder;

/// The classes that threads are changing.
pub(crate) struct Claims {
    claimed: Mutex<Vec<(ClassId, std::thread::ThreadId)>>,
    released: Condvar,
}

impl Claims {
    pub const fn new() -> Claims {
        Claims { claimed: Mutex::new(Vec::new()), released: Condvar::new() }
    }
}

pub fn is_modifiable(class: ClassRef) -> bool {
    class.bytes().is_some() && !class.is_hidden()
}

/// Gives each class a new class file, after the transformers have seen it. With none, it is retransformed.
/// Either all of the classes change or none does.
pub fn redefine(t: &Thread, requests: Vec<(ClassRef, Option<ClassBytes>)>) -> Outcome {
    if !requests.iter().all(|request| is_modifiable(request.0)) {
        return Err(Error::UNMODIFIABLE_CLASS);
    }
    let _claim = Claim::wait_for(t, requests.iter().map(|request| request.0.id()).collect());
    let (mut definitions, mut originals) = (Vec::new(), Vec::new());
    for (class, bytes) in requests {
        let mirror = class.mirror(t)?;
        let (mut bytes, occasion) = match bytes {
            Some(bytes) => (bytes, Occasion::NewBytes),
            None => (original_bytes(t, class)?, Occasion::Retransformation),
        };
        let subject = Subject {
            loader: class.loader(),
            name: Some(class.name()),
            protection_domain: crate::natives::reflect::mirror::protection_domain().get(t, mirror),
            redefined: Some(mirror),
        };
        let mut changes = transform(t, &subject, &mut bytes, occasion);
        // The flight recorder comes last among those that can retransform.
        if let Some(recorded) = recorder::transform(t, class, &bytes)? {
            changes.original.get_or_insert(std::mem::replace(&mut bytes, recorded.into()));
        }
        changes.add_reads(t, class)?;
        originals.push((mirror, changes.original_array(t)?));
        definitions.push((class, bytes.to_vec()));
    }
    redefine_classes(t, &definitions, latitude()).inspect_err(explain)?;
    for (mirror, original) in originals {
        class::ORIGINAL_BYTES.set(t, mirror, original);
    }
    // Reflection's caches hold inherited members and annotations too.
    for class in t.runtime().loaded_classes() {
        if definitions.iter().any(|definition| class.is_subtype_of(definition.0))
            && let Some(mirror) = class.existing_mirror(t)
        {
            class::REDEFINED_COUNT.set(t, mirror, class::REDEFINED_COUNT.get(t, mirror).wrapping_add(1));
        }
    }
    for (class, _) in &definitions {
        execution::class_redefined(t, class);
    }
    Ok(())
}

/// For the flight recorder. It fails with JVMTI's name for the cause.
pub fn retransform(t: &Thread, classes: &[ClassRef]) -> Result<(), &'static str> {
    redefine(t, classes.iter().map(|&class| (class, None)).collect()).map_err(Error::name)
}

fn latitude() -> Latitude {
    let settings = &config().settings;
    if settings.enhanced_redefinition {
        Latitude::Members
    } else if settings.redefinition_adds_and_deletes_methods {
        Latitude::PrivateMethods
    } else {
        Latitude::Bodies
    }
}

/// JVMTI has no codes that would tell these causes.
fn explain(error: &RedefineError) {
    match error {
        RedefineError::Refused(RevisionError::Incompatible(error)) => {
            bromo_runtime::complain!("bromo: a redefinition is refused: {}", error.message());
        }
        RedefineError::FixedLayout(class) => {
            bromo_runtime::complain!(
                "bromo: a redefinition is refused: {class} can have no further instance field"
            );
        }
        _ => {}
    }
}

/// Where retransformation starts from.
fn original_bytes(t: &Thread, class: ClassRef) -> Outcome<ClassBytes> {
    match class::ORIGINAL_BYTES.get(t, class.mirror(t)?) {
        Some(array) => Ok(array.to_vec::<u8>().into()),
        None => class.current().bytes().cloned().ok_or(Error::UNMODIFIABLE_CLASS),
    }
}

/// Keeps other threads from changing some classes. Otherwise a thread that began before a transformer was added
/// could finish last, and undo that transformer's change.
struct Claim(Vec<ClassId>);

impl Claim {
    fn wait_for(t: &Thread, mut classes: Vec<ClassId>) -> Claim {
        let own = std::thread::current().id();
        let is_taken = |claimed: &mut Vec<(ClassId, std::thread::ThreadId)>| {
            claimed.iter().any(|(class, owner)| *owner != own && classes.contains(class))
        };
        let mut claimed = STATE.claims.claimed.lock();
        while is_taken(&mut claimed) {
            drop(claimed);
            // A thread that is suspended here must own no claim.
            t.suspendable(|| STATE.claims.released.wait_while(&mut STATE.claims.claimed.lock(), is_taken));
            claimed = STATE.claims.claimed.lock();
        }
        // A transformer may ask for the very class that it is working on.
        classes.retain(|&class| !claimed.contains(&(class, own)));
        claimed.extend(classes.iter().map(|&class| (class, own)));
        Claim(classes)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        STATE.claims.claimed.lock().retain(|(class, _)| !self.0.contains(class));
        STATE.claims.released.notify_all();
    }
}

//! An environment's tags.

use std::sync::Arc;

use bromo_runtime::Thread;
use bromo_runtime::gc::Tags;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::bind::env::JObject;
use crate::jvmti::capabilities::Capability;
use crate::jvmti::environment::Environment;
use crate::jvmti::pointers::{Array, Out, Reference, give};
use crate::jvmti::{Error, Outcome, Results, enter, in_scope_from_start, phase};

/// It is made at its first use, since each collection looks at it.
#[derive(Default)]
pub struct Table(Mutex<Option<Arc<Tags>>>);

impl Table {
    pub fn existing(&self) -> Option<Arc<Tags>> {
        self.0.lock().clone()
    }

    pub fn clear(&self) {
        *self.0.lock() = None;
    }
}

pub fn of(t: &Thread, env: &Environment) -> Outcome<Arc<Tags>> {
    env.require(Capability::TagObjects)?;
    Ok(env.heap.tags.0.lock().get_or_insert_with(|| Tags::new(t)).clone())
}

pub extern "C" fn get(env: &Environment, object: Reference, result: Out<i64>) -> Outcome {
    in_scope_from_start(|t| result.set(of(t, env)?.get(object.object(t)?)))
}

pub extern "C" fn set(env: &Environment, object: Reference, tag: i64) -> Outcome {
    in_scope_from_start(|t| {
        of(t, env)?.set(object.object(t)?, tag);
        Ok(())
    })
}

pub unsafe extern "C" fn objects_with(
    env: &Environment,
    length: i32,
    wanted: Array<i64>,
    count: Out<i32>,
    objects: Out<*mut JObject>,
    their_tags: Out<*mut i64>,
) -> Outcome {
    let work = |t: &Thread, results: &Results| {
        let tags = of(t, env)?;
        // SAFETY: C passes the array with its length.
        let wanted: FxHashSet<i64> = unsafe { wanted.get(length)? }.iter().copied().collect();
        count.check()?;
        if wanted.contains(&0) {
            return Err(Error::ILLEGAL_ARGUMENT);
        }
        let is_wanted = |tag| wanted.contains(&tag);
        let found = if objects.is_null() {
            tags.find_tags(is_wanted)
        } else {
            let pairs = tags.find(t, is_wanted).ok_or(Error::OUT_OF_MEMORY)?;
            let (references, found): (Vec<JObject>, _) =
                pairs.into_iter().map(|(object, tag)| (results.take(object), tag)).unzip();
            objects.set(give(&references)?)?;
            found
        };
        their_tags.set_if_wanted(|| give(&found))?;
        count.set(found.len() as i32)
    };
    // It needs room only for what it finds.
    enter(phase::LIVE, |t| Results::collect(t, work))
}

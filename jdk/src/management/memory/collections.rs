//! What the collectors' beans report: counts, times and the last collection.
#![expect(unsafe_code)]

use super::{Manager, Pool, new_usages};
use crate::bind::Ignored;
use crate::bind::env::{JObject, resolve};
use crate::management::attributes::uptime_at;
use bromo_runtime::heap::{Collection, Kind, Total};
use bromo_runtime::object::copy_array;
use bromo_runtime::{Exception, JResult, Obj, Thread, throw};
use std::ffi::c_char;

pub(super) fn last_of(t: &Thread, collector: Manager) -> Option<Collection> {
    t.runtime().heap().last_collection(collector.kind()?)
}

pub fn total(t: &Thread, collector: Obj) -> JResult<Total> {
    let refusal = || throw::new(t, Exception::IllegalArgument, "the bean is no collector");
    Ok(t.runtime().heap().total(Manager::of(t, collector)?.kind().ok_or_else(refusal)?))
}

/// A `GcInfo` must have an attribute beyond the standard ones. Ours is the number of collecting threads.
pub const EXTRA_ATTRIBUTES: i32 = 1;

pub fn collecting_threads(t: &Thread, kind: Kind) -> i32 {
    let runtime = t.runtime();
    (if kind == Kind::Cycle { runtime.marking_threads() } else { runtime.heap().workers().threads }) as i32
}

#[repr(C)]
pub struct AttributeInfo {
    name: *const c_char,
    descriptor: u8,
    description: *const c_char,
}

pub fn describe_extra_attribute(_: &Thread, _collector: Ignored, info: *mut AttributeInfo) -> i32 {
    let (name, description) =
        (c"GcThreadCount".as_ptr(), c"How many threads share the work if there is much".as_ptr());
    // SAFETY: the library has room for as many as it was told of.
    unsafe { info.write(AttributeInfo { name, descriptor: b'I', description }) };
    EXTRA_ATTRIBUTES
}

#[repr(C)]
pub struct CollectionInfo {
    /// Zero if there has been no collection.
    number: i64,
    start: i64,
    end: i64,
    before: JObject,
    after: JObject,
    extra_count: i32,
    extra: *mut i64,
    threads: i32,
}

pub fn last_collection(t: &Thread, collector: Obj, info: *mut CollectionInfo) -> JResult<()> {
    // SAFETY: the library passes a record with two arrays for the pools, and room for the extra attribute.
    unsafe {
        (*info).number = 0;
        let Some(last) = last_of(t, Manager::of(t, collector)?) else { return Ok(()) };
        for (array, pools) in [((*info).before, &last.before), ((*info).after, &last.after)] {
            copy_array(t, (Some(new_usages(t, pools)?), 0), (resolve(t, array), 0), Pool::ALL.len() as i32)?;
        }
        (*info).start = uptime_at(last.start);
        (*info).end = uptime_at(last.end);
        (*info).number = last.number as i64;
        (*info).threads = collecting_threads(t, last.kind);
        (*info).extra.write((*info).threads.into());
    }
    Ok(())
}

//! The local references that a function gives to its agent.
//!
//! An agent's thread may poll for ever in one local frame. So a function leaves no other handle behind.

use std::cell::RefCell;

use bromo_runtime::{Obj, Thread};

use super::Outcome;
use crate::bind::env::{Env, JObject};

pub struct Results<'t> {
    t: &'t Thread,
    given: RefCell<Vec<JObject>>,
}

impl Results<'_> {
    /// Runs `work`, and keeps only the references that it has added, or none if it fails.
    pub fn collect(t: &Thread, work: impl for<'s> FnOnce(&'s Thread, &Results) -> Outcome) -> Outcome {
        let (mark, results) = (t.handle_mark(), Results { t, given: RefCell::default() });
        let outcome = work(t, &results);
        let (mut given, mut locals) = (results.given.into_inner(), Env::current().locals.borrow_mut());
        given.sort_unstable();
        // SAFETY: the handles of `work` cannot outlive it, and the agent gets no reference with an error.
        unsafe {
            locals.delete_since(t, mark, &given);
            if outcome.is_err() {
                given.into_iter().rev().for_each(|cell| locals.delete(t, cell));
            }
        }
        outcome
    }

    /// A new local reference, which C may delete. No scope of handles may be open within the work.
    pub fn add(&self, object: Option<Obj>) -> JObject {
        // SAFETY: the reference comes straight from a handle, so the thread is running.
        let cell = unsafe { Env::current().locals.borrow_mut().add(self.t, Obj::raw_or_null(object)) };
        self.given.borrow_mut().extend(object.map(|_| cell));
        cell
    }

    /// As [`Results::add`], for a handle that the work has made and nothing else uses. It needs no further room.
    pub fn take(&self, object: Obj) -> JObject {
        if Env::current().locals.borrow().has_free_cell() {
            return self.add(Some(object));
        }
        self.given.borrow_mut().push(object.cell());
        object.cell()
    }

    pub fn add_all<'o>(&self, objects: impl IntoIterator<Item = Obj<'o>>) -> Vec<JObject> {
        objects.into_iter().map(|object| self.add(Some(object))).collect()
    }
}

//! Watching methods run, one bytecode instruction at a time.
//!
//! An observed method is decoded unfused, with an [`Op::Observe`](crate::code::Op::Observe) at each point of
//! interest, and stays interpreted. Other methods and the interpreter's loop test nothing.

use rustc_hash::FxHashMap;

use crate::metadata::Dispatch;
use crate::{ClassRef, MethodRef, Obj, Thread, WeakGlobal};

/// Is told what the methods of its choice do.
pub trait Observer: Sync {
    /// Asked once for each method that has bytecode, when it is first needed.
    fn observes(&self, method: bromo_linker::Method) -> bool;

    /// The event is about the thread's newest frame. This must neither allocate objects nor run Java code.
    fn notify(&self, t: &Thread, event: Event);

    /// Once this is true it stays so. No more events are due, and observed methods may be compiled.
    fn is_done(&self) -> bool;
}

#[derive(Clone, Copy)]
pub enum Event<'t> {
    /// The frame is new, and holds its monitor if it needs one.
    Enter,
    /// A bytecode instruction is about to run. Every value is in the slot that the specification gives it.
    Step,
    /// The instruction of the last step has found the method to call.
    Call(Call),
    /// No handler of the frame takes this exception. The frame no longer knows its instruction or its locals.
    Unwind(Obj<'t>),
}

/// How a call has found its method.
#[derive(Clone, Copy)]
pub struct Call {
    /// What the symbolic reference has resolved to. An `invokedynamic` has none.
    pub resolved: Option<MethodRef>,
    /// The entry of the receiver's table that was taken, if one was.
    pub dispatch: Dispatch,
    pub receiver: Option<ClassRef>,
    pub target: MethodRef,
    /// Whether the instruction had to be linked for this call.
    pub is_linked_now: bool,
}

/// Which event an observing instruction gives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Point {
    Enter,
    Step,
    Call,
    Unwind,
}

impl Point {
    pub const ALL: [Point; 4] = [Point::Enter, Point::Step, Point::Call, Point::Unwind];
}

/// An object's place, from one, in the order in which [`ObjectNumbers`] met them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ObjectNumber(pub u32);

/// Tells objects apart without keeping them alive, and without using up identity hashes that a program may print.
#[derive(Default)]
pub struct ObjectNumbers {
    objects: Vec<(WeakGlobal, ObjectNumber)>,
    count: u32,
    by_reference: FxHashMap<u32, ObjectNumber>,
    /// How many collections there had been when `by_reference` was made.
    collections: u64,
}

impl ObjectNumbers {
    pub fn of(&mut self, t: &Thread, object: Obj) -> ObjectNumber {
        let collections = t.runtime().heap().collections();
        if std::mem::replace(&mut self.collections, collections) != collections {
            self.by_reference.clear();
            self.objects.retain(|(weak, number)| {
                let now = t.scope(|t| weak.get(t).map(Obj::raw_unchecked));
                now.map(|now| self.by_reference.insert(now.0, *number)).is_some()
            });
        }
        *self.by_reference.entry(object.raw_unchecked().0).or_insert_with(|| {
            self.count += 1;
            self.objects.push((WeakGlobal::new(t, object), ObjectNumber(self.count)));
            ObjectNumber(self.count)
        })
    }
}

//! Watching methods run, one bytecode instruction at a time, for `trace` and for debuggers.
//!
//! A body has an *observed twin*, which is decoded on demand: unfused, with an [`Op::Observe`](crate::code::Op::Observe)
//! at each [`Point`], and never compiled. A frame runs the twin while its method is observed, or while its thread
//! [asks for that](observe_frames). All other code tests nothing.

#![expect(unsafe_code)]

mod bodies;
mod departure;
mod locals;
mod numbers;
mod unwind;

pub use bodies::{
    ALL_FRAMES, adopt_rebuilt, may_have_wanted_frames, observe_frames, observe_own_frames, refresh, release,
    report_exceptions,
};
pub(crate) use bodies::{adopt_thawed, must_observe};
pub(crate) use departure::{Departure, go_on_at};
pub use departure::{Refusal, force_return, is_departing, pop_frame};
pub(crate) use locals::Amendments;
pub use locals::{Activation, Amendment, reveal_objects, take_amendment};
pub use numbers::{ObjectNumber, ObjectNumbers};
pub use unwind::catcher;
pub(crate) use unwind::unwind;

use crate::code::Code;
use crate::metadata::Dispatch;
use crate::{ClassRef, FieldRef, MethodRef, Obj, Thread, Value};

/// Is told what the methods and the threads of its choice do.
pub trait Observer: Sync {
    /// Whether every call of a method with bytecode is observed. Asked when it is first needed, and by [`refresh`].
    fn observes(&self, class: ClassRef, method: bromo_linker::Method) -> bool;

    /// Whether every thread that passes this point of an observed body reports it. Asked likewise.
    fn watches(&self, code: &Code, point: Point, bci: u16) -> bool;

    /// The event is about the thread's newest frame. No exception is pending, and this must leave none.
    fn notify(&self, t: &Thread, event: Event);

    /// Once this is true it stays so. No more events are due, and observed methods may be compiled.
    fn is_done(&self) -> bool {
        false
    }
}

/// What an observer needs of the runtime.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It chooses its methods once, and only looks. No class is unloaded, so it may keep what it has seen.
    Tracer,
    /// It may begin to observe frames that already run, and read and change them. So each frame keeps its variables,
    /// and can move to its twin wherever it can be stopped.
    Debugger,
}

#[derive(Clone, Copy)]
pub enum Event<'t> {
    /// The frame is new, and holds its monitor if it needs one.
    Enter,
    /// A bytecode instruction is about to run. Every value is in the slot that the specification gives it.
    Step,
    /// The instruction of the last step has found the method to call.
    Call(Call),
    /// The instruction of the last step is about to read a field, or to write this value to it.
    Field { field: FieldRef, object: Option<Obj<'t>>, value: Option<Value<'t>> },
    /// The frame is about to return this.
    Exit(Value<'t>),
    /// No handler of the frame takes this exception. The frame has lost its operands.
    Unwind(Obj<'t>),
    /// The frame has thrown an exception. Any frame reports this, once [asked](report_exceptions).
    Throw(Obj<'t>),
    /// The same for a frame that is at the start of the exception's handler.
    Catch(Obj<'t>),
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
pub enum Point {
    Enter,
    Step,
    Call,
    Field,
    Exit,
}

impl Point {
    pub(crate) const ALL: [Point; 5] = [Point::Enter, Point::Step, Point::Call, Point::Field, Point::Exit];
}

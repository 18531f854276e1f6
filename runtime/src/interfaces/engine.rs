//! What the runtime asks of the interpreter and the compilers.

#![expect(unsafe_code)]

use std::ops::Range;
use std::time::Duration;

use crate::code::{Code, InsnIndex};
use crate::decisions::{CallHistory, CallPlace, MethodHistory};
use crate::memory::{Address, Occupancy};
use crate::object::RawRef;
use crate::stack::sample::SampledFrame;
use crate::stack::{FramePointer, Location, Slot};
use crate::{ClassRef, CompiledMethod, JResult, MethodRef, Obj, Stub, Thread};

/// Runs methods.
pub trait Executor: Sync {
    /// Runs `method` until it returns the contents of a slot, or throws.
    ///
    /// # Safety
    /// `frame` must lie behind an entry frame, with the arguments in place.
    unsafe fn run(&self, thread: &Thread, method: MethodRef, frame: FramePointer) -> JResult<u64>;

    /// The same from the anchored frame, which throws the pending exception if there is one.
    ///
    /// # Safety
    /// That frame must be interpreted.
    unsafe fn resume(&self, t: &Thread) -> JResult<u64>;

    /// The machine code of its loop.
    fn instructions(&self) -> Range<Address> {
        Address::NULL..Address::NULL
    }

    /// The number of the register in which that loop keeps the address of the current instruction.
    fn instruction_register(&self) -> Option<usize> {
        None
    }
}

/// Turns hot methods into machine code. The interpreter asks.
pub trait Compiler: Sync {
    /// How much [heat](Code::warm) makes a method worth compiling.
    fn threshold(&self) -> i32;

    /// Compiles `code` unless that is done, and sets its method's entry point. Says if there is code now.
    fn compile(&self, code: &'static Code) -> bool;

    /// Where the newest compiled code can be entered by a frame that is at a loop, at a handler or at its start.
    fn entry(&self, code: &'static Code, index: InsnIndex) -> Option<Address>;

    /// Adds the memory of compiled code and of the compilers' tables.
    fn add_footprint(&self, footprint: &mut crate::Footprint);

    /// How long all compilations have taken.
    fn time(&self) -> Duration;

    /// The memory of compiled code.
    fn occupancy(&self) -> Occupancy;

    /// Only a running thread may ask.
    fn method_history(&self, code: &'static Code) -> MethodHistory;

    /// `None` if there is no linked call there, or the optimised code is no longer in use. Only a running thread may ask.
    fn call_history(&self, place: CallPlace) -> Option<CallHistory>;
}

/// What lies at an address in compiled code. The stack walker, the collector and signal handlers ask.
pub trait CodeMap: Sync {
    fn locate(&self, return_address: Address) -> Location;

    /// As [`CodeMap::locate`], for any word. A signal handler may ask, unless the world is stopped.
    fn try_locate(&self, return_address: Address) -> Option<Location>;

    /// Shows the frames that the instruction at `pc` stands for, newest first, and gives the slot that the stack pointer
    /// is at there. `None` if it is in no method's code. A signal handler may ask, unless the world is stopped.
    fn frames_at(&self, pc: Address, show: &mut dyn FnMut(SampledFrame)) -> Option<Slot>;

    /// Where the newest return address lies, if `pc` is in a stub and `sp` in the Java stack. A signal handler may ask.
    fn return_address_in_stub(&self, pc: Address, sp: Address) -> Option<Address>;

    /// Where to go on, if the instruction at `pc` has faulted in place of a null check. A signal handler may ask.
    fn after_null_fault(&self, pc: Address) -> Option<Address>;

    /// Where to go on to skip the access at `pc`, if that is in a compiled method. If it would have loaded an integer
    /// register, this also gives that one's number in machine code.
    ///
    /// It may allocate. A signal handler may ask all the same, since compiled code holds no lock of the allocator.
    ///
    /// # Safety
    /// The instruction at `pc` must be one at which the current thread has just faulted.
    unsafe fn after_memory_fault(&self, pc: Address) -> Option<(Address, Option<u8>)>;

    /// The method whose code has an instruction at `pc`, and the slot that `rsp` points to there.
    fn frame_at(&self, pc: Address) -> Option<(&'static Code, Slot)>;

    /// The objects that the code at a return address names. They live for as long as a frame runs it.
    fn constants(&self, return_address: Address, visit: &mut dyn FnMut(RawRef));

    /// An object that keeps the code at a return address, its classes and what it names, for a frame that leaves the stack.
    fn keeper<'t>(&self, t: &'t Thread, return_address: Address) -> JResult<Obj<'t>>;

    fn is_discarded(&self, return_address: Address) -> bool;

    /// All that is in the cache. Only a running thread may ask, and the methods last until its next safepoint.
    fn compiled_methods(&self) -> Vec<CompiledMethod>;

    fn shared_stubs(&self) -> Vec<Stub>;

    /// A line for each stub and each method's code, as Linux's `perf` reads them. Only a running thread may ask.
    fn perf_map(&self) -> String;
}

/// Turns optimised frames into interpreted ones. The unwinder and continuations ask.
pub trait Deoptimizer: Sync {
    /// Makes interpreted frames of the anchored one, which is optimised, and of those inlined in it but for
    /// the `popped` newest. Gives the newest that is left. This starts no collection.
    ///
    /// # Safety
    /// The caller must go on in that frame.
    unsafe fn deoptimize(&self, t: &Thread, popped: usize) -> FramePointer;

    /// For optimised code at this return address: `None` if it has no virtual objects, and else the entries into
    /// their monitors.
    fn virtual_monitors(&self, pc: Address) -> Option<usize>;

    /// What the interpreter would have in a slot, of the frame that is inlined `depth` deep in an optimised one.
    ///
    /// # Safety
    /// The frame must be stopped at that return address.
    unsafe fn slot(&self, frame: FramePointer, pc: Address, depth: usize, number: u32) -> SlotValue;

    /// Makes the virtual objects of an optimised frame. This starts no collection.
    ///
    /// # Safety
    /// As for [`Deoptimizer::slot`], and the frame must not go on in its code.
    unsafe fn make_virtual_objects(&self, t: &Thread, frame: FramePointer, pc: Address) -> Vec<RawRef>;
}

#[derive(Clone, Copy)]
pub enum SlotValue {
    Bits(u64),
    /// An index among the frame's virtual objects.
    Virtual(usize),
}

/// The code that is in a debugger's way.
#[derive(Clone, Copy)]
pub enum Obstacle<'a> {
    /// What lies at these return addresses.
    Frames(&'a [Address]),
    /// What runs these methods, or may have inlined them.
    Methods(&'a [MethodRef]),
    /// What goes to a handler without telling the runtime.
    SilentThrows,
}

/// Gives up the code whose assumptions have ended.
pub trait Invalidation: Sync {
    /// Gives up the code that counts on there being no instance of `class`, which is linked.
    fn admit(&self, t: &Thread, class: ClassRef);

    /// A slice of the search for code that names an object which this marking has not reached. Once the marking
    /// `is_complete`, such code is taken out of use. Says whether work is left, in which case the marking must not end.
    fn retire_dying_code(&self, marking: u64, is_complete: bool) -> bool;

    /// A slice of unlisting the code that names a dead object, and all that is known of these classes, whose owners
    /// [are unloading](crate::metadata::Owner::is_unloading). It is called until it says that no work is left.
    fn forget_the_dead(&self, classes: &[ClassRef]) -> bool;

    /// A slice of freeing what was unlisted. It is called until it says that no work is left.
    ///
    /// # Safety
    /// The world must have been stopped since the unlisting ended.
    unsafe fn free_the_dead(&self) -> bool;

    /// Gives up all code that has inlined from a redefined class. The world is stopped. The runtime sees to
    /// unoptimised frames that wait for a callee; any other must leave its code when it gets back.
    fn discard(&self, is_redefined: &dyn Fn(ClassRef) -> bool);

    /// The same for code that has done nothing wrong.
    fn clear(&self, obstacle: Obstacle);

    /// The same for all code and all assumptions, once classes have other members.
    fn discard_all(&self);

    /// Gives up all code whose frames may need objects to be made when they deoptimise. The world is stopped.
    fn discard_code_with_virtual_objects(&self);

    /// If the code at a return address has inlined from `class`, its frames that are stopped in the runtime must
    /// not go on with what they have loaded from the heap. The code stays in use. The world is stopped.
    fn evict_frames(&self, return_address: Address, class: ClassRef);
}

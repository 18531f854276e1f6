//! What the compilers have decided, and why. They keep it always, as plain data, so that a profiler can ask at any time.
//!
//! Nothing keeps the classes and methods in an answer loaded, so they last until the asking thread's next safepoint.

use std::fmt;
use std::time::Duration;

use crate::code::{Code, InsnIndex, Op};
use crate::metadata::Dispatch;
use crate::{ClassRef, MethodRef};

/// Why the optimiser has made no code for a method.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Refusal {
    TooLarge,
    TooManySlots,
    Irreducible,
    FrameTooLarge,
    UnbalancedLocks,
    /// The only one after which it tries again.
    Initializing,
    UnresolvedMember,
    /// Only unverified bytecode can do this.
    IllTypedSlot,
    NoBytecode,
    Panic,
}

/// A clause about the method.
impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Refusal::TooLarge => "it is too large",
            Refusal::TooManySlots => "it has too many local variables",
            Refusal::Irreducible => "its loops have too many entries",
            Refusal::FrameTooLarge => "its frame is too large",
            Refusal::UnbalancedLocks => "its locks are not balanced",
            Refusal::Initializing => "it uses a class that is being initialised",
            Refusal::UnresolvedMember => "a field or a method that it uses is not resolved",
            Refusal::IllTypedSlot => "it reads a slot that may hold nothing, or a value of another type",
            Refusal::NoBytecode => "it has no bytecode",
            Refusal::Panic => "the optimiser has failed",
        })
    }
}

/// One run of either compiler.
#[derive(Clone, Copy, Debug)]
pub struct Compilation {
    pub method: MethodRef,
    /// Its place in the order of compilations, or zero if its code was not installed.
    pub number: u32,
    pub is_optimized: bool,
    pub is_osr: bool,
    pub code_size: usize,
    /// Of the method's own bytecode, and of that which the optimiser has inlined.
    pub own_bytes: usize,
    pub inlined_bytes: usize,
    pub time: Duration,
    /// Code may also go uninstalled without one: for want of room, or because it is out of date already.
    pub refusal: Option<Refusal>,
}

/// Why optimised code was left, or given up.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Cause {
    Unreached,
    /// A call has met a receiver of a class that the code did not expect.
    NewReceiver,
    /// The same for a cast or an `instanceof`.
    NewTestedClass,
    /// The same for the array that a reference is stored in.
    NewArrayClass,
    Null,
    /// An instruction other than a call is about to throw.
    Throws,
    /// A call is about to throw, or its target has yet to be selected.
    RareCall,
    /// A handler catches what the code could not follow there.
    Caught,
    Finalizer,
    Hoisted,
    Retargeted,
    Stress,
    /// `None` once that class is unloaded.
    ClassLoaded(Option<ClassRef>),
    Redefined,
    MembersChanged,
    Debugger,
    HeapFull,
    Cold,
    Unloaded,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Cause::Unreached => "unreached",
            Cause::NewReceiver => "new_receiver",
            Cause::NewTestedClass => "new_tested_class",
            Cause::NewArrayClass => "new_array_class",
            Cause::Null => "null",
            Cause::Throws => "throws",
            Cause::RareCall => "rare_call",
            Cause::Caught => "caught",
            Cause::Finalizer => "finalizer",
            Cause::Hoisted => "hoisted_check",
            Cause::Retargeted => "retargeted",
            Cause::Stress => "stress",
            Cause::ClassLoaded(_) => "class_loaded",
            Cause::Redefined => "redefined",
            Cause::MembersChanged => "members_changed",
            Cause::Debugger => "debugger",
            Cause::HeapFull => "heap_full",
            Cause::Cold => "cold",
            Cause::Unloaded => "unloaded",
        }
    }
}

/// A clause for the log.
impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Cause::Unreached => "new code was reached",
            Cause::NewReceiver | Cause::NewTestedClass | Cause::NewArrayClass => "a guess was wrong",
            Cause::Null => "null was met",
            Cause::Throws | Cause::RareCall | Cause::Caught => "an exception was thrown",
            Cause::Finalizer => "an object has a finalizer",
            Cause::Hoisted => "a check before a loop failed",
            Cause::Retargeted => "a call site was changed",
            Cause::Stress => "stress",
            Cause::ClassLoaded(Some(class)) => return write!(f, "{class} was loaded"),
            Cause::ClassLoaded(None) => "a class was loaded",
            Cause::Redefined => "a class was redefined",
            Cause::MembersChanged => "a class has other members",
            Cause::Debugger => "a debugger needs that",
            Cause::HeapFull => "the heap is full",
            Cause::Cold => "cold",
            Cause::Unloaded => "a class or an object that it names has died",
        })
    }
}

/// A frame leaves optimised code for the interpreter.
#[derive(Clone, Copy, Debug)]
pub struct Deoptimization {
    pub compiled: MethodRef,
    pub number: u32,
    /// It may be inlined.
    pub method: MethodRef,
    pub bci: u16,
    pub cause: Cause,
    /// The code is given up for it.
    pub retires: bool,
}

/// What one cause at one place has cost a method: in its own optimised code, or where it was inlined.
#[derive(Clone, Copy, Debug)]
pub struct Setback {
    pub cause: Cause,
    /// A method and an offset in its bytecode, unless the cause has no place or that method is unloaded.
    pub place: Option<(MethodRef, u16)>,
    /// How often a frame has left the code there. Threads may lose each other's counts.
    pub exits: u32,
    /// How often code was given up.
    pub retirements: u32,
}

/// Whether a method has optimised code of its own, and if not, why.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Standing {
    /// For its calls, or for one of its loops.
    Optimized,
    Queued,
    /// It has yet to run often enough, since the start or since it lost its code.
    Warming,
    Refused(Refusal),
    /// Its code has turned out to be wrong so often.
    GivenUp(u32),
    /// `-XX:CompileCommand=exclude` names it.
    Excluded,
    /// `-XX:CompileCommand=compileonly` names only others.
    NotChosen,
    Observed,
    KeepsFrame,
    /// The code cache, or the space for profiles, has been full when it needed room. It may have code by now.
    NoRoom,
    OptimizerOff,
    OldProcessor,
}

#[derive(Clone, Debug)]
pub struct MethodHistory {
    pub standing: Standing,
    /// Only a few are kept, the latest last.
    pub setbacks: Vec<Setback>,
}

/// How a call finds its target.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Binding {
    /// The target is static, private, final or a constructor, or the call names a superclass.
    Direct,
    /// The optimiser knows the receiver's class.
    ExactClass,
    /// No class that is loaded selects another.
    SoleTarget,
    /// Behind a test of the receiver's class, which deoptimises if it fails.
    Guard,
    /// Behind a test of the receiver's class, which leads to another way if it fails.
    Test,
    ConstantHandle,
    VariableHandle,
    Vtable,
    Itable,
    /// Unoptimised code tries the two receivers that are cached at the call, and then the itable.
    InlineCache,
    /// The method has no entry in a table.
    Search,
}

/// What has become of a call.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Outcome {
    Inlined,
    /// The compiler has its own instructions for the method.
    Expanded,
    /// For a call through a table, this may concern the target of the most frequent receiver that has no test.
    Called(Hindrance),
}

/// Why a call is not inlined.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Hindrance {
    CallerNotOptimized,
    Native,
    LibraryIntrinsic,
    NeverRan,
    /// By `-XX:CompileCommand`.
    Forbidden,
    /// By the class library.
    Marked,
    Observed,
    TooLarge,
    /// The callee's own optimised code is large.
    LargeCode,
    CallerTooLarge,
    TooManySlots,
    Irreducible,
    Initializing,
    Unloading,
    Recursive,
    TooDeep,
    Infrequent,
    NoProfile,
    /// The profile has seen no receiver.
    NoReceivers,
    /// More classes than the profile tells apart, or than are worth a test.
    ManyReceivers,
    /// This way is for the classes that the profile has not seen.
    UnseenReceivers,
    UnknownTarget,
}

/// One way that a call can take.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Way {
    /// `None` if it is found as the code runs.
    pub callee: Option<MethodRef>,
    pub binding: Binding,
    pub outcome: Outcome,
}

/// A call in the code that a frame runs.
#[derive(Clone, Copy)]
pub struct CallPlace<'a> {
    /// The body that is compiled, and those inlined in it down to the one that has the call. Each has the offset of
    /// its call in the bytecode.
    pub path: &'a [(&'static Code, u16)],
    pub is_optimized: bool,
    /// Whether the frame's callee was inlined. That tells apart the copies that there may be of the call.
    pub inlines: bool,
}

impl CallPlace<'_> {
    /// `None` if there is no call at that offset.
    pub fn instruction(&self) -> Option<(&'static Code, InsnIndex)> {
        let &(code, bci) = self.path.last()?;
        let mut indices = (0..code.insns().len() as u32).map(InsnIndex);
        let index =
            indices.find(|&index| code.origin(index).bci == bci && code.insn(index).op().is_call())?;
        Some((code, index))
    }

    /// What the instruction alone tells, once it is linked. The interpreter and baseline code find a target alike.
    pub fn unoptimized(&self) -> Option<CallHistory> {
        let (code, index) = self.instruction()?;
        let insn = code.insn(index);
        let (resolved, callee, binding) = match insn.op() {
            Op::CallStatic | Op::CallDirect => (None, Some(insn.callee()), Binding::Direct),
            Op::CallVirtual => (code.method_at(index).map(|(_, method)| method), None, Binding::Vtable),
            Op::CallInterface => match insn.site() {
                site if site.selects && site.method.dispatch() != Dispatch::Direct => {
                    (Some(site.method), None, Binding::InlineCache)
                }
                site => (None, Some(site.method), Binding::Direct),
            },
            Op::UnlinkedCall => return None,
            _ => (None, None, Binding::VariableHandle),
        };
        let ways = vec![Way { callee, binding, outcome: Outcome::Called(Hindrance::CallerNotOptimized) }];
        Some(CallHistory { resolved, receivers: Vec::new(), other_receivers: 0, ways })
    }
}

#[derive(Clone, Debug)]
pub struct CallHistory {
    /// What a virtual or interface call has resolved to.
    pub resolved: Option<MethodRef>,
    /// As baseline code has counted them for all callers, the most frequent first.
    pub receivers: Vec<(ClassRef, u32)>,
    /// The count of the classes that were not told apart.
    pub other_receivers: u32,
    /// At least one, in the order in which they are tried.
    pub ways: Vec<Way>,
}

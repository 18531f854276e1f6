//! The compilers' decisions, in words that a Java programmer can act on. docs/profile.md lists them.

use bromo_runtime::decisions::{self, Binding, Cause, Hindrance, Outcome, Refusal, Setback, Standing};

use super::model::{Note, Way};
use super::names;

/// Fewer exits from optimised code cost next to nothing. Each loop that was optimised as it ran may end by one.
const NOTABLE_EXITS: u32 = 100;

fn note(label: &str, text: impl Into<String>) -> Note {
    Note { label: label.into(), text: text.into() }
}

pub fn replaced() -> Note {
    note(
        "intrinsic",
        "the VM has a native routine for it, and runs the bytecode only where that cannot finish",
    )
}

pub fn in_vm(percent: u64) -> Note {
    let work = "allocating and collecting, linking, compiling, locking or throwing";
    note("in the VM", format!("{percent}% of its own time goes to the VM's work for it, such as {work}"))
}

/// For a method that has run without optimised code. With `None` there are no compilers.
pub fn standing(standing: Option<Standing>) -> Note {
    let why = match standing {
        None => "-Xint turns the compilers off",
        Some(Standing::Optimized) => {
            return note(
                "warm-up",
                "it is optimised by now; the slower samples are of calls that began before that",
            );
        }
        Some(Standing::Queued) => return note("not optimised yet", "it waits for the optimiser"),
        Some(Standing::Warming) => {
            let text = "it has not run often enough so far (see -XX:CompileThreshold)";
            return note("not optimised yet", text);
        }
        Some(Standing::GivenUp(failures)) => {
            return note(
                "not optimised",
                format!("the optimiser gave up on it after {failures} failed attempts"),
            );
        }
        Some(Standing::Refused(refusal)) => refused(refusal),
        Some(Standing::Excluded) => "-XX:CompileCommand=exclude names it",
        Some(Standing::NotChosen) => "-XX:CompileCommand=compileonly names only other methods",
        Some(Standing::Observed) => "a debugger or an agent watches it, as for a breakpoint",
        Some(Standing::KeepsFrame) => "the class library reads the arguments from its frame",
        Some(Standing::NoRoom) => {
            return note("code cache full", "it has had to wait for room; raise -XX:ReservedCodeCacheSize");
        }
        Some(Standing::OptimizerOff) => "-client or -XX:TieredStopAtLevel turns the optimiser off",
        Some(Standing::OldProcessor) => "the optimiser needs a processor with AVX2, BMI2 and FMA",
    };
    note("not optimised", why)
}

fn refused(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::TooLarge => "it is too large for the optimiser; split it into smaller methods",
        Refusal::TooManySlots => {
            "it has too many local variables for the optimiser; split it into smaller methods"
        }
        Refusal::Irreducible => {
            "its loops are nested too deeply to be entered while they run, or have too many entries; move the inner ones \
             into methods of their own"
        }
        Refusal::FrameTooLarge => "too many values are alive at once; split it into smaller methods",
        Refusal::UnbalancedLocks => {
            "its bytecode does not enter and leave monitors in pairs, as javac's does"
        }
        Refusal::Initializing => {
            "it got hot while the static initialiser of a class that it uses was running; move the work out of that initialiser"
        }
        Refusal::UnresolvedMember => {
            "a field or a method that it uses was not resolved, as after a redefinition"
        }
        Refusal::IllTypedSlot => "its bytecode would not pass verification",
        Refusal::NoBytecode => "its bytecode could not be decoded",
        Refusal::Panic => {
            "the optimiser failed on it, which is a bug in Bromo; see the warning on standard error"
        }
    }
}

/// The latest first. Those of one cause on one line count as one.
pub fn setbacks(setbacks: &[Setback]) -> Vec<Note> {
    let line =
        |setback: &Setback| setback.place.map(|(method, bci)| (method, method.line_number(bci).ok_or(bci)));
    let mut merged: Vec<Setback> = Vec::new();
    for next in setbacks.iter().rev() {
        match merged.iter_mut().find(|known| known.cause == next.cause && line(known) == line(next)) {
            Some(known) => {
                known.exits = known.exits.saturating_add(next.exits);
                known.retirements += next.retirements;
            }
            None => merged.push(*next),
        }
    }
    merged.iter().filter_map(setback).collect()
}

fn setback(&Setback { cause, place, exits, retirements }: &Setback) -> Option<Note> {
    let times = |count: u32| match count {
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{count} times"),
    };
    let (label, count) = match retirements {
        0 if exits < NOTABLE_EXITS => return None,
        0 => ("falls back to the interpreter", exits),
        _ if matches!(cause, Cause::Cold | Cause::Unloaded) => ("code freed", retirements),
        _ => ("deoptimised", retirements),
    };
    let place =
        place.map(|(method, bci)| format!(" in {} ({})", names::method(method), names::line(method, bci)));
    Some(note(label, format!("{}{}, as {}", times(count), place.unwrap_or_default(), because(cause))))
}

fn because(cause: Cause) -> String {
    match cause {
        Cause::Unreached => "code was reached that had never run before",
        Cause::NewReceiver => "a call met a receiver of a class that it had not seen before",
        Cause::NewTestedClass => "a cast or an instanceof met a class that it had not seen before",
        Cause::NewArrayClass => "a reference was stored in an array of another class than the declared one",
        Cause::Null => "a null was used, which throws NullPointerException",
        Cause::Throws => {
            "a check failed and threw (for example of an index, a cast or a divisor); test for that beforehand"
        }
        Cause::RareCall => {
            "a call threw for a null receiver or a bad argument, or met a class for the first time"
        }
        Cause::Caught => {
            "an exception from a callee was caught or passed a finally; avoid exceptions on hot paths"
        }
        Cause::Finalizer => "an object with a finalize method was made; use a Cleaner instead",
        Cause::Hoisted => "a check of null, an index or a class failed that had been moved before this loop",
        Cause::Retargeted => "a CallSite got a new target",
        Cause::Stress => "-XX:DeoptStress asks for it",
        Cause::ClassLoaded(class) => {
            let class = class.map_or("a class".into(), |class| names::split(class).1);
            return format!(
                "{class} was initialised, with a second implementation of a method that had had only one"
            );
        }
        Cause::Redefined => "a class that the code was made from was redefined",
        Cause::MembersChanged => "a redefinition changed the fields or the methods of a class",
        Cause::Debugger => "a debugger or an agent needed to watch it",
        Cause::HeapFull => "the heap had no room for the objects that the code had left out; raise -Xmx",
        Cause::Cold => "it had not been called for a while",
        Cause::Unloaded => "a class or an object that the code named was collected",
    }
    .into()
}

/// Targets that have fared alike share a way.
pub fn ways(ways: &[decisions::Way]) -> Vec<Way> {
    let are_alike = |a: &decisions::Way, b: &decisions::Way| (a.binding, a.outcome) == (b.binding, b.outcome);
    let describe = |alike: &[decisions::Way]| {
        let decisions::Way { callee, binding, outcome } = alike[0];
        let subject = match callee {
            _ if ways.len() == 1 => String::new(),
            Some(_) => {
                Vec::from_iter(alike.iter().filter_map(|way| way.callee).map(names::method)).join(", ")
            }
            None => "any other".into(),
        };
        let inlining = match outcome {
            Outcome::Inlined => "inlined".into(),
            Outcome::Expanded => "inlined as an intrinsic".into(),
            Outcome::Called(why) if callee.is_none() && concerns_callee(why) => {
                format!(
                    "not inlined: not even the most frequent of these targets could be, as {}",
                    hindered(why)
                )
            }
            Outcome::Called(why) => format!("not inlined: {}", hindered(why)),
        };
        let is_inlined = !matches!(outcome, Outcome::Called(_));
        Way { subject, dispatch: dispatch(binding).into(), is_inlined, inlining }
    };
    ways.chunk_by(are_alike).map(describe).collect()
}

fn dispatch(binding: Binding) -> &'static str {
    match binding {
        Binding::Direct => "direct",
        Binding::ExactClass => "direct, as the receiver's class is known",
        Binding::SoleTarget => "direct, as the classes in use have only one implementation",
        Binding::Guard => "direct behind a check of the class, which deoptimises for any other",
        Binding::Test => "direct after a test of the class",
        Binding::ConstantHandle => "direct, as the method handle is a constant",
        Binding::VariableHandle => "through a method handle",
        Binding::Vtable => "through the vtable",
        Binding::Itable => "through the itable",
        Binding::InlineCache => "through an inline cache of two classes, and then the itable",
        Binding::Search => "by a search, as the method has no entry in the vtable",
    }
}

fn concerns_callee(hindrance: Hindrance) -> bool {
    use Hindrance::*;
    !matches!(hindrance, CallerNotOptimized | NoReceivers | ManyReceivers | UnseenReceivers | UnknownTarget)
}

fn hindered(hindrance: Hindrance) -> &'static str {
    match hindrance {
        Hindrance::CallerNotOptimized => "the caller is not running optimised code",
        Hindrance::Native => "it is a native method",
        Hindrance::LibraryIntrinsic => "the VM has a native routine of its own for it",
        Hindrance::NeverRan => "it had never run when the caller was optimised",
        Hindrance::Forbidden => "-XX:CompileCommand forbids it",
        Hindrance::Marked => "the class library wants it to keep a frame of its own",
        Hindrance::Observed => "a debugger or an agent watches it",
        Hindrance::TooLarge => "it is too large; split off what is not needed at each call",
        Hindrance::LargeCode => "it is already optimised by itself, and its machine code is large",
        Hindrance::CallerTooLarge => {
            "the caller, with what it has inlined, is too large already; split the caller"
        }
        Hindrance::TooManySlots => "it and its callers have too many local variables",
        Hindrance::Irreducible => "its loops have too many entries",
        Hindrance::Initializing => "it uses a class whose static initialiser was still running",
        Hindrance::Unloading => "its class was being unloaded",
        Hindrance::Recursive => "it is recursive, and has been inlined into itself already",
        Hindrance::TooDeep => "the chain of inlined calls is too deep",
        Hindrance::Infrequent => {
            "the call had run too seldom for a method of that size when the caller was optimised"
        }
        Hindrance::NoProfile => "it had run too seldom to have counters when the caller was optimised",
        Hindrance::NoReceivers => "no receiver had been counted here when the caller was optimised",
        Hindrance::ManyReceivers => {
            "its receivers have too many classes (it is megamorphic); give the frequent ones a call of their own"
        }
        Hindrance::UnseenReceivers => "no such receiver had been seen when the caller was optimised",
        Hindrance::UnknownTarget => "the method handle is not a constant; keep it in a static final field",
    }
}

//! Calls of C functions.
//!
//! A downcall stub is a hidden native method, whose body follows a [`Plan`]. `linkToNative` finds it in its last
//! argument as `linkToStatic` finds a member's target, so every tier makes the call as it makes that one.

use std::mem::MaybeUninit;
use std::sync::LazyLock;

use bromo_classfile::{Kind, Mutf8};
use bromo_runtime::memory::Address;
use bromo_runtime::{Args, CallForm, JResult, MethodRef, Obj, Thread, Value};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::places::{MOST_STACK_WORDS, Place, Results, Signature, refuse};
use super::state::STATE;
use crate::arch::call::{REGISTERS, call_c_for_all_results};
use crate::arch::storage::buffer_words;
use crate::bind::env::Env;
use crate::bind::known::known;
use crate::bind::{Ignored, Natives, boxed, natives, nothing_to_register};
use crate::natives::reflect::OrMalformed;

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/foreign/abi/NativeEntryPoint" {
        static "registerNatives" "()V" => nothing_to_register;
        static "makeDowncallStub" "(Ljava/lang/invoke/MethodType;Ljdk/internal/foreign/abi/ABIDescriptor;\
            [Ljdk/internal/foreign/abi/VMStorage;[Ljdk/internal/foreign/abi/VMStorage;ZIZ)J" => make_stub;
        static "freeDowncallStub0" "(J)Z" => free_stub;
    }
};

known! {
    method_handle = "java/lang/invoke/MethodHandle" {
        methods {
            LINK_TO_NATIVE = "linkToNative" "([Ljava/lang/Object;)Ljava/lang/Object;",
        }
    }
}

/// The bit for `errno`, the only state that can be captured on Linux.
const ERRNO: i32 = 1 << 2;

// The words of a call begin with those that the function does not get. `call_c` sets its own vector count.
const FUNCTION: usize = 0;
const RESULT_BUFFER: usize = 1;
const CAPTURED_STATE: usize = 2;
const VECTOR_COUNT: usize = 3;
const FIRST_REGISTER: usize = 4;
const FIRST_ON_STACK: usize = FIRST_REGISTER + REGISTERS;

/// Takes one argument from its slot to its word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Move {
    slot: u16,
    word: u16,
    /// A reference is the base of a segment, whose offset follows.
    kind: Kind,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Plan {
    moves: Box<[Move]>,
    stack_words: usize,
    result: Option<Kind>,
    results: Results,
    captures_errno: bool,
    /// The thread stays running, so that nothing in the heap moves.
    is_critical: bool,
}

/// The stub for each shape of call.
pub(crate) struct DowncallStubs {
    /// A boot class's methods are never freed, so all functions of one shape share a stub for ever.
    stubs: LazyLock<Mutex<FxHashMap<Plan, MethodRef>>>,
}

impl DowncallStubs {
    pub const fn new() -> DowncallStubs {
        DowncallStubs { stubs: LazyLock::new(Mutex::default) }
    }
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn make_stub(
    t: &Thread,
    method_type: Obj,
    _abi: Ignored,
    arguments: Obj,
    results: Obj,
    _has_result_buffer: bool,
    captured: i32,
    leaves_java: bool,
) -> JResult<MethodRef> {
    let signature = Signature::read(t, method_type, arguments, results)?;
    let plan = Plan::of(&signature, captured & ERRNO != 0, !leaves_java).map_err(|what| refuse(t, what))?;
    if let Some(&stub) = STATE.downcalls.stubs.lock().get(&plan) {
        return Ok(stub);
    }
    let descriptor = Mutf8::new(&signature.descriptor);
    let stub =
        method_handle::LINK_TO_NATIVE.get(t)?.at_descriptor(CallForm::Plain, descriptor).or_malformed(t)?;
    let key = plan.clone();
    // SAFETY: the plan was made for this method, and linking a function is a restricted operation, whose
    // caller vouches for the signature.
    stub.set_native(Some(boxed(move |t, args| unsafe { plan.call(t, args) })));
    Ok(STATE.downcalls.stubs.lock().entry(key).or_insert(stub))
}

/// Says whether it is a stub, which [stays](DowncallStubs).
fn free_stub(_: &Thread, bits: i64) -> bool {
    STATE.downcalls.stubs.lock().values().any(|stub| stub.to_bits() == bits as u64)
}

impl Plan {
    fn of(signature: &Signature, captures_errno: bool, is_critical: bool) -> Result<Plan, &'static str> {
        let mut moves = Vec::new();
        let mut slot = 0;
        let mut end = FIRST_ON_STACK;
        let mut parameters = signature.parameters.iter();
        while let Some(&(kind, place)) = parameters.next() {
            let word = match place.ok_or("an argument that has no place")? {
                Place::Function => FUNCTION,
                Place::ResultBuffer => RESULT_BUFFER,
                Place::CapturedState => CAPTURED_STATE,
                Place::VectorCount => VECTOR_COUNT,
                Place::Register(index) => FIRST_REGISTER + usize::from(index),
                Place::Stack(index) => FIRST_ON_STACK + usize::from(index),
            };
            moves.push(Move { slot, word: word as u16, kind });
            slot += kind.slots();
            end = end.max(word + 1);
            if kind == Kind::Reference {
                if !is_critical || parameters.next() != Some(&(Kind::Long, None)) {
                    return Err("an object as an argument");
                }
                slot += Kind::Long.slots();
            }
        }
        let has = |word: usize| moves.iter().any(|argument| usize::from(argument.word) == word);
        if !has(FUNCTION) || captures_errno && !has(CAPTURED_STATE) {
            return Err("no address for the function or for its state");
        }
        let &Signature { result, results, .. } = signature;
        Ok(Plan {
            moves: moves.into(),
            stack_words: end - FIRST_ON_STACK,
            result,
            results,
            captures_errno,
            is_critical,
        })
    }

    /// # Safety
    /// The arguments must be those of the plan's method, and fit the function that one of them names.
    #[inline]
    unsafe fn call<'t>(&self, t: &'t Thread, args: Args<'t>) -> JResult<Value<'t>> {
        let mut words = [MaybeUninit::<u64>::uninit(); FIRST_ON_STACK + MOST_STACK_WORDS];
        for &Move { slot, word, kind } in &self.moves {
            words[usize::from(word)].write(match kind {
                Kind::Int => i64::from(args.int(slot)) as u64,
                Kind::Reference => {
                    (Obj::raw_or_null(args.obj(slot)).address().0 as u64).wrapping_add(args.bits(slot + 1))
                }
                _ => args.bits(slot),
            });
        }
        // SAFETY: the caller's promise. The plan has a move for each word that is read here.
        unsafe {
            let address = |word: usize| Address(words[word].assume_init() as usize);
            let run = || {
                let arguments = words[FIRST_REGISTER..].as_ptr().cast();
                let found = call_c_for_all_results(address(FUNCTION), arguments, self.stack_words);
                if self.captures_errno {
                    address(CAPTURED_STATE).as_ptr::<i32>().write_unaligned(*libc::__errno_location());
                }
                found
            };
            let found = if self.is_critical { run() } else { Env::in_native(t, |_| run()) };
            // The function may have used the JNI.
            t.check_exception()?;
            Ok(match self.results {
                Results::None => Value::Void,
                Results::One(register) => Value::from_bits(t, self.result, found[register as usize]),
                Results::Two([first, second]) => {
                    let buffer = address(RESULT_BUFFER).as_ptr::<u64>();
                    buffer.write_unaligned(found[first as usize]);
                    buffer.add(buffer_words(first)).write_unaligned(found[second as usize]);
                    Value::Void
                }
            })
        }
    }
}

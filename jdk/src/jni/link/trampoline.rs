//! Calling a C function of any JNI signature.

#![expect(unsafe_code)]

use std::ptr;

use bromo_classfile::{FieldType, Kind, MethodDescriptor};
use bromo_runtime::{Args, ClassRef, JResult, MethodRef, Native, Obj, Thread, Value, throw};
use smallvec::SmallVec;

use crate::arch::call::{INTEGER_REGISTERS, REGISTERS, Registers, call_c};
use crate::bind::boxed;
use crate::bind::env::{Env, JObject, resolve};

/// The `JNIEnv`, and the receiver or the class.
const IMPLICIT: usize = 2;

/// Takes one argument from its slot to its word.
#[derive(Clone, Copy, PartialEq, Debug)]
struct Move {
    slot: u16,
    word: u16,
    kind: Kind,
}

/// All that a call needs to know of a descriptor.
struct Plan {
    moves: Box<[Move]>,
    stack_words: usize,
    /// The class of a static method.
    class: Option<ClassRef>,
    result: Option<FieldType<'static>>,
}

/// Gives each parameter its word, and says how many are on the stack.
///
/// Integers and floating-point numbers each take the next register of their own kind. When those have run out, a
/// parameter takes the next word of the stack.
fn assign(parameters: &[FieldType], mut slot: u16) -> (Box<[Move]>, usize) {
    let mut integers = IMPLICIT..INTEGER_REGISTERS;
    let mut vectors = INTEGER_REGISTERS..REGISTERS;
    let mut stack_words = 0;
    let mut moves = Vec::with_capacity(parameters.len());
    for parameter in parameters {
        let kind = parameter.kind();
        let register =
            if matches!(kind, Kind::Float | Kind::Double) { vectors.next() } else { integers.next() };
        let word = register.unwrap_or(REGISTERS + stack_words);
        if register.is_none() {
            stack_words += 1;
        }
        moves.push(Move { slot, word: word as u16, kind });
        slot += kind.slots();
    }
    (moves.into(), stack_words)
}

/// # Safety
/// `function` must have the JNI signature of `method`.
pub(super) unsafe fn native(t: &Thread, method: MethodRef, function: *const ()) -> JResult<Native> {
    let descriptor =
        MethodDescriptor::parse(method.descriptor()).map_err(|error| throw::malformed(t, error))?;
    crate::jni::publish(t.runtime());
    let is_static = method.flags().is_static();
    let (moves, stack_words) = assign(descriptor.parameters(), u16::from(!is_static));
    let plan = Plan {
        moves,
        stack_words,
        class: is_static.then_some(method.class()),
        result: descriptor.return_type(),
    };
    let function = function as usize;
    // SAFETY: the caller's promise.
    Ok(boxed(move |t, args| unsafe { plan.call(t, function, args) }))
}

impl Plan {
    #[inline]
    unsafe fn call<'t>(&self, t: &'t Thread, function: usize, args: Args<'t>) -> JResult<Value<'t>> {
        let mut words = SmallVec::<[u64; REGISTERS + 10]>::from_buf([0; _]);
        if REGISTERS + self.stack_words > words.len() {
            words.resize(REGISTERS + self.stack_words, 0);
        }
        let words = words.as_mut_slice();
        words[1] = self.class.map_or_else(|| Ok(args.receiver()), |class| class.mirror(t))?.cell() as u64;
        for &Move { slot, word, kind } in &self.moves {
            words[usize::from(word)] = match kind {
                Kind::Reference => args.obj(slot).map_or(ptr::null_mut(), Obj::cell) as u64,
                Kind::Int => i64::from(args.int(slot)) as u64,
                _ => args.bits(slot),
            };
        }
        let Registers { integer, floating } = Env::in_native(t, |env| {
            words[0] = ptr::from_ref(env) as u64;
            // SAFETY: the words follow the function's signature.
            unsafe { call_c(function, words.as_ptr(), self.stack_words) }
        });
        t.check_exception()?;
        // C leaves the upper bits of a small result undefined.
        Ok(match self.result {
            None => Value::Void,
            Some(FieldType::Boolean) => (integer as u8 != 0).into(),
            Some(FieldType::Byte) => (integer as i8).into(),
            Some(FieldType::Char) => (integer as u16).into(),
            Some(FieldType::Short) => (integer as i16).into(),
            Some(FieldType::Int) => (integer as i32).into(),
            Some(FieldType::Long) => (integer as i64).into(),
            Some(FieldType::Float) => f32::from_bits(floating.to_bits() as u32).into(),
            Some(FieldType::Double) => floating.into(),
            Some(FieldType::Object(_) | FieldType::Array(_)) => {
                // SAFETY: the function returns a `jobject`, and its local references are not released yet.
                unsafe { resolve(t, integer as JObject) }.into()
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use bromo_classfile::Mutf8;

    use super::*;

    #[test]
    fn parameters_go_to_the_stack_when_their_kind_of_register_runs_out() {
        let descriptor = MethodDescriptor::parse(Mutf8::new(b"(JDI[IZBF)V")).unwrap();
        let (moves, stack_words) = assign(descriptor.parameters(), 1);
        let places: Vec<_> = moves.iter().map(|m| (m.slot, m.word)).collect();
        assert_eq!(places, [(1, 2), (3, 6), (5, 3), (6, 4), (7, 5), (8, 14), (9, 7)]);
        assert_eq!(stack_words, 1);
    }
}

//! From a frame's untagged slots to values. The collector's map tells the references, and the verifier the rest.

use bromo_jdk::inspect;
use bromo_linker::Primitive;
use bromo_linker::verify::Type;
use bromo_runtime::observe::{ObjectNumber, ObjectNumbers};
use bromo_runtime::stack::Content;
use bromo_runtime::{Obj, Thread};
use rustc_hash::FxHashMap;

use super::model::{SECOND_HALF, Trace, Value, ValueId};
use super::names;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Number(Primitive, u64),
    SecondHalf,
    ReturnAddress,
    Null,
    Object(ObjectNumber, Stage),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stage {
    /// No constructor has run.
    Uninitialized,
    /// What it holds is not to be read yet.
    Unfinished,
    Finished,
}

#[derive(Default)]
pub struct Values {
    numbers: ObjectNumbers,
    known: FxHashMap<Key, ValueId>,
}

/// What is known of a slot without looking at it.
pub struct Expected<'a> {
    pub verified: &'a Type,
    /// The type of its variable.
    pub declared: Option<&'a str>,
    /// It is in a constructor of the JDK, which may be that of a string or a box.
    pub may_be_unfinished: bool,
}

impl Values {
    pub fn of(
        &mut self,
        t: &Thread,
        trace: &mut Trace,
        content: Content,
        expected: Expected,
    ) -> Option<ValueId> {
        let word = |bits: u64| u64::from(bits as u32);
        let key = match (content, expected.verified) {
            (Content::Reference(None), _) => Key::Null,
            (Content::Reference(Some(object)), verified) => {
                let stage = match verified {
                    Type::Uninitialized(_) | Type::UninitializedThis => Stage::Uninitialized,
                    _ if expected.may_be_unfinished => Stage::Unfinished,
                    _ => Stage::Finished,
                };
                let number = self.numbers.of(t, object);
                let describe = || describe(t, object, number, stage).add_to(trace);
                return Some(*self.known.entry(Key::Object(number, stage)).or_insert_with(describe));
            }
            (Content::Bits(bits), Type::Int) => {
                let declared = Primitive::ALL.into_iter().find(|ty| Some(ty.name()) == expected.declared);
                Key::Number(declared.filter(|&ty| ty < Primitive::Int).unwrap_or(Primitive::Int), word(bits))
            }
            (Content::Bits(bits), Type::Float) => Key::Number(Primitive::Float, word(bits)),
            (Content::Bits(bits), Type::Long) => Key::Number(Primitive::Long, bits),
            (Content::Bits(bits), Type::Double) => Key::Number(Primitive::Double, bits),
            (_, Type::SecondHalf) => Key::SecondHalf,
            (_, Type::ReturnAddress(_)) => Key::ReturnAddress,
            _ => return None,
        };
        Some(*self.known.entry(key).or_insert_with(|| {
            let (ty, text) = match key {
                Key::Number(ty, bits) => (ty.name(), number(ty, bits)),
                Key::SecondHalf => (SECOND_HALF, "·".into()),
                Key::ReturnAddress => ("returnAddress", "return address".into()),
                Key::Null | Key::Object(..) => ("null", "null".into()),
            };
            Value { ty: ty.into(), text, object: None }.add_to(trace)
        }))
    }
}

fn number(ty: Primitive, bits: u64) -> String {
    match (ty, bits as u32) {
        (Primitive::Boolean, word @ (0 | 1)) => (word == 1).to_string(),
        (Primitive::Char, word @ ..=0xffff) => names::literal('\'', &[word as u16]),
        (Primitive::Float, word) => names::real(f32::from_bits(word)),
        (Primitive::Double, _) => names::real(f64::from_bits(bits)),
        (Primitive::Long, _) => (bits as i64).to_string(),
        (_, word) => (word as i32).to_string(),
    }
}

/// Shows only what never changes, since this is done once for an object.
fn describe(t: &Thread, object: Obj, ObjectNumber(id): ObjectNumber, stage: Stage) -> Value {
    let ty = names::class(object.class().name_in_pool());
    let text = match stage {
        Stage::Uninitialized => format!("new {ty}#{id}"),
        _ if object.is_array() => format!("{}#{id}", ty.replacen("[]", &format!("[{}]", object.length()), 1)),
        Stage::Unfinished => format!("{ty}#{id}"),
        _ if let Some(units) = inspect::string(t, object) => names::literal('"', &units),
        _ if let Some((primitive, value)) = inspect::unbox(t, object) => {
            format!("{ty}({})", number(primitive, value.bits_unchecked()))
        }
        _ if let Some(class) = object.as_class() => names::class(class.name()) + ".class",
        _ => inspect::constant_name(t, object).unwrap_or_else(|| format!("{ty}#{id}")),
    };
    Value { ty, text, object: Some(id) }
}

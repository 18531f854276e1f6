//! Where the library wants the arguments and results of a call, read from its `VMStorage` records.

use bromo_classfile::{FieldType, Kind, MethodDescriptor, Mutf8};
use bromo_runtime::{JResult, Obj, Thread, Thrown, throw};

use crate::arch::call::ResultRegister;
use crate::arch::storage::{self, Argument};
use crate::bind::known::known;
use crate::bind::unsupported;
use crate::natives::invoke;
use crate::natives::reflect::OrMalformed;

known! {
    vm_storage = "jdk/internal/foreign/abi/VMStorage" {
        fields {
            TYPE: i8 = "type",
            INDEX: i32 = "indexOrOffset",
        }
    }
}

/// No method has more parameters (JVMS 4.3.3).
pub const MOST_STACK_WORDS: usize = 255;

/// The place of one argument.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Place {
    /// Counted through the integer registers that take arguments, and on through the vector ones.
    Register(u8),
    /// In words.
    Stack(u8),
    /// Where the calling convention has one, the bound on the vector registers that a variadic function is passed.
    VectorCount,
    Function,
    /// The address of the memory through which a result in two registers is passed.
    ResultBuffer,
    /// The address to which `errno` is saved.
    CapturedState,
}

impl Place {
    fn of(kind: i8, index: usize) -> Option<Place> {
        Some(match storage::argument(kind, index)? {
            Argument::Register(index) => Place::Register(index),
            Argument::Stack(offset) if offset % 8 == 0 && offset / 8 < MOST_STACK_WORDS => {
                Place::Stack((offset / 8) as u8)
            }
            Argument::VectorCount => Place::VectorCount,
            Argument::Placeholder(0) => Place::Function,
            Argument::Placeholder(1) => Place::ResultBuffer,
            Argument::Placeholder(2) => Place::CapturedState,
            Argument::Stack(_) | Argument::Placeholder(_) => return None,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Results {
    None,
    /// It is the result of the Java method.
    One(ResultRegister),
    /// They pass through the [`Place::ResultBuffer`].
    Two([ResultRegister; 2]),
}

/// A method type, and the places of its parameters and of its result.
pub struct Signature {
    pub descriptor: Vec<u8>,
    /// The offset that follows the base object of a heap segment has no place of its own.
    pub parameters: Vec<(Kind, Option<Place>)>,
    pub result: Option<Kind>,
    pub results: Results,
}

impl Signature {
    pub fn read(t: &Thread, method_type: Obj, arguments: Obj, results: Obj) -> JResult<Signature> {
        let descriptor = invoke::descriptor_of(t, method_type).ok_or_else(|| throw::null_pointer(t))?;
        let parsed = MethodDescriptor::parse(Mutf8::new(&descriptor)).or_malformed(t)?;
        let places = read_all(t, arguments, Place::of)?;
        if places.len() != parsed.parameters().len() {
            return Err(refuse(t, "more or fewer places than parameters"));
        }
        let parameters = parsed.parameters().iter().map(|parameter| parameter.kind()).zip(places).collect();
        let result = parsed.return_type().map(FieldType::kind);
        let has_buffer = |parameters: &Vec<_>| parameters.contains(&(Kind::Long, Some(Place::ResultBuffer)));
        let results = match (&*read_all(t, results, storage::result)?, result) {
            ([], None) => Results::None,
            (&[Some(only)], Some(kind)) if kind != Kind::Reference => Results::One(only),
            (&[Some(first), Some(second)], None) if has_buffer(&parameters) => Results::Two([first, second]),
            _ => return Err(refuse(t, "such a result")),
        };
        Ok(Signature { descriptor: descriptor.clone(), parameters, result, results })
    }
}

fn read_all<P>(t: &Thread, array: Obj, place: fn(i8, usize) -> Option<P>) -> JResult<Vec<Option<P>>> {
    let read = |record| {
        let kind = vm_storage::TYPE.get(t, record);
        let index = vm_storage::INDEX.get(t, record);
        let found = usize::try_from(index).ok().and_then(|index| place(kind, index));
        found.ok_or_else(|| refuse(t, &format!("storage {index} of type {kind}")))
    };
    (0..array.length()).map(|index| array.ref_element(t, index).map(read).transpose()).collect()
}

/// For what the library's own linker never asks for.
pub fn refuse(t: &Thread, what: &str) -> Thrown {
    unsupported(t, &format!("a foreign call with {what}"))
}

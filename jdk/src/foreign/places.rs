//! Where the library wants the arguments and results of a call, read from its `VMStorage` records.

use bromo_classfile::{FieldType, Kind, MethodDescriptor, Mutf8};
use bromo_runtime::{JResult, Obj, Thread, Thrown, throw};

use crate::arch::{INTEGER_REGISTERS, VECTOR_REGISTERS};
use crate::bind::known::known;
use crate::bind::unsupported;
use crate::natives::invoke;
use crate::natives::reflect::OrMalformed;

known! {
    storage = "jdk/internal/foreign/abi/VMStorage" {
        fields {
            TYPE: i8 = "type",
            INDEX: i32 = "indexOrOffset",
        }
    }
}

// The types of storage.
const INTEGER: i8 = 0;
const VECTOR: i8 = 1;
const STACK: i8 = 3;
const PLACEHOLDER: i8 = 4;

// Integer registers go by their numbers in machine code.
const RAX: i32 = 0;
const RDX: i32 = 2;
/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
const ARGUMENT_REGISTERS: [i32; INTEGER_REGISTERS] = [7, 6, RDX, 1, 8, 9];

/// No method has more parameters (JVMS 4.3.3).
pub const MOST_STACK_WORDS: usize = 255;

/// The place of one argument.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Place {
    /// Counted through the integer registers that take arguments, and on through the vector ones.
    Register(u8),
    /// In words.
    Stack(u8),
    /// `al`, which tells a variadic function how many vector registers are in use, at most.
    VectorCount,
    Function,
    /// The address of the memory through which a result in two registers is passed.
    ResultBuffer,
    /// The address to which `errno` is saved.
    CapturedState,
}

impl Place {
    fn of(kind: i8, index: i32) -> Option<Place> {
        Some(match (kind, usize::try_from(index).ok()?) {
            (INTEGER, _) if index == RAX => Place::VectorCount,
            (INTEGER, _) => {
                Place::Register(ARGUMENT_REGISTERS.iter().position(|&number| number == index)? as u8)
            }
            (VECTOR, index @ ..VECTOR_REGISTERS) => Place::Register((INTEGER_REGISTERS + index) as u8),
            (STACK, offset) if offset % 8 == 0 && offset / 8 < MOST_STACK_WORDS => {
                Place::Stack((offset / 8) as u8)
            }
            (PLACEHOLDER, 0) => Place::Function,
            (PLACEHOLDER, 1) => Place::ResultBuffer,
            (PLACEHOLDER, 2) => Place::CapturedState,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ResultRegister {
    Rax,
    Rdx,
    Xmm0,
    Xmm1,
}

/// What each [`ResultRegister`] holds.
pub type ResultWords = [u64; 4];

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Results {
    None,
    /// It is the result of the Java method.
    One(ResultRegister),
    /// They pass through the [`Place::ResultBuffer`].
    Two([ResultRegister; 2]),
}

impl ResultRegister {
    fn of(kind: i8, index: i32) -> Option<ResultRegister> {
        Some(match (kind, index) {
            (INTEGER, RAX) => ResultRegister::Rax,
            (INTEGER, RDX) => ResultRegister::Rdx,
            (VECTOR, 0) => ResultRegister::Xmm0,
            (VECTOR, 1) => ResultRegister::Xmm1,
            _ => return None,
        })
    }

    /// The room that it has in a result buffer. Only the first word counts.
    pub fn words(self) -> usize {
        if matches!(self, ResultRegister::Rax | ResultRegister::Rdx) { 1 } else { 2 }
    }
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
        let results = match (&*read_all(t, results, ResultRegister::of)?, result) {
            ([], None) => Results::None,
            (&[Some(only)], Some(kind)) if kind != Kind::Reference => Results::One(only),
            (&[Some(first), Some(second)], None) if has_buffer(&parameters) => Results::Two([first, second]),
            _ => return Err(refuse(t, "such a result")),
        };
        Ok(Signature { descriptor: descriptor.clone(), parameters, result, results })
    }
}

fn read_all<P>(t: &Thread, array: Obj, place: fn(i8, i32) -> Option<P>) -> JResult<Vec<Option<P>>> {
    let read = |record| {
        let (kind, index) = (storage::TYPE.get(t, record), storage::INDEX.get(t, record));
        place(kind, index).ok_or_else(|| refuse(t, &format!("storage {index} of type {kind}")))
    };
    (0..array.length()).map(|index| array.ref_element(t, index).map(read).transpose()).collect()
}

/// For what the library's own System V linker never asks for.
pub fn refuse(t: &Thread, what: &str) -> Thrown {
    unsupported(t, &format!("a foreign call with {what}"))
}

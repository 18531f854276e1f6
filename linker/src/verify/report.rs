//! What verification tells its caller.

use std::fmt;

use bromo_classfile::{ArrayKind, FieldType, Mutf8Buf, Opcode};

use super::types::{Element, Reference, Slot};
use super::violation::{Rejection, Stop, Wanted};
use super::{Detail, Dialect, Verifier};
use crate::describe::dotted;
use crate::facts::Facts;
use crate::{ErrorKind, LinkError, Method, MethodIndex, Role};

/// All that [`Linker::verify`](crate::Linker::verify) finds in a class.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The first violation of each method that has one, in the order of the methods.
    pub failures: Vec<Failure>,
    /// The classes that were needed and could not be loaded. Each check that needs one counts as passed.
    pub missing: Vec<MissingClass>,
}

/// A class that verification needs and cannot load.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MissingClass {
    /// Its name in internal form.
    pub name: Mutf8Buf,
    /// If the loader failed, rather than not finding it, what [`Loader::ignore`](crate::Loader::ignore) said.
    pub reason: Option<String>,
}

/// Why a method does not verify.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The method.
    pub method: MethodIndex,
    /// [`ErrorKind::Verify`], or [`ErrorKind::ClassFormat`] for a malformed table.
    pub kind: ErrorKind,
    /// The broken rule, in one line of HotSpot's words.
    pub message: String,
    /// The instruction's offset and opcode, unless the violation is in a table.
    pub instruction: Option<(u32, Opcode)>,
    /// The instruction's source line, if the method has line numbers.
    pub line: Option<u16>,
    /// What the rule asks for, if it is about a type: `int`, `java.lang.String`, `an array`.
    pub expected: Option<String>,
    /// What is there instead. With something expected, `None` means that there is no value.
    pub found: Option<Type>,
}

/// The types before an instruction runs, with one item for each slot.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The instruction's offset.
    pub offset: u32,
    /// The local variables. Any beyond these are [`Type::Top`].
    pub locals: Vec<Type>,
    /// The operand stack, from the bottom.
    pub stack: Vec<Type>,
}

/// What a slot holds (§4.10.1.2). It displays as source code would name it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// Nothing that may be used: the slot is unassigned, or paths disagree on it.
    Top,
    /// `int` and the smaller integral types.
    Int,
    /// `float`.
    Float,
    /// The first slot of a `long`.
    Long,
    /// The first slot of a `double`.
    Double,
    /// The second slot of a `long` or `double`.
    SecondHalf,
    /// The type of `null`.
    Null,
    /// A constructor's `this`, before it has called another constructor.
    UninitializedThis,
    /// The result of the `new` at this offset, before its constructor has run.
    Uninitialized(u32),
    /// A way back from the subroutine at this offset.
    ReturnAddress(u32),
    /// A class or array type, named as in a `CONSTANT_Class`.
    Reference(Mutf8Buf),
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Top => "top",
            Self::Int => "int",
            Self::Float => "float",
            Self::Long => "long",
            Self::Double => "double",
            Self::SecondHalf => "second half",
            Self::Null => "null",
            Self::UninitializedThis => "uninitializedThis",
            Self::Uninitialized(offset) => return write!(f, "uninitialized({offset})"),
            Self::ReturnAddress(offset) => return write!(f, "returnAddress({offset})"),
            Self::Reference(name) => {
                return match FieldType::parse(name.as_mutf8()) {
                    Ok(array @ FieldType::Array(_)) => array.java_name().fmt(f),
                    _ => dotted(name.as_mutf8()).fmt(f),
                };
            }
        })
    }
}

impl Verifier<'_> {
    /// Notes the current frame, if frames were asked for. A later visit to an instruction has the better one.
    #[inline]
    pub(super) fn record(&mut self, offset: u32) {
        if let Some(frames) = &mut self.frames {
            let export = |&slot| match slot {
                Slot::Reference(_) if self.detail == Detail::Kinds => Type::Reference(Mutf8Buf::default()),
                _ => self.classes.export(slot),
            };
            let [locals, stack] =
                [&self.frame.locals, &self.frame.stack].map(|slots| slots.iter().map(export).collect());
            frames.insert(offset, Frame { offset, locals, stack });
        }
    }

    /// Describes what has just stopped the verification of `method`.
    pub(super) fn failure(&self, method: Method<'_>, rejection: Rejection) -> Failure {
        Failure {
            method: method.index(),
            kind: rejection.kind,
            message: rejection.message,
            instruction: self.pc.zip(self.opcode()),
            line: self.pc.and_then(|pc| method.line_at(pc)),
            expected: rejection.expected.map(|wanted| self.describe(wanted)),
            found: rejection.found.map(|slot| self.classes.export(slot)),
        }
    }

    fn describe(&self, wanted: Wanted) -> String {
        String::from(match wanted {
            Wanted::Slot(slot) => return self.classes.export(slot).to_string(),
            Wanted::Reference => "a reference",
            Wanted::Uninitialized => "an uninitialized object",
            Wanted::ReturnAddress => "a return address",
            Wanted::Array(None) => "an array",
            Wanted::Array(Some(ArrayKind::Byte)) => "byte[] or boolean[]",
            Wanted::Array(Some(kind)) => {
                return self.describe(Reference { dimensions: 1, element: Element::of(kind) }.into());
            }
            Wanted::OneSlot => "a value of one slot",
            Wanted::Void => "no value",
        })
    }

    /// The error to throw, unless it was a loader that failed. Its first line is HotSpot's.
    #[cold]
    pub(super) fn link_error(&self, method: Method<'_>, stop: Stop) -> Option<LinkError> {
        let Stop::Rejected(rejection) = stop else { return None };
        let is_final = rejection.is_final;
        let wanted = if let Some(Wanted::Slot(slot)) = rejection.expected { Some(slot) } else { None };
        let misfits = rejection.found.into_iter().chain(wanted).filter_map(|slot| self.classes.loaded(slot));
        let facts = Facts::default().with(Role::Verified, [self.class]).with(Role::Target, misfits);
        let Failure { kind, message, instruction, expected, found, .. } = self.failure(method, *rejection);
        let (class, name, descriptor) = (self.class.name(), method.name(), method.descriptor());
        let text = match (self.dialect, kind) {
            (Dialect::Inference, _) => {
                format!("(class: {class}, method: {name} signature: {descriptor}) {message}")
            }
            _ if is_final => message,
            (_, ErrorKind::ClassFormat) => format!("{message} in method '{method}'"),
            _ => {
                let mut text =
                    format!("{message}\nException Details:\n  Location:\n    {class}.{name}{descriptor}");
                text.extend(instruction.map(|(offset, opcode)| format!(" @{offset}: {opcode}")));
                let found = found.map_or("nothing".into(), |found| found.to_string());
                text.extend(
                    expected.map(|expected| format!("\n  Reason:\n    Expected {expected}, found {found}")),
                );
                text + "\n"
            }
        };
        Some(LinkError::new(kind, text).with(facts))
    }
}

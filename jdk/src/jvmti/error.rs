//! `jvmtiError`.

use std::num::NonZeroU32;

use bromo_linker::{ErrorKind, RevisionError};
use bromo_runtime::Thrown;
use bromo_runtime::metadata::RedefineError;

/// With no value, this is a `jvmtiError` to C: `Ok` is zero.
pub type Outcome<T = ()> = Result<T, Error>;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Error(NonZeroU32);

macro_rules! errors {
    ($($name:ident = $code:literal,)*) => {
        impl Error {
            $(pub const $name: Error = Error(NonZeroU32::new($code).unwrap());)*
        }
    };
}

errors! {
    INVALID_OBJECT = 20,
    INVALID_CLASS = 21,
    INVALID_CLASS_FORMAT = 60,
    FAILS_VERIFICATION = 62,
    METHOD_ADDED = 63,
    SCHEMA_CHANGED = 64,
    HIERARCHY_CHANGED = 66,
    METHOD_DELETED = 67,
    UNSUPPORTED_VERSION = 68,
    NAMES_DONT_MATCH = 69,
    CLASS_MODIFIERS_CHANGED = 70,
    METHOD_MODIFIERS_CHANGED = 71,
    CLASS_ATTRIBUTE_CHANGED = 72,
    UNMODIFIABLE_CLASS = 79,
    NOT_AVAILABLE = 98,
    MUST_POSSESS_CAPABILITY = 99,
    NULL_POINTER = 100,
    ILLEGAL_ARGUMENT = 103,
    CLASS_LOADER_UNSUPPORTED = 106,
    OUT_OF_MEMORY = 110,
    WRONG_PHASE = 112,
    INTERNAL = 113,
    UNATTACHED_THREAD = 115,
}

impl Error {
    /// Says what is missing on standard error, since an agent may drop the code.
    pub fn unimplemented(what: &str) -> Error {
        bromo_runtime::complain!("bromo: JVMTI's {what} is not implemented");
        Error::NOT_AVAILABLE
    }
}

impl From<Thrown> for Error {
    fn from(_: Thrown) -> Error {
        Error::INTERNAL
    }
}

impl From<RedefineError> for Error {
    fn from(error: RedefineError) -> Error {
        match error {
            RedefineError::Thrown(_) => Error::FAILS_VERIFICATION,
            RedefineError::Refused(error) => match error {
                RevisionError::Invalid(error) => match error.kind() {
                    ErrorKind::UnsupportedClassVersion => Error::UNSUPPORTED_VERSION,
                    ErrorKind::NoClassDefFound => Error::NAMES_DONT_MATCH,
                    _ => Error::INVALID_CLASS_FORMAT,
                },
                RevisionError::Unmodifiable => Error::UNMODIFIABLE_CLASS,
                RevisionError::SupertypesChanged => Error::HIERARCHY_CHANGED,
                RevisionError::FlagsChanged => Error::CLASS_MODIFIERS_CHANGED,
                RevisionError::AttributeChanged => Error::CLASS_ATTRIBUTE_CHANGED,
                RevisionError::FieldsChanged => Error::SCHEMA_CHANGED,
                RevisionError::MethodAdded => Error::METHOD_ADDED,
                RevisionError::MethodRemoved => Error::METHOD_DELETED,
                RevisionError::MethodFlagsChanged => Error::METHOD_MODIFIERS_CHANGED,
                _ => Error::INTERNAL,
            },
        }
    }
}

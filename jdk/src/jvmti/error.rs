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
    ($($name:ident = $code:literal $($prefix:literal)?,)*) => {
        #[allow(dead_code, reason = "some codes have only a name here")]
        impl Error {
            $(pub const $name: Error = Error(NonZeroU32::new($code).unwrap());)*
        }

        /// The name that the specification gives a code.
        pub fn name_of(code: i32) -> Option<&'static str> {
            match code {
                0 => Some("JVMTI_ERROR_NONE"),
                $($code => Some(concat!("JVMTI_ERROR_", $($prefix,)? stringify!($name))),)*
                _ => None,
            }
        }
    };
}

impl Error {
    pub fn name(self) -> &'static str {
        name_of(self.0.get() as i32).expect("each code has a name")
    }
}

errors! {
    INVALID_THREAD = 10,
    INVALID_THREAD_GROUP = 11,
    INVALID_PRIORITY = 12,
    THREAD_NOT_SUSPENDED = 13,
    THREAD_SUSPENDED = 14,
    THREAD_NOT_ALIVE = 15,
    INVALID_OBJECT = 20,
    INVALID_CLASS = 21,
    CLASS_NOT_PREPARED = 22,
    INVALID_METHODID = 23,
    INVALID_LOCATION = 24,
    INVALID_FIELDID = 25,
    INVALID_MODULE = 26,
    NO_MORE_FRAMES = 31,
    OPAQUE_FRAME = 32,
    TYPE_MISMATCH = 34,
    INVALID_SLOT = 35,
    DUPLICATE = 40,
    NOT_FOUND = 41,
    INVALID_MONITOR = 50,
    NOT_MONITOR_OWNER = 51,
    INTERRUPT = 52,
    INVALID_CLASS_FORMAT = 60,
    CIRCULAR_CLASS_DEFINITION = 61,
    FAILS_VERIFICATION = 62,
    METHOD_ADDED = 63 "UNSUPPORTED_REDEFINITION_",
    SCHEMA_CHANGED = 64 "UNSUPPORTED_REDEFINITION_",
    INVALID_TYPESTATE = 65,
    HIERARCHY_CHANGED = 66 "UNSUPPORTED_REDEFINITION_",
    METHOD_DELETED = 67 "UNSUPPORTED_REDEFINITION_",
    UNSUPPORTED_VERSION = 68,
    NAMES_DONT_MATCH = 69,
    CLASS_MODIFIERS_CHANGED = 70 "UNSUPPORTED_REDEFINITION_",
    METHOD_MODIFIERS_CHANGED = 71 "UNSUPPORTED_REDEFINITION_",
    CLASS_ATTRIBUTE_CHANGED = 72 "UNSUPPORTED_REDEFINITION_",
    UNSUPPORTED_OPERATION = 73,
    UNMODIFIABLE_CLASS = 79,
    UNMODIFIABLE_MODULE = 80,
    NOT_AVAILABLE = 98,
    MUST_POSSESS_CAPABILITY = 99,
    NULL_POINTER = 100,
    ABSENT_INFORMATION = 101,
    INVALID_EVENT_TYPE = 102,
    ILLEGAL_ARGUMENT = 103,
    NATIVE_METHOD = 104,
    CLASS_LOADER_UNSUPPORTED = 106,
    OUT_OF_MEMORY = 110,
    ACCESS_DENIED = 111,
    WRONG_PHASE = 112,
    INTERNAL = 113,
    UNATTACHED_THREAD = 115,
    INVALID_ENVIRONMENT = 116,
}

impl From<Thrown> for Error {
    fn from(_: Thrown) -> Error {
        Error::INTERNAL
    }
}

/// A part of a class file that is read only now is damaged.
impl From<bromo_classfile::Error> for Error {
    fn from(_: bromo_classfile::Error) -> Error {
        Error::INTERNAL
    }
}

impl From<RedefineError> for Error {
    fn from(error: RedefineError) -> Error {
        match error {
            RedefineError::Thrown(_) => Error::FAILS_VERIFICATION,
            RedefineError::FixedLayout(_) => Error::SCHEMA_CHANGED,
            RedefineError::NoRoom => Error::OUT_OF_MEMORY,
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
                RevisionError::Incompatible(_) => Error::FAILS_VERIFICATION,
                _ => Error::INTERNAL,
            },
        }
    }
}

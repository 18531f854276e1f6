//! Failures of loading and linking.

use std::fmt;
use std::sync::Arc;

use crate::facts::Facts;
use crate::{Class, MemberName, Party};

/// The Java exception that a [`LinkError`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// `LinkageError` itself: a duplicate definition or a violated loader constraint.
    Linkage,
    /// `ClassFormatError`
    ClassFormat,
    /// `UnsupportedClassVersionError`
    UnsupportedClassVersion,
    /// `NoClassDefFoundError`
    NoClassDefFound,
    /// `ClassCircularityError`
    ClassCircularity,
    /// `VerifyError`
    Verify,
    /// `IncompatibleClassChangeError`
    IncompatibleClassChange,
    /// `IllegalAccessError`
    IllegalAccess,
    /// `NoSuchFieldError`
    NoSuchField,
    /// `NoSuchMethodError`
    NoSuchMethod,
    /// `AbstractMethodError`
    AbstractMethod,
    /// `InstantiationError`
    Instantiation,
    /// `SecurityException`: a class in a `java.*` package that its loader may not define.
    Security,
    /// `IllegalArgumentException`: a bad request about a module or an array class.
    IllegalArgument,
    /// `IllegalStateException`: a module or package that is already defined.
    IllegalState,
}

impl ErrorKind {
    /// The exception's binary name in internal form, such as `java/lang/VerifyError`.
    pub const fn class_name(self) -> &'static str {
        match self {
            Self::Linkage => "java/lang/LinkageError",
            Self::ClassFormat => "java/lang/ClassFormatError",
            Self::UnsupportedClassVersion => "java/lang/UnsupportedClassVersionError",
            Self::NoClassDefFound => "java/lang/NoClassDefFoundError",
            Self::ClassCircularity => "java/lang/ClassCircularityError",
            Self::Verify => "java/lang/VerifyError",
            Self::IncompatibleClassChange => "java/lang/IncompatibleClassChangeError",
            Self::IllegalAccess => "java/lang/IllegalAccessError",
            Self::NoSuchField => "java/lang/NoSuchFieldError",
            Self::NoSuchMethod => "java/lang/NoSuchMethodError",
            Self::AbstractMethod => "java/lang/AbstractMethodError",
            Self::Instantiation => "java/lang/InstantiationError",
            Self::Security => "java/lang/SecurityException",
            Self::IllegalArgument => "java/lang/IllegalArgumentException",
            Self::IllegalState => "java/lang/IllegalStateException",
        }
    }

    /// Whether the exception is a `LinkageError`, which a failed resolution must throw again (§5.4.3).
    pub const fn is_linkage_error(self) -> bool {
        !matches!(self, Self::Security | Self::IllegalArgument | Self::IllegalState)
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.class_name().replace('/', "."))
    }
}

/// An exception that loading or linking must throw, with the message that HotSpot gives it.
#[derive(Clone, Debug)]
pub struct LinkError(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    earlier_class: Option<Arc<Class>>,
    facts: Facts,
}

impl LinkError {
    /// An error of `kind`.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            earlier_class: None,
            facts: Facts::default(),
        }))
    }

    pub(crate) fn duplicate(message: String, earlier: Arc<Class>) -> Self {
        let mut error = Self::new(ErrorKind::Linkage, message);
        error.0.earlier_class = Some(earlier);
        error
    }

    pub(crate) fn with(mut self, facts: Facts) -> Self {
        self.0.facts = facts;
        self
    }

    pub(crate) fn reworded(mut self, message: &str) -> Self {
        self.0.message = message.into();
        self
    }

    /// Which exception to throw.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The exception's message.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The classes that it is about. An error in one class file alone has none.
    pub fn parties(&self) -> &[Party] {
        &self.0.facts.parties
    }

    /// The field or method that it is about.
    pub fn member(&self) -> Option<&MemberName> {
        self.0.facts.member.as_ref()
    }

    /// For a duplicate definition, the class that the loader already has under that name.
    pub fn earlier_class(&self) -> Option<&Arc<Class>> {
        self.0.earlier_class.as_ref()
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind(), self.message())
    }
}

impl std::error::Error for LinkError {}

/// A [`LinkError`] of the named kind with a formatted message, and with the facts that follow `for`.
macro_rules! error {
    ($kind:ident for $facts:expr, $($message:tt)+) => {
        $crate::error::error!($kind, $($message)+).with($facts)
    };
    ($kind:ident, $($message:tt)+) => {
        $crate::LinkError::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns such an error, converted to the function's error type.
macro_rules! bail {
    ($($arguments:tt)+) => {
        return Err($crate::error::error!($($arguments)+).into())
    };
}

pub(crate) use {bail, error};

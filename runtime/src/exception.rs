//! Throwing exceptions from Rust.

use bromo_linker::LinkError;

use crate::heap::Goal;
use crate::{Obj, Thread};

/// Proof that an exception is pending on the thread.
#[derive(Debug, PartialEq, Eq)]
#[must_use]
pub struct Thrown(());

pub type JResult<T> = Result<T, Thrown>;

macro_rules! exceptions {
    ($($variant:ident = $name:literal,)*) => {
        /// The throwables that the specification lets the VM itself throw, apart from those of the linker.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Exception {
            $($variant,)*
        }

        impl Exception {
            pub fn class_name(self) -> &'static str {
                match self {
                    $(Exception::$variant => concat!("java/lang/", $name),)*
                }
            }
        }
    };
}

exceptions! {
    AbstractMethod = "AbstractMethodError",
    Arithmetic = "ArithmeticException",
    ArrayIndexOutOfBounds = "ArrayIndexOutOfBoundsException",
    ArrayStore = "ArrayStoreException",
    ClassCast = "ClassCastException",
    ClassFormat = "ClassFormatError",
    ClassNotFound = "ClassNotFoundException",
    ExceptionInInitializer = "ExceptionInInitializerError",
    IllegalAccess = "IllegalAccessException",
    IllegalAccessError = "IllegalAccessError",
    IllegalArgument = "IllegalArgumentException",
    IllegalMonitorState = "IllegalMonitorStateException",
    Instantiation = "InstantiationException",
    Internal = "InternalError",
    NegativeArraySize = "NegativeArraySizeException",
    NoClassDefFound = "NoClassDefFoundError",
    NullPointer = "NullPointerException",
    OutOfMemory = "OutOfMemoryError",
    StackOverflow = "StackOverflowError",
    Verify = "VerifyError",
}

impl Thrown {
    /// For a continuation that pauses.
    pub(crate) fn without_exception() -> Thrown {
        Thrown(())
    }
}

impl Thread {
    /// Makes `exception` pending, in place of any other.
    pub fn throw(&self, exception: Obj) -> Thrown {
        self.exception.set(Some(exception));
        Thrown(())
    }

    #[inline]
    pub fn has_exception(&self) -> bool {
        !self.exception.raw_unchecked().is_null()
    }

    /// Fails if an exception is pending, as after a call into C.
    #[inline]
    pub fn check_exception(&self) -> JResult<()> {
        if self.has_exception() { Err(Thrown(())) } else { Ok(()) }
    }

    /// The pending exception, which stays pending.
    pub fn exception(&self) -> Option<Obj<'_>> {
        self.exception.get(self)
    }

    /// The pending exception, which is then no longer pending.
    pub fn take_exception(&self) -> Option<Obj<'_>> {
        self.exception.take(self)
    }

    /// Takes the pending exception if it is an instance of this boot class, named in internal form.
    pub fn catch(&self, class: &str) -> Option<Obj<'_>> {
        self.exception().filter(|exception| exception.class().extends_boot_class(class))?;
        self.take_exception()
    }

    /// Throws a new instance of a boot class, named in internal form, or else what went wrong in making it.
    #[cold]
    pub fn throw_named(&self, class: &str, message: Option<&str>, cause: Option<Obj>) -> Thrown {
        self.exception.set(None);
        self.scope(|t| {
            t.library()
                .new_exception(t, class, message, cause)
                .map_or_else(|thrown| thrown, |new| t.throw(new))
        })
    }

    #[cold]
    pub fn throw_new(&self, kind: Exception, message: impl AsRef<str>) -> Thrown {
        self.throw_named(kind.class_name(), Some(message.as_ref()), None)
    }

    #[cold]
    pub fn throw_null_pointer(&self) -> Thrown {
        self.throw_named(Exception::NullPointer.class_name(), None, None)
    }

    #[cold]
    pub fn throw_link_error(&self, error: &LinkError) -> Thrown {
        let thrown = self.throw_named(error.kind().class_name(), Some(error.message()), None);
        self.library().has_thrown(self, error);
        thrown
    }

    /// A `ClassFormatError`, for the parts of a class file that are read only when they are needed.
    #[cold]
    pub fn throw_malformed(&self, error: bromo_classfile::Error) -> Thrown {
        self.throw_new(Exception::ClassFormat, error.to_string())
    }

    #[cold]
    pub fn throw_stack_overflow(&self) -> Thrown {
        if self.overflowing.replace(true) {
            return self.throw(self.library().spare_error(self, Exception::StackOverflow));
        }
        let thrown =
            self.with_spare_stack(|| self.throw_named(Exception::StackOverflow.class_name(), None, None));
        self.overflowing.set(false);
        thrown
    }

    /// Clears soft references first, as `SoftReference` promises for every such error of the VM.
    #[cold]
    pub fn throw_out_of_memory(&self, message: &str) -> Thrown {
        self.collect(Goal::LastResort);
        self.throw_out_of_memory_now(message)
    }

    /// For a caller whose collection has just cleared them.
    #[cold]
    pub(crate) fn throw_out_of_memory_now(&self, message: &str) -> Thrown {
        if self.out_of_memory.replace(true) {
            return self.throw(self.library().spare_error(self, Exception::OutOfMemory));
        }
        let thrown = self.throw_new(Exception::OutOfMemory, message);
        self.out_of_memory.set(false);
        thrown
    }
}

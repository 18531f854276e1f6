//! What the runtime asks of the class library, passed on to the modules that know.

use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

use bromo_classfile::attribute::RuntimeVisibleAnnotations;
use bromo_classfile::{ConstantIndex, DynamicIndex, MemberIndex, MemberRef, Mutf8};
use bromo_runtime::object::WeakFields;
use bromo_runtime::{
    CallForm, ClassRef, Exception, HandleLayout, JResult, Library, LinkedCall, LoaderRef, MethodRef, MethodTraits,
    Native, Obj, Thread, Value,
};

use crate::boot::classes::BootClasses;
use crate::boot::home::Home;
use crate::known::{class, finalizer};
use crate::lang::assertions::Assertions;
use crate::lang::thread::{self, Status};
use crate::lang::{loader, module, reference, throwable};


/// What the class library is started with.
#[derive(Default, Debug)]
pub struct Settings {
    /// With `None`, it is looked for in `JAVA_HOME` and then on the `PATH`.
    pub java_home: Option<PathBuf>,
    /// They take the place of the VM's own, and of earlier ones of the same name.
    pub properties: Vec<(String, String)>,
    /// `-Xss`.
    pub stack_size: Option<usize>,
    pub assertions: Assertions,
    /// The VM's flags as they were given, for the program to read.
    pub arguments: Vec<String>,
}

/// An installed JDK, as the class library of this process's VM.
pub struct Jdk {
    pub(crate) settings: Settings,
    pub(crate) home: Home,
    classes: BootClasses,
}

static JDK: OnceLock<Jdk> = OnceLock::new();

pub fn jdk() -> &'static Jdk {
    JDK.get().expect("no Java code runs without a JDK")
}

impl Jdk {
    /// Finds the JDK, and opens its image and its core library. This succeeds once in a process.
    pub fn open(settings: Settings) -> io::Result<&'static Jdk> {
        if JDK.get().is_some() {
            return Err(io::Error::other("a process can hold only one VM"));
        }
        let home = Home::find(settings.java_home.as_deref()).map_err(io::Error::other)?;
        let classes = BootClasses::open(&home, &settings.properties)?;
        Ok(JDK.get_or_init(|| Jdk { settings, home, classes }))
    }
}


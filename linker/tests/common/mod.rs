//! Classes built in memory, over a tiny class library.

#![allow(dead_code, reason = "each test file uses a part")]

use std::borrow::BorrowMut;
use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;

use bromo_classfile::{ClassBuilder, ClassFlags, MethodFlags};
use bromo_linker::source::Memory;
use bromo_linker::{Class, LinkError, Linker, LoaderId, SourceLoader};

pub fn java_home() -> PathBuf {
    std::env::var_os("JAVA_HOME").map(PathBuf::from).unwrap_or_else(|| {
        let path = std::env::var_os("PATH").unwrap();
        let java = std::env::split_paths(&path).find_map(|dir| dir.join("java").canonicalize().ok());
        java.expect("a JDK is installed").ancestors().nth(2).unwrap().to_owned()
    })
}

pub fn class(name: &str) -> ClassBuilder {
    ClassBuilder::new(61, name)
}

pub fn interface(name: &str) -> ClassBuilder {
    class(name).flags(ClassFlags::PUBLIC | ClassFlags::INTERFACE | ClassFlags::ABSTRACT).clone()
}

pub fn source(classes: impl IntoIterator<Item = impl BorrowMut<ClassBuilder>>) -> Memory {
    let entry = |class: &mut ClassBuilder| {
        let this = class.class_file().this_class;
        (class.pool().class_name(this).unwrap().to_string(), class.build().unwrap())
    };
    classes.into_iter().map(|mut class| entry(class.borrow_mut())).collect()
}

/// A linker with the loader `'app'`.
pub struct World {
    pub linker: Linker,
    pub env: SourceLoader,
    pub app: LoaderId,
}

impl World {
    pub fn new(classes: impl IntoIterator<Item = impl BorrowMut<ClassBuilder>>) -> Self {
        let mut object = class("java/lang/Object");
        object
            .default_constructor()
            .declare_method(MethodFlags::PUBLIC | MethodFlags::NATIVE, "hashCode", "()I")
            .declare_method(MethodFlags::PROTECTED | MethodFlags::NATIVE, "clone", "()Ljava/lang/Object;");
        let boot = source([object, interface("java/lang/Cloneable"), interface("java/io/Serializable")]);
        let (linker, mut env) = (Linker::new(), SourceLoader::new(boot));
        let app = env.add(&linker, "app", LoaderId::BOOT, source(classes));
        Self { linker, env, app }
    }

    pub fn load(&self, name: &str) -> Result<Arc<Class>, LinkError> {
        self.linker.load(&mut &self.env, self.app, name)
    }

    pub fn get<const N: usize>(&self, names: [&str; N]) -> [Arc<Class>; N] {
        names.map(|name| self.load(name).unwrap())
    }
}

#[track_caller]
pub fn fails<T: Debug>(result: Result<T, LinkError>, expected: &str) {
    assert_eq!(result.unwrap_err().to_string().strip_prefix("java.lang.").unwrap(), expected);
}

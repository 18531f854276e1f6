//! A hierarchy as class files, and in a linker.

use std::sync::Arc;

use bromo_classfile::{
    ClassBuilder, ClassFlags, CodeBuilder, InvokeKind, Kind, MemberKind, MethodFlags, Opcode,
};

use super::{Access, Call, Declaration, Hierarchy, Modifier};
use crate::source::Memory;
use crate::{Class, Invocation, LinkError, Linker, LoaderId, Method, SourceLoader, check_invoke};

/// The name of the method that a hierarchy is about.
pub const METHOD_NAME: &str = "m";

/// Its descriptor.
pub const METHOD_DESCRIPTOR: &str = "()I";

const VERSION: u16 = 61;

impl Hierarchy {
    /// The class file of a type. A class has a public constructor with no parameters.
    ///
    /// For each `calls[N]` of which the type is the caller, it has `public static int callN(Object receiver)`,
    /// which makes that call. So a VM can run what the model predicts.
    ///
    /// # Panics
    /// If that is too much for a class file.
    pub fn class_file(&self, index: usize, calls: &[Call]) -> Vec<u8> {
        let ty = &self.types[index];
        let mut class = ClassBuilder::new(VERSION, &*self.name(index));
        if let Some(parent) = ty.super_class {
            class.extends(&*self.name(parent));
        }
        for &interface in &ty.interfaces {
            class.implements(&*self.name(interface));
        }
        if ty.is_interface {
            class.flags(ClassFlags::PUBLIC | ClassFlags::INTERFACE | ClassFlags::ABSTRACT);
        } else {
            class.default_constructor();
        }
        match ty.method.map(Declaration::flags) {
            None => &mut class,
            Some(flags) if flags.is_abstract() => class.declare_method(flags, METHOD_NAME, METHOD_DESCRIPTOR),
            Some(flags) => class.method(flags, METHOD_NAME, METHOD_DESCRIPTOR, |code| {
                code.int(index as i32).op(Opcode::IRETURN);
            }),
        };
        for (number, &call) in calls.iter().enumerate().filter(|(_, call)| call.caller == index) {
            let (flags, name) = (MethodFlags::PUBLIC | MethodFlags::STATIC, format!("call{number}"));
            class.method(flags, &*name, "(Ljava/lang/Object;)I", |code| self.emit_call(code, call));
        }
        class.build().expect("the type fits a class file")
    }

    fn emit_call(&self, code: &mut CodeBuilder, Call { kind, caller, referenced, receiver }: Call) {
        // The verifier wants the caller's own type for `invokespecial` and for protected methods.
        let as_caller = self.is_subtype(receiver, caller) && self.is_subtype(caller, referenced);
        if kind != InvokeKind::Static {
            code.load(Kind::Reference, 0);
        }
        if matches!(kind, InvokeKind::Special | InvokeKind::Virtual) {
            code.class_op(Opcode::CHECKCAST, &*self.name(if as_caller { caller } else { referenced }));
        }
        let member = if self.types[referenced].is_interface {
            MemberKind::InterfaceMethod
        } else {
            MemberKind::Method
        };
        code.invoke_as(kind, member, &*self.name(referenced), METHOD_NAME, METHOD_DESCRIPTOR)
            .op(Opcode::IRETURN);
    }

    /// Loads and links every type in a new linker, over an empty `Object`. Its loaders are `'loader0'` and so on.
    pub fn load(&self) -> Result<Loaded, LinkError> {
        let object = ClassBuilder::new(VERSION, "java/lang/Object").default_constructor().build();
        let mut env =
            SourceLoader::new(Memory::from_iter([("java/lang/Object", object.expect("it is tiny"))]));
        let (linker, mut loader, mut classes) = (Linker::new(), LoaderId::BOOT, Vec::new());
        let mut loaders = Vec::new();
        for number in 0..=self.types.iter().map(|ty| ty.loader).max().unwrap_or(0) {
            let own = (0..self.types.len()).filter(|&index| self.types[index].loader == number);
            let source: Memory = own.map(|index| (self.name(index), self.class_file(index, &[]))).collect();
            loader = env.add(&linker, &format!("loader{number}"), loader, source);
            loaders.push(loader);
        }
        for (index, ty) in self.types.iter().enumerate() {
            let class = linker.load(&mut env, loaders[usize::from(ty.loader)], self.name(index))?;
            linker.link_with_supertypes(&mut env, &class)?;
            classes.push(class);
        }
        Ok(Loaded { linker, env, classes })
    }
}

impl Declaration {
    fn flags(self) -> MethodFlags {
        let access = match self.access {
            Access::Public => MethodFlags::PUBLIC,
            Access::Protected => MethodFlags::PROTECTED,
            Access::Package => MethodFlags::EMPTY,
            Access::Private => MethodFlags::PRIVATE,
        };
        match self.modifier {
            Modifier::None => access,
            Modifier::Abstract => access | MethodFlags::ABSTRACT,
            Modifier::Final => access | MethodFlags::FINAL,
            Modifier::Static => access | MethodFlags::STATIC,
        }
    }
}

/// A [`Hierarchy`] in a real linker.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// The linker.
    pub linker: Linker,
    /// Its loaders.
    pub env: SourceLoader,
    /// The class of each type.
    pub classes: Vec<Arc<Class>>,
}

impl Loaded {
    /// The `m` that a type declares.
    pub fn method(&self, ty: usize) -> Option<Method<'_>> {
        self.classes[ty].find_method(METHOD_NAME, METHOD_DESCRIPTOR)
    }

    /// The type that declares `method`, unless that is `Object`.
    pub fn owner(&self, method: Method<'_>) -> Option<usize> {
        self.classes.iter().position(|class| **class == *method.class())
    }

    /// The linker's answer to [`Hierarchy::run`], reached by the steps that a VM takes.
    pub fn run(&self, call: Call) -> Result<usize, LinkError> {
        let [caller, referenced, receiver] =
            [call.caller, call.referenced, call.receiver].map(|ty| &*self.classes[ty]);
        let (linker, env, from) = (&self.linker, &mut &self.env, Some(caller));
        let resolved = if referenced.is_interface() {
            linker.resolve_interface_method(env, from, referenced, METHOD_NAME, METHOD_DESCRIPTOR)?
        } else {
            linker.resolve_method(env, from, referenced, METHOD_NAME, METHOD_DESCRIPTOR)?
        };
        check_invoke(call.kind, from, referenced, resolved)?;
        let selected = Invocation { kind: call.kind, caller, referenced, resolved }.select(receiver)?;
        Ok(self.owner(selected).expect("`Object` has no `m`"))
    }
}

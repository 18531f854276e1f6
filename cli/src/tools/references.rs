//! Linking a class's instructions without running them, by the steps that the VM takes.

use std::cell::OnceCell;
use std::sync::Arc;

use bromo_classfile::attribute::{BootstrapMethod, BootstrapMethods};
use bromo_classfile::{
    ClassIndex, Constant, ConstantIndex, FieldOp, FieldType, Instruction, InvokeKind, MemberIndex,
    MethodDescriptor, Mutf8, ReferenceKind,
};
use bromo_linker::{Class, Field, Invocation, LinkError, Method, check_field_op, check_invoke, check_new};

use super::program::Program;

type Result<T> = std::result::Result<T, LinkError>;

/// Something that an instruction has been linked to.
pub enum Linked<'c> {
    /// A class literal.
    Literal(&'c Class),
    New(&'c Class),
    Field(Field<'c>),
    Call(Invocation<'c>),
}

/// The resolved constants of one class. A reference that is malformed links to nothing: verification refuses it.
pub struct References<'c> {
    program: &'c Program,
    class: &'c Class,
    classes: &'c [OnceCell<Result<Arc<Class>>>],
    fields: Vec<Option<Result<Field<'c>>>>,
    methods: Vec<Option<Result<(&'c Class, Method<'c>)>>>,
    bootstrap_methods: Vec<BootstrapMethod<'c>>,
}

impl<'c> References<'c> {
    pub fn of<T>(program: &Program, class: &Class, work: impl FnOnce(&mut References) -> T) -> T {
        let count = usize::from(class.pool().count());
        let bootstrap_methods = class.attributes().get().ok().flatten();
        work(&mut References {
            program,
            class,
            classes: &vec![OnceCell::new(); count],
            fields: vec![None; count],
            methods: vec![None; count],
            bootstrap_methods: bootstrap_methods.map_or(Vec::new(), |BootstrapMethods(methods)| methods),
        })
    }

    pub fn bootstrap_method(&self, position: u16) -> Option<&BootstrapMethod<'c>> {
        self.bootstrap_methods.get(usize::from(position))
    }

    /// Links an instruction of `method`, and tells `found` of all that it leads to.
    pub fn link(
        &mut self,
        method: Method,
        instruction: Instruction,
        found: &mut impl FnMut(Linked<'c>),
    ) -> Result<()> {
        match instruction {
            Instruction::Ldc(index) | Instruction::Ldc2(index) => self.constant(index, found),
            Instruction::InvokeDynamic(index) => self.constant(index.into(), found),
            Instruction::Field { op, index } => self.field(op, Some(method), index, found),
            Instruction::Invoke { kind, index, .. } => {
                if let Some(call) = self.call(kind, index)? {
                    found(Linked::Call(call));
                }
                Ok(())
            }
            Instruction::New(index) => self.class(index)?.map_or(Ok(()), |class| new(class, found)),
            Instruction::ANewArray(class)
            | Instruction::MultiANewArray { class, .. }
            | Instruction::CheckCast(class)
            | Instruction::InstanceOf(class) => self.class(class).map(drop),
            _ => Ok(()),
        }
    }

    fn class(&self, index: ClassIndex) -> Result<Option<&'c Class>> {
        let Ok(name) = self.class.pool().class_name(index) else { return Ok(None) };
        let resolved = self.classes[usize::from(index.0)].get_or_init(|| self.resolve_class(name));
        resolved.as_deref().map(Some).map_err(Clone::clone)
    }

    fn resolve_class(&self, name: Mutf8) -> Result<Arc<Class>> {
        self.program.linker.resolve_class(&mut &self.program.env, self.class, name)
    }

    fn field(
        &mut self,
        op: FieldOp,
        method: Option<Method>,
        index: MemberIndex,
        found: &mut impl FnMut(Linked<'c>),
    ) -> Result<()> {
        let Ok(reference) = self.class.pool().member_ref(index) else { return Ok(()) };
        let Some(referenced) = self.class(reference.class)? else { return Ok(()) };
        let (Program { linker, env, .. }, from) = (self.program, Some(self.class));
        let resolved = self.fields[usize::from(index.0)].get_or_insert_with(|| {
            linker.resolve_field(&mut &*env, from, referenced, reference.name, reference.descriptor)
        });
        let field = resolved.clone()?;
        check_field_op(op, method, referenced, field)?;
        found(Linked::Field(field));
        Ok(())
    }

    /// Links an invoke instruction, all but for selection.
    pub fn call(&mut self, kind: InvokeKind, index: MemberIndex) -> Result<Option<Invocation<'c>>> {
        let caller = self.class;
        let (referenced, resolved) = match self.methods.get(usize::from(index.0)).and_then(Option::as_ref) {
            Some(known) => known.clone()?,
            None => {
                let Ok(reference) = caller.pool().member_ref(index) else { return Ok(None) };
                let Some(referenced) = self.class(reference.class)? else { return Ok(None) };
                let Program { linker, env, .. } = self.program;
                let method = linker.resolve_method_ref(&mut &*env, Some(caller), referenced, &reference);
                if method.as_ref().is_ok_and(|method| method.is_signature_polymorphic()) {
                    self.descriptor(reference.descriptor)?;
                }
                self.methods[usize::from(index.0)]
                    .insert(method.map(|method| (referenced, method)))
                    .clone()?
            }
        };
        check_invoke(kind, Some(caller), referenced, resolved)?;
        Ok(Some(Invocation { kind, caller, referenced, resolved }))
    }

    /// A constant, and the arguments of a dynamic one, which may lead back to it.
    fn constant(&mut self, index: ConstantIndex, found: &mut impl FnMut(Linked<'c>)) -> Result<()> {
        let pool = self.class.pool();
        let (mut next, mut waiting, mut seen) = (Some(index), Vec::new(), Vec::new());
        while let Some(index) = next {
            match pool.get(index) {
                Ok(Constant::Class(_)) => {
                    if let Some(class) = self.class(ClassIndex(index.0))? {
                        found(Linked::Literal(class));
                    }
                }
                Ok(Constant::MethodType(descriptor)) => {
                    if let Ok(text) = pool.utf8(descriptor) {
                        self.descriptor(text)?;
                    }
                }
                Ok(Constant::MethodHandle { kind, member }) => self.handle(kind, member, found)?,
                Ok(
                    Constant::Dynamic { bootstrap_method, name_and_type }
                    | Constant::InvokeDynamic { bootstrap_method, name_and_type },
                ) if !seen.contains(&index) => {
                    seen.push(index);
                    if let Ok(named) = pool.name_and_type(name_and_type) {
                        self.descriptor(named.descriptor)?;
                    }
                    if let Some(BootstrapMethod { method, arguments }) =
                        self.bootstrap_method(bootstrap_method)
                    {
                        waiting.extend(arguments.iter().rev().chain([(*method).into()]));
                    }
                }
                _ => {}
            }
            next = waiting.pop();
        }
        Ok(())
    }

    /// A method handle resolves as its instruction does (JVMS 5.4.3.5).
    fn handle(
        &mut self,
        kind: ReferenceKind,
        index: MemberIndex,
        found: &mut impl FnMut(Linked<'c>),
    ) -> Result<()> {
        let mut field = |op| self.field(op, None, index, found).map(|()| None);
        let invoke = match kind {
            ReferenceKind::GetField => field(FieldOp::GetField)?,
            ReferenceKind::GetStatic => field(FieldOp::GetStatic)?,
            ReferenceKind::PutField => field(FieldOp::PutField)?,
            ReferenceKind::PutStatic => field(FieldOp::PutStatic)?,
            ReferenceKind::InvokeVirtual => Some(InvokeKind::Virtual),
            ReferenceKind::InvokeStatic => Some(InvokeKind::Static),
            ReferenceKind::InvokeSpecial | ReferenceKind::NewInvokeSpecial => Some(InvokeKind::Special),
            ReferenceKind::InvokeInterface => Some(InvokeKind::Interface),
        };
        if let Some(invoke) = invoke
            && let Some(call) = self.call(invoke, index)?
        {
            if kind == ReferenceKind::NewInvokeSpecial {
                new(call.referenced, found)?;
            }
            found(Linked::Call(call));
        }
        self.class.pool().member_ref(index).map_or(Ok(()), |member| self.descriptor(member.descriptor))
    }

    /// The classes in a method type, or in a field's.
    fn descriptor(&self, descriptor: Mutf8) -> Result<()> {
        let method = MethodDescriptor::parse(descriptor).ok();
        let field = if method.is_none() { FieldType::parse(descriptor).ok() } else { None };
        let types =
            method.iter().flat_map(|method| method.parameters().iter().copied().chain(method.return_type()));
        types
            .chain(field)
            .filter_map(FieldType::class_name)
            .try_for_each(|name| self.resolve_class(name).map(drop))
    }
}

fn new<'c>(class: &'c Class, found: &mut impl FnMut(Linked<'c>)) -> Result<()> {
    check_new(class)?;
    found(Linked::New(class));
    Ok(())
}

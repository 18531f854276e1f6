//! Resolving a `MemberName` as the instruction of its reference kind would (JVMS 5.4.3.5).
//!
//! The linker resolves the class, name and descriptor, and checks access from the lookup class. The member then
//! records a field's offset, or the method with the reference kind that says how to call it. A member that has either
//! is resolved. Resolution gives the same answer each time, and the library resolves a private copy, so no lock is
//! needed.

use bromo_classfile::{InvokeKind, Mutf8, ReferenceKind};
use bromo_linker::{ErrorKind, LinkError, Linker};
use bromo_runtime::metadata::{LinkEnv, LinkFailure, loading};
use bromo_runtime::{ClassRef, Exception, JResult, MethodRef, Obj, Thread, throw};

use super::known::{member, method_type};
use super::{member_name, polymorphic};
use crate::bind::{Natives, natives, text};

/// The mode of `MethodHandles.publicLookup()`.
const UNCONDITIONAL: i32 = 0x20;

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/invoke/MethodHandleNatives" {
        static "resolve" "(Ljava/lang/invoke/MemberName;Ljava/lang/Class;IZ)Ljava/lang/invoke/MemberName;"
            => resolve;
    }
};

/// What an unresolved `MemberName` asks for.
struct Request<'a> {
    kind: ReferenceKind,
    class: ClassRef,
    name: Mutf8<'a>,
    descriptor: Mutf8<'a>,
    /// The lookup class, which a trusted lookup does not have.
    caller: Option<ClassRef>,
    /// The public lookup belongs to no loader, so it imposes no loader constraints.
    is_public_lookup: bool,
}

/// With `speculative`, a member that cannot be linked gives null, and costs no exception.
fn resolve<'t>(
    t: &'t Thread,
    member: Obj<'t>,
    caller: Option<ClassRef>,
    modes: i32,
    speculative: bool,
) -> JResult<Option<Obj<'t>>> {
    if member::TARGET.get(t, member) != 0 || member::OFFSET.get(t, member) != 0 {
        return Ok(Some(member));
    }
    let (Some(kind), Some(class), Some(name), Some(descriptor)) = (
        member_name::kind_of(t, member),
        member::HOLDER.get(t, member).and_then(Obj::as_class),
        member::NAME.get(t, member).map(|name| text::to_mutf8(t, name)),
        member::TYPE.get(t, member).and_then(|member_type| descriptor_of(t, member_type)),
    ) else {
        return Err(throw::new(t, Exception::IllegalArgument, "nothing to resolve"));
    };
    class.link(t)?;
    let (name, descriptor) = (name.as_mutf8(), Mutf8::new(&descriptor));
    let request = Request { kind, class, name, descriptor, caller, is_public_lookup: modes == UNCONDITIONAL };
    loading::with_linker(t, |linker, env| match request.resolve_into(t, linker, env, member) {
        Err(LinkFailure::Link(_)) if speculative => Ok(None),
        outcome => outcome.map(|()| Some(member)),
    })
}

/// The descriptor of a `Class` or a `MethodType`.
pub fn descriptor_of(t: &Thread, member_type: Obj) -> Option<Vec<u8>> {
    let of_class = |mirror: Option<Obj>| Some(mirror?.as_class()?.descriptor().into_bytes());
    if !method_type::CLASS.is(member_type.class()) {
        return of_class(Some(member_type));
    }
    let parameters = method_type::PARAMETER_TYPES.get(t, member_type)?;
    let mut descriptor = vec![b'('];
    for index in 0..parameters.length() {
        descriptor.extend(of_class(parameters.ref_element(t, index))?);
    }
    descriptor.push(b')');
    descriptor.extend(of_class(method_type::RETURN_TYPE.get(t, member_type))?);
    Some(descriptor)
}

impl Request<'_> {
    fn resolve_into(
        &self,
        t: &Thread,
        linker: &Linker,
        env: &mut LinkEnv,
        member: Obj,
    ) -> Result<(), LinkFailure> {
        use ReferenceKind::*;
        let invoke = match self.kind {
            GetField | GetStatic | PutField | PutStatic => {
                // For a field, the library checks both the access and the type's visibility.
                let field = linker.resolve_field(env, None, self.class, self.name, self.descriptor)?;
                let writes = matches!(self.kind, PutField | PutStatic);
                return Ok(member_name::set_field(t, member, t.runtime().field_of(field), writes)?);
            }
            InvokeVirtual => InvokeKind::Virtual,
            InvokeInterface => InvokeKind::Interface,
            InvokeStatic => InvokeKind::Static,
            InvokeSpecial | NewInvokeSpecial => InvokeKind::Special,
        };
        let method = self.method(t, linker, env, invoke)?;
        match invoke {
            InvokeKind::Virtual | InvokeKind::Interface => {
                member_name::set_dispatched(t, member, self.class, method)?
            }
            _ => member_name::set_method(t, member, method)?,
        }
        Ok(())
    }

    fn method(
        &self,
        t: &Thread,
        linker: &Linker,
        env: &mut LinkEnv,
        invoke: InvokeKind,
    ) -> Result<MethodRef, LinkFailure> {
        let &Request { class, name, descriptor, .. } = self;
        let caller = self.caller.map(|caller| &**caller);
        let from = if self.is_public_lookup { None } else { caller };
        let mut method =
            if invoke == InvokeKind::Interface || invoke != InvokeKind::Virtual && class.is_interface() {
                linker.resolve_interface_method(env, from, class, name, descriptor)?
            } else {
                linker.resolve_method(env, from, class, name, descriptor)?
            };
        if self.is_public_lookup
            && let Some(caller) = caller
        {
            linker.check_method_access(env, caller, class, method)?;
        }
        bromo_linker::check_invoke(invoke, caller, class, method)?;
        if invoke == InvokeKind::Special {
            method = bromo_linker::select_special(caller, class, method)?;
        }
        let target = match t.runtime().method_of(method) {
            _ if name == "<clinit>" => None,
            declared if method.is_signature_polymorphic() => {
                polymorphic::at_descriptor(t, declared, descriptor)?
            }
            declared => Some(declared),
        };
        let refusal = || format!("'{method}' cannot be the target of a method handle");
        Ok(target.ok_or_else(|| LinkError::new(ErrorKind::NoSuchMethod, refusal()))?)
    }
}

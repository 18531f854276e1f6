//! Resolving method types, method handles and dynamic constants (JVMS 5.4.3.5, 5.4.3.6).

use bromo_classfile::attribute::BootstrapMethods;
use bromo_classfile::{
    Constant, ConstantIndex, DynamicIndex, DynamicRef, InvokeKind, MemberIndex, MemberKind, Mutf8,
    ReferenceKind,
};
use bromo_linker::Primitive;
use bromo_runtime::metadata::loading;
use bromo_runtime::{ClassRef, Exception, JResult, Obj, Thread, Thrown, Value, throw};

use super::known::upcalls;
use crate::bind::{boxing, known, text};
use crate::config::Release;
use crate::natives::reflect::{OrMalformed, Types};

pub fn resolve_constant(t: &Thread, caller: ClassRef, index: ConstantIndex) -> JResult<Value<'_>> {
    let pool = caller.pool();
    match pool.get(index).or_malformed(t)? {
        Constant::MethodType(descriptor) => method_type(t, caller, pool.utf8(descriptor).or_malformed(t)?),
        Constant::MethodHandle { kind, member } => method_handle(t, caller, kind, member),
        _ => dynamic_constant(t, caller, DynamicIndex(index.0)),
    }
}

pub(super) fn method_type<'t>(t: &'t Thread, caller: ClassRef, descriptor: Mutf8) -> JResult<Value<'t>> {
    let (parameters, result) = Types::ResolvedBy(caller).of_method(t, descriptor)?;
    upcalls::FIND_METHOD_TYPE.call(t, &[result.into(), parameters.into()])
}

fn method_handle(
    t: &Thread,
    caller: ClassRef,
    kind: ReferenceKind,
    index: MemberIndex,
) -> JResult<Value<'_>> {
    let member = caller.pool().member_ref(index).or_malformed(t)?;
    let class = caller.resolve_class(t, member.class)?;
    let member_type = if member.kind == MemberKind::Field {
        Types::ResolvedBy(caller).of_field(t, member.descriptor)?.into()
    } else {
        let member_type = method_type(t, caller, member.descriptor)?;
        // The library is not told the kind of the constant, and turns most linkage errors into one class.
        let invoke = match kind {
            ReferenceKind::InvokeVirtual => InvokeKind::Virtual,
            ReferenceKind::InvokeInterface => InvokeKind::Interface,
            ReferenceKind::InvokeStatic => InvokeKind::Static,
            _ => InvokeKind::Special,
        };
        loading::with_linker(t, |linker, env| {
            let method = linker.resolve_method_ref(env, Some(caller), class, &member)?;
            Ok(bromo_linker::check_invoke(invoke, Some(caller), class, method)?)
        })?;
        member_type
    };
    let (caller, class, name) = (caller.mirror(t)?, class.mirror(t)?, text::intern(t, member.name)?);
    upcalls::LINK_METHOD_HANDLE
        .call(t, &[caller.into(), (kind as i32).into(), class.into(), name.into(), member_type])
}

/// The primitive type of a dynamic constant, if it has one.
fn primitive_type(constant: DynamicRef) -> Option<Primitive> {
    Primitive::from_descriptor(*constant.descriptor.as_bytes().first()?)
}

fn dynamic_constant(t: &Thread, caller: ClassRef, index: DynamicIndex) -> JResult<Value<'_>> {
    let constant = caller.pool().dynamic(index).or_malformed(t)?;
    let constant_type = || Ok(Types::ResolvedBy(caller).of_field(t, constant.descriptor)?.into());
    let arguments = bootstrap_arguments(t, caller, index, constant, constant_type)?;
    let upcall =
        if takes_index() { &upcalls::LINK_DYNAMIC_CONSTANT_17 } else { &upcalls::LINK_DYNAMIC_CONSTANT };
    let value = upcall.call(t, &arguments).map_err(|thrown| bootstrap_failed(t, thrown))?;
    let Some(primitive) = primitive_type(constant) else { return Ok(value) };
    match value.obj().and_then(|wrapper| boxing::unbox(t, wrapper)) {
        Some((found, value)) if found == primitive => Ok(value),
        _ => Err(throw::new(
            t,
            Exception::Internal,
            format!("a dynamic constant is not a {}", primitive.name()),
        )),
    }
}

/// Whether the library is told which constant it is to link.
pub(super) fn takes_index() -> bool {
    Release::current() == Release::Jdk17
}

/// What the library needs to run a bootstrap method, resolved in the order of JVMS 5.4.3.6: the caller, the
/// index, the method, the name, the type and the static arguments.
pub(super) fn bootstrap_arguments<'t>(
    t: &'t Thread,
    caller: ClassRef,
    index: DynamicIndex,
    reference: DynamicRef,
    resolve_type: impl FnOnce() -> JResult<Value<'t>>,
) -> JResult<Vec<Value<'t>>> {
    let methods = caller.attributes().get::<BootstrapMethods>().or_malformed(t)?;
    let position = reference.bootstrap_method;
    let Some(bootstrap) = methods.and_then(|methods| methods.0.into_iter().nth(position.into())) else {
        return Err(throw::new(
            t,
            Exception::ClassFormat,
            format!("{caller} has no bootstrap method {position}"),
        ));
    };
    let method = caller.resolve_constant(t, bootstrap.method.into())?;
    let resolved_type = resolve_type()?;
    let array = known::object::CLASS.new_array(t, bootstrap.arguments.len())?;
    for (position, argument) in bootstrap.arguments.iter().enumerate() {
        t.scope(|t| -> JResult<()> {
            array.set_ref_element(t, position, boxed_constant(t, caller, argument)?);
            Ok(())
        })?;
    }
    // The library takes null for no arguments, and a single argument as it is, unless that is itself an array.
    let arguments = match array.length() {
        0 => None,
        1 => array.ref_element(t, 0).filter(|only| !only.is_array()).or(Some(array)),
        _ => Some(array),
    };
    let name = text::intern(t, reference.name)?;
    let mut all = vec![caller.mirror(t)?.into()];
    if takes_index() {
        all.push(Value::from(index.0));
    }
    all.extend([method, name.into(), resolved_type, arguments.into()]);
    Ok(all)
}

fn boxed_constant(t: &Thread, caller: ClassRef, index: ConstantIndex) -> JResult<Option<Obj<'_>>> {
    let value = caller.resolve_constant(t, index)?;
    let primitive = match value {
        Value::Ref(object) => return Ok(object),
        Value::Int(_) => caller
            .pool()
            .dynamic(DynamicIndex(index.0))
            .ok()
            .and_then(primitive_type)
            .unwrap_or(Primitive::Int),
        Value::Long(_) => Primitive::Long,
        Value::Float(_) => Primitive::Float,
        Value::Double(_) => Primitive::Double,
        Value::Void => Primitive::Void,
    };
    boxing::box_value(t, primitive, value)
}

/// An `Error` stays as it is. Anything else becomes the cause of a `BootstrapMethodError`.
pub(super) fn bootstrap_failed(t: &Thread, thrown: Thrown) -> Thrown {
    match t.exception().filter(|exception| !exception.class().extends_boot_class("java/lang/Error")) {
        Some(cause) => throw::named(t, "java/lang/BootstrapMethodError", None, Some(cause)),
        None => thrown,
    }
}

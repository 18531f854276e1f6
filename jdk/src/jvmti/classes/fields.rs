//! What can be asked of a field.

use bromo_classfile::FieldFlags;

use super::describe::give_generic;
use crate::bind::env::JObject;
use crate::jvmti::capabilities::Capability;
use crate::jvmti::environment::Environment;
use crate::jvmti::pointers::{FieldId, Out, Reference, give_text};
use crate::jvmti::{Outcome, in_scope_from_start, in_vm_from_start};
use crate::natives::reflect::field_modifiers;

pub extern "C" fn name(
    _: &Environment,
    class: Reference,
    field: FieldId,
    name: Out<*mut u8>,
    signature: Out<*mut u8>,
    generic: Out<*mut u8>,
) -> Outcome {
    in_scope_from_start(|t| {
        let field = field.get(t, &class)?.linked();
        name.set_if_wanted(|| give_text(field.name()))?;
        signature.set_if_wanted(|| give_text(field.descriptor()))?;
        generic.set_if_wanted(|| give_generic(field.class().pool(), &field.attributes()))
    })
}

pub extern "C" fn class(_: &Environment, class: Reference, field: FieldId, result: Out<JObject>) -> Outcome {
    in_vm_from_start(|t, results| result.set(results.add(Some(field.get(t, &class)?.class().mirror(t)?))))
}

pub extern "C" fn modifiers(_: &Environment, class: Reference, field: FieldId, result: Out<i32>) -> Outcome {
    in_scope_from_start(|t| result.set(field_modifiers(field.get(t, &class)?)))
}

pub extern "C" fn is_synthetic(
    env: &Environment,
    class: Reference,
    field: FieldId,
    result: Out<bool>,
) -> Outcome {
    in_scope_from_start(|t| {
        env.require(Capability::GetSyntheticAttribute)?;
        result.set(field_modifiers(field.get(t, &class)?) & i32::from(FieldFlags::SYNTHETIC.0) != 0)
    })
}

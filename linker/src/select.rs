//! Method selection (§5.4.6), and its counterpart for `invokespecial` (§6.5).

use crate::error::{bail, error};
use crate::lookup::{self, Methods};
use crate::text::Signature;
use crate::{Class, LinkError, Method, check_receiver, describe};

/// The method that `invokevirtual` or `invokeinterface` runs when it has resolved `resolved` and the receiver
/// is of the class `receiver`. It is never abstract.
///
/// For a method of an interface, this is what belongs in the receiver's itable, and it must be public.
pub fn select<'c>(receiver: &'c Class, resolved: Method<'c>) -> Result<Method<'c>, LinkError> {
    if resolved.class.is_interface() {
        check_receiver(receiver, resolved.class)?;
    } else if !receiver.is_subclass_of(resolved.class) {
        bail!(IncompatibleClassChange, "Class {receiver} is not a subclass of {}", resolved.class);
    }
    let selected = if resolved.itable_index().is_some() {
        select_for_interface(receiver, resolved)?
    } else {
        resolved.vtable_index().and_then(|index| receiver.vtable_method(index)).unwrap_or(resolved)
    };
    if selected.flags().is_abstract() {
        return Err(no_implementation(receiver, resolved, Some(selected)));
    }
    Ok(selected)
}

fn select_for_interface<'c>(receiver: &'c Class, resolved: Method<'c>) -> Result<Method<'c>, LinkError> {
    let signature = resolved.signature();
    if let Some(method) = lookup::in_ancestry(receiver, signature).find(|method| method.is_virtual()) {
        if !method.flags().is_public() {
            bail!(
                IllegalAccess,
                "'{}'",
                describe::method(Some(receiver), signature.name, signature.descriptor)
            );
        }
        return Ok(method);
    }
    default_method(receiver, signature)?.ok_or_else(|| {
        // HotSpot has other words once a class has any default method.
        if receiver.all_interfaces.iter().any(|interface| interface.declares_default_methods()) {
            error!(
                AbstractMethod,
                "Method {}.{}{} is abstract",
                receiver.name(),
                signature.name,
                signature.descriptor
            )
        } else {
            no_implementation(receiver, resolved, None)
        }
    })
}

/// The method that an `invokespecial` in the class `from` runs, when it has resolved `resolved` through the
/// class `referenced`. It is never abstract.
///
/// A call to a superclass's method starts at `from`'s direct superclass, whichever superclass it names. With no
/// `from`, as for JNI's non-virtual calls, it starts at `referenced`.
pub fn select_special<'c>(
    from: Option<&'c Class>,
    referenced: &'c Class,
    resolved: Method<'c>,
) -> Result<Method<'c>, LinkError> {
    if resolved.is_constructor() || resolved.is_signature_polymorphic() {
        return Ok(resolved);
    }
    let parent = from.and_then(Class::super_class).filter(|parent| parent.is_subclass_of(referenced));
    let start = parent.map_or(referenced, |parent| parent);
    let signature = resolved.signature();
    let is_inherited =
        |method: &Method<'_>| !start.is_interface() || method.class == start || method.flags().is_public();
    let found = lookup::in_ancestry(start, signature)
        .find(|method| !method.flags().is_static() && is_inherited(method));
    let selected = if found.is_some() { found } else { default_method(start, signature)? };
    selected.filter(|method| !method.flags().is_abstract()).ok_or_else(|| {
        error!(
            AbstractMethod,
            "'{}'",
            describe::method(Some(referenced), signature.name, signature.descriptor)
        )
    })
}

/// The one maximally specific superinterface method that is not abstract.
fn default_method<'c>(class: &'c Class, signature: Signature<'_>) -> Result<Option<Method<'c>>, LinkError> {
    let mut defaults: Methods<'c> = lookup::maximally_specific(class, signature);
    defaults.retain(|method| !method.flags().is_abstract());
    if defaults.len() > 1 {
        let names: Vec<_> =
            defaults.iter().map(|method| format!("{}.{}", method.class.name(), method.name())).collect();
        bail!(IncompatibleClassChange, "Conflicting default methods: {}", names.join(" "));
    }
    Ok(defaults.pop())
}

#[cold]
fn no_implementation(receiver: &Class, resolved: Method<'_>, selected: Option<Method<'_>>) -> LinkError {
    let modifiers = |method: Method<'_>| if method.flags().is_abstract() { "abstract " } else { "" };
    let mut message = format!(
        "Receiver class {receiver} does not define or inherit an implementation of the resolved method '{}{}' of {} {}.",
        modifiers(resolved),
        describe::method(None, resolved.name(), resolved.descriptor()),
        resolved.class.sort(),
        resolved.class,
    );
    if let Some(selected) = selected.filter(|&selected| selected != resolved) {
        message += &format!(" Selected method is '{}{selected}'.", modifiers(selected));
    }
    error!(AbstractMethod, "{message}")
}

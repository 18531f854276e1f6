//! Method selection (§5.4.6), and its counterpart for `invokespecial` (§6.5).

use crate::error::{bail, error};
use crate::facts::Facts;
use crate::lookup::{self, Methods};
use crate::{Class, LinkError, Method, Role, check_receiver, describe};

/// The method that `invokevirtual` or `invokeinterface` runs when it has resolved `resolved` and the receiver
/// is of the class `receiver`. It is never abstract.
///
/// For a method of an interface, this is what belongs in the receiver's itable, so it must be public, as
/// `invokeinterface` demands. See also [`select_virtual`].
pub fn select<'c>(receiver: &'c Class, resolved: Method<'c>) -> Result<Method<'c>, LinkError> {
    let selected = select_any(receiver, resolved)?;
    if let Some(selected) =
        selected.filter(|method| resolved.itable_index().is_some() && !method.flags().is_public())
    {
        bail!(
            IllegalAccess for Facts::selection(receiver, resolved),
            "'{}'",
            describe::method(Some(receiver), selected.name(), selected.descriptor())
        );
    }
    with_body(receiver, resolved, selected)
}

/// [`select`] for a virtual method of an interface. It words no error for the methods that an abstract class
/// leaves open.
pub(crate) fn try_select<'c>(receiver: &'c Class, resolved: Method<'c>) -> Option<Method<'c>> {
    let selected = select_any(receiver, resolved).ok()?;
    selected.filter(|method| method.flags().is_public() && !method.flags().is_abstract())
}

/// [`select`] for `invokevirtual` alone. They differ in one case, which javac never produces: the resolved method
/// is an interface's and the selected one is not public. This runs it, and `select` refuses to.
pub fn select_virtual<'c>(receiver: &'c Class, resolved: Method<'c>) -> Result<Method<'c>, LinkError> {
    with_body(receiver, resolved, select_any(receiver, resolved)?)
}

/// §5.4.6
fn select_any<'c>(receiver: &'c Class, resolved: Method<'c>) -> Result<Option<Method<'c>>, LinkError> {
    if resolved.class.is_interface() {
        check_receiver(receiver, resolved.class)?;
    } else if !receiver.is_subclass_of(resolved.class) {
        let facts = Facts::selection(receiver, resolved);
        bail!(IncompatibleClassChange for facts, "Class {receiver} is not a subclass of {}", resolved.class);
    }
    if resolved.itable_index().is_none() {
        return Ok(resolved.vtable_index().map_or(Some(resolved), |index| receiver.vtable_method(index)));
    }
    let signature = resolved.signature();
    match lookup::in_ancestry(receiver, signature).find(|method| method.is_virtual()) {
        None => default_method(receiver, resolved),
        found => Ok(found),
    }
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
    let start = special_start(from, referenced);
    let signature = resolved.signature();
    let is_inherited =
        |method: &Method<'_>| !start.is_interface() || method.class == start || method.flags().is_public();
    let found = lookup::in_ancestry(start, signature)
        .find(|method| !method.flags().is_static() && is_inherited(method));
    let selected = if found.is_some() { found } else { default_method(start, resolved)? };
    selected.filter(|method| !method.flags().is_abstract()).ok_or_else(|| {
        let owner = if resolved.class.is_interface() { resolved.class } else { referenced };
        let method = describe::method(Some(owner), signature.name, signature.descriptor);
        error!(AbstractMethod for Facts::method(from, resolved), "'{method}'")
    })
}

pub(crate) fn special_start<'c>(from: Option<&'c Class>, referenced: &'c Class) -> &'c Class {
    let parent = from.and_then(Class::super_class).filter(|parent| parent.is_subclass_of(referenced));
    parent.map_or(referenced, |parent| parent)
}

/// The one maximally specific superinterface method that is not abstract.
fn default_method<'c>(class: &'c Class, resolved: Method<'_>) -> Result<Option<Method<'c>>, LinkError> {
    let mut defaults: Methods<'c> = lookup::maximally_specific(class, resolved.signature());
    defaults.retain(|method| !method.flags().is_abstract());
    if defaults.len() > 1 {
        let names: Vec<_> =
            defaults.iter().map(|method| format!("{}.{}", method.class.name(), method.name())).collect();
        let others = defaults.iter().map(|method| method.class).filter(|&other| other != resolved.class);
        let facts = Facts::selection(class, resolved).with(Role::Target, others);
        bail!(IncompatibleClassChange for facts, "Conflicting default methods: {}", names.join(" "));
    }
    Ok(defaults.pop())
}

fn with_body<'c>(
    receiver: &Class,
    resolved: Method<'_>,
    selected: Option<Method<'c>>,
) -> Result<Method<'c>, LinkError> {
    if let Some(selected) = selected.filter(|method| !method.flags().is_abstract()) {
        return Ok(selected);
    }
    let instead = selected.filter(|&selected| selected != resolved);
    bail!(
        AbstractMethod for Facts::selection(receiver, resolved),
        "Receiver class {receiver} does not define or inherit an implementation of the resolved method '{}{}' of {} {}.{}",
        if resolved.flags().is_abstract() { "abstract " } else { "" },
        describe::method(None, resolved.name(), resolved.descriptor()),
        resolved.class.sort(),
        resolved.class,
        instead.map(|selected| format!(" Selected method is 'abstract {selected}'.")).unwrap_or_default(),
    )
}

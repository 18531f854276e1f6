//! The searches that resolution and selection share. They check nothing and cannot fail.

use std::iter;

use smallvec::SmallVec;

use crate::text::Signature;
use crate::{Class, Field, Method};

pub(crate) type Methods<'c> = SmallVec<[Method<'c>; 2]>;

/// Field lookup (§5.4.3.2): a class, then its superinterfaces, then its superclass.
pub(crate) fn field<'c>(class: &'c Class, signature: Signature<'_>) -> Option<Field<'c>> {
    let with_interfaces = |class: &'c Class| {
        let interfaces =
            class.interfaces.iter().flat_map(|direct| iter::once(direct).chain(direct.all_interfaces()));
        iter::once(class).chain(interfaces.map(|interface| &**interface))
    };
    let declared = |class: &'c Class| class.declared_field(signature).filter(|field| !field.is_injected());
    // Nearly every field is named through its own class.
    declared(class).or_else(|| class.ancestry().flat_map(with_interfaces).skip(1).find_map(declared))
}

/// The methods with this signature that `class` and its superclasses declare, nearest first.
pub(crate) fn in_ancestry<'c>(
    class: &'c Class,
    signature: Signature<'_>,
) -> impl Iterator<Item = Method<'c>> {
    class.ancestry().filter_map(move |class| class.declared_method(signature))
}

/// The search of method resolution for a class, and that of interface method resolution for an interface.
pub(crate) fn method<'c>(class: &'c Class, signature: Signature<'_>) -> Option<Method<'c>> {
    let search = if class.is_interface() { interface_method } else { class_method };
    search(class, signature).or_else(|| superinterface_method(class, signature))
}

/// Step 2 of method resolution (§5.4.3.3).
fn class_method<'c>(class: &'c Class, signature: Signature<'_>) -> Option<Method<'c>> {
    class
        .ancestry()
        .find_map(|class| class.declared_method(signature).or_else(|| polymorphic(class, signature)))
}

fn polymorphic<'c>(class: &'c Class, signature: Signature<'_>) -> Option<Method<'c>> {
    if !class.may_be_polymorphic() {
        return None;
    }
    let mut named = class.methods().filter(|method| method.name() == signature.name);
    named.next().filter(|method| method.is_signature_polymorphic() && named.next().is_none())
}

/// Steps 2 and 3 of interface method resolution (§5.4.3.4): the interface's own method, or a public instance
/// method of `Object`.
fn interface_method<'c>(interface: &'c Class, signature: Signature<'_>) -> Option<Method<'c>> {
    in_ancestry(interface, signature)
        .find(|method| method.class == interface || method.flags().is_public() && !method.flags().is_static())
}

/// The maximally specific superinterface methods of `class` (§5.4.3.3).
pub(crate) fn maximally_specific<'c>(class: &'c Class, signature: Signature<'_>) -> Methods<'c> {
    let declared = class.all_interfaces.iter().filter_map(|interface| interface.declared_method(signature));
    let candidates: SmallVec<[_; 8]> = declared.filter(|method| method.is_virtual()).collect();
    let is_shadowed = |method: &Method<'_>| {
        candidates.iter().any(|other| other != method && other.class.is_subtype_of(method.class))
    };
    candidates.iter().copied().filter(|method| !is_shadowed(method)).collect()
}

/// The last steps of both kinds of method resolution. Where any method will do, it takes the first that is
/// maximally specific.
fn superinterface_method<'c>(class: &'c Class, signature: Signature<'_>) -> Option<Method<'c>> {
    let candidates = maximally_specific(class, signature);
    candidates.iter().find(|method| !method.flags().is_abstract()).or(candidates.first()).copied()
}

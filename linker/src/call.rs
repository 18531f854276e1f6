//! A call whose reference is resolved: how it binds, what it runs, and why it runs nothing else.

use std::fmt;

use bromo_classfile::InvokeKind;

use crate::select::special_start;
use crate::{
    Class, ItableIndex, LinkError, Method, VtableIndex, check_receiver, lookup, select, select_special,
    select_virtual,
};

/// How a call finds the method to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binding {
    /// Once, when it is linked.
    Direct,
    /// At this entry of the receiver's vtable.
    Vtable(VtableIndex),
    /// At this entry of the receiver's itable for the resolved method's interface.
    Itable(ItableIndex),
}

impl Method<'_> {
    /// How `invokevirtual` and `invokeinterface` bind when they resolve to this method.
    pub fn binding(self) -> Binding {
        match (self.itable_index(), self.vtable_index()) {
            _ if self.flags().is_final() || self.class.flags.is_final() => Binding::Direct,
            (Some(index), _) => Binding::Itable(index),
            (_, Some(index)) => Binding::Vtable(index),
            _ => Binding::Direct,
        }
    }
}

/// An invoke instruction that has passed resolution and [`check_invoke`](crate::check_invoke).
#[derive(Clone, Copy, Debug)]
pub struct Invocation<'c> {
    /// The instruction.
    pub kind: InvokeKind,
    /// The class that holds it.
    pub caller: &'c Class,
    /// The class that it names.
    pub referenced: &'c Class,
    /// What resolution has found.
    pub resolved: Method<'c>,
}

/// Why a method with the right name is not the one that runs. It displays as a clause about that method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PassedOver {
    /// It has another descriptor.
    OtherDescriptor,
    /// It is static.
    Static,
    /// It is private.
    Private,
    /// The call is bound directly, so the receiver has no say.
    BoundDirectly,
    /// The resolved method is package-private, and this one cannot override it from its run-time package.
    OtherPackage,
    /// It is an interface's, and a class declares the method.
    ClassFirst,
    /// A subinterface declares the method too.
    LessSpecific,
    /// It is abstract.
    Abstract,
    /// Another default method is just as specific.
    Conflicting,
}

impl fmt::Display for PassedOver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OtherDescriptor => "its descriptor differs, so it is an overload and not an override",
            Self::Static => "it is static, and a static method overrides nothing",
            Self::Private => "it is private, and a private method overrides nothing",
            Self::BoundDirectly => "the call is bound directly, so the receiver has no say",
            Self::OtherPackage => {
                "the resolved method is package-private, and this one is in another package"
            }
            Self::ClassFirst => "a method of a class comes before any of an interface",
            Self::LessSpecific => "a more specific interface declares the method too",
            Self::Abstract => "it is abstract",
            Self::Conflicting => "another default method is just as specific",
        })
    }
}

impl<'c> Invocation<'c> {
    /// How it finds its method.
    pub fn binding(self) -> Binding {
        match self.kind {
            InvokeKind::Static | InvokeKind::Special => Binding::Direct,
            InvokeKind::Virtual | InvokeKind::Interface => self.resolved.binding(),
        }
    }

    /// The method that it runs on an instance of `receiver`, which `invokestatic` and `invokespecial` ignore.
    pub fn select(self, receiver: &'c Class) -> Result<Method<'c>, LinkError> {
        let Self { kind, caller, referenced, resolved } = self;
        match kind {
            InvokeKind::Static => Ok(resolved),
            InvokeKind::Special => select_special(Some(caller), referenced, resolved),
            InvokeKind::Virtual => select_virtual(receiver, resolved),
            InvokeKind::Interface => {
                check_receiver(receiver, referenced).and_then(|()| select(receiver, resolved))
            }
        }
    }

    /// The methods that one might expect to run on an instance of `receiver`, nearest first, each with the reason
    /// that it does not: those of the same name in nearer classes, and those of interfaces.
    pub fn passed_over(self, receiver: &'c Class) -> Vec<(Method<'c>, PassedOver)> {
        let Self { kind, caller, referenced, resolved } = self;
        if resolved.is_constructor() || resolved.is_signature_polymorphic() {
            return Vec::new();
        }
        let (signature, selected) = (resolved.signature(), self.select(receiver).ok());
        let start =
            if kind == InvokeKind::Special { special_start(Some(caller), referenced) } else { receiver };
        // The search of the classes ends here, whether or not there is a body to run.
        let found = match self.binding() {
            Binding::Vtable(index) => receiver.vtable_method(index),
            Binding::Direct if selected.is_some() => selected,
            _ => lookup::in_ancestry(start, signature).find(|method| method.is_virtual()),
        };
        let specific = lookup::maximally_specific(start, signature);
        let reason = |method: Method<'c>| {
            let (flags, class) = (method.flags(), method.class);
            let is_nearer =
                found.is_none_or(|found| class != found.class && class.is_subtype_of(found.class));
            let is_in_search = start.is_subtype_of(class);
            Some(match self.binding() {
                _ if Some(method) == selected || flags.is_bridge() => return None,
                _ if method.descriptor() != signature.descriptor => {
                    let is_overload_of_heir = class != resolved.class && class.is_subtype_of(resolved.class);
                    let is_mistakable = is_nearer && is_overload_of_heir && !is_inherited_overload(method);
                    return is_mistakable.then_some(PassedOver::OtherDescriptor);
                }
                _ if Some(method) == found => return flags.is_abstract().then_some(PassedOver::Abstract),
                _ if !is_nearer && (!class.is_interface() || flags.is_abstract()) => return None,
                _ if !is_in_search || kind == InvokeKind::Static => PassedOver::BoundDirectly,
                _ if flags.is_static() => PassedOver::Static,
                _ if flags.is_private() => PassedOver::Private,
                Binding::Direct if kind != InvokeKind::Special => PassedOver::BoundDirectly,
                _ if !class.is_interface() => PassedOver::OtherPackage,
                _ if found.is_some_and(|found| !found.class.is_interface()) => PassedOver::ClassFirst,
                _ if !specific.contains(&method) => PassedOver::LessSpecific,
                _ if flags.is_abstract() => PassedOver::Abstract,
                _ => PassedOver::Conflicting,
            })
        };
        let named =
            receiver.supertypes().flat_map(Class::methods).filter(|other| other.name() == signature.name);
        named.filter_map(|method| Some((method, reason(method)?))).collect()
    }
}

/// Whether it overrides some other method, and so was not meant to override this one.
fn is_inherited_overload(method: Method<'_>) -> bool {
    method.class.supertypes().skip(1).any(|class| class.declared_method(method.signature()).is_some())
}

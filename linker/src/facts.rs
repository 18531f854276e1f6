//! The classes and the member that a [`LinkError`](crate::LinkError) is about, as plain values that keep no
//! class alive.

use std::fmt;

use bromo_classfile::{FieldType, MemberRef, Mutf8, Mutf8Buf};

use crate::describe::{self, dotted};
use crate::{Class, Field, LoaderId, Method, Origin};

/// The part that a class plays in an error. It displays as a word in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// Its code holds the reference.
    Caller,
    /// It is the class that is needed, or the one in which the member is sought or declared.
    Target,
    /// It is the class of the object on which a method is called.
    Receiver,
    /// It is being derived or prepared, and does not fit the target, its supertype.
    Subtype,
    /// The target inherits from it, and so might have had the missing member from it.
    Supertype,
    /// It is being verified. The targets are the classes that do not fit its code.
    Verified,
    /// It is one of two classes of one name that a loader constraint wants to be the same.
    Namesake,
}

/// A class that an error is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Party {
    /// The part that it plays.
    pub role: Role,
    /// Its name in internal form. An array class stands for its element type.
    pub name: Mutf8Buf,
    /// Its defining loader, or the loader that has not found it.
    pub loader: LoaderId,
    /// Where it came from; `None` if it was not found.
    pub origin: Option<Origin>,
}

/// A field or method that need not exist. It displays as `int p.C.size` or `void p.C.run(int, long[])`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MemberName {
    /// Its class, in internal form.
    pub class: Mutf8Buf,
    /// Its name.
    pub name: Mutf8Buf,
    /// Its descriptor.
    pub descriptor: Mutf8Buf,
}

impl MemberName {
    pub(crate) fn new(class: Mutf8<'_>, name: Mutf8<'_>, descriptor: Mutf8<'_>) -> Self {
        Self { class: class.to_buf(), name: name.to_buf(), descriptor: descriptor.to_buf() }
    }

    /// Whether it is a method, and not a field.
    pub fn is_method(&self) -> bool {
        self.descriptor.as_bytes().starts_with(b"(")
    }
}

impl From<MemberRef<'_>> for MemberName {
    fn from(reference: MemberRef<'_>) -> Self {
        Self::new(reference.class_name, reference.name, reference.descriptor)
    }
}

impl From<Method<'_>> for MemberName {
    fn from(method: Method<'_>) -> Self {
        Self::new(method.class.name(), method.name(), method.descriptor())
    }
}

impl From<Field<'_>> for MemberName {
    fn from(field: Field<'_>) -> Self {
        Self::new(field.class.name(), field.name(), field.descriptor())
    }
}

impl fmt::Display for MemberName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("{}.{}", dotted(self.class.as_mutf8()), self.name);
        match FieldType::parse(self.descriptor.as_mutf8()) {
            Ok(field_type) => write!(f, "{} {name}", field_type.java_name()),
            Err(_) => f.write_str(&describe::signature(&name, self.descriptor.as_mutf8())),
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Caller => "caller",
            Self::Target => "target",
            Self::Receiver => "receiver",
            Self::Subtype => "subtype",
            Self::Supertype => "inherits",
            Self::Verified => "verified",
            Self::Namesake => "namesake",
        })
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    pub(crate) parties: Vec<Party>,
    pub(crate) member: Option<MemberName>,
}

impl Facts {
    pub(crate) fn with<'c>(mut self, role: Role, classes: impl IntoIterator<Item = &'c Class>) -> Self {
        self.parties.extend(classes.into_iter().map(Class::element).map(|class| Party {
            role,
            name: class.name().to_buf(),
            loader: class.loader,
            origin: Some(class.origin.clone()),
        }));
        self
    }

    pub(crate) fn about(self, member: impl Into<MemberName>) -> Self {
        Self { member: Some(member.into()), ..self }
    }

    /// `from` uses `target`.
    pub(crate) fn reference(from: Option<&Class>, target: &Class) -> Self {
        Self::default().with(Role::Caller, from).with(Role::Target, [target])
    }

    pub(crate) fn field(from: Option<&Class>, field: Field<'_>) -> Self {
        Self::reference(from, field.class).about(field)
    }

    pub(crate) fn method(from: Option<&Class>, method: Method<'_>) -> Self {
        Self::reference(from, method.class).about(method)
    }

    pub(crate) fn selection(receiver: &Class, resolved: Method<'_>) -> Self {
        Self::method(None, resolved).with(Role::Receiver, [receiver])
    }

    pub(crate) fn inheritance(class: &Class, supertype: &Class) -> Self {
        Self::default().with(Role::Subtype, [class]).with(Role::Target, [supertype])
    }

    /// `user` needs the class or array class `name`, which its loader does not find.
    pub(crate) fn missing(role: Role, user: &Class, name: Mutf8<'_>) -> Self {
        let array = FieldType::parse(name).ok().filter(|_| name.as_bytes().starts_with(b"["));
        let name = array.and_then(|array| array.element().class_name()).unwrap_or(name).to_buf();
        let mut facts = Self::default().with(role, [user]);
        facts.parties.push(Party { role: Role::Target, name, loader: user.loader, origin: None });
        facts
    }
}

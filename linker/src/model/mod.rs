//! A plain, slow model of resolution and selection, and proptest strategies to compare it with the linker or
//! with a VM. It needs the `model` feature.
//!
//! A [`Hierarchy`] is a handful of classes and interfaces, each of which may declare one method, `int m()`. It
//! can say what the specification requires of a [`Call`], and can be turned into class files.
//!
//! ```
//! use bromo_linker::model::hierarchies;
//! use proptest::prelude::*;
//!
//! proptest!(ProptestConfig::with_cases(20), |(hierarchy in hierarchies(6))| {
//!     let loaded = hierarchy.load()?;
//!     for call in hierarchy.calls() {
//!         prop_assert_eq!(loaded.run(call).map_err(|error| error.kind()), hierarchy.run(call));
//!     }
//! });
//! ```

mod classes;
mod hotspot;
mod spec;
mod strategy;

use std::fmt;

use bromo_classfile::InvokeKind;

pub use classes::{Loaded, METHOD_DESCRIPTOR, METHOD_NAME};
pub use strategy::hierarchies;

/// Public classes and interfaces. It prints as Java-like source.
///
/// A type's supertypes must come before it, and must not have a later loader.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Hierarchy {
    /// The types. Elsewhere a type is named by its position here.
    pub types: Vec<Type>,
}

/// A class or interface in a [`Hierarchy`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Type {
    /// Whether it is an interface.
    pub is_interface: bool,
    /// Its package: `p0`, `p1` and so on.
    pub package: u8,
    /// Its defining loader. The loaders form a chain, in which each is the parent of the next.
    pub loader: u8,
    /// Its superclass; `None` is `Object`.
    pub super_class: Option<usize>,
    /// Its direct superinterfaces.
    pub interfaces: Vec<usize>,
    /// How it declares `m`, if it does. A body returns the type's position.
    pub method: Option<Declaration>,
}

/// The modifiers of `m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// Who may call it.
    pub access: Access,
    /// What else it is.
    pub modifier: Modifier,
}

/// A method's access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// `public`
    Public,
    /// `protected`
    Protected,
    /// No modifier.
    Package,
    /// `private`
    Private,
}

/// The one other modifier that a method may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Modifier {
    /// An instance method with a body.
    None,
    /// `abstract`
    Abstract,
    /// `final`
    Final,
    /// `static`
    Static,
}

/// One execution of an invoke instruction that names `m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    /// The instruction.
    pub kind: InvokeKind,
    /// The type that holds the instruction.
    pub caller: usize,
    /// The type that the instruction names.
    pub referenced: usize,
    /// The class of the receiver, which `invokestatic` ignores.
    pub receiver: usize,
}

impl Hierarchy {
    /// A type's name in internal form: `p0/C3` or `p1/I2`.
    pub fn name(&self, index: usize) -> String {
        let Type { package, is_interface, .. } = self.types[index];
        format!("p{package}/{}{index}", if is_interface { 'I' } else { 'C' })
    }

    /// Every call that passes verification and whose caller's loader can find the referenced type.
    pub fn calls(&self) -> Vec<Call> {
        use InvokeKind::*;
        let mut calls = Vec::new();
        let all = 0..self.types.len();
        for (caller, referenced) in
            all.clone().flat_map(|caller| all.clone().map(move |other| (caller, other)))
        {
            calls.push(Call { kind: Static, caller, referenced, receiver: referenced });
            for receiver in all.clone().filter(|&receiver| !self.types[receiver].is_interface) {
                calls.extend([Virtual, Interface, Special].map(|kind| Call {
                    kind,
                    caller,
                    referenced,
                    receiver,
                }));
            }
        }
        calls.retain(|&call| self.is_possible(call));
        calls
    }

    fn is_possible(&self, Call { kind, caller, referenced, receiver }: Call) -> bool {
        let is_interface = self.types[referenced].is_interface;
        let is_verified = match kind {
            InvokeKind::Static => true,
            InvokeKind::Interface => is_interface,
            InvokeKind::Virtual => {
                self.superclasses(receiver).contains(&referenced)
                    && (self.is_subtype(receiver, caller) || !self.needs_protected_check(caller, referenced))
            }
            InvokeKind::Special => {
                self.is_subtype(receiver, caller)
                    && (self.superclasses(caller).contains(&referenced)
                        || self.types[caller].interfaces.contains(&referenced))
            }
        };
        is_verified && self.types[referenced].loader <= self.types[caller].loader
    }

    /// §4.10.1.8
    fn needs_protected_check(&self, caller: usize, referenced: usize) -> bool {
        self.superclasses(caller).contains(&referenced)
            && self.resolve(referenced).is_ok_and(|resolved| {
                self.has_access(resolved, Access::Protected) && !self.is_same_package(caller, resolved)
            })
    }
}

impl fmt::Debug for Hierarchy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, ty) in self.types.iter().enumerate() {
            let sort = if ty.is_interface { "interface" } else { "class" };
            write!(f, "\n/* loader {} */ {sort} {}", ty.loader, self.name(index))?;
            if let Some(parent) = ty.super_class {
                write!(f, " extends {}", self.name(parent))?;
            }
            if !ty.interfaces.is_empty() {
                let names: Vec<_> = ty.interfaces.iter().map(|&interface| self.name(interface)).collect();
                write!(
                    f,
                    " {} {}",
                    if ty.is_interface { "extends" } else { "implements" },
                    names.join(", ")
                )?;
            }
            let Some(Declaration { access, modifier }) = ty.method else {
                f.write_str(" {}")?;
                continue;
            };
            let access = ["public ", "protected ", "", "private "][access as usize];
            let modifier = ["", "abstract ", "final ", "static "][modifier as usize];
            write!(f, " {{ {access}{modifier}int m(); }}")?;
        }
        writeln!(f)
    }
}

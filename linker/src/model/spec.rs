//! The specification's rules, step by step, with no tables. It shares no code with the linker.
//!
//! A method is named by the type that declares it.

use bromo_classfile::InvokeKind;

use super::{Access, Call, Hierarchy, Modifier};
use crate::ErrorKind::{self, AbstractMethod, IllegalAccess, IncompatibleClassChange, NoSuchMethod};

impl Hierarchy {
    /// The type whose `m` a call runs, or the error that it throws (§6.5).
    pub fn run(&self, Call { kind, caller, referenced, receiver }: Call) -> Result<usize, ErrorKind> {
        let resolved = self.resolve(referenced)?;
        if !self.is_accessible(caller, referenced, resolved) {
            return Err(IllegalAccess);
        }
        if self.has_modifier(resolved, Modifier::Static) != (kind == InvokeKind::Static) {
            return Err(IncompatibleClassChange);
        }
        let selected = match kind {
            InvokeKind::Static => resolved,
            InvokeKind::Special => self.select_special(caller, referenced)?,
            InvokeKind::Virtual => self.select(receiver, resolved)?,
            InvokeKind::Interface => {
                if !self.is_subtype(receiver, referenced) {
                    return Err(IncompatibleClassChange);
                }
                let selected = self.select(receiver, resolved)?;
                if !self.has_access(selected, Access::Public) && !self.has_access(selected, Access::Private) {
                    return Err(IllegalAccess);
                }
                selected
            }
        };
        if self.has_modifier(selected, Modifier::Abstract) { Err(AbstractMethod) } else { Ok(selected) }
    }

    /// Method lookup for a class (§5.4.3.3) or an interface (§5.4.3.4), before access control. Where the
    /// specification lets any superinterface method be chosen, it is the first that is maximally specific.
    pub fn resolve(&self, referenced: usize) -> Result<usize, ErrorKind> {
        if let Some(class) = self.superclasses(referenced).into_iter().find(|&class| self.declares(class)) {
            return Ok(class);
        }
        self.default_method(referenced)
            .or_else(|_| self.maximally_specific(referenced).first().copied().ok_or(NoSuchMethod))
    }

    /// Method selection (§5.4.6). The result may be abstract.
    pub fn select(&self, receiver: usize, resolved: usize) -> Result<usize, ErrorKind> {
        if self.has_access(resolved, Access::Private) {
            return Ok(resolved);
        }
        match self.superclasses(receiver).into_iter().find(|&class| self.can_override(class, resolved)) {
            Some(class) => Ok(class),
            None => self.default_method(receiver),
        }
    }

    /// The lookup of `invokespecial` (§6.5). The result may be abstract.
    pub fn select_special(&self, caller: usize, referenced: usize) -> Result<usize, ErrorKind> {
        let superclasses = self.superclasses(caller);
        let start = if superclasses[1..].contains(&referenced) { superclasses[1] } else { referenced };
        match self.superclasses(start).into_iter().find(|&class| self.declares_instance_method(class)) {
            Some(class) => Ok(class),
            None => self.default_method(start),
        }
    }

    /// Whether `c`'s method can override `a`'s (§5.4.5).
    pub fn can_override(&self, c: usize, a: usize) -> bool {
        if !self.declares_virtual_method(c) || !self.declares_virtual_method(a) {
            return false;
        }
        let is_between = |b: usize| b != c && b != a && self.is_subtype(b, a);
        !self.has_access(a, Access::Package)
            || self.is_same_package(c, a)
            || self
                .superclasses(c)
                .into_iter()
                .any(|b| is_between(b) && self.can_override(c, b) && self.can_override(b, a))
    }

    /// The maximally specific superinterface methods of a type (§5.4.3.3).
    pub fn maximally_specific(&self, ty: usize) -> Vec<usize> {
        let is_candidate = |&other: &usize| {
            other != ty
                && self.types[other].is_interface
                && self.is_subtype(ty, other)
                && self.declares_virtual_method(other)
        };
        let candidates: Vec<_> = (0..self.types.len()).filter(is_candidate).collect();
        let is_maximal =
            |&one: &usize| !candidates.iter().any(|&other| other != one && self.is_subtype(other, one));
        candidates.iter().copied().filter(is_maximal).collect()
    }

    fn default_method(&self, ty: usize) -> Result<usize, ErrorKind> {
        let mut methods = self.maximally_specific(ty);
        methods.retain(|&method| !self.has_modifier(method, Modifier::Abstract));
        match methods[..] {
            [] => Err(AbstractMethod),
            [only] => Ok(only),
            _ => Err(IncompatibleClassChange),
        }
    }

    /// §5.4.4. Every type is its own nest.
    fn is_accessible(&self, caller: usize, referenced: usize, method: usize) -> bool {
        let is_subclass = |class, other| self.superclasses(class).contains(&other);
        match self.types[method].method.map(|declaration| declaration.access) {
            Some(Access::Public) => true,
            Some(Access::Private) => caller == method,
            Some(Access::Protected) if !self.is_same_package(caller, method) => {
                is_subclass(caller, method)
                    && (self.has_modifier(method, Modifier::Static)
                        || is_subclass(referenced, caller)
                        || is_subclass(caller, referenced))
            }
            _ => self.is_same_package(caller, method),
        }
    }

    /// A type and then its superclasses, nearest first, without `Object`.
    pub fn superclasses(&self, ty: usize) -> Vec<usize> {
        std::iter::successors(Some(ty), |&class| self.types[class].super_class).collect()
    }

    /// Whether `ty` is `other`, or extends or implements it.
    pub fn is_subtype(&self, ty: usize, other: usize) -> bool {
        let mut supertypes = self.types[ty].super_class.iter().chain(&self.types[ty].interfaces);
        ty == other || supertypes.any(|&supertype| self.is_subtype(supertype, other))
    }

    /// Whether two types are in the same run-time package.
    pub fn is_same_package(&self, first: usize, second: usize) -> bool {
        let (first, second) = (&self.types[first], &self.types[second]);
        (first.package, first.loader) == (second.package, second.loader)
    }

    pub(super) fn declares(&self, ty: usize) -> bool {
        self.types[ty].method.is_some()
    }

    fn declares_instance_method(&self, ty: usize) -> bool {
        self.declares(ty) && !self.has_modifier(ty, Modifier::Static)
    }

    pub(super) fn declares_virtual_method(&self, ty: usize) -> bool {
        self.declares_instance_method(ty) && !self.has_access(ty, Access::Private)
    }

    pub(super) fn has_access(&self, ty: usize, access: Access) -> bool {
        self.types[ty].method.is_some_and(|method| method.access == access)
    }

    pub(super) fn has_modifier(&self, ty: usize, modifier: Modifier) -> bool {
        self.types[ty].method.is_some_and(|method| method.modifier == modifier)
    }
}

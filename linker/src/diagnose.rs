//! What may lie behind an error: other copies of its classes, and a member that is nearly the one that is missing.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use bromo_classfile::{FieldType, MethodDescriptor, MethodFlags, Mutf8, Mutf8Buf};

use crate::describe::dotted;
use crate::facts::Facts;
use crate::source::FoundClass;
use crate::text::Signature;
use crate::{
    Class, Definition, ErrorKind, LinkError, Linker, Loader, LoaderId, MemberName, Origin, Party, Role,
    Settings, lookup,
};

/// What [`Linker::diagnose`] finds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The class files that were not loaded because another of their name came first, and that differ from it.
    pub shadowed: Vec<Shadowed>,
    /// Where else the missing member could have been inherited from: the nearest supertype in each other jar or
    /// folder, but for the JDK's.
    pub supertypes: Vec<Party>,
    /// The member that is most like the one that the target or the receiver lacks.
    pub nearest: Option<MemberName>,
}

/// A class file that another one hides. It displays as a phrase.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shadowed {
    /// Its class's name in internal form.
    pub name: Mutf8Buf,
    /// Where it is.
    pub origin: Origin,
    /// Whether it declares or inherits the error's member; `None` if that is beside the point or cannot be told.
    pub has_member: Option<bool>,
    /// That member's access, and whether it is static, final or abstract: `public static`.
    modifiers: Option<String>,
}

impl fmt::Display for Shadowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", dotted(self.name.as_mutf8()), self.origin)?;
        match (self.has_member, &self.modifiers) {
            (_, Some(modifiers)) => write!(f, ", which has the member ({modifiers})"),
            (Some(_), None) => f.write_str(", which lacks the member"),
            (None, None) => Ok(()),
        }
    }
}

type Copies<'a> = &'a mut dyn FnMut(LoaderId, Mutf8<'_>) -> Vec<FoundClass>;

impl Linker {
    /// Looks into an error of this linker. It loads no class into it.
    ///
    /// `copies` gives every class file of a name that a loader and its parents can see, in the order of search.
    pub fn diagnose(
        &self,
        error: &LinkError,
        mut copies: impl FnMut(LoaderId, Mutf8<'_>) -> Vec<FoundClass>,
    ) -> Diagnosis {
        let mut diagnosis = Diagnosis::default();
        let lacking = match error.kind() {
            ErrorKind::NoSuchMethod | ErrorKind::NoSuchField => Some(Role::Target),
            ErrorKind::AbstractMethod => Some(Role::Receiver),
            _ => None,
        };
        for party in error.parties().iter().filter(|party| party.role != Role::Namesake) {
            let member = error.member().filter(|_| matches!(party.role, Role::Target | Role::Receiver));
            let class = self.find_loaded(party.loader, party.name.as_bytes());
            let mut found = self.shadowed(party, party.name.as_mutf8(), member, &mut copies);
            if let (Some(class), Some(member)) = (class.filter(|_| lacking == Some(party.role)), member) {
                diagnosis.nearest = nearest(&class, member);
                if party.role == Role::Target && member.name.as_bytes() != b"<init>" {
                    diagnosis.supertypes = supertypes_elsewhere(&class);
                }
                // The stale class may be one that the member should have been inherited from.
                for supertype in class.supertypes().skip(1) {
                    let others = self.shadowed(party, supertype.name(), Some(member), &mut copies);
                    found.extend(others.into_iter().filter(|other| other.has_member == Some(true)));
                }
            }
            for copy in found {
                let is_it = |known: &Shadowed| known.name == copy.name && known.origin == copy.origin;
                if !diagnosis.shadowed.iter().any(is_it) {
                    diagnosis.shadowed.push(copy);
                }
            }
        }
        diagnosis
    }

    fn shadowed(
        &self,
        party: &Party,
        name: Mutf8<'_>,
        member: Option<&MemberName>,
        copies: Copies<'_>,
    ) -> Vec<Shadowed> {
        let (mut all, class) = (copies(party.loader, name), self.find_loaded(party.loader, name));
        // A class that an agent has changed is like none of its files, and came from the first.
        let bytes = class.as_ref().and_then(|class| class.bytes());
        let used = all.iter().find(|copy| bytes.is_some_and(|bytes| **bytes == *copy.bytes)).or(all.first());
        let used = used.filter(|_| party.origin.is_some()).map(|copy| copy.bytes.clone());
        all.retain(|copy| used.as_deref() != Some(&*copy.bytes));
        let examine = |FoundClass { origin, .. }| {
            let mut trial = Trial { real: self, loader: party.loader, first: &origin, copies: &mut *copies };
            let flags = member.and_then(|member| trial.look_up(name, member));
            let (has_member, modifiers) =
                (flags.map(|flags| flags.is_some()), flags.flatten().map(modifiers));
            Shadowed { name: name.to_buf(), origin, has_member, modifiers }
        };
        all.into_iter().map(examine).collect()
    }
}

fn supertypes_elsewhere(class: &Class) -> Vec<Party> {
    let mut seen = vec![class.origin()];
    let elsewhere = class.supertypes().filter(|other| {
        let is_in_jdk = other.loader == LoaderId::BOOT || matches!(other.origin(), Origin::Image(_));
        let is_new = !is_in_jdk && !seen.contains(&other.origin());
        if is_new {
            seen.push(other.origin());
        }
        is_new
    });
    Facts::default().with(Role::Supertype, elsewhere).parties
}

/// Loads classes into a linker of its own, as if one place came first in the search.
struct Trial<'a> {
    real: &'a Linker,
    loader: LoaderId,
    first: &'a Origin,
    copies: Copies<'a>,
}

impl Trial<'_> {
    /// Gives `None` if the class does not load.
    fn look_up(&mut self, class: Mutf8<'_>, member: &MemberName) -> Option<Option<MethodFlags>> {
        let linker = Linker::with_settings(Settings { max_version: u16::MAX, ..Settings::default() });
        let class = linker.load(self, LoaderId::BOOT, class).ok()?;
        let signature = Signature::new(member.name.as_mutf8(), member.descriptor.as_mutf8());
        Some(if member.is_method() {
            lookup::method(&class, signature)
                .filter(|method| !method.is_constructor() || *method.class == *class)
                .map(|method| method.flags())
        } else {
            lookup::field(&class, signature).map(|field| MethodFlags(field.flags().0))
        })
    }
}

impl Loader for Trial<'_> {
    type Error = LinkError;

    fn load(
        &mut self,
        linker: &Linker,
        _: LoaderId,
        name: Mutf8<'_>,
    ) -> Result<Option<Arc<Class>>, LinkError> {
        let copies = (self.copies)(self.loader, name);
        let copy = copies.iter().find(|copy| copy.origin == *self.first).or(copies.first());
        let loaded = || {
            let class =
                [self.loader, LoaderId::BOOT].into_iter().find_map(|id| self.real.find_loaded(id, name));
            class?.bytes().cloned()
        };
        let bytes = copy.map(|copy| copy.bytes.clone()).or_else(loaded);
        bytes.map(|bytes| linker.define(self, Definition::new(LoaderId::BOOT, bytes))).transpose()
    }
}

/// Fields and methods have the same bits for these flags.
fn modifiers(flags: MethodFlags) -> String {
    let access = match flags {
        _ if flags.is_public() => "public",
        _ if flags.is_protected() => "protected",
        _ if flags.is_private() => "private",
        _ => "package-private",
    };
    let others =
        [(flags.is_static(), " static"), (flags.is_final(), " final"), (flags.is_abstract(), " abstract")];
    others.into_iter().filter(|other| other.0).fold(access.to_owned(), |text, (_, word)| text + word)
}

/// The likeness of the name counts first, then that of the parameters, the first ones most, then that of the result.
fn nearest(class: &Class, wanted: &MemberName) -> Option<MemberName> {
    let is_constructor = wanted.name.as_bytes() == b"<init>";
    let mut members = Vec::new();
    for class in class.supertypes().take(if is_constructor { 1 } else { usize::MAX }) {
        if wanted.is_method() {
            members.extend(class.methods().map(MemberName::from))
        } else {
            members.extend(class.fields().filter(|field| !field.is_injected()).map(MemberName::from))
        }
    }
    let (name, (parameters, result)) = (wanted.name.to_string().to_lowercase(), types(wanted));
    let distance = |other: &MemberName| {
        let other_name = other.name.to_string().to_lowercase();
        let edits = strsim::levenshtein(&name, &other_name);
        let (other_parameters, other_result) = types(other);
        let changes = strsim::generic_levenshtein(&parameters, &other_parameters);
        // A renaming often keeps a part of the name, and the types.
        let is_renamed = other.descriptor == wanted.descriptor
            && edits <= name.len().max(other_name.len()) * 2 / 3
            && (name.contains(&other_name) || other_name.contains(&name));
        let is_same = other.name == wanted.name && other.descriptor == wanted.descriptor;
        (!is_same && (edits <= name.len() / 4 || is_renamed)).then_some((
            edits,
            changes,
            Reverse(parameters.iter().zip(&other_parameters).take_while(|(a, b)| a == b).count()),
            result != other_result,
        ))
    };
    let ranked = members.into_iter().filter_map(|member| Some((distance(&member)?, member)));
    ranked.min_by_key(|(distance, _)| *distance).map(|(_, member)| member)
}

fn types(member: &MemberName) -> (Vec<FieldType<'_>>, Option<FieldType<'_>>) {
    match MethodDescriptor::parse(member.descriptor.as_mutf8()) {
        Ok(method) => (method.parameters().to_vec(), method.return_type()),
        Err(_) => (Vec::new(), FieldType::parse(member.descriptor.as_mutf8()).ok()),
    }
}

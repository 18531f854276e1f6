//! Random hierarchies.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Access, Declaration, Hierarchy, Modifier, Type};

/// A type whose supertypes are not yet chosen. Any list of these makes a hierarchy, so it shrinks well.
#[derive(Clone, Debug)]
struct Draft {
    ty: Type,
    super_class: Option<Index>,
    interfaces: Vec<Index>,
}

/// Hierarchies of 1 to `max_types` types, in two packages and up to three loaders.
///
/// Every one loads, but javac would refuse most: overriding may narrow access, a static or private method may
/// hide an inherited one, defaults may conflict, and a concrete class may leave `m` abstract.
///
/// # Panics
/// If `max_types` is 0.
pub fn hierarchies(max_types: usize) -> impl Strategy<Value = Hierarchy> {
    vec(drafts(), 1..=max_types).prop_map(assemble)
}

fn drafts() -> impl Strategy<Value = Draft> {
    let parts = (
        proptest::bool::weighted(0.4),
        0..2u8,
        proptest::bool::weighted(0.1),
        weighted(0.75, declarations()),
        weighted(0.9, any::<Index>()),
        vec(any::<Index>(), 0..=2),
    );
    parts.prop_map(|(is_interface, package, new_loader, method, super_class, interfaces)| Draft {
        ty: Type { is_interface, package, loader: new_loader.into(), method, ..Type::default() },
        super_class,
        interfaces,
    })
}

fn declarations() -> impl Strategy<Value = Declaration> {
    use {Access::*, Modifier as M};
    let access = select(&[Public, Public, Protected, Package, Package, Package, Private][..]);
    let modifier =
        select(&[M::None, M::None, M::None, M::None, M::Abstract, M::Abstract, M::Final, M::Static][..]);
    (access, modifier).prop_map(|(access, modifier)| Declaration { access, modifier })
}

fn assemble(drafts: Vec<Draft>) -> Hierarchy {
    let mut hierarchy = Hierarchy::default();
    for Draft { mut ty, super_class, interfaces } in drafts {
        let earlier = &hierarchy.types;
        let (known_interfaces, classes): (Vec<_>, Vec<_>) =
            (0..earlier.len()).partition(|&i| earlier[i].is_interface);
        ty.loader = (ty.loader + earlier.last().map_or(0, |last| last.loader)).min(2);
        // One of the last two, because the hard cases of overriding need long chains.
        let recent = &classes[classes.len().saturating_sub(2)..];
        ty.super_class =
            super_class.filter(|_| !ty.is_interface && !recent.is_empty()).map(|pick| *pick.get(recent));
        for pick in interfaces.iter().filter(|_| !known_interfaces.is_empty()) {
            let interface = *pick.get(&known_interfaces);
            if !ty.interfaces.contains(&interface) {
                ty.interfaces.push(interface);
            }
        }
        ty.method = ty.method.map(|method| well_formed(method, ty.is_interface));
        hierarchy.types.push(ty);
        drop_overridden_finals(&mut hierarchy);
    }
    hierarchy
}

/// §4.6
fn well_formed(Declaration { access, modifier }: Declaration, in_interface: bool) -> Declaration {
    let access = if in_interface && access != Access::Private { Access::Public } else { access };
    let modifier = match modifier {
        Modifier::Final if in_interface => Modifier::None,
        Modifier::Abstract if access == Access::Private => Modifier::None,
        modifier => modifier,
    };
    Declaration { access, modifier }
}

/// The newest class would not load if it overrode a final method (§5.3.5).
fn drop_overridden_finals(hierarchy: &mut Hierarchy) {
    let newest = hierarchy.types.len() - 1;
    for class in hierarchy.superclasses(newest).into_iter().skip(1) {
        if hierarchy.has_modifier(class, Modifier::Final)
            && hierarchy.can_override(newest, class)
            && let Some(method) = &mut hierarchy.types[class].method
        {
            method.modifier = Modifier::None;
        }
    }
}

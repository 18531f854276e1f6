//! Putting new versions in the place of the old, with all that follows for their subtypes.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock, Weak};

use rustc_hash::FxHashMap;

use super::{RevisionError, Successor, place_new_fields};
use crate::derive::check_final_methods;
use crate::{Class, ClassId, LinkError, Linker, Loader};

/// New versions of some classes that are ready to be installed together.
#[derive(Debug)]
pub struct Revision {
    /// Supertypes come first.
    classes: Vec<Arc<Class>>,
    /// For each of those, the versions that are to lead to it.
    replaced: Vec<Vec<Arc<Class>>>,
    changes_members: bool,
}

impl Revision {
    /// What the classes are to become, supertypes first. If [members change](Self::changes_members), then their
    /// subtypes are among them.
    pub fn classes(&self) -> &[Arc<Class>] {
        &self.classes
    }

    /// Whether a member is added or removed, or has other flags. If so, what was resolved in one of the
    /// [classes](Self::classes) or selected for it has to be forgotten, and so have its vtable and itable indices.
    pub fn changes_members(&self) -> bool {
        self.changes_members
    }

    /// Makes each of the classes the [newest](Class::newest).
    ///
    /// # Panics
    /// If another revision has changed one of them since this one was planned.
    pub fn install(self) {
        for (class, replaced) in self.classes.iter().zip(&self.replaced) {
            for old in replaced {
                old.successor.0.set(class.clone()).expect("revisions do not overlap");
            }
        }
    }
}

impl Linker {
    /// Works out what follows from these [versions](Self::revise_within) of distinct classes. No class changes yet.
    ///
    /// Until the revision is installed or dropped, no other may be planned and no subtype may be derived.
    pub fn plan_revision(&self, versions: &[Arc<Class>]) -> Result<Revision, RevisionError> {
        let (mut olds, mut changed) = (Vec::new(), Vec::new());
        for version in versions {
            let old = self.class(version.id).newest().to_arc();
            if version.generation != old.generation + 1 {
                return Err(RevisionError::Outdated);
            }
            if !has_same_members(&old, version) {
                changed.push(version);
            }
            olds.push(old);
        }
        let by_id: FxHashMap<ClassId, _> = versions.iter().map(|version| (version.id, version)).collect();
        if !changed.is_empty() {
            let mut subtypes = self.classes();
            subtypes.retain(|class| {
                !by_id.contains_key(&class.id) && changed.iter().any(|other| class.is_subtype_of(other))
            });
            olds.extend(subtypes.iter().map(|class| class.newest().to_arc()));
        }
        olds.sort_by_key(|old| old.depth);

        let mut copies = Vec::from_iter(olds.iter().map(|old| Class {
            instance_layout: old.instance_layout.clone(),
            ..by_id.get(&old.id).map_or(old, |version| version).copy()
        }));
        lay_out(&olds, &mut copies);
        let classes = with_new_supertypes(copies);
        if !changed.is_empty() {
            classes
                .iter()
                .try_for_each(|class| self.check_anew(class))
                .map_err(RevisionError::Incompatible)?;
        }
        let with_draft = |old: Arc<Class>| {
            let draft = by_id.get(&old.id).map(|&version| version.clone());
            draft.into_iter().chain([old]).collect()
        };
        let replaced = olds.into_iter().map(with_draft).collect();
        Ok(Revision { classes, replaced, changes_members: !changed.is_empty() })
    }

    /// [`link`](Self::link)s versions that are to be installed together, each against the others.
    pub fn link_versions<L: Loader + ?Sized>(
        &self,
        env: &mut L,
        versions: &[Arc<Class>],
    ) -> Result<(), L::Error> {
        // What is wrong with the plan comes up again when it is made for good.
        let trial = (versions.len() > 1).then(|| self.plan_revision(versions).ok()).flatten();
        for version in versions {
            let planned = trial.iter().flat_map(Revision::classes).find(|&class| class == version);
            self.link(env, planned.unwrap_or(version))?;
            version.is_linked.store(true, Ordering::Release);
        }
        Ok(())
    }

    /// What deriving and linking ask of the methods of a class and its supertypes.
    fn check_anew(&self, class: &Class) -> Result<(), LinkError> {
        if class.is_interface() {
            return Ok(());
        }
        check_final_methods(class)?;
        // Another thread may have discarded a subtype since it was listed.
        if self.registry.read().classes.get(&class.id).cloned().is_some_and(|first| first.is_linked()) {
            self.constrain_overriding(class)?;
            self.constrain_implementing(class)?;
        }
        Ok(())
    }
}

fn has_same_members(old: &Class, new: &Class) -> bool {
    let [ours, theirs] = [old, new].map(|class| {
        let mut fields = Vec::from_iter(class.fields().map(|field| (field.index(), field.flags().0)));
        let mut methods = Vec::from_iter(class.methods().map(|method| (method.index(), method.flags().0)));
        fields.sort_unstable();
        methods.sort_unstable();
        (fields, methods)
    });
    ours == theirs
}

/// A new instance field must be free in every subclass, and no field may move. So it goes behind the largest.
fn lay_out(olds: &[Arc<Class>], copies: &mut [Class]) {
    for (at, old) in olds.iter().enumerate() {
        if copies[at].fields.len() == old.fields.len() {
            continue;
        }
        let heirs = Vec::from_iter((0..olds.len()).filter(|&other| olds[other].is_subclass_of(old)));
        let size = heirs.iter().map(|&heir| copies[heir].instance_layout.size()).fold(0, u32::max);
        if let Some(added) = place_new_fields(old, &mut copies[at], false, size) {
            for heir in heirs {
                copies[heir].instance_layout.append(&added);
            }
        }
    }
}

/// Lets the copies see each other before they are installed. Supertypes must come first.
fn with_new_supertypes(copies: Vec<Class>) -> Vec<Arc<Class>> {
    let mut made = FxHashMap::<ClassId, Arc<Class>>::default();
    let finish = |mut class: Class| {
        let newer = |supertype: &Arc<Class>| made.get(&supertype.id).unwrap_or(supertype).clone();
        class.super_class = class.super_class.as_ref().map(newer);
        class.interfaces = class.interfaces.iter().map(newer).collect();
        class.all_interfaces = class.all_interfaces.iter().map(newer).collect();
        let class = Arc::new_cyclic(|this| Class { this: this.clone(), ..class });
        made.insert(class.id, class.clone());
        class
    };
    copies.into_iter().map(finish).collect()
}

impl Class {
    /// All but its vtable, which a supertype may have changed.
    fn copy(&self) -> Class {
        Class {
            this: Weak::new(),
            kind: self.kind.clone(),
            text: self.text.clone(),
            origin: self.origin.clone(),
            super_class: self.super_class.clone(),
            interfaces: self.interfaces.clone(),
            all_interfaces: self.all_interfaces.clone(),
            fields: self.fields.clone(),
            methods: self.methods.clone(),
            instance_layout: self.instance_layout.clone(),
            static_layout: self.static_layout.clone(),
            vtable: OnceLock::new(),
            nest: self.nest.clone(),
            array_class: OnceLock::new(),
            is_linked: self.is_linked().into(),
            successor: Successor::default(),
            ..*self
        }
    }
}

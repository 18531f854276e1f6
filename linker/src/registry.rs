//! Every class by id, each loader's classes by name, and the loader constraints (§5.3.4).
//!
//! The three share one lock, since a class is entered and checked against the constraints in one step.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::{Class, ClassId, LoaderId};

/// A class as a set's element, found by its name with no copy of that name.
struct ByName(Arc<Class>);

impl Borrow<[u8]> for ByName {
    #[inline]
    fn borrow(&self) -> &[u8] {
        self.0.name().as_bytes()
    }
}

impl Hash for ByName {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name().as_bytes().hash(state);
    }
}

impl PartialEq for ByName {
    fn eq(&self, other: &Self) -> bool {
        self.0.name() == other.0.name()
    }
}

impl Eq for ByName {}

pub(crate) struct LoaderData {
    pub(crate) description: String,
    pub(crate) parent: LoaderId,
    /// The classes of which it is the defining or an initiating loader.
    dictionary: FxHashSet<ByName>,
    defined: Vec<ClassId>,
}

/// Loaders that must agree on a name, and the class that they agree on once one of them has loaded it.
#[derive(Default)]
struct Constraint {
    loaders: SmallVec<[LoaderId; 4]>,
    class: Option<Arc<Class>>,
}

/// Why a class cannot be entered. Each carries the class that is in the way.
pub(crate) enum Conflict {
    Duplicate(Arc<Class>),
    Constraint(Arc<Class>),
}

#[derive(Default)]
pub(crate) struct Registry {
    pub(crate) classes: Vec<Option<Arc<Class>>>,
    loaders: Vec<LoaderData>,
    /// For each name, constraints with no loader in common.
    constraints: FxHashMap<Box<[u8]>, SmallVec<[Constraint; 1]>>,
}

impl Registry {
    pub(crate) fn add_loader(&mut self) -> LoaderId {
        let id = LoaderId::from_index(self.loaders.len());
        let description =
            if id == LoaderId::BOOT { "'bootstrap'".to_owned() } else { format!("#{}", id.index()) };
        self.loaders.push(LoaderData {
            description,
            parent: LoaderId::BOOT,
            dictionary: FxHashSet::default(),
            defined: Vec::new(),
        });
        id
    }

    pub(crate) fn loader(&self, id: LoaderId) -> &LoaderData {
        &self.loaders[id.index()]
    }

    pub(crate) fn loader_mut(&mut self, id: LoaderId) -> &mut LoaderData {
        &mut self.loaders[id.index()]
    }

    /// Gives `class` its id.
    pub(crate) fn add_class(&mut self, class: Class) -> Arc<Class> {
        let id = ClassId::from_index(self.classes.len());
        let class = Arc::new_cyclic(|this| Class { this: this.clone(), id, ..class });
        self.classes.push(Some(class.clone()));
        self.loader_mut(class.loader).defined.push(id);
        class
    }

    pub(crate) fn class(&self, id: ClassId) -> Option<&Arc<Class>> {
        self.classes.get(id.index())?.as_ref()
    }

    pub(crate) fn find(&self, loader: LoaderId, name: &[u8]) -> Option<&Arc<Class>> {
        self.loader(loader).dictionary.get(name).map(|entry| &entry.0)
    }

    pub(crate) fn dictionary(&self, loader: LoaderId) -> impl Iterator<Item = &Arc<Class>> {
        self.loader(loader).dictionary.iter().map(|entry| &entry.0)
    }

    pub(crate) fn enter(&mut self, loader: LoaderId, class: &Arc<Class>) -> Result<(), Conflict> {
        let name = class.name().as_bytes();
        if let Some(earlier) = self.find(loader, name) {
            return if earlier == class { Ok(()) } else { Err(Conflict::Duplicate(earlier.clone())) };
        }
        let mut constraints = self.constraints.get_mut(name).into_iter().flatten();
        if let Some(constraint) = constraints.find(|constraint| constraint.loaders.contains(&loader)) {
            let agreed = constraint.class.get_or_insert_with(|| class.clone());
            if agreed != class {
                return Err(Conflict::Constraint(agreed.clone()));
            }
        }
        self.loader_mut(loader).dictionary.insert(ByName(class.clone()));
        Ok(())
    }

    /// Makes both loaders agree on `name` from now on. If they already disagree, changes nothing and
    /// returns false.
    pub(crate) fn constrain(&mut self, name: &[u8], loaders: [LoaderId; 2]) -> bool {
        let loaded = loaders.map(|loader| self.find(loader, name));
        if let [Some(first), Some(second)] = &loaded {
            return first == second;
        }
        let joins_both =
            |constraint: &Constraint| loaders.iter().all(|loader| constraint.loaders.contains(loader));
        if self.constraints.get(name).is_some_and(|constraints| constraints.iter().any(joins_both)) {
            return true;
        }
        let loaded = loaded.map(Option::<&_>::cloned);
        let constraints = self.constraints.entry(name.into()).or_default();
        let is_joined =
            |constraint: &Constraint| loaders.iter().any(|loader| constraint.loaders.contains(loader));
        let agreed = constraints.iter().filter(|c| is_joined(c)).filter_map(|c| c.class.as_ref());
        let mut classes = loaded.iter().flatten().chain(agreed);
        let class = classes.next().cloned();
        if classes.any(|other| Some(other) != class.as_ref()) {
            return false;
        }
        let mut merged = Constraint { loaders: SmallVec::from_slice(&loaders), class };
        constraints.retain(|constraint| {
            let joined = is_joined(constraint);
            merged
                .loaders
                .extend(constraint.loaders.iter().copied().filter(|l| joined && !loaders.contains(l)));
            !joined
        });
        constraints.push(merged);
        true
    }

    /// Forgets a class and its array classes.
    pub(crate) fn remove_class(&mut self, id: ClassId) {
        let mut next = Some(id);
        while let Some(class) = next.and_then(|id| self.classes[id.index()].take()) {
            next = class.array_class.get().copied();
        }
    }

    pub(crate) fn remove_loader(&mut self, loader: LoaderId) {
        let is_its = |class: &mut Arc<Class>| class.loader == loader;
        for id in std::mem::take(&mut self.loader_mut(loader).defined) {
            self.classes[id.index()] = None;
        }
        self.loader_mut(loader).dictionary = FxHashSet::default();
        self.constraints.retain(|_, constraints| {
            constraints.retain(|constraint| {
                constraint.loaders.retain(|other| *other != loader);
                constraint.class.take_if(is_its);
                constraint.loaders.len() > 1
            });
            !constraints.is_empty()
        });
    }
}

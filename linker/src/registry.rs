//! Every class by id, each loader's classes by name, and the loader constraints (§5.3.4).
//!
//! The three share one lock, since a class is entered and checked against the constraints in one step.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::table::Table;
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
    defined: FxHashSet<ClassId>,
    /// The names of the constraints that it takes part in, or whose class it has defined.
    constrained: FxHashSet<Box<[u8]>>,
}

impl LoaderData {
    fn new(description: String) -> Self {
        Self {
            description,
            parent: LoaderId::BOOT,
            dictionary: FxHashSet::default(),
            defined: FxHashSet::default(),
            constrained: FxHashSet::default(),
        }
    }
}

/// Loaders that must agree on a name, and the class that they agree on once one of them has loaded it.
#[derive(Default)]
struct Constraint {
    loaders: FxHashSet<LoaderId>,
    class: Option<Arc<Class>>,
}

/// Why a class cannot be entered. Each carries the class that is in the way.
pub(crate) enum Conflict {
    Duplicate(Arc<Class>),
    Constraint(Arc<Class>),
}

pub(crate) struct Registry {
    pub(crate) classes: FxHashMap<ClassId, Arc<Class>>,
    classes_made: usize,
    pub(crate) loaders: Table<LoaderId, LoaderData>,
    /// For each name, constraints with no loader in common.
    constraints: FxHashMap<Box<[u8]>, SmallVec<[Constraint; 1]>>,
}

impl Registry {
    pub(crate) fn new() -> Self {
        Self {
            classes: FxHashMap::default(),
            classes_made: 0,
            loaders: Table::new(LoaderData::new("<unloaded>".into())),
            constraints: FxHashMap::default(),
        }
    }

    pub(crate) fn add_loader(&mut self) -> LoaderId {
        self.loaders.add(LoaderId::from_index, |id| {
            LoaderData::new(if id == LoaderId::BOOT {
                "'bootstrap'".into()
            } else {
                format!("#{}", id.index())
            })
        })
    }

    /// Gives `class` its id.
    pub(crate) fn add_class(&mut self, class: Class) -> Arc<Class> {
        let id = ClassId::from_index(self.classes_made);
        self.classes_made += 1;
        let class = Arc::new_cyclic(|this| Class { this: this.clone(), id, ..class });
        self.classes.insert(id, class.clone());
        // The boot loader is never unloaded.
        if class.loader != LoaderId::BOOT {
            self.loaders.update(class.loader, |loader| loader.defined.insert(id));
        }
        class
    }

    fn note_constraint(&mut self, loader: LoaderId, name: &[u8]) {
        if loader != LoaderId::BOOT && !self.loaders[loader].constrained.contains(name) {
            self.loaders.update(loader, |loader| loader.constrained.insert(name.into()));
        }
    }

    pub(crate) fn find(&self, loader: LoaderId, name: &[u8]) -> Option<&Arc<Class>> {
        self.loaders[loader].dictionary.get(name).map(|entry| &entry.0)
    }

    pub(crate) fn dictionary(&self, loader: LoaderId) -> impl Iterator<Item = &Arc<Class>> {
        self.loaders[loader].dictionary.iter().map(|entry| &entry.0)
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
            self.note_constraint(class.loader, name);
        }
        self.loaders.update(loader, |loader| loader.dictionary.insert(ByName(class.clone())));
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
        let mut merged = FxHashSet::from_iter(loaders);
        constraints.retain(|constraint| {
            let joined = is_joined(constraint);
            if joined {
                let mut others = std::mem::take(&mut constraint.loaders);
                if others.len() > merged.len() {
                    std::mem::swap(&mut others, &mut merged);
                }
                merged.extend(others);
            }
            !joined
        });
        let definer = class.as_ref().map(|class| class.loader);
        constraints.push(Constraint { loaders: merged, class });
        for loader in loaders.into_iter().chain(definer) {
            self.note_constraint(loader, name);
        }
        true
    }

    /// Forgets a class and its array classes.
    pub(crate) fn remove_class(&mut self, id: ClassId) {
        let mut next = Some(id);
        while let Some(class) = next.and_then(|id| self.classes.remove(&id)) {
            self.loaders.update(class.loader, |loader| loader.defined.remove(&class.id));
            next = class.array_class.get().copied();
        }
    }

    pub(crate) fn remove_loader(&mut self, loader: LoaderId) {
        let Some(data) = self.loaders.remove(loader) else { return };
        for id in &data.defined {
            self.classes.remove(id);
        }
        for name in data.constrained {
            let Some(constraints) = self.constraints.get_mut(&name) else { continue };
            constraints.retain(|constraint| {
                constraint.loaders.remove(&loader);
                constraint.class.take_if(|class| class.loader == loader);
                constraint.loaders.len() > 1
            });
            if constraints.is_empty() {
                self.constraints.remove(&name);
            }
        }
    }
}

//! The rules for the imports among the modules inside one module.

use std::collections::{BTreeMap, BTreeSet};

use crate::imports::{Crate, Segments};

/// All that is inside one module, the parent. Names are relative to it, such as `heap` or `heap::barrier`, and each
/// stands for the modules inside it too, unless those are named themselves.
pub struct Modules {
    names: Vec<Segments>,
    /// Importer, imported, and the place in the source. The parent has the empty name.
    imports: Vec<(Segments, Segments, String)>,
}

impl Crate {
    /// `parent` is a path such as `tools::check`, or empty for the whole crate.
    pub fn within(&self, parent: &str) -> Modules {
        let parent = segments(parent);
        let relative = |module: &Segments| module.strip_prefix(&parent[..]).map(<[_]>::to_vec);
        let mut imports = Vec::new();
        for import in self.imports() {
            // `crate::Name` is an import of the module that defines the name.
            if import.is_re_export && import.to == parent {
                continue;
            }
            if let (Some(from), Some(to)) = (relative(&import.from), relative(&import.to)) {
                imports.push((from, to, import.place));
            }
        }
        assert!(imports.iter().any(|(from, to, _)| from != to), "no imports were found in {parent:?}");
        Modules { names: self.modules().filter_map(relative).collect(), imports }
    }
}

impl Modules {
    /// The modules directly inside the parent.
    pub fn children(&self) -> Vec<&str> {
        self.names.iter().filter(|name| name.len() == 1).map(|name| name[0].as_str()).collect()
    }

    /// No import runs upward. The lowest floor comes first, and every module must be on one. Those on the same
    /// floor may import each other. The parent's own code lies above all.
    #[track_caller]
    pub fn assert_floors(&self, floors: &[&[&str]]) {
        let found = self.upward_imports(floors);
        assert!(found.is_empty(), "the order of the floors is broken:\n{}", found.join("\n"));
    }

    /// None of these imports itself by way of the others.
    #[track_caller]
    pub fn assert_no_cycle(&self, names: &[&str]) {
        let found = self.cyclic_imports(names);
        assert!(found.is_empty(), "these imports form a cycle:\n{}", found.join("\n"));
    }

    pub fn upward_imports(&self, floors: &[&[&str]]) -> Vec<String> {
        let names = floors.concat();
        self.assert_exist(&names);
        let floor = |name| floors.iter().position(|floor| floor.contains(&name));
        let mut found = BTreeSet::new();
        for module in self.names.iter().filter(|module| !module.is_empty()) {
            if owner(module, &names).is_none() {
                found.insert(format!("{} is on no floor", module.join("::")));
            }
        }
        for (from, to, place) in &self.imports {
            let Some(from) = owner(from, &names) else { continue };
            if to.is_empty() {
                found.insert(format!("{from} imports its parent at {place}"));
            } else if let Some(to) = owner(to, &names).filter(|&to| floor(to) > floor(from)) {
                found.insert(format!("{from} imports {to} at {place}"));
            }
        }
        found.into_iter().collect()
    }

    /// One import for each edge that lies on a cycle, which it does if its start can be reached from its end.
    pub fn cyclic_imports(&self, names: &[&str]) -> Vec<String> {
        self.assert_exist(names);
        let mut edges = BTreeMap::new();
        for (from, to, place) in &self.imports {
            if let (Some(from), Some(to)) = (owner(from, names), owner(to, names))
                && from != to
            {
                edges.entry((from, to)).or_insert(place);
            }
        }
        let reaches = |start, goal| {
            let (mut waiting, mut seen) = (vec![start], BTreeSet::new());
            while let Some(name) = waiting.pop() {
                if seen.insert(name) {
                    waiting.extend(edges.keys().filter(|(from, _)| *from == name).map(|(_, to)| *to));
                }
            }
            seen.contains(goal)
        };
        let cyclic = edges.iter().filter(|((from, to), _)| reaches(*to, *from));
        cyclic.map(|((from, to), place)| format!("{from} imports {to} at {place}")).collect()
    }

    fn assert_exist(&self, names: &[&str]) {
        for name in names {
            assert!(self.names.contains(&segments(name)), "there is no module {name}");
        }
    }
}

/// The longest of `names` that is this module or holds it.
fn owner<'n>(module: &[String], names: &[&'n str]) -> Option<&'n str> {
    names.iter().copied().filter(|name| module.starts_with(&segments(name))).max_by_key(|name| name.len())
}

fn segments(path: &str) -> Segments {
    path.split("::").filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

//! Which absent libraries the code on the class path is prepared to do without.

use rustc_hash::FxHashSet;

use super::names::missing_class;
use super::scope::Scope;
use super::survey::{Effect, Survey, Unit};

pub struct Libraries<'s> {
    /// Every package that has a class, on the class path or in the JDK, and all that their names begin with.
    prefixes: FxHashSet<&'s str>,
}

fn prefixes(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(end, _)| &name[..end]).chain([name])
}

impl<'s> Libraries<'s> {
    pub fn new(scope: &'s Scope) -> Self {
        let packages = scope.homes.keys().copied().chain(scope.program.modules.packages());
        Self { prefixes: packages.flat_map(prefixes).collect() }
    }

    /// What stands for the library of a missing class: the shortest start of its name under which there is
    /// nothing, such as `com/google/gson`, and at most its outermost class. A domain alone is too little.
    pub fn of<'n>(&self, class: &'n str) -> &'n str {
        let outer = class.split('$').next().unwrap_or(class);
        prefixes(outer).find(|prefix| prefix.len() > 3 && !self.prefixes.contains(prefix)).unwrap_or(outer)
    }

    /// The libraries that these classes ask for by name.
    pub fn named_by<'u>(&self, units: impl Iterator<Item = &'u Unit<'u>>) -> FxHashSet<String> {
        units.flat_map(|unit| &unit.probes).map(|class| self.of(class).to_owned()).collect()
    }

    /// The libraries that some class asks for by name or tries under a handler, or that a manifest calls optional.
    pub fn optional(&self, survey: &Survey) -> FxHashSet<String> {
        let units = survey.units.iter().filter(|unit| unit.is_named);
        let mut libraries = self.named_by(units.clone());
        let probes = units.flat_map(|unit| &unit.uses).filter(|found| found.is_probe);
        let tried = probes.filter_map(|found| {
            if let Effect::Throw(error) = &found.effect { missing_class(error) } else { None }
        });
        let manifests = survey
            .program
            .class_path
            .entries
            .iter()
            .filter_map(|entry| entry.manifest_attribute("Import-Package"));
        let declared =
            manifests.flat_map(optional_imports).map(|package| format!("{}/*", package.replace('.', "/")));
        libraries.extend(tried.chain(declared).map(|class| self.of(&class).to_owned()));
        libraries
    }
}

/// The packages of an OSGi `Import-Package` that have `resolution:=optional`.
fn optional_imports(header: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let clauses = header.split(move |character| {
        is_quoted ^= character == '"';
        character == ',' && !is_quoted
    });
    let optional = clauses.filter(|clause| clause.replace(['"', ' '], "").contains("resolution:=optional"));
    optional.flat_map(|clause| clause.split(';')).filter(|part| !part.contains('=')).map(str::trim)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_optional_imports_are_taken() {
        let header =
            r#"a.b;version="[1,2)",c.d;e.f;version="[1,2)";resolution:=optional, g;resolution:="optional",h"#;
        assert_eq!(super::optional_imports(header).collect::<Vec<_>>(), ["c.d", "e.f", "g"]);
    }
}

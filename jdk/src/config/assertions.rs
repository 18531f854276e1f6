//! Which classes have their assertions enabled.

/// What `-ea`, `-da`, `-esa` and `-dsa` have said.
#[derive(Clone, Default, Debug)]
pub struct Assertions {
    /// For the classes of the boot loader that no rule names.
    pub system: bool,
    pub(crate) user: bool,
    pub(crate) classes: Vec<(String, bool)>,
    pub(crate) packages: Vec<(String, bool)>,
}

impl Assertions {
    /// Adds a rule for a class (`p.C`), for a package and those within it (`p...`), or, with an empty
    /// `target`, for all classes outside the boot loader.
    pub fn set(&mut self, target: &str, enabled: bool) {
        match target.strip_suffix("...") {
            Some(package) => self.packages.push((package.into(), enabled)),
            None if target.is_empty() => self.user = enabled,
            None => self.classes.push((target.into(), enabled)),
        }
    }

    /// The most specific rule decides, and of two for the same target the later.
    pub(crate) fn of(&self, class: &str, is_system: bool) -> bool {
        fn outer(name: &str) -> Option<&str> {
            Some(name.rsplit_once('.')?.0)
        }
        let rule = |rules: &[(String, bool)], name: &str| Some(rules.iter().rfind(|rule| rule.0 == name)?.1);
        let mut packages = std::iter::successors(Some(outer(class).unwrap_or_default()), |name| outer(name));
        rule(&self.classes, class)
            .or_else(|| packages.find_map(|package| rule(&self.packages, package)))
            .unwrap_or(if is_system { self.system } else { self.user })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_specific_rule_decides() {
        let mut assertions = Assertions::default();
        for (target, enabled) in [("a.b.C", true), ("a.b...", false), ("a...", true), ("...", true)] {
            assertions.set(target, enabled);
        }
        let enabled =
            ["a.b.C", "a.b.D", "a.b.c.D", "a.D", "ab.D", "D"].map(|class| assertions.of(class, false));
        assert_eq!(enabled, [true, false, false, true, false, true]);
    }

    #[test]
    fn system_classes_have_their_own_default() {
        let mut assertions = Assertions::default();
        assertions.set("", true);
        assert!(assertions.of("a.C", false) && !assertions.of("a.C", true));
    }
}

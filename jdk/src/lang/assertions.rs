//! Which classes have their assertions enabled.

use bromo_linker::Primitive;
use bromo_runtime::object::allocate;
use bromo_runtime::{ClassRef, JResult, Obj, Thread};

use crate::known::{known, string};
use crate::library::jdk;
use crate::native::{Natives, natives};
use crate::text;

known! {
    directives = "java/lang/AssertionStatusDirectives" {
        fields {
            CLASSES: Ref = "classes",
            CLASS_ENABLED: Ref = "classEnabled",
            PACKAGES: Ref = "packages",
            PACKAGE_ENABLED: Ref = "packageEnabled",
            DEFAULT: bool = "deflt",
        }
    }
}

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/Class" {
        static "desiredAssertionStatus0" "(Ljava/lang/Class;)Z" => is_enabled as JVM_DesiredAssertionStatus;
    }
    class "java/lang/ClassLoader" {
        static "retrieveDirectives" "()Ljava/lang/AssertionStatusDirectives;" => directives
            as JVM_AssertionStatusDirectives;
    }
};

/// What `-ea`, `-da`, `-esa` and `-dsa` have said.
#[derive(Clone, Default, Debug)]
pub struct Assertions {
    /// For the classes of the boot loader that no rule names.
    pub system: bool,
    user: bool,
    classes: Vec<(String, bool)>,
    packages: Vec<(String, bool)>,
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
    fn of(&self, class: &str, is_system: bool) -> bool {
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

fn is_enabled(_: &Thread, class: ClassRef) -> bool {
    jdk().settings.assertions.of(&class.java_name(), class.loader().is_boot())
}

fn directives(t: &Thread) -> JResult<Obj<'_>> {
    let assertions = &jdk().settings.assertions;
    let object = directives::CLASS.allocate(t)?;
    for (rules, names, flags) in [
        (&assertions.classes, &directives::CLASSES, &directives::CLASS_ENABLED),
        (&assertions.packages, &directives::PACKAGES, &directives::PACKAGE_ENABLED),
    ] {
        names.set(t, object, Some(string::CLASS.array_of(t, rules, |t, rule| text::new_string(t, &rule.0))?));
        let enabled: Vec<u8> = rules.iter().map(|rule| rule.1.into()).collect();
        let booleans = t.runtime().primitive(Primitive::Boolean).array_class(t)?;
        flags.set(t, object, Some(allocate::array_of(t, booleans, &enabled)?));
    }
    directives::DEFAULT.set(t, object, assertions.user);
    Ok(object)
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

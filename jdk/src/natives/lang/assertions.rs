//! The natives that tell the class library which assertions are enabled.

use bromo_linker::Primitive;
use bromo_runtime::object::allocate;
use bromo_runtime::{ClassRef, JResult, Obj, Thread};

use crate::bind::known::{known, string};
use crate::bind::{Natives, natives, text};
use crate::config::config;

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

fn is_enabled(_: &Thread, class: ClassRef) -> bool {
    config().settings.assertions.of(&class.java_name(), class.loader().is_boot())
}

fn directives(t: &Thread) -> JResult<Obj<'_>> {
    let assertions = &config().settings.assertions;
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

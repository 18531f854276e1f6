//! What a Rust program may call of the JDK, whose own code counts on the rest being out of reach for its memory safety.

use bromo_jdk::embedding;
use bromo_linker::{Class, LoaderId};
use bromo_runtime::{ClassRef, Exception, JResult, MethodRef, Thread, throw};

fn is_exported(t: &Thread, class: &Class) -> bool {
    let linker = t.runtime().linker();
    class.flags().is_public()
        && linker.exports(
            class.module(),
            &class.package().to_str_lossy(),
            linker.unnamed_module(LoaderId::BOOT),
        )
}

/// `method` was found in `class`. That need not be public itself, if a public supertype has the method too.
pub fn check(t: &Thread, class: ClassRef, method: MethodRef) -> JResult<()> {
    let declares = |holder: &Class| {
        let found = holder.find_method(method.name(), method.descriptor());
        found.is_some_and(|found| found.flags().is_public() && !found.flags().is_static())
    };
    let is_inherited = || {
        let superclasses = class.superclasses().map(|class| &**class.linked());
        let mut supertypes = superclasses.chain(class.all_interfaces().iter().map(|interface| &**interface));
        !method.flags().is_static()
            && !method.linked().is_constructor()
            && supertypes.any(|supertype| declares(supertype) && is_exported(t, supertype))
    };
    let is_allowed = !embedding::is_of_the_jdk(t, method.class())
        || method.flags().is_public() && (is_exported(t, class) || is_inherited())
        || class.is_array() && method.name() == "clone";
    if !is_allowed {
        return Err(throw::new(
            t,
            Exception::IllegalAccess,
            format!("{method} is not part of the JDK's public API"),
        ));
    }
    Ok(())
}

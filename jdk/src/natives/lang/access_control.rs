//! What the security manager and serialisation read from the stack.

#![expect(unsafe_code)]

use bromo_runtime::{ClassRef, JResult, LoaderRef, Obj, Thread};

use super::loader;
use crate::bind::known::{class, class_loader, known, system, thread};
use crate::bind::{Ignored, Natives, natives};
use crate::config::Release;
use crate::natives::reflect::{is_reflection_frame, mirror};

known! {
    controller = "java/security/AccessController" {}
    domain = "java/security/ProtectionDomain" {}
    context = "java/security/AccessControlContext" {
        fields {
            DOMAINS: Ref = "context",
            PRIVILEGED_CONTEXT: Ref = "privilegedContext",
            IS_PRIVILEGED: bool = "isPrivileged",
            IS_AUTHORIZED: bool = "isAuthorized",
        }
    }
}

pub(super) static NATIVES: Natives = natives! {
    class "java/security/AccessController" {
        static "getProtectionDomain" "(Ljava/lang/Class;)Ljava/security/ProtectionDomain;" => domain_of;
        static "ensureMaterializedForStackWalk" "(Ljava/lang/Object;)V" => ensure_materialized;
        static "getStackAccessControlContext" "()Ljava/security/AccessControlContext;" => stack_context
            as JVM_GetStackAccessControlContext;
        static "getInheritedAccessControlContext" "()Ljava/security/AccessControlContext;" => inherited_context
            as JVM_GetInheritedAccessControlContext;
    }
    class "java/lang/SecurityManager" {
        "getClassContext" "()[Ljava/lang/Class;" => class_context;
    }
    class "jdk/internal/misc/VM" {
        static "latestUserDefinedLoader0" "()Ljava/lang/ClassLoader;" => latest_user_loader;
    }
    export JVM_GetClassContext => classes_on_stack;
    export JVM_LatestUserDefinedLoader => latest_user_loader;
};

fn domain_of(t: &Thread, class: ClassRef) -> Option<Obj<'_>> {
    mirror::protection_domain().get(t, class.existing_mirror(t)?)
}

/// Passing an object to a native makes it escape, so the optimiser cannot turn it into a virtual object.
pub(super) fn ensure_materialized(_: &Thread, _: Ignored) {}

/// The protection domains on the stack, down to the caller of the newest `doPrivileged`.
fn stack_context(t: &Thread) -> JResult<Option<Obj<'_>>> {
    let mut domains = Vec::new();
    let mut is_privileged = false;
    let mut privileged_context = None;
    for frame in t.frames() {
        let mut class = Some(frame.method().class());
        if controller::CLASS.is(frame.method().class()) && frame.method().name() == "executePrivileged" {
            // SAFETY: its parameters are an action, a context and a class, which it keeps to its end.
            let [context, caller] = [1, 2].map(|slot| unsafe { frame.reference_argument(t, slot) });
            is_privileged = true;
            privileged_context = context;
            class = caller.and_then(Obj::as_class);
        }
        if let Some(domain) = class.and_then(|class| domain_of(t, class))
            && !domains.contains(&domain)
        {
            domains.push(domain);
        }
        if is_privileged {
            break;
        }
    }
    // Null stands for privileged system code.
    if domains.is_empty() && is_privileged && privileged_context.is_none() {
        return Ok(None);
    }
    let context = context::CLASS.allocate(t)?;
    if !domains.is_empty() {
        let array = domain::CLASS.array_of(t, domains, |t, domain| Ok(t.local(domain)))?;
        context::DOMAINS.set(t, context, Some(array));
    }
    context::PRIVILEGED_CONTEXT.set(t, context, privileged_context);
    context::IS_PRIVILEGED.set(t, context, is_privileged);
    context::IS_AUTHORIZED.set(t, context, true);
    Ok(Some(context))
}

fn inherited_context(t: &Thread) -> Option<Obj<'_>> {
    thread::INHERITED_CONTEXT.get(t, t.object()?)
}

/// Under a security manager, asks whether code of `user` may use the package of a class that it names.
pub fn check_package(t: &Thread, user: ClassRef, named: ClassRef) -> JResult<()> {
    check_package_in(t, user.loader(), user, named)
}

/// The same, for a class that `user` has asked `loader` for.
pub fn check_package_in(t: &Thread, loader: LoaderRef, user: ClassRef, named: ClassRef) -> JResult<()> {
    // JDK 25 has no security manager.
    if Release::current() >= Release::Jdk25 {
        return Ok(());
    }
    let Some(loader) = loader.object(t) else { return Ok(()) };
    let (Some(_manager), Some(domain)) = (system::SECURITY.get(t)?, domain_of(t, user)) else {
        return Ok(());
    };
    let element = t.runtime().class_of(named.element());
    if element.primitive().is_some() || element == user {
        return Ok(());
    }
    class_loader::CHECK_PACKAGE_ACCESS
        .call(t, &[loader.into(), element.mirror(t)?.into(), domain.into()])
        .map(drop)
}

fn class_context(t: &Thread, _: Ignored) -> JResult<Obj<'_>> {
    classes_on_stack(t)
}

fn classes_on_stack(t: &Thread) -> JResult<Obj<'_>> {
    let methods = t.frames().map(|frame| frame.method());
    let methods: Vec<_> =
        methods.filter(|&method| !method.flags().is_native() && !is_reflection_frame(method)).collect();
    class::CLASS.array_of(t, methods, |t, method| method.class().mirror(t))
}

fn latest_user_loader(t: &Thread) -> Option<Obj<'_>> {
    let mut loaders = t.frames().map(|frame| frame.method().class().loader());
    loaders
        .find(|&loader| !loader::is_privileged(t, loader) && !loader::is_for_reflection(t, loader))?
        .object(t)
}

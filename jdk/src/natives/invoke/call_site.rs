//! Linking `invokedynamic` and the calls of `MethodHandle` and `VarHandle` to the library's adapters.

use std::sync::atomic::{Ordering, fence};

use bromo_classfile::{DynamicIndex, MemberIndex, ReferenceKind};
use bromo_runtime::{ClassRef, Exception, JResult, LinkedCall, MethodRef, Obj, Thread, Value, throw};

use super::constant::{bootstrap_arguments, bootstrap_failed, method_type, takes_index};
use super::known::{call_site, upcalls};
use super::target_of;
use crate::bind::{Ignored, Natives, known, natives, text};
use crate::natives::reflect::OrMalformed;

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/invoke/MethodHandleNatives" {
        static "setCallSiteTargetNormal" "(Ljava/lang/invoke/CallSite;Ljava/lang/invoke/MethodHandle;)V"
            => set_target;
        static "setCallSiteTargetVolatile" "(Ljava/lang/invoke/CallSite;Ljava/lang/invoke/MethodHandle;)V"
            => set_target;
        static "clearCallSiteContext" "(Ljava/lang/invoke/MethodHandleNatives$CallSiteContext;)V"
            => clear_context;
    }
};

fn set_target(t: &Thread, site: Obj, target: Option<Obj>) {
    call_site::TARGET.set(t, site, target);
    fence(Ordering::SeqCst);
}

/// Compiled code loads a site's target at each call, so a site has no dependents to forget.
fn clear_context(_: &Thread, _: Ignored) {}

/// Makes an upcall that returns the adapter's `MemberName`, and puts the appendix in its last argument.
fn link<'t>(t: &'t Thread, upcall: &known::Method, arguments: &[Value<'t>]) -> JResult<LinkedCall<'t>> {
    let appendix = known::object::CLASS.new_array(t, 1)?;
    let adapter = upcall.call(t, &[arguments, &[appendix.into()]].concat())?.obj();
    let adapter = adapter
        .and_then(|name| target_of(t, name))
        .ok_or_else(|| throw::new(t, Exception::Internal, "a call site was linked without an adapter"))?;
    adapter.class().initialize(t)?;
    Ok(LinkedCall { adapter, appendix: appendix.ref_element(t, 0) })
}

pub fn link_call_site(t: &Thread, caller: ClassRef, index: DynamicIndex) -> JResult<LinkedCall<'_>> {
    let site = caller.pool().invoke_dynamic(index).or_malformed(t)?;
    let arguments = bootstrap_arguments(t, caller, index, site, || method_type(t, caller, site.descriptor))?;
    let upcall = if takes_index() { &upcalls::LINK_CALL_SITE_17 } else { &upcalls::LINK_CALL_SITE };
    link(t, upcall, &arguments).map_err(|thrown| bootstrap_failed(t, thrown))
}

pub fn link_adapted(
    t: &Thread,
    caller: ClassRef,
    index: MemberIndex,
    method: MethodRef,
) -> JResult<LinkedCall<'_>> {
    let reference = caller.pool().member_ref(index).or_malformed(t)?;
    let arguments = [
        caller.mirror(t)?.into(),
        (ReferenceKind::InvokeVirtual as i32).into(),
        method.class().mirror(t)?.into(),
        text::intern(t, reference.name)?.into(),
        method_type(t, caller, reference.descriptor)?,
    ];
    link(t, &upcalls::LINK_METHOD, &arguments)
}

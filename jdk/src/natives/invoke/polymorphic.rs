//! The signature polymorphic methods (JVMS 2.9.3).

use std::sync::LazyLock;

use bromo_classfile::{MemberKind, MemberRef, Mutf8};
use bromo_runtime::{CallForm, HandleLayout, JResult, MethodRef, Obj, Thread, throw};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::known::{lambda_form, member, method_handle, native_entry_point};
use crate::bind::{Ignored, Natives, natives};
use crate::natives::reflect::OrMalformed;
use crate::natives::state::STATE;

/// By the declared method and the descriptor.
type Instances = FxHashMap<(u64, Box<[u8]>), MethodRef>;

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/invoke/MethodHandle" {
        "invoke" "([Ljava/lang/Object;)Ljava/lang/Object;" => refuse_reflective_invoke;
        "invokeExact" "([Ljava/lang/Object;)Ljava/lang/Object;" => refuse_reflective_invoke;
    }
    class "java/lang/invoke/VarHandle" {
        "get" "([Ljava/lang/Object;)Ljava/lang/Object;" => refuse_reflective_access;
    }
};

/// The instances of signature polymorphic methods, one for each descriptor that has been asked for.
pub(crate) struct PolymorphicMethods {
    instances: LazyLock<Mutex<Instances>>,
}

impl PolymorphicMethods {
    pub const fn new() -> PolymorphicMethods {
        PolymorphicMethods { instances: LazyLock::new(Mutex::default) }
    }
}

/// Bytecode never gets to the declared methods. Reflection and JNI do.
fn refuse_reflective_invoke(t: &Thread, _: Ignored, _: Ignored) -> JResult<()> {
    let name = t.frames().next().expect("a native method has a frame").method().name();
    let message = format!("MethodHandle.{name} cannot be invoked reflectively");
    Err(throw::named(t, "java/lang/UnsupportedOperationException", Some(&message), None))
}

fn refuse_reflective_access(t: &Thread, _: Ignored, _: Ignored) -> JResult<()> {
    let message = "VarHandle access mode methods cannot be invoked reflectively";
    Err(throw::named(t, "java/lang/UnsupportedOperationException", Some(message), None))
}

pub fn call_form(reference: &MemberRef) -> CallForm {
    match reference.class_name.as_bytes().strip_prefix(b"java/lang/invoke/") {
        Some(class) if reference.kind == MemberKind::Method => form_of(class, reference.name.as_bytes()),
        _ => CallForm::Plain,
    }
}

/// `class` is a name within `java.lang.invoke`, whose own code also names the subclasses of `MethodHandle`.
fn form_of(class: &[u8], name: &[u8]) -> CallForm {
    match (class, name) {
        (_, b"invokeBasic") => CallForm::Basic,
        (_, b"invokeExact") => CallForm::Adapted,
        (_, b"invoke") if class.ends_with(b"MethodHandle") => CallForm::Adapted,
        (b"MethodHandle", b"linkToStatic") => CallForm::ToStatic,
        (b"MethodHandle", b"linkToNative") => CallForm::ToNative,
        (b"MethodHandle", b"linkToSpecial") => CallForm::ToSpecial,
        (b"MethodHandle", b"linkToVirtual" | b"linkToInterface") => CallForm::ToVirtual,
        (b"VarHandle", _) if is_access_mode(name) => CallForm::Adapted,
        _ => CallForm::Plain,
    }
}

/// Whether this is the name of one of the methods that `VarHandle.AccessMode` lists.
fn is_access_mode(name: &[u8]) -> bool {
    let orderings = ["Volatile", "Acquire", "Release", "Opaque", "Plain"];
    let operation =
        orderings.iter().find_map(|ordering| name.strip_suffix(ordering.as_bytes())).unwrap_or(name);
    matches!(
        operation,
        b"get"
            | b"set"
            | b"compareAndSet"
            | b"compareAndExchange"
            | b"weakCompareAndSet"
            | b"getAndSet"
            | b"getAndAdd"
            | b"getAndBitwiseOr"
            | b"getAndBitwiseAnd"
            | b"getAndBitwiseXor"
    )
}

pub fn handle_layout(t: &Thread, form: CallForm) -> HandleLayout {
    HandleLayout {
        form: method_handle::FORM.offset(t),
        member: lambda_form::ENTRY.offset(t),
        target: if form == CallForm::ToNative {
            native_entry_point::STUB.offset(t)
        } else {
            member::TARGET.offset(t)
        },
    }
}

/// The static method that `invokeBasic` runs for `handle`.
pub fn entry_of(t: &Thread, handle: Obj) -> MethodRef {
    let member = method_handle::FORM.get(t, handle).and_then(|form| lambda_form::ENTRY.get(t, form));
    member.and_then(|member| super::target_of(t, member)).expect("a handle's constructor prepares its form")
}

/// `invokeBasic` or a `linkTo*` at one descriptor. The other polymorphic methods cannot be a member's target.
pub(super) fn at_descriptor(t: &Thread, method: MethodRef, descriptor: Mutf8) -> JResult<Option<MethodRef>> {
    let form = form_of(b"MethodHandle", method.name().as_bytes());
    if matches!(form, CallForm::Plain | CallForm::Adapted) {
        return Ok(None);
    }
    let key = (method.to_bits(), descriptor.as_bytes().into());
    if let Some(&instance) = STATE.polymorphic.instances.lock().get(&key) {
        return Ok(Some(instance));
    }
    let instance = method.at_descriptor(form, descriptor).or_malformed(t)?;
    Ok(Some(STATE.polymorphic.instances.lock().entry(key).or_insert(instance)))
}

#[cfg(test)]
mod tests {
    use bromo_classfile::ClassIndex;

    use super::*;

    #[test]
    fn names_decide_the_form_of_a_call() {
        for (class, name, form) in [
            ("java/lang/invoke/MethodHandle", "invoke", CallForm::Adapted),
            ("java/lang/invoke/MethodHandle", "invokeWithArguments", CallForm::Plain),
            ("java/lang/invoke/MethodHandle", "linkToInterface", CallForm::ToVirtual),
            ("java/lang/invoke/MethodHandle", "linkToNative", CallForm::ToNative),
            ("java/lang/invoke/BoundMethodHandle$Species_L", "invokeBasic", CallForm::Basic),
            ("java/lang/invoke/BootstrapMethodInvoker", "invoke", CallForm::Plain),
            ("java/lang/invoke/VarHandle", "weakCompareAndSetPlain", CallForm::Adapted),
            ("java/lang/invoke/VarHandle", "getAndBitwiseXorRelease", CallForm::Adapted),
            ("java/lang/invoke/VarHandle", "getClass", CallForm::Plain),
            ("java/lang/invoke/VarHandle", "getMethodHandle", CallForm::Plain),
            ("java/lang/invoke/VarHandleInts$Array", "get", CallForm::Plain),
            ("app/MethodHandle", "invokeExact", CallForm::Plain),
        ] {
            let [class_name, name, descriptor] = [class, name, "()V"].map(|text| Mutf8::new(text.as_bytes()));
            let reference =
                MemberRef { kind: MemberKind::Method, class: ClassIndex(1), class_name, name, descriptor };
            assert_eq!(call_form(&reference), form, "{class}.{name}");
        }
    }
}

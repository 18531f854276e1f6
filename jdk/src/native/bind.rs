//! Finding the body of a native method: in the VM, in `libjava`, or in its loader's libraries.

#![expect(unsafe_code)]

use std::ffi::CString;
use std::sync::LazyLock;

use bromo_runtime::{JResult, MethodRef, Native, Thread, throw};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::library::{LIBJAVA, UNSATISFIED_LINK};
use super::{ALL, Method, names, trampoline};
use crate::known::known;
use crate::{Release, agent, text};

known! {
    class_loader = "java/lang/ClassLoader" {
        methods {
            FIND_NATIVE = "findNative" "(Ljava/lang/ClassLoader;Ljava/lang/String;)J",
            /// It also checks that the class may use native code.
            FIND_NATIVE_25 = "findNative"
                "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
        }
    }
}

type Groups = SmallVec<[&'static [Method]; 1]>;

static BY_CLASS: LazyLock<FxHashMap<&[u8], Groups>> = LazyLock::new(|| {
    let mut by_class = FxHashMap::<_, Groups>::default();
    for class in ALL.tables().into_iter().flat_map(|table| table.classes) {
        by_class.entry(class.name.as_bytes()).or_default().push(class.methods);
    }
    by_class
});

fn own(method: MethodRef) -> Option<&'static Method> {
    let class = Some(method.class()).filter(|class| class.loader().is_boot())?;
    let (name, descriptor) = (method.name(), method.descriptor());
    let mut rows = BY_CLASS.get(class.name().as_bytes())?.iter().copied().flatten();
    if class.name() == "java/lang/invoke/VarHandle" {
        // Its natives are the access modes, which share one body.
        return rows.next();
    }
    rows.find(|row| {
        row.name.as_bytes() == name.as_bytes() && row.descriptor.as_bytes() == descriptor.as_bytes()
    })
}

/// Finds the body of a native method, or throws `UnsatisfiedLinkError`.
pub(crate) fn bind(t: &Thread, method: MethodRef) -> JResult<Native> {
    let mut native = find(t, method, method)?;
    if native.is_none()
        && let Some(wrapper) = agent::wrapper_of(method)
    {
        native = find(t, method, wrapper)?;
    }
    native.ok_or_else(|| throw::named(t, UNSATISFIED_LINK, Some(&format!("'{}'", method.linked())), None))
}

/// Looks for a body under the name of `named`, which has the same descriptor.
fn find(t: &Thread, method: MethodRef, named: MethodRef) -> JResult<Option<Native>> {
    if let Some(row) = own(named) {
        assert_eq!((row.slots)(), method.argument_slots(), "the parameters of {method}");
        return Ok(Some((row.bind)()));
    }
    let Some(function) = find_in_libraries(t, named)? else { return Ok(None) };
    tracing::debug!(target: "jni", "linking native method {method}");
    // SAFETY: a library vouches for the function that it exports under a method's name.
    unsafe { trampoline::native(t, method, function) }.map(Some)
}

fn find_in_libraries(t: &Thread, method: MethodRef) -> JResult<Option<*const ()>> {
    let loader = method.class().loader();
    let symbols = names::symbols(method.class().name(), method.name(), method.descriptor());
    if let Some(libjava) = LIBJAVA.get().filter(|_| loader.is_boot()) {
        // Another thread may hold the dynamic loader's lock for as long as a library initialises itself.
        let find = || symbols.iter().find_map(|symbol| libjava.find(&CString::new(symbol.as_str()).ok()?));
        if let Some(function) = t.blocking(find) {
            return Ok(Some(function));
        }
    }
    for symbol in &symbols {
        let (loader, symbol) = (loader.object(t).into(), text::new_string(t, symbol)?.into());
        let address = if Release::current() >= Release::Jdk25 {
            let (class, name) = (method.class().mirror(t)?, text::from_mutf8(t, method.name())?);
            class_loader::FIND_NATIVE_25.call(t, &[loader, class.into(), symbol, name.into()])?
        } else {
            class_loader::FIND_NATIVE.call(t, &[loader, symbol])?
        };
        match address.long() {
            0 => {}
            address => return Ok(Some(address as *const ())),
        }
    }
    Ok(None)
}

/// `RegisterNatives` for one method; a null unbinds it. The VM's own natives are left alone.
///
/// # Safety
/// `function` must be null or have the method's JNI signature.
pub(crate) unsafe fn register(t: &Thread, method: MethodRef, function: *const ()) -> JResult<()> {
    if own(method).is_none() {
        // SAFETY: the caller's promise.
        let native = (!function.is_null()).then(|| unsafe { trampoline::native(t, method, function) });
        method.set_native(native.transpose()?);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use bromo_classfile::{MethodDescriptor, Mutf8};

    use super::*;

    #[test]
    fn each_native_is_declared_once_and_reads_all_its_parameters() {
        let mut seen = HashSet::new();
        for class in ALL.tables().into_iter().flat_map(|table| table.classes) {
            for row in class.methods {
                let name = format!("{}.{}{}", class.name, row.name, row.descriptor);
                let slots =
                    MethodDescriptor::parse(Mutf8::new(row.descriptor.as_bytes())).unwrap().parameter_slots();
                assert!((slots..=slots + 1).contains(&(row.slots)()), "{name}");
                assert!(seen.insert(name.clone()), "{name}");
            }
        }
    }
}

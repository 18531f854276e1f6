//! Native methods that agents have renamed with a prefix, to put a wrapper in their place
//! (JVMTI, `SetNativeMethodPrefix`).

use bromo_runtime::MethodRef;

use crate::jni::tools::tools;

/// The method whose name a native method had before it was renamed.
pub(crate) fn wrapper_of(native: MethodRef) -> Option<MethodRef> {
    let name = native.name().as_bytes();
    // The last transformer to wrap a method has put its prefix first.
    let prefixes = tools().native_prefixes();
    let bare =
        prefixes.iter().rev().fold(name, |name, prefix| name.strip_prefix(&prefix[..]).unwrap_or(name));
    let wrapper = native.class().declared_method(bare, native.descriptor().as_bytes());
    wrapper.filter(|wrapper| !wrapper.flags().is_native())
}

/// The native method that has been renamed to make way for `wrapper`.
pub(crate) fn wrapped_native(wrapper: MethodRef) -> Option<MethodRef> {
    if wrapper.flags().is_native() {
        return None;
    }
    let class = wrapper.class();
    let natives = class.methods().filter(|method| method.flags().is_native());
    natives.map(|method| class.method_at(method.index())).find(|&native| wrapper_of(native) == Some(wrapper))
}

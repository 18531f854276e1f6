//! Finding the body of a native method: in the VM, in `libjava`, or in its loader's libraries.

#![expect(unsafe_code)]

use std::ffi::CString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::OnceLock;

use bromo_runtime::{JResult, MethodRef, Native, Thread, throw};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::library::UNSATISFIED_LINK;
use super::{libjvm, names, prefix, trampoline};
use crate::bind::known::known;
use crate::bind::{Method, Natives, text};
use crate::config::Release;
use crate::jni::state::STATE;
use crate::jni::tools::tools;
use crate::os::Library;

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

/// Where the natives of boot classes are looked for first.
pub(crate) struct NativeSources(OnceLock<Sources>);

struct Sources {
    /// The VM's own.
    by_class: FxHashMap<&'static [u8], Groups>,
    libjava: Library,
}

impl NativeSources {
    pub const fn new() -> NativeSources {
        NativeSources(OnceLock::new())
    }
}

fn sources() -> &'static Sources {
    STATE.natives.0.get().expect("they are installed before any Java code runs")
}

/// Installs the stand-in for `libjvm.so`, and then loads the JDK's `libjava.so`, which is bound against it.
pub(crate) fn install(natives: &'static Natives, java_home: &Path) -> io::Result<&'static Library> {
    libjvm::install(natives)?;
    let path = CString::new(java_home.join("lib/libjava.so").into_os_string().into_vec())?;
    let libjava = Library::open(&path, libc::RTLD_LAZY).map_err(io::Error::other)?;
    let mut by_class = FxHashMap::<_, Groups>::default();
    for class in natives.tables().into_iter().flat_map(|table| table.classes) {
        by_class.entry(class.name.as_bytes()).or_default().push(class.methods);
    }
    STATE
        .natives
        .0
        .set(Sources { by_class, libjava })
        .map_err(|_| io::Error::other("a process can hold only one VM"))?;
    Ok(&sources().libjava)
}

fn own(method: MethodRef) -> Option<&'static Method> {
    let class = Some(method.class()).filter(|class| class.loader().is_boot())?;
    let (name, descriptor) = (method.name(), method.descriptor());
    let mut rows = sources().by_class.get(class.name().as_bytes())?.iter().copied().flatten();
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
        && let Some(wrapper) = prefix::wrapper_of(method)
    {
        // A redefinition may have wrapped a method whose body was registered.
        native = match wrapper.bound_native() {
            Some(body) => Some(Box::new(move |t, args| body(t, args))),
            None => find(t, method, wrapper)?,
        };
    }
    native.ok_or_else(|| throw::named(t, UNSATISFIED_LINK, Some(&format!("'{}'", method.linked())), None))
}

/// Looks for a body under the name of `named`, which has the same descriptor.
fn find(t: &Thread, method: MethodRef, named: MethodRef) -> JResult<Option<Native>> {
    if let Some(row) = own(named) {
        let skipped = u16::from(row.skips_receiver && !method.flags().is_static());
        assert_eq!(skipped + (row.slots)(), method.argument_slots(), "the parameters of {method}");
        return Ok(Some((row.bind)()));
    }
    let Some(function) = find_in_libraries(t, named)? else { return Ok(None) };
    tracing::debug!(target: "jni", "linking native method {method}");
    let function = tools().will_bind(t, method, function);
    // SAFETY: a library vouches for the function that it exports under a method's name.
    unsafe { trampoline::native(t, method, function) }.map(Some)
}

fn find_in_libraries(t: &Thread, method: MethodRef) -> JResult<Option<*const ()>> {
    let loader = method.class().loader();
    let symbols = names::symbols(method.class().name(), method.name(), method.descriptor());
    if loader.is_boot() {
        let libjava = &sources().libjava;
        // Another thread may hold the dynamic loader's lock for as long as a library initialises itself.
        let find = || symbols.iter().find_map(|symbol| libjava.find(&CString::new(symbol.as_str()).ok()?));
        if let Some(function) = t.blocking(find) {
            return Ok(Some(function));
        }
    }
    for symbol in &symbols {
        let loader = loader.object(t).into();
        let symbol = text::new_string(t, symbol)?.into();
        let address = if Release::current() >= Release::Jdk25 {
            let class = method.class().mirror(t)?;
            let name = text::from_mutf8(t, method.name())?;
            class_loader::FIND_NATIVE_25.call(t, &[loader, class.into(), symbol, name.into()])?
        } else {
            class_loader::FIND_NATIVE.call(t, &[loader, symbol])?
        };
        match address.long() {
            0 => {}
            address => return Ok(Some(address as *const ())),
        }
    }
    Ok(symbols.iter().find_map(|symbol| tools().find_in_agents(t, &CString::new(symbol.as_str()).ok()?)))
}

/// `RegisterNatives` for one method; a null unbinds it. The VM's own natives are left alone.
///
/// # Safety
/// `function` must be null or have the method's JNI signature.
pub(crate) unsafe fn register(t: &Thread, method: MethodRef, function: *const ()) -> JResult<()> {
    if own(method).is_none() {
        let function = (!function.is_null()).then(|| tools().will_bind(t, method, function));
        // SAFETY: the caller's promise, and an agent vouches for a function that it puts in place.
        let native = function.map(|function| unsafe { trampoline::native(t, method, function) });
        method.set_native(native.transpose()?);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use bromo_classfile::{MethodDescriptor, Mutf8};

    use crate::boot::all_natives::ALL;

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

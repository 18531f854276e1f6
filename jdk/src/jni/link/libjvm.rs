//! The stand-in for `libjvm.so`, against which the JDK's native libraries are bound.

#![expect(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bromo_runtime::throw;
use rustix::fs::{MemfdFlags, memfd_create};

use super::elf;
use super::library::UNSATISFIED_LINK;
use crate::bind::env::Env;
use crate::bind::{Export, Natives};
use crate::os::Library;

macro_rules! imports {
    ($($name:ident)*) => {
        &[$(Export {
            name: concat!("JVM_", stringify!($name)),
            address: || {
                extern "C" fn stub() -> usize {
                    unimplemented_import(stringify!($name))
                }
                stub as *const ()
            },
        }),*]
    };
}

/// What is imported but never called. A library is bound at once, so each needs a symbol all the same.
pub(super) static UNREACHED: &[Export] = imports! {
    // For `libverify`, HotSpot's verifier for old class files.
    FindClassFromClass GetCPClassNameUTF GetCPFieldClassNameUTF GetCPFieldModifiers GetCPFieldSignatureUTF
    GetCPMethodClassNameUTF GetCPMethodModifiers GetCPMethodNameUTF GetCPMethodSignatureUTF
    GetClassCPEntriesCount GetClassCPTypes GetClassFieldsCount GetClassMethodsCount GetClassNameUTF
    GetFieldIxModifiers GetMethodIxArgsSize GetMethodIxByteCode GetMethodIxByteCodeLength
    GetMethodIxExceptionIndexes GetMethodIxExceptionTableEntry GetMethodIxExceptionTableLength
    GetMethodIxExceptionsCount GetMethodIxLocalsCount GetMethodIxMaxStack GetMethodIxModifiers
    GetMethodIxNameUTF GetMethodIxSignatureUTF IsConstructorIx IsSameClassPackage IsVMGeneratedMethodIx
    ReleaseUTF
    // For native methods that the VM binds by itself, and whose C signatures differ between releases.
    CallStackWalk InitStackTraceElementArray MoreStackWalk Sleep
    // For other native methods that the VM binds by itself.
    CreateThreadSnapshot ExpandStackFrameInfo IsForeignLinkerSupported IsPreviewEnabled RegisterContinuationMethods
    SetCurrentThread SetStackWalkContinuation TakeVirtualThreadListToUnblock VirtualThreadDisableSuspend
    VirtualThreadEnd VirtualThreadHideFrames VirtualThreadMount VirtualThreadPinnedEvent VirtualThreadStart
    VirtualThreadUnmount
};

/// Throws, and gives the zero that callers take for a failure.
#[cold]
fn unimplemented_import(name: &str) -> usize {
    let env = Env::current();
    let message = format!("Bromo does not implement JVM_{name}");
    assert!(env.is_attached(), "{message}");
    // SAFETY: C code has called this, on a Java thread.
    let _pending = unsafe { env.in_vm(|t| throw::named(t, UNSATISFIED_LINK, Some(&message), None)) };
    0
}

/// Loads a library named `libjvm.so` that holds the VM's functions, so that HotSpot's is never looked for.
pub(super) fn install(natives: &'static Natives) -> io::Result<()> {
    let exports = UNREACHED.iter().chain(natives.tables().into_iter().flat_map(|table| table.own_exports()));
    let mut symbols = BTreeMap::new();
    for export in exports {
        symbols.insert(export.name, (export.address)() as u64);
    }
    let bytes = elf::library("libjvm.so", "SUNWprivate_1.1", &symbols);
    let Err(in_memory) = load_from_memory(&bytes) else { return Ok(()) };
    let folder = std::env::temp_dir();
    load_from_folder(&bytes, &folder).map_err(|on_disk| {
        io::Error::other(format!(
            "the JDK's libraries cannot be linked to the VM. That needs `memfd_create` and /proc ({in_memory}), \
             or else a file in {}, which TMPDIR can change ({on_disk})",
            folder.display()
        ))
    })
}

fn load(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    Library::open(&path, libc::RTLD_NOW | libc::RTLD_GLOBAL).map(drop).map_err(io::Error::other)
}

fn load_from_memory(bytes: &[u8]) -> io::Result<()> {
    let mut file = File::from(memfd_create("libjvm.so", MemfdFlags::CLOEXEC)?);
    file.write_all(bytes)?;
    load(Path::new(&format!("/proc/self/fd/{}", file.as_raw_fd())))?;
    // The loader knows a library by its path, so this descriptor must never come to mean another file.
    std::mem::forget(file);
    Ok(())
}

fn load_from_folder(bytes: &[u8], folder: &Path) -> io::Result<()> {
    let mut file = tempfile::Builder::new().prefix("bromo-libjvm").suffix(".so").tempfile_in(folder)?;
    file.write_all(bytes)?;
    load(file.path())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::boot::all_natives::ALL;

    #[test]
    fn the_loader_finds_our_functions_by_name_and_version() {
        install(&ALL).unwrap();
        let library = Library::open(c"libjvm.so", libc::RTLD_NOW | libc::RTLD_NOLOAD).unwrap();
        let ours = ALL.tables().into_iter().flat_map(|table| table.own_exports());
        for name in UNREACHED.iter().chain(ours).map(|export| CString::new(export.name).unwrap()) {
            // SAFETY: both names are C strings.
            let versioned =
                unsafe { libc::dlvsym(libc::RTLD_DEFAULT, name.as_ptr(), c"SUNWprivate_1.1".as_ptr()) };
            assert_eq!(library.find(&name), Some(versioned.cast_const().cast()), "{name:?}");
        }
        assert_eq!(library.find(c"JVM_NoSuchFunction"), None);
    }
}

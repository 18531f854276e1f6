//! What the compilers tell profilers of their machine code.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;

use crate::decisions::{Compilation, Deoptimization};
use crate::memory::Address;
use crate::{MethodRef, Thread};

/// One compilation of a method.
pub struct CompiledMethod {
    pub method: MethodRef,
    pub start: Address,
    pub size: usize,
    /// Where the code for an offset in the method's bytecode begins, as far as that is known, by rising address.
    pub places: Vec<(Address, u16)>,
}

/// Machine code that belongs to no method.
#[derive(Clone, Copy)]
pub struct Stub {
    pub name: &'static str,
    pub start: Address,
    pub size: usize,
}

/// Where Linux's `perf` looks for the names of this process's code.
pub fn perf_map_path() -> String {
    format!("/tmp/perf-{}.map", std::process::id())
}

/// Makes that file anew, for its owner alone. In a shared folder, a name that is taken may be somebody's link.
pub fn create_perf_map() -> io::Result<File> {
    let path = perf_map_path();
    let _absent = fs::remove_file(&path);
    let file = File::options().write(true).create_new(true).mode(0o600).open(&path);
    file.map_err(|error| io::Error::other(format!("{path} cannot be written: {error}")))
}

/// Hears of compiled code. It is told under the compilers' locks, so it must neither block nor touch the heap.
pub trait CodeListener: Sync {
    /// `describe` takes time, so it is the listener's to call.
    fn has_loaded(&self, _describe: &dyn Fn() -> CompiledMethod) {}

    /// The code is about to be freed, and perhaps the method too. The world is stopped.
    fn will_unload(&self, _method: MethodRef, _start: Address) {}

    /// Follows each compilation, whether or not it gave code.
    fn has_compiled(&self, _: &Compilation) {}

    /// The thread's newest frame is about to be interpreted. No lock is held here, but no safepoint may be passed.
    fn has_deoptimized(&self, _: &Thread, _: &Deoptimization) {}
}

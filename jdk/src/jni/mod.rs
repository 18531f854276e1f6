//! The Java Native Interface.
//!
//! Its functions are written like any other native. As the specification allows, they trust what C passes.

#![expect(unsafe_code)]

mod array;
mod call;
mod class;
pub mod embedding;
mod exception;
mod field;
pub mod invocation;
pub mod link;
mod reference;
mod state;
mod string;
mod table;
mod tools;

use std::ffi::{CStr, c_char};
use std::io;
use std::path::Path;

use bromo_classfile::Mutf8;
use bromo_runtime::{JResult, Thread, pieces, throw};
pub(crate) use call::find as find_method;
pub(crate) use field::FieldId;
pub(crate) use invocation::{Vm, publish};
pub(crate) use table::function_count;
pub(crate) use tools::{Stage, ToolInterface};

use crate::bind::{Natives, env, natives};
use crate::os::Library;

pub(crate) static NATIVES: Natives = natives! {
    include invocation::NATIVES;
    include link::NATIVES;
};

/// Opens the VM to C code, with `natives` as all of its own, and loads the JDK's `libjava.so`, which it gives.
/// Call it before any Java code runs.
pub(crate) fn install(
    natives: &'static Natives,
    tools: &'static dyn ToolInterface,
    java_home: &Path,
) -> io::Result<&'static Library> {
    env::set_functions(table::build());
    tools::set(tools);
    link::install(natives, java_home)
}

pub const OK: i32 = 0;
pub const ERROR: i32 = -1;

/// For the functions that report an exception by their result too.
fn status<T>(result: JResult<T>) -> i32 {
    if result.is_ok() { OK } else { ERROR }
}

/// A C string in modified UTF-8, which lasts for the call.
#[derive(Clone, Copy)]
struct Utf<'t>(Option<Mutf8<'t>>);

impl<'t> Utf<'t> {
    /// # Safety
    /// `text` must be null or a C string.
    unsafe fn new(text: *const c_char) -> Utf<'t> {
        // SAFETY: the caller's promise.
        Utf((!text.is_null()).then(|| Mutf8::new(unsafe { CStr::from_ptr(text) }.to_bytes())))
    }

    fn or_empty(self) -> Mutf8<'t> {
        self.0.unwrap_or(Mutf8::new(b""))
    }
}

impl<'t> crate::bind::Argument<'t> for Utf<'t> {
    type C = *const c_char;

    unsafe fn from_c(t: &'t Thread, text: *const c_char) -> JResult<Self> {
        if text.is_null() {
            return Ok(Utf(None));
        }
        // SAFETY: the caller's promise.
        unsafe {
            let start = libc::strnlen(text, pieces::BYTES + 1);
            let length = start + pieces::outside_heap(t, start, || libc::strlen(text.add(start)));
            Ok(Utf(Some(Mutf8::new(std::slice::from_raw_parts(text.cast(), length)))))
        }
    }
}

/// Answers the `isCopy` parameter, which may be null.
fn report_copy(is_copy: *mut u8, copied: bool) {
    // SAFETY: C passes null or the address of a `jboolean`.
    if let Some(is_copy) = unsafe { is_copy.as_mut() } {
        *is_copy = copied.into();
    }
}

/// Room for `count` elements and a terminating zero, which [`free`] gives back.
fn allocate<T: Default>(t: &Thread, count: usize) -> JResult<*mut T> {
    // SAFETY: the last element is within the block.
    unsafe {
        let block = libc::malloc((count + 1) * size_of::<T>()).cast::<T>();
        if block.is_null() {
            return Err(throw::out_of_memory(t, "C heap space"));
        }
        block.add(count).write(T::default());
        Ok(block)
    }
}

/// Frees a block as a running thread. Giving the pages of a large one back takes long.
///
/// # Safety
/// [`allocate`] must have given it.
unsafe fn release(t: &Thread, block: *mut libc::c_void) {
    // SAFETY: the caller's promise.
    unsafe { pieces::outside_heap(t, libc::malloc_usable_size(block), || libc::free(block)) }
}

/// Releases the copy of a string or of an array's elements.
unsafe extern "C" fn free(_: &env::Env, _: env::JObject, copy: *mut libc::c_void) {
    // SAFETY: C passes what `allocate` gave it.
    unsafe { libc::free(copy) }
}

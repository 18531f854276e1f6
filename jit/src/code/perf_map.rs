//! The lines by which Linux's `perf` names machine code.

use bromo_runtime::Stub;
use bromo_runtime::memory::Address;

use crate::code::blob::Blob;
use crate::code::report::title;

/// A method's name may hold a line break.
fn line(start: Address, size: usize, name: &str) -> String {
    format!("{:x} {size:x} {}\n", start.0, name.replace(char::is_control, "?"))
}

pub fn of_stub(stub: &Stub) -> String {
    line(stub.start, stub.size, &format!("stub {}", stub.name))
}

pub fn of_blob(blob: &Blob) -> String {
    line(blob.start, blob.size, &title(blob))
}

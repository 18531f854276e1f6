//! One compilation of a method, and its side tables.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

use bromo_runtime::ClassRef;
use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::memory::Address;

/// A distance from the start of a blob's machine code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct CodeOffset(pub u32);

pub struct Blob {
    code: &'static Code,
    start: Address,
    /// The instruction of each return address, ascending.
    calls: Box<[(CodeOffset, InsnIndex)]>,
    /// Where a frame can be taken over with nothing in registers, ascending.
    entries: Box<[(InsnIndex, CodeOffset)]>,
    /// How many more detours for instructions that have since been linked cost as much as compiling again.
    detours: AtomicI32,
    /// The classes of the methods whose bodies it stands in for.
    inlined: Box<[ClassRef]>,
    is_discarded: AtomicBool,
}

impl Blob {
    pub fn new(
        code: &'static Code,
        start: Address,
        calls: Vec<(CodeOffset, InsnIndex)>,
        entries: Vec<(InsnIndex, CodeOffset)>,
        inlined: Vec<ClassRef>,
    ) -> Blob {
        let detours = AtomicI32::new(32 + 4 * code.insns().len() as i32);
        Blob {
            code,
            start,
            calls: calls.into(),
            entries: entries.into(),
            detours,
            inlined: inlined.into(),
            is_discarded: AtomicBool::new(false),
        }
    }

    pub fn newest(code: &Code) -> Option<&'static Blob> {
        // SAFETY: this word is zero, or `publish` wrote it.
        unsafe { Address(code.compiled.load(Ordering::Acquire)).as_ptr::<Blob>().as_ref() }
    }

    pub fn publish(&'static self) {
        self.code.compiled.store(Address::of(self).0, Ordering::Release);
        // The frames of a body that was redefined may still get new code, but calls do not.
        if self.is_current_body() {
            self.code.method().entry.store(self.start.0, Ordering::Release);
        }
    }

    fn is_current_body(&self) -> bool {
        self.code.method().decoded().is_some_and(|current| std::ptr::eq(current, self.code))
    }

    pub fn inlined(&self) -> &[ClassRef] {
        &self.inlined
    }

    pub fn discard(&self) {
        self.is_discarded.store(true, Ordering::Relaxed);
        self.code.compiled.store(0, Ordering::Relaxed);
        if self.is_current_body() {
            self.code.method().forget_compiled_code();
        }
    }

    pub fn is_discarded(&self) -> bool {
        self.is_discarded.load(Ordering::Relaxed)
    }

    pub fn code(&self) -> &'static Code {
        self.code
    }

    pub fn entry(&self, index: InsnIndex) -> Option<Address> {
        let found = self.entries.binary_search_by_key(&index, |entry| entry.0).ok()?;
        Some(self.start + self.entries[found].1.0 as usize)
    }

    pub fn instruction_at(&self, return_address: Address) -> InsnIndex {
        let offset = CodeOffset((return_address - self.start) as u32);
        self.calls[self.calls.binary_search_by_key(&offset, |call| call.0).expect("every call is listed")].1
    }

    /// Counts a detour, and says whether it is time for new code. Threads may lose each other's counts.
    pub fn count_detour(&self) -> bool {
        let left = self.detours.load(Ordering::Relaxed);
        self.detours.store((left - 1).max(0), Ordering::Relaxed);
        left == 0
    }
}

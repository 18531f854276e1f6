//! Where compiled code lies, and the way from an address to its method.

#![expect(unsafe_code)]

use std::io;
use std::sync::atomic::{AtomicU8, Ordering};

use bromo_runtime::Extents;
use bromo_runtime::memory::{Address, Limits, Occupancy, Reservation};

use crate::code::blob::{Assembly, Blob};
use crate::code::memory::CodeMemory;

/// Each piece of code begins a granule, with a header. That of a method points to its [`Blob`].
pub const GRANULE: usize = 32;
pub const HEADER: usize = 16;

pub struct CodeCache {
    memory: CodeMemory,
    extents: Extents,
}

/// From an address in the cache to its blob, with no lock.
pub struct BlobMap {
    start: Address,
    granules: usize,
    /// For each granule [`NO_BLOB`], or else [`FIRST`] plus how far back to look for the first one of its blob.
    marks: Reservation,
}

/// The granule is free, or a stub's.
const NO_BLOB: u8 = 0;
const FIRST: u8 = 1;

/// A call at the very end has its return address just past the code.
fn piece_size(bytes: usize) -> usize {
    (HEADER + bytes + 1).next_multiple_of(GRANULE)
}

impl CodeCache {
    pub fn new(size: usize) -> io::Result<(CodeCache, BlobMap)> {
        let size = Limits::current().share(size, 32);
        let (memory, granules) = (CodeMemory::new(size)?, size.div_ceil(GRANULE));
        let (start, marks) = (memory.start(), Reservation::anywhere(granules)?);
        marks.commit(marks.start()..marks.end())?;
        Ok((CodeCache { memory, extents: Extents::new(start, size) }, BlobMap { start, granules, marks }))
    }

    pub fn occupancy(&self) -> Occupancy {
        self.extents.occupancy()
    }

    /// The addresses at which it is written, and those at which it runs.
    pub fn views(&self) -> [std::ops::Range<Address>; 2] {
        self.memory.views()
    }

    /// Takes room for so many bytes of code, and gives the address at which they will run.
    pub fn allocate(&mut self, bytes: usize) -> Option<Address> {
        let size = piece_size(bytes);
        let piece = self.extents.take(size)?;
        if self.memory.commit(piece + size).is_err() {
            self.extents.give_back(piece, size);
            return None;
        }
        Some(piece + HEADER)
    }

    /// It must have been [removed](BlobMap::remove).
    pub fn free(&mut self, blob: &Blob) {
        self.extents.give_back(blob.start - HEADER, piece_size(blob.size));
    }

    pub fn write(&mut self, at: Address, bytes: &[u8]) {
        self.memory.write(at, bytes);
    }

    /// Fills the room that [`CodeCache::allocate`] gave. The cache is within reach of 32 bits.
    pub fn fill(&mut self, start: Address, assembly: &Assembly) {
        self.write(start, &assembly.bytes);
        for &(end, stub) in &assembly.stubs {
            let end = start + end.0 as usize;
            self.write(end - size_of::<i32>(), &(stub.0.wrapping_sub(end.0) as i32).to_le_bytes());
        }
    }

    /// Lets return addresses lead to a blob whose code has been filled in.
    pub fn register(&mut self, map: &BlobMap, blob: &'static Blob) {
        self.write(blob.start - HEADER, &Address::of(blob).0.to_ne_bytes());
        for (distance, mark) in map.marks_of(blob).iter().enumerate() {
            mark.store(FIRST.saturating_add(distance.try_into().unwrap_or(u8::MAX)), Ordering::Release);
        }
    }
}

impl BlobMap {
    pub fn addresses(&self) -> std::ops::Range<Address> {
        self.marks.start()..self.marks.end()
    }

    #[inline]
    fn marks(&self) -> &[AtomicU8] {
        // SAFETY: the reservation has a byte for each granule, and is touched in no other way.
        unsafe { std::slice::from_raw_parts(self.marks.start().as_ptr(), self.granules) }
    }

    fn marks_of(&self, blob: &Blob) -> &[AtomicU8] {
        &self.marks()[(blob.start - self.start) / GRANULE..][..piece_size(blob.size) / GRANULE]
    }

    pub fn remove(&self, blob: &Blob) {
        for mark in self.marks_of(blob).iter() {
            mark.store(NO_BLOB, Ordering::Relaxed);
        }
    }

    /// A frame must return to `address`. The result is valid for as long as one does.
    #[inline]
    pub fn containing(&self, address: Address) -> &'static Blob {
        self.find(address).unwrap_or_else(|| panic!("{address:?} is not in a compiled method"))
    }

    /// `None` for any address that is not in a compiled method, so a signal handler may ask.
    #[inline]
    pub fn find(&self, address: Address) -> Option<&'static Blob> {
        let mut granule = address.0.wrapping_sub(self.start.0) / GRANULE;
        loop {
            match self.marks().get(granule)?.load(Ordering::Acquire) {
                NO_BLOB => return None,
                FIRST => break,
                mark => granule -= usize::from(mark - FIRST),
            }
        }
        // SAFETY: only `register` marks a granule as the first, once it has written the header there. The world is stopped
        // between taking the marks away and dropping the blob, and neither is done to code which a thread is in.
        Some(unsafe { (self.start + granule * GRANULE).read() })
    }
}

#[cfg(test)]
mod tests {
    use bromo_classfile::{ClassBuilder, MethodFlags, Opcode};
    use bromo_interp::Interpreter;
    use bromo_runtime::{Compiler, testing};

    use crate::code::unit::Unit;
    use crate::{Jit, Options};

    #[test]
    fn only_addresses_in_a_method_lead_to_a_blob() {
        let runtime = testing::runtime(&Interpreter);
        let (jit, t) = (Jit::start(runtime, Options::default()).unwrap(), testing::attach(runtime));
        let mut class = ClassBuilder::new(49, "T");
        // Its code has more granules than one mark can span.
        class.method(MethodFlags::STATIC, "m", "()V", |code| {
            for _ in 0..1000 {
                code.invoke(bromo_classfile::InvokeKind::Static, "T", "m", "()V");
            }
            code.op(Opcode::RETURN);
        });
        let class = testing::define(&t, &[class.build().unwrap()])[0];
        let code = testing::method(&t, class, "m").decode().unwrap();
        assert!(jit.compile(code));
        let blob = Unit::of(code).unwrap().baseline.get().unwrap();
        let (first, start, size) = (jit.blobs.start, blob.start, blob.size);
        assert!(size > 256 * super::GRANULE && start > jit.stubs().returned);

        let count =
            |from, length| (0..length).filter(|&offset| jit.blobs.find(from + offset).is_some()).count();
        assert_eq!(count(first - 1, start - first - super::HEADER), 0, "the stubs come first");
        assert!((0..=size).all(|offset| std::ptr::eq(jit.blobs.containing(start + offset), blob)));
        assert_eq!(count(start + size + super::GRANULE, 1000), 0);
        jit.blobs.remove(blob);
        assert_eq!(count(start, size), 0);
    }
}

//! The memory of compiled code. It is mapped twice, so that no address is both writable and executable.

#![expect(unsafe_code)]

use std::fs::File;
use std::io;

use bromo_runtime::Extents;
use bromo_runtime::memory::{Address, Occupancy, Reservation};
use memmap2::{Mmap, MmapMut};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Resource, getrlimit};

use crate::blob::{Assembly, Blob};

/// Each piece of code begins a granule, with a header that points to its [`Blob`].
pub const GRANULE: usize = 32;
pub const HEADER: usize = 16;

pub struct CodeCache {
    writable: MmapMut,
    start: Address,
    extents: Extents,
}

/// From an address in the cache to its blob, with no lock.
pub struct BlobMap {
    executable: Mmap,
    /// For each granule, how far back to look for the first one of its blob.
    distances: Reservation,
}

/// A call at the very end has its return address just past the code.
fn piece_size(bytes: usize) -> usize {
    (HEADER + bytes + 1).next_multiple_of(GRANULE)
}

impl CodeCache {
    pub fn new(size: usize) -> io::Result<(CodeCache, BlobMap)> {
        // The limit holds for a file in memory too, and to pass it ends the process.
        let size = getrlimit(Resource::Fsize).current.map_or(size, |limit| size.min(limit as usize));
        let file = File::from(memfd_create("bromo-code", MemfdFlags::CLOEXEC)?);
        file.set_len(size as u64)?;
        // SAFETY: the descriptor is new, and nobody else can change the file behind the mappings.
        let (writable, executable) =
            unsafe { (MmapMut::map_mut(&file)?, memmap2::MmapOptions::new().map_exec(&file)?) };
        let start = Address::of(executable.as_ptr());
        let cache = CodeCache { writable, start, extents: Extents::new(start, size) };
        Ok((cache, BlobMap { executable, distances: Reservation::anywhere(size / GRANULE)? }))
    }

    pub fn occupancy(&self) -> Occupancy {
        self.extents.occupancy()
    }

    /// Takes room for so many bytes of code, and gives the address at which they will run.
    pub fn allocate(&mut self, bytes: usize) -> Option<Address> {
        Some(self.extents.take(piece_size(bytes))? + HEADER)
    }

    pub fn free(&mut self, start: Address, bytes: usize) {
        self.extents.give_back(start - HEADER, piece_size(bytes));
    }

    pub fn write(&mut self, at: Address, bytes: &[u8]) {
        self.writable[at - self.start..][..bytes.len()].copy_from_slice(bytes);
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
        let first = (blob.start - self.start) / GRANULE;
        for granule in 0..piece_size(blob.size) / GRANULE {
            // SAFETY: the table has a byte for each granule, and nobody reads these before the code is published.
            unsafe { (map.distances.start() + first + granule).write(granule.min(255) as u8) };
        }
    }
}

impl BlobMap {
    /// A frame must return to `address`. The result is valid for as long as one does.
    #[inline]
    pub fn containing(&self, address: Address) -> &'static Blob {
        self.find(address).unwrap_or_else(|| panic!("{address:?} is not in a compiled method"))
    }

    /// `None` for a stub, and outside the cache. In a blob, `address` must be in use.
    #[inline]
    pub fn find(&self, address: Address) -> Option<&'static Blob> {
        let start = Address::of(self.executable.as_ptr());
        (address > start && address - start < self.executable.len()).then_some(())?;
        let mut granule = (address - start) / GRANULE;
        // SAFETY: `register` has filled in the table and the header, and a blob with a frame is not freed.
        unsafe {
            while let distance @ 1.. = (self.distances.start() + granule).read::<u8>() {
                granule -= usize::from(distance);
            }
            (start + granule * GRANULE).read()
        }
    }
}

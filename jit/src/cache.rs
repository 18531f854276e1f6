//! The memory of compiled code. It is mapped twice, so that no address is both writable and executable.

use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;

use bromo_runtime::memory::{Address, Occupancy, Reservation};
use memmap2::{Mmap, MmapMut};

use crate::blob::Blob;

/// Each piece of code begins a granule, with a header that points to its [`Blob`].
const GRANULE: usize = 32;
const HEADER: usize = 16;

pub struct CodeCache {
    writable: MmapMut,
    start: Address,
    used: usize,
}

/// From an address in the cache to its blob, with no lock.
pub struct BlobMap {
    executable: Mmap,
    /// For each granule, how far back to look for the first one of its blob.
    distances: Reservation,
}

fn file_size_limit() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call only writes to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur as usize
}

impl CodeCache {
    pub fn new(size: usize) -> io::Result<(CodeCache, BlobMap)> {
        // The limit holds for a file in memory too, and to pass it ends the process.
        let size = size.min(file_size_limit());
        // SAFETY: the descriptor is new, and nobody else can change the file behind the mappings.
        let (writable, executable) = unsafe {
            let descriptor = libc::memfd_create(c"bromo-code".as_ptr(), libc::MFD_CLOEXEC);
            if descriptor < 0 {
                return Err(io::Error::last_os_error());
            }
            let file = File::from_raw_fd(descriptor);
            file.set_len(size as u64)?;
            (MmapMut::map_mut(&file)?, memmap2::MmapOptions::new().map_exec(&file)?)
        };
        let cache = CodeCache { writable, start: Address::of(executable.as_ptr()), used: 0 };
        Ok((cache, BlobMap { executable, distances: Reservation::anywhere(size / GRANULE)? }))
    }

    /// Where the code that is added next will run.
    pub fn next_address(&self) -> Address {
        self.start + self.used + HEADER
    }

    pub fn occupancy(&self) -> Occupancy {
        Occupancy { used: self.used, capacity: self.used, max: self.writable.len() }
    }

    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.used + HEADER + bytes + GRANULE <= self.writable.len()
    }

    pub fn add(&mut self, map: &BlobMap, bytes: &[u8], blob: Option<&'static Blob>) {
        let piece = &mut self.writable[self.used..][..HEADER + bytes.len()];
        piece[..size_of::<usize>()]
            .copy_from_slice(&blob.map_or(0, |blob| Address::of(blob).0).to_ne_bytes());
        piece[HEADER..].copy_from_slice(bytes);
        // A call at the very end has its return address just past the code.
        let granules = (piece.len() + 1).div_ceil(GRANULE);
        for granule in 0..granules {
            // SAFETY: the table has a byte for each granule, and nobody reads these before the code is published.
            unsafe { (map.distances.start() + self.used / GRANULE + granule).write(granule.min(255) as u8) };
        }
        self.used += granules * GRANULE;
    }
}

impl BlobMap {
    /// `address` must be in a method's compiled code.
    pub fn containing(&self, address: Address) -> &'static Blob {
        let start = Address::of(self.executable.as_ptr());
        assert!(
            address > start && address - start < self.executable.len(),
            "{address:?} is not in compiled code"
        );
        let mut granule = (address - start) / GRANULE;
        // SAFETY: `add` has filled in the table and the header, and blobs are never freed.
        unsafe {
            while let distance @ 1.. = (self.distances.start() + granule).read::<u8>() {
                granule -= usize::from(distance);
            }
            (start + granule * GRANULE).read::<Option<&Blob>>().expect("no frame returns into a stub")
        }
    }
}

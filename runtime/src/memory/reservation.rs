//! Addresses are reserved without access and committed as they are needed.
//!
//! So `mlockall`, `ulimit -d` and strict overcommit count only what the VM uses.

use std::io;
use std::ops::Range;

use super::{Address, HUGE_PAGE, KB, MB, PAGE};

/// Addresses that nothing else can take. What is committed is zero, and costs nothing until it is touched.
pub struct Reservation {
    start: Address,
    size: usize,
}

impl Reservation {
    pub fn anywhere(size: usize) -> io::Result<Reservation> {
        Reservation::map(Address::NULL, size, 0)
    }

    /// The first free range inside `window`, for memory that is named by 32-bit values.
    pub fn within(window: Range<usize>, size: usize) -> io::Result<Reservation> {
        let step = size.next_multiple_of(HUGE_PAGE).min(16 * MB);
        for start in window.clone().step_by(step).take_while(|start| start + size <= window.end) {
            match Reservation::map(Address(start), size, libc::MAP_FIXED_NOREPLACE) {
                Ok(found) if found.start.0 == start => return Ok(found),
                Err(error) if error.raw_os_error() != Some(libc::EEXIST) => return Err(error),
                _ => {}
            }
        }
        Err(io::Error::new(io::ErrorKind::OutOfMemory, "no free address range is large enough"))
    }

    fn map(at: Address, size: usize, placement: i32) -> io::Result<Reservation> {
        let size = size.max(1).next_multiple_of(PAGE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
        // SAFETY: without MAP_FIXED no existing mapping is replaced.
        let start = unsafe { libc::mmap(at.as_ptr(), size, libc::PROT_NONE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(super::Limits::current().explain_reserving(size, io::Error::last_os_error()));
        }
        Ok(Reservation { start: Address::of(start), size })
    }

    #[inline(always)]
    pub fn start(&self) -> Address {
        self.start
    }

    pub fn end(&self) -> Address {
        self.start + self.size
    }

    /// Makes the pages that overlap the range readable and writable. Those that were keep their contents.
    pub fn commit(&self, range: Range<Address>) -> io::Result<()> {
        assert!(self.start <= range.start && range.end <= self.end());
        let (start, end) = (range.start.align_down(PAGE), range.end.align_up(PAGE));
        // SAFETY: the pages are ours, and no access is taken away.
        match unsafe { libc::mprotect(start.as_ptr(), end - start, libc::PROT_READ | libc::PROT_WRITE) } {
            0 => Ok(()),
            _ => Err(super::Limits::current().explain_committing(end - start, io::Error::last_os_error())),
        }
    }

    /// Asks for huge pages. It is only a hint, so a refusal is ignored.
    pub fn prefer_huge_pages(&self, range: Range<Address>) {
        assert!(self.start <= range.start && range.end <= self.end());
        // SAFETY: the range is ours, and this advice leaves its contents alone.
        unsafe { libc::madvise(range.start.as_ptr(), range.end - range.start, libc::MADV_HUGEPAGE) };
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the range is ours, and its owner is gone.
        unsafe { libc::munmap(self.start.as_ptr(), self.size) };
    }
}

/// A reservation that is committed from its start, in steps.
pub struct Growing {
    memory: Reservation,
    committed: Address,
}

impl Growing {
    const STEP: usize = 512 * KB;

    pub fn over(memory: Reservation) -> Growing {
        Growing { committed: memory.start(), memory }
    }

    pub fn addresses(&self) -> Range<Address> {
        self.memory.start()..self.memory.end()
    }

    pub fn committed(&self) -> Range<Address> {
        self.memory.start()..self.committed
    }

    /// Commits all that lies before `end`.
    pub fn grow_to(&mut self, end: Address) -> io::Result<()> {
        if end > self.committed {
            let end = (end + Growing::STEP).align_down(PAGE).min(self.memory.end()).max(end);
            self.memory.commit(self.committed..end)?;
            self.committed = end;
        }
        Ok(())
    }
}

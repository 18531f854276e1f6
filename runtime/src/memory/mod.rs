//! Addresses and ranges of virtual memory.

#![expect(unsafe_code)]

mod limits;
mod reservation;

use std::fmt;
use std::ops::{Add, Range, Sub};

pub use limits::{Limits, out_of_native_memory, set_clean_up};
pub use reservation::{Growing, Reservation};

pub const KB: usize = 1 << 10;
pub const MB: usize = 1 << 20;
pub const GB: usize = 1 << 30;
pub const PAGE: usize = 4 * KB;
pub const HUGE_PAGE: usize = 2 * MB;
/// Where an address fits in 31 bits, and so in a header's shape word or an instruction's operand.
pub const LOW_ADDRESSES: Range<usize> = 256 * MB..2 * GB;

/// A byte address in memory that the VM manages.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
#[repr(transparent)]
pub struct Address(pub usize);

impl Address {
    pub const NULL: Address = Address(0);

    #[inline(always)]
    pub fn of<T>(pointer: *const T) -> Address {
        Address(pointer.expose_provenance())
    }

    #[inline(always)]
    pub fn as_ptr<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    #[inline(always)]
    pub fn offset(self, bytes: isize) -> Address {
        Address(self.0.wrapping_add_signed(bytes))
    }

    #[inline(always)]
    pub fn align_up(self, alignment: usize) -> Address {
        Address(self.0.next_multiple_of(alignment))
    }

    #[inline(always)]
    pub fn align_down(self, alignment: usize) -> Address {
        Address(self.0 - self.0 % alignment)
    }

    /// # Safety
    /// The address must hold an aligned `T`.
    #[inline(always)]
    pub unsafe fn read<T: Copy>(self) -> T {
        // SAFETY: the caller's promise.
        unsafe { self.as_ptr::<T>().read() }
    }

    /// # Safety
    /// The address must be writable and aligned for `T`.
    #[inline(always)]
    pub unsafe fn write<T: Copy>(self, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.as_ptr::<T>().write(value) }
    }

    /// # Safety
    /// The bytes must be writable, and in use by nobody else.
    #[inline]
    pub unsafe fn fill(self, byte: u8, count: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.as_ptr::<u8>().write_bytes(byte, count) }
    }
}

impl Add<usize> for Address {
    type Output = Address;
    #[inline(always)]
    fn add(self, bytes: usize) -> Address {
        Address(self.0 + bytes)
    }
}

impl Sub<usize> for Address {
    type Output = Address;
    #[inline(always)]
    fn sub(self, bytes: usize) -> Address {
        Address(self.0 - bytes)
    }
}

impl Sub for Address {
    type Output = usize;
    #[inline(always)]
    fn sub(self, other: Address) -> usize {
        self.0 - other.0
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// The ranges may overlap.
///
/// # Safety
/// `from` must be readable and `to` writable, for `size` bytes. No other thread may use `to`, or write `from`.
#[inline(always)]
pub unsafe fn copy(from: Address, to: Address, size: usize) {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::copy(from.as_ptr::<u8>(), to.as_ptr(), size) }
}

/// Zeroes a range and gives its whole pages back to the system.
///
/// # Safety
/// The range must be committed in a [`Reservation`], and hold nothing that is still used.
pub unsafe fn release(range: Range<Address>) {
    let pages = range.start.align_up(PAGE)..range.end.align_down(PAGE);
    // SAFETY: the caller's promise; private anonymous pages read as zero after MADV_DONTNEED.
    unsafe {
        if pages.is_empty() {
            range.start.fill(0, range.end - range.start);
            return;
        }
        range.start.fill(0, pages.start - range.start);
        pages.end.fill(0, range.end - pages.end);
        let discard = |advice| libc::madvise(pages.start.as_ptr(), pages.end - pages.start, advice) == 0;
        // The second is for a process that has called `mlockall`.
        if !discard(libc::MADV_DONTNEED) && !discard(libc::MADV_DONTNEED_LOCKED) {
            pages.start.fill(0, pages.end - pages.start);
        }
    }
}

/// Faults in the pages of a range, if the system can. Their contents stay, so others may use them meanwhile.
pub fn populate(range: Range<Address>) {
    let start = range.start.align_down(PAGE);
    // SAFETY: this advice changes no contents, wherever it is given, and a refusal is ignored.
    unsafe { libc::madvise(start.as_ptr(), range.end - start, libc::MADV_POPULATE_WRITE) };
}

/// The first byte of the range that is not zero. Pages that are not in memory are passed over, so it touches none.
///
/// # Safety
/// The range must be empty or committed in a [`Reservation`], and nobody may write to it meanwhile.
pub unsafe fn first_nonzero(range: Range<Address>) -> Option<Address> {
    static ZEROES: [u8; PAGE] = [0; PAGE];
    if range.is_empty() {
        return None;
    }
    let first = range.start.align_down(PAGE);
    // If the system does not tell, every page is read.
    let mut is_resident = vec![1u8; (range.end - first).div_ceil(PAGE)];
    // SAFETY: the vector has a byte for each page.
    unsafe { libc::mincore(first.as_ptr(), range.end - first, is_resident.as_mut_ptr()) };
    for (index, _) in is_resident.iter().enumerate().filter(|&(_, state)| state & 1 != 0) {
        let page = first + index * PAGE;
        let (start, end) = (page.max(range.start), (page + PAGE).min(range.end));
        // SAFETY: the caller's promise.
        let bytes = unsafe { std::slice::from_raw_parts(start.as_ptr::<u8>(), end - start) };
        if bytes != &ZEROES[..bytes.len()] {
            return bytes.iter().position(|&byte| byte != 0).map(|offset| start + offset);
        }
    }
    None
}

/// How full some part of the VM's memory is, in bytes.
#[derive(Clone, Copy, Default, Debug)]
pub struct Occupancy {
    pub used: usize,
    /// How much may be used before the part must be collected or must grow.
    pub capacity: usize,
    pub max: usize,
}

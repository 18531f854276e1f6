//! Huge pages for the metadata of classes, which comes from the C heap.
//!
//! glibc grows a thread's heap by one system call and one fault for each page, thousands of times while classes load.
//! Its options would mend that, but setting any one stops it from adapting to the program's large blocks. So the heap
//! is grown ahead of need by plain allocations.

#![expect(unsafe_code)]

use std::cell::RefCell;

use crate::memory::{Address, HUGE_PAGE, KB, MB};

/// Less than what glibc maps by itself.
const BLOCK: usize = 120 * KB;
/// So many blocks are about what is allocated between two looks.
const AHEAD: usize = 8;
const CLASSES_BETWEEN_LOOKS: u32 = 32;

#[derive(Default)]
struct Growth {
    classes: u32,
    huge_pages: Vec<Address>,
    /// The last block. While it is in use, the free room before it is not given back.
    fence: Vec<u8>,
}

thread_local! {
    static GROWTH: RefCell<Option<Growth>> = const { RefCell::new(None) };
}

/// For the thread that will load most classes, when it has just begun.
pub fn prefer_huge_pages() {
    GROWTH.with_borrow_mut(|growth| {
        let growth = growth.insert(Growth::default());
        growth.look_ahead();
        // The first page is in use already. Collapsing waits for the other processors, so it is done only once.
        // SAFETY: such advice changes no contents, wherever it is given, and a refusal is ignored.
        unsafe { libc::madvise(growth.huge_pages[0].as_ptr(), HUGE_PAGE, libc::MADV_COLLAPSE) };
    });
}

/// The current thread has loaded a class.
pub fn count_class() {
    let _ending = GROWTH.try_with(|growth| {
        let Some(growth) = &mut *growth.borrow_mut() else { return };
        growth.classes += 1;
        if growth.classes.is_multiple_of(CLASSES_BETWEEN_LOOKS) {
            growth.look_ahead();
        }
    });
}

/// Gives the C heap's free pages back to the system.
pub(crate) fn trim() {
    // SAFETY: it changes no memory that is in use.
    unsafe { libc::malloc_trim(0) };
}

fn block(size: usize) -> Vec<u8> {
    std::hint::black_box(Vec::with_capacity(size))
}

fn start_of(block: &[u8]) -> Address {
    Address::of(block.as_ptr())
}

impl Growth {
    /// If the next allocations would reach a new huge page, this makes free room of all of that.
    fn look_ahead(&mut self) {
        let mut blocks = Vec::with_capacity(AHEAD + HUGE_PAGE / BLOCK + 3);
        blocks.extend((0..AHEAD).map(|_| block(BLOCK)));
        let page = (start_of(&blocks[AHEAD - 1]) + BLOCK).align_down(HUGE_PAGE);
        if self.huge_pages.contains(&page) {
            return;
        }
        self.huge_pages.push(page);
        let mut fence = block(BLOCK);
        while blocks.len() < blocks.capacity() && start_of(&fence) < page + HUGE_PAGE + BLOCK {
            blocks.push(std::mem::replace(&mut fence, block(BLOCK)));
        }
        let end = start_of(&fence);
        let start = blocks.iter().map(|block| start_of(block)).filter(|&start| start < page).max();
        self.fence = fence;
        blocks.retain(|block| Some(start_of(block)) < start);
        // The others have become one free piece, from which even a large block is taken.
        if let Some(start) = start.filter(|&start| start < end && end - start < 2 * HUGE_PAGE) {
            renew(&mut block(end - start - KB), page);
        }
    }
}

/// If the block covers the page, that is mapped anew. Its small pages would keep a huge one out.
fn renew(block: &mut Vec<u8>, page: Address) {
    if start_of(block) <= page && page + HUGE_PAGE <= start_of(block) + block.capacity() {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED;
        // SAFETY: these bytes are the block's, which holds nothing, and they stay readable and writable.
        unsafe {
            let renewed =
                libc::mmap(page.as_ptr(), HUGE_PAGE, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            assert!(renewed != libc::MAP_FAILED, "a part of the C heap could not be mapped again");
            libc::madvise(renewed, HUGE_PAGE, libc::MADV_HUGEPAGE);
        }
    }
}

/// glibc reserves each part of a thread's heap at a multiple of this size.
const THREAD_HEAP: usize = 64 * MB;

/// For a tool, whose process has no code but Bromo's: the heaps of new threads are writable all at once.
pub fn take_over() {
    // SAFETY: `mallopt` has no precondition.
    unsafe { libc::mallopt(libc::M_TOP_PAD, THREAD_HEAP as libc::c_int) };
}

/// For a thread that has begun after [`take_over`].
pub fn prefer_huge_pages_throughout() {
    let heap = start_of(&block(BLOCK)).align_down(THREAD_HEAP).as_ptr();
    // SAFETY: such advice changes no contents, wherever it is given, and a refusal is ignored.
    unsafe {
        libc::madvise(heap, THREAD_HEAP, libc::MADV_HUGEPAGE);
        libc::madvise(heap, HUGE_PAGE, libc::MADV_COLLAPSE);
    }
}

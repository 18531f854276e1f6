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
const AHEAD: usize = 4;
const CLASSES_BETWEEN_LOOKS: u32 = 64;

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
    GROWTH.with_borrow_mut(|growth| growth.insert(Growth::default()).look_ahead());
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

impl Growth {
    fn look_ahead(&mut self) {
        let block = || std::hint::black_box(Vec::<u8>::with_capacity(BLOCK));
        let page_of = |block: &Vec<u8>| (Address::of(block.as_ptr()) + BLOCK).align_down(HUGE_PAGE);
        let mut blocks = Vec::with_capacity(AHEAD + HUGE_PAGE / BLOCK + 1);
        blocks.extend((0..AHEAD).map(|_| block()));
        let page = page_of(&blocks[AHEAD - 1]);
        if self.huge_pages.contains(&page) {
            return;
        }
        while blocks.len() < blocks.capacity() && blocks.last().map(page_of) == Some(page) {
            blocks.push(block());
        }
        self.fence = blocks.pop().unwrap_or_default();
        self.huge_pages.push(page);
        // SAFETY: such advice changes no contents, wherever it is given, and a refusal is ignored.
        unsafe { libc::madvise(page.as_ptr(), HUGE_PAGE, libc::MADV_COLLAPSE) };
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
    let block = std::hint::black_box(Vec::<u8>::with_capacity(BLOCK));
    let heap = Address::of(block.as_ptr()).align_down(THREAD_HEAP).as_ptr();
    // SAFETY: such advice changes no contents, wherever it is given, and a refusal is ignored.
    unsafe {
        libc::madvise(heap, THREAD_HEAP, libc::MADV_HUGEPAGE);
        libc::madvise(heap, HUGE_PAGE, libc::MADV_COLLAPSE);
    }
}

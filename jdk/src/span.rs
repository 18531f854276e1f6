//! Elements that a library intrinsic works on.
//!
//! Java threads may write them meanwhile, and two spans may be the same elements. So there is no slice of them: they
//! are copied in and out, through [`bromo_runtime::shared`]. Two reads of an element may differ.

#![expect(unsafe_code)]

use std::marker::PhantomData;

use bromo_runtime::memory::Address;
use bromo_runtime::shared::Portable;

/// Some elements of an array or of a direct buffer.
#[derive(Clone, Copy)]
pub struct Span<'a, T> {
    start: Address,
    len: usize,
    elements: PhantomData<&'a [T]>,
}

impl<'a, T> Span<'a, T> {
    /// # Safety
    /// The elements must stay mapped, and be writable if they are to be set. Searching and hashing also read the
    /// 16 bytes before the end of any part. In an array, at least the header lies there.
    #[inline(always)]
    pub unsafe fn at(start: Address, len: usize) -> Span<'a, T> {
        Span { start, len, elements: PhantomData }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.len * size_of::<T>()
    }

    #[inline(always)]
    pub fn start(&self) -> Address {
        self.start
    }

    #[inline(always)]
    pub fn end(&self) -> Address {
        self.start + self.size()
    }

    /// Both numbers come from `int`s, so their sum does not overflow.
    #[inline(always)]
    pub fn part(&self, start: usize, len: usize) -> Option<Span<'a, T>> {
        (start + len <= self.len).then_some(Span { start: self.start + start * size_of::<T>(), len, ..*self })
    }

    #[inline(always)]
    pub fn split_at(&self, index: usize) -> (Span<'a, T>, Span<'a, T>) {
        assert!(index <= self.len);
        let rest = Span { start: self.start + index * size_of::<T>(), len: self.len - index, ..*self };
        (Span { len: index, ..*self }, rest)
    }

    #[inline(always)]
    pub fn overlaps<U>(&self, other: Span<U>) -> bool {
        self.start < other.end() && other.start < self.end()
    }
}

impl<'a, T: Portable> Span<'a, T> {
    /// The same bytes as elements of another size, less what is left over.
    #[inline(always)]
    pub fn cast<U>(self) -> Span<'a, U> {
        Span { start: self.start, len: self.size() / size_of::<U>(), elements: PhantomData }
    }

    /// As many larger elements as fit, and what is left after them.
    #[inline(always)]
    pub fn chunks<U>(self) -> (Span<'a, U>, Span<'a, T>) {
        let (whole, rest) = self.split_at(self.len - self.len % (size_of::<U>() / size_of::<T>()));
        (whole.cast(), rest)
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> T {
        assert!(index < self.len);
        // SAFETY: the element is in the span.
        unsafe { T::load(self.start, index * size_of::<T>()) }
    }

    #[inline(always)]
    pub fn set(&self, index: usize, value: T) {
        assert!(index < self.len);
        // SAFETY: the element is in the span, and nothing makes a Rust reference to it.
        unsafe { value.store(self.start, index * size_of::<T>()) }
    }

    #[inline(always)]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator {
        // SAFETY: the element is in the span.
        (0..self.len).map(move |index| unsafe { T::load(self.start, index * size_of::<T>()) })
    }

    /// All the bytes as a span of one element, if they have its size.
    #[inline(always)]
    pub fn whole<U>(self) -> Option<Span<'a, U>> {
        (self.size() == size_of::<U>()).then_some(Span { start: self.start, len: 1, elements: PhantomData })
    }
}

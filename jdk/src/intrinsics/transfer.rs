//! Writing spans: filling and copying.

use bromo_runtime::object::Primitive;
use bromo_runtime::shared;

use crate::span::Span;

#[inline(always)]
pub fn fill<T: Primitive>(span: Span<T>, value: T) {
    // SAFETY: eight elements have at least the size of the word, and the span is writable and aligned.
    unsafe { shared::fill(span.start(), span.size(), std::mem::transmute_copy(&[value; 8])) }
}

/// Declines spans that differ in length.
#[inline(always)]
pub fn copy<T: Primitive>(from: Span<T>, to: Span<T>) -> Option<()> {
    if from.len() != to.len() {
        return None;
    }
    // SAFETY: both spans have that many bytes.
    unsafe { shared::copy(from.start(), to.start(), to.size()) };
    Some(())
}

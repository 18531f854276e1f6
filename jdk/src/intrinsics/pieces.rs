//! Long spans are worked on in [pieces](bromo_runtime::pieces), and collections get in between those.
//!
//! Only what is passed to a function here follows its object. Every other [`Object`], array and span is stale after
//! the first piece. So the work captures none, and is the last thing that an intrinsic does with the heap.
//! Any other reason to decline is found before it, or in its first piece.

use std::hint::cold_path;
use std::ops::{ControlFlow, Range};

use bromo_runtime::Thread;
use bromo_runtime::object::RawRef;
use bromo_runtime::pieces::{self, REFERENCES};
pub use bromo_runtime::pieces::{BYTES, Direction};
use bromo_runtime::shared::Portable;

use super::heap::Object;
use crate::span::Span;

/// What can be kept across a safepoint.
pub trait Movable: Copy {
    /// Runs `stop`, which may collect, and gives the same thing in its new place.
    fn across(self, t: &Thread, stop: &mut dyn FnMut()) -> Self;
}

/// Comes between two pieces. It shows a frame only if there is something to stop for.
#[inline]
pub fn poll<M: Movable>(t: &Thread, held: M) -> M {
    if !pieces::is_poll_due(t) {
        return held;
    }
    // SAFETY: this module's clients are library intrinsics, and use nothing afterwards but what they hold here.
    held.across(t, &mut || unsafe { t.with_intrinsic_frame(|| pieces::poll(t)) })
}

impl Movable for Object<'_> {
    fn across(self, t: &Thread, stop: &mut dyn FnMut()) -> Self {
        // SAFETY: the reference is current, and so is a handle's.
        let moved = t.scope(|t| unsafe {
            let handle = t.handle_unchecked(self.raw())?;
            stop();
            Object::new(handle.raw_unchecked())
        });
        moved.expect("an object is not null")
    }
}

impl<M: Movable> Movable for Option<M> {
    fn across(self, t: &Thread, stop: &mut dyn FnMut()) -> Self {
        let Some(held) = self else {
            stop();
            return None;
        };
        Some(held.across(t, stop))
    }
}

impl<A: Movable, B: Movable> Movable for (A, B) {
    fn across(self, t: &Thread, stop: &mut dyn FnMut()) -> Self {
        let (first, mut second) = self;
        let first = first.across(t, &mut || second = second.across(t, stop));
        (first, second)
    }
}

/// A span that knows its array, unless it lies outside the heap.
#[derive(Clone, Copy)]
pub struct Run<'a, T> {
    array: Option<Object<'a>>,
    pub span: Span<'a, T>,
}

impl<'a, T> Run<'a, T> {
    /// # Safety
    /// The span must lie in the array, or else outside the heap.
    #[inline(always)]
    pub unsafe fn new(array: Option<Object<'a>>, span: Span<'a, T>) -> Run<'a, T> {
        Run { array, span }
    }

    #[inline(always)]
    pub fn part(&self, start: usize, len: usize) -> Option<Run<'a, T>> {
        Some(Run { array: self.array, span: self.span.part(start, len)? })
    }

    #[inline(always)]
    pub fn range(&self, start: usize, end: usize) -> Option<Run<'a, T>> {
        self.part(start, end.checked_sub(start)?)
    }
}

impl<'a, T: Portable> Run<'a, T> {
    #[inline(always)]
    pub fn cast<U>(self) -> Run<'a, U> {
        Run { array: self.array, span: self.span.cast() }
    }
}

impl<T: Copy> Movable for Run<'_, T> {
    fn across(self, t: &Thread, stop: &mut dyn FnMut()) -> Self {
        let base = |array: Option<Object>| array.map_or(RawRef::NULL, Object::raw).address();
        let (offset, array) = (self.span.start() - base(self.array), self.array.across(t, stop));
        // SAFETY: these are the same elements.
        Run { array, span: unsafe { Span::at(base(array) + offset, self.span.len()) } }
    }
}

/// What is cut into pieces.
pub trait Whole: Movable {
    type Piece;
    /// The most elements in a piece.
    const STEP: usize;

    fn count(self) -> usize;

    /// # Safety
    /// The range must end within the count.
    unsafe fn piece(self, range: Range<usize>) -> Self::Piece;
}

impl<'a, T: Copy> Whole for Run<'a, T> {
    type Piece = Span<'a, T>;
    const STEP: usize = BYTES / size_of::<T>();

    #[inline(always)]
    fn count(self) -> usize {
        self.span.len()
    }

    #[inline(always)]
    unsafe fn piece(self, range: Range<usize>) -> Span<'a, T> {
        // SAFETY: the caller's promise.
        unsafe { Span::at(self.span.start() + range.start * size_of::<T>(), range.end - range.start) }
    }
}

/// Every piece gets the whole object.
impl Whole for Option<Object<'_>> {
    type Piece = Self;
    const STEP: usize = usize::MAX;

    #[inline(always)]
    fn count(self) -> usize {
        usize::MAX
    }

    #[inline(always)]
    unsafe fn piece(self, _: Range<usize>) -> Self {
        self
    }
}

/// The two go in step, as far as the shorter one reaches.
impl<A: Whole, B: Whole> Whole for (A, B) {
    type Piece = (A::Piece, B::Piece);
    const STEP: usize = if A::STEP < B::STEP { A::STEP } else { B::STEP };

    #[inline(always)]
    fn count(self) -> usize {
        self.0.count().min(self.1.count())
    }

    #[inline(always)]
    unsafe fn piece(self, range: Range<usize>) -> Self::Piece {
        // SAFETY: the caller's promise, and neither is shorter than the pair.
        unsafe { (self.0.piece(range.clone()), self.1.piece(range)) }
    }
}

/// Elements that are stored through the barrier, in shorter pieces.
#[derive(Clone, Copy)]
pub struct Slots<'a>(pub Run<'a, RawRef>);

impl Movable for Slots<'_> {
    fn across(self, t: &Thread, stop: &mut dyn FnMut()) -> Self {
        Slots(self.0.across(t, stop))
    }
}

impl<'a> Whole for Slots<'a> {
    type Piece = Span<'a, RawRef>;
    const STEP: usize = REFERENCES;

    #[inline(always)]
    fn count(self) -> usize {
        self.0.count()
    }

    #[inline(always)]
    unsafe fn piece(self, range: Range<usize>) -> Self::Piece {
        // SAFETY: the caller's promise.
        unsafe { self.0.piece(range) }
    }
}

/// Gives `work` the state so far, each piece and the index of its first element. An empty whole is one piece.
#[inline(always)]
fn walk<W: Whole, S, B>(
    t: &Thread,
    whole: W,
    direction: Direction,
    state: S,
    work: impl Fn(S, W::Piece, usize) -> ControlFlow<B, S>,
) -> ControlFlow<B, S> {
    if whole.count() <= W::STEP {
        // SAFETY: the range is the whole.
        return work(state, unsafe { whole.piece(0..whole.count()) }, 0);
    }
    cold_path();
    walk_long(t, whole, direction, state, work)
}

#[inline(never)]
fn walk_long<W: Whole, S, B>(
    t: &Thread,
    mut whole: W,
    direction: Direction,
    mut state: S,
    work: impl Fn(S, W::Piece, usize) -> ControlFlow<B, S>,
) -> ControlFlow<B, S> {
    for range in pieces::cut(whole.count(), W::STEP, direction) {
        // SAFETY: the range is a part of the whole.
        state = work(state, unsafe { whole.piece(range.clone()) }, range.start)?;
        whole = poll(t, whole);
    }
    ControlFlow::Continue(state)
}

/// Carries a state through the pieces. It ends at the first `None`.
#[inline(always)]
pub fn fold<W: Whole, S>(
    t: &Thread,
    whole: W,
    direction: Direction,
    state: S,
    work: impl Fn(S, W::Piece) -> Option<S>,
) -> Option<S> {
    walk(
        t,
        whole,
        direction,
        state,
        #[inline(always)]
        move |state, piece, _| work(state, piece).map_or(ControlFlow::Break(()), ControlFlow::Continue),
    )
    .continue_value()
}

/// As [`fold`], forward and with no state.
#[inline(always)]
pub fn each<W: Whole>(t: &Thread, whole: W, work: impl Fn(W::Piece) -> Option<()>) -> Option<()> {
    fold(
        t,
        whole,
        Direction::Forward,
        (),
        #[inline(always)]
        move |(), piece| work(piece),
    )
}

/// The first answer of `search`, which gets each piece and the index of its first element.
#[inline(always)]
pub fn find<W: Whole, R>(t: &Thread, whole: W, search: impl Fn(W::Piece, usize) -> Option<R>) -> Option<R> {
    walk(
        t,
        whole,
        Direction::Forward,
        (),
        #[inline(always)]
        move |(), piece, at| search(piece, at).map_or(ControlFlow::Continue(()), ControlFlow::Break),
    )
    .break_value()
}

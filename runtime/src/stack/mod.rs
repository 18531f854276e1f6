//! The Java stack, which holds the frames of every tier.

#![expect(unsafe_code)]

mod call;
mod contents;
mod continuation;
mod float_mode;
mod frame;
mod frozen;
pub mod transfer;
mod unwind;
mod walk;

pub use call::{Args, Value};
pub use contents::{Content, Contents};
pub(crate) use continuation::Mount;
pub use continuation::{Continuation, Pause, Pinned, Task};
pub use frame::{Anchor, FramePointer, Slot};
pub use frozen::{Frozen, Inspection};
pub use walk::{Frame, FrameMap, Frames, Location, Position};

/// The bytes that one frame may grow to with no check of the stack's limit, when it changes its tier.
pub const OVERHANG: usize = 16 * crate::memory::KB;

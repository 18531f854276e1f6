//! The Java stack, which holds the frames of every tier.

#![expect(unsafe_code)]

mod contents;
pub mod continuation;
pub mod float_mode;
mod frame;
mod frozen;
mod references;
pub mod sample;
pub mod transfer;
pub(crate) mod unwind;
pub mod upcall;
mod value;
mod walk;

pub use contents::{Content, Contents};
pub(crate) use continuation::Mount;
pub use continuation::{Continuation, Pause, Pinned, Task};
pub use frame::{Anchor, FramePointer, Slot};
pub use frozen::{Frozen, Inspection};
pub use unwind::{Place, unwind};
pub use value::{Args, Value};
pub use walk::{Frame, FrameMap, Frames, Location, Position, frames_at_fault};

/// The bytes that one frame may grow to with no check of the stack's limit, when it changes its tier.
pub const OVERHANG: usize = 16 * crate::memory::KB;

//! The Java stack, which holds the frames of every tier.

mod call;
mod frame;
pub mod transfer;
mod unwind;
mod walk;

pub use call::{Args, Value};
pub use frame::{Anchor, FramePointer, Slot};
pub use walk::{Frame, FrameMap, Frames, Location, Position};

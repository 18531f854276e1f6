//! What can be read off a graph without changing it.

mod induction;
mod liveness;
mod loops;
mod phis;

pub use induction::{Induction, step_of};
pub use liveness::Liveness;
pub use loops::{Loop, Loops};
pub use phis::redundant_phis;

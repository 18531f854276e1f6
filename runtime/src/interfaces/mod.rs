//! The traits through which the layers above take part: the engines and the class library.

mod code;
pub mod decisions;
mod engine;
mod library;
mod members;

pub use code::{CodeListener, CompiledMethod, Stub, create_perf_map, perf_map_path};
pub use engine::{CodeMap, Compiler, Deoptimizer, Executor, Invalidation, Obstacle, SlotValue};
pub use library::{ClassLoading, CollectorListener, Hints, Library, Linkage, MonitorListener, Throwables};
pub use members::{CallForm, HandleLayout, Inlining, LinkedCall, MethodTraits, Native, Trust};

//! Classes, methods and fields as they are at run time, around those of the linker.

mod arena;
mod class;
mod field;
mod initialize;
mod loading;
mod method;
mod pool;
mod registry;

pub(crate) use arena::Arenas;
pub use arena::Link;
pub use class::{Class, ClassRef};
pub use field::FieldRef;
pub use loading::{LinkEnv, LinkFailure, OnDuplicate};
pub use method::{Dispatch, Method, MethodRef};
pub use pool::ResolvedMethod;
pub(crate) use pool::{Constant, SiteLink};
pub(crate) use registry::Classes;
pub use registry::{Loader, LoaderRef};

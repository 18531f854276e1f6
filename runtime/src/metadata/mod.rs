//! Classes, methods and fields as they are at run time, around those of the linker.

mod arena;
mod class;
mod dispatch;
mod entry;
mod field;
mod initialize;
mod journal;
mod liveness;
pub mod loading;
mod metaspace;
mod method;
mod owner;
mod pool;
mod redefine;
mod registry;
mod soft_clock;
mod totals;
mod unloading;

pub use arena::Link;
pub use class::{Class, ClassRef};
pub use dispatch::Dispatch;
pub use entry::Entry;
pub use field::FieldRef;
pub use journal::Chore;
pub use loading::{LinkEnv, LinkFailure, OnDuplicate};
pub use method::{Method, MethodId, MethodRef};
pub use owner::{Lifetime, Owned, Owner};
pub use pool::ResolvedMethod;
pub(crate) use pool::{Constant, SiteLink};
pub use redefine::{RedefineError, redefine_classes};
pub(crate) use registry::Classes;
pub use registry::{Loader, LoaderLifetime, LoaderRef, new_loader};
pub use totals::ClassTotals;
pub(crate) use unloading::{finish_unloading, unload_some};

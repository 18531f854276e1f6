//! The mutable state behind the natives.

use super::invoke::polymorphic::PolymorphicMethods;
use super::lang::activity::Activities;
use super::lang::boot_loader::BootLoader;
use super::lang::lifecycle::Threads;
use super::lang::loader::Loaders;
use super::lang::module::ModuleObjects;
use super::lang::properties::AgentProperties;
use super::lang::reference::PendingSignal;
use super::lang::shutdown::BeforeExit;
use super::lang::thread_events::Watch;
use super::lang::throwable::PreallocatedErrors;
use super::lang::transform::Transformer;
use super::linkage::LinkErrors;
use super::reflect::redefined::AddedConstants;
use super::unsafe_api::blocks::Blocks;

/// The fields of each part are private to its module, which alone reads and writes them.
pub(super) struct State {
    pub boot_loader: BootLoader,
    pub loaders: Loaders,
    pub transformer: Transformer,
    pub before_exit: BeforeExit,
    pub modules: ModuleObjects,
    pub threads: Threads,
    pub thread_watch: Watch,
    pub activities: Activities,
    pub references: PendingSignal,
    pub preallocated_errors: PreallocatedErrors,
    pub link_errors: LinkErrors,
    pub properties: AgentProperties,
    pub polymorphic: PolymorphicMethods,
    pub added_constants: AddedConstants,
    pub blocks: Blocks,
}

/// A process has one VM, and C code enters it with no pointer to this.
pub(super) static STATE: State = State {
    boot_loader: BootLoader::new(),
    loaders: Loaders::new(),
    transformer: Transformer::new(),
    before_exit: BeforeExit::new(),
    modules: ModuleObjects::new(),
    threads: Threads::new(),
    thread_watch: Watch::new(),
    activities: Activities::new(),
    references: PendingSignal::new(),
    preallocated_errors: PreallocatedErrors::new(),
    link_errors: LinkErrors::new(),
    properties: AgentProperties::new(),
    polymorphic: PolymorphicMethods::new(),
    added_constants: AddedConstants::new(),
    blocks: Blocks::new(),
};

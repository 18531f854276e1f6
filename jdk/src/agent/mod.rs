//! Java agents, which the JDK's `libinstrument` runs over the part of JVMTI that it needs.

pub mod attach;
mod jvmti;
mod library;
mod prefix;
mod properties;
mod redefine;
mod transform;

use std::sync::OnceLock;

use bromo_runtime::Thread;
pub(crate) use jvmti::new_environment;
pub(crate) use prefix::{wrapped_native, wrapper_of};
pub(crate) use properties::{NATIVES, changed_properties};
pub(crate) use transform::on_load as transform_class;

use self::library::{Entry, INSTRUMENT};
use crate::library::jdk;

/// Set when the class library is up, and JVMTI's live phase begins.
static LIVE: OnceLock<()> = OnceLock::new();

fn is_live() -> bool {
    LIVE.get().is_some()
}

/// Lets the agents of the command line prepare, before any class is loaded. It fails with the cause reported.
pub fn load(t: &Thread) -> bool {
    jdk().settings.java_agents.iter().all(|agent| {
        let failure = match library::enter(t, &library::path_of(INSTRUMENT), Entry::OnLoad, agent.as_bytes())
        {
            Ok(0) => return true,
            Ok(_) => format!("the agent {agent} cannot be loaded"),
            Err(reason) => reason,
        };
        bromo_runtime::complain!("Error occurred during initialization of VM\n{failure}");
        false
    })
}

/// Runs each agent's `premain`. If one fails, `libinstrument` ends the process.
pub fn start(t: &Thread) {
    LIVE.get_or_init(|| ());
    jvmti::post_vm_init(t);
}

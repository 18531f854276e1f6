//! The agents of the command line, and the phase that all agents are in.

use std::sync::OnceLock;

use bromo_runtime::Thread;

use super::events;
use super::library::{self, Entry, INSTRUMENT};
use super::state::STATE;
use crate::config::config;

/// Which phase of JVMTI the VM is in.
pub(crate) struct Phase {
    /// Set when the class library is up, and JVMTI's live phase begins.
    live: OnceLock<()>,
}

impl Phase {
    pub const fn new() -> Phase {
        Phase { live: OnceLock::new() }
    }
}

pub(super) fn is_live() -> bool {
    STATE.phase.live.get().is_some()
}

/// Lets the agents of the command line prepare, before any class is loaded. It fails with the cause reported.
pub fn load(t: &Thread) -> bool {
    config().settings.java_agents.iter().all(|agent| {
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
    STATE.phase.live.get_or_init(|| ());
    events::post_vm_init(t);
}

pub fn await_live_phase() {
    STATE.phase.live.wait();
}

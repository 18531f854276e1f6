//! The mutable state of management.

use super::attach::Listener;
use super::attributes::Switches;
use super::commands::AgentTurn;
use super::memory::MemoryBeans;
use super::notifier::Notifier;
use super::options::OptionStrings;

/// The fields of each part are private to its module, which alone reads and writes them.
pub(super) struct State {
    pub switches: Switches,
    pub memory: MemoryBeans,
    pub notifier: Notifier,
    pub option_strings: OptionStrings,
    pub listener: Listener,
    pub agent_turn: AgentTurn,
}

/// A process has one VM, and C code enters it with no pointer to this.
pub(super) static STATE: State = State {
    switches: Switches::new(),
    memory: MemoryBeans::new(),
    notifier: Notifier::new(),
    option_strings: OptionStrings::new(),
    listener: Listener::new(),
    agent_turn: AgentTurn::new(),
};

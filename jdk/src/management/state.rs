//! The mutable state of management.

use super::attributes::Switches;
use super::commands::AgentTurn;
use super::counters::Published;
use super::memory::MemoryBeans;
use super::native_memory::Baseline;
use super::notifier::Notifier;
use super::options::OptionStrings;

/// The fields of each part are private to its module, which alone reads and writes them.
pub(super) struct State {
    pub switches: Switches,
    pub counters: Published,
    pub memory: MemoryBeans,
    pub baseline: Baseline,
    pub notifier: Notifier,
    pub option_strings: OptionStrings,
    pub agent_turn: AgentTurn,
}

/// A process has one VM, and C code enters it with no pointer to this.
pub(super) static STATE: State = State {
    switches: Switches::new(),
    counters: Published::new(),
    memory: MemoryBeans::new(),
    baseline: Baseline::new(),
    notifier: Notifier::new(),
    option_strings: OptionStrings::new(),
    agent_turn: AgentTurn::new(),
};

//! The JDK's own management agent, which opens the JMX port that the command line asks for.

use bromo_runtime::Thread;

use crate::known::known;
use crate::lang::throwable;
use crate::library::jdk;

known! {
    agent = "jdk/internal/agent/Agent" {
        methods {
            START_AGENT = "startAgent" "()V",
        }
    }
}

/// As on HotSpot, any property with this prefix starts the agent, which then decides what to open.
const PREFIX: &str = "com.sun.management";

const ADD_MODULES: &str = "jdk.module.addmods.";

fn is_wanted(properties: &[(String, String)]) -> bool {
    properties.iter().any(|(name, _)| name.starts_with(PREFIX))
}

/// The property that stands for one more `--add-modules`, if these ask for the agent.
pub(super) fn module_property(properties: &[(String, String)]) -> Option<(String, String)> {
    is_wanted(properties).then(|| {
        let next = properties.iter().filter(|(name, _)| name.starts_with(ADD_MODULES)).count();
        (format!("{ADD_MODULES}{next}"), "jdk.management.agent".into())
    })
}

/// Starts the agent, if it is wanted. It fails with the cause reported.
pub(super) fn start(t: &Thread) -> bool {
    if !is_wanted(&jdk().settings.properties) || agent::START_AGENT.call(t, &[]).is_ok() {
        return true;
    }
    // The agent has printed the details of the faults that it expects.
    let exception = t.take_exception().expect("a failure leaves an exception");
    bromo_runtime::complain!(
        "bromo: the management agent cannot start: {}",
        throwable::describe(t, exception)
    );
    false
}

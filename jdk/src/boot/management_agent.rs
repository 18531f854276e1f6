//! The JDK's own management agent, which opens the JMX port that the command line asks for.

use bromo_runtime::Thread;

use crate::bind::known::known;
use crate::config::config;
use crate::natives::lang::{properties, throwable};

known! {
    agent = "jdk/internal/agent/Agent" {
        methods {
            START_AGENT = "startAgent" "()V",
        }
    }
}

/// Starts the agent, if it is wanted. It fails with the cause reported.
pub(super) fn start(t: &Thread) -> bool {
    if !properties::want_management_agent(&config().settings.properties)
        || agent::START_AGENT.call(t, &[]).is_ok()
    {
        return true;
    }
    // The agent has printed the details of the exceptions that it expects.
    let exception = t.take_exception().expect("a failure leaves an exception");
    bromo_runtime::complain!(
        "bromo: the management agent cannot start: {}",
        throwable::describe(t, exception)
    );
    false
}

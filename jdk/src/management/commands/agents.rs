//! `JVMTI.*` and `ManagementAgent.*`: starting agents in a running VM.

use std::iter::successors;

use bromo_runtime::{JResult, Obj, Thread, Value};
use parking_lot::ReentrantMutex;

use super::{Arguments, Command, Failure, Kind, Outcome, Parameter, Permission};
use crate::bind::known::{Method, known, modules, throwable};
use crate::bind::text;
use crate::config::{AgentLibrary, LateAgents, config};
use crate::jvmti::agents;
use crate::management::state::STATE;
use crate::natives::lang::throwable::describe;

known! {
    agent = "jdk/internal/agent/Agent" {
        methods {
            START_REMOTE = "startRemoteManagementAgent" "(Ljava/lang/String;)V",
            START_LOCAL = "startLocalManagementAgent" "()V",
            STOP_REMOTE = "stopRemoteManagementAgent" "()V",
            STATUS = "getManagementAgentStatus" "()Ljava/lang/String;",
            GET_TEXT = "getText" "(Ljava/lang/String;)Ljava/lang/String;",
        }
    }
    configuration_error = "jdk/internal/agent/AgentConfigurationError" {
        fields {
            KEY: Ref = "error",
            DETAILS: Ref = "params",
        }
    }
}

pub(super) const COMMANDS: &[Command] = &[
    Command::new("JVMTI.agent_load", "Loads a native agent, or a Java agent from a jar.", "Low", agent_load)
        .with(&[
            Parameter::argument("library path", Kind::Text, "The library or the jar.").required(),
            Parameter::argument("agent option", Kind::Text, "What the agent is given.").default(""),
        ])
        .needs(Permission::Control),
    Command::new(
        "JVMTI.data_dump",
        "Posts DataDumpRequest to the agents.",
        "High: as the agents make it",
        data_dump,
    ),
    Command::new("ManagementAgent.start", "Opens a port for JMX clients.", "Low", start)
        .with(SETTINGS)
        .for_attach_only(),
    Command::new(
        "ManagementAgent.start_local",
        "Lets JMX clients on this machine connect.",
        "Low",
        |t, _| call_agent(t, &agent::START_LOCAL, &[]),
    )
    .for_attach_only(),
    Command::new("ManagementAgent.status", "Prints the JMX connectors and their settings.", "Low", |t, _| {
        call_agent(t, &agent::STATUS, &[])
    })
    .for_attach_only(),
    Command::new("ManagementAgent.stop", "Closes the port for JMX clients.", "Low", |t, _| {
        call_agent(t, &agent::STOP_REMOTE, &[])
    })
    .for_attach_only(),
];

/// Each is a property of the JDK's agent, without its prefix. The agent has the defaults, and checks the values.
const SETTINGS: &[Parameter] = &[
    Parameter::option("config.file", Kind::Text, "A file of these settings."),
    Parameter::option("jmxremote.host", Kind::Text, "The address to listen on."),
    Parameter::option("jmxremote.port", Kind::Text, "The port of the RMI registry."),
    Parameter::option("jmxremote.rmi.port", Kind::Text, "The port of the RMI server."),
    Parameter::option("jmxremote.ssl", Kind::Text, "Whether the server uses TLS."),
    Parameter::option("jmxremote.registry.ssl", Kind::Text, "Whether the registry uses TLS."),
    Parameter::option("jmxremote.authenticate", Kind::Text, "Whether clients need a password."),
    Parameter::option("jmxremote.password.file", Kind::Text, "The file of passwords."),
    Parameter::option("jmxremote.access.file", Kind::Text, "The file of each role's rights."),
    Parameter::option("jmxremote.login.config", Kind::Text, "The JAAS entry that checks logins."),
    Parameter::option("jmxremote.ssl.enabled.cipher.suites", Kind::Text, "The cipher suite for TLS."),
    Parameter::option("jmxremote.ssl.enabled.protocols", Kind::Text, "The version of TLS."),
    Parameter::option("jmxremote.ssl.need.client.auth", Kind::Text, "Whether clients need a certificate."),
    Parameter::option("jmxremote.ssl.config.file", Kind::Text, "A file that names the key stores."),
    Parameter::option("jmxremote.autodiscovery", Kind::Text, "Whether to announce the port by multicast."),
    Parameter::option("jdp.port", Kind::Text, "The port of the announcements."),
    Parameter::option("jdp.address", Kind::Text, "Their multicast address."),
    Parameter::option("jdp.source_addr", Kind::Text, "The address that sends them."),
    Parameter::option("jdp.ttl", Kind::Text, "How many hops they make."),
    Parameter::option("jdp.pause", Kind::Text, "The seconds between them."),
    Parameter::option("jdp.name", Kind::Text, "The name that they give this VM."),
];

/// Agents are written for a VM that loads one at a time.
pub(crate) struct AgentTurn(ReentrantMutex<()>);

impl AgentTurn {
    pub const fn new() -> AgentTurn {
        AgentTurn(ReentrantMutex::new(()))
    }
}

fn load_module(t: &Thread, name: &str) -> JResult<()> {
    modules::LOAD.call(t, &[text::new_string(t, name)?.into()]).map(drop)
}

/// The Attach API parses the line that this prints.
pub fn load_agent(t: &Thread, library: &[u8], is_path: bool, options: &[u8]) -> Outcome {
    if config().settings.late_agents == LateAgents::Refuse {
        return Err("agents cannot be loaded with -XX:-EnableDynamicAgentLoading".into());
    }
    let _turn = t.suspendable(|| STATE.agent_turn.0.lock());
    if library == AgentLibrary::INSTRUMENT.as_bytes() {
        load_module(t, "java.instrument")?;
    }
    Ok(format!("return code: {}\n", agents::attach(t, library, is_path, options)?))
}

fn agent_load(t: &Thread, arguments: &Arguments) -> Outcome {
    let (path, options) = (arguments.value("library path"), arguments.value("agent option"));
    if !path.ends_with(".jar") {
        return load_agent(t, path.as_bytes(), true, options.as_bytes());
    }
    let options = if options.is_empty() { path.into() } else { format!("{path}={options}") };
    load_agent(t, AgentLibrary::INSTRUMENT.as_bytes(), false, options.as_bytes())
}

fn data_dump(t: &Thread, _: &Arguments) -> Outcome {
    agents::request_data_dump(t);
    Ok(String::new())
}

fn start(t: &Thread, arguments: &Arguments) -> Outcome {
    let mut properties = Vec::new();
    for name in SETTINGS.iter().map(|setting| setting.name).filter(|name| arguments.is_given(name)) {
        let value = arguments.value(name);
        if value.contains(',') {
            return Err(format!("the JDK's agent takes no comma in {name}; put it in a config.file").into());
        }
        properties.push(format!("com.sun.management.{name}={value}"));
    }
    call_agent(t, &agent::START_REMOTE, &[text::new_string(t, &properties.join(","))?.into()])
}

fn call_agent(t: &Thread, method: &Method, args: &[Value]) -> Outcome {
    load_module(t, "jdk.management.agent")?;
    match method.call(t, args) {
        Ok(Value::Ref(Some(status))) => Ok(text::to_string(t, status)),
        Ok(_) => Ok(String::new()),
        Err(_) => Err(explain(t, t.take_exception().expect("a failure leaves an exception"))?),
    }
}

/// The agent's own errors have no message. It prints their cause on the VM's standard error, which the tool does not see.
fn explain(t: &Thread, exception: Obj) -> JResult<Failure> {
    const MOST_CAUSES: usize = 8;
    let cause = |&outer: &Obj| throwable::CAUSE.get(t, outer).filter(|&cause| cause != outer);
    let chain: Vec<_> = successors(Some(t.local(exception)), cause).take(MOST_CAUSES).collect();
    let Some(&error) = chain.iter().find(|link| configuration_error::CLASS.is(link.class())) else {
        return Ok(describe(t, exception).into());
    };
    let mut parts = vec![agent::GET_TEXT.call(t, &[configuration_error::KEY.get(t, error).into()])?.obj()];
    if let Some(details) = configuration_error::DETAILS.get(t, error) {
        parts.extend((0..details.length()).map(|index| details.ref_element(t, index)));
    }
    let mut parts: Vec<_> = parts.into_iter().flatten().map(|part| text::to_string(t, part)).collect();
    parts.extend(chain.last().filter(|&&root| root != error).map(|&root| describe(t, root)));
    Ok(parts.join(": ").into())
}

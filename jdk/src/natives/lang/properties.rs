//! The system properties that come from the VM. The class library adds those of the platform.

use std::env;

use bromo_runtime::{JResult, Thread};
use parking_lot::Mutex;

use crate::arch::platform::LIBRARY_PATH;
use crate::bind::known::system;
use crate::bind::text;
use crate::config::{Home, VM_NAME, config};
use crate::natives::state::STATE;

/// As on HotSpot, any property with this prefix starts the management agent, which then decides what to open.
const MANAGEMENT_PREFIX: &str = "com.sun.management";

const ADD_MODULES: &str = "jdk.module.addmods.";

/// Of two with the same name, the later counts.
pub fn all() -> Vec<(String, String)> {
    let config = config();
    let inherited = env::var("LD_LIBRARY_PATH").map(|path| path + ":").unwrap_or_default();
    let own = [
        ("java.home", &*config.home.path().to_string_lossy()),
        ("java.class.path", ""),
        ("java.library.path", &(inherited + LIBRARY_PATH)),
        ("sun.boot.library.path", &config.home.lib().to_string_lossy()),
        ("java.vm.name", VM_NAME),
        ("java.vm.vendor", Home::IMPLEMENTOR),
        ("java.vm.version", &config.vm_version()),
        ("java.vm.compressedOopsMode", "Zero based"),
        ("java.vm.specification.name", "Java Virtual Machine Specification"),
        ("java.vm.specification.vendor", "Oracle Corporation"),
        ("java.vm.specification.version", &config.home.release().to_string()),
        ("jdk.debug", "release"),
    ]
    .map(|(name, value)| (name.to_owned(), value.to_owned()));
    own.into_iter()
        .chain(config.settings.properties.iter().cloned())
        .chain(management_agent_module(&config.settings.properties))
        .chain(STATE.properties.changed.lock().clone())
        .collect()
}

/// The properties that agents have set.
pub(crate) struct AgentProperties {
    changed: Mutex<Vec<(String, String)>>,
}

impl AgentProperties {
    pub const fn new() -> AgentProperties {
        AgentProperties { changed: Mutex::new(Vec::new()) }
    }
}

pub fn get(name: &str) -> Option<String> {
    all().into_iter().rfind(|property| property.0 == name).map(|property| property.1)
}

/// For agents, before the class library has read the properties.
pub fn set(name: &str, value: &str) {
    STATE.properties.changed.lock().push((name.into(), value.into()));
}

pub fn append_to_path(name: &str, entry: &str) {
    match get(name).filter(|path| !path.is_empty()) {
        Some(path) => set(name, &format!("{path}:{entry}")),
        None => set(name, entry),
    }
}

pub fn want_management_agent(properties: &[(String, String)]) -> bool {
    properties.iter().any(|(name, _)| name.starts_with(MANAGEMENT_PREFIX))
}

/// The property that stands for one more `--add-modules`, if these ask for the agent.
fn management_agent_module(properties: &[(String, String)]) -> Option<(String, String)> {
    want_management_agent(properties).then(|| {
        let next = properties.iter().filter(|(name, _)| name.starts_with(ADD_MODULES)).count();
        (format!("{ADD_MODULES}{next}"), "jdk.management.agent".into())
    })
}

/// Makes `java.vendor`, by which Gradle tells toolchains apart, agree with the `release` file of a home.
/// The class library always sets that of the JDK.
pub fn set_vendor(t: &Thread) -> JResult<()> {
    if config().home.is_bromos() {
        let (name, value) = (text::new_string(t, "java.vendor")?, text::new_string(t, Home::IMPLEMENTOR)?);
        system::SET_PROPERTY.call(t, &[name.into(), value.into()])?;
    }
    Ok(())
}

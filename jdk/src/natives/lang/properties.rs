//! The system properties that come from the VM. The class library adds those of the platform.

use std::env;

use bromo_runtime::{JResult, Thread};
use parking_lot::Mutex;

use crate::arch::platform::LIBRARY_PATH;
use crate::bind::known::system;
use crate::bind::text;
use crate::config::{Home, Settings, VM_NAME, config};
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
        .chain(added_modules(&config.settings))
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

/// The properties that stand for one more `--add-modules` each, if the settings ask for the agent or for a recording.
fn added_modules(settings: &Settings) -> impl Iterator<Item = (String, String)> {
    let modules = [
        (want_management_agent(&settings.properties), "jdk.management.agent"),
        (!settings.recordings.is_empty(), "jdk.jfr"),
    ];
    let first = settings.properties.iter().filter(|(name, _)| name.starts_with(ADD_MODULES)).count();
    let wanted = modules.into_iter().filter(|(is_wanted, _)| *is_wanted);
    wanted.zip(first..).map(|((_, module), number)| (format!("{ADD_MODULES}{number}"), module.into()))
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

//! The VM's system properties as agents see and change them, and the properties that attaching tools read.

use bromo_runtime::{JResult, Obj, Thread};
use parking_lot::Mutex;

use crate::known::known;
use crate::library::jdk;
use crate::native::{Natives, natives};
use crate::text;

known! {
    properties = "java/util/Properties" {
        methods {
            PUT = "put" "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
        }
    }
}

pub(crate) static NATIVES: Natives = natives! {
    export JVM_InitAgentProperties => fill_agent_properties;
};

static CHANGED: Mutex<Vec<(String, String)>> = Mutex::new(Vec::new());

/// What agents have set before the class library started.
pub(crate) fn changed_properties() -> Vec<(String, String)> {
    CHANGED.lock().clone()
}

pub fn get(name: &str) -> Option<String> {
    jdk().properties().into_iter().rfind(|property| property.0 == name).map(|property| property.1)
}

pub fn set(name: &str, value: &str) {
    CHANGED.lock().push((name.into(), value.into()));
}

pub fn append_to_path(name: &str, entry: &str) {
    match get(name).filter(|path| !path.is_empty()) {
        Some(path) => set(name, &format!("{path}:{entry}")),
        None => set(name, entry),
    }
}

fn fill_agent_properties<'t>(t: &'t Thread, object: Obj<'t>) -> JResult<Obj<'t>> {
    for (name, value) in [
        ("sun.java.command", get("sun.java.command").unwrap_or_default()),
        ("sun.jvm.args", jdk().settings.arguments.join(" ")),
        // These would come from a `.hotspotrc` file.
        ("sun.jvm.flags", String::new()),
    ] {
        let (name, value) = (text::new_string(t, name)?, text::new_string(t, &value)?);
        properties::PUT.call(t, &[object.into(), name.into(), value.into()])?;
    }
    Ok(object)
}

//! The properties that attaching tools read.

use bromo_runtime::{JResult, Obj, Thread};

use crate::bind::known::known;
use crate::bind::{Natives, natives, text};
use crate::config::config;
use crate::natives::lang::properties;

known! {
    java_properties = "java/util/Properties" {
        methods {
            PUT = "put" "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
        }
    }
}

pub(crate) static NATIVES: Natives = natives! {
    export JVM_InitAgentProperties => fill_agent_properties;
};

fn fill_agent_properties<'t>(t: &'t Thread, object: Obj<'t>) -> JResult<Obj<'t>> {
    let (from_file, others) = config().settings.arguments.split_at(config().settings.file_arguments);
    for (name, value) in [
        ("sun.java.command", properties::get("sun.java.command").unwrap_or_default()),
        ("sun.jvm.args", others.join(" ")),
        ("sun.jvm.flags", from_file.join(" ")),
    ] {
        let (name, value) = (text::new_string(t, name)?, text::new_string(t, &value)?);
        java_properties::PUT.call(t, &[object.into(), name.into(), value.into()])?;
    }
    Ok(object)
}

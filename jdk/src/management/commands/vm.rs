//! The commands on the VM as a whole: its version, age, flags, properties and compiled code.

use std::time::{Instant, SystemTime};

use bromo_runtime::Thread;
use bromo_runtime::memory::{KB, Occupancy};

use super::{Arguments, Command, Kind, Outcome, Parameter, Permission};
use crate::bind::known::known;
use crate::config::{Origin, VM_NAME, config};
use crate::natives::lang::properties;
use crate::os::calendar::{Zone, timestamp};

known! {
    support = "jdk/internal/vm/VMSupport" {
        methods {
            PROPERTIES = "serializePropertiesToByteArray" "()[B",
        }
    }
}

pub(super) const COMMANDS: &[Command] = &[
    Command::new("VM.version", "Prints the versions of the VM and the JDK.", "Low", version).without_java(),
    Command::new("VM.uptime", "Prints how long the VM has run.", "Low", uptime)
        .with(&[Parameter::option("-date", Kind::Switch, "Begin with the date and time.")])
        .without_java(),
    Command::new("VM.command_line", "Prints what the VM was started with.", "Low", command_line)
        .without_java(),
    Command::new("VM.system_properties", "Prints the system properties.", "Low", system_properties)
        .needs(Permission::ReadProperties),
    Command::new("VM.flags", "Prints the -XX: flags that do not have their defaults.", "Low", flags)
        .with(&[Parameter::option("-all", Kind::Switch, "Print all flags, with their origins.")])
        .without_java(),
    Command::new("VM.set_flag", "Changes a manageable flag.", "Low", set_flag)
        .with(&[
            Parameter::argument("flag name", Kind::Text, "Its name, without -XX:.").required(),
            Parameter::argument("string value", Kind::Text, "Its new value; true or false for a switch.")
                .required(),
        ])
        .needs(Permission::Control)
        .without_java(),
    Command::new("Compiler.codecache", "Prints how full the code cache is.", "Low", code_cache)
        .without_java(),
];

fn version(_: &Thread, _: &Arguments) -> Outcome {
    let jdk = config().home.runtime_version().split(['+', '-']).next().unwrap_or_default();
    Ok(format!("{VM_NAME} version {}\nJDK {jdk}\n", config().vm_version()))
}

fn uptime(_: &Thread, arguments: &Arguments) -> Outcome {
    let date = if arguments.is_on("-date") {
        timestamp(SystemTime::now(), Zone::Local) + ": "
    } else {
        String::new()
    };
    Ok(format!("{date}{:.3} s\n", config().start.uptime_at(Instant::now()).as_secs_f64()))
}

fn command_line(_: &Thread, _: &Arguments) -> Outcome {
    let property =
        |name, absent: &str| properties::get(name).filter(|it| !it.is_empty()).unwrap_or(absent.into());
    let line = |label, flags: &[String]| match flags {
        [] => String::new(),
        _ => format!("{label}: {} \n", flags.join(" ")),
    };
    let (from_file, others) = config().settings.arguments.split_at(config().settings.file_arguments);
    Ok(format!(
        "VM Arguments:\n{}{}java_command: {}\njava_class_path (initial): {}\nLauncher Type: {}\n",
        line("jvm_flags", from_file),
        line("jvm_args", others),
        property("sun.java.command", "<unknown>"),
        property("java.class.path", "<not set>"),
        property("sun.java.launcher", "generic"),
    ))
}

/// In the format of a file of properties, which escapes all but ASCII.
fn system_properties(t: &Thread, _: &Arguments) -> Outcome {
    let bytes = support::PROPERTIES.call(t, &[])?.obj().map(|bytes| bytes.to_vec::<u8>()).unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn flags(_: &Thread, arguments: &Arguments) -> Outcome {
    let options = config().options();
    Ok(if arguments.is_on("-all") { options.table() } else { options.changed() })
}

fn set_flag(_: &Thread, arguments: &Arguments) -> Outcome {
    config().options().set_from_text(
        arguments.value("flag name"),
        arguments.value("string value"),
        Origin::Attach,
    )?;
    Ok(String::new())
}

fn code_cache(t: &Thread, _: &Arguments) -> Outcome {
    let (compiler, map) = (t.runtime().compiler(), t.runtime().code_map());
    let Occupancy { used, capacity, max } = compiler.map(|compiler| compiler.occupancy()).unwrap_or_default();
    let (methods, stubs) = map.map_or((0, 0), |map| (map.compiled_methods().len(), map.shared_stubs().len()));
    let [size, used, reached, free] = [max, used, capacity, max - used].map(|bytes| bytes / KB);
    Ok(format!(
        "CodeCache: size={size}Kb used={used}Kb max_used={reached}Kb free={free}Kb\n \
         total_blobs={} nmethods={methods} adapters=0\n compilation: {}\n",
        methods + stubs,
        if compiler.is_some() { "enabled" } else { "disabled (interpreter mode)" },
    ))
}

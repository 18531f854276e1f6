//! The text of a note.

use bromo_linker::{LinkError, LoaderId, Origin, Party, Role};
use bromo_runtime::{Obj, Thread};

use super::resources;
use crate::natives::lang::backtrace::places_of;
use crate::natives::lang::loader::is_privileged_id;

/// Is empty for an error that only the JDK's own classes have a part in.
pub fn write(t: &Thread, exception: Obj, error: &LinkError) -> String {
    let (linker, parties) = (t.runtime().linker(), error.parties());
    // An error from method selection does not name the caller, so that is taken from the stack trace.
    let has_user = parties.iter().any(|party| !matches!(party.role, Role::Target | Role::Receiver));
    let mut classes = places_of(t, exception).map(|place| place.method().class());
    let caller = if has_user { None } else { classes.find(|class| !is_privileged_id(class.loader().id())) };
    let loaders =
        caller.map(|class| class.loader().id()).into_iter().chain(parties.iter().map(|party| party.loader));
    let loaders: Vec<LoaderId> = loaders.filter(|&loader| !is_privileged_id(loader)).collect();
    let Some(&home) = loaders.first() else { return String::new() };

    let place = |origin: &Origin, loader: LoaderId| {
        let origin = resources::shown(origin);
        if loaders.iter().any(|&other| other != home) {
            format!("{origin}, by loader {}", linker.describe_loader(loader))
        } else {
            origin
        }
    };
    let mut rows: Vec<(String, String)> = Vec::new();
    if let Some(class) = caller {
        rows.push((
            Role::Caller.to_string(),
            format!("{class} in {}", place(class.origin(), class.loader().id())),
        ));
    }
    for Party { role, name, loader, origin, .. } in parties {
        let (internal, name) = (name.to_string(), name.to_string().replace('/', "."));
        let Some(origin) = origin else {
            rows.push((
                role.to_string(),
                format!("{name}, which loader {} does not find", linker.describe_loader(*loader)),
            ));
            if let Some((package, _)) = internal.rsplit_once('/') {
                let places = resources::places_of_package(t, *loader, package);
                if !places.is_empty() {
                    rows.push(("package".into(), format!("is in {}", places.join(", "))));
                }
            }
            continue;
        };
        rows.push((role.to_string(), format!("{name} in {}", place(origin, *loader))));
    }
    // A class of the JDK may shadow one that only the program's loader sees.
    let diagnosis = linker.diagnose(error, |loader, name| {
        resources::class_files(t, if is_privileged_id(loader) { home } else { loader }, &name.to_str_lossy())
    });
    for Party { role, name, loader, origin, .. } in &diagnosis.supertypes {
        let name = name.to_string().replace('/', ".");
        if let Some(origin) = origin {
            rows.push((role.to_string(), format!("{name} in {}", place(origin, *loader))));
        }
    }
    rows.extend(diagnosis.shadowed.iter().map(|copy| ("shadowed".into(), copy.to_string())));
    if let Some(member) = diagnosis.nearest {
        rows.push(("nearest".into(), member.to_string()));
    }

    let subject = error.member().map(|member| format!(" for {member}")).unwrap_or_default();
    let title =
        format!("bromo: note on the {}{subject}", error.kind().class_name().trim_start_matches("java/lang/"));
    let rows = rows.iter().map(|(label, text)| format!("  {label:8}  {text}"));
    [title].into_iter().chain(rows).map(|line| line.replace(char::is_control, "\u{fffd}") + "\n").collect()
}

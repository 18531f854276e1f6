//! The natives of the `DiagnosticCommand` bean. They take the place of those in `libmanagement_ext`, which only copy
//! C structs, of layouts that differ between releases, into the same objects.

use bromo_runtime::{Exception, JResult, Obj, Thread, Value, throw};

use super::{Command, Failure, Parameter, Permission, Source, all, execute, find};
use crate::bind::known::{known, string};
use crate::bind::{Ignored, Natives, natives, text};
use crate::config::Release;

known! {
    command_info = "com/sun/management/internal/DiagnosticCommandInfo" {
        methods {
            NEW = "<init>" "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V",
            /// Before JDK 25. The three more strings are the class, the name and the action of a permission.
            NEW_GUARDED = "<init>" "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;\
                Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V",
        }
    }
    parameter_info = "com/sun/management/internal/DiagnosticCommandArgumentInfo" {
        methods {
            NEW = "<init>" "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V",
        }
    }
    arrays = "java/util/Arrays" {
        methods {
            AS_LIST = "asList" "([Ljava/lang/Object;)Ljava/util/List;",
        }
    }
}

pub(crate) static NATIVES: Natives = natives! {
    class "com/sun/management/internal/DiagnosticCommandImpl" {
        "getDiagnosticCommands" "()[Ljava/lang/String;" => names;
        "getDiagnosticCommandInfo" "([Ljava/lang/String;)[Lcom/sun/management/internal/DiagnosticCommandInfo;"
            => describe_each;
        "executeDiagnosticCommand" "(Ljava/lang/String;)Ljava/lang/String;" => run;
        "setNotificationEnabled" "(Z)V" => set_listening;
    }
};

fn names(t: &Thread, _: Ignored) -> JResult<Obj<'_>> {
    string::CLASS.array_of(t, all(Source::Bean), |t, command| text::new_string(t, command.name))
}

fn describe_each<'t>(t: &'t Thread, _: Ignored, names: Obj) -> JResult<Obj<'t>> {
    command_info::CLASS.array_of(t, 0..names.length(), |t, index| {
        let name = names.ref_element(t, index).ok_or_else(|| throw::null_pointer(t))?;
        let command = find(&text::to_string(t, name), Source::Bean);
        describe(t, command.map_err(|why| throw::new(t, Exception::IllegalArgument, why))?)
    })
}

fn strings<'t>(t: &'t Thread, texts: &[Option<&str>]) -> JResult<Vec<Value<'t>>> {
    texts.iter().map(|text| Ok(text.map(|text| text::new_string(t, text)).transpose()?.into())).collect()
}

fn describe<'t>(t: &'t Thread, command: &Command) -> JResult<Obj<'t>> {
    let mut position = -1;
    let parameters = parameter_info::CLASS.array_of(t, command.parameters, |t, parameter| {
        let &Parameter { name, kind, description, default, is_option, is_required } = parameter;
        if !is_option {
            position += 1;
        }
        let mut args = strings(t, &[Some(name), Some(description), Some(kind.name()), default])?;
        let is_repeated = false;
        args.extend([is_required, is_option, is_repeated].map(Value::from));
        args.push(Value::from(if is_option { -1 } else { position }));
        parameter_info::NEW.construct(t, &args)
    })?;
    let mut args = strings(t, &[command.name, command.description, command.impact].map(Some))?;
    let constructor = if Release::current() >= Release::Jdk25 {
        &command_info::NEW
    } else {
        args.extend(strings(t, &permission_parts(command.permission))?);
        &command_info::NEW_GUARDED
    };
    let is_enabled = true;
    args.extend([is_enabled.into(), arrays::AS_LIST.call(t, &[parameters.into()])?]);
    constructor.construct(t, &args)
}

fn permission_parts(permission: Permission) -> [Option<&'static str>; 3] {
    const MANAGEMENT: Option<&str> = Some("java.lang.management.ManagementPermission");
    match permission {
        Permission::Monitor => [MANAGEMENT, Some("monitor"), None],
        Permission::Control => [MANAGEMENT, Some("control"), None],
        Permission::ReadProperties => [Some("java.util.PropertyPermission"), Some("*"), Some("read")],
    }
}

fn run<'t>(t: &'t Thread, _: Ignored, line: Obj) -> JResult<Obj<'t>> {
    execute_for_c(t, line)
}

/// async-profiler 3 calls this through the table of `JVM_GetManagement`.
pub(crate) fn execute_for_c<'t>(t: &'t Thread, line: Obj) -> JResult<Obj<'t>> {
    match execute(t, &text::to_string(t, line), Source::Bean) {
        Ok(output) => text::new_string(t, &output),
        Err(Failure::Refused(why)) => Err(throw::new(t, Exception::IllegalArgument, why)),
        Err(Failure::Thrown(thrown)) => Err(thrown),
    }
}

/// The bean's one notification tells that the set of commands has changed, and it never does.
fn set_listening(_: &Thread, _: Ignored, _is_on: bool) {}

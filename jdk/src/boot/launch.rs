//! What the `java` launcher does with a VM: finding the main class, running it, and waiting for the end.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;

use bromo_classfile::Mutf8;
use bromo_runtime::memory::MB;
use bromo_runtime::object::allocate;
use bromo_runtime::stack::upcall;
use bromo_runtime::{ClassRef, JResult, MethodRef, Obj, Runtime, Thread, Value, c_heap, throw};

use super::signal_dispatcher;
use crate::bind::known::{known, string};
use crate::bind::text;
use crate::config::{Release, config};
use crate::jvmti::agents;
use crate::natives::lang::boot_loader::boot_loader;
use crate::natives::lang::{lifecycle, shutdown};
use crate::natives::linkage;
use crate::os::exit;
use crate::os::thread::os_thread;
use crate::profiler::{self, Measure};
use crate::sharing::ahead;

known! {
    helper = "sun/launcher/LauncherHelper" {
        statics {
            /// On JDK 21.
            MAIN_TYPE: i32 = "mainType",
            /// From JDK 25.
            IS_STATIC_MAIN: bool = "isStaticMain",
            NO_ARG_MAIN: bool = "noArgMain",
        }
        methods {
            CHECK_AND_LOAD_MAIN = "checkAndLoadMain" "(ZILjava/lang/String;)Ljava/lang/Class;",
            MAKE_PLATFORM_STRING = "makePlatformString" "(Z[B)Ljava/lang/String;",
            SHOW_SETTINGS = "showSettings" "(ZLjava/lang/String;JJJ)V",
            LIST_MODULES = "listModules" "()V",
            DESCRIBE_MODULE = "describeModule" "(Ljava/lang/String;)V",
        }
    }
    version = "java/lang/VersionProps" {
        methods {
            PRINT = "print" "(Z)V",
        }
    }
}

const MAIN_STACK: usize = 8 * MB;

/// What names the main class. The numbers are those of `LauncherHelper`.
#[derive(Clone, Copy, Debug)]
pub enum Entry {
    Class = 1,
    Jar = 2,
    Module = 3,
    Source = 4,
}

/// What a VM is started for: the reports, and then the program.
#[derive(Debug)]
pub struct Task<'a> {
    pub reports: &'a [Report],
    pub main: Option<Main<'a>>,
}

/// Something that the class library prints about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    Version {
        to_stderr: bool,
    },
    /// `flag` is the whole of `-XshowSettings[:WHAT]`. A size that was not asked for is zero.
    Settings {
        flag: String,
        initial_heap: usize,
        max_heap: usize,
        stack_size: usize,
    },
    ObservableModules,
    Module(OsString),
}

#[derive(Debug)]
pub struct Main<'a> {
    pub entry: Entry,
    pub name: &'a OsStr,
    pub arguments: &'a [OsString],
    /// Load and check the class, but do not run it.
    pub dry_run: bool,
    pub profile: Option<Measure>,
}

/// Boots the class library on a new thread, does `task`, and shuts down. It returns the exit code, unless
/// the program ends the process itself.
pub fn launch(runtime: &'static Runtime, task: Task) -> io::Result<i32> {
    let stack_size = main_stack_size();
    let preload = || {
        if let Some(main) = task.main.as_ref().filter(|_| !boot_loader().is_patched()) {
            ahead::begin(runtime, main.name);
        }
    };
    let has_agents = !config().settings.agents.is_empty();
    let main = || {
        c_heap::prefer_huge_pages();
        let t = lifecycle::attach(runtime, stack_size, lifecycle::new_control())?;
        let has_loaded = agents::load(&t);
        if has_loaded && has_agents {
            preload();
        }
        if !(has_loaded && super::start(&t)) {
            lifecycle::leave(t);
            return Ok(1);
        }
        let failed = t.scope(|t| perform(t, &task).is_err());
        lifecycle::finish(&t);
        shutdown::run_hooks(&t);
        lifecycle::halt(t);
        Ok(if failed { 1 } else { 0 })
    };
    if !has_agents {
        preload();
    }
    signal_dispatcher::start(runtime)?;
    exit::will_run_destructors();
    std::thread::scope(|scope| {
        let thread = os_thread(stack_size).spawn_scoped(scope, main)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub fn main_stack_size() -> usize {
    config().settings.stack_size.unwrap_or(MAIN_STACK)
}

fn perform(t: &Thread, task: &Task) -> JResult<()> {
    for report in task.reports {
        print(t, report)?;
    }
    if let Some(main) = &task.main {
        run(t, main)?;
    }
    Ok(())
}

fn print(t: &Thread, report: &Report) -> JResult<()> {
    match *report {
        Report::Version { to_stderr } => version::PRINT.call(t, &[to_stderr.into()]),
        Report::Settings { ref flag, initial_heap, max_heap, stack_size } => {
            let [initial, max, stack] = [initial_heap, max_heap, stack_size].map(|size| (size as i64).into());
            helper::SHOW_SETTINGS
                .call(t, &[true.into(), text::new_string(t, flag)?.into(), initial, max, stack])
        }
        Report::ObservableModules => helper::LIST_MODULES.call(t, &[]),
        Report::Module(ref name) => helper::DESCRIBE_MODULE.call(t, &[platform_string(t, name)?.into()]),
    }
    .map(drop)
}

fn run(t: &Thread, &Main { entry, name, arguments, dry_run, profile }: &Main) -> JResult<()> {
    // The helper reports what is wrong with the class, and exits.
    let request = [true.into(), (entry as i32).into(), platform_string(t, name)?.into()];
    let class = linkage::during_launch(|| helper::CHECK_AND_LOAD_MAIN.call(t, &request))?
        .obj()
        .and_then(Obj::as_class);
    let class = class.ok_or_else(|| throw::null_pointer(t))?;
    if let Some(measure) = profile {
        profiler::begin(t, measure, matches!(entry, Entry::Source))?;
    }
    if dry_run {
        return Ok(());
    }
    let arguments = string::CLASS.array_of(t, arguments, |t, argument| platform_string(t, argument))?;
    class.initialize(t)?;
    let MainKind { is_static, takes_arguments } = MainKind::chosen(t)?;
    let main =
        find(t, class, "main", if takes_arguments { "([Ljava/lang/String;)V" } else { "()V" }, is_static)?;
    let mut values = Vec::new();
    if !is_static {
        let constructor = find(t, class, "<init>", "()V", false)?;
        values.push(Value::from(upcall::construct(t, constructor, &[])?));
    }
    if takes_arguments {
        values.push(arguments.into());
    }
    if is_static {
        upcall::call(t, main, &values)?;
    } else {
        upcall::call_virtual(t, main, &values)?;
    }
    Ok(())
}

struct MainKind {
    is_static: bool,
    takes_arguments: bool,
}

impl MainKind {
    /// The kind of the `main` method that `LauncherHelper` has chosen.
    fn chosen(t: &Thread) -> JResult<MainKind> {
        const WITHOUT_ARGUMENTS: i32 = 1;
        const NOT_STATIC: i32 = 2;
        let (is_static, takes_arguments) = match Release::current() {
            Release::Jdk17 => (true, true),
            Release::Jdk21 => {
                let bits = helper::MAIN_TYPE.get(t)?;
                (bits & NOT_STATIC == 0, bits & WITHOUT_ARGUMENTS == 0)
            }
            Release::Jdk25 => (helper::IS_STATIC_MAIN.get(t)?, !helper::NO_ARG_MAIN.get(t)?),
        };
        Ok(MainKind { is_static, takes_arguments })
    }
}

fn find(t: &Thread, class: ClassRef, name: &str, descriptor: &str, is_static: bool) -> JResult<MethodRef> {
    crate::jni::find_method(
        t,
        class,
        Mutf8::new(name.as_bytes()),
        Mutf8::new(descriptor.as_bytes()),
        is_static,
    )
}

/// Decodes an argument as the locale says.
fn platform_string<'t>(t: &'t Thread, argument: &OsStr) -> JResult<Obj<'t>> {
    if let Some(ascii) = argument.to_str().filter(|text| text.is_ascii()) {
        return text::new_string(t, ascii);
    }
    let bytes = allocate::array_of(t, text::byte_array_class(t)?, argument.as_bytes())?;
    helper::MAKE_PLATFORM_STRING
        .call(t, &[true.into(), bytes.into()])?
        .obj()
        .ok_or_else(|| throw::null_pointer(t))
}

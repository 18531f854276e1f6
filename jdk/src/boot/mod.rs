//! The top floor: it joins the others, answers the runtime's questions, and starts the class library.
//!
//! Start-up follows the order that the library assumes: the core classes, the main thread with its groups, and then
//! `System.initPhase1` (properties and streams), `initPhase2` (modules) and `initPhase3` (the system class loader).
//! No exception can be made before the preallocated errors exist, so a failure up to there ends the process.

pub(crate) mod all_natives;
mod exhaustion;
mod hints;
pub mod invocation;
pub mod launch;
pub mod library;
mod management_agent;
mod signal_dispatcher;

use bromo_runtime::memory::PAGE;
use bromo_runtime::metadata::loading;
use bromo_runtime::{JResult, Obj, Thread, Value};

use crate::arch::platform::HAS_UNALIGNED_ACCESS;
use crate::bind::known::{known, system, thread_group};
use crate::bind::{known, text};
use crate::config::Release;
use crate::jvmti::phase::{self, Phase};
use crate::jvmti::{self, agents};
use crate::management::{counters, thread_dump};
use crate::natives::invoke;
use crate::natives::lang::{backtrace, lifecycle, properties, shutdown, thread_events, throwable, transform};
use crate::recorder::{self, Services};

known! {
    unsafe_constants = "jdk/internal/misc/UnsafeConstants" {
        statics {
            ADDRESS_SIZE: i32 = "ADDRESS_SIZE0",
            PAGE_SIZE: i32 = "PAGE_SIZE",
            BIG_ENDIAN: bool = "BIG_ENDIAN",
            UNALIGNED_ACCESS: bool = "UNALIGNED_ACCESS",
        }
    }
    runtime_exception = "java/lang/RuntimeException" {}
    accessible_object = "java/lang/reflect/AccessibleObject" {}
}

const MAX_PRIORITY: i32 = 10;

/// Brings the class library up, with the current thread as `main`, once the agents are loaded. It fails with the cause reported.
pub fn start(t: &Thread) -> bool {
    shutdown::set_before_exit(|t| {
        crate::profiler::before_exit(t);
        agents::end(t);
    });
    t.scope(|t| {
        run_phases(t).unwrap_or_else(|_| {
            let exception = t.take_exception().expect("a failure leaves an exception");
            report(t, exception);
            false
        })
    })
}

fn run_phases(t: &Thread) -> JResult<bool> {
    recorder::set_services(Services {
        thread_dump: |t| thread_dump::render(t, Default::default()),
        retransform: jvmti::redefine::retransform,
    });
    counters::begin(t.runtime());
    phase::advance(t, Phase::Primordial);
    loading::mirror_class(t)?;
    phase::advance(t, Phase::EarlyStart);
    for class in [&known::string::CLASS, &system::CLASS, &known::class::CLASS] {
        class.initialized(t)?;
    }
    unsafe_constants::ADDRESS_SIZE.set(t, size_of::<usize>() as i32)?;
    unsafe_constants::PAGE_SIZE.set(t, PAGE as i32)?;
    unsafe_constants::BIG_ENDIAN.set(t, cfg!(target_endian = "big"))?;
    unsafe_constants::UNALIGNED_ACCESS.set(t, HAS_UNALIGNED_ACCESS)?;

    let system_group = thread_group::NEW_SYSTEM.construct(t, &[])?;
    let name = text::new_string(t, "main")?;
    let (parent, name) = (system_group.into(), name.into());
    let group = match Release::current() {
        Release::Jdk17 => thread_group::NEW_CHILD_17.construct(t, &[Value::NULL, parent, name])?,
        _ => thread_group::NEW_CHILD.construct(t, &[parent, name, MAX_PRIORITY.into(), false.into()])?,
    };
    lifecycle::set_main_group(t, group);
    lifecycle::make_object(t, group, Some("main"), false)?;
    throwable::prepare(t)?;
    if t.runtime().is_debuggable() {
        // Debuggers look this class and `Exception` up by name at once, to filter exceptions.
        runtime_exception::CLASS.initialized(t)?;
    }

    // Their initialisers hand out the library's shared secrets, and start the threads that handle references.
    // Started later, those would inherit the loader and the permissions of whichever code came first.
    for class in
        [&known::module::CLASS, &accessible_object::CLASS, &known::reference::CLASS, &known::finalizer::CLASS]
    {
        class.initialized(t)?;
    }
    system::INIT_PHASE_1.call(t, &[])?;
    properties::set_vendor(t)?;
    if Release::current() >= Release::Jdk21 {
        // Its initialiser tells reflection that method handles can be used.
        invoke::UPCALLS.initialized(t)?;
    }
    // The module system reports its own failure.
    if system::INIT_PHASE_2.call(t, &[false.into(), false.into()])?.int() != 0 {
        return Ok(false);
    }
    transform::apply_early_changes(t)?;
    phase::advance(t, Phase::Start);
    system::INIT_PHASE_3.call(t, &[])?;
    if !agents::load_old(t) {
        return Ok(false);
    }
    counters::has_started(t);
    // This runs each Java agent's `premain`. If one fails, `libinstrument` ends the process.
    phase::advance(t, Phase::Live);
    thread_events::started(t);
    Ok(recorder::start(t) && management_agent::start(t))
}

/// Prints an exception and its causes without running Java code, which may not work yet.
fn report(t: &Thread, exception: Obj) {
    const MAX_CAUSES: usize = 16;
    bromo_runtime::complain!("{}", throwable::START_FAILURE);
    let cause = |&effect: &Obj| known::throwable::CAUSE.get(t, effect).filter(|&cause| cause != effect);
    for (index, exception) in std::iter::successors(Some(exception), cause).take(MAX_CAUSES).enumerate() {
        bromo_runtime::complain!(
            "{}{}",
            if index == 0 { "" } else { "Caused by: " },
            throwable::describe(t, exception)
        );
        for place in backtrace::places_of(t, exception) {
            bromo_runtime::complain!("\tat {place}");
        }
    }
}

//! Making event classes known to `jdk.jfr`, and having it instrument them.
//!
//! An event class registers itself as it is initialised. That starts much of `jdk.jfr`, so until there is a recorder it
//! is put off: the class is *pending*, and registers when `jdk.jfr` first asks about it.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::SeqCst};
use std::thread::ThreadId;

use bromo_classfile::Constant;
use bromo_classfile::attribute::{ElementValue, RuntimeVisibleAnnotations};
use bromo_runtime::object::allocate;
use bromo_runtime::{ClassRef, FieldOffset, JResult, Obj, Thread, throw};
use parking_lot::Mutex;

use super::members::{self, PUBLIC_EVENT, is_recordable};
use crate::bind::known::known;
use crate::bind::text;
use crate::config::Release;
use crate::natives::lang::throwable;
use crate::recorder::state::STATE;
use crate::recorder::{recorder, services, warn};

known! {
    flight_recorder = "jdk/jfr/FlightRecorder" {
        methods {
            REGISTER = "register" "(Ljava/lang/Class;)V",
        }
    }
    upcalls = "jdk/jfr/internal/JVMUpcalls" {
        methods {
            ON_RETRANSFORM = "onRetransform" "(JZZLjava/lang/Class;[B)[B",
            ON_RETRANSFORM_17 = "onRetransform" "(JZLjava/lang/Class;[B)[B",
        }
    }
    list = "java/util/ArrayList" {
        methods {
            NEW = "<init>" "()V",
            ADD = "add" "(Ljava/lang/Object;)Z",
        }
    }
}

pub struct EventClasses {
    has_recorder: AtomicBool,
    /// Each with the thread that initialises it.
    pending: Mutex<Vec<(ClassRef, ThreadId)>>,
    /// On JDK 17 and 21, some of the library's ordinary classes are among them.
    instrumented: Mutex<Vec<ClassRef>>,
    unloaded: AtomicI64,
}

impl EventClasses {
    pub const fn new() -> EventClasses {
        EventClasses {
            has_recorder: AtomicBool::new(false),
            pending: Mutex::new(Vec::new()),
            instrumented: Mutex::new(Vec::new()),
            unloaded: AtomicI64::new(0),
        }
    }
}

/// Gives what it was before.
pub fn set_has_recorder(has_recorder: bool) -> bool {
    STATE.event_classes.has_recorder.swap(has_recorder, SeqCst)
}

/// The value of the class's own `@Registered`, whose default is true.
fn declared_registration(class: ClassRef) -> Option<bool> {
    let (pool, RuntimeVisibleAnnotations(annotations)) = (class.pool(), class.attributes().get().ok()??);
    let is_it = |index| pool.utf8(index).is_ok_and(|name| name == "Ljdk/jfr/Registered;");
    let annotation = annotations.into_iter().find(|annotation| is_it(annotation.descriptor))?;
    Some(!annotation.elements.iter().any(|element| {
        matches!(element.value, ElementValue::Constant(_, index) if matches!(pool.get(index), Ok(Constant::Integer(0))))
    }))
}

#[inline]
fn registers_itself(class: ClassRef) -> bool {
    is_recordable(class)
        && class.extends_boot_class(PUBLIC_EVENT)
        && class.superclasses().find_map(declared_registration) == Some(true)
}

fn register(t: &Thread, class: ClassRef) -> JResult<()> {
    flight_recorder::REGISTER.call(t, &[class.mirror(t)?.into()]).map(drop)
}

#[inline]
pub fn will_initialize(t: &Thread, class: ClassRef) -> JResult<()> {
    if !registers_itself(class) {
        return Ok(());
    }
    if STATE.event_classes.has_recorder.load(SeqCst) {
        return register(t, class);
    }
    STATE.event_classes.pending.lock().push((class, std::thread::current().id()));
    Ok(())
}

/// A recording may have begun while its initialiser ran.
#[inline]
pub fn has_initialized(t: &Thread, class: ClassRef) {
    if STATE.event_classes.has_recorder.load(SeqCst) && is_recordable(class) {
        register_if_pending(t, class);
    }
}

/// Where it is in the list, unless another thread has yet to initialise it. That one may itself wait for `jdk.jfr`.
fn position_if_due(pending: &[(ClassRef, ThreadId)], class: ClassRef) -> Option<usize> {
    pending.iter().position(|&(other, thread)| {
        other == class
            && (class.is_initialized() || thread == std::thread::current().id() && !class.is_erroneous())
    })
}

fn register_if_pending(t: &Thread, class: ClassRef) {
    let mut pending = STATE.event_classes.pending.lock();
    let Some(index) = position_if_due(&pending, class) else { return };
    pending.swap_remove(index);
    drop(pending);
    if register(t, class).is_err()
        && let Some(exception) = t.take_exception()
    {
        warn(format_args!("the event {class} is not recorded: {}", throwable::describe(t, exception)));
    }
}

fn configuration_offset(class: ClassRef) -> Option<FieldOffset> {
    Some(class.field_at(members::configuration_field(class)?.index()).offset())
}

/// Asking for it initialises the class, which then registers.
pub fn configuration(t: &Thread, class: ClassRef) -> JResult<Option<Obj<'_>>> {
    let Some(offset) = configuration_offset(class) else { return Ok(None) };
    let mirror = class.mirror(t)?;
    if mirror.get_ref(t, offset).is_none() {
        class.initialize(t)?;
        register_if_pending(t, class);
    }
    Ok(mirror.get_ref(t, offset))
}

pub fn set_configuration(t: &Thread, class: ClassRef, configuration: Option<Obj>) -> JResult<bool> {
    let Some(offset) = configuration_offset(class) else { return Ok(false) };
    class.mirror(t)?.set_ref(t, offset, configuration);
    Ok(true)
}

/// An event class that declares one of the members that it should be given cannot be recorded.
pub fn is_excluded(_: &Thread, class: ClassRef) -> bool {
    !class.flags().is_abstract() && !is_recordable(class)
}

/// Those whose [`configuration`] takes no initialiser and no wait.
pub fn all(t: &Thread) -> JResult<Obj<'_>> {
    let mirror_if_ready = |class: ClassRef| {
        let (offset, mirror) = (configuration_offset(class)?, class.existing_mirror(t)?);
        let is_ready = class.is_initialized()
            || mirror.get_ref(t, offset).is_some()
            || position_if_due(&STATE.event_classes.pending.lock(), class).is_some();
        is_ready.then_some(mirror)
    };
    // The handles keep the classes loaded.
    let mirrors = Vec::from_iter(t.runtime().loaded_classes().into_iter().filter_map(mirror_if_ready));
    let list = list::NEW.construct(t, &[])?;
    for mirror in mirrors {
        list::ADD.call(t, &[list.into(), mirror.into()])?;
    }
    Ok(list)
}

pub fn unloaded_count(_: &Thread) -> i64 {
    STATE.event_classes.unloaded.load(SeqCst)
}

pub fn forget_unloaded(classes: &[ClassRef]) {
    let state = &STATE.event_classes;
    let count = classes.iter().filter(|class| is_recordable(class)).count();
    state.unloaded.fetch_add(count as i64, SeqCst);
    state.pending.lock().retain(|(class, _)| !class.owner().is_dead());
    state.instrumented.lock().retain(|class| !class.owner().is_dead());
}

pub fn is_instrumented(_: &Thread, class: ClassRef) -> bool {
    STATE.event_classes.instrumented.lock().contains(&class)
}

pub fn retransform(t: &Thread, mirrors: Obj) -> JResult<()> {
    let class_at = |index| mirrors.ref_element(t, index).and_then(Obj::as_class);
    let classes = Vec::from_iter((0..mirrors.length()).filter_map(class_at));
    for &class in classes.iter().filter(|class| !is_instrumented(t, class)) {
        STATE.event_classes.instrumented.lock().push(class);
    }
    (services().retransform)(t, &classes).map_err(|cause| {
        let message = format!("the flight recorder cannot instrument {classes:?}: {cause}");
        throw::named(t, "java/lang/IllegalStateException", Some(&message), t.take_exception())
    })
}

/// What the recorder makes of a new class file for a loaded class, if it changes that.
pub fn transform(t: &Thread, class: ClassRef, bytes: &[u8]) -> JResult<Option<Vec<u8>>> {
    let amended = members::amend(class, bytes);
    if !is_instrumented(t, class) {
        return Ok(amended);
    }
    let id = recorder().store.write().constants.class_id(class) as i64;
    let array = allocate::array_of(t, text::byte_array_class(t)?, amended.as_deref().unwrap_or(bytes))?;
    let (id, unused, mirror, array) = (id.into(), false.into(), class.mirror(t)?.into(), array.into());
    let result = match Release::current() {
        Release::Jdk17 => upcalls::ON_RETRANSFORM_17.call(t, &[id, unused, mirror, array]),
        _ => upcalls::ON_RETRANSFORM.call(t, &[id, unused, unused, mirror, array]),
    };
    Ok(result?.obj().map(Obj::to_vec).or(amended))
}

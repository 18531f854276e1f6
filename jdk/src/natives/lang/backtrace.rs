//! Stack traces. A throwable keeps one `long` for each frame until somebody asks for the elements.
//!
//! Each `long` packs a method and a bytecode index, and the backtrace is the array of them. If one of the classes could
//! be unloaded, the backtrace is an `Object[]` of that array and of the objects that keep those classes loaded. So the
//! methods are valid for as long as the backtrace is reachable.

#![expect(unsafe_code)]

use bromo_linker::Primitive;
use bromo_runtime::object::{Layout, allocate};
use bromo_runtime::stack::Frame;
use bromo_runtime::{ClassRef, JResult, MethodRef, Obj, Thread, throw};
use smallvec::SmallVec;

use crate::bind::known::{class_loader, object, stack_trace_element as element, throwable};
use crate::bind::{Natives, Place, natives, source_file, text};
use crate::config::{Traces, config};

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/Throwable" {
        "fillInStackTrace" "(I)Ljava/lang/Throwable;" => fill_in_stack_trace;
    }
    class "java/lang/StackTraceElement" {
        static "initStackTraceElements" "([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;)V" => init_from_throwable;
        static "initStackTraceElements" "([Ljava/lang/StackTraceElement;Ljava/lang/Object;I)V" => init_from_backtrace;
    }
    class "java/lang/NullPointerException" {
        "getExtendedNPEMessage" "()Ljava/lang/String;" => null_message as JVM_GetExtendedNPEMessage;
    }
    export JVM_FillInStackTrace => record;
};

const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

/// What [`record`] has kept in `throwable`. The places are held for the current scope.
pub fn places_of(t: &Thread, throwable: Obj) -> impl Iterator<Item = Place> + use<> {
    places_in(t, throwable::BACKTRACE.get(t, throwable))
}

fn has_keepers(backtrace: Obj) -> bool {
    backtrace.shape().layout == Layout::References
}

fn places_in(t: &Thread, backtrace: Option<Obj>) -> impl Iterator<Item = Place> + use<> {
    let places = match backtrace {
        Some(parts) if has_keepers(parts) => parts.ref_element(t, 0),
        _ => backtrace,
    };
    // SAFETY: `record` has written them, and the backtrace keeps their classes.
    places.map_or_else(Vec::new, Obj::to_vec).into_iter().map(|bits| unsafe { Place::from_bits(bits) })
}

/// The frames that a stack trace shows.
pub fn visible<'t>(frames: impl Iterator<Item = Frame<'t>>) -> impl Iterator<Item = Place> {
    frames.filter(|frame| !frame.method().traits().hidden).take(config().settings.traces.depth).map(Place::of)
}

/// Records the current thread's stack in `throwable`, without the frames that are making it.
pub fn record(t: &Thread, throwable: Obj) -> JResult<()> {
    let Traces { depth, in_throwables: true } = config().settings.traces else { return Ok(()) };
    let mut frames = t.frames();
    let mut next = frames.next();
    let is_own = |frame: &Frame| throwable.is_instance_of(frame.method().class());
    while next.as_ref().is_some_and(|frame| frame.method().traits().fills_in_trace && is_own(frame)) {
        next = frames.next();
    }
    while next.as_ref().is_some_and(|frame| frame.method().traits().is_constructor && is_own(frame)) {
        next = frames.next();
    }
    let mut places = SmallVec::<[u64; 128]>::new();
    // The trace may be read after the last other use of a class in it.
    let mut classes = SmallVec::<[ClassRef; 8]>::new();
    let mut flag =
        if next.is_some_and(|frame| frame.method().traits().hidden) { Place::BELOW_HIDDEN } else { 0 };
    while let Some(frame) = &next
        && places.len() < depth
    {
        let method = frame.method();
        if !method.traits().hidden {
            places.push(Place::of(*frame).to_bits() | flag);
            flag = 0;
            let owner = method.class().owner();
            if !owner.is_lasting() && classes.last().is_none_or(|last| !std::ptr::eq(last.owner(), owner)) {
                classes.push(method.class());
            }
        }
        next = frames.next();
    }
    let mut backtrace =
        allocate::array_of(t, t.runtime().primitive(Primitive::Long).array_class(t)?, &places)?;
    if !classes.is_empty() {
        let keepers = classes.iter().filter_map(|class| class.keeper(t));
        let parts: SmallVec<[Obj; 8]> = std::iter::once(backtrace).chain(keepers).collect();
        backtrace = object::CLASS.array_of(t, parts, |t, part| Ok(t.local(part)))?;
    }
    throwable::BACKTRACE.set(t, throwable, Some(backtrace));
    throwable::DEPTH.set(t, throwable, places.len() as i32);
    Ok(())
}

/// Replaces a backtrace that keeps classes loaded by its elements, if there is room to make those.
pub fn release_classes(t: &Thread, throwable: Obj) {
    if throwable::BACKTRACE.get(t, throwable).is_some_and(has_keepers) {
        match throwable::GET_OUR_STACK_TRACE.call(t, &[throwable.into()]) {
            Ok(_) => throwable::BACKTRACE.set(t, throwable, None),
            Err(_) => {
                t.take_exception();
            }
        }
    }
}

fn fill_in_stack_trace<'t>(t: &'t Thread, this: Obj<'t>, _: i32) -> Obj<'t> {
    // With no room for a trace, the exception is still the one that the program asked for.
    if record(t, this).is_err() {
        t.take_exception();
    }
    this
}

fn init_from_throwable(t: &Thread, elements: Obj, throwable: Obj) -> JResult<()> {
    init_from_backtrace(t, elements, throwable::BACKTRACE.get(t, throwable), 0)
}

fn init_from_backtrace(t: &Thread, elements: Obj, backtrace: Option<Obj>, _depth: i32) -> JResult<()> {
    for (index, place) in places_in(t, backtrace).take(elements.length()).enumerate() {
        t.scope(|t| {
            let element = elements.ref_element(t, index).ok_or_else(|| throw::null_pointer(t))?;
            fill_element(t, element, place.method(), place.bci())
        })?;
    }
    Ok(())
}

/// A `StackTraceElement[]`.
pub fn new_elements<'t>(t: &'t Thread, places: &[Place]) -> JResult<Obj<'t>> {
    element::CLASS.array_of(t, places, |t, place| {
        let element = element::CLASS.allocate(t)?;
        fill_element(t, element, place.method(), place.bci())?;
        Ok(element)
    })
}

/// Sets every field of a `StackTraceElement`.
pub fn fill_element(t: &Thread, element: Obj, method: MethodRef, bci: u16) -> JResult<()> {
    let class = method.class();
    let module = t.runtime().linker().module(class.module());
    let file = source_file(method.version());
    let intern = |text: &Option<String>| text.as_ref().map(|text| text::intern_str(t, text)).transpose();
    let loader_name = class.loader().object(t).and_then(|loader| class_loader::NAME.get(t, loader));
    let line = method.line_number(bci).map_or(UNKNOWN_LINE, i32::from);

    element::CLASS_OBJECT.set(t, element, Some(class.mirror(t)?));
    element::CLASS_NAME.set(t, element, Some(text::class_name(t, class)?));
    element::METHOD_NAME.set(t, element, Some(text::intern(t, method.name())?));
    element::LOADER_NAME.set(t, element, loader_name);
    element::MODULE_NAME.set(t, element, intern(&module.name)?);
    element::MODULE_VERSION.set(t, element, intern(&module.version)?);
    element::FILE_NAME.set(t, element, file.map(|file| text::intern(t, file)).transpose()?);
    element::LINE.set(t, element, if method.flags().is_native() { NATIVE_LINE } else { line });
    Ok(())
}

fn null_message<'t>(t: &'t Thread, exception: Obj) -> JResult<Option<Obj<'t>>> {
    if config().adjustable().plain_null_messages {
        return Ok(None);
    }
    let place = places_of(t, exception).next().filter(|place| !place.is_below_hidden());
    let message = place.and_then(|place| super::null_message::describe(place.method(), place.bci()));
    message.map(|message| text::new_string(t, &message)).transpose()
}

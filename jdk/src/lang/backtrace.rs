//! Stack traces. A throwable keeps one `long` for each frame until somebody asks for the elements.
//!
//! The backtrace is that array. If a class in it could be unloaded, it is an `Object[]` of that array and of what keeps
//! each such class, so that whoever holds a backtrace can read it.

#![expect(unsafe_code)]

use std::fmt;

use bromo_classfile::Mutf8;
use bromo_classfile::attribute::SourceFile;
use bromo_linker::Primitive;
use bromo_runtime::metadata::Method;
use bromo_runtime::object::{Layout, allocate};
use bromo_runtime::stack::Frame;
use bromo_runtime::{ClassRef, JResult, MethodRef, Obj, Thread, throw};
use smallvec::SmallVec;

use crate::known::{class_loader, object, stack_trace_element as element, throwable};
use crate::library::jdk;
use crate::native::{Natives, natives};
use crate::text;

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

pub const MAX_DEPTH: usize = 1024;
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

/// How much stack traces hold.
#[derive(Clone, Copy, Debug)]
pub struct Traces {
    /// `-XX:MaxJavaStackTraceDepth`.
    pub depth: usize,
    /// `-XX:+StackTraceInThrowable`.
    pub in_throwables: bool,
}

impl Default for Traces {
    fn default() -> Traces {
        Traces { depth: MAX_DEPTH, in_throwables: true }
    }
}

/// A method, and in the 16 bits that no address uses an offset in its bytecode.
#[derive(Clone, Copy)]
pub struct Place(u64);

impl Place {
    const BCI_SHIFT: u32 = 48;

    /// Marks the first place of a trace if the frame that threw is a hidden one. No method has an odd address.
    const BELOW_HIDDEN: u64 = 1;

    pub fn of(frame: Frame) -> Place {
        Place::new(frame.method(), frame.bci())
    }

    fn new(method: MethodRef, bci: u16) -> Place {
        Place(method.to_bits() | u64::from(bci) << Place::BCI_SHIFT)
    }

    /// Keeps the method's class loaded for the current scope, which may outlast the frame.
    pub fn held(self, t: &Thread) -> Place {
        let _handle = self.method().class().keeper(t);
        self
    }

    pub fn method(self) -> MethodRef {
        // SAFETY: a place comes from a frame or from a backtrace, and is used while that lasts or it is `held`.
        unsafe { Method::from_bits(self.0 & ((1 << Place::BCI_SHIFT) - 1) & !Place::BELOW_HIDDEN) }
    }

    /// As a line of a stack trace.
    pub fn with_source(self, t: &Thread) -> String {
        let (method, class) = (self.method(), self.method().class());
        let module = t.runtime().linker().module(class.module());
        let version = module.version.as_ref().map(|version| format!("@{version}")).unwrap_or_default();
        let module = module.name.as_ref().map(|name| format!("{name}{version}/")).unwrap_or_default();
        let source = match (source_file(class), method.line_number(self.bci())) {
            _ if method.flags().is_native() => "Native Method".into(),
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.to_string(),
            (None, _) => "Unknown Source".into(),
        };
        format!("{class}.{}({module}{source})", method.name())
    }

    fn bci(self) -> u16 {
        (self.0 >> Place::BCI_SHIFT) as u16
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.method();
        write!(f, "{}.{}", method.class(), method.name())?;
        method.line_number(self.bci()).map_or(Ok(()), |line| write!(f, " (line {line})"))
    }
}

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
    places.map_or_else(Vec::new, Obj::to_vec).into_iter().map(Place)
}

/// The frames that a stack trace shows.
pub fn visible<'t>(frames: impl Iterator<Item = Frame<'t>>) -> impl Iterator<Item = Place> {
    frames.filter(|frame| !frame.method().traits().hidden).take(jdk().settings.traces.depth).map(Place::of)
}

/// Records the current thread's stack in `throwable`, without the frames that are making it.
pub fn record(t: &Thread, throwable: Obj) -> JResult<()> {
    let Traces { depth, in_throwables: true } = jdk().settings.traces else { return Ok(()) };
    let mut frames = t.frames();
    let mut next = frames.next();
    for name in ["fillInStackTrace", "<init>"] {
        while next.is_some_and(|frame| {
            throwable.is_instance_of(frame.method().class()) && frame.method().name() == name
        }) {
            next = frames.next();
        }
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
            places.push(Place::new(method, frame.bci()).0 | std::mem::take(&mut flag));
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
pub fn let_classes_go(t: &Thread, throwable: Obj) {
    if throwable::BACKTRACE.get(t, throwable).is_some_and(has_keepers) {
        match throwable::GET_OUR_STACK_TRACE.call(t, &[throwable.into()]) {
            Ok(_) => throwable::BACKTRACE.set(t, throwable, None),
            Err(_) => drop(t.take_exception()),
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
    places_in(t, backtrace).take(elements.length()).enumerate().try_for_each(|(index, place)| {
        t.scope(|t| {
            let element = elements.ref_element(t, index).ok_or_else(|| throw::null_pointer(t))?;
            fill_element(t, element, place.method(), place.bci())
        })
    })
}

/// A `StackTraceElement[]`.
pub fn new_elements<'t>(t: &'t Thread, places: &[Place]) -> JResult<Obj<'t>> {
    element::CLASS.array_of(t, places, |t, place| {
        let element = element::CLASS.allocate(t)?;
        fill_element(t, element, place.method(), place.bci())?;
        Ok(element)
    })
}

pub fn source_file(class: ClassRef) -> Option<Mutf8<'static>> {
    class.pool().utf8(class.attributes().get::<SourceFile>().ok()??.0).ok()
}

/// Sets every field of a `StackTraceElement`.
pub fn fill_element(t: &Thread, element: Obj, method: MethodRef, bci: u16) -> JResult<()> {
    let class = method.class();
    let module = t.runtime().linker().module(class.module());
    let file = source_file(class);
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
    if jdk().adjustable.read().plain_null_messages {
        return Ok(None);
    }
    let place = places_of(t, exception).next().filter(|place| place.0 & Place::BELOW_HIDDEN == 0);
    let message = place.and_then(|place| super::null_message::describe(place.method(), place.bci()));
    message.map(|message| text::new_string(t, &message)).transpose()
}

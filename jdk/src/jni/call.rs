//! Finding and calling methods and constructors.

use bromo_classfile::{FieldType, MethodDescriptor, Mutf8};
use bromo_runtime::stack::upcall;
use bromo_runtime::{ClassRef, JResult, MethodRef, Obj, Thread, Value, throw};
use smallvec::SmallVec;

use super::Utf;
use crate::arch::variadic::VaList;
use crate::bind::Ignored;
use crate::bind::env::{JObject, resolve};
use crate::natives::lang::object::allocate_instance;

pub const NO_SUCH_METHOD: &str = "java/lang/NoSuchMethodError";

/// Initialises `class`, and looks in it, in its superclasses, and then among the instance methods of its interfaces.
/// Constructors and initialisers are not inherited. As in all of the JNI, access is not checked.
pub fn find(
    t: &Thread,
    class: ClassRef,
    name: Mutf8,
    descriptor: Mutf8,
    is_static: bool,
) -> JResult<MethodRef> {
    let missing = |message: &str| throw::named(t, NO_SUCH_METHOD, Some(message), None);
    class.initialize(t)?;
    let method = if name.as_bytes().starts_with(b"<") {
        class.declared_method(name, descriptor)
    } else {
        let inherited = || {
            let methods =
                class.all_interfaces().iter().filter_map(|interface| interface.find_method(name, descriptor));
            methods
                .map(|method| t.runtime().method_of(method))
                .find(|method| !method.flags().is_static() && !method.flags().is_private())
        };
        class.superclasses().find_map(|class| class.declared_method(name, descriptor)).or_else(inherited)
    };
    match method {
        Some(method) if method.flags().is_static() == is_static => Ok(method),
        Some(_) => {
            let (modifier, class) = (if is_static { "static " } else { "" }, class.descriptor());
            Err(missing(&format!("{modifier}{}.{name}{descriptor}", class.as_mutf8())))
        }
        None => Err(missing(&name.to_str_lossy())),
    }
}

pub fn method_id<const STATIC: bool>(
    t: &Thread,
    class: ClassRef,
    name: Utf,
    descriptor: Utf,
) -> JResult<MethodRef> {
    find(t, class, name.0.unwrap_or(Mutf8::new(b"<init>")), descriptor.or_empty(), STATIC)
}

/// The arguments as C passes them: a pointer to a `va_list` or to an array of `jvalue`.
pub trait Source: Sized {
    /// Gives a function for the bits of each argument in turn, which is told the parameter's type.
    ///
    /// # Safety
    /// The arguments must have those types.
    unsafe fn reader(source: *const Self) -> impl FnMut(FieldType) -> u64;
}

impl Source for VaList {
    unsafe fn reader(list: *const VaList) -> impl FnMut(FieldType) -> u64 {
        // SAFETY: the caller's promise.
        let mut list = unsafe { (*list).clone() };
        move |parameter| {
            // SAFETY: the caller's promise.
            let bits = unsafe { list.next(matches!(parameter, FieldType::Float | FieldType::Double)) };
            // C promotes a variable argument from `float` to `double`.
            if parameter == FieldType::Float { (f64::from_bits(bits) as f32).to_bits().into() } else { bits }
        }
    }
}

/// A `jvalue`.
#[repr(transparent)]
pub struct JValue(u64);

impl Source for JValue {
    unsafe fn reader(mut next: *const JValue) -> impl FnMut(FieldType) -> u64 {
        // SAFETY: the caller's promise.
        move |_| unsafe {
            next = next.add(1);
            next.sub(1).read_volatile().0
        }
    }
}

fn arguments<'t, S: Source>(
    t: &'t Thread,
    method: MethodRef,
    receiver: Option<Obj<'t>>,
    source: *const S,
) -> JResult<SmallVec<[Value<'t>; 8]>> {
    let descriptor =
        MethodDescriptor::parse(method.descriptor()).map_err(|error| throw::malformed(t, error))?;
    // SAFETY: C passes what the descriptor asks for.
    let mut read = unsafe { S::reader(source) };
    let parameters = descriptor.parameters().iter().map(|&parameter| {
        let bits = read(parameter);
        match parameter {
            FieldType::Boolean => (bits as u8 != 0).into(),
            FieldType::Byte => (bits as i8).into(),
            FieldType::Char => (bits as u16).into(),
            FieldType::Short => (bits as i16).into(),
            FieldType::Int => (bits as i32).into(),
            FieldType::Long => (bits as i64).into(),
            FieldType::Float => f32::from_bits(bits as u32).into(),
            FieldType::Double => f64::from_bits(bits).into(),
            // SAFETY: as above.
            FieldType::Object(_) | FieldType::Array(_) => unsafe { resolve(t, bits as JObject) }.into(),
        }
    });
    Ok(receiver.map(Value::from).into_iter().chain(parameters).collect())
}

pub fn virtual_method<'t, S: Source>(
    t: &'t Thread,
    this: Obj<'t>,
    method: MethodRef,
    source: *const S,
) -> JResult<Value<'t>> {
    nonvirtual_method(t, this, Ignored, this.class().select(t, method)?, source)
}

pub fn nonvirtual_method<'t, S: Source>(
    t: &'t Thread,
    this: Obj<'t>,
    _class: Ignored,
    method: MethodRef,
    source: *const S,
) -> JResult<Value<'t>> {
    let receiver = if method.flags().is_static() { None } else { Some(this) };
    upcall::call(t, method, &arguments(t, method, receiver, source)?)
}

pub fn static_method<S: Source>(
    t: &Thread,
    _class: Ignored,
    method: MethodRef,
    source: *const S,
) -> JResult<Value<'_>> {
    if !method.flags().is_static() {
        return Err(throw::null_pointer(t));
    }
    method.class().initialize(t)?;
    upcall::call(t, method, &arguments(t, method, None, source)?)
}

pub fn new_object<S: Source>(
    t: &Thread,
    class: ClassRef,
    constructor: MethodRef,
    source: *const S,
) -> JResult<Obj<'_>> {
    let object = allocate_instance(t, class)?;
    nonvirtual_method(t, object, Ignored, constructor, source)?;
    Ok(object)
}

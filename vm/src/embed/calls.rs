//! Calls in both directions. Every value is checked against its descriptor, since the VM trusts those.

use bromo_classfile::{FieldType, Kind, MethodDescriptor, Mutf8Buf};
use bromo_jdk::embedding;
use bromo_runtime::metadata::loading;
use bromo_runtime::stack::upcall;
use bromo_runtime::{
    Args, ClassRef, Exception as Kinds, JResult, MethodRef, Obj, Thread, Thrown, Value as Slot, throw,
};

use super::closure::Closure;
use super::{Exception, Value, access};

fn descriptor_of(method: MethodRef) -> MethodDescriptor<'static> {
    MethodDescriptor::parse(method.descriptor()).expect("the class has been checked")
}

fn illegal(t: &Thread, message: String) -> Thrown {
    throw::new(t, Kinds::IllegalArgument, message)
}

fn checked<'t>(
    t: &'t Thread,
    method: MethodRef,
    declared: Option<FieldType>,
    value: &Value,
) -> JResult<Slot<'t>> {
    let slot = value.to_slot(t, declared)?;
    let fits = match (slot, declared) {
        (Some(Slot::Ref(Some(object))), Some(FieldType::Object(name) | FieldType::Array(name))) => {
            object.is_instance_of(loading::load_class(t, method.class().loader(), name)?)
        }
        _ => true,
    };
    let wanted = || declared.map_or("void".into(), |declared| declared.java_name());
    slot.filter(|_| fits)
        .ok_or_else(|| illegal(t, format!("{method} needs {}, not {}", wanted(), value.describe())))
}

fn arguments_for<'t>(t: &'t Thread, method: MethodRef, arguments: &[Value]) -> JResult<Vec<Slot<'t>>> {
    let descriptor = descriptor_of(method);
    if descriptor.parameters().len() != arguments.len() {
        return Err(illegal(
            t,
            format!("{method} takes {} arguments, not {}", descriptor.parameters().len(), arguments.len()),
        ));
    }
    descriptor
        .parameters()
        .iter()
        .zip(arguments)
        .map(|(&declared, value)| checked(t, method, Some(declared), value))
        .collect()
}

fn missing(t: &Thread, class: ClassRef, kind: &str, name: &str, descriptor: &str) -> Thrown {
    throw::named(
        t,
        "java/lang/NoSuchMethodError",
        Some(&format!("{class} has no {kind} {name}{descriptor}")),
        None,
    )
}

pub fn call(
    t: &Thread,
    class: ClassRef,
    receiver: Option<Obj>,
    name: &str,
    descriptor: &str,
    arguments: &[Value],
) -> JResult<Value> {
    class.initialize(t)?;
    let found = embedding::method(
        t,
        class,
        Mutf8Buf::from(name).as_mutf8(),
        Mutf8Buf::from(descriptor).as_mutf8(),
        receiver.is_none(),
    );
    // The descriptor of a signature polymorphic method says nothing of what it takes.
    let found =
        found.ok().filter(|method| !name.starts_with('<') && !method.linked().is_signature_polymorphic());
    let kind = if receiver.is_some() { "instance method" } else { "static method" };
    let method = found.ok_or_else(|| missing(t, class, kind, name, descriptor))?;
    access::check(t, class, method)?;
    let slots: Vec<Slot> = receiver
        .map(|receiver| t.local(receiver).into())
        .into_iter()
        .chain(arguments_for(t, method, arguments)?)
        .collect();
    let result = if receiver.is_some() {
        upcall::call_virtual(t, method, &slots)
    } else {
        upcall::call(t, method, &slots)
    }?;
    Ok(Value::from_slot(t, descriptor_of(method).return_type(), result))
}

pub fn construct<'t>(
    t: &'t Thread,
    class: ClassRef,
    descriptor: &str,
    arguments: &[Value],
) -> JResult<Obj<'t>> {
    let found = class.declared_method("<init>", Mutf8Buf::from(descriptor).as_mutf8());
    let constructor = found.ok_or_else(|| missing(t, class, "constructor", "", descriptor))?;
    access::check(t, class, constructor)?;
    upcall::construct(t, constructor, &arguments_for(t, constructor, arguments)?)
}

fn arguments_in(t: &Thread, args: Args) -> Vec<Value> {
    let (method, mut values) = (args.method(), Vec::new());
    let mut slot = u16::from(!method.flags().is_static());
    values.extend((slot == 1).then(|| Value::from_slot(t, None, args.receiver().into())));
    for &declared in descriptor_of(method).parameters() {
        let value = match declared.kind() {
            Kind::Int => args.int(slot).into(),
            Kind::Long => args.long(slot).into(),
            Kind::Float => args.float(slot).into(),
            Kind::Double => args.double(slot).into(),
            Kind::Reference => args.obj(slot).into(),
        };
        values.push(Value::from_slot(t, Some(declared), value));
        slot += declared.slots();
    }
    values
}

pub fn define_native(
    t: &Thread,
    class: ClassRef,
    name: &str,
    descriptor: &str,
    body: Closure,
) -> JResult<()> {
    if embedding::is_of_the_jdk(t, class) {
        return Err(illegal(t, format!("{class} is a class of the JDK")));
    }
    let found = class.declared_method(Mutf8Buf::from(name).as_mutf8(), Mutf8Buf::from(descriptor).as_mutf8());
    let method = found
        .filter(|method| method.flags().is_native())
        .ok_or_else(|| missing(t, class, "native method", name, descriptor))?;
    method.set_native(Some(Box::new(move |t, args| {
        let arguments = arguments_in(t, args);
        let panicked =
            |message| Err(Exception::new("java.lang.Error", format!("{method} has panicked: {message}")));
        match embedding::outside(t, || body.call(arguments)).unwrap_or_else(panicked) {
            Ok(result) => checked(t, method, descriptor_of(method).return_type(), &result),
            Err(exception) => Err(exception.throw(t)),
        }
    })));
    Ok(())
}

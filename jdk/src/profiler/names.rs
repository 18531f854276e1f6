//! Classes, methods and places, as a Java programmer would name them.

use bromo_runtime::code::InsnIndex;
use bromo_runtime::{ClassRef, MethodRef};

/// In the name of each class that the library makes for a lambda.
const LAMBDA: &str = "$$Lambda";

/// The package with its final dot, and the rest.
pub fn split(class: ClassRef) -> (String, String) {
    let mut package = class.type_name();
    let name = package.split_off(package.rfind('.').map_or(0, |dot| dot + 1));
    (package, name)
}

/// `HashMap.get`, or `Main$$Lambda(length).apply`
pub fn method(method: MethodRef) -> String {
    let class = split(method.class()).1;
    match lambda_body(method.class()).zip(class.split_once(LAMBDA)) {
        Some((body, (host, _))) => format!("{host}{LAMBDA}({}).{}", body.name(), method.name()),
        None => format!("{class}.{}", method.name()),
    }
}

/// `HashMap`, or `lambda String::length`
pub fn receiver(class: ClassRef) -> String {
    match lambda_body(class) {
        Some(body) => format!("lambda {}::{}", split(body.class()).1, body.name()),
        None => split(class).1,
    }
}

/// What the class of a lambda passes its calls on to, once it has run. Its own name tells only where it was made.
fn lambda_body(class: ClassRef) -> Option<MethodRef> {
    if !class.is_hidden() || !class.name().to_str_lossy().contains(LAMBDA) {
        return None;
    }
    let own = class.methods().filter(|method| method.is_virtual());
    let callees = own.filter_map(|method| class.method_at(method.index()).decoded()).flat_map(|code| {
        let indices = (0..code.insns().len() as u32).map(InsnIndex);
        indices.filter(|&index| code.insn(index).op().is_call()).filter_map(|index| code.method_at(index))
    });
    let converts = |method: &MethodRef| {
        let name = method.name().to_str_lossy();
        method.class().package() == "java/lang" && (name == "valueOf" || name.ends_with("Value"))
    };
    // Of a reference to a conversion, it cannot be told which call is the lambda's own.
    callees.map(|(_, method)| method).find(|method| !converts(method))
}

/// `Main.java:12`
pub fn line(method: MethodRef, bci: u16) -> String {
    match (method.version().source_file(), method.line_number(bci)) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (None, Some(line)) => format!("line {line}"),
        (_, None) => format!("bytecode offset {bci}"),
    }
}

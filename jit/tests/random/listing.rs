//! The generated methods as text.

use std::fmt::Write;

use bromo_classfile::{ClassFile, Instruction, MemberIndex};

use crate::method;

/// The methods that depend on the script.
const SHOWN: [&str; 4] = ["<clinit>", "<init>", "inner", "run"];

pub fn of(script: &[u8]) -> String {
    let bytes = &method::classes(script)[1];
    let class = ClassFile::parse(bytes).unwrap();
    let pool = class.pool.view();
    let member = |index: MemberIndex| {
        let member = pool.member_ref(index).unwrap();
        format!("{}.{}:{}", member.class_name, member.name, member.descriptor)
    };
    let mut text = format!("class T, version {}\n", class.version);
    for method in &class.methods {
        let [name, descriptor] = [method.name, method.descriptor].map(|index| pool.utf8(index).unwrap());
        let Some(code) = method.code().filter(|_| SHOWN.iter().any(|shown| name == *shown)) else { continue };
        writeln!(text, "{name}{descriptor} {:?}", method.flags).unwrap();
        for (offset, instruction) in code.instructions().map(Result::unwrap) {
            let line = match instruction {
                Instruction::Field { op, index } => format!("{op:?} {}", member(index)),
                Instruction::Invoke { kind, index, .. } => format!("Invoke{kind:?} {}", member(index)),
                Instruction::Ldc(index) | Instruction::Ldc2(index) => {
                    format!("Ldc {:?}", pool.get(index).unwrap())
                }
                Instruction::New(class) => format!("New {}", pool.class_name(class).unwrap()),
                Instruction::CheckCast(class) => format!("CheckCast {}", pool.class_name(class).unwrap()),
                Instruction::InstanceOf(class) => format!("InstanceOf {}", pool.class_name(class).unwrap()),
                _ => format!("{instruction:?}"),
            };
            writeln!(text, "{offset:6}  {line}").unwrap();
        }
        for row in code.handlers.iter() {
            let caught =
                row.catch_type.map_or("any".into(), |class| pool.class_name(class).unwrap().to_string());
            writeln!(text, "  catch {caught} in {}..{} at {}", row.start_pc, row.end_pc, row.handler_pc)
                .unwrap();
        }
    }
    text
}

//! Whatever parses is written back unchanged, and whatever passes the format check can be followed.

#![no_main]

use bromo_classfile::{ClassFile, Code, Constant, Error, FieldType, MemberIndex, MethodDescriptor, Outline};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let is_placed = |error: Error| assert!(error.offset().is_some_and(|at| at <= bytes.len()), "{error}");
    let outline = Outline::parse(bytes);
    match ClassFile::parse(bytes) {
        Ok(class) => {
            assert!(class.to_bytes().unwrap() == bytes, "written differently");
            assert_eq!(outline.as_ref().unwrap().methods.len(), class.methods.len());
            for code in class.methods.iter().filter_map(|method| method.code()) {
                let mut again = Vec::new();
                for (pc, instruction) in code.instructions().map_while(Result::ok) {
                    _ = instruction.stack_effect(class.pool.view());
                    again.resize(pc as usize, 0);
                    instruction.encode(&mut again).unwrap();
                }
            }
        }
        Err(error) => is_placed(error),
    }
    let Ok(outline) = outline else { return };
    if let Err(error) = outline.check_format(bytes) {
        return is_placed(error);
    }
    let pool = outline.pool(bytes);
    for (index, constant) in pool.iter() {
        if let Constant::Member { .. } = constant {
            pool.member_ref(MemberIndex(index.0)).unwrap();
        }
    }
    pool.class_name(outline.this_class).unwrap();
    for field in &outline.fields {
        FieldType::parse(pool.utf8(field.descriptor).unwrap()).unwrap();
    }
    for method in &outline.methods {
        MethodDescriptor::parse(pool.utf8(method.descriptor).unwrap()).unwrap();
        method.attributes(pool).get::<Code>().unwrap();
    }
});

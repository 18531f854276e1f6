//! The [leaves](bromo_runtime::Leaf) that stand in for methods of the JDK.
//!
//! Each is a typed function that gives `None` to decline. It declines whatever would throw, and whatever
//! the releases of the JDK do differently. Before that it may write only what the method is about to write too.

mod arrays;
mod big_integer;
mod checksum;
mod cipher;
mod declare;
mod digest;
mod hash;
mod heap;
mod limbs;
mod math;
mod objects;
mod scan;
mod strings;
mod threads;
mod transfer;

use bromo_linker::{LoaderId, Method};
use bromo_runtime::Leaf;

use declare::ClassLeaves;
pub use math::find_strict_functions;

static TABLES: [&[ClassLeaves]; 9] = [
    arrays::LEAVES,
    big_integer::LEAVES,
    checksum::LEAVES,
    cipher::LEAVES,
    digest::LEAVES,
    math::LEAVES,
    objects::LEAVES,
    strings::LEAVES,
    threads::LEAVES,
];

pub fn of(method: Method) -> Option<&'static Leaf> {
    let class = Some(method.class()).filter(|class| class.loader() == LoaderId::BOOT)?.name();
    let rows = TABLES.iter().copied().flatten().find(|table| class.as_bytes() == table.name.as_bytes())?.rows;
    let wanted = (method.name().as_bytes(), method.descriptor().as_bytes());
    let row = rows.iter().find(|row| wanted == (row.name.as_bytes(), row.descriptor.as_bytes()))?;
    (row.is_native == method.flags().is_native()).then_some(&row.leaf)
}

#[cfg(test)]
mod tests {
    use bromo_classfile::{ClassFile, MethodDescriptor};
    use bromo_linker::source::JImage;

    use super::TABLES;
    use crate::boot::home::Home;

    /// The names of the methods that some release lacks, or has in Java where the others have a native.
    const VARYING: &[&str] = &[
        "java/lang/Class.getModifiers",
        "java/lang/Class.isArray",
        "java/lang/Class.isInterface",
        "java/lang/Class.isPrimitive",
        "java/lang/StringCoding.countPositives",
        "java/lang/StringUTF16.equals",
        "jdk/internal/util/ArraysSupport.vectorizedHashCode",
    ];

    #[test]
    fn every_leaf_reads_the_arguments_of_a_method_of_the_jdk() {
        let image = JImage::open(Home::find(None).unwrap().lib().join("modules")).unwrap();
        for class in TABLES.iter().copied().flatten() {
            let bytes = image.resource("java.base", &format!("{}.class", class.name)).unwrap().unwrap();
            let file = ClassFile::parse(&bytes).unwrap();
            let text = |index| file.pool.utf8(index).unwrap();
            for row in class.rows {
                let name = format!("{}.{}", class.name, row.name);
                let Some(method) = file.methods.iter().find(|method| {
                    text(method.name) == row.name
                        && text(method.descriptor) == row.descriptor
                        && method.flags.is_native() == row.is_native
                }) else {
                    assert!(VARYING.contains(&name.as_str()), "there is no {name}{}", row.descriptor);
                    continue;
                };
                let parameters = MethodDescriptor::parse(text(method.descriptor)).unwrap().parameter_slots();
                assert_eq!(row.slots, i32::from(parameters) + i32::from(!method.flags.is_static()), "{name}");
            }
        }
    }
}

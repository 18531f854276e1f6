//! The [library intrinsics](bromo_runtime::LibraryIntrinsic): Rust functions that stand in for methods of the JDK.
//! A new one is a row in the `intrinsics!` block of its file.
//! An inner loop in vector instructions or assembly goes to [`kernels`](crate::arch::kernels).
//! [`compiler`] names those that compilers expand themselves.
//!
//! Each is a typed function that gives `None` to decline. It declines whatever would throw, and whatever
//! the releases of the JDK do differently. Before that it may write only what the method is about to write too.
//! One whose time grows with its arguments works through [`pieces`].

#![expect(unsafe_code)]

mod arrays;
mod base64;
mod big_integer;
mod checksum;
mod cipher;
pub mod compiler;
mod declare;
mod digest;
mod ghash;
mod hash;
mod heap;
mod limbs;
mod math;
mod objects;
mod pieces;
mod strings;
mod threads;
mod transfer;

use bromo_linker::{LoaderId, Method};
use bromo_runtime::LibraryIntrinsic;

use declare::ClassIntrinsics;
pub use math::find_strict_functions;

static TABLES: &[&[ClassIntrinsics]] = &[
    arrays::INTRINSICS,
    base64::INTRINSICS,
    big_integer::INTRINSICS,
    checksum::INTRINSICS,
    cipher::INTRINSICS,
    digest::INTRINSICS,
    ghash::INTRINSICS,
    math::INTRINSICS,
    objects::INTRINSICS,
    strings::INTRINSICS,
    threads::INTRINSICS,
];

pub fn of(method: Method) -> Option<&'static LibraryIntrinsic> {
    if method.class().loader() != LoaderId::BOOT {
        return None;
    }
    let class = method.class().name();
    // Several files may name one class.
    let tables = TABLES.iter().copied().flatten().filter(|table| class.as_bytes() == table.name.as_bytes());
    let wanted = (method.name().as_bytes(), method.descriptor().as_bytes());
    let row = tables
        .flat_map(|table| table.rows)
        .find(|row| wanted == (row.name.as_bytes(), row.descriptor.as_bytes()))?;
    (row.is_native == method.flags().is_native()).then_some(&row.intrinsic)
}

#[cfg(test)]
mod tests {
    use bromo_classfile::{ClassFile, MethodDescriptor};
    use bromo_linker::source::JImage;
    use bromo_tests::Jdk;

    use super::TABLES;

    /// The beginnings of the names of methods that some releases lack, or have in Java where the others have a
    /// native, and those releases.
    const ABSENT: &[(&str, &[u16])] = &[
        ("java/lang/Class.getModifiers", &[25]),
        ("java/lang/Class.isArray", &[25]),
        ("java/lang/Class.isInterface", &[25]),
        ("java/lang/Class.isPrimitive", &[25]),
        ("java/lang/StrictMath.", &[21, 25]),
        ("java/lang/StrictMath.sqrt", &[17]),
        ("java/lang/StringCoding.countPositives", &[17]),
        ("java/lang/StringUTF16.equals", &[25]),
        ("java/lang/Thread.", &[17]),
        ("java/lang/VirtualThread.", &[17]),
        ("java/lang/VirtualThread.notifyJvmtiDisableSuspend", &[21]),
        ("java/lang/VirtualThread.notifyJvmtiHideFrames", &[25]),
        ("jdk/internal/util/ArraysSupport.vectorizedHashCode", &[17]),
        ("jdk/internal/vm/Continuation.", &[17]),
    ];

    #[test]
    fn every_intrinsic_reads_the_arguments_of_a_method_of_each_jdk() {
        for jdk in Jdk::all().unwrap().iter() {
            check(jdk);
        }
    }

    /// Without its field an intrinsic declines every call, which no result would show.
    #[test]
    fn each_jdk_declares_the_fields_that_intrinsics_read() {
        for jdk in Jdk::all().unwrap() {
            let image = JImage::open(jdk.home().join("lib/modules")).unwrap();
            for (class, fields) in [super::cipher::FIELDS, super::digest::FIELDS].concat() {
                let bytes = image.resource("java.base", &format!("{class}.class")).unwrap().expect(class);
                let file = ClassFile::parse(&bytes).unwrap();
                let text = |index| file.pool.utf8(index).unwrap();
                for &(name, descriptor) in fields {
                    let field = file.fields.iter().find(|field| text(field.name) == name);
                    let letter = field.map(|field| text(field.descriptor).as_bytes()[0]);
                    let letter = letter.map(|letter| if letter == b'[' { b'L' } else { letter });
                    assert_eq!(letter, descriptor.bytes().next(), "{class}.{name} on JDK {}", jdk.release());
                }
            }
        }
    }

    fn check(jdk: &Jdk) {
        let image = JImage::open(jdk.home().join("lib/modules")).unwrap();
        let release = jdk.release();
        for class in TABLES.iter().copied().flatten() {
            let module = if class.name.starts_with("jdk/jfr/") { "jdk.jfr" } else { "java.base" };
            let bytes = image.resource(module, &format!("{}.class", class.name)).unwrap();
            let file = bytes.as_ref().map(|bytes| ClassFile::parse(bytes).unwrap());
            for row in class.rows {
                let name = format!("{}.{}", class.name, row.name);
                let slots = file.as_ref().and_then(|file| {
                    let text = |index| file.pool.utf8(index).unwrap();
                    let method = file.methods.iter().find(|method| {
                        text(method.name) == row.name
                            && text(method.descriptor) == row.descriptor
                            && method.flags.is_native() == row.is_native
                    })?;
                    let parameters =
                        MethodDescriptor::parse(text(method.descriptor)).unwrap().parameter_slots();
                    Some(i32::from(parameters) + i32::from(!method.flags.is_static()))
                });
                let may_lack =
                    ABSENT.iter().any(|(start, on)| name.starts_with(start) && on.contains(&release));
                if slots.is_some() || !may_lack {
                    assert_eq!(slots, Some(row.slots), "{name}{} on JDK {release}", row.descriptor);
                }
            }
        }
    }
}

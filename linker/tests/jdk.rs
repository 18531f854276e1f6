//! The installed JDK's image, as real input.

use bromo_linker::source::JImage;
use bromo_linker::{ClassSource, Linker, LoaderId, Origin, Settings, SourceLoader, select};

mod common;

fn image() -> JImage {
    JImage::open(common::java_home().join("lib/modules")).unwrap()
}

fn linker() -> (Linker, SourceLoader) {
    let mut settings = Settings::default();
    (settings.max_version, settings.enable_preview) = (69, true);
    (Linker::with_settings(settings), SourceLoader::new(image()))
}

#[test]
fn the_image_finds_classes_packages_and_resources() {
    let image = image();
    assert_eq!(image.find("java/sql/Date").unwrap().unwrap().origin, Origin::Image("java.sql".into()));
    assert_eq!(image.module_of_package("java/lang").unwrap(), Some("java.base"));
    assert_eq!(image.module_of_package("java").unwrap(), None);
    assert!(
        image.resource("java.base", "module-info.class").unwrap().unwrap().starts_with(b"\xCA\xFE\xBA\xBE")
    );
    assert!(image.class("java.base", "java/sql/Date").unwrap().is_none());
    for name in ["java/lang/Nothing", "nowhere/Object", "Object", ""] {
        assert!(image.find(name).unwrap().is_none(), "{name}");
    }
}

#[test]
fn every_concrete_class_of_java_util_implements_its_interfaces() {
    let (linker, mut env) = linker();
    let names: Vec<_> =
        image().class_names().unwrap().into_iter().filter(|n| n.starts_with("java/util/")).collect();
    assert!(names.len() > 1000);
    for name in names {
        let class = linker.load(&mut env, LoaderId::BOOT, &name).unwrap();
        linker.link_with_supertypes(&mut env, &class).unwrap();
        let supertypes = class.ancestry().chain(class.all_interfaces().iter().map(|interface| &**interface));
        for method in supertypes.flat_map(|supertype| supertype.methods()) {
            if !class.flags().is_abstract() && method.is_virtual() {
                let selected = select(&class, method).unwrap();
                assert_eq!((selected.name(), selected.descriptor()), (method.name(), method.descriptor()));
            }
        }
    }
}

#[test]
fn a_signature_polymorphic_method_takes_any_descriptor() {
    let (linker, mut env) = linker();
    for (class, name) in
        [("java/lang/invoke/MethodHandle", "invokeExact"), ("java/lang/invoke/VarHandle", "set")]
    {
        let class = linker.load(&mut env, LoaderId::BOOT, class).unwrap();
        assert!(
            linker.resolve_method(&mut env, None, &class, name, "(IJ)D").unwrap().is_signature_polymorphic()
        );
        assert!(linker.resolve_method(&mut env, None, &class, "invokeWithArguments", "(IJ)D").is_err());
    }
}

#[test]
fn threads_that_race_to_load_agree() {
    let (linker, env) = linker();
    let load =
        || linker.load(&mut &env, LoaderId::BOOT, "[[Ljava/util/concurrent/ConcurrentSkipListMap;").unwrap();
    let classes = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(load)).map(|t| t.join().unwrap()));
    assert!(classes.iter().all(|class| *class == classes[0]));
}

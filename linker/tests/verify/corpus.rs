//! Real classes verify.

use std::sync::Arc;

use bromo_linker::source::{self, JImage};
use bromo_linker::{ClassSource, Linker, LoaderId, Settings, SourceLoader};

use crate::common::java_home;

pub fn image() -> JImage {
    JImage::open(java_home().join("lib/modules")).unwrap()
}

pub fn linker() -> Linker {
    let mut settings = Settings::default();
    (settings.max_version, settings.enable_preview) = (69, true);
    Linker::with_settings(settings)
}

#[test]
fn every_class_of_the_jdk_verifies() {
    let (linker, mut env) = (linker(), SourceLoader::new(image()));
    let names = image().class_names().unwrap();
    assert!(names.len() > 5000);
    for name in names {
        let class = linker.load(&mut env, LoaderId::BOOT, &name).unwrap();
        let report = linker.verify(&mut env, &class).unwrap();
        assert!(report.failures.is_empty() && report.missing.is_empty(), "{name}: {report:?}");
    }
}

#[test]
fn computed_stack_maps_pass_type_checking() {
    let (linker, mut env) = (linker(), SourceLoader::new(image()));
    let names = image().class_names().unwrap();
    for name in names.iter().filter(|name| name.starts_with("java/util/")) {
        let original = image_class(&linker, &mut env, name);
        let bytes = linker.add_stack_maps(&mut env, LoaderId::BOOT, original.bytes().unwrap()).unwrap();
        let class = linker.derive(&mut env, bromo_linker::Definition::new(LoaderId::BOOT, bytes)).unwrap();
        let report = linker.verify(&mut env, &class).unwrap();
        assert!(report.failures.is_empty(), "{name}: {report:?}");
    }
}

fn image_class(linker: &Linker, env: &mut SourceLoader, name: &str) -> Arc<bromo_linker::Class> {
    linker.load(env, LoaderId::BOOT, name).unwrap()
}

#[test]
#[ignore = "needs JARS, a class path"]
fn every_class_of_some_jars_verifies() {
    let (linker, mut env) = (linker(), SourceLoader::new(image()));
    for path in std::env::split_paths(&std::env::var_os("JARS").expect("JARS is set")) {
        let jar = source::open(&path, 17).unwrap();
        let names = jar.class_names().unwrap();
        let loader = env.add(&linker, "jar", LoaderId::BOOT, jar);
        // A class whose supertype is in another jar does not load.
        let classes: Vec<_> =
            names.iter().filter_map(|name| linker.load(&mut env, loader, name).ok()).collect();
        for class in &classes {
            let failures = linker.verify(&mut env, class).unwrap().failures;
            assert!(failures.is_empty(), "{class} in {}: {failures:?}", path.display());
        }
        println!("{}: {} of {} classes", path.display(), classes.len(), names.len());
    }
}

//! What the targets that link classes share.

use std::path::PathBuf;
use std::sync::LazyLock;

use bromo_classfile::ClassFile;
use bromo_linker::source::JImage;
use bromo_linker::{Class, LinkError, Linker, Loader, LoaderId, Settings, SourceLoader};

/// The JDK's classes stay loaded from case to case.
static JDK: LazyLock<(Linker, SourceLoader)> = LazyLock::new(|| {
    let home = PathBuf::from(std::env::var_os("JAVA_HOME").expect("JAVA_HOME is set"));
    let mut settings = Settings::default();
    settings.max_version = 69;
    (Linker::with_settings(settings), SourceLoader::new(JImage::open(home.join("lib/modules")).unwrap()))
});

/// Has every loader ask the boot loader.
pub struct AskBoot;

impl Loader for AskBoot {
    type Error = LinkError;

    fn load(
        &mut self,
        linker: &Linker,
        _: LoaderId,
        name: bromo_classfile::Mutf8<'_>,
    ) -> Result<Option<std::sync::Arc<Class>>, LinkError> {
        linker.try_load(&mut &JDK.1, LoaderId::BOOT, name)
    }
}

/// Runs `work` with a new loader, which is unloaded afterwards.
pub fn with_loader<T>(work: impl FnOnce(&Linker, LoaderId) -> T) -> T {
    let loader = JDK.0.new_loader();
    let result = work(&JDK.0, loader);
    JDK.0.unload(loader);
    result
}

/// Mutates a class file. Two times in three only one method's instructions change, so that the class still loads.
pub fn mutate_class(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let choose_code = || {
        let class = ClassFile::parse(&data[..size]).ok()?;
        let bodies: Vec<_> = class.methods.iter().filter_map(|method| method.code()).collect();
        let code = &bodies[(seed as usize / 3).checked_rem(bodies.len())?].code;
        let start = data.element_offset(code.first()?)?;
        Some(start..start + code.len())
    };
    match (!seed.is_multiple_of(3) && size <= max_size).then(choose_code).flatten() {
        Some(code) => {
            libfuzzer_sys::fuzzer_mutate(&mut data[code.clone()], code.len(), code.len());
            size
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

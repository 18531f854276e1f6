//! The classes that a tool is asked about, and the loaders that find the classes that they name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bromo_classfile::Outline;
use bromo_linker::source::{Folder, JImage, Jar, Memory};
use bromo_linker::{Class, ClassBytes, ClassSource, Definition, LinkError, Linker, LoaderId, SourceLoader};

use super::Result;
use super::class_path::ClassPath;
use super::jdk::Jdk;

/// A class file that was asked about.
pub struct Target {
    /// A path, with `!/` and an entry's name after that of a jar.
    pub place: String,
    /// The name that it gives itself, wherever it lies.
    name: String,
    pub bytes: ClassBytes,
}

/// The targets, over the class path and the JDK.
pub struct Universe {
    pub linker: Linker,
    pub env: SourceLoader,
    image: JImage,
    loader: LoaderId,
}

impl Universe {
    /// Finds classes among `targets`, then on the class path, and then around the class files among `paths`.
    pub fn new(jdk: &Jdk, paths: &[PathBuf], targets: &[Result<Target>], class_path: ClassPath) -> Universe {
        // Of two with one name, the first is the one that others see.
        let named = targets.iter().flatten().rev().map(|target| (&*target.name, target.bytes.clone()));
        let mut sources: Vec<Box<dyn ClassSource>> =
            vec![Box::new(Memory::from_iter(named)), Box::new(class_path)];
        for path in paths.iter().filter(|path| is_class_file(path)) {
            sources.extend(root_of(path).map(|root| Box::new(Folder::new(root)) as _));
        }
        let (linker, mut env) = (jdk.linker(), SourceLoader::new(jdk.image.clone()));
        let loader = env.add(&linker, "app", LoaderId::BOOT, sources);
        Universe { linker, env, image: jdk.image.clone(), loader }
    }

    /// Makes a class of this very file, even if another has its name. One of the JDK's own names gets the JDK's
    /// loader, where its package is.
    pub fn derive(&self, target: &Target) -> std::result::Result<Arc<Class>, LinkError> {
        let is_in_jdk = matches!(self.image.find(&target.name), Ok(Some(_)));
        let loader = if is_in_jdk { LoaderId::BOOT } else { self.loader };
        let name = bromo_classfile::Mutf8Buf::from(&*target.name);
        let mut definition = Definition::new(loader, target.bytes.clone());
        definition.name = Some(name.as_mutf8());
        self.linker.derive(&mut &self.env, definition)
    }
}

fn is_class_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "class") && !path.is_dir()
}

/// The classes in a class file, a folder or a jar. One that cannot be read is an error among them, so that the
/// others are still examined.
pub fn read_targets(path: &Path, release: u16) -> Result<Vec<Result<Target>>> {
    let shown = path.display();
    if is_class_file(path) {
        let bytes = ClassBytes::read(path).map_err(|error| format!("{shown}: {error}"))?;
        return Ok(vec![target(shown.to_string(), bytes)]);
    }
    if path.is_dir() {
        return read_all(path, &Folder::new(path), |file| path.join(file).display().to_string());
    }
    let jar = Jar::open(path, release)?;
    read_all(path, &jar, |file| format!("{shown}!/{}", jar.entry_name(file)))
}

fn read_all(
    path: &Path,
    source: &impl ClassSource,
    place_of: impl Fn(&str) -> String,
) -> Result<Vec<Result<Target>>> {
    let read = |name: String| {
        let place = place_of(&format!("{name}.class"));
        let found = source.find(&name)?.ok_or_else(|| format!("{place} cannot be read"))?;
        target(place, found.bytes)
    };
    let names = source.class_names()?;
    if names.is_empty() {
        return Err(format!("{} holds no classes", path.display()).into());
    }
    Ok(names.into_iter().map(read).collect())
}

pub fn target(place: String, bytes: ClassBytes) -> Result<Target> {
    let name = name_in(&bytes).map_err(|error| format!("{place}: {error}"))?;
    Ok(Target { place, name, bytes })
}

fn name_in(bytes: &[u8]) -> bromo_classfile::Result<String> {
    let outline = Outline::parse(bytes)?;
    Ok(outline.pool(bytes).class_name(outline.this_class)?.to_string())
}

/// The folder in which a class file lies under its package's folders, if it does.
fn root_of(class_file: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(class_file).ok()?;
    let name = name_in(&ClassBytes::read(class_file).ok()?).ok()?;
    let root = path.ancestors().nth(name.split('/').count())?;
    (root.join(format!("{name}.class")) == path).then(|| root.to_owned())
}

//! The classes that a tool is asked about, and the loaders that find the classes that they name.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, io};

use bromo_classfile::{Outline, Version};
use bromo_linker::source::{self, Folder, JImage, Jar, Memory};
use bromo_linker::{
    Class, ClassBytes, ClassSource, Definition, LinkError, Linker, LoaderId, Settings, SourceLoader,
};

use super::Result;

/// A class file's major version less this is the Java release that introduced it.
const RELEASE_OFFSET: u16 = 44;

#[derive(clap::Args)]
pub struct Inputs {
    /// Class files, folders and jars
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// More folders and jars to find classes in, separated by `:`; also -cp or -classpath
    #[arg(long, value_name = "CP")]
    class_path: Option<OsString>,

    /// The JDK; otherwise JAVA_HOME, then `java` on the PATH
    #[arg(long, value_name = "DIR")]
    java_home: Option<PathBuf>,
}

/// A class file that was asked about.
pub struct Target {
    /// A path, with `!/` and an entry's name after that of a jar.
    pub place: String,
    /// The name that it gives itself, wherever it lies.
    name: String,
    bytes: ClassBytes,
}

/// The targets, over the class path and the JDK.
pub struct Universe {
    pub linker: Linker,
    pub env: SourceLoader,
    image: Arc<JImage>,
    loader: LoaderId,
}

impl Inputs {
    /// A class file that cannot be read is an error among the targets, so that the others are still examined.
    pub fn open(&self) -> Result<(Universe, Vec<Result<Target>>)> {
        let image = Arc::new(JImage::open(self.java_home()?.join("lib/modules"))?);
        let object = image.find("java/lang/Object")?.ok_or("the JDK has no java.lang.Object")?;
        let major = Version::of(&object.bytes)?.major;
        let release = major.saturating_sub(RELEASE_OFFSET);

        let mut targets = Vec::new();
        for path in &self.paths {
            let found = read_targets(path, release)?;
            if found.is_empty() {
                return Err(format!("{} holds no classes", path.display()).into());
            }
            targets.extend(found);
        }
        // Of two with one name, the first is the one that others see.
        let named = targets.iter().flatten().rev().map(|target| (&*target.name, target.bytes.clone()));
        let mut sources: Vec<Box<dyn ClassSource>> = vec![Box::new(Memory::from_iter(named))];
        for entry in self.class_path.iter().flat_map(env::split_paths) {
            for path in expand(entry)? {
                sources.push(source::open(path, release)?);
            }
        }
        for path in self.paths.iter().filter(|path| is_class_file(path)) {
            sources.extend(root_of(path).map(|root| Box::new(Folder::new(root)) as _));
        }

        let mut settings = Settings::default();
        (settings.max_version, settings.enable_preview) = (major, true);
        let (linker, mut env) = (Linker::with_settings(settings), SourceLoader::new(image.clone()));
        let loader = env.add(&linker, "app", LoaderId::BOOT, sources);
        Ok((Universe { linker, env, image, loader }, targets))
    }

    /// Any release will do, since no code of it runs.
    fn java_home(&self) -> Result<PathBuf> {
        let on_path = || {
            let java = env::split_paths(&env::var_os("PATH")?)
                .find_map(|dir| dir.join("java").canonicalize().ok())?;
            Some(java.ancestors().nth(2)?.to_owned())
        };
        let variable = || env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = self.java_home.clone().or_else(variable).or_else(on_path);
        Ok(home.ok_or("no JDK was found: there is no --java-home, no JAVA_HOME and no `java` on the PATH")?)
    }
}

impl Universe {
    /// Makes a class of this very file, even if another has its name. One of the JDK's own names gets the JDK's
    /// loader, where its package is.
    pub fn derive(&mut self, target: &Target) -> std::result::Result<Arc<Class>, LinkError> {
        let is_in_jdk = matches!(self.image.find(&target.name), Ok(Some(_)));
        let loader = if is_in_jdk { LoaderId::BOOT } else { self.loader };
        let name = bromo_classfile::Mutf8Buf::from(&*target.name);
        let mut definition = Definition::new(loader, target.bytes.clone());
        definition.name = Some(name.as_mutf8());
        self.linker.derive(&mut self.env, definition)
    }
}

fn is_class_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "class") && !path.is_dir()
}

fn read_targets(path: &Path, release: u16) -> Result<Vec<Result<Target>>> {
    let shown = path.display();
    if is_class_file(path) {
        let bytes = fs::read(path).map_err(|error| format!("{shown}: {error}"))?;
        return Ok(vec![target(shown.to_string(), bytes.into())]);
    }
    if path.is_dir() {
        return read_all(&Folder::new(path), |file| path.join(file).display().to_string());
    }
    let jar = Jar::open(path, release)?;
    read_all(&jar, |file| format!("{shown}!/{}", jar.entry_name(file)))
}

fn read_all(source: &impl ClassSource, place_of: impl Fn(&str) -> String) -> Result<Vec<Result<Target>>> {
    let read = |name: String| {
        let place = place_of(&format!("{name}.class"));
        let found = source.find(&name)?.ok_or_else(|| format!("{place} cannot be read"))?;
        target(place, found.bytes)
    };
    Ok(source.class_names()?.into_iter().map(read).collect())
}

fn target(place: String, bytes: ClassBytes) -> Result<Target> {
    let name = name_in(&bytes).map_err(|error| format!("{place}: {error}"))?;
    Ok(Target { place, name, bytes })
}

fn name_in(bytes: &[u8]) -> bromo_classfile::Result<String> {
    let outline = Outline::parse(bytes)?;
    Ok(outline.pool(bytes).class_name(outline.this_class)?.to_string())
}

/// The folder in which a class file lies under its package's folders, if it does.
fn root_of(class_file: &Path) -> Option<PathBuf> {
    let (path, name) = (std::path::absolute(class_file).ok()?, name_in(&fs::read(class_file).ok()?).ok()?);
    let root = path.ancestors().nth(name.split('/').count())?;
    (root.join(format!("{name}.class")) == path).then(|| root.to_owned())
}

/// What an entry of a class path stands for. As for `java`, `DIR/*` is the jars in a folder, an empty entry is
/// the current folder, and one that does not exist is nothing.
fn expand(entry: PathBuf) -> io::Result<Vec<PathBuf>> {
    let entry = Path::new(".").join(entry);
    let folder = entry.parent().filter(|_| entry.ends_with("*"));
    if !folder.unwrap_or(&entry).exists() {
        eprintln!(
            "warning: {} on the class path does not exist",
            entry.strip_prefix(".").unwrap_or(&entry).display()
        );
        return Ok(Vec::new());
    }
    let Some(folder) = folder else { return Ok(vec![entry]) };
    let listed = fs::read_dir(folder).and_then(|files| files.map(|file| Ok(file?.path())).collect());
    let mut jars: Vec<PathBuf> =
        listed.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", folder.display())))?;
    jars.retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jar")));
    jars.sort();
    Ok(jars)
}

//! A class path over the JDK's modules, in a linker: what the VM has when it starts a program.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, io};

use bromo_classfile::{Mutf8, Mutf8Buf};
use bromo_linker::source::FoundClass;
use bromo_linker::{Class, ClassSource, Diagnosis, LinkError, Linker, LoaderId, ModuleTarget, SourceLoader};

use super::Result;
use super::class_path::ClassPath;
use super::jdk::{Jdk, Modules};

/// Where classes are found.
#[derive(clap::Args)]
pub struct Search {
    /// Folders and jars to find classes in, separated by `:`; also -cp or -classpath
    #[arg(long, value_name = "CP")]
    pub class_path: Option<OsString>,

    /// The JDK; otherwise JAVA_HOME, then `java` on the PATH
    #[arg(long, value_name = "DIR")]
    pub java_home: Option<PathBuf>,
}

impl Search {
    /// As for `java`, the class path is otherwise `CLASSPATH`, and then the current folder.
    pub fn class_path_or_default(&self) -> OsString {
        self.class_path.clone().or_else(|| env::var_os("CLASSPATH")).unwrap_or(".".into())
    }
}

/// The flags of `java` that change what a program sees of the JDK.
#[derive(clap::Args)]
pub struct ModuleFlags {
    /// As for `java`; a jar's Add-Exports and Add-Opens count too
    #[arg(long, alias = "add-opens", value_name = "MODULE/PACKAGE")]
    add_exports: Vec<String>,

    /// As for `java`, for the JDK's incubating modules
    #[arg(long, value_name = "MODULE", value_delimiter = ',')]
    add_modules: Vec<String>,
}

pub struct Program {
    pub linker: Linker,
    pub env: SourceLoader,
    pub class_path: Arc<ClassPath>,
    pub modules: Arc<Modules>,
    pub loader: LoaderId,
}

/// The class path, without the packages that the JDK has.
struct Application(Arc<ClassPath>, Arc<Modules>);

impl ClassSource for Application {
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        if self.1.owner_of(name).is_some() { Ok(None) } else { self.0.find(name) }
    }

    fn class_names(&self) -> io::Result<Vec<String>> {
        Ok(self.0.class_names()?.into_iter().filter(|name| self.1.owner_of(name).is_none()).collect())
    }
}

impl Program {
    pub fn open(search: &Search, flags: &ModuleFlags) -> Result<Program> {
        let jdk = Jdk::open(search.java_home.as_deref())?;
        let mut class_path = ClassPath::new(jdk.release());
        class_path.extend(&search.class_path_or_default())?;
        Program::new(&jdk, class_path, flags)
    }

    pub fn new(jdk: &Jdk, class_path: ClassPath, flags: &ModuleFlags) -> Result<Program> {
        let linker = jdk.linker();
        let modules = Arc::new(jdk.define_modules(&linker, &flags.add_modules)?);
        let class_path = Arc::new(class_path);
        let export = |request: &str| {
            let (module, package) = request.trim_end_matches("=ALL-UNNAMED").split_once('/')?;
            linker
                .add_exports(linker.find_module(LoaderId::BOOT, module)?, package, ModuleTarget::AllUnnamed)
                .ok()
        };
        for request in &flags.add_exports {
            export(request)
                .ok_or_else(|| format!("--add-exports {request}: the JDK has no such MODULE/PACKAGE"))?;
        }
        // `java -jar` reads these of its one jar, and ignores what the JDK does not have.
        let manifest =
            ["Add-Exports", "Add-Opens"].map(|name| class_path.entries.first()?.manifest_attribute(name));
        for request in manifest.into_iter().flatten().flat_map(str::split_whitespace) {
            export(request);
        }

        let mut env = SourceLoader::new(modules.clone());
        let loader =
            env.add(&linker, "app", LoaderId::BOOT, Application(class_path.clone(), modules.clone()));
        Ok(Program { linker, env, class_path, modules, loader })
    }

    /// Loads a class by its internal name.
    pub fn load(&self, name: &str) -> std::result::Result<Arc<Class>, LinkError> {
        self.linker.load(&mut &self.env, self.loader, Mutf8Buf::from(name).as_bytes())
    }

    /// Loads a class that the user has named.
    pub fn class(&self, name: &str) -> Result<Arc<Class>> {
        let name_there = self.spelling(name)?;
        Ok(self.load(&name_there).map_err(|error| format!("{name} cannot be loaded: {error}"))?)
    }

    /// The internal name of a class that the user has named.
    pub fn spelling(&self, name: &str) -> Result<String> {
        let found = spellings(name).find(|name| !self.copies(name).is_empty());
        Ok(found.ok_or_else(|| format!("there is no class {name} on the class path or in the JDK"))?)
    }

    /// Every class file of this name, in the order of search.
    pub fn copies(&self, name: &str) -> Vec<FoundClass> {
        let on_path = self.class_path.holders(name).map(|entry| entry.find(name));
        std::iter::once(self.modules.find(name)).chain(on_path).flatten().flatten().collect()
    }

    pub fn diagnose(&self, error: &LinkError) -> Diagnosis {
        self.linker.diagnose(error, |_, name: Mutf8| self.copies(&name.to_str_lossy()))
    }
}

/// The internal names that `a.B.C` may mean: `a/B/C`, `a/B$C` and `a$B$C`.
pub fn spellings(name: &str) -> impl Iterator<Item = String> {
    std::iter::successors(Some(name.replace('.', "/")), |name| {
        name.rsplit_once('/').map(|(outer, inner)| format!("{outer}${inner}"))
    })
}

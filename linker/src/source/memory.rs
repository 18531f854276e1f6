//! Class files held in memory.

use std::io;

use rustc_hash::FxHashMap;

use super::{ClassBytes, ClassSource, FoundClass, Origin, sorted};

/// A map from names to class files.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    classes: FxHashMap<String, ClassBytes>,
}

impl Memory {
    /// An empty map.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stores `bytes` under `name`, in place of what was there.
    pub fn insert(&mut self, name: impl Into<String>, bytes: impl Into<ClassBytes>) {
        self.classes.insert(name.into(), bytes.into());
    }
}

impl<N: Into<String>, B: Into<ClassBytes>> FromIterator<(N, B)> for Memory {
    fn from_iter<I: IntoIterator<Item = (N, B)>>(classes: I) -> Self {
        Self { classes: classes.into_iter().map(|(name, bytes)| (name.into(), bytes.into())).collect() }
    }
}

impl ClassSource for Memory {
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        Ok(self.classes.get(name).map(|bytes| FoundClass { bytes: bytes.clone(), origin: Origin::Memory }))
    }

    fn class_names(&self) -> io::Result<Vec<String>> {
        Ok(sorted(self.classes.keys().cloned()))
    }
}

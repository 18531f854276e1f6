//! Classes that more than one jar has, with different contents.

use std::io;

use bromo_linker::ClassSource;
use indexmap::IndexMap;
use serde::Serialize;

use crate::tools::output::dotted;
use crate::tools::program::Program;

/// The classes that one place hides in another.
#[derive(Serialize)]
pub struct Duplicates {
    pub used: String,
    pub shadowed: String,
    pub classes: Vec<String>,
}

/// `lists` has the classes of each entry of the class path.
pub fn find(program: &Program, lists: &[Vec<String>]) -> io::Result<Vec<Duplicates>> {
    let mut by_places: IndexMap<_, Vec<String>> = IndexMap::new();
    for (entry, names) in program.class_path.entries.iter().zip(lists) {
        for name in names {
            let used = match program.class_path.holders(name).next().filter(|&first| first != entry) {
                _ if program.modules.owner_of(name).is_some() => program.modules.find(name)?,
                Some(first) => first.find(name)?,
                None => None,
            };
            let Some(used) = used else { continue };
            if entry.find(name)?.is_some_and(|own| *own.bytes != *used.bytes) {
                let places = (used.origin.to_string(), entry.origin.to_string());
                by_places.entry(places).or_default().push(dotted(name));
            }
        }
    }
    Ok(by_places
        .into_iter()
        .map(|((used, shadowed), classes)| Duplicates { used, shadowed, classes })
        .collect())
}

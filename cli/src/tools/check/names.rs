//! The names of classes and packages, as every stage takes them apart.

use bromo_linker::LinkError;

/// `a/b` for `a/b/C`, and nothing for a class in the unnamed package.
pub fn package_of(class: &str) -> &str {
    class.rsplit_once('/').map_or("", |(package, _)| package)
}

/// The class that a `NoClassDefFoundError` has not found.
pub fn missing_class(error: &LinkError) -> Option<String> {
    Some(error.parties().iter().find(|party| party.origin.is_none())?.name.to_string())
}

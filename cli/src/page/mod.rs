//! What the self-contained pages have in common.

use serde::Serialize;

/// The colours and fonts.
pub const THEME: &str = include_str!("theme.css");
/// Functions that make elements.
pub const ELEMENTS: &str = include_str!("elements.js");

/// JSON for a `script` element. With no `<` in it, nothing from the program can end that element.
pub fn data(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', "\\u003c"))
}

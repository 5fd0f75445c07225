//! Prints a survey: what a file holds as a listing or as JSON, and what is wrong with it as messages.

mod json;
mod listing;
mod messages;

pub use self::json::write_json;
pub use self::listing::write_listing;
pub use self::messages::{write_errors, write_findings, write_warnings};
use super::module::Module;

fn needed(module: &Module) -> impl Iterator<Item = String> {
    let libraries = module.linkage.iter().flat_map(|linkage| &linkage.needed);
    libraries.map(|name| name.to_string_lossy().into_owned())
}

/// A name in a module may hold anything, a terminal's escape codes included.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

//! Annotations on GitHub Actions, which reads commands from a step's output.

use std::path::{Path, PathBuf};

use super::Record;

pub fn is_active() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// `text`, with commands switched off while it prints, and then an annotation for these failures.
pub fn annotated(text: &str, records: &[&Record]) -> String {
    let first = records[0];
    let place = match &first.path {
        Some(path) => {
            let file = escape_property(&in_workspace(path).to_string_lossy());
            format!("file={file},line={},", failing_line(first))
        }
        None => String::new(),
    };
    let mut title = format!("{} {}", first.code().name(), first.name);
    if records.len() > 1 {
        title += &format!(" and {} more", records.len() - 1);
    }
    let title = escape_property(&title);
    let message = escape_data(&first.text(false));
    // The text quotes a compiler's output, which must not switch commands back on. It cannot hold its own hash.
    let token = crate::ground::folders::name_for(text);
    format!("::stop-commands::{token}\n{text}::{token}::\n::error {place}title={title}::{message}\n")
}

fn in_workspace(path: &Path) -> &Path {
    let named = std::env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
    let Some(workspace) = named.or_else(|| std::env::current_dir().ok()) else {
        return path;
    };
    path.strip_prefix(workspace).unwrap_or(path)
}

/// The first line of the test's own file that a failure points at, or else line 1.
fn failing_line(record: &Record) -> usize {
    let failures = &record.outcome.failures;
    let mut excerpts = failures.iter().flat_map(|failure| &failure.diagnostic.excerpts);
    let in_file = excerpts.find(|excerpt| record.is_own_file(&excerpt.file));
    in_file.map_or(1, |excerpt| excerpt.line)
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

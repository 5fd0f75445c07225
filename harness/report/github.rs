//! Annotations on GitHub Actions, which reads commands from a step's output.

use std::path::PathBuf;

use super::Record;

pub fn is_active() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// `text`, with commands switched off while it prints, and then an annotation for these failures.
pub fn annotated(text: &str, records: &[&Record]) -> String {
    let first = records[0];
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let workspace = std::env::var_os("GITHUB_WORKSPACE")
        .map(PathBuf::from)
        .or_else(|| std::env::current_dir().ok());
    let place = first.path.as_ref().map_or_else(String::new, |path| {
        let path = workspace
            .and_then(|workspace| path.strip_prefix(workspace).ok())
            .unwrap_or(path);
        let mut excerpts = first
            .outcome
            .failures
            .iter()
            .flat_map(|failure| &failure.diagnostic.excerpts);
        let line = excerpts
            .find(|excerpt| excerpt.file == first.name.file())
            .map_or(1, |excerpt| excerpt.line);
        format!("file={},line={line},", property(&path.to_string_lossy()))
    });
    let more = if records.len() > 1 {
        format!(" and {} more", records.len() - 1)
    } else {
        String::new()
    };
    let title = property(&format!("{} {}{more}", first.code().name(), first.name));
    // A compiler's output is quoted in the text, and cannot hold its own hash.
    let token = crate::ground::folders::name_for(text);
    format!(
        "::stop-commands::{token}\n{text}::{token}::\n::error {place}title={title}::{}\n",
        data(&first.text(false))
    )
}

//! What the fuzz targets call: one entry for each parser, none of which starts a process.

use std::path::Path;

use crate::engines::shell::{Call, bash, needs_bash, protect, syntax};
use crate::ground::condition::Condition;
use crate::ground::diagnostic::Text;
use crate::test_files::config::Settings;
use crate::test_files::discover::TestFile;
use crate::test_files::parse::Test;
use crate::test_files::substitute::Expander;

pub use crate::engines::device::fuzz as device;
pub use crate::engines::filecheck::fuzz as filecheck;
pub use crate::engines::inspect::fuzz as inspect;
pub use crate::engines::matcher::fuzz as matcher;

/// A whole test file: its keywords, conditions, prefixes, substitutions and shell syntax.
pub fn test_file(data: &[u8]) {
    let settings = Settings::defaults();
    let file = TestFile::new("test.cu".into(), "/nowhere/test.cu".into(), settings.clone());
    let test = match Test::parse(
        Text {
            name: "test.cu",
            bytes: data,
        },
        &file,
    ) {
        Ok(test) => test,
        Err(error) => return drop(error.to_string()),
    };
    let expander = Expander {
        source: Path::new("/a b/test.cu"),
        folder: Path::new("/a b"),
        scratch: Path::new("/scratch"),
        settings: &settings,
        features: &["a", "b"],
        variable: &|name| Ok(name.to_owned()),
        overrides: &[],
        found_by_name: &[],
    };
    expander
        .expand(&test.lit.script)
        .into_iter()
        .flatten()
        .for_each(|(_, command)| shell(command.as_bytes()));
}

/// One line, as a command and as a condition.
pub fn shell(data: &[u8]) {
    let line = String::from_utf8_lossy(data);
    let _ = Condition::parse(&line).map(|condition| condition.holds(&["a", "b"]));
    protect::restore_for_bash(&line);
    if let Ok(parsed) = syntax::parse(&line) {
        bash::source(&parsed, |_| None);
        needs_bash::has_its_syntax(&line, &parsed);
        needs_bash::means_something_else(&line, &parsed);
        parsed
            .iter()
            .flat_map(|(_, pipeline)| pipeline)
            .for_each(|command| _ = Call::new(&command.words).program());
    }
}

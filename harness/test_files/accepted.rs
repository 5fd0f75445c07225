//! The file in which `lint --accept` records dead checks: where it is, how it reads and how it is written.
//!
//! May depend on `ground`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::ground::byte_order;
use crate::ground::destination::Destination;
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::files;
use crate::ground::memo::Memo;

pub const FILE_NAME: &str = "warpcheck.accepted";

const HEADING: &str = "# Dead checks accepted by `warpcheck lint --accept`, format ";
const FORMAT: &str = "1";
const CONFLICT_MARKS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

/// One dead line. Two lines with the same text have an entry each.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct AcceptedLine {
    /// With one blank between its words, and none at its ends.
    pub text: String,
    pub shown_by: ShownBy,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ShownBy {
    Lint,
    Run,
    /// A run, on a line that the test does not have, such as one of a shared check file.
    RunElsewhere,
}

#[derive(Clone)]
pub struct AcceptedFile {
    /// Absolute.
    pub folder: PathBuf,
    /// By the way from `folder` to the test.
    pub tests: BTreeMap<String, Vec<AcceptedLine>>,
}

type Loaded = Result<Option<Arc<AcceptedFile>>, Diagnostic>;

impl AcceptedFile {
    pub fn empty(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            tests: BTreeMap::new(),
        }
    }

    /// The nearest one above `test`, as it was when this process first asked.
    pub fn above(test: &Path) -> Loaded {
        static BY_TEST_FOLDER: LazyLock<Memo<PathBuf, Loaded>> = LazyLock::new(Memo::default);
        static BY_OWN_FOLDER: LazyLock<Memo<PathBuf, Loaded>> = LazyLock::new(Memo::default);
        let start = test.parent().unwrap_or(test);
        BY_TEST_FOLDER.get(start.to_owned(), || {
            let has_one = |folder: &&Path| folder.join(FILE_NAME).symlink_metadata().is_ok();
            let Some(folder) = start.ancestors().find(has_one) else {
                return Ok(None);
            };
            BY_OWN_FOLDER.get(folder.to_owned(), || Ok(Some(Arc::new(Self::read(folder)?))))
        })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(FILE_NAME)
    }

    pub fn name_of(&self, test: &Path) -> String {
        let below = test.strip_prefix(&self.folder).unwrap_or(test);
        below.to_string_lossy().into_owned()
    }

    pub fn lines_of(&self, test: &Path) -> &[AcceptedLine] {
        self.tests.get(&self.name_of(test)).map_or(&[], Vec::as_slice)
    }

    pub fn count(&self) -> usize {
        self.tests.values().map(Vec::len).sum()
    }

    fn read(folder: &Path) -> Result<Self, Diagnostic> {
        let mut accepted = Self::empty(folder);
        let path = accepted.path();
        let name = &path.to_string_lossy();
        let bytes =
            files::read_plain(&path).map_err(|cause| Diagnostic::new(format!("cannot read {name}: {cause}")))?;
        let bytes = byte_order::without_mark(&bytes);
        accepted.parse(Text { name, bytes })?;
        Ok(accepted)
    }

    fn parse(&mut self, file: Text) -> Result<(), Diagnostic> {
        let mut start = 0;
        for whole in file.bytes.lines_with_terminator() {
            let line = whole.trim_ascii();
            let parsed = if CONFLICT_MARKS.iter().any(|mark| line.starts_with_str(mark)) {
                Err(Diagnostic::new(format!("{FILE_NAME} has a merge conflict"))
                    .help("keep the entries of both sides, then run `warpcheck lint --accept`"))
            } else if start == 0 {
                check_heading(line)
            } else {
                self.parse_entry(line)
            };
            parsed.map_err(|error| error.at(file, start..start + whole.len(), ""))?;
            start += whole.len();
        }
        Ok(())
    }

    fn parse_entry(&mut self, line: &[u8]) -> Result<(), Diagnostic> {
        if line.is_empty() || line.starts_with(b"#") {
            return Ok(());
        }
        let (test, shown_by, text) = serde_json::from_slice(line).map_err(|_| {
            Diagnostic::new(format!("this entry of {FILE_NAME} is damaged"))
                .note(r#"an entry reads ["TEST","lint","TEXT OF THE LINE"], or has "run" in the middle"#)
                .help("restore or remove the line, then run `warpcheck lint --accept`")
        })?;
        let lines = self.tests.entry(test).or_default();
        lines.push(AcceptedLine { text, shown_by });
        Ok(())
    }

    pub fn write(&self) -> Result<(), Diagnostic> {
        let mut contents = format!("{HEADING}{FORMAT}\n");
        for (test, lines) in &self.tests {
            let mut lines: Vec<_> = lines.iter().collect();
            lines.sort();
            for line in lines {
                contents += &serde_json::json!([test, line.shown_by, line.text]).to_string();
                contents.push('\n');
            }
        }
        Destination::new(&self.path(), is_own)?.write(contents.as_bytes())
    }
}

fn check_heading(line: &[u8]) -> Result<(), Diagnostic> {
    let Some(format) = line.strip_prefix(HEADING.as_bytes()) else {
        return Err(
            Diagnostic::new(format!("this {FILE_NAME} does not start as one that warpcheck wrote")).help(format!(
                "restore its first line, \"{HEADING}{FORMAT}\", or move it away"
            )),
        );
    };
    if format != FORMAT.as_bytes() {
        let format = format.to_str_lossy();
        let title = format!("{FILE_NAME} has format {format}, and this warpcheck reads format {FORMAT}");
        return Err(Diagnostic::new(title).help("update warpcheck"));
    }
    Ok(())
}

fn is_own(file: &mut File) -> io::Result<bool> {
    let mut opening = Vec::new();
    let length = byte_order::MARK.len() + HEADING.len();
    file.take(length as u64).read_to_end(&mut opening)?;
    Ok(opening.contains_str(HEADING))
}

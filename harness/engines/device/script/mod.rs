//! A test's BUFFER, LAUNCH, EXPECT and AGREE lines: parsed, checked and evaluated. Touches no device.

mod check;
mod compare;
mod cursor;
mod directives;
mod element;
mod evaluate;
mod expression;
mod input_file;
mod npy;
mod operators;
mod program;
mod random;
mod signature;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

pub use compare::{SHOWN_DIFFERENCES, Tolerance, differences, is_float_poison, poison};
pub use element::Element;
pub use evaluate::Evaluator;
pub use program::{Action, Agree, Argument, Buffer, BufferValues, Expect, Given, Launch, ParsedScript, Placement};
pub use signature::{KernelCall, POINTER_SIZE, Passed};

use crate::ground::diagnostic::{Diagnostic, Excerpt, Span, Text};
use crate::ground::kernel::Kernel;
use cursor::Mistake;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ScriptKeyword {
    Buffer,
    Launch,
    Expect,
    Agree,
}

/// What a directive says, wherever it stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ScriptDirective {
    pub keyword: ScriptKeyword,
    pub text: String,
    /// The bytes of the file that the text names.
    pub file: Option<Arc<ByteBuf>>,
}

/// Where a directive stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct DirectiveLine {
    pub number: usize,
    /// The start of the line, up to the directive's text.
    pub lead: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct ScriptSource {
    pub file: String,
    pub directives: Vec<ScriptDirective>,
    /// One for each directive.
    pub lines: Vec<DirectiveLine>,
    /// The files that the directives were given here.
    #[serde(skip)]
    pub inputs: Vec<PathBuf>,
}

/// What to do with a module once it is loaded. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Script {
    pub(super) source: Arc<ScriptSource>,
    /// Every buffer is read back at the end.
    pub(super) keeps_buffers: bool,
}

/// A failure that points into directives and not into a file, so that tests with equal scripts can share it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptFailure {
    pub diagnostic: Box<Diagnostic>,
    /// A directive's index, and a part of its text.
    pub place: Option<(usize, Span)>,
    /// The launches showed that the directive is malformed.
    pub is_mistake: bool,
}

impl ScriptFailure {
    pub fn at(directive: usize, span: &Span, diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic: Box::new(diagnostic),
            place: Some((directive, span.clone())),
            is_mistake: false,
        }
    }
}

impl From<Diagnostic> for ScriptFailure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic: Box::new(diagnostic),
            place: None,
            is_mistake: false,
        }
    }
}

impl Mistake {
    pub fn in_directive(self, directive: usize) -> ScriptFailure {
        let diagnostic = Diagnostic {
            helps: self.help.into_iter().collect(),
            ..Diagnostic::new(self.message)
        };
        ScriptFailure::at(directive, &self.span, diagnostic)
    }
}

impl ScriptSource {
    fn read(file: Text, directives: &[(ScriptKeyword, Span)], fill: &dyn Fn(&str) -> String) -> Self {
        let mut source = Self {
            file: file.name.to_owned(),
            ..Self::default()
        };
        // Lines are counted from the directive before, so that the file is read only once.
        let mut counted = 0;
        let mut number = 1;
        for (keyword, span) in directives {
            number += memchr::memchr_iter(b'\n', &file.bytes[counted..span.start]).count();
            counted = span.start;
            let text = file.bytes[span.clone()].trim_ascii_start();
            let lead = &file.bytes[file.line_at(span.start).start..span.end - text.len()];
            let lead = String::from_utf8_lossy(lead).replace('\u{feff}', "");
            let text = fill(&String::from_utf8_lossy(text.trim_ascii_end()));
            source.directives.push(ScriptDirective {
                keyword: *keyword,
                text,
                file: None,
            });
            source.lines.push(DirectiveLine { number, lead });
        }
        source
    }

    fn load_files(&mut self, folder: &Path) -> Result<(), ScriptFailure> {
        for (index, directive) in self.directives.iter_mut().enumerate() {
            let file = input_file::load(&directive.text, folder).map_err(|mistake| mistake.in_directive(index))?;
            if let Some((path, bytes)) = file {
                self.inputs.push(path);
                directive.file = Some(Arc::new(bytes.into()));
            }
        }
        Ok(())
    }
}

impl From<ScriptSource> for Script {
    fn from(source: ScriptSource) -> Self {
        Self {
            source: Arc::new(source),
            keeps_buffers: false,
        }
    }
}

impl Script {
    #[cfg(any(fuzzing, test))]
    pub fn parse(file: Text, directives: &[(ScriptKeyword, Span)]) -> Result<Self, Diagnostic> {
        Self::parse_filled(file, Path::new(""), directives, &str::to_owned)
    }

    /// Each span covers the text after a directive's colon, which is passed through `fill`. Every value is computed, so
    /// that a mistake in one shows even on a machine with no device.
    pub fn parse_filled(
        file: Text,
        folder: &Path,
        directives: &[(ScriptKeyword, Span)],
        fill: &dyn Fn(&str) -> String,
    ) -> Result<Self, Diagnostic> {
        let mut source = ScriptSource::read(file, directives, fill);
        let checked = source
            .load_files(folder)
            .and_then(|()| ParsedScript::parse(&source.directives)?.check_values());
        let script = Self::from(source);
        checked.map_err(|finding| script.locate(finding))?;
        Ok(script)
    }

    pub fn launches(&self) -> bool {
        self.has(ScriptKeyword::Launch)
    }

    pub fn has(&self, keyword: ScriptKeyword) -> bool {
        let mut directives = self.source.directives.iter();
        directives.any(|directive| directive.keyword == keyword)
    }

    pub fn inputs(&self) -> &[PathBuf] {
        &self.source.inputs
    }

    pub fn keeping_buffers(&self, keeps_buffers: bool) -> Self {
        Self {
            keeps_buffers,
            ..self.clone()
        }
    }

    /// The name and the bytes of a `.npy` file for each of `buffers`, which are this script's.
    pub fn buffer_files(&self, buffers: &[ByteBuf]) -> Vec<(String, Vec<u8>)> {
        let program = ParsedScript::parse(&self.source.directives).unwrap_or_default();
        let file = |(buffer, bytes): (&Buffer, &ByteBuf)| {
            let file = npy::write(buffer.element, bytes).expect("a vector takes any write");
            (format!("{}.npy", buffer.name), file)
        };
        program.buffers.iter().zip(buffers).map(file).collect()
    }

    /// The same script with `old` around each bare element of a buffer in an EXPECT.
    pub(super) fn with_old_spelt_out(&self) -> Self {
        let mut source = ScriptSource::clone(&self.source);
        let program = ParsedScript::parse(&source.directives).unwrap_or_default();
        for (action, directive) in program.actions.iter().zip(&mut source.directives) {
            let Action::Expect(expect) = action else { continue };
            let edges = |(_, span): (usize, Span)| [(span.start, "old("), (span.end, ")")];
            let mut insertions: Vec<_> = expect.bare_elements().into_iter().flat_map(edges).collect();
            insertions.sort();
            for (at, text) in insertions.into_iter().rev() {
                directive.text.insert_str(at, text);
            }
        }
        source.into()
    }

    /// Checks that each launch names one of `kernels` and gives it what it takes.
    pub fn check_signatures(&self, kernels: &[Kernel]) -> Result<(), Diagnostic> {
        let checked = ParsedScript::parse(&self.source.directives).and_then(|program| program.bind(kernels).map(drop));
        checked.map_err(|finding| self.locate(finding))
    }

    /// Adds this script's own source line to a finding.
    pub(super) fn locate(
        &self,
        ScriptFailure {
            mut diagnostic, place, ..
        }: ScriptFailure,
    ) -> Diagnostic {
        if let Some((directive, span)) = place {
            let DirectiveLine { number, lead } = &self.source.lines[directive];
            let line = format!("{lead}{}", self.source.directives[directive].text);
            let text = Text {
                name: &self.source.file,
                bytes: line.as_bytes(),
            };
            let mut excerpt = Excerpt::new(text, lead.len() + span.start..lead.len() + span.end, "");
            excerpt.line = *number;
            diagnostic.excerpts.insert(0, excerpt);
        }
        *diagnostic
    }
}

/// Reads each line as a directive whose first byte picks its keyword.
#[cfg(any(fuzzing, test))]
pub fn fuzz(data: &[u8]) {
    use crate::ground::kernel::{Parameter, ParameterKind::*};
    let mut directives = Vec::new();
    let mut start = 0;
    for line in data.split(|&byte| byte == b'\n') {
        if let Some(first) = line.first() {
            let keyword = match first {
                b'B' => ScriptKeyword::Buffer,
                b'L' => ScriptKeyword::Launch,
                b'A' => ScriptKeyword::Agree,
                _ => ScriptKeyword::Expect,
            };
            directives.push((keyword, start + 1..start + line.len()));
        }
        start += line.len() + 1;
    }
    let kinds = [
        ("P", Pointer),
        ("S", SharedPointer),
        ("I", Integer),
        ("F", Float),
        ("B", BFloat),
        ("U", Untyped),
        ("A", Aggregate),
    ];
    let kernels = kinds.map(|(name, kind)| Kernel {
        name: name.to_owned(),
        parameters: vec![Parameter {
            kind,
            size: Some(8),
            spelling: String::new(),
        }],
    });
    let file = Text {
        name: "fuzz",
        bytes: data,
    };
    let script = Script::parse(file, &directives);
    if let Err(diagnostic) = script.and_then(|script| script.check_signatures(&kernels)) {
        assert!(diagnostic.to_string().contains("fuzz:"));
    }
}

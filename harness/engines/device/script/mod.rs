//! A test's BUFFER, LAUNCH and EXPECT lines: parsed, checked and evaluated. Touches no device.

mod compare;
mod cursor;
mod directives;
mod element;
mod evaluate;
mod expression;
mod operators;
mod program;
mod signature;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use compare::{differences, poison};
pub use element::Element;
pub use evaluate::Evaluator;
pub use program::{Action, Argument, Buffer, Expect, Given, Launch, Program, Values};
pub use signature::{Call, POINTER_SIZE, Passed};

use crate::ground::diagnostic::{Diagnostic, Excerpt, Span, Text};
use crate::ground::kernel::Kernel;
use cursor::Mistake;
use expression::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Keyword {
    Buffer,
    Launch,
    Expect,
}

/// What a directive says, wherever it stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Directive {
    pub keyword: Keyword,
    pub text: String,
}

/// Where a directive stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Line {
    pub number: usize,
    /// The start of the line, up to the directive's text.
    pub lead: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Source {
    pub file: String,
    pub directives: Vec<Directive>,
    /// One for each directive.
    pub lines: Vec<Line>,
}

/// What to do with a module once it is loaded. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Script {
    pub(super) source: Arc<Source>,
}

/// A failure that points into directives and not into a file, so that tests with equal scripts can share it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub diagnostic: Box<Diagnostic>,
    /// A directive's index, and a part of its text.
    pub place: Option<(usize, Span)>,
}

impl Finding {
    pub fn at(directive: usize, span: &Span, diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic: Box::new(diagnostic),
            place: Some((directive, span.clone())),
        }
    }
}

impl From<Diagnostic> for Finding {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostic: Box::new(diagnostic),
            place: None,
        }
    }
}

impl Mistake {
    pub fn in_directive(self, directive: usize) -> Finding {
        let diagnostic = Diagnostic {
            helps: self.help.into_iter().collect(),
            ..Diagnostic::new(self.message)
        };
        Finding::at(directive, &self.span, diagnostic)
    }
}

impl Script {
    /// Each span covers the text after a directive's colon. Every value is computed, so that a mistake in one shows
    /// where there is no device.
    pub fn parse(file: Text, directives: &[(Keyword, Span)]) -> Result<Self, Diagnostic> {
        let mut source = Source {
            file: file.name.to_owned(),
            ..Source::default()
        };
        let (mut counted, mut number) = (0, 1);
        for (keyword, span) in directives {
            number += Text {
                bytes: &file.bytes[counted..],
                ..file
            }
            .line_number(span.start - counted)
                - 1;
            counted = span.start;
            let text = file.bytes[span.clone()].trim_ascii_start();
            let lead = &file.bytes[file.line_at(span.start).start..span.end - text.len()];
            let text = String::from_utf8_lossy(text.trim_ascii_end()).into_owned();
            source.directives.push(Directive {
                keyword: *keyword,
                text,
            });
            source.lines.push(Line {
                number,
                lead: String::from_utf8_lossy(lead).replace('\u{feff}', ""),
            });
        }
        let script = Self {
            source: Arc::new(source),
        };
        let checked = Program::parse(&script.source.directives).and_then(|program| program.check_values());
        checked.map_err(|finding| script.locate(finding))?;
        Ok(script)
    }

    pub fn launches(&self) -> bool {
        self.source
            .directives
            .iter()
            .any(|directive| directive.keyword == Keyword::Launch)
    }

    /// Checks that each launch names one of `kernels` and gives it what it takes.
    pub fn check_signatures(&self, kernels: &[Kernel]) -> Result<(), Diagnostic> {
        let checked = Program::parse(&self.source.directives).and_then(|program| program.bind(kernels).map(drop));
        checked.map_err(|finding| self.locate(finding))
    }

    /// Adds this script's own source line to a finding.
    pub(super) fn locate(&self, Finding { mut diagnostic, place }: Finding) -> Diagnostic {
        if let Some((directive, span)) = place {
            let Line { number, lead } = &self.source.lines[directive];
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

impl Program {
    pub fn parse(directives: &[Directive]) -> Result<Self, Finding> {
        let mut reader = directives::Reader::default();
        for (index, directive) in directives.iter().enumerate() {
            reader.read(directive).map_err(|mistake| mistake.in_directive(index))?;
        }
        reader.program.check_buffers_are_used(reader.launched)?;
        Ok(reader.program)
    }

    /// A call for each launch, in order.
    pub fn bind<'a>(&'a self, kernels: &'a [Kernel]) -> Result<Vec<Call<'a>>, Finding> {
        let calls = self
            .actions
            .iter()
            .enumerate()
            .filter_map(|(index, action)| match action {
                Action::Launch(launch) => Some(signature::bind(launch, kernels).map_err(|why| why.in_directive(index))),
                _ => None,
            });
        calls.collect()
    }

    fn check_buffers_are_used(&self, mut used: Vec<bool>) -> Result<(), Finding> {
        // Backwards, since a buffer that only an unused one reads is unused too.
        for (index, action) in self.actions.iter().enumerate().rev() {
            let values = match action {
                &Action::Allocate(buffer) if !used[buffer] => {
                    let Buffer { name, span, .. } = &self.buffers[buffer];
                    return Err(Finding::at(
                        index,
                        span,
                        Diagnostic::new(format!("no LAUNCH is given `{name}`")),
                    ));
                }
                &Action::Allocate(buffer) => self.buffers[buffer].initial.as_ref(),
                Action::Expect(expect) => Some(&expect.values),
                Action::Launch(_) => None,
            };
            for expression in values.into_iter().flatten() {
                expression.any(&mut |term| {
                    if let &Term::Initial(buffer, _) = term {
                        used[buffer] = true;
                    }
                    false
                });
            }
        }
        Ok(())
    }

    /// Computes the values of one directive, after all those above it. Returns what an EXPECT wants to see.
    pub fn evaluate(&self, directive: usize, evaluator: &mut Evaluator) -> Result<Vec<u8>, Finding> {
        let evaluated = match &self.actions[directive] {
            &Action::Allocate(buffer) => evaluator.declare(&self.buffers[buffer]).map(|()| Vec::new()),
            Action::Expect(expect) => evaluator.expected(self.buffers[expect.buffer].element, expect),
            Action::Launch(_) => Ok(Vec::new()),
        };
        evaluated.map_err(|mistake| mistake.in_directive(directive))
    }

    fn check_values(&self) -> Result<(), Finding> {
        let mut evaluator = Evaluator::default();
        (0..self.actions.len()).try_for_each(|directive| self.evaluate(directive, &mut evaluator).map(drop))
    }
}

/// Reads each line as a directive whose first byte picks its keyword.
#[cfg(any(fuzzing, test))]
pub fn fuzz(data: &[u8]) {
    use crate::ground::kernel::{Parameter, ParameterKind::*};
    let (mut directives, mut start) = (Vec::new(), 0);
    for line in data.split(|&byte| byte == b'\n') {
        let keyword = match line.first() {
            Some(b'B') => Some(Keyword::Buffer),
            Some(b'L') => Some(Keyword::Launch),
            other => other.map(|_| Keyword::Expect),
        };
        directives.extend(keyword.map(|keyword| (keyword, start + 1..start + line.len())));
        start += line.len() + 1;
    }
    let kernels = [Pointer, SharedPointer, Integer, Float, BFloat, Untyped, Aggregate].map(|kind| Kernel {
        name: format!("{kind:?}")[..1].to_owned(),
        parameters: vec![Parameter {
            kind,
            size: Some(8),
            spelling: String::new(),
        }],
    });
    let script = Script::parse(
        Text {
            name: "fuzz",
            bytes: data,
        },
        &directives,
    );
    if let Err(diagnostic) = script.and_then(|script| script.check_signatures(&kernels)) {
        assert!(diagnostic.to_string().contains("fuzz:"));
    }
}
